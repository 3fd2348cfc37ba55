#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "rules/buggy_game.hpp"

namespace duel {

/// A Game that can sum up a whole match in one checksum, for two peers to compare.
class AuditedGame final : public BuggyGame {
public:
  explicit AuditedGame(const Settings& settings, Bug bug = Bug::none, std::uint32_t dice_seed = 1)
      : BuggyGame(settings, bug, dice_seed),
        frames_(static_cast<std::size_t>(longest_match(settings))) {}

  void update(std::span<const Input> inputs, const rollback::Step& step) override {
    // Peers run different numbers of frames past the end, so those must not count.
    if (state.phase == Phase::match_over) {
      return;
    }
    const auto frame = static_cast<std::size_t>(state.frame);
    BuggyGame::update(inputs, step);
    if (frame >= frames_.size()) {
      return;  // A wait for a player has made the match longer.
    }
    // A rollback overwrites the entries that a wrong guess left.
    Entry& entry = frames_[frame];
    entry.inputs = {inputs[0], inputs[1]};
    const std::uint64_t hash = portable_checksum(state).low;
    for (std::size_t index = 0; index < entry.state_hash.size(); ++index) {
      entry.state_hash[index] = static_cast<std::uint8_t>(hash >> (8 * index));
    }
  }

  /// Covers both inputs and the resulting state of every frame so far, up to the deciding one.
  [[nodiscard]] rollback::Checksum match_checksum() const {
    const auto played =
        std::span(frames_).first(std::min(static_cast<std::size_t>(state.frame), frames_.size()));
    return rollback::checksum_of(std::as_bytes(played));
  }

private:
  struct Entry {
    std::array<Input, 2> inputs{};
    std::array<std::uint8_t, 8> state_hash{};
  };

  std::vector<Entry> frames_;
};

}  // namespace duel
