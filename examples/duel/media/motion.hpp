#pragma once

#include <cstddef>
#include <cstdint>

#include "rules/rules.hpp"

namespace duel {

/// The state stands still once the match is over. This copy, which is only drawn, lets the loser
/// fall.
inline State aftermath(State state, int frames) {
  state.phase = Phase::outro;
  state.phase_frames_left = frames + 1;
  for (int frame = 0; frame < frames; ++frame) {
    advance(state, {});
  }
  return state;
}

/// A copy of `after` to draw, with whatever moves placed `fraction` of the way from `before`.
inline State between(const State& before, State after, double fraction) {
  const auto blend = [&](Vector from, Vector& to) {
    to.x = from.x + static_cast<std::int32_t>((to.x - from.x) * fraction);
    to.y = from.y + static_cast<std::int32_t>((to.y - from.y) * fraction);
  };
  // A new round or a seek is a cut.
  const bool cut = after.frame != before.frame + 1 || after.round != before.round;
  for (std::size_t player = 0; player < after.fighters.size() && !cut; ++player) {
    blend(before.fighters[player].position, after.fighters[player].position);
    if (before.projectiles[player].direction != 0) {
      blend(before.projectiles[player].position, after.projectiles[player].position);
    }
  }
  return after;
}

}  // namespace duel
