#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include <rollback/types.hpp>

#include "src/basics/arena.hpp"
#include "src/basics/assert.hpp"
#include "src/timeline/saved_states.hpp"

namespace rollback::detail {

// Evenly spaced states of a replay, for seeks to start from. Each is saved when play passes it.
class Keyframes {
public:
  Keyframes(Arena& arena, Frame first, Frame frame_count, std::size_t max_state_size,
            std::size_t memory) noexcept
      : first_(first) {
    const auto frames = static_cast<std::size_t>(frame_count);
    const std::size_t stride = (max_state_size + alignment - 1) / alignment * alignment;
    const std::size_t affordable = std::max<std::size_t>(1, memory / (stride + sizeof(SavedState)));
    spacing_ = std::max(min_spacing, (frames / affordable) + 1);
    const std::size_t count = (frames / spacing_) + 1;
    const std::span<std::byte> block = arena.take<std::byte>(count * stride);
    states_ = arena.take<SavedState>(count, [&](std::size_t index) {
      return SavedState{.buffer = block.subspan(index * stride, max_state_size)};
    });
  }

  // Where to save the state before `frame`, or null if it is not wanted or already there.
  [[nodiscard]] SavedState* vacancy(Frame frame) const noexcept {
    SavedState& state = states_[index_of(frame)];
    return offset(frame) % spacing_ == 0 && state.frame == no_frame ? &state : nullptr;
  }

  // The newest that has been saved, up to `frame`. Null until the first one has been.
  [[nodiscard]] const SavedState* at_or_before(Frame frame) const noexcept {
    for (std::size_t count = index_of(frame) + 1; count > 0; --count) {
      if (states_[count - 1].frame != no_frame) {
        return &states_[count - 1];
      }
    }
    return nullptr;
  }

private:
  static constexpr std::size_t min_spacing = 30;
  static constexpr std::size_t alignment = alignof(std::max_align_t);  // As in any other session.

  [[nodiscard]] std::size_t offset(Frame frame) const noexcept {
    return static_cast<std::size_t>(frame - first_);
  }

  [[nodiscard]] std::size_t index_of(Frame frame) const noexcept {
    ROLLBACK_ASSERT(frame >= first_ && offset(frame) / spacing_ < states_.size());
    return offset(frame) / spacing_;
  }

  Frame first_;
  std::size_t spacing_ = min_spacing;
  std::span<SavedState> states_;
};

}  // namespace rollback::detail
