#include "src/evidence/resimulation.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "src/basics/game_calls.hpp"

namespace rollback::evidence {

Resimulation::Resimulation(const Replay& replay, const VerifyConfig& config,
                           std::span<const RecordedPart> parts, Frame interval) noexcept
    : replay_(replay),
      config_(config),
      tracked_(detail::StateLayout::of(*config.config)),
      game_(config.config->memory != nullptr ? tracked_.around(*config.game) : *config.game),
      coming_parts_(parts),
      interval_(interval),
      buffer_(
          arena_.take<std::byte>(config.config->max_state_size + tracked_.layout().prefix_size())),
      loadable_(detail::StateLayout::of(*config.config, true)),
      spare_buffer_(
          arena_.take<std::byte>(config.config->max_state_size + loadable_.prefix_size())),
      frame_(replay.info().first_frame) {}

Result<void> Resimulation::run(const Terms& terms, std::span<const Checkpoint> checkpoints,
                               Frame vouched, Findings& findings) {
  if (arena_.failed()) {
    return Error(ErrorCode::out_of_memory, "not enough memory to verify the replay");
  }
  if (Result<void> begun = begin(terms); !begun) {
    return begun;
  }
  std::optional<Bytes> vouched_state;
  for (const Checkpoint& checkpoint : checkpoints) {
    while (frame_ < checkpoint.frame) {
      if (frame_ == vouched) {
        vouched_state = set_state_aside();
      }
      if (Result<void> played = play_towards(checkpoint.frame); !played) {
        return played;
      }
    }
    judge(checkpoint, findings);
  }
  if (!vouched_state) {
    return {};
  }
  detail::TrackedGame whole(loadable_);
  return detail::load_game(loadable_.region != nullptr ? whole.around(*config_.game) : game_,
                           *vouched_state, vouched);
}

Bytes Resimulation::set_state_aside() noexcept {
  if (tracked_.layout().whole) {
    std::swap(buffer_, spare_buffer_);
    return state_;
  }
  // The state has only the region's hash.
  const Bytes rest = state_.subspan(tracked_.layout().prefix_size());
  loadable_.copy_region_to(spare_buffer_);
  std::ranges::copy(rest, spare_buffer_.subspan(loadable_.prefix_size()).begin());
  return spare_buffer_.first(loadable_.prefix_size() + rest.size());
}

Result<void> Resimulation::begin(const Terms& terms) {
  if (!coming_parts_.front().signed_state) {
    if (Result<void> saved = save(); !saved) {
      return saved;
    }
  }
  if (coming_parts_.front().cause == Part::Cause::opening &&
      hash_state(state_, config_.shared_part) != terms.first_state) {
    return Error(ErrorCode::wrong_game, "the game is not in the state in which this match began");
  }
  return enter_next_part();
}

Result<void> Resimulation::enter_next_part() {
  const RecordedPart& next = coming_parts_.front();
  coming_parts_ = coming_parts_.subspan(1);
  // The game never sees a state that no player signed. No checkpoint fits the part of such a state.
  if (next.state && next.signed_state) {
    const bool fits = next.state->size() <= buffer_.size();
    if (fits) {
      // Through our buffer, because the file's bytes have no alignment.
      std::ranges::copy(*next.state, buffer_.begin());
      state_ = buffer_.first(next.state->size());
    }
    if (!fits || !game_.is_valid(state_)) {
      return Error(ErrorCode::wrong_game, "the replay's state for frame ", next.first, " is ",
                   fits ? "refused by Game::is_valid" : "larger than max_state_size");
    }
    if (Result<void> loaded = detail::load_game(game_, state_, next.first); !loaded) {
      return loaded;
    }
  }
  part_ = part_from(next.cause, next.first, state_, config_.shared_part);
  regular_ = newest_ = chain_state({}, part_.state);
  return {};
}

// The chain has a link at every regular frame, whether or not its checkpoint is here.
Result<void> Resimulation::play_towards(Frame frame) {
  if (!coming_parts_.empty() && coming_parts_.front().first == frame_) {
    if (Result<void> entered = enter_next_part(); !entered) {
      return entered;
    }
  }
  frame = coming_parts_.empty() ? frame : std::min(frame, coming_parts_.front().first);
  const Frame stop = frame_ + std::min(frame - frame_, interval_ - (frame_ % interval_));
  for (; frame_ < stop; ++frame_) {
    game_.advance({.frame = frame_, .inputs = replay_.frame(frame_)->inputs()});
  }
  if (Result<void> saved = save(); !saved) {
    return saved;
  }
  newest_ = chain_state(regular_, hash_state(state_, config_.shared_part));
  regular_ = frame_ % interval_ == 0 ? newest_ : regular_;
  return {};
}

Result<void> Resimulation::save() {
  const Result<Bytes> saved = detail::save_game(game_, buffer_, frame_);
  if (!saved) {
    return saved.error();
  }
  state_ = *saved;
  return {};
}

// A signer may have been given the state that its part began with. If that is not ours to the byte,
// then the giver may have caused what followed.
void Resimulation::judge(const Checkpoint& checkpoint, Findings& findings) const noexcept {
  if (checkpoint.states != (checkpoint.closing ? regular_ : newest_)) {
    const bool began_alike = part_.cause == Part::Cause::opening || checkpoint.part == part_;
    findings.add(began_alike ? FindingKind::wrong_state : FindingKind::other_state,
                 checkpoint.signer, frame_);
  }
}

}  // namespace rollback::evidence
