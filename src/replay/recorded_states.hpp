#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include <rollback/game.hpp>
#include <rollback/replay.hpp>

#include "src/basics/assert.hpp"

namespace rollback::detail {

// Finds the states in a file, and checks them before a game may load them.
class RecordedStates {
public:
  struct Checked {
    StateFault fault = StateFault::none;
    Bytes state{};  // Without a fault: in the buffer.
  };

  // `buffer` has the game's max_state_size, and `replay` outlives this.
  RecordedStates(const Replay& replay, std::span<std::byte> buffer) noexcept
      : replay_(&replay), buffer_(buffer) {}

  // The repair just before `frame`, or null. Of several, the last one counts.
  [[nodiscard]] const ReplayState* repair_at(Frame frame) const noexcept {
    const std::span<const ReplayState> repairs = up_to(replay_->repairs(), frame);
    return !repairs.empty() && repairs.back().frame == frame ? &repairs.back() : nullptr;
  }

  [[nodiscard]] std::size_t repairs_up_to(Frame frame) const noexcept {
    return up_to(replay_->repairs(), frame).size();
  }

  // The newest keyframe up to `frame` that is still worth a try, or null.
  [[nodiscard]] const ReplayState* keyframe_for(Frame frame) const noexcept {
    std::span<const ReplayState> keyframes = up_to(replay_->keyframes(), frame);
    while (!keyframes.empty() && std::ranges::count(refused_, &keyframes.back()) > 0) {
      keyframes = keyframes.first(keyframes.size() - 1);
    }
    return keyframes.empty() || refusals_ == refused_.size() ? nullptr : &keyframes.back();
  }

  // Through a buffer of ours, because the file's bytes have no alignment.
  [[nodiscard]] Checked check(const Game& game, Bytes recorded) const {
    if (recorded.size() > buffer_.size()) {
      return {StateFault::too_large};
    }
    const std::span<std::byte> state = buffer_.first(recorded.size());
    std::ranges::copy(recorded, state.begin());
    return game.is_valid(state) ? Checked{.state = state} : Checked{StateFault::invalid};
  }

  [[nodiscard]] Checked check_keyframe(const Game& game, const ReplayState& keyframe) const {
    const Checked checked = check(game, keyframe.state);
    const bool corrupt = checked.fault == StateFault::none &&
                         replay_->frame(keyframe.frame)->checksum != game.checksum(checked.state);
    return corrupt ? Checked{StateFault::corrupt} : checked;
  }

  // It is not offered again.
  void refuse(const ReplayState& keyframe) noexcept {
    ROLLBACK_ASSERT(refusals_ < refused_.size());
    refused_[refusals_++] = &keyframe;
  }

private:
  // After this many, no keyframe is tried. That bounds what a file can make one tick do.
  static constexpr std::size_t max_refusals = 8;

  static std::span<const ReplayState> up_to(std::span<const ReplayState> states,
                                            Frame frame) noexcept {
    return {states.begin(), std::ranges::upper_bound(states, frame, {}, &ReplayState::frame)};
  }

  const Replay* replay_;
  std::span<std::byte> buffer_;
  std::array<const ReplayState*, max_refusals> refused_{};
  std::size_t refusals_ = 0;
};

}  // namespace rollback::detail
