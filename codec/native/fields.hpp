#pragma once

// Reads and writes the fields that a native message lists.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "codec/cursor.hpp"
#include "codec/native/messages.hpp"

namespace rollback::codec::native {

// Each call reads one field, or returns false and remembers why.
class FieldReader {
public:
  explicit FieldReader(Bytes bytes) noexcept : cursor_(bytes) {}

  template <std::integral Integer>
  bool operator()(std::string_view field, Integer& value, AsDigest /*format*/ = {}) noexcept {
    value = cursor_.number<Integer>();
    return cursor_.ok() || fail(RejectReason::truncated, field);
  }

  bool operator()(std::string_view field, Frame& value, AtLeast domain) noexcept {
    return (*this)(field, value) &&
           (value >= domain.lowest || fail(RejectReason::bad_value, field));
  }

  template <class Small>
  bool operator()(std::string_view field, Small& value, UpTo<Small> domain) noexcept {
    std::uint8_t number = 0;
    if (!(*this)(field, number)) {
      return false;
    }
    value = static_cast<Small>(number);
    return number <= static_cast<std::uint8_t>(domain.highest) ||
           fail(RejectReason::bad_value, field);
  }

  bool operator()(std::string_view field, bool& value) noexcept {
    return (*this)(field, value, UpTo<bool>{true});
  }

  bool operator()(std::string_view field, Checksum& value) noexcept {
    return (*this)(field, value.low) && (*this)(field, value.high);
  }

  bool operator()(std::string_view /*field*/, Bytes& value, ToTheEnd /*size*/) noexcept {
    value = cursor_.rest();
    return true;
  }

  bool operator()(std::string_view field, Bytes& value, Counted size) noexcept {
    std::uint16_t count = 0;
    if (!(*this)(field, count)) {
      return false;
    }
    value = cursor_.bytes(count);
    return (cursor_.ok() && count <= size.most) || fail(RejectReason::bad_length, field);
  }

  template <class T>
  bool operator()(std::string_view field, std::optional<T>& value) noexcept {
    bool present = false;
    return (*this)(field, present) && (!present || T::fields(value.emplace(T()), *this));
  }

  template <class T>
  bool operator()(std::string_view field, ShortList<T>& list) noexcept {
    bool read = (*this)(field, list.count) &&
                (list.count <= list.items.size() || fail(RejectReason::bad_length, field));
    for (std::size_t index = 0; read && index < list.count; ++index) {
      read = T::fields(list.items[index], *this);
    }
    return read;
  }

  bool at_end() noexcept { return cursor_.complete() || fail(RejectReason::trailing_bytes, {}); }

  [[nodiscard]] const Rejection& rejection() const noexcept { return rejection_; }

private:
  bool fail(RejectReason reason, std::string_view field) noexcept {
    rejection_ = {reason, field};
    return false;
  }

  ReadCursor cursor_;
  Rejection rejection_{RejectReason::truncated, {}};
};

// The caller keeps within the buffer.
class FieldWriter {
public:
  explicit FieldWriter(std::span<std::byte> buffer) noexcept : cursor_(buffer) {}

  template <std::integral Integer, class... Domain>
  bool operator()(std::string_view /*field*/, Integer value, Domain... /*domain*/) noexcept {
    cursor_.number(value);
    return true;
  }

  template <class Enum>
  bool operator()(std::string_view field, Enum value, UpTo<Enum> /*domain*/) noexcept {
    return (*this)(field, static_cast<std::uint8_t>(value));
  }

  bool operator()(std::string_view field, bool value) noexcept {
    return (*this)(field, static_cast<std::uint8_t>(value));
  }

  bool operator()(std::string_view field, const Checksum& value) noexcept {
    return (*this)(field, value.low) && (*this)(field, value.high);
  }

  bool operator()(std::string_view /*field*/, Bytes value, ToTheEnd /*size*/) noexcept {
    cursor_.bytes(value);
    return true;
  }

  bool operator()(std::string_view field, Bytes value, Counted /*size*/) noexcept {
    return (*this)(field, static_cast<std::uint16_t>(value.size())) &&
           (*this)(field, value, ToTheEnd{});
  }

  template <class T>
  bool operator()(std::string_view field, const std::optional<T>& value) noexcept {
    return (*this)(field, value.has_value()) && (!value || T::fields(*value, *this));
  }

  template <class T>
  bool operator()(std::string_view field, const ShortList<T>& list) noexcept {
    (*this)(field, list.count);
    for (const T& item : std::span(list.items).first(list.count)) {
      T::fields(item, *this);
    }
    return true;
  }

  [[nodiscard]] Bytes written() const noexcept { return cursor_.written(); }

private:
  WriteCursor cursor_;
};

}  // namespace rollback::codec::native
