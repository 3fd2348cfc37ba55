#pragma once

#include <cstddef>

#include <rollback/config.hpp>
#include <rollback/types.hpp>

namespace rollback::fuzz {

// Who takes part. Players come first, one to a machine.
struct Cast {
  std::size_t players = 2;
  // The first watches through player 0, and perhaps player 1; the second through the first.
  std::size_t spectators = 0;
  // With any other, hot-join is on unless the match is in lockstep, and the lies are native ones.
  Protocol protocol = Protocol::v2;
  // States are large, and the script also has repairs, pauses, first states and late spectators.
  bool moves_states = false;
};

// Plays a match between real sessions, of which one lies. `script` chooses the settings, and then
// the ticks, delays, losses, departures and lies. Returns whether the last spectator or, with no
// spectators, player 0 confirmed frames, and a lie was told.
bool play_scripted_match(const Cast& cast, Bytes script);

}  // namespace rollback::fuzz
