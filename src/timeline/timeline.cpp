#include "src/timeline/timeline.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "src/basics/assert.hpp"
#include "src/basics/game_calls.hpp"
#include "src/basics/inlining.hpp"

namespace rollback::detail {

Timeline::Timeline(const Config& config, InputHistory& inputs, StateStore& states,
                   SessionStats& stats) noexcept
    : inputs_(inputs),
      states_(states),
      stats_(stats),
      window_(config.max_prediction),
      next_checksum_(config.checksum_interval > 0 ? config.checksum_interval : never),
      checksum_interval_(config.checksum_interval),
      save_interval_(config.save_interval),
      run_ahead_(config.run_ahead) {}

bool Timeline::load(Game& game, Bytes state, Frame frame) {
  const Result<void> loaded = load_game(game, state, frame);
  states_.clear();
  load_error_ = loaded ? std::nullopt : std::optional(loaded.error());
  return !load_error_;
}

void Timeline::start_at(Frame frame, Frame first) noexcept {
  ROLLBACK_ASSERT(untouched() && (first == frame || first == frame + 1));
  inputs_.start_at(frame);
  states_.renumber(frame);
  if (checksum_interval_ > 0 && first > 0) {
    const std::int64_t next =
        (((first - 1) / checksum_interval_) + 1) * std::int64_t{checksum_interval_};
    next_checksum_ = static_cast<Frame>(std::min<std::int64_t>(next, never));
  }
}

bool Timeline::advance(Game& game, Frame settled) {
  ROLLBACK_ASSERT(repaired() && current() - settled <= window_);
  ++stats_.frames_advanced;
  return run_frame(game, settled, no_frame);
}

void Timeline::confirm(const Game& game, Frame settled, FrameObserver& observer, bool every_frame) {
  ROLLBACK_ASSERT(repaired());
  for (const Frame newest = std::min(settled, current() - 1); confirmed() < newest;) {
    inputs_.confirm_through(confirmed() + 1);
    if (confirmed() == next_checksum_ || every_frame) {
      report(game, observer, every_frame);
    }
  }
  states_.release_before(confirmed() + 1);
}

Result<Bytes> Timeline::present_state(Game& game) {
  ROLLBACK_ASSERT(!ahead_);
  return !load_error_ && save_once(game) ? Result<Bytes>(states_.bytes_of(current())) : error();
}

Result<Checksum> Timeline::present_checksum(Game& game) {
  ROLLBACK_ASSERT(!ahead_);
  return save_once(game) ? Result<Checksum>(states_.checksum_of(game, current())) : error();
}

ROLLBACK_RARE Result<Bytes> Timeline::confirmed_state(Game& game) {
  ROLLBACK_ASSERT(repaired());
  const Frame frame = confirmed() + 1;
  const Frame present = current();
  if (frame == present) {
    return present_state(game);
  }
  if (states_.at_or_before(frame) != frame) {
    if (!load_at_or_before(game, frame)) {
      return error();
    }
    stats_.frames_resimulated += static_cast<std::uint64_t>(frame - current());
    while (current() < frame) {
      simulate(game, present);
    }
    if (!save_once(game)) {
      return error();
    }
    states_.release_before(frame);
    if (!run_again(game, confirmed(), present)) {
      return error();
    }
  }
  return states_.bytes_of(frame);
}

ROLLBACK_RARE Result<Timeline::FinalState> Timeline::final_state(Game& game) {
  if (confirmed() + 1 == current() && !save_once(game)) {
    return error();
  }
  const Frame frame = states_.at_or_before(confirmed() + 1);
  return FinalState{frame, states_.bytes_of(frame)};
}

ROLLBACK_RARE bool Timeline::replace_confirmed_state(Game& game, Bytes state) {
  ROLLBACK_ASSERT(repaired());
  const Frame present = current();
  if (!load(game, state, confirmed() + 1)) {
    return false;
  }
  inputs_.go_back_to(confirmed() + 1);
  return run_again(game, confirmed(), present);
}

ROLLBACK_RARE bool Timeline::discard_guesses(Game& game) {
  if (!load_error_ && (confirmed() + 1 < current() || ahead_) &&
      load_at_or_before(game, confirmed() + 1)) {
    while (current() <= confirmed()) {
      simulate(game, confirmed() + 1);
    }
  }
  return !load_error_;
}

bool Timeline::run_frame(Game& game, Frame settled, Frame present) {
  const Frame frame = current();
  const bool guessed = frame > settled &&
                       (states_.newest() == no_frame || frame - states_.newest() >= save_interval_);
  const bool compared = frame >= next_checksum_ && frame % checksum_interval_ == 0;
  if ((guessed || compared) && !save_once(game)) {
    return false;
  }
  simulate(game, present);
  return true;
}

bool Timeline::run_again(Game& game, Frame settled, Frame present) {
  stats_.frames_resimulated += static_cast<std::uint64_t>(present - current());
  while (current() < present) {
    if (!run_frame(game, settled, present)) {
      return false;
    }
  }
  return true;
}

bool Timeline::save_once(Game& game) {
  if (states_.newest() == current()) {
    return true;
  }
  ++stats_.saves;
  return states_.save(game, current());
}

// The last frame that runs again stays on the screen if the tick then has to wait.
void Timeline::simulate(Game& game, Frame present) {
  game.advance({.frame = current(),
                .inputs = inputs_.gather(current()),
                .resimulating = present != no_frame,
                .hidden = current() + 1 < present});
  inputs_.step();
}

ROLLBACK_APART ROLLBACK_INLINE_CALLS bool Timeline::roll_back(Game& game, Frame settled) {
  const Frame present = current();
  const Frame first = std::min(inputs_.first_wrong(), present);
  ROLLBACK_ASSERT(first > confirmed() && present - first <= limits::max_prediction);
  if (const int depth = present - first; depth > 0) {
    ++stats_.rollbacks;
    ++stats_.rollback_depths[static_cast<std::size_t>(depth)];
    stats_.max_rollback_depth = std::max(stats_.max_rollback_depth, depth);
  }
  return load_at_or_before(game, first) && run_again(game, settled, present);
}

bool Timeline::load_at_or_before(Game& game, Frame frame) {
  inputs_.go_back_to(states_.load_at_or_before(game, frame));
  ROLLBACK_ASSERT(current() <= frame && frame - current() < save_interval_);
  ahead_ = false;
  const std::string_view reason = game.take_save_or_load_failure();
  return reason.empty() || fail_load(reason);
}

ROLLBACK_RARE bool Timeline::fail_load(std::string_view reason) noexcept {
  load_error_ = load_failure(reason, current());
  return false;
}

ROLLBACK_APART bool Timeline::speculate(Game& game, Frame last) {
  if (current() > last) {
    return true;
  }
  // The next tick would save this state anyway, if it is a guess.
  if (!save_once(game)) {
    return false;
  }
  ahead_ = true;
  const Frame shown = std::min(current() + run_ahead_ - 1, last);
  for (Frame frame = current(); frame <= shown; ++frame) {
    game.advance({.frame = frame,
                  .inputs = inputs_.gather(frame),
                  .speculative = true,
                  .hidden = frame < shown});
  }
  return true;
}

ROLLBACK_APART void Timeline::report(const Game& game, FrameObserver& observer, bool with_state) {
  const Frame frame = confirmed();
  ConfirmedFrame news{.frame = frame, .inputs = inputs_.gather(frame), .state = {}};
  if (frame == next_checksum_) {
    news.state = with_state ? states_.bytes_of(frame) : Bytes();
    news.checksum = states_.checksum_of(game, frame);
    next_checksum_ = checksum_interval_ < never - frame ? frame + checksum_interval_ : never;
  }
  observer.on_confirmed(news);
}

}  // namespace rollback::detail
