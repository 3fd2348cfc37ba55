#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <rollback/room.hpp>
#include <rollback/udp_socket.hpp>

namespace common {

/// Gives a relay's name the usual port, unless it has one.
/// The port goes before any quote or invisible character that was pasted after the name.
inline std::string with_port(std::string relay) {
  const auto last = std::find_if(relay.rbegin(), relay.rend(), [](char letter) {
    constexpr std::string_view closing = "\"'`>)*|.,;";
    return letter > ' ' && letter <= '~' && closing.find(letter) == std::string_view::npos;
  });
  if (last != relay.rend() && (*last == ']' || relay.find(':') == std::string::npos)) {
    relay.insert(static_cast<std::size_t>(relay.rend() - last), ":7500");
  }
  return relay;
}

/// An invite as it was pasted, or a web page's link that has one as its fragment.
inline rollback::Result<rollback::Invite> parse_invite(std::string_view text) {
  const std::size_t mark = text.find('#');
  return rollback::Invite::parse(mark == std::string_view::npos ? text : text.substr(mark + 1));
}

/// The relay that `name` gives, or without one the invite's. Looking a name up may block.
inline rollback::Result<rollback::Address> find_relay(const std::string& name,
                                                      std::string_view invite) {
  if (!name.empty()) {
    return rollback::UdpSocket::resolve(with_port(name));
  }
  const rollback::Result<rollback::Invite> parsed = parse_invite(invite);
  if (!parsed) {
    return parsed.error();
  }
  if (parsed->relay().ip().empty()) {
    return rollback::Error(rollback::ErrorCode::invalid_address,
                           "this invite names no relay, as those of the first release do not; "
                           "give the relay's address too");
  }
  return parsed->relay();
}

inline bool is_on_this_machine(const rollback::Address& relay) {
  return relay.kind() == rollback::Address::Kind::ipv4 && relay.ip()[0] == 127;
}

/// With a relay on this machine, nothing else needs to reach us, and no firewall asks questions.
inline rollback::Result<rollback::UdpSocket> bind_towards(const rollback::Address& relay) {
  return is_on_this_machine(relay)
             ? rollback::UdpSocket::bind(rollback::Address::from_ipv4({127, 0, 0, 1}, 0))
             : rollback::UdpSocket::bind(0);
}

/// Enters the room of `invite`, as it was pasted.
inline rollback::Result<rollback::Room> join_room(const rollback::RoomConfig& config,
                                                  const rollback::Identity& identity,
                                                  std::string_view invite,
                                                  rollback::NonBlockingSocket& socket) {
  const rollback::Result<rollback::Invite> parsed = parse_invite(invite);
  return parsed ? rollback::Room::join(config, identity, *parsed, socket) : parsed.error();
}

}  // namespace common
