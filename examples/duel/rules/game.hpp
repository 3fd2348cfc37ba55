#pragma once

#include <span>

#include <rollback/plain_game.hpp>

#include "rules/rules.hpp"

namespace duel {

/// A checksum of `state` that is the same on little-endian and big-endian machines.
rollback::Checksum portable_checksum(const State& state);

/// Lets a session drive the rules. The match has exactly two players.
class Game : public rollback::PlainGame<State, Input> {
public:
  explicit Game(const Settings& settings = {}) { state = new_match(settings); }

  /// While a player is disconnected only the frame number moves, so a crash costs no health.
  void update(std::span<const Input> inputs, const rollback::Step& step) override;

  [[nodiscard]] rollback::Checksum checksum(rollback::Bytes saved) const override;

  /// Refuses a state on which the rules could overflow, or index out of range.
  [[nodiscard]] bool is_valid(rollback::Bytes saved) const override;

  /// False while a round's end could still be rolled back.
  [[nodiscard]] bool is_round_settled(rollback::Frame confirmed_frame) const {
    if (state.phase == Phase::outro) {
      const std::int32_t frames_since = state.settings.outro_frames - state.phase_frames_left;
      return state.frame - 1 - frames_since <= confirmed_frame;
    }
    return state.phase != Phase::match_over || is_decided(confirmed_frame);
  }

  /// Whether the match is decided by frames that can no longer be rolled back.
  [[nodiscard]] bool is_decided(rollback::Frame confirmed_frame) const {
    return state.phase == Phase::match_over && state.end_frame <= confirmed_frame;
  }

  /// What happened in the frame that was simulated last.
  Cues cues;
};

}  // namespace duel
