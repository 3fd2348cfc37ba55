#include "src/timeline/copied_states.hpp"

#include "src/basics/assert.hpp"
#include "src/basics/game_calls.hpp"
#include "src/basics/inlining.hpp"

namespace rollback::detail {

// One state for each unconfirmed frame and one for the frame being run. Sparse saving also keeps an
// older one to start from, and run-ahead one to come back to.
std::size_t CopiedStates::states_needed(const Config& config) noexcept {
  return static_cast<std::size_t>(config.max_prediction) + 1 + (config.save_interval > 1 ? 1 : 0) +
         (config.run_ahead > 0 ? 1 : 0);
}

CopiedStates::CopiedStates(Arena& arena, const Config& config) noexcept
    : states_(arena, states_needed(config), config.max_state_size),
      save_interval_(config.save_interval) {}

bool CopiedStates::save(Game& game, Frame frame) {
  ROLLBACK_ASSERT(frame > newest());
  SavedState& state = states_.push();
  state.frame = frame;
  set_newest(frame);
  state.size = game.save(state.buffer);
  if (const std::string_view reason = game.take_save_or_load_failure(); !reason.empty()) {
    return refuse_newest(reason);
  }
  return state.size <= state.buffer.size() || refuse_newest({});
}

ROLLBACK_RARE bool CopiedStates::refuse_newest(std::string_view reason) noexcept {
  const SavedState& state = states_.newest();
  save_error_ = save_failure(reason, state.size, state.buffer.size(), state.frame);
  states_.drop_after(state.frame - 1);
  set_newest(states_.size() > 0 ? states_.newest().frame : no_frame);
  return false;
}

Frame CopiedStates::load_at_or_before(Game& game, Frame frame) {
  states_.drop_after(frame);
  ROLLBACK_ASSERT(states_.size() > 0);
  set_newest(states_.newest().frame);
  game.load(states_.newest().bytes());
  return newest();
}

const SavedState& CopiedStates::find(Frame at_or_before) const noexcept {
  const SavedState* state = &states_.oldest();
  while (state != &states_.newest() && state->newer->frame <= at_or_before) {
    state = state->newer;
  }
  ROLLBACK_ASSERT(state->frame <= at_or_before);
  return *state;
}

Bytes CopiedStates::bytes_of(Frame frame) const noexcept {
  const SavedState& state = find(frame);
  ROLLBACK_ASSERT(state.frame == frame);
  return state.bytes();
}

void CopiedStates::clear() noexcept {
  states_.drop_after(no_frame);
  set_newest(no_frame);
}

void CopiedStates::renumber(Frame frame) noexcept {
  ROLLBACK_ASSERT(states_.size() <= 1);
  if (states_.size() > 0) {
    states_.renumber_newest(frame);
    set_newest(frame);
  }
}

// A rollback starts from the newest state at or before its frame, within the save interval.
void CopiedStates::release_before(Frame frame) noexcept {
  while (states_.size() > 0 && (states_.oldest().frame + save_interval_ <= frame ||
                                (states_.size() > 1 && states_.oldest().newer->frame <= frame))) {
    states_.drop_oldest();
  }
  if (states_.size() == 0) {
    set_newest(no_frame);
  }
}

}  // namespace rollback::detail
