#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include <rollback/relay_server.hpp>
#include <rollback/udp_socket.hpp>

#include "tools/relay/websocket_rules.hpp"

namespace rollback::tool {

struct WebSocketStats {
  std::size_t connections = 0;
  std::uint64_t refused = 0;  // For their origin, their address or a limit.
  std::uint64_t dropped = 0;  // Packets for a reader that was too slow.
};

// One socket for a relay: the UDP socket's peers, and WebSocket connections, each under an address
// of its own that counts as its client's IP.
class WebSocketServer : public NonBlockingSocket {
public:
  // `local` is an IP address. It fails in a build without libwebsockets.
  static Result<std::unique_ptr<WebSocketServer>> listen(const Address& local,
                                                         const WebSocketRules& rules,
                                                         const RelayServerConfig& limits,
                                                         UdpSocket& udp);

  // Waits for traffic, for 50 ms at most. `poll` must read this socket, and is called at least
  // once.
  virtual void serve(const std::function<void()>& poll) = 0;

  [[nodiscard]] virtual Address local_address() const = 0;
  [[nodiscard]] virtual WebSocketStats stats() const = 0;
};

}  // namespace rollback::tool
