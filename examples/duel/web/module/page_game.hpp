#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "media/hud.hpp"
#include "media/motion.hpp"
#include "media/stage.hpp"
#include "rules/game.hpp"

namespace duel {

/// The game, with its picture and its sounds. The session is in another module, so no effect ledger
/// can follow it: a rollback takes a spark back, but not a sound.
class PageGame final : public Game {
public:
  PageGame(const Settings& settings, const std::array<std::string_view, 2>& labels)
      : Game(settings), hud_(labels), before_(state) {}

  void update(std::span<const Input> inputs, const rollback::Step& step) override {
    before_ = state;
    Game::update(inputs, step);
    std::erase_if(sparks_, [&](const Spark& spark) {
      return spark.frame >= step.frame || step.frame - spark.frame >= spark_frames;
    });
    for (const Cue& cue : cues) {
      sparks_.push_back({cue, step.frame});
    }
  }

  /// Call it after every tick. It gives a bit for each CueKind whose sound should start.
  std::uint32_t after_tick() {
    frames_over_ = state.phase == Phase::match_over ? std::min(frames_over_ + 1, 60) : 0;
    // Catching up would be a din.
    const bool hurrying = state.frame - std::exchange(ticked_to_, state.frame) > 2;
    std::uint32_t sounds = 0;
    for (const auto& [cue, frame] : sparks_) {
      const auto kind = static_cast<std::size_t>(cue.kind);
      // A rollback may move a cue by a frame or two.
      if (rollback::Frame& quiet_until = quiet_until_.at(kind).at(cue.player);
          frame >= quiet_until) {
        quiet_until = frame + 3;
        sounds |= 1U << kind;
      }
    }
    return hurrying ? 0 : sounds;
  }

  /// `fraction` is how far the picture is from the last tick towards the next.
  void draw(Canvas& canvas, rollback::Frame confirmed_frame, double fraction) {
    draw_stage(canvas, frames_over_ > 0 ? aftermath(state, frames_over_)
                                        : between(before_, state, fraction));
    for (const auto& [cue, frame] : sparks_) {
      if (const int age = state.frame + frames_over_ - frame; age > 0 && age < spark_frames) {
        draw_spark(canvas, cue.kind, cue.position, age);
      }
    }
    hud_.draw(canvas, state, is_round_settled(confirmed_frame));
  }

private:
  struct Spark {
    Cue cue;
    rollback::Frame frame = 0;
  };

  Hud hud_;
  State before_;
  std::vector<Spark> sparks_;
  std::array<std::array<rollback::Frame, 2>, 5> quiet_until_{};  // By CueKind, then by player.
  rollback::Frame ticked_to_ = 0;
  int frames_over_ = 0;
};

}  // namespace duel
