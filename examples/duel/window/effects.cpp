#include "window/effects.hpp"

#include "media/stage.hpp"

namespace duel {

void GameWithEffects::update(std::span<const Input> inputs, const rollback::Step& step) {
  ledger_.begin(step);
  Game::update(inputs, step);
  // A correction is hidden too, but its cues are what the player should have heard.
  if (step.hidden && hurrying_) {
    return;
  }
  for (const Cue& cue : cues) {
    ledger_.raise({.kind = static_cast<std::int32_t>(cue.kind),
                   .source = static_cast<std::int32_t>(cue.player),
                   .payload = {cue.position.x, cue.position.y}});
  }
}

void GameWithEffects::play_effects(const rollback::Session& session, Mixer& mixer) {
  // Catching up, seeking or a fast replay, would be a din.
  const rollback::Frame frame = session.current_frame();
  hurrying_ = frame - std::exchange(last_frame_, frame) > 2 || session.progress().has_value();

  for (const rollback::Effect& effect : ledger_.settle(session)) {
    // A sound can only start and stop.
    if (effect.action == rollback::EffectAction::start && !hurrying_) {
      mixer.play(effect.handle, static_cast<CueKind>(effect.cue.kind), effect.age);
    } else if (effect.action == rollback::EffectAction::cancel) {
      mixer.fade_out(effect.handle);
    }
    // A spark can also move, or come back.
    std::erase_if(sparks_, [&](const auto& spark) { return spark.handle == effect.handle; });
    if (effect.action != rollback::EffectAction::cancel) {
      sparks_.push_back(effect);
    }
  }
}

void GameWithEffects::draw_sparks(Canvas& canvas, rollback::Frame frame) {
  // Their age is in frames, not in time, so they pause and seek with a replay.
  std::erase_if(sparks_, [&](const auto& spark) {
    return frame <= spark.frame || frame - spark.frame >= spark_frames;
  });
  for (const rollback::Effect& spark : sparks_) {
    draw_spark(canvas, static_cast<CueKind>(spark.cue.kind),
               {spark.cue.payload[0], spark.cue.payload[1]}, frame - spark.frame);
  }
}

}  // namespace duel
