#include "src/timeline/input_history.hpp"

#include <algorithm>

#include "src/basics/inlining.hpp"

namespace rollback::detail {

InputHistory::InputHistory(Arena& arena, const Config& config, std::size_t players) noexcept
    : cells_(arena.take<std::byte>(capacity * players * config.input_size).data()),
      players_(players),
      input_size_(config.input_size),
      row_size_(players * config.input_size),
      rules_(config.input_rules),
      save_interval_(config.save_interval),
      plain_(rules_ == nullptr) {
  newest_.fill(no_frame);
  for (std::size_t slot = 0; slot < players && !arena.failed(); ++slot) {
    std::ranges::copy(config.neutral_input, cell(no_frame, slot));
  }
}

Input InputHistory::final_input(Frame frame, std::size_t slot) const noexcept {
  ROLLBACK_ASSERT(frame > confirmed_ + room_ahead - capacity && is_complete(frame));
  return {input(std::min(frame, newest_[slot]), slot),
          is_absent(frame, slot) ? InputStatus::disconnected : InputStatus::confirmed};
}

ROLLBACK_RARE void InputHistory::fill_through(std::size_t slot, Frame last) noexcept {
  while (newest_[slot] < last) {
    add(slot, cell(newest_[slot], slot));
  }
}

void InputHistory::freeze(std::size_t slot, Frame last) noexcept {
  ROLLBACK_ASSERT(last >= confirmed_ && last <= newest_[slot]);
  newest_[slot] = last;
  frozen_.insert(slot);
  plain_ = false;
  mark_wrong(last + 1);
}

bool InputHistory::can_reopen(std::size_t slot, Frame first) const noexcept {
  // Only one absence is remembered, so no frame that may run again can lie in the one before.
  const Frame until = absences_[slot].until;
  return first > confirmed_ && first > newest_[slot] && first <= room_through() &&
         (until <= confirmed_ + 2 - save_interval_ || until == newest_[slot] + 1);
}

void InputHistory::reopen(std::size_t slot, Frame first) noexcept {
  ROLLBACK_ASSERT(frozen_.contains(slot) && first > confirmed_ && first > newest_[slot]);
  const Frame last = newest_[slot];
  // The cells of frames that have run hold the frozen input already, unless they await a repair.
  for (Frame frame = std::max(last + 1, std::min(present_, first_wrong_)); frame < first; ++frame) {
    copy_small(cell(frame, slot), cell(last, slot), input_size_);
  }
  Absence& absence = absences_[slot];
  absence = {absence.until == last + 1 ? absence.from : last + 1, first};
  newest_[slot] = first - 1;
  frozen_.erase(slot);
  mark_wrong(first);
}

void InputHistory::mark_absent(std::size_t slot) noexcept {
  absences_[slot] = {newest_[slot], newest_[slot] + 1};
  plain_ = false;
}

void InputHistory::confirm_through(Frame frame) noexcept {
  ROLLBACK_ASSERT(frame > confirmed_ && frame < present_ && is_complete(frame));
  confirmed_ = frame;
}

void InputHistory::go_back_to(Frame frame) noexcept {
  ROLLBACK_ASSERT(frame <= present_ && frame <= first_wrong_);
  present_ = frame;
  first_wrong_ = never;
}

void InputHistory::start_at(Frame frame) noexcept {
  first_frame_ = present_ = frame;
  confirmed_ = frame - 1;
  copy_small(cell(frame - 1, 0), cell(no_frame, 0), row_size_);
  newest_.fill(frame - 1);
}

bool InputHistory::is_complete(Frame frame) const noexcept {
  bool complete = true;
  for (const std::size_t slot : SlotSet::first(players_) - frozen_) {
    complete = complete && newest_[slot] >= frame;
  }
  return complete;
}

ROLLBACK_APART void InputHistory::refine(Frame frame) noexcept {
  for (std::size_t slot = 0; slot < players_; ++slot) {
    if (is_absent(frame, slot)) {
      gathered_[slot].status = InputStatus::disconnected;
    } else if (frame > newest_[slot] && rules_ != nullptr) {
      rules_->predict(static_cast<int>(slot), frame - newest_[slot],
                      {cell(frame, slot), input_size_});
    }
  }
}

}  // namespace rollback::detail
