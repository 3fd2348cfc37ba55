#pragma once

#include <cstdint>
#include <optional>

#include <rollback/lan.hpp>

#include "sockets/lan/interfaces.hpp"
#include "sockets/udp/udp_port.hpp"

namespace rollback::detail::lan {

Result<void> check_config(const LanConfig& config, bool needs_game) noexcept;

// The address of this machine that a guest on the LAN most likely reaches.
Address likely_own_address(std::uint16_t port) noexcept;

// Carries beacons on every network of the machine, or on LanConfig::socket.
class LanSocket final : private DatagramSink {
public:
  enum class Role { announcer, browser };

  LanSocket(const LanConfig& config, Role role) noexcept
      : given_(config.socket), beacon_port_(config.beacon_port), role_(role) {}

  Result<void> open();

  void broadcast(Bytes beacon, Duration now) noexcept;

  // Only what comes from one of the machine's own networks.
  void receive(DatagramSink& sink, Duration now) noexcept;

private:
  void follow_interfaces(Duration now) noexcept;
  void deliver(const Address& from, Bytes datagram) noexcept override;

  NonBlockingSocket* given_;
  std::uint16_t beacon_port_;
  Role role_;
  std::optional<UdpPort> ipv4_;
  std::optional<UdpPort> ipv6_;
  Interfaces interfaces_;
  Duration next_look_ = Duration::min();
  DatagramSink* sink_ = nullptr;
};

}  // namespace rollback::detail::lan
