#pragma once

// The primitive types of protocol v2, and a reader and a writer for them. A record lists its
// fields once, in `fields(self, visit)`; reading, writing and printing all walk that list.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include <rollback/stats.hpp>
#include <rollback/types.hpp>

#include "codec/endian.hpp"

namespace rollback::codec {

using U128 = Checksum;

// The domain of a frame field, for those that do not take any value.
struct AtLeast {
  Frame lowest;
};
inline constexpr AtLeast frame_or_none{no_frame};
inline constexpr AtLeast real_frame{0};

// The domain of an enumeration that starts at 0.
template <class Enum>
struct UpTo {
  Enum highest;
};

// Marks a 64-bit field as a digest, which is printed in hex.
struct AsDigest {};

// A list element has a fixed `wire_size`, and `valid`, `load` and `store` on that many bytes.
template <class T>
concept ListElement = requires(const std::byte* from, std::byte* to, const T& value) {
  { T::wire_size } -> std::convertible_to<std::size_t>;
  { T::valid(from) } -> std::same_as<bool>;
  { T::load(from) } -> std::same_as<T>;
  value.store(to);
};

// A view of list elements in their wire form, so that decoding needs no memory.
template <ListElement T>
class List {
public:
  List() noexcept = default;
  explicit List(Bytes bytes) noexcept : bytes_(bytes) {}

  [[nodiscard]] std::size_t size() const noexcept { return bytes_.size() / T::wire_size; }
  [[nodiscard]] bool empty() const noexcept { return bytes_.empty(); }
  [[nodiscard]] Bytes bytes() const noexcept { return bytes_; }
  T operator[](std::size_t index) const noexcept {
    return T::load(bytes_.data() + (index * T::wire_size));
  }

private:
  Bytes bytes_;
};

// Storage for a List to be sent. The caller keeps within `Capacity`.
template <ListElement T, std::size_t Capacity = limits::max_players>
class ListBuffer {
public:
  void push_back(const T& value) noexcept { set(size_++, value); }
  void set(std::size_t index, const T& value) noexcept { value.store(element(index)); }
  std::byte* element(std::size_t index) noexcept { return bytes_.data() + (index * T::wire_size); }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] List<T> list() const noexcept {
    return List<T>(Bytes(bytes_.data(), size_ * T::wire_size));
  }
  T operator[](std::size_t index) const noexcept { return list()[index]; }

private:
  std::array<std::byte, Capacity * T::wire_size> bytes_{};
  std::size_t size_ = 0;
};

struct Rejection {
  RejectReason reason;
  std::string_view field;  // Empty when no single field is at fault.
};

// Each call reads one field, or returns false and remembers why.
class Reader {
public:
  explicit Reader(Bytes bytes) noexcept : next_(bytes.data()), end_(next_ + bytes.size()) {}

  template <std::integral Integer>
  bool operator()(std::string_view field, Integer& value, AsDigest /*format*/ = {}) noexcept {
    if (remaining() < sizeof(Integer)) {
      return fail(RejectReason::truncated, field);
    }
    value = load_le<Integer>(next_);
    next_ += sizeof(Integer);
    return true;
  }

  bool operator()(std::string_view field, Frame& frame, AtLeast domain) noexcept {
    return (*this)(field, frame) &&
           (frame >= domain.lowest || fail(RejectReason::bad_value, field));
  }

  template <class Enum>
  bool operator()(std::string_view field, Enum& value, UpTo<Enum> domain) noexcept {
    std::uint32_t number = 0;
    if (!(*this)(field, number)) {
      return false;
    }
    value = static_cast<Enum>(number);
    return value <= domain.highest || fail(RejectReason::bad_value, field);
  }

  bool operator()(std::string_view field, U128& value) noexcept {
    return (*this)(field, value.low) && (*this)(field, value.high);
  }

  bool operator()(std::string_view field, std::optional<U128>& value) noexcept {
    std::uint8_t present = 0;
    if (!(*this)(field, present)) {
      return false;
    }
    if (present > 1) {
      return fail(RejectReason::bad_value, field);
    }
    return present == 0 || (*this)(field, value.emplace());
  }

  bool operator()(std::string_view field, Bytes& bytes) noexcept {
    return take_elements<1>(field, bytes);
  }

  template <class T>
  bool operator()(std::string_view field, List<T>& list) noexcept {
    Bytes bytes;
    if (!take_elements<T::wire_size>(field, bytes)) {
      return false;
    }
    for (const std::byte* element = bytes.data(); element != next_; element += T::wire_size) {
      if (!T::valid(element)) {
        return fail(RejectReason::bad_value, field);
      }
    }
    list = List<T>(bytes);
    return true;
  }

  bool at_end() noexcept { return next_ == end_ || fail(RejectReason::trailing_bytes, {}); }

  [[nodiscard]] const Rejection& rejection() const noexcept { return rejection_; }

private:
  [[nodiscard]] std::size_t remaining() const noexcept {
    return static_cast<std::size_t>(end_ - next_);
  }

  template <std::size_t ElementSize>
  bool take_elements(std::string_view field, Bytes& bytes) noexcept {
    std::uint64_t count = 0;
    if (!(*this)(field, count)) {
      return false;
    }
    // The first test keeps the product from overflowing.
    if (count > remaining() || count * ElementSize > remaining()) {
      return fail(RejectReason::bad_length, field);
    }
    bytes = Bytes(next_, static_cast<std::size_t>(count * ElementSize));
    next_ += bytes.size();
    return true;
  }

  bool fail(RejectReason reason, std::string_view field) noexcept {
    rejection_ = {reason, field};
    return false;
  }

  const std::byte* next_;
  const std::byte* end_;
  Rejection rejection_{};
};

// Each call writes one field. A first pass that only `Measures` finds the room that is needed.
template <bool Measures>
class Writer {
public:
  explicit Writer(std::byte* buffer = nullptr) noexcept : buffer_(buffer) {}

  template <std::integral Integer, class... Domain>
  bool operator()(std::string_view /*field*/, Integer value, Domain... /*domain*/) noexcept {
    if constexpr (!Measures) {
      store_le(buffer_ + size_, value);
    }
    size_ += sizeof(Integer);
    return true;
  }

  template <class Enum>
  bool operator()(std::string_view field, Enum value, UpTo<Enum> /*domain*/) noexcept {
    return (*this)(field, static_cast<std::uint32_t>(value));
  }

  bool operator()(std::string_view field, const U128& value) noexcept {
    return (*this)(field, value.low) && (*this)(field, value.high);
  }

  bool operator()(std::string_view field, const std::optional<U128>& value) noexcept {
    return (*this)(field, static_cast<std::uint8_t>(value ? 1 : 0)) &&
           (!value || (*this)(field, *value));
  }

  bool operator()(std::string_view field, Bytes bytes) noexcept {
    return (*this)(field, std::uint64_t{bytes.size()}) && put(bytes);
  }

  template <class T>
  bool operator()(std::string_view field, const List<T>& list) noexcept {
    return (*this)(field, std::uint64_t{list.size()}) && put(list.bytes());
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

private:
  bool put(Bytes bytes) noexcept {
    if constexpr (!Measures) {
      // An Input's payload is coded where it belongs.
      if (bytes.data() != buffer_ + size_) {
        std::copy_n(bytes.data(), bytes.size(), buffer_ + size_);
      }
    }
    size_ += bytes.size();
    return true;
  }

  std::byte* buffer_;
  std::size_t size_ = 0;
};

}  // namespace rollback::codec
