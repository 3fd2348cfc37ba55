#pragma once

#include <optional>
#include <string>

#include <rollback/lan.hpp>
#include <rollback/room.hpp>
#include <rollback/session.hpp>
#include <rollback/simulator.hpp>
#include <rollback/udp_socket.hpp>

namespace rollback::godot {

/// A room with the sockets below it. A session shares it, since scripts free things in any order.
struct RoomLink {
  std::optional<UdpSocket> udp;
  std::optional<ImpairedSocket> impaired;
  std::optional<LanHost> lan;
  std::optional<Room> room;

  std::string lan_name;
  std::optional<LanAccess> lan_access;  ///< Set while the room is announced.

  std::optional<MatchStart> match;  ///< It was announced, and no session has begun it.
  const Session* reader = nullptr;  ///< While a session reads the room, nothing else may poll it.

  void release(const Session& session) {
    if (reader == &session) {
      reader = nullptr;
    }
  }
};

}  // namespace rollback::godot
