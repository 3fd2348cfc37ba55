#pragma once

// One native message to a datagram and back. Nothing here knows of a match.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "codec/native/fields.hpp"
#include "src/basics/random.hpp"

namespace rollback::codec::native {

inline constexpr std::uint8_t first_kind = 0xE0;

// The most bytes of Data or a Pass before its changes, without and with extras.
inline constexpr std::size_t bare_overhead = 22;
inline constexpr std::size_t full_overhead = 79;

// The most bytes of a message that cannot be split: a Hello.
inline constexpr std::size_t largest_control = 333;

// A SyncRequest with this token offers the native protocol.
inline std::uint32_t offer_token(std::uint32_t conn_id) noexcept {
  return static_cast<std::uint32_t>(detail::Random(conn_id).next());
}

inline bool is_data(Bytes datagram) noexcept {
  return !datagram.empty() && datagram[0] < std::byte{0x80};
}

inline bool is_control(Bytes datagram) noexcept {
  return !datagram.empty() && (datagram[0] & std::byte{0xF0}) == std::byte{first_kind};
}

// Data as it is on the wire: `data.rows.first` has only its low bits.
struct SentData {
  std::uint32_t mixed_id = 0;
  Data data{};

  // Makes `rows.first` the frame with those bits that is nearest to `expected`, and returns the
  // connection id that the datagram then has.
  std::uint32_t complete(Frame expected) noexcept {
    constexpr Frame span = 1 << Data::first_bits;
    const Frame lowest = expected - (span / 2);
    data.rows.first = lowest + ((data.rows.first - lowest) & (span - 1));
    return mixed_id ^ (static_cast<std::uint32_t>(data.rows.first) >> Data::first_bits);
  }
};

// These fill the message, or say why the datagram is not one. They do not look into its changes.
std::optional<Rejection> decode(Bytes datagram, SentData& sent) noexcept;
std::optional<Rejection> decode(Bytes datagram, Control& message) noexcept;

template <class T, std::uint8_t Index = 0>
consteval std::uint8_t kind_of() noexcept {
  if constexpr (std::is_same_v<T, std::variant_alternative_t<Index, Body>>) {
    return first_kind + Index;
  } else {
    return kind_of<T, Index + 1>();
  }
}

// These return the datagram within `buffer`, which has room for it.
Bytes encode(std::uint32_t conn_id, const Data& data, std::span<std::byte> buffer) noexcept;

template <class T>
Bytes encode(std::uint32_t conn_id, const T& body, std::span<std::byte> buffer) noexcept {
  FieldWriter write(buffer);
  write("kind", kind_of<T>());
  write("conn_id", conn_id);
  T::fields(body, write);
  return write.written();
}

}  // namespace rollback::codec::native
