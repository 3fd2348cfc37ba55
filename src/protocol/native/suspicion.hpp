#pragma once

#include <cstddef>
#include <optional>

#include "src/protocol/native/group.hpp"

namespace rollback::detail::native {

// Decides when a member is to be put out. One machine's word is not enough, unless it is a kick.
//
// A machine *doubts* a member at half of a timeout, and says so. It has *lost* the member at the
// whole timeout, and puts it out once all the members that it has not lost doubt it too.
class Suspicion {
public:
  Suspicion(const Config& config, Group& group) noexcept;

  [[nodiscard]] SlotSet doubted() const noexcept { return doubted_; }

  // The members that have said Bye, and what they said.
  [[nodiscard]] SlotSet gone() const noexcept { return gone_; }
  [[nodiscard]] const wire::Bye& bye(std::size_t member) const noexcept {
    return cases_[member].bye;
  }
  void take_bye(std::size_t member, const wire::Bye& bye) noexcept;

  // This member has kept the next frame from being settled for too long.
  void note_stalled(std::size_t member) noexcept;

  // For the next life of a machine.
  void forget(std::size_t machine) noexcept;

  // Returns the members to put out now. `elapsed` is the time since the last call.
  SlotSet review(Duration elapsed) noexcept;

  // Why a member is lost, as of the last review.
  [[nodiscard]] Cause cause(std::size_t member) const noexcept { return cases_[member].cause; }

  // For how long the match has stood still because this member withholds its agreement.
  [[nodiscard]] Duration obstructed_for(std::size_t member) const noexcept {
    return cases_[member].obstructed_for;
  }

private:
  struct Case {
    wire::Bye bye{};
    std::optional<Frame> stalled_at;  // The verdict stands until a later frame is settled.
    Duration obstructed_for{};
    Duration unacknowledged_for{};
    std::optional<Duration> doubted_at;
    Cause adopted = Cause::none;  // From a member that has put it out.
    Cause cause = Cause::none;
  };

  [[nodiscard]] Cause own_verdict(std::size_t member) const noexcept;
  [[nodiscard]] bool has_doubts(std::size_t member) const noexcept;
  [[nodiscard]] Cause claim_against(std::size_t machine, SlotSet claimants) const noexcept;
  [[nodiscard]] bool is_binding(std::size_t machine, Cause claim) const noexcept;
  [[nodiscard]] SlotSet objectors(std::size_t machine, SlotSet asked) const noexcept;
  void watch_acknowledgements(std::size_t member, Duration elapsed) noexcept;
  void watch_obstruction(SlotSet obstructors, Duration elapsed) noexcept;

  Group& group_;
  Duration load_timeout_;
  SlotSet doubted_;
  SlotSet gone_;
  ByMachine<Case> cases_{};
};

}  // namespace rollback::detail::native
