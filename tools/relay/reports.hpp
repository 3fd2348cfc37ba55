#pragma once

#include <string>

#include <rollback/relay_server.hpp>
#include <rollback/udp_socket.hpp>

#include "tools/relay/websocket_server.hpp"

namespace rollback::tool {

// What the relay prints when it stops.
std::string relay_summary(const RelayServerStats& stats, const UdpStats& udp);

// In Prometheus's text format, version 0.0.4.
std::string relay_metrics(const RelayServerStats& stats, const UdpStats& udp,
                          const RelayServerConfig& limits, bool draining);
std::string websocket_metrics(const WebSocketStats& stats);

}  // namespace rollback::tool
