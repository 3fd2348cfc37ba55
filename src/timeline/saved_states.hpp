#pragma once

#include <cstddef>
#include <span>

#include <rollback/types.hpp>

#include "src/basics/arena.hpp"
#include "src/basics/assert.hpp"

namespace rollback::detail {

struct SavedState {
  std::span<std::byte> buffer;
  std::size_t size = 0;
  Frame frame = no_frame;
  SavedState* older = nullptr;  // Its neighbours in the ring of SavedStates.
  SavedState* newer = nullptr;

  [[nodiscard]] Bytes bytes() const noexcept { return buffer.first(size); }
};

// Saved states in order of frame. The game writes straight into their buffers; none is ever copied.
class SavedStates {
public:
  SavedStates(Arena& arena, std::size_t capacity, std::size_t max_state_size) noexcept
      : states_(arena.take<SavedState>(capacity, [&](std::size_t /*index*/) {
          return SavedState{.buffer = arena.take<std::byte>(max_state_size)};
        })) {
    for (std::size_t index = 0; index < states_.size(); ++index) {
      states_[index].newer = &states_[(index + 1) % states_.size()];
      states_[index].newer->older = &states_[index];
    }
    if (!states_.empty()) {
      oldest_ = &states_.front();
      newest_ = &states_.back();
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const SavedState& oldest() const noexcept {
    ROLLBACK_ASSERT(size_ > 0);
    return *oldest_;
  }
  [[nodiscard]] const SavedState& newest() const noexcept {
    ROLLBACK_ASSERT(size_ > 0);
    return *newest_;
  }

  SavedState& push() noexcept {
    ROLLBACK_ASSERT(size_ < states_.size());
    ++size_;
    newest_ = newest_->newer;
    return *newest_;
  }

  void renumber_newest(Frame frame) noexcept { newest_->frame = frame; }

  void drop_oldest() noexcept {
    ROLLBACK_ASSERT(size_ > 0);
    --size_;
    oldest_ = oldest_->newer;
  }

  void drop_after(Frame frame) noexcept {
    for (; size_ > 0 && newest_->frame > frame; --size_) {
      newest_ = newest_->older;
    }
  }

private:
  std::span<SavedState> states_;
  SavedState* oldest_ = nullptr;
  SavedState* newest_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace rollback::detail
