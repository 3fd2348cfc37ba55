#pragma once

// Sounds and sparks. A frame may run many times, and may turn out not to have happened, so the
// simulation only raises cues. The ledger says which to start and which to take back.

#include <span>
#include <utility>
#include <vector>

#include <rollback/effect_ledger.hpp>

#include "media/canvas.hpp"
#include "media/mixer.hpp"
#include "rules/game.hpp"

namespace duel {

/// The game, with a ledger beside its state.
class GameWithEffects final : public Game {
public:
  GameWithEffects(const Settings& settings, rollback::EffectLedger ledger)
      : Game(settings), ledger_(std::move(ledger)) {}

  void update(std::span<const Input> inputs, const rollback::Step& step) override;

  /// Call it after every tick.
  void play_effects(const rollback::Session& session, Mixer& mixer);

  /// `frame` is the one that is shown.
  void draw_sparks(Canvas& canvas, rollback::Frame frame);

private:
  rollback::EffectLedger ledger_;
  std::vector<rollback::Effect> sparks_;
  rollback::Frame last_frame_ = 0;
  bool hurrying_ = false;
};

}  // namespace duel
