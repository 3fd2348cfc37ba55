// The game loop. It knows only rollback::Session, so it drives every kind.

#include "window/match.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "media/hud.hpp"
#include "media/motion.hpp"
#include "media/stage.hpp"
#include "window/effects.hpp"
#include "window/notices.hpp"
#include "window/recording.hpp"

namespace duel {
namespace {

using rollback::Result;

class Match {
public:
  Match(App& app, rollback::Session& session, Mode& mode, const MatchSetup& setup,
        rollback::EffectLedger ledger)
      : app_(app),
        session_(session),
        mode_(mode),
        notices_(mode.notices),
        game_(setup.terms.settings(), std::move(ledger)),
        recording_(session),
        hud_(setup.labels),
        shows_overlay_(setup.overlay),
        rejoining_(setup.rejoining) {
    game_.state = setup.start.value_or(game_.state);
    if (setup.record && app.options.record) {
      warn_of(recording_.start(replay_folder(app.options), setup.terms));
    }
  }

  Result<bool> run() {
    Result<bool> moves_on = false;
    while (app_.next_refresh()) {
      if (const Result<void> ticked = run_due_ticks(); !ticked) {
        moves_on = ticked.error();
        break;
      }
      if (app_.press.command == Command::escape) {
        break;
      }
      draw();
      if (mode_.breaks_off() || (session_.end_reason() && mode_.moves_on(frames_since_end_))) {
        moves_on = true;
        break;
      }
    }
    warn_of(recording_.close(game_, desynced_));
    return moves_on;
  }

private:
  // The display paces the loop, at any rate. The session says how many ticks that makes.
  Result<void> run_due_ticks() {
    int due = session_.ticks_due();
    if (due > 0) {
      app_.take_press();
    }
    Result<void> outcome = mode_.take_press();
    for (; due > 0 && outcome; --due) {
      outcome = tick();
    }
    return outcome;
  }

  Result<void> tick() {
    if (const Result<void> given = mode_.before_tick(game_.state); !given) {
      return given;
    }
    app_.controls.forget_taps();
    before_tick_ = game_.state;
    // This receives, sends, rolls back if a guess was wrong, and simulates the next frame.
    const Result<rollback::TickStatus> status = session_.tick(game_);
    if (!status) {
      return status.error();
    }
    frames_over_ = game_.state.phase == Phase::match_over ? std::min(frames_over_ + 1, 60) : 0;
    game_.play_effects(session_, app_.mixer);
    overlay_.record(session_.stats(), mode_.figures());
    recording_.write();
    report(*status);

    // A knock-out on a guessed frame may yet be rolled back, so it counts only once confirmed.
    const bool was_decided = std::exchange(decided_, game_.is_decided(session_.confirmed_frame()));
    if (decided_ && !was_decided) {
      const State& state = game_.state;
      print("result: " + std::to_string(state.rounds_won[0]) + '-' +
            std::to_string(state.rounds_won[1]) + " on frame " + std::to_string(state.end_frame) +
            ", checksum " + to_string(portable_checksum(state)));
      return session_.end_reason() ? Result<void>() : mode_.finish(state.end_frame);
    }
    return {};
  }

  void report(rollback::TickStatus status) {
    while (const std::optional<rollback::Event> event = session_.next_event()) {
      desynced_ = desynced_ || event->kind == rollback::EventKind::desync_detected;
      notices_.add(*event);
      mode_.note(*event);
    }
    if (status == rollback::TickStatus::connecting) {
      notices_.hold(rejoining_ ? "Rejoining the match..." : "Connecting...");
    } else if (status == rollback::TickStatus::ended && frames_since_end_++ == 0) {
      const bool has_result = game_.is_decided(session_.confirmed_frame());
      notices_.hold(has_result ? "" : explain(*session_.end_reason()));
      warn_of(recording_.close(game_, desynced_));
    } else if (status != rollback::TickStatus::ended && frames_since_end_ > 0) {
      frames_since_end_ = 0;  // A seek has revived a replay.
      notices_.hold("");
    }
  }

  void draw() {
    const State& state = game_.state;
    Canvas& canvas = app_.canvas;
    draw_stage(canvas, frames_over_ > 0 ? aftermath(state, frames_over_)
                                        : between(before_tick_, state, session_.frame_fraction()));
    game_.draw_sparks(canvas, state.frame + frames_over_);
    hud_.draw(canvas, state, game_.is_round_settled(session_.confirmed_frame()));
    shows_overlay_ = shows_overlay_ != (app_.press.command == Command::overlay);
    if (shows_overlay_) {
      overlay_.draw(canvas);
    }
    mode_.draw();
    notices_.draw(canvas);
    if (const std::optional<rollback::Progress> progress = session_.progress()) {
      draw_progress(canvas, *progress);
    }
  }

  void warn_of(const Result<void>& recorded) {
    if (!recorded) {
      notices_.add("The recording failed. " + explain(recorded.error()));
    }
  }

  App& app_;
  rollback::Session& session_;
  Mode& mode_;
  Notices& notices_;
  GameWithEffects game_;
  State before_tick_;
  Recording recording_;
  Hud hud_;
  Overlay overlay_;
  bool shows_overlay_;
  bool rejoining_;
  bool decided_ = false;
  bool desynced_ = false;
  int frames_over_ = 0;
  int frames_since_end_ = 0;
};

}  // namespace

Result<bool> run_match(App& app, rollback::Session& session, Mode& mode, const MatchSetup& setup) {
  Result<rollback::EffectLedger> ledger = rollback::EffectLedger::create();
  if (!ledger) {
    return ledger.error();
  }
  print("match: " + title_of(setup.terms.characters[0]) + " against " +
        title_of(setup.terms.characters[1]));
  return Match(app, session, mode, setup, std::move(*ledger)).run();
}

}  // namespace duel
