#pragma once

#include <string>

#include <rollback/relay_server.hpp>
#include <rollback/udp_socket.hpp>

namespace rollback::tool {

// What the relay prints when it stops.
std::string relay_summary(const RelayServerStats& stats, const UdpStats& udp);

// In Prometheus's text format, version 0.0.4.
std::string relay_metrics(const RelayServerStats& stats, const UdpStats& udp,
                          const RelayServerConfig& limits, bool draining);

}  // namespace rollback::tool
