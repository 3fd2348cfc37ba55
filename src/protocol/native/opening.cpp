#include "src/protocol/native/opening.hpp"

#include "src/protocol/join_times.hpp"

namespace rollback::detail::native {
namespace {

std::size_t starting_machine(const MatchParts& parts, const Layout& layout) noexcept {
  const std::optional<std::size_t> other = parts.roster.machine_of(parts.config.starting_player);
  return other ? layout.from_roster(*other) : layout.self;
}

}  // namespace

Opening::Opening(const MatchParts& parts, Group& group, Courier& courier,
                 const Suspicion& suspicion) noexcept
    : group_(group),
      courier_(courier),
      suspicion_(suspicion),
      source_(starting_machine(parts, group.layout)),
      frame_(parts.config.starting_frame),
      load_timeout_(parts.config.load_timeout),
      phase_(source_ == group.layout.self ? Phase::starting : Phase::borrowing) {}

bool Opening::review(Duration elapsed) noexcept {
  if (!group_.begins_with_state) {
    return true;
  }
  // Those that are lost are put out once the match has started.
  SlotSet present;
  for (const std::size_t member : group_.partners()) {
    present.set(member, suspicion_.cause(member) == Cause::none);
  }
  if (phase_ == Phase::borrowing) {
    borrow(present);
  }
  if (phase_ == Phase::loaded) {
    group_.awaited = state_ ? still_loading(*state_, present) : SlotSet();
  } else {
    group_.awaited = state_ ? SlotSet() : present & SlotSet::only(source_);
  }
  waited_ +=
      (group_.agreement.members() - group_.connections.open()).empty() ? elapsed : Duration();
  if (waited_ - transfer_time_of(courier_.shelf().capacity()) >= load_timeout_) {
    give_up_on(phase_ == Phase::borrowing ? SlotSet::only(source_) : group_.awaited,
               EndReason::stalled);
  }
  return phase_ == Phase::loaded && group_.awaited.empty() && group_.stage == Stage::connecting;
}

void Opening::borrow(SlotSet present) noexcept {
  if (const auto vote = vote_of(source_); vote && !state_) {
    state_ = vote->state;
    frame_ = vote->state.frame;
  }
  Courier::Offers offers{};
  for (const std::size_t member : present) {
    if (const auto vote = vote_of(member);
        vote && state_ && vote->state.names_same_state(*state_)) {
      offers[member] = vote->state;
    }
  }
  const Borrower::Phase phase = courier_.pursue(offers, source_);
  if (phase == Borrower::Phase::arrived) {
    phase_ = Phase::starting;
  } else if (phase == Borrower::Phase::refused) {
    group_.abort(EndReason::incompatible);
  } else if (phase == Borrower::Phase::idle && (group_.partners() - present).contains(source_)) {
    give_up_on(SlotSet::only(source_),
               suspicion_.gone().contains(source_) ? EndReason::left : EndReason::timed_out);
  }
}

// A source that gives the founders different states is found out here.
SlotSet Opening::still_loading(const Label& state, SlotSet present) noexcept {
  SlotSet loading;
  for (const std::size_t member : present) {
    const std::optional<wire::Vote> vote = vote_of(member);
    loading.set(member, !vote);
    if (vote && !vote->state.names_same_state(state) && !group_.agreement.report(member).started) {
      courier_.refuse(member, vote->state, StateFault::unvouched);
      group_.abort(EndReason::incompatible);
    }
  }
  return loading;
}

void Opening::give_up_on(SlotSet machines, EndReason reason) noexcept {
  for (const std::size_t machine : group_.stage == Stage::connecting ? machines : SlotSet()) {
    group_.decisions.push({Decision::Kind::loss, group_.layout.to_roster(machine), reason});
  }
  group_.abort(reason);
}

std::optional<Errand> Opening::errand() const noexcept {
  if (!group_.begins_with_state || phase_ == Phase::borrowing || phase_ == Phase::loaded) {
    return std::nullopt;
  }
  if (phase_ == Phase::shelving) {
    return Errand{.kind = Errand::Kind::save};
  }
  Errand start{.kind = Errand::Kind::start, .frame = frame_, .first = frame_};
  if (source_ != group_.layout.self) {
    start.machine = group_.layout.to_roster(source_);
    start.state = courier_.shelf().state();
    start.may_refuse = true;
  }
  return start;
}

void Opening::finish_errand(const Errand::Outcome& outcome) noexcept {
  if (outcome.fault != StateFault::none) {
    courier_.refuse_arrived(outcome.fault);
    phase_ = Phase::borrowing;
    return;
  }
  if (phase_ == Phase::shelving) {
    courier_.shelve(frame_, outcome);
  } else {
    courier_.stop();
    group_.streams.start_at(frame_, {});
    for (const std::size_t machine : group_.layout.others) {
      group_.traffic.restart(machine, frame_);
    }
    group_.start_frame = frame_;
    group_.settled = frame_ - 1;
  }
  state_ = courier_.shelf().label();
  phase_ = state_ || group_.layout.others.empty() ? Phase::loaded : Phase::shelving;
  if (state_) {
    group_.vote = {.state = *state_, .lends = true};
  }
}

}  // namespace rollback::detail::native
