#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <rollback/synctest.hpp>

#include "src/basics/slot_set.hpp"

namespace rollback::detail {

// Every player's input for a run of frames.
class InputScript {
public:
  // Inputs that mash, hold and rest.
  static InputScript generate(const SyncTestPlan& plan, Bytes neutral, std::uint64_t seed);
  static InputScript of(const Replay& replay);

  [[nodiscard]] std::size_t players() const noexcept { return players_; }
  [[nodiscard]] std::size_t frames() const noexcept { return disconnected_.size(); }
  [[nodiscard]] const std::vector<std::byte>& bytes() const noexcept { return bytes_; }

  [[nodiscard]] Bytes input(std::size_t frame, std::size_t slot) const noexcept {
    return Bytes(bytes_).subspan(offset_of(frame, slot), input_size_);
  }
  [[nodiscard]] SlotSet disconnected(std::size_t frame) const noexcept {
    return disconnected_[frame];
  }

  [[nodiscard]] bool has_disconnected() const noexcept;

  // Every player but one disconnects on some frame after `first`, and repeats their last input.
  void add_disconnects(std::size_t first, bool may_return, std::uint64_t seed);

  void erase(std::size_t first, std::size_t count);

  // Gives the player this input on those frames. Returns whether that changed anything.
  bool fill(std::size_t first, std::size_t count, std::size_t slot, Bytes input);

private:
  InputScript(std::size_t players, std::size_t input_size, std::size_t frames)
      : players_(players),
        input_size_(input_size),
        bytes_(frames * players * input_size),
        disconnected_(frames) {}

  [[nodiscard]] std::size_t offset_of(std::size_t frame, std::size_t slot) const noexcept {
    return ((frame * players_) + slot) * input_size_;
  }

  std::size_t players_;
  std::size_t input_size_;
  std::vector<std::byte> bytes_;
  std::vector<SlotSet> disconnected_;
};

}  // namespace rollback::detail
