#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include <steam/steamnetworkingtypes.h>

#include <rollback/address.hpp>

namespace rollback::detail {

// Valve's type has no scope, so a link-local address would lose its interface.
inline bool fits_steam_ip(const Address& address) noexcept {
  return !address.ip().empty() && address.scope() == 0;
}

inline SteamNetworkingIPAddr to_steam_ip(const Address& address) noexcept {
  // An IPv4 address replaces only the last four bytes, which gives its IPv4-mapped form.
  std::array<std::uint8_t, 16> ip{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  std::ranges::copy_backward(address.ip(), ip.end());
  SteamNetworkingIPAddr result{};
  result.SetIPv6(ip.data(), address.port());
  return result;
}

inline Address from_steam_ip(const SteamNetworkingIPAddr& address) noexcept {
  return Address::from_ipv6(std::to_array(address.m_ipv6), address.m_port);
}

inline bool is_authenticated(const SteamNetConnectionInfo_t& info) noexcept {
  return (info.m_nFlags & k_nSteamNetworkConnectionInfoFlags_Unauthenticated) == 0;
}

// Without a certificate anyone can claim any Steam id, so such a claim never becomes an address.
inline Address address_of_guest(HSteamNetConnection handle,
                                const SteamNetConnectionInfo_t& info) noexcept {
  if (const std::uint64_t id = info.m_identityRemote.GetSteamID64();
      id != 0 && is_authenticated(info)) {
    return Address::from_id(id);
  }
  // A handle has 32 bits, so it is below every Steam id.
  return info.m_addrRemote.IsIPv6AllZeros() ? Address::from_id(handle)
                                            : from_steam_ip(info.m_addrRemote);
}

}  // namespace rollback::detail
