#pragma once

#include <array>
#include <cstddef>

#include "codec/v2/records.hpp"
#include "src/basics/assert.hpp"
#include "src/protocol/frame_log.hpp"

namespace rollback::detail {

// Walks a log, and gives the statuses as they stood at a frame of the past.
class StatusCursor {
public:
  // Whoever is absent in frame `first` counts as having left just before it.
  explicit StatusCursor(Frame first) noexcept : frame_(first - 1) {}

  [[nodiscard]] Frame frame() const noexcept { return frame_; }

  void advance_to(Frame frame, const FrameLog& log) noexcept {
    ROLLBACK_ASSERT(frame >= frame_);
    for (; frame_ < frame; ++frame_) {
      const SlotSet absent = log.absent(frame_ + 1);
      for (const std::size_t slot : (absent - absent_) | (absent_ - absent)) {
        flips_[slot].last_frame = frame_;
        ++flips_[slot].epoch;
      }
      absent_ = absent;
    }
  }

  // The statuses of a packet that runs from frame() to `last`, with no flip on the way.
  [[nodiscard]] codec::ListBuffer<codec::Status> table(std::size_t players,
                                                       Frame last) const noexcept {
    codec::ListBuffer<codec::Status> table;
    for (std::size_t slot = 0; slot < players; ++slot) {
      const bool absent = absent_.contains(slot);
      table.push_back({absent, absent ? flips_[slot].last_frame : last, flips_[slot].epoch});
    }
    return table;
  }

private:
  Frame frame_;
  SlotSet absent_;
  std::array<codec::Status, limits::max_players> flips_{};  // Each slot's latest.
};

}  // namespace rollback::detail
