#pragma once

// The payload of an Input: rows of inputs, each XORed with one reference row, then run-length
// encoded. It is all inline because it is most of what a frame costs.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <rollback/stats.hpp>
#include <rollback/types.hpp>

#include "codec/endian.hpp"
#include "src/basics/small_bytes.hpp"

namespace rollback::codec {

inline constexpr std::size_t max_rows_sent = 128;
inline constexpr std::size_t max_rows_accepted = 256;

// The most that encode_literal adds to `size` bytes.
constexpr std::size_t literal_overhead(std::size_t size) noexcept {
  std::size_t bytes = 1;
  for (std::size_t header = size * 2; header >= 0x80; header >>= 7U) {
    ++bytes;
  }
  return bytes;
}

namespace runs {

// Each of these flags the bytes of a word that end a run; only the lowest flag has to be exact.
constexpr std::uint64_t not_zeros(std::uint64_t word) noexcept {
  return word;
}
constexpr std::uint64_t not_ones(std::uint64_t word) noexcept {
  return ~word;
}
constexpr std::uint64_t zeros_or_ones(std::uint64_t word) noexcept {
  constexpr std::uint64_t low_bits = 0x0101'0101'0101'0101;
  // Only in those bytes does every bit equal the one above it.
  const std::uint64_t steps = (word ^ (word >> 1U)) & (low_bits * 0x7F);
  return (steps - low_bits) & (low_bits << 7U);
}

// The length of the run that starts at `from`.
template <std::uint64_t (*EndsRun)(std::uint64_t) noexcept>
inline std::size_t length_from(Bytes data, std::size_t from) noexcept {
  std::size_t at = from;
  for (; at + 8 <= data.size(); at += 8) {
    if (const std::uint64_t flags = EndsRun(load_le<std::uint64_t>(&data[at])); flags != 0) {
      return at - from + (static_cast<std::size_t>(std::countr_zero(flags)) / 8);
    }
  }
  const std::size_t left = data.size() - at;
  if (left > 0 && data.size() >= 8) {
    const std::uint64_t tail = load_le<std::uint64_t>(&data[data.size() - 8]) >> (64 - (8 * left));
    const std::uint64_t flags = EndsRun(tail) | (std::uint64_t{1} << (8 * left));
    return at - from + (static_cast<std::size_t>(std::countr_zero(flags)) / 8);
  }
  while (at < data.size() && (EndsRun(std::to_integer<std::uint64_t>(data[at])) & 0xFFU) == 0) {
    ++at;
  }
  return at - from;
}

// Appends a LEB128 header and `literal`. Returns null if they do not fit.
inline std::byte* put(std::byte* next, const std::byte* end, std::uint64_t header,
                      Bytes literal) noexcept {
  for (; header >= 0x80 && next != end; header >>= 7U) {
    *next++ = static_cast<std::byte>(header | 0x80U);
  }
  if (static_cast<std::size_t>(end - next) <= literal.size()) [[unlikely]] {
    return nullptr;
  }
  *next++ = static_cast<std::byte>(header);
  detail::copy_small(next, literal.data(), literal.size());
  return next + literal.size();
}

// Reads a LEB128 header at `next`, which is not `end`. Fails if it is cut short or above 64 bits.
inline bool take_header(const std::byte*& next, const std::byte* end,
                        std::uint64_t& header) noexcept {
  header = std::to_integer<std::uint64_t>(*next++);
  if (header < 0x80) [[likely]] {
    return true;
  }
  header &= 0x7FU;
  for (unsigned shift = 7; next != end; shift += 7) {
    const auto byte = std::to_integer<std::uint64_t>(*next++);
    header |= (byte & 0x7FU) << shift;
    if (byte < 0x80 || shift == 63) {
      return shift < 63 || byte <= 1;
    }
  }
  return false;
}

}  // namespace runs

// One run for each stretch of 00, of FF and of other bytes. Returns the end of the payload within
// `buffer`, or null if it does not fit.
inline std::byte* encode_runs(Bytes data, std::span<std::byte> buffer) noexcept {
  std::byte* next = buffer.data();
  const std::byte* const end = next + buffer.size();
  for (std::size_t at = 0, length = 0; at < data.size() && next != nullptr; at += length) {
    if (data[at] == std::byte{0x00}) {
      length = runs::length_from<runs::not_zeros>(data, at);
      next = runs::put(next, end, (length << 2U) | 1U, {});
    } else if (data[at] == std::byte{0xFF}) {
      length = runs::length_from<runs::not_ones>(data, at);
      next = runs::put(next, end, (length << 2U) | 3U, {});
    } else {
      length = runs::length_from<runs::zeros_or_ones>(data, at);
      next = runs::put(next, end, length << 1U, {&data[at], length});
    }
  }
  return next;
}

// One literal run, which is shorter for noisy data. It returns what encode_runs does.
inline std::byte* encode_literal(Bytes data, std::span<std::byte> buffer) noexcept {
  return runs::put(buffer.data(), buffer.data() + buffer.size(), data.size() << 1U, data);
}

// The rows that fit in `room` bytes whatever they hold, and at least one.
constexpr std::size_t sure_rows(std::size_t room, std::size_t row_size) noexcept {
  const std::size_t literal = room - std::min(room, literal_overhead(room));
  return std::clamp<std::size_t>(literal / row_size, 1, max_rows_sent);
}

struct Payload {
  Bytes bytes;
  std::size_t rows;
};

// Encodes as many of the `rows` in `delta` as fit in the first `room` bytes of `buffer`. One row
// always goes, even if the path has since shrunk below it, or the stream would jam.
inline Payload encode_rows(const std::byte* delta, std::size_t rows, std::size_t row_size,
                           std::span<std::byte> buffer, std::size_t room) noexcept {
  for (;;) {
    const Bytes data(delta, rows * row_size);
    if (const std::byte* end = encode_runs(data, buffer.first(room))) {
      return {Bytes(buffer.data(), end), rows};
    }
    const std::size_t sure = sure_rows(room, row_size);
    if (rows <= sure) {
      return {Bytes(buffer.data(), encode_literal(data, buffer)), rows};
    }
    rows = std::max(rows / 2, sure);
  }
}

struct Expansion {
  std::size_t rows = 0;  // In the whole payload.
  std::optional<RejectReason> rejection{};
};

// Checks the whole payload, and expands its rows from `skipped_rows` on into `buffer`, which has
// room for `max_rows`. The work is bounded by the sizes of the two, whatever the runs claim.
inline Expansion expand_runs(Bytes payload, std::size_t row_size, std::size_t max_rows,
                             std::size_t skipped_rows, std::byte* buffer) noexcept {
  const std::size_t limit = row_size * max_rows;
  const std::size_t skipped = row_size * skipped_rows;
  const std::byte* const end = payload.data() + payload.size();
  std::size_t size = 0;
  for (const std::byte* next = payload.data(); next != end;) {
    std::uint64_t header = 0;
    if (!runs::take_header(next, end, header)) [[unlikely]] {
      return {.rejection = RejectReason::payload_truncated};
    }
    const bool literal = (header & 1U) == 0;
    const std::uint64_t length = literal ? header >> 1U : header >> 2U;
    if (literal && length > static_cast<std::uint64_t>(end - next)) [[unlikely]] {
      return {.rejection = RejectReason::payload_truncated};
    }
    if (length > limit - size) [[unlikely]] {
      return {.rejection = RejectReason::payload_too_large};
    }
    const std::size_t from = std::max(size, skipped);
    size += static_cast<std::size_t>(length);
    next += literal ? length : 0;
    if (size <= from) {
      continue;
    }
    if (literal) {
      detail::copy_small(buffer + (from - skipped), next - (size - from), size - from);
    } else {
      detail::fill_small(buffer + (from - skipped), (header & 2U) != 0, size - from);
    }
  }
  if (size % row_size != 0) [[unlikely]] {
    return {.rejection = RejectReason::payload_partial_row};
  }
  return {.rows = size / row_size};
}

}  // namespace rollback::codec
