#pragma once

#include "src/protocol/native/hold/load_wait.hpp"
#include "src/protocol/native/hold/pauses.hpp"
#include "src/protocol/native/hold/repairs.hpp"

namespace rollback::detail::native {

// The three reasons for which a match stands still on purpose, and what they have in common.
class Holds {
public:
  Holds(const Config& config, Group& group, Courier& courier, Keeper& keeper) noexcept
      : pauses(config, group),
        load_wait(config, group),
        repairs(config, group, courier, keeper),
        group_(group),
        window_(config.max_prediction) {}

  Result<void> request(MatchProtocol::Hold request, Frame frame) noexcept;

  // `present` are the members that have not said Bye. Returns whether anything is still to come.
  bool review(SlotSet present, Duration elapsed) noexcept;

  // Tells the game of changes to Group::awaited.
  void raise_waits() noexcept;

  Pauses pauses;
  LoadWait load_wait;
  Repairs repairs;

private:
  void watch_those_ahead(SlotSet present, Duration elapsed) noexcept;
  [[nodiscard]] bool awaits_our_next_row(std::size_t member) const noexcept;

  Group& group_;
  Frame window_;
  Duration behind_for_{};
  SlotSet announced_;
};

}  // namespace rollback::detail::native
