#pragma once

#include <optional>
#include <vector>

#include <rollback/room.hpp>

#include "online/pages.hpp"
#include "online/terms.hpp"

namespace duel {

/// The time between the matches of one room. A guest tells the host its character, which also says
/// that it is ready. Once the host has its own and a guest's, it announces the match.
class CharacterSelect {
public:
  /// A host's `wishes` become the terms, with the characters and a delay to suit the link.
  CharacterSelect(rollback::Room& room, const Terms& wishes) : room_(&room), wishes_(wishes) {}

  /// Call it before each match. A guest with no character only watches.
  void pick(Character own) { own_ = own; }

  /// For the host: whether a guest is ready.
  [[nodiscard]] bool has_opponent() const { return !challengers_.empty(); }

  [[nodiscard]] const Pages& pages() const { return pages_; }

  /// update() does this too. During a match, it keeps pages() up to date.
  void read_messages();

  /// Call it every frame, until it gives a match or an error.
  rollback::Result<std::optional<rollback::MatchStart>> update();

private:
  struct Challenger {
    rollback::Address address;
    Character character;
  };

  rollback::Result<void> send_pick();
  rollback::Result<void> start_when_ready();

  rollback::Room* room_;
  std::optional<Character> own_;
  Terms wishes_;
  std::vector<Challenger> challengers_;  // The first plays.
  std::optional<rollback::Address> told_host_;
  Pages pages_;
};

}  // namespace duel
