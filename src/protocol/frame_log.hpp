#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include <rollback/types.hpp>

#include "src/basics/arena.hpp"
#include "src/basics/assert.hpp"
#include "src/basics/slot_set.hpp"

namespace rollback::detail {

// The newest frames of a match: every player's input, and who was disconnected.
class FrameLog {
public:
  FrameLog(Arena& arena, std::size_t players, std::size_t input_size, Frame capacity) noexcept
      : players_(players),
        input_size_(input_size),
        capacity_(capacity),
        rows_(arena.take<std::byte>(static_cast<std::size_t>(capacity) * row_size())),
        absent_(arena.take<SlotSet>(static_cast<std::size_t>(capacity))) {}

  [[nodiscard]] std::size_t players() const noexcept { return players_; }
  [[nodiscard]] std::size_t input_size() const noexcept { return input_size_; }
  [[nodiscard]] std::size_t row_size() const noexcept { return players_ * input_size_; }
  [[nodiscard]] Frame newest() const noexcept { return newest_; }
  [[nodiscard]] Frame oldest() const noexcept { return std::max(newest_ - capacity_ + 1, first_); }
  [[nodiscard]] Frame first() const noexcept { return first_; }
  [[nodiscard]] Frame capacity() const noexcept { return capacity_; }

  // Before the first append, for a log that does not begin at frame 0.
  void begin_at(Frame first) noexcept {
    ROLLBACK_ASSERT(first >= 0 && newest_ < first_);
    first_ = first;
    newest_ = first - 1;
  }

  // These take a frame from oldest() to newest().
  [[nodiscard]] std::span<std::byte> row(Frame frame) const noexcept {
    return rows_.subspan(index_of(frame) * row_size(), row_size());
  }
  [[nodiscard]] std::span<std::byte> input(Frame frame, std::size_t slot) const noexcept {
    ROLLBACK_ASSERT(slot < players_);
    return row(frame).subspan(slot * input_size_, input_size_);
  }
  [[nodiscard]] SlotSet& absent(Frame frame) const noexcept { return absent_[index_of(frame)]; }

  // Adds a frame with nobody absent, whose row the caller fills.
  Frame append() noexcept {
    absent(++newest_) = SlotSet();
    return newest_;
  }

private:
  [[nodiscard]] std::size_t index_of(Frame frame) const noexcept {
    ROLLBACK_ASSERT(frame >= oldest() && frame <= newest_);
    return static_cast<std::size_t>(frame % capacity_);
  }

  std::size_t players_;
  std::size_t input_size_;
  Frame capacity_;
  Frame first_ = 0;
  Frame newest_ = no_frame;
  std::span<std::byte> rows_;
  std::span<SlotSet> absent_;
};

}  // namespace rollback::detail
