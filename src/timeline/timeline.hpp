#pragma once

#include <optional>
#include <string_view>

#include <rollback/config.hpp>
#include <rollback/game.hpp>
#include <rollback/observer.hpp>
#include <rollback/result.hpp>
#include <rollback/stats.hpp>

#include "src/timeline/input_history.hpp"
#include "src/timeline/state_store.hpp"

namespace rollback::detail {

// Runs a game forward on real and guessed inputs, and corrects it when a guess was wrong.
//
// `settled` is the newest frame whose inputs can no longer change. The caller never advances more
// than Config::max_prediction frames past it. A method that returns false met a save or a load that
// failed; see error().
class Timeline {
public:
  Timeline(const Config& config, InputHistory& inputs, StateStore& states,
           SessionStats& stats) noexcept;

  [[nodiscard]] Frame current() const noexcept { return inputs_.present(); }
  [[nodiscard]] Frame confirmed() const noexcept { return inputs_.confirmed(); }
  [[nodiscard]] bool untouched() const noexcept {
    return current() == inputs_.first_frame() && !ahead_;
  }

  // Before the first frame: the game takes a state from elsewhere.
  [[nodiscard]] bool load(Game& game, Bytes state, Frame frame);

  // Before the first frame: what the game holds is state `frame`. This machine plays from `first`.
  void start_at(Frame frame, Frame first) noexcept;

  // Undoes any run-ahead, and runs again every frame that ran on a wrong guess.
  [[nodiscard]] bool repair(Game& game, Frame settled) {
    return repaired() || roll_back(game, settled);
  }

  // Runs the next frame.
  [[nodiscard]] bool advance(Game& game, Frame settled);

  // Confirms the simulated frames up to `settled`, after repair(). `observer` gets the checksum
  // frames. With `every_frame`, it gets their states and the other frames too.
  void confirm(const Game& game, Frame settled, FrameObserver& observer, bool every_frame);

  // Runs up to Config::run_ahead frames past the present, but not past `last`, only to be shown.
  [[nodiscard]] bool run_ahead(Game& game, Frame last) {
    return run_ahead_ == 0 || speculate(game, last);
  }

  // The state before current(), after repair(). The game saves it only if it has not done so yet.
  // The bytes live until the next tick.
  [[nodiscard]] Result<Bytes> present_state(Game& game);
  [[nodiscard]] Result<Checksum> present_checksum(Game& game);

  // The same for the state that follows the confirmed frames. With sparse saving, some frames may
  // have to run again.
  [[nodiscard]] Result<Bytes> confirmed_state(Game& game);

  // The newest state that follows from confirmed frames alone and needs no frame to run again.
  struct FinalState {
    Frame frame;
    Bytes bytes;
  };
  [[nodiscard]] Result<FinalState> final_state(Game& game);

  // After repair(): the confirmed frames lead to `state` instead, and the guesses run again.
  [[nodiscard]] bool replace_confirmed_state(Game& game, Bytes state);

  // Undoes the frames that are not confirmed. After a failed load, it leaves the game alone.
  bool discard_guesses(Game& game);

  [[nodiscard]] bool lost_state() const noexcept { return load_error_.has_value(); }
  [[nodiscard]] Error error() const noexcept {
    return load_error_ ? *load_error_ : states_.save_error();
  }

private:
  static constexpr Frame never = InputHistory::never;

  [[nodiscard]] bool repaired() const noexcept { return inputs_.first_wrong() == never && !ahead_; }

  // `present` is the frame to get back to while earlier ones run again, and else no_frame.
  bool run_frame(Game& game, Frame settled, Frame present);
  bool run_again(Game& game, Frame settled, Frame present);
  bool save_once(Game& game);
  void simulate(Game& game, Frame present);
  bool roll_back(Game& game, Frame settled);
  bool load_at_or_before(Game& game, Frame frame);
  bool fail_load(std::string_view reason) noexcept;
  bool speculate(Game& game, Frame last);
  void report(const Game& game, FrameObserver& observer, bool with_state);

  InputHistory& inputs_;
  StateStore& states_;
  SessionStats& stats_;
  Frame window_;
  Frame next_checksum_;  // The first checksum frame that is not confirmed.
  Frame checksum_interval_;
  Frame save_interval_;
  Frame run_ahead_;
  bool ahead_ = false;               // The game holds a run-ahead state, not that of current().
  std::optional<Error> load_error_;  // While it is set, what the game holds is unknown.
};

}  // namespace rollback::detail
