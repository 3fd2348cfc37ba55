#pragma once

#include <cstdint>
#include <span>

#include <rollback/relay_socket.hpp>

#include "sockets/relay/relay_packets.hpp"

namespace rollback::detail {

// What a Room knows of its host. With it, a RelaySocket outlives its relay.
struct KnownHost {
  std::uint32_t number = 0;
  std::uint32_t timeout = 0;  // As in relay::Rules.
  bool missing = false;       // It has not been heard lately, and may be at another relay.
};

struct RelayView {
  Address relay;  // The one in use.
  std::uint32_t version = 0;
  relay::HostNews host;
};

// What a Room asks of its RelaySocket, and a game cannot.
struct RelayControl {
  // Another relay to try. Any beyond relay::max_relays are ignored.
  static void add_relay(RelaySocket& socket, const Address& relay) noexcept;

  static void set_host(RelaySocket& socket, const KnownHost& host) noexcept;

  // For the host or its heir. They are repeated until the relay has them, unless it is too old.
  static void set_rules(RelaySocket& socket, const relay::Rules& rules) noexcept;

  // For an heir whose host is back.
  static void withdraw_rules(RelaySocket& socket) noexcept;

  [[nodiscard]] static RelayView view(const RelaySocket& socket) noexcept;

  // Frees the seat, for good.
  static void leave(RelaySocket& socket) noexcept;
};

}  // namespace rollback::detail
