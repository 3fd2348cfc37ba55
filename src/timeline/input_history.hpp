#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <span>

#include <rollback/config.hpp>
#include <rollback/game.hpp>

#include "src/basics/arena.hpp"
#include "src/basics/assert.hpp"
#include "src/basics/slot_set.hpp"
#include "src/basics/small_bytes.hpp"

namespace rollback::detail {

// Every slot's inputs around the present frame. Up to a slot's newest frame a cell holds the real
// input; beyond it, the guess that the frame last ran on. Frame -1 holds the neutral input.
//
// The local players and the protocol write it. The Timeline reads it, and moves through it.
class InputHistory {
public:
  static constexpr Frame never = std::numeric_limits<Frame>::max();

  InputHistory(Arena& arena, const Config& config, std::size_t players) noexcept;

  [[nodiscard]] std::size_t input_size() const noexcept { return input_size_; }
  [[nodiscard]] Frame first_frame() const noexcept { return first_frame_; }
  [[nodiscard]] Frame present() const noexcept { return present_; }
  [[nodiscard]] Frame confirmed() const noexcept { return confirmed_; }

  // The frames of a slot that input() can give.
  [[nodiscard]] Frame newest(std::size_t slot) const noexcept { return newest_[slot]; }
  [[nodiscard]] Frame oldest(std::size_t slot) const noexcept {
    return std::max(first_frame_, newest_[slot] + 1 - room_ahead);
  }
  [[nodiscard]] Bytes input(Frame frame, std::size_t slot) const noexcept {
    ROLLBACK_ASSERT(frame <= newest_[slot] && frame > newest_[slot] - capacity);
    return {cell(frame, slot), input_size_};
  }

  // What a slot's input is for good, in a recent frame that has settled.
  [[nodiscard]] Input final_input(Frame frame, std::size_t slot) const noexcept;

  // The newest frame whose input can be added without overwriting one that is still needed.
  [[nodiscard]] Frame room_through() const noexcept { return confirmed_ + room_ahead; }

  // Adds the slot's next input.
  void add(std::size_t slot, const std::byte* input) noexcept {
    const Frame frame = ++newest_[slot];
    ROLLBACK_ASSERT(!frozen_.contains(slot) && frame > confirmed_ && frame <= room_through());
    std::byte* to = cell(frame, slot);
    if (frame < present_) {
      if (equal_small(to, input, input_size_)) {
        return;
      }
      mark_wrong(frame);
    }
    copy_small(to, input, input_size_);
  }

  // Repeats the slot's newest input, or the neutral one if it has none, up to frame `last`.
  void repeat_through(std::size_t slot, Frame last) noexcept {
    if (newest_[slot] < last) {
      fill_through(slot, last);
    }
  }

  // After `last`, the slot repeats that frame's input for good. Later inputs are forgotten.
  void freeze(std::size_t slot, Frame last) noexcept;

  // A frozen slot takes real inputs again from frame `first`. Until then it stays disconnected.
  [[nodiscard]] bool can_reopen(std::size_t slot, Frame first) const noexcept;
  void reopen(std::size_t slot, Frame first) noexcept;

  // For a machine that joins: what the slot's input was in the frame before the first.
  void set_earlier_input(std::size_t slot, const std::byte* input) noexcept {
    ROLLBACK_ASSERT(newest_[slot] == first_frame_ - 1);
    copy_small(cell(newest_[slot], slot), input, input_size_);
  }

  // For a machine that joins: marks the slot's newest input as a disconnected one.
  void mark_absent(std::size_t slot) noexcept;

  // The rest is for the Timeline.

  // The inputs to run `frame` on, guessing where they have not arrived. Valid until the next call.
  std::span<const Input> gather(Frame frame) noexcept {
    const std::size_t size = input_size_;
    std::byte* next = cell(frame, 0);
    for (std::size_t slot = 0; slot < players_; ++slot, next += size) {
      gathered_[slot] = {Bytes(next, size), InputStatus::confirmed};
      if (frame > newest_[slot]) {
        gathered_[slot].status = InputStatus::predicted;
        copy_small(next, cell(newest_[slot], slot), size);
      }
    }
    if (!plain_) {
      refine(frame);
    }
    return {gathered_.data(), players_};
  }

  // The first frame that ran on inputs which have since changed, or `never`.
  [[nodiscard]] Frame first_wrong() const noexcept { return first_wrong_; }

  void step() noexcept { ++present_; }
  void confirm_through(Frame frame) noexcept;
  void go_back_to(Frame frame) noexcept;

  // For a session that begins with a state: every slot's next input is that of `frame`.
  void start_at(Frame frame) noexcept;

private:
  static constexpr Frame capacity = 256;
  static constexpr Frame room_ahead = capacity - (2 * limits::max_save_interval);

  struct Absence {
    Frame from = 0;
    Frame until = 0;
  };

  [[nodiscard]] std::byte* cell(Frame frame, std::size_t slot) const noexcept {
    return cells_ + (static_cast<std::size_t>(frame & (capacity - 1)) * row_size_) +
           (slot * input_size_);
  }

  void mark_wrong(Frame frame) noexcept {
    if (frame < present_) {
      first_wrong_ = std::min(first_wrong_, frame);
    }
  }

  void fill_through(std::size_t slot, Frame last) noexcept;

  [[nodiscard]] bool is_absent(Frame frame, std::size_t slot) const noexcept {
    return frame > newest_[slot] ? frozen_.contains(slot)
                                 : frame >= absences_[slot].from && frame < absences_[slot].until;
  }

  // Marks the disconnected slots, and lets the game's predictor at the guesses.
  void refine(Frame frame) noexcept;

  [[nodiscard]] bool is_complete(Frame frame) const noexcept;

  std::byte* cells_;
  std::size_t players_;
  std::size_t input_size_;
  std::size_t row_size_;
  const InputRules* rules_;
  Frame save_interval_;
  Frame first_frame_ = 0;
  Frame present_ = 0;  // The next frame to simulate.
  Frame confirmed_ = no_frame;
  Frame first_wrong_ = never;
  bool plain_;  // Nothing for refine() to do.
  SlotSet frozen_;
  std::array<Frame, limits::max_players> newest_{};
  std::array<Input, limits::max_players> gathered_{};
  std::array<Absence, limits::max_players> absences_{};
};

}  // namespace rollback::detail
