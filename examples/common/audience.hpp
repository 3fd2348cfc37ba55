#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <rollback/room.hpp>

namespace common {

/// Lets whoever else is in the room watch.
class Audience {
public:
  /// Call it before each tick.
  void seat(const rollback::Room& room, rollback::P2PSession& session) {
    const std::span<const rollback::RoomMember> members = room.members();
    std::erase_if(seated_, [&](const rollback::Address& address) {
      const bool gone = std::ranges::count(members, address, &rollback::RoomMember::address) == 0;
      if (gone) {
        static_cast<void>(session.remove_spectator(address));  // It may have said goodbye.
      }
      return gone;
    });
    for (const rollback::RoomMember& member : members) {
      const rollback::Address& address = member.address;
      // The session refuses the players, ourselves included.
      if (std::ranges::count(seated_, address) == 0 && session.add_spectator(address)) {
        seated_.push_back(address);
      }
    }
  }

private:
  std::vector<rollback::Address> seated_;
};

}  // namespace common
