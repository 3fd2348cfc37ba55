#pragma once

// A relay's address in an invite or a message: an IPv6 address or an id, then a port.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <rollback/address.hpp>

#include "codec/endian.hpp"

namespace rollback::detail {

using RelayAddressBytes = std::array<std::byte, 18>;

inline RelayAddressBytes write_relay_address(const Address& relay) noexcept {
  RelayAddressBytes stored{};
  const std::span<std::byte> ip = std::span(stored).first(16);
  if (relay.kind() == Address::Kind::id) {
    codec::store_le(ip.data(), relay.id());
  } else {
    ip[10] = ip[11] = std::byte{0xFF};  // An IPv4 address is mapped; an IPv6 one overwrites this.
    std::ranges::copy(std::as_bytes(relay.ip()), ip.last(relay.ip().size()).begin());
  }
  codec::store_le(&stored[16], relay.port());
  return stored;
}

inline Address read_relay_address(const RelayAddressBytes& stored, bool is_id) noexcept {
  std::array<std::uint8_t, 16> ip{};
  std::copy_n(stored.begin(), ip.size(), std::as_writable_bytes(std::span(ip)).begin());
  return is_id ? Address::from_id(codec::load_le<std::uint64_t>(stored.data()))
               : Address::from_ipv6(ip, codec::load_le<std::uint16_t>(&stored[16]));
}

}  // namespace rollback::detail
