#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include <rollback/synctest_session.hpp>

#include "src/basics/row_ring.hpp"
#include "src/diagnosis/pointer_finder.hpp"
#include "src/diagnosis/state_comparer.hpp"
#include "src/session/session_core.hpp"
#include "src/timeline/local_inputs.hpp"
#include "src/timeline/saved_states.hpp"

namespace rollback::detail {

Result<void> check_synctest_start(const Config& config, const SyncTestConfig& checks) noexcept;

inline Error refused_start_state() noexcept {
  return Error(ErrorCode::wrong_game, "Game::is_valid refuses the synctest's start_state");
}

class SyncTestCore final : public SessionCore {
public:
  // `checks.check_distance` is at least 1.
  SyncTestCore(const Config& config, std::size_t players, const SyncTestConfig& checks) noexcept;

  Result<void> set_input(int player, Bytes input) noexcept override {
    return local_inputs_.set(player, input);
  }
  Result<TickStatus> tick(Game& game) override;
  void poll() noexcept override {}
  [[nodiscard]] Duration frame_period() const noexcept override;
  [[nodiscard]] Frame current_frame() const noexcept override { return current_; }
  [[nodiscard]] Frame confirmed_frame() const noexcept override {
    return current_ > checks_.first_frame ? current_ - 1 : no_frame;
  }

  Result<void> set_disconnected(int player, bool disconnected) noexcept;
  [[nodiscard]] std::optional<SyncFailure> failure(const Game& game) const;

  Result<Bytes> present_state(Game& game) override;

private:
  // Frames: the check distance, the input delay, and the one that guesses start from.
  static constexpr std::size_t history = 64;

  // Each run has its own filler for unwritten bytes and for the stack, so that reading either
  // shows. The twin's stack has zeros, because a flag reads as set in both patterns.
  enum class Run : unsigned char { first = 0xA5, again = 0x5A, twin = 0 };

  static void simulate(Game& game, Frame frame, std::span<const Input> inputs, Run run);
  void sample_inputs() noexcept;

  // The steps of a tick return false once the session has ended.
  bool load_start_state(Game& game);
  void warm_up(Game& game);
  bool run_next_frame(Game& game);
  bool check_pointers(const Game& game);
  bool check_rollback(Game& game);
  bool check_saves(Game& game);
  bool check_twin();
  bool rerun_without_saves(Game& game, SavedState& result);
  bool rerun_and_compare(Game& game, SlotSet& predicted);
  bool run_on_guesses(Game& game, SlotSet remote);
  bool roll_back(Game& game);
  bool load(Game& game, Bytes state, Frame frame);
  bool stop(const Error& error) noexcept;
  [[nodiscard]] bool same(const Game& game, const SavedState& first, SavedState& second) const;
  bool save(Game& game, SavedState& state, Frame frame, Run run);
  bool save_and_compare(Game& game, const SavedState& expected, SyncFault fault);
  std::span<Input> inputs_of(Frame frame) noexcept;
  Bytes guess(Frame frame, std::size_t slot) noexcept;
  void report(const Game& game, Frame frame);
  void convict(SyncFault fault, const SavedState& state, const SavedState& other) noexcept;

  SyncTestConfig checks_;  // Its views point to our own copies, or to nothing.
  StateComparer comparer_;
  bool twin_takes_first_state_;
  LocalInputs local_inputs_;
  const InputRules* rules_;
  RowRing rows_;
  std::span<std::byte> guesses_;  // One row.
  SlotSet disconnected_;
  std::array<SlotSet, history> disconnected_at_{};
  std::array<Input, limits::max_players> inputs_{};
  SavedStates first_runs_;
  SavedState second_run_;
  SavedState unsaved_run_;  // The end of a run with no saves on the way.
  PointerFinder pointers_;
  Frame current_;

  std::optional<Error> error_;
  SyncFault fault_ = SyncFault::resimulation;
  const SavedState* failed_state_ = nullptr;
  const SavedState* other_state_ = nullptr;
  std::size_t pointer_offset_ = 0;
};

}  // namespace rollback::detail
