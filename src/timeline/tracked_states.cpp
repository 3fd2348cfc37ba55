#include "src/timeline/tracked_states.hpp"

#include <algorithm>
#include <limits>

namespace rollback::detail {

TrackedStates::TrackedStates(Arena& arena, const Config& config, TrackedGame& game,
                             CopiedStates& rest) noexcept
    : game_(game),
      rest_(rest),
      pages_(game.layout().region->start_history(CopiedStates::states_needed(config),
                                                 game.layout().padding() + config.max_state_size)),
      hashed_state_(arena.take<std::byte>(
          game.layout().whole ? 0 : game.layout().prefix_size() + config.max_state_size)) {}

bool TrackedStates::save(Game& /*game*/, Frame frame) {
  if (!rest_.save(game_.rest(), frame)) {
    return false;
  }
  pages_->save(frame);
  set_newest(frame);
  return true;
}

// The region comes first, so that Game::load can read it.
Frame TrackedStates::load_at_or_before(Game& /*game*/, Frame frame) {
  pages_->load(rest_.at_or_before(frame));
  set_newest(rest_.load_at_or_before(game_.rest(), frame));
  return newest();
}

Bytes TrackedStates::bytes_of(Frame frame) const noexcept {
  const StateLayout& layout = game_.layout();
  const std::span<std::byte> state = layout.whole ? pages_->copy(frame) : hashed_state_;
  if (!layout.whole) {
    std::ranges::copy(little_endian(sum_of(frame)), state.begin());
  }
  const Bytes rest = rest_.bytes_of(frame);
  std::ranges::copy(rest, state.subspan(layout.prefix_size()).begin());
  return state.first(layout.prefix_size() + rest.size());
}

Checksum TrackedStates::checksum_of(const Game& /*game*/, Frame frame) const {
  return game_.checksum(sum_of(frame), rest_.bytes_of(frame));
}

Checksum TrackedStates::sum_of(Frame frame) const noexcept {
  return game_.layout().region->portable() ? pages_->sum(frame) : Checksum();
}

void TrackedStates::release_before(Frame frame) noexcept {
  rest_.release_before(frame);
  follow_rest();
}

void TrackedStates::clear() noexcept {
  rest_.clear();
  follow_rest();
}

void TrackedStates::renumber(Frame frame) noexcept {
  rest_.renumber(frame);
  if (rest_.newest() != no_frame) {
    pages_->renumber_newest(frame);
  }
  follow_rest();
}

void TrackedStates::follow_rest() noexcept {
  set_newest(rest_.newest());
  pages_->drop_before(newest() == no_frame ? std::numeric_limits<Frame>::max() : rest_.oldest());
}

}  // namespace rollback::detail
