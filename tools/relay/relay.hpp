#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <rollback/relay_server.hpp>

namespace rollback::tool {

// A limit in RelayServerConfig, as the command offers it.
struct RelayLimit {
  std::string_view flag;
  std::uint32_t RelayServerConfig::* field;
  std::uint32_t low;
  std::uint32_t high;
  std::string_view meaning;
};

inline constexpr std::array<RelayLimit, 9> relay_limits{{
    {"--max-rooms", &RelayServerConfig::max_rooms, 1, 65536, "Rooms in all"},
    {"--max-members", &RelayServerConfig::max_members, 2, 262144, "Members in all"},
    {"--room-size", &RelayServerConfig::room_size, 2, 48, "Members in one room"},
    {"--rooms-per-ip", &RelayServerConfig::rooms_per_ip, 1, 65536,
     "Open rooms created from one IPv4 address or IPv6 /64"},
    {"--members-per-ip", &RelayServerConfig::members_per_ip, 1, 262144,
     "Members at one IPv4 address or IPv6 /64"},
    {"--packet-rate", &RelayServerConfig::packet_rate, 1, 1'000'000,
     "Datagrams a second from or to one member"},
    {"--byte-rate", &RelayServerConfig::byte_rate, 1200, 1'000'000'000,
     "Bytes a second from or to one member"},
    {"--member-timeout", &RelayServerConfig::member_timeout, 3, 86400,
     "Seconds of silence after which a member is removed"},
    {"--room-timeout", &RelayServerConfig::room_timeout, 1, 86400,
     "Seconds with nothing forwarded after which a room is closed"},
}};

struct RelayOptions {
  std::string listen = "127.0.0.1:7500";
  RelayServerConfig limits;
  std::optional<std::filesystem::path> ticket_key_file;
  std::optional<std::string> metrics;
  std::uint32_t drain_seconds = 0;
  std::optional<std::string> websocket;
  std::vector<std::string> allowed_origins;
  std::vector<std::string> trusted_proxies;
};

// Serves until SIGTERM or SIGINT, and returns an exit status.
int relay(const RelayOptions& options);

// Prints a ticket that is good for `seconds` from now, and returns an exit status.
int ticket(const std::filesystem::path& key_file, std::string_view player, std::uint32_t seconds);

// The file's first line, without the spaces around it. It is not empty.
Result<std::string> read_ticket_key(const std::filesystem::path& file);

}  // namespace rollback::tool
