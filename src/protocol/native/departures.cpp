#include "src/protocol/native/departures.hpp"

#include <algorithm>
#include <utility>

namespace rollback::detail::native {
namespace {

// A halt plays on to the lost machine's last frame, unless the match stands still for this long.
constexpr Duration patience_before_a_halt = std::chrono::seconds(1);

// These concern one machine. The match goes on whatever the others' Config::on_disconnect.
bool is_chosen(Cause cause) noexcept {
  return cause == Cause::kicked || cause == Cause::join_failed;
}

Cause cause_of_leaving(EndReason reason) noexcept {
  if (reason == EndReason::timed_out) {
    return Cause::silent;
  }
  if (reason == EndReason::stalled) {
    return Cause::stalled;
  }
  return reason == EndReason::failed ? Cause::failed : Cause::left;
}

}  // namespace

Majority Departures::majority() const noexcept {
  if (group_.voters.empty()) {
    return Majority::unknown;
  }
  // One that may come back could do so in a part of the match that never heard it leave. So it
  // still counts, unless it had played to our last frame, as at a finish.
  SlotSet voters = group_.voters;
  for (const std::size_t machine : left_on_purpose_ - group_.agreement.members()) {
    if (!may_rejoin_ || group_.streams.newest(machine) >= group_.last_frame) {
      voters.erase(machine);
    }
  }
  const SlotSet together = group_.agreement.members() | SlotSet::only(group_.layout.self);
  return !removed_ && 2 * (together & voters).size() > voters.size() ? Majority::held
                                                                     : Majority::lost;
}

void Departures::take_bye(std::size_t member, const wire::Bye& bye) noexcept {
  group_.stirred = true;
  if (bye.dismissal && is_chosen(bye.cause)) {
    const bool joining = bye.cause == Cause::join_failed;
    if (!joining || group_.nonce != 0) {
      end_as(joining ? EndReason::join_failed : EndReason::removed);
      return;
    }
  }
  suspicion_.take_bye(member, bye);
}

void Departures::put_out(std::size_t member, Cause cause) noexcept {
  group_.agreement.exclude(member, cause);
  say_bye(member);
  group_.stirred = true;
}

void Departures::kick(std::size_t member) noexcept {
  kicked_.insert(member);
  carry_out_kicks();
}

// To a machine that has gone deaf, everyone seems to hold the match up. Its kick waits until it
// hears someone again, or else it would remove machines that the others can hear.
void Departures::carry_out_kicks() noexcept {
  const SlotSet members = group_.agreement.members();
  kicked_ = kicked_ & members;
  bool deaf = members.size() > 1;
  for (const std::size_t member : kicked_.empty() ? SlotSet() : members) {
    deaf = deaf && group_.connections.quiet(member);
  }
  for (const std::size_t member : deaf ? SlotSet() : std::exchange(kicked_, SlotSet())) {
    put_out(member, Cause::kicked);
  }
}

void Departures::review_founders() noexcept {
  suspicion_.review(Duration());
  std::optional<EndReason> reason;
  for (const std::size_t member : halts_ ? group_.partners() : SlotSet()) {
    if (const Cause cause = suspicion_.cause(member); cause != Cause::none) {
      const EndReason loss = reason_for(member, cause);
      group_.decisions.push({Decision::Kind::loss, group_.layout.to_roster(member), loss});
      reason = reason.value_or(loss);
    }
  }
  if (reason) {
    group_.abort(*reason);
  }
}

void Departures::review(Duration elapsed) noexcept {
  carry_out_kicks();
  if (const SlotSet due = suspicion_.review(elapsed); !due.empty()) {
    put_out_together(due);
  }
  if (group_.stage == Stage::playing) {
    for (const std::size_t machine : group_.agreement.out()) {
      close_if_agreed(machine);
    }
    halt_if_due();
  }
}

void Departures::put_out_together(SlotSet machines) noexcept {
  if (machines == group_.agreement.members() && dismissed_by(machines)) {
    end_as(EndReason::removed);
    return;
  }
  for (const std::size_t machine : machines) {
    group_.agreement.exclude(machine, suspicion_.cause(machine));
  }
  for (const std::size_t machine : machines) {
    say_bye(machine);
  }
  group_.stirred = true;
}

void Departures::say_bye(std::size_t machine) noexcept {
  const Cause cause = group_.agreement.cause(machine);
  // A machine that halts does not play on without it, so that it must not think itself removed.
  const bool plays_on = !halts_ || is_chosen(cause) || group_.on_trial.contains(machine);
  // A newcomer thinks that it is in once it has the state. It must learn that it never was.
  const bool never_in = group_.on_trial.contains(machine) && cause == Cause::silent &&
                        group_.streams.newest(machine) < group_.streams.first(machine);
  group_.connections.close(machine, {.dismissal = plays_on,
                                     .cause = never_in ? Cause::join_failed : cause,
                                     .alone = group_.agreement.members().empty()});
  group_.wanted.erase(machine);
  left_on_purpose_.set(machine, reason_for(machine, cause) == EndReason::left);
}

// Two machines that have merely lost each other both play on alone.
bool Departures::dismissed_by(SlotSet machines) const noexcept {
  const bool paused =
      paused_at_ && group_.now() - *paused_at_ < group_.surroundings.disconnect_timeout;
  bool dismissed = false;
  for (const std::size_t machine : machines& suspicion_.gone()) {
    const wire::Bye& bye = suspicion_.bye(machine);
    dismissed =
        dismissed || (bye.dismissal && (!bye.alone || bye.cause == Cause::stalled || paused));
  }
  return dismissed;
}

void Departures::close_if_agreed(std::size_t machine) noexcept {
  Agreement& agreement = group_.agreement;
  const Frame last = group_.streams.newest(machine);
  // A dissenter that really had more rows would have passed them on by now.
  const SlotSet dissenters = agreement.dissenters(machine, last);
  bool waited = true;
  for (const std::size_t member : dissenters) {
    waited = waited && suspicion_.obstructed_for(member) >= group_.surroundings.stall_timeout / 4;
  }
  if (!dissenters.empty() && !(waited && agreement.closed_elsewhere(machine, last))) {
    return;
  }
  agreement.close(machine);
  group_.streams.close(machine);
  group_.stirred = true;
  if (group_.on_trial.contains(machine) && last < group_.streams.first(machine)) {
    return;
  }
  const Cause cause = agreement.cause(machine);
  const EndReason reason = reason_for(machine, cause);
  group_.decisions.push({Decision::Kind::loss, group_.layout.to_roster(machine), reason, last});
  if (halts_ && !is_chosen(cause) && last < group_.stop_frame) {
    group_.stop_frame = last;
    stop_reason_ = stop_reason_.value_or(reason);
  }
}

// Machines that halt play to the same frame first, so that they end alike.
void Departures::halt_if_due() noexcept {
  if (!stop_reason_ || halted_) {
    return;
  }
  group_.stirred = true;
  const bool unplayed = group_.inputs.present() == group_.inputs.first_frame();
  if (group_.inputs.confirmed() >= group_.stop_frame || group_.agreement.members().empty() ||
      unplayed || group_.stalled_for >= patience_before_a_halt) {
    halted_ = true;
    const Frame last = unplayed
                           ? no_frame
                           : std::min(group_.stop_frame,
                                      group_.streams.lowest_newest(group_.agreement.unclosed()));
    group_.decisions.push({.kind = Decision::Kind::halt, .reason = *stop_reason_, .frame = last});
  }
}

// The others play on without us, so nothing more is final here.
void Departures::end_as(EndReason reason) noexcept {
  removed_ = true;
  close_all(EndReason::left);
  group_.decisions.push({.kind = Decision::Kind::halt, .reason = reason});
}

void Departures::close_all(EndReason reason) noexcept {
  for (const std::size_t member : group_.correspondents()) {
    group_.traffic.send_last(member);
  }
  for (const std::size_t machine : group_.layout.others) {
    group_.connections.close(machine, {.cause = cause_of_leaving(reason)});
  }
  group_.stage = Stage::closed;
}

EndReason Departures::reason_for(std::size_t machine, Cause cause) const noexcept {
  const wire::Bye& bye = suspicion_.bye(machine);
  switch (cause == Cause::left && suspicion_.gone().contains(machine) ? bye.cause : cause) {
    case Cause::silent:
      return EndReason::timed_out;
    case Cause::stalled:
      return EndReason::stalled;
    case Cause::failed:
      return EndReason::failed;
    case Cause::kicked:
    case Cause::join_failed:
      return EndReason::removed;
    case Cause::none:
    case Cause::left:
      break;
  }
  return EndReason::left;
}

}  // namespace rollback::detail::native
