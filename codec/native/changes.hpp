#pragma once

// Rows of inputs, coded as the bytes that differ from the row before.
//
// The rows are laid end to end. Each change is a byte with the number of bytes to skip (6 bits) and
// the number to replace, less one (2 bits), and then those bytes. A field of all ones is extended:
// by 16 bits that are the skip, and by 8 bits that are the length less 4.

#include <cstddef>
#include <cstdint>
#include <optional>

#include <rollback/stats.hpp>

#include "codec/endian.hpp"
#include "src/basics/small_bytes.hpp"

namespace rollback::codec::native {

// The most bytes that the rows of one message may have before they are coded.
inline constexpr std::size_t max_expanded_size = 0xFFFF;

// The most bytes by which one player's input grows.
inline constexpr std::size_t change_overhead = 4;

inline constexpr std::size_t long_skip = 63;
inline constexpr std::size_t long_length = 4;

// The caller keeps within the buffer.
class ChangeWriter {
public:
  explicit ChangeWriter(std::byte* buffer) noexcept : next_(buffer) {}

  [[nodiscard]] std::byte* end() const noexcept { return next_; }

  // For bytes that are known to be as before.
  void skip(std::size_t size) noexcept { skip_ += size; }

  // Adds one player's input for one frame.
  void add(const std::byte* before, const std::byte* after, std::size_t size) noexcept {
    for (std::size_t start = 0; start < size;) {
      if (before[start] == after[start]) {
        ++skip_;
        ++start;
        continue;
      }
      // One equal byte costs no more than a new change would.
      std::size_t end = start;
      do {
        do {
          ++end;
        } while (end < size && before[end] != after[end]);
      } while (end + 1 < size && before[end + 1] != after[end + 1]);
      write(after + start, end - start);
      start = end;
    }
  }

private:
  void write(const std::byte* bytes, std::size_t length) noexcept {
    *next_++ = static_cast<std::byte>((std::min(skip_, long_skip) << 2U) |
                                      (std::min(length, long_length) - 1));
    if (skip_ >= long_skip) {
      store_le(next_, static_cast<std::uint16_t>(skip_));
      next_ += 2;
    }
    if (length >= long_length) {
      *next_++ = static_cast<std::byte>(length - long_length);
    }
    detail::copy_small(next_, bytes, length);
    next_ += length;
    skip_ = 0;
  }

  std::byte* next_;
  std::size_t skip_ = 0;
};

class ChangeReader {
public:
  explicit ChangeReader(Bytes changes) noexcept
      : next_(changes.data()), end_(changes.data() + changes.size()) {}

  // The change that next() has read: where it begins in the rows, and its bytes.
  [[nodiscard]] std::size_t position() const noexcept { return position_; }
  [[nodiscard]] Bytes bytes() const noexcept { return {next_ - length_, length_}; }

  [[nodiscard]] bool cut_short() const noexcept { return cut_short_; }

  // Returns false at the end, or if the change is cut short.
  bool next() noexcept {
    if (next_ == end_) {
      return false;
    }
    const auto head = std::to_integer<std::size_t>(*next_++);
    std::size_t skip = head >> 2U;
    std::size_t length = (head & 3U) + 1;
    if (skip == long_skip && has(2)) {
      skip = load_le<std::uint16_t>(next_);
      next_ += 2;
    }
    if (length == long_length && has(1)) {
      length += std::to_integer<std::size_t>(*next_++);
    }
    if (!has(length)) {
      return false;
    }
    position_ += length_ + skip;
    length_ = length;
    next_ += length;
    return true;
  }

private:
  bool has(std::size_t size) noexcept {
    cut_short_ = cut_short_ || size > static_cast<std::size_t>(end_ - next_);
    return !cut_short_;
  }

  const std::byte* next_;
  const std::byte* end_;
  std::size_t position_ = 0;
  std::size_t length_ = 0;
  bool cut_short_ = false;
};

// Each change must lie within one of the rows. `end` gets the position after the last one.
inline std::optional<RejectReason> check_changes(Bytes changes, std::size_t rows,
                                                 std::size_t row_size, std::size_t& end) noexcept {
  ChangeReader reader(changes);
  while (reader.next()) {
    if (reader.position() >= rows * row_size) {
      return RejectReason::payload_too_large;
    }
    if ((reader.position() % row_size) + reader.bytes().size() > row_size) {
      return RejectReason::payload_partial_row;
    }
  }
  end = reader.position() + reader.bytes().size();
  return reader.cut_short() ? std::optional(RejectReason::payload_truncated) : std::nullopt;
}

inline std::optional<RejectReason> check_changes(Bytes changes, std::size_t rows,
                                                 std::size_t row_size) noexcept {
  std::size_t end = 0;
  return check_changes(changes, rows, row_size, end);
}

}  // namespace rollback::codec::native
