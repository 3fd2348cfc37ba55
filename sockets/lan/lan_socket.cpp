#include "sockets/lan/lan_socket.hpp"

#include <algorithm>
#include <chrono>

#include "sockets/lan/beacon.hpp"
#include "sockets/lan/beacon_text.hpp"
#include "src/basics/checks.hpp"
#include "src/crypto/primitives.hpp"

namespace rollback::detail::lan {
namespace {

constexpr std::size_t reads_per_poll = 256;  // For each IP family.

Address ipv4_address(std::uint32_t ip, std::uint16_t port) noexcept {
  const auto octet = [&](unsigned shift) { return static_cast<std::uint8_t>(ip >> shift); };
  return Address::from_ipv4({octet(24), octet(16), octet(8), octet(0)}, port);
}

// ff12::7262:6c6e, which no router passes on.
Address group_on(std::uint32_t link, std::uint16_t port) noexcept {
  return Address::from_ipv6({0xFF, 0x12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 'r', 'b', 'l', 'n'}, port,
                            link);
}

bool is_neighbour(const Address& from, const Interfaces& interfaces) noexcept {
  if (from.kind() == Address::Kind::ipv6) {
    return from.ip()[0] == 0xFE && (from.ip()[1] & 0xC0U) == 0x80;
  }
  std::uint32_t ip = 0;
  for (const std::uint8_t octet : from.ip()) {
    ip = (ip << 8U) | octet;
  }
  return std::ranges::any_of(interfaces.subnets.items(), [&](const Subnet& subnet) {
    return ((ip ^ subnet.own) & subnet.mask) == 0;
  });
}

}  // namespace

Result<void> check_config(const LanConfig& config, bool needs_game) noexcept {
  if (needs_game && config.game.empty()) {
    return Error(ErrorCode::invalid_config, "LanConfig::game is not set");
  }
  return first_error({
      check_text("LanConfig::game", config.game, max_text_size, ErrorCode::invalid_config),
      check_range("LanConfig::beacon_port", config.beacon_port, 1, 65535),
      start_sodium(),
  });
}

Address likely_own_address(std::uint16_t port) noexcept {
  constexpr std::uint32_t loopback = 0x7F00'0001;
  const auto rank = [](std::uint32_t ip) {
    const bool self_assigned = ip >> 16U == 0xA9FE;
    return (ip >> 24U == loopback >> 24U ? 0 : 2) - (self_assigned ? 1 : 0);
  };
  std::uint32_t best = loopback;
  const Interfaces interfaces = find_interfaces().value_or(Interfaces());
  for (const Subnet& subnet : interfaces.subnets.items()) {
    best = rank(subnet.own) > rank(best) ? subnet.own : best;
  }
  return ipv4_address(best, port);
}

Result<void> LanSocket::open() {
  if (given_ != nullptr) {
    return {};
  }
  const std::uint16_t port = role_ == Role::browser ? beacon_port_ : std::uint16_t{0};
  const BufferSizes options{.for_beacons = true};
  if (Result<void> opened = ipv4_.emplace().open(Address::from_ipv4({}, port), options); !opened) {
    return opened;
  }
  const Result<void> opened = ipv6_.emplace().open(Address::from_ipv6({}, port), options);
  if (!opened) {
    ipv6_.reset();  // Systems without IPv6 fail in several ways.
  }
  return !opened && opened.error().code() == ErrorCode::out_of_memory ? opened : Result<void>();
}

void LanSocket::follow_interfaces(Duration now) noexcept {
  if (now < next_look_) {
    return;
  }
  next_look_ = now + std::chrono::seconds(1);
  const Interfaces found = find_interfaces().value_or(interfaces_);
  if (role_ == Role::browser && ipv6_) {
    for (const std::uint32_t link : interfaces_.ipv6_links.items()) {
      if (!found.ipv6_links.has(link)) {
        ipv6_->set_membership(group_on(link, 0), false);
      }
    }
    // Joining again does no harm, and makes up for a join that failed.
    for (const std::uint32_t link : found.ipv6_links.items()) {
      ipv6_->set_membership(group_on(link, 0), true);
    }
  }
  interfaces_ = found;
}

void LanSocket::broadcast(Bytes beacon, Duration now) noexcept {
  if (given_ != nullptr) {
    given_->send_to(ipv4_address(UINT32_MAX, beacon_port_), beacon);
    given_->flush();
    return;
  }
  follow_interfaces(now);
  // 255.255.255.255 would leave by one interface only.
  for (const Subnet& subnet : interfaces_.subnets.items()) {
    ipv4_->send_to(ipv4_address(subnet.own | ~subnet.mask, beacon_port_), beacon);
  }
  if (ipv6_) {
    for (const std::uint32_t link : interfaces_.ipv6_links.items()) {
      ipv6_->send_to(group_on(link, beacon_port_), beacon);
    }
  }
}

void LanSocket::receive(DatagramSink& sink, Duration now) noexcept {
  if (given_ != nullptr) {
    given_->receive(reads_per_poll, sink);
    return;
  }
  follow_interfaces(now);
  sink_ = &sink;
  ipv4_->receive(reads_per_poll, *this);
  if (ipv6_) {
    ipv6_->receive(reads_per_poll, *this);
  }
}

void LanSocket::deliver(const Address& from, Bytes datagram) noexcept {
  if (is_neighbour(from, interfaces_)) {
    sink_->deliver(from, datagram);
  }
}

}  // namespace rollback::detail::lan
