#include "src/protocol/native/suspicion.hpp"

namespace rollback::detail::native {
namespace {

// For this many frames after a join, any member may call it off.
constexpr Frame frames_to_revoke_a_join = 256;

}  // namespace

Suspicion::Suspicion(const Config& config, Group& group) noexcept
    : group_(group), load_timeout_(config.load_timeout) {}

void Suspicion::take_bye(std::size_t member, const wire::Bye& bye) noexcept {
  if (!gone_.contains(member)) {
    gone_.insert(member);
    cases_[member].bye = bye;
  }
}

void Suspicion::note_stalled(std::size_t member) noexcept {
  cases_[member].stalled_at = group_.settled;
}

void Suspicion::forget(std::size_t machine) noexcept {
  cases_[machine] = {};
  gone_.erase(machine);
}

SlotSet Suspicion::review(Duration elapsed) noexcept {
  const Agreement& agreement = group_.agreement;
  const SlotSet members = agreement.members();
  SlotSet condemned;  // By what we have seen ourselves.
  SlotSet claimed;
  doubted_ = SlotSet();
  for (const std::size_t member : members) {
    watch_acknowledgements(member, elapsed);
    cases_[member].cause = own_verdict(member);
    condemned.set(member, cases_[member].cause != Cause::none);
    doubted_.set(member, condemned.contains(member) || has_doubts(member));
    claimed = claimed | agreement.put_out_by(member);
  }

  SlotSet lost = condemned;
  SlotSet due;
  for (const std::size_t member : members&(doubted_ | claimed)) {
    Case& held = cases_[member];
    held.doubted_at = doubted_.contains(member) ? group_.now() : held.doubted_at;
    if (const Cause order = claim_against(member, members); is_binding(member, order)) {
      held.cause = order;
      due.insert(member);
      continue;
    }
    const Cause claim = claim_against(member, members - condemned);
    // The claimant cannot take it back, so our doubt must stand too, even if the member is back.
    if (claim != Cause::none && held.doubted_at &&
        group_.now() - *held.doubted_at < group_.surroundings.disconnect_timeout) {
      held.adopted = claim;
    }
    due.set(member, claim != Cause::none && condemned.contains(member));
  }
  for (const std::size_t member : members - due) {
    if (Case& held = cases_[member]; held.adopted != Cause::none) {
      held.cause = condemned.contains(member) ? held.cause : held.adopted;
      lost.insert(member);
      doubted_.insert(member);
    }
  }

  SlotSet dissenters;
  for (const std::size_t machine : agreement.out()) {
    if (group_.lags(machine)) {
      dissenters = dissenters | agreement.dissenters(machine, group_.streams.newest(machine));
    }
  }
  SlotSet obstructors = dissenters;
  const SlotSet asked = members - lost - due;
  for (const std::size_t member : lost - due) {
    const SlotSet against = objectors(member, asked);
    due.set(member, against.empty());
    if (group_.lags(member) || dissenters.contains(member)) {
      obstructors = obstructors | against;
    }
  }
  watch_obstruction(obstructors, elapsed);
  return due;
}

Cause Suspicion::own_verdict(std::size_t member) const noexcept {
  const Surroundings& surroundings = group_.surroundings;
  if (gone_.contains(member)) {
    return cases_[member].bye.dismissal ? Cause::silent : Cause::left;
  }
  if (group_.connections.silence(member) >= surroundings.disconnect_timeout) {
    return Cause::silent;
  }
  return cases_[member].stalled_at == group_.settled || group_.overdue.contains(member)
             ? Cause::stalled
             : Cause::none;
}

bool Suspicion::has_doubts(std::size_t member) const noexcept {
  const Surroundings& surroundings = group_.surroundings;
  const bool loading = group_.may_be_loading(member);
  if (group_.connections.silence(member) >= surroundings.disconnect_timeout / 2 ||
      (group_.lags(member) &&
       group_.stalled_for >= (loading ? load_timeout_ : surroundings.stall_timeout) / 2) ||
      cases_[member].obstructed_for >= surroundings.stall_timeout / 2) {
    return true;
  }
  // Its Bye to us may have been lost.
  bool has_left = false;
  for (const std::size_t other :
       group_.connections.quiet(member) ? group_.agreement.members() : SlotSet()) {
    const wire::Seat* seat = group_.agreement.seat(other, member);
    has_left = has_left || (seat != nullptr && seat->cause == Cause::left);
  }
  return has_left;
}

// A binding cause comes first.
Cause Suspicion::claim_against(std::size_t machine, SlotSet claimants) const noexcept {
  Cause claim = Cause::none;
  for (const std::size_t member : claimants - SlotSet::only(machine)) {
    const wire::Seat* seat = group_.agreement.seat(member, machine);
    if (seat != nullptr && seat->standing != Standing::in && !is_binding(machine, claim)) {
      claim = seat->cause == Cause::none ? Cause::silent : seat->cause;
    }
  }
  return claim;
}

bool Suspicion::is_binding(std::size_t machine, Cause claim) const noexcept {
  return claim == Cause::kicked ||
         (claim == Cause::join_failed && group_.agreement.life(machine) > 0 &&
          group_.settled - group_.streams.first(machine) < frames_to_revoke_a_join);
}

SlotSet Suspicion::objectors(std::size_t machine, SlotSet asked) const noexcept {
  SlotSet against;
  for (const std::size_t member : asked) {
    const wire::Seat* seat = group_.agreement.seat(member, machine);
    // A doubt can be taken back, so an old one does not count.
    const bool doubts =
        SlotSet::from_bits(group_.agreement.report(member).doubted).contains(machine) &&
        !group_.connections.quiet(member);
    against.set(member, seat == nullptr || (seat->standing == Standing::in && !doubts));
  }
  return against;
}

// Even a member that is loading takes our rows. If it is heard and does not, they cannot reach it.
// Once it plays, that shows as a stall, which has the same timeout and puts the blame better.
void Suspicion::watch_acknowledgements(std::size_t member, Duration elapsed) noexcept {
  Duration& time = cases_[member].unacknowledged_for;
  if (group_.traffic.has_taken_rows(member) || group_.on_trial.contains(member) ||
      !group_.may_be_loading(member)) {
    time = Duration();
  } else if (!group_.connections.quiet(member)) {
    time += elapsed;
  }
  if (time >= group_.surroundings.stall_timeout) {
    note_stalled(member);
  }
}

void Suspicion::watch_obstruction(SlotSet obstructors, Duration elapsed) noexcept {
  for (const std::size_t member : group_.agreement.members()) {
    Duration& time = cases_[member].obstructed_for;
    time = obstructors.contains(member) && group_.stalled_for > Duration() ? time + elapsed
                                                                           : Duration();
    if (time >= group_.surroundings.stall_timeout) {
      note_stalled(member);
    }
  }
}

}  // namespace rollback::detail::native
