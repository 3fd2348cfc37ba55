#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include <rollback/types.hpp>

#include "src/basics/assert.hpp"

namespace rollback::detail {

// A queue of bytes in a buffer of the caller's.
class ByteRing {
public:
  explicit ByteRing(std::span<std::byte> buffer) noexcept : buffer_(buffer) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t room() const noexcept { return buffer_.size() - size_; }

  void push(Bytes bytes) noexcept {
    ROLLBACK_ASSERT(bytes.size() <= room());
    const std::span<std::byte> tail = buffer_.subspan(index_of(size_));
    const std::size_t straight = std::min(bytes.size(), tail.size());
    std::ranges::copy(bytes.first(straight), tail.begin());
    std::ranges::copy(bytes.subspan(straight), buffer_.begin());
    size_ += bytes.size();
  }

  // Adds `count` bytes in one piece, for the caller to fill. A large state so needs no second copy.
  std::span<std::byte> extend(std::size_t count) noexcept {
    ROLLBACK_ASSERT(count <= room());
    // Only while the queue does not wrap can the room be in two pieces.
    if (index_of(size_) + count > buffer_.size()) {
      std::ranges::copy(buffer_.subspan(std::exchange(oldest_, 0), size_), buffer_.begin());
    }
    return buffer_.subspan(index_of(std::exchange(size_, size_ + count)), count);
  }

  // Fills `out` from `offset` bytes after the oldest.
  void peek(std::size_t offset, std::span<std::byte> out) const noexcept {
    ROLLBACK_ASSERT(offset + out.size() <= size_);
    const Bytes tail = buffer_.subspan(index_of(offset));
    const std::size_t straight = std::min(out.size(), tail.size());
    std::ranges::copy(tail.first(straight), out.begin());
    std::ranges::copy(buffer_.first(out.size() - straight), out.subspan(straight).begin());
  }

  void drop(std::size_t count) noexcept {
    ROLLBACK_ASSERT(count <= size_);
    oldest_ = count == size_ ? 0 : index_of(count);
    size_ -= count;
  }

private:
  [[nodiscard]] std::size_t index_of(std::size_t offset) const noexcept {
    const std::size_t index = oldest_ + offset;
    return index < buffer_.size() ? index : index - buffer_.size();
  }

  std::span<std::byte> buffer_;
  std::size_t oldest_ = 0;
  std::size_t size_ = 0;
};

}  // namespace rollback::detail
