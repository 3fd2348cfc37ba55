#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include <ngtcp2/ngtcp2.h>

#include <rollback/address.hpp>

#include "codec/endian.hpp"

namespace rollback::detail::quic {

// An Address in the form that ngtcp2 wants. ngtcp2 only copies and compares addresses, so every
// kind is packed as IPv6, with the kind in the flow label. Our own end is always the same.
class Path {
public:
  explicit Path(const Address& remote = {}) noexcept {
    local_.sin6_family = remote_.sin6_family = NGTCP2_AF_INET6;
    std::array<std::uint8_t, 16> ip{};
    codec::store_le(reinterpret_cast<std::byte*>(ip.data()), remote.id());
    std::ranges::copy(remote.ip(), ip.begin());
    std::memcpy(&remote_.sin6_addr, ip.data(), ip.size());
    remote_.sin6_port = remote.port();
    remote_.sin6_scope_id = remote.scope();
    remote_.sin6_flowinfo = static_cast<std::uint32_t>(remote.kind());
  }
  Path(const Path&) = delete;
  Path& operator=(const Path&) = delete;

  [[nodiscard]] ngtcp2_path* get() noexcept { return &path_; }

private:
  ngtcp2_sockaddr_in6 local_{};
  ngtcp2_sockaddr_in6 remote_{};
  ngtcp2_path path_{{reinterpret_cast<ngtcp2_sockaddr*>(&local_), sizeof(local_)},
                    {reinterpret_cast<ngtcp2_sockaddr*>(&remote_), sizeof(remote_)},
                    nullptr};
};

inline Address remote_of(const ngtcp2_path& path) noexcept {
  ngtcp2_sockaddr_in6 remote{};
  std::memcpy(&remote, path.remote.addr, sizeof(remote));
  std::array<std::uint8_t, 16> ip{};
  std::memcpy(ip.data(), &remote.sin6_addr, ip.size());
  switch (static_cast<Address::Kind>(remote.sin6_flowinfo)) {
    case Address::Kind::id:
      return Address::from_id(
          codec::load_le<std::uint64_t>(reinterpret_cast<std::byte*>(ip.data())));
    case Address::Kind::ipv4:
      return Address::from_ipv4({ip[0], ip[1], ip[2], ip[3]}, remote.sin6_port);
    case Address::Kind::ipv6:
      return Address::from_ipv6(ip, remote.sin6_port, remote.sin6_scope_id);
    case Address::Kind::none:
      break;
  }
  return {};
}

// Whether one customer may hold both addresses. In IPv6, a customer gets at least a /64.
inline bool same_source(const Address& left, const Address& right) noexcept {
  const auto network = [](const Address& address) {
    return address.ip().first(std::min<std::size_t>(address.ip().size(), 8));
  };
  return left.id() == right.id() && std::ranges::equal(network(left), network(right));
}

}  // namespace rollback::detail::quic
