#pragma once

// Steps through fixed-size fields.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>

#include <rollback/types.hpp>

#include "codec/endian.hpp"

namespace rollback::codec {

// Reading past the end gives zeros or nothing, and is remembered, so one check covers all fields.
class ReadCursor {
public:
  explicit ReadCursor(Bytes bytes) noexcept : rest_(bytes) {}

  template <std::integral Integer>
  Integer number() noexcept {
    const Bytes field = bytes(sizeof(Integer));
    return field.empty() ? Integer{0} : load_le<Integer>(field.data());
  }

  Bytes bytes(std::size_t size) noexcept {
    overran_ = overran_ || size > rest_.size();
    const Bytes field = rest_.first(overran_ ? 0 : size);
    rest_ = rest_.subspan(field.size());
    return field;
  }

  void fill(std::span<std::byte> field) noexcept {
    std::ranges::copy(bytes(field.size()), field.begin());
  }

  Bytes rest() noexcept { return bytes(rest_.size()); }

  [[nodiscard]] bool ok() const noexcept { return !overran_; }
  [[nodiscard]] std::size_t remaining() const noexcept { return rest_.size(); }

  // Whether the fields took exactly all of the bytes.
  [[nodiscard]] bool complete() const noexcept { return !overran_ && rest_.empty(); }

private:
  Bytes rest_;
  bool overran_ = false;
};

// The caller keeps within the buffer.
class WriteCursor {
public:
  explicit WriteCursor(std::span<std::byte> buffer) noexcept : buffer_(buffer) {}

  template <std::integral Integer>
  void number(Integer value) noexcept {
    store_le(take(sizeof(value)).data(), value);
  }

  void bytes(Bytes value) noexcept { std::ranges::copy(value, take(value.size()).begin()); }

  std::span<std::byte> take(std::size_t size) noexcept {
    size_ += size;
    return buffer_.subspan(size_ - size, size);
  }

  [[nodiscard]] Bytes written() const noexcept { return buffer_.first(size_); }

private:
  std::span<std::byte> buffer_;
  std::size_t size_ = 0;
};

}  // namespace rollback::codec
