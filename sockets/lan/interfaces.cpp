#include "sockets/lan/interfaces.hpp"

#include <cstring>

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
// It needs the two above.
#include <iphlpapi.h>
#else
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/socket.h>
#endif

namespace rollback::detail::lan {
namespace {

std::uint32_t number_of(const in_addr& ip) noexcept {
  std::array<std::uint8_t, 4> octets{};
  std::memcpy(octets.data(), &ip, octets.size());
  std::uint32_t number = 0;
  for (const std::uint8_t octet : octets) {
    number = (number << 8U) | octet;
  }
  return number;
}

bool is_link_local(const in6_addr& ip) noexcept {
  return ip.s6_addr[0] == 0xFE && (ip.s6_addr[1] & 0xC0U) == 0x80;
}

// A /31 or a /32 has no broadcast address.
void add_subnet(Interfaces& found, const in_addr& own, std::uint32_t mask) noexcept {
  if (mask != 0 && ~mask > 1) {
    found.subnets.add({number_of(own), mask});
  }
}

}  // namespace

#ifdef _WIN32

// GetAdaptersAddresses would tell more, but can take longer than a frame.
std::optional<Interfaces> find_interfaces() noexcept {
  MIB_UNICASTIPADDRESS_TABLE* table = nullptr;
  if (GetUnicastIpAddressTable(AF_UNSPEC, &table) != NO_ERROR) {
    return std::nullopt;
  }
  Interfaces found;
  for (const MIB_UNICASTIPADDRESS_ROW& row : std::span(&table->Table[0], table->NumEntries)) {
    if (row.DadState != IpDadStatePreferred) {
      continue;  // As when its cable is out.
    }
    if (row.Address.si_family == AF_INET && row.OnLinkPrefixLength < 32) {
      add_subnet(found, row.Address.Ipv4.sin_addr, ~(UINT32_MAX >> row.OnLinkPrefixLength));
    } else if (row.Address.si_family == AF_INET6 && is_link_local(row.Address.Ipv6.sin6_addr)) {
      found.ipv6_links.add(row.InterfaceIndex);
    }
  }
  FreeMibTable(table);
  return found;
}

#else

namespace {

template <class Family>
Family address_in(const sockaddr* any) noexcept {
  Family address{};
  std::memcpy(&address, any, sizeof(address));
  return address;
}

}  // namespace

std::optional<Interfaces> find_interfaces() noexcept {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) {
    return std::nullopt;
  }
  Interfaces found;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const auto is = [&](unsigned flags) { return (entry->ifa_flags & flags) != 0; };
    if (entry->ifa_addr == nullptr || !is(IFF_UP) || !is(IFF_RUNNING)) {
      continue;
    }
    // With loopback, two copies of a game on a machine that has no network find each other.
    if (entry->ifa_addr->sa_family == AF_INET && entry->ifa_netmask != nullptr &&
        is(IFF_BROADCAST | IFF_LOOPBACK)) {
      add_subnet(found, address_in<sockaddr_in>(entry->ifa_addr).sin_addr,
                 number_of(address_in<sockaddr_in>(entry->ifa_netmask).sin_addr));
    } else if (entry->ifa_addr->sa_family == AF_INET6 && is(IFF_MULTICAST) &&
               is_link_local(address_in<sockaddr_in6>(entry->ifa_addr).sin6_addr)) {
      if (const std::uint32_t index = if_nametoindex(entry->ifa_name); index != 0) {
        found.ipv6_links.add(index);
      }
    }
  }
  freeifaddrs(first);
  return found;
}

#endif

}  // namespace rollback::detail::lan
