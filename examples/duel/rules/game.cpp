#include "rules/game.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>

#include "rules/characters.hpp"
#include "rules/moves.hpp"

namespace duel {
namespace {

using StateBytes = std::array<std::byte, sizeof(State)>;

rollback::Checksum little_endian_checksum(StateBytes bytes) {
  if constexpr (std::endian::native == std::endian::big) {
    for (std::size_t field = 0; field < bytes.size(); field += sizeof(std::int32_t)) {
      std::ranges::reverse(std::span(bytes).subspan(field, sizeof(std::int32_t)));
    }
  }
  return rollback::checksum_of(bytes);
}

// Generous, but far from overflowing in any match that can follow.
constexpr std::int32_t max_phase_frames = 1'000'000;
constexpr std::int32_t max_frame = 1'000'000'000;

template <class Value>
bool within(Value value, Value least, Value most) {
  return value >= least && value <= most;
}

bool within(Vector vector, std::int32_t limit) {
  return within(vector.x, -limit, limit) && within(vector.y, -limit, limit);
}

bool is_sound(const Settings& settings) {
  return within(settings.health, 1, 10'000) && within(settings.rounds_to_win, 1, 9) &&
         within(settings.intro_frames, 1, max_phase_frames) &&
         within(settings.round_frames, 1, max_phase_frames) &&
         within(settings.outro_frames, 1, max_phase_frames) &&
         std::ranges::all_of(settings.characters, [](Character character) {
           return static_cast<std::size_t>(character) < roster.size();
         });
}

bool is_side_sound(const State& state, std::size_t slot) {
  const Fighter& fighter = state.fighters[slot];
  const Projectile& projectile = state.projectiles[slot];
  return within(state.rounds_won[slot], 0, state.settings.rounds_to_win) &&
         within(fighter.position, 2 * stage_half_width) && within(fighter.velocity, 32 * pixel) &&
         (fighter.facing == 1 || fighter.facing == -1) &&
         within(fighter.health, 0, state.settings.health) &&
         within(fighter.action, Action::stand, Action::knocked_out) &&
         within(fighter.action_frame, 0, max_frame) &&
         within(fighter.stun_frames, 0, max_phase_frames) && within(fighter.attack_landed, 0, 1) &&
         within(fighter.held_buttons, 0, 0xFFFF) &&
         within(projectile.position, 2 * stage_half_width) && within(projectile.direction, -1, 1);
}

}  // namespace

void Game::update(std::span<const Input> inputs, const rollback::Step& step) {
  // Every machine has the same frames marked, so the state may depend on them.
  const bool someone_is_away = std::ranges::count(step.inputs, rollback::InputStatus::disconnected,
                                                  &rollback::Input::status) > 0;
  if (someone_is_away && state.phase != Phase::match_over) {
    ++state.frame;
    cues = {};
  } else {
    cues = duel::advance(state, {inputs[0], inputs[1]});
  }
}

bool Game::is_valid(rollback::Bytes saved) const {
  StateBytes bytes{};
  if (saved.size() != bytes.size()) {
    return false;
  }
  std::ranges::copy(saved, bytes.begin());
  const auto given = std::bit_cast<State>(bytes);
  return is_sound(given.settings) && within(given.frame, 0, max_frame) &&
         within(given.phase, Phase::intro, Phase::match_over) &&
         within(given.phase_frames_left, 0, max_phase_frames) &&
         within(given.round, 1, 2 * given.settings.rounds_to_win) &&
         within(given.winner, nobody, 1) && within(given.end_frame, -1, given.frame) &&
         is_side_sound(given, 0) && is_side_sound(given, 1);
}

rollback::Checksum portable_checksum(const State& state) {
  return little_endian_checksum(std::bit_cast<StateBytes>(state));
}

rollback::Checksum Game::checksum(rollback::Bytes saved) const {
  StateBytes bytes{};
  std::copy_n(saved.begin(), std::min(saved.size(), bytes.size()), bytes.begin());
  return little_endian_checksum(bytes);
}

}  // namespace duel
