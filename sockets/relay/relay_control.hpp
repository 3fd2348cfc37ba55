#pragma once

#include <rollback/relay_socket.hpp>

#include "sockets/relay/relay_packets.hpp"

namespace rollback::detail {

// What a Room asks of its RelaySocket, and a game cannot.
struct RelayControl {
  // For the creator. They are repeated until the relay has them, unless it is too old for rules.
  static void set_rules(RelaySocket& socket, const relay::Rules& rules) noexcept;

  // Frees the seat, for good.
  static void leave(RelaySocket& socket) noexcept;
};

}  // namespace rollback::detail
