#pragma once

#include <cstddef>
#include <optional>

#include "src/protocol/native/courier.hpp"
#include "src/protocol/native/join/keeper.hpp"

namespace rollback::detail::native {

// Brings machines that have parted back to one state.
//
// After a `repair` note, nobody confirms another frame. Each machine votes for its own state. One
// that is outvoted borrows the winner, and then votes for that. The round ends when all agree. So
// if a machine fails halfway, those that remain still come to one state.
class Repairs {
public:
  Repairs(const Config& config, Group& group, Courier& courier, Keeper& keeper) noexcept;

  // For a `repair` on that row.
  void apply(Frame frame) noexcept;

  // As for Pauses. Returns whether anything is still to come.
  bool review(SlotSet present, Duration elapsed) noexcept;

  [[nodiscard]] std::optional<Errand> errand() const noexcept;
  void finish_errand(const Errand::Outcome& outcome) noexcept;

private:
  struct Round {
    Frame frame = no_frame;
    std::optional<Label> own{};  // What our timeline has.
    bool wants_state = true;
    std::optional<std::size_t> lender{};  // Of the state on the shelf.
    bool over = false;
    Duration waited{};
    SlotSet present{};
    Duration transferring{};  // With all votes in, and since a member last went.
  };

  bool announce_if_disputed() noexcept;
  [[nodiscard]] std::optional<wire::Vote> vote_of(std::size_t machine) const noexcept;
  [[nodiscard]] std::optional<Label> winner_among(SlotSet voters, int least_votes) const noexcept;
  void follow(const Label& winner, const Label& own, SlotSet voters) noexcept;
  void await_others(const Label& winner, SlotSet voters) noexcept;
  void end_round() noexcept;

  Group& group_;
  Courier& courier_;
  Keeper& keeper_;
  int max_repairs_;
  Duration load_timeout_;
  Frame announced_ = no_frame;
  Round round_;  // While Group::repairing.
};

}  // namespace rollback::detail::native
