#include "tools/relay/reports.hpp"

#include <cstdint>
#include <vector>

namespace rollback::tool {
namespace {

struct RelayFigure {
  const char* metric;
  const char* words;
  std::uint64_t value;
};

std::vector<RelayFigure> relay_totals(const RelayServerStats& stats, const UdpStats& udp) {
  return {
      {"rooms_created_total", "rooms created", stats.rooms_created},
      {"members_admitted_total", "members admitted", stats.members_admitted},
      {"members_moved_total", "members moved", stats.members_moved},
      {"members_expired_total", "members expired", stats.members_expired},
      {"challenges_total", "challenges", stats.challenges},
      {"refusals_total", "refusals", stats.refusals},
      {"forwarded_datagrams_total", "datagrams forwarded", stats.forwarded},
      {"forwarded_bytes_total", "bytes forwarded", stats.forwarded_bytes},
      {"dropped_malformed_total", "dropped, malformed", stats.malformed + udp.oversize},
      {"dropped_unproven_total", "dropped, unproven sender", stats.unproven},
      {"dropped_no_recipient_total", "dropped, no such member", stats.no_recipient},
      {"dropped_over_rate_total", "dropped, over the rate", stats.over_rate},
      {"send_errors_total", "sends that the system refused", udp.send_errors + udp.bad_addresses},
      {"members_removed_total", "members removed", stats.members_removed},
      {"bad_tickets_total", "bad tickets", stats.bad_tickets}};
}

void append_metrics(std::string& text, const char* type, const std::vector<RelayFigure>& figures) {
  for (const RelayFigure& figure : figures) {
    const std::string name = std::string("rollback_relay_") + figure.metric;
    text += "# HELP " + name + " " + figure.words + "\n";
    text += "# TYPE " + name + " " + type + "\n";
    text += name + " " + std::to_string(figure.value) + "\n";
  }
}

}  // namespace

std::string relay_summary(const RelayServerStats& stats, const UdpStats& udp) {
  std::string text = "stopped with " + std::to_string(stats.rooms) + " rooms and " +
                     std::to_string(stats.members) + " members\n";
  for (const RelayFigure& total : relay_totals(stats, udp)) {
    text += std::string(total.words) + ": " + std::to_string(total.value) + "\n";
  }
  return text;
}

std::string relay_metrics(const RelayServerStats& stats, const UdpStats& udp,
                          const RelayServerConfig& limits, bool draining) {
  std::string text;
  append_metrics(text, "gauge",
                 {{"rooms", "open rooms", stats.rooms},
                  {"members", "members in open rooms", stats.members},
                  {"max_rooms", "the limit on rooms", limits.max_rooms},
                  {"max_members", "the limit on members", limits.max_members},
                  {"draining", "1 once new rooms are refused", draining ? 1U : 0U}});
  append_metrics(text, "counter", relay_totals(stats, udp));
  return text;
}

std::string websocket_metrics(const WebSocketStats& stats) {
  std::string text;
  append_metrics(text, "gauge", {{"websocket_connections", "open WebSockets", stats.connections}});
  append_metrics(text, "counter",
                 {{"websocket_refused_total", "WebSockets refused", stats.refused},
                  {"websocket_dropped_total", "dropped, slow reader", stats.dropped}});
  return text;
}

}  // namespace rollback::tool
