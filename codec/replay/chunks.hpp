#pragma once

// The container of replays and incident files: a preamble, then a chain of checked chunks.
// docs/replays.md specifies it.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <rollback/types.hpp>

#include "codec/cursor.hpp"

namespace rollback::codec {

// A transfer as 7-bit text, or one that converts line ends, changes it.
inline constexpr std::string_view replay_magic = "\x89RBK\r\n\x1A\n";
inline constexpr std::uint32_t replay_version = 1;
inline constexpr std::size_t replay_preamble_size = replay_magic.size() + 4;

inline constexpr std::size_t chunk_head_size = 12;
inline constexpr std::size_t chunk_overhead = chunk_head_size + 8;

// Four letters, as a little-endian number.
enum class ChunkType : std::uint32_t {
  header = 0x44414548,    // HEAD
  start = 0x54525453,     // STRT
  initial = 0x54494E49,   // INIT
  frames = 0x534D5246,    // FRMS
  repair = 0x52504552,    // REPR
  keyframe = 0x6679656B,  // keyf
  incident = 0x64636E69,  // incd
  state = 0x74617473,     // stat
  note = 0x65746F6E,      // note
  end = 0x53444E45,       // ENDS
};

// A reader may skip a type whose first letter is lower case.
constexpr bool is_optional(ChunkType type) noexcept {
  return (static_cast<std::uint32_t>(type) & 0x20U) != 0;
}

inline Bytes text_bytes(std::string_view text) noexcept {
  return std::as_bytes(std::span(text));
}

inline std::string_view bytes_text(Bytes bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Counts what does not fit, so that a pass without a buffer measures a payload.
class PayloadWriter {
public:
  explicit PayloadWriter(std::span<std::byte> buffer = {}) noexcept : buffer_(buffer) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  void bytes(Bytes value) noexcept {
    if (size_ + value.size() <= buffer_.size()) {
      std::ranges::copy(value, buffer_.subspan(size_).begin());
    }
    size_ += value.size();
  }

  template <std::integral Stored, class Value>
  void number(Value value) noexcept {
    std::array<std::byte, sizeof(Stored)> stored{};
    store_le(stored.data(), static_cast<Stored>(value));
    bytes(stored);
  }

  void blob(Bytes value) noexcept {
    number<std::uint32_t>(value.size());
    bytes(value);
  }

  void checksum(const Checksum& value) noexcept {
    number<std::uint64_t>(value.low);
    number<std::uint64_t>(value.high);
  }

private:
  std::span<std::byte> buffer_;
  std::size_t size_ = 0;
};

class PayloadReader : public ReadCursor {
public:
  using ReadCursor::ReadCursor;

  Bytes blob() noexcept { return bytes(number<std::uint32_t>()); }

  Checksum checksum() noexcept {
    return {.low = number<std::uint64_t>(), .high = number<std::uint64_t>()};
  }
};

struct Chunk {
  enum class Status { whole, truncated, damaged };

  Status status = Status::whole;
  ChunkType type{};
  Bytes payload{};
};

// Each chunk's check is seeded with the one before it, which ties it to all that precedes it.
class ChunkChain {
public:
  // Completes `chunk`, whose payload is in place between the head and the check.
  void seal(ChunkType type, std::span<std::byte> chunk) noexcept;

  // The chunk at the start of `rest`. The chain moves on only if it is whole.
  Chunk read(Bytes rest) noexcept;

private:
  std::uint64_t check_ = replay_version;
};

void write_preamble(std::span<std::byte> file) noexcept;

// The size of a chunk of our own, from its head.
inline std::size_t chunk_size(std::span<const std::byte, chunk_head_size> head) noexcept {
  return chunk_overhead + load_le<std::uint32_t>(head.data() + 4);
}

template <class Byte>
std::span<Byte> payload_of(std::span<Byte> chunk) noexcept {
  return chunk.subspan(chunk_head_size, chunk.size() - chunk_overhead);
}

}  // namespace rollback::codec
