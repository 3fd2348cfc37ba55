#include "src/protocol/native/hold/repairs.hpp"

#include <algorithm>

#include "src/protocol/join_times.hpp"

namespace rollback::detail::native {
namespace {

// A machine that is still in one round has no row for the next.
constexpr Frame frames_between_repairs = Streams::longest_lead + 1;

bool is_valid_repair(const Ledger& ledger, Frame frame) noexcept {
  return ledger.repair == no_frame || frame - ledger.repair >= frames_between_repairs;
}

}  // namespace

Repairs::Repairs(const Config& config, Group& group, Courier& courier, Keeper& keeper) noexcept
    : group_(group),
      courier_(courier),
      keeper_(keeper),
      max_repairs_(config.on_desync == OnDesync::repair ? config.max_repairs : 0),
      load_timeout_(config.load_timeout) {}

void Repairs::apply(Frame frame) noexcept {
  Ledger& ledger = group_.ledger;
  if (max_repairs_ == 0 || !is_valid_repair(ledger, frame)) {
    return;
  }
  ledger.repair = frame;
  ledger.keep = no_frame;
  ++ledger.repairs;
  keeper_.drop();
  group_.barrier = Streams::never;
  if (frame >= std::min(group_.last_frame, group_.stop_frame)) {
    return;
  }
  if (ledger.repairs > max_repairs_) {
    group_.stop_frame = frame;
    group_.decisions.push(
        {.kind = Decision::Kind::halt, .reason = EndReason::desynced, .frame = frame});
    return;
  }
  group_.barrier = frame;
  group_.repairing = true;
  round_ = {.frame = frame + 1};
}

bool Repairs::review(SlotSet present, Duration elapsed) noexcept {
  if (!group_.repairing) {
    return max_repairs_ > 0 && announce_if_disputed();
  }
  if (!round_.own || round_.wants_state || round_.over) {
    return true;
  }
  round_.waited += elapsed;
  if (std::exchange(round_.present, present) != present) {
    round_.transferring = Duration();
  }
  SlotSet voters = SlotSet::only(group_.layout.self);
  for (const std::size_t member : present) {
    voters.set(member, vote_of(member).has_value());
    const bool loading = group_.may_be_loading(member);
    if (!voters.contains(member) &&
        round_.waited >= (loading ? load_timeout_ : group_.surroundings.stall_timeout)) {
      group_.overdue.insert(member);
    }
  }
  // A liar may keep us alone in a round. Its vote must not win then unless another is the same.
  const bool all_voted = (present - voters).empty();
  if (all_voted || group_.left_behind) {
    round_.transferring += elapsed;
    const Label winner = winner_among(voters, all_voted ? 1 : 2).value_or(*round_.own);
    follow(winner, *round_.own, voters);
    await_others(winner, voters);
  } else if (round_.waited >= group_.surroundings.interrupt_timeout) {
    group_.awaited = group_.awaited | (present - voters);
  }
  return true;
}

// A checksum from before the last repair says nothing of the states since.
bool Repairs::announce_if_disputed() noexcept {
  bool disputed = false;
  for (const std::size_t member : group_.agreement.members()) {
    disputed = disputed || group_.traffic.newest_mismatch(member) > group_.ledger.repair;
  }
  if (disputed && announced_ <= group_.settled &&
      is_valid_repair(group_.ledger, group_.streams.next_row())) {
    announced_ = group_.streams.announce({.kind = wire::Note::Kind::repair}).value_or(announced_);
  }
  return disputed;
}

std::optional<wire::Vote> Repairs::vote_of(std::size_t machine) const noexcept {
  const std::optional<wire::Vote>& vote =
      machine == group_.layout.self ? group_.vote : group_.agreement.report(machine).vote;
  return vote && vote->state.frame == round_.frame ? vote : std::nullopt;
}

// Of several states with the most votes, that of the lowest machine.
std::optional<Label> Repairs::winner_among(SlotSet voters, int least_votes) const noexcept {
  const auto state_of = [&](std::size_t voter) {
    return vote_of(voter).value_or(wire::Vote()).state;
  };
  std::optional<Label> winner;
  int most = least_votes - 1;
  for (const std::size_t voter : voters) {
    int votes = 0;
    for (const std::size_t other : voters) {
      votes += state_of(other).names_same_state(state_of(voter)) ? 1 : 0;
    }
    winner = votes > most ? state_of(voter) : winner;
    most = std::max(most, votes);
  }
  return winner;
}

void Repairs::follow(const Label& winner, const Label& own, SlotSet voters) noexcept {
  wire::Vote vote = group_.vote.value_or(wire::Vote());
  if (vote.gave_up || (vote.lends && vote.state.names_same_state(winner))) {
    return;
  }
  if (winner.names_same_state(own)) {
    round_.wants_state = true;
    return;
  }
  Courier::Offers offers{};
  for (const std::size_t voter : voters& group_.layout.others) {
    if (const auto theirs = vote_of(voter);
        theirs && theirs->lends && theirs->state.names_same_state(winner)) {
      offers[voter] = theirs->state;
    }
  }
  const Borrower::Phase phase = courier_.pursue(offers, group_.layout.self);
  const std::optional<Label>& held = courier_.shelf().label();
  // The others wait for half a timeout longer. A game that only polls cannot judge the state yet.
  const bool too_slow = phase != Borrower::Phase::judging &&
                        round_.transferring - transfer_time_of(std::min<std::size_t>(
                                                  winner.size, courier_.shelf().capacity())) >=
                            group_.surroundings.stall_timeout / 2;
  if (phase == Borrower::Phase::arrived && held) {
    vote = {.state = *held, .lends = true};
    round_.lender = courier_.borrower().source();
  } else if (phase == Borrower::Phase::refused || too_slow) {
    vote = {.state = own, .gave_up = true};
    courier_.stop();
  } else {
    vote.lends = held == vote.state;
  }
  group_.vote = vote;
}

void Repairs::await_others(const Label& winner, SlotSet voters) noexcept {
  SlotSet loading;
  for (const std::size_t voter : voters) {
    const wire::Vote vote = vote_of(voter).value_or(wire::Vote());
    const bool has_it =
        vote.state.names_same_state(winner) && (vote.lends || voter != group_.layout.self);
    loading.set(voter, !has_it && !vote.gave_up);
  }
  const bool waited_enough =
      group_.left_behind ||
      round_.transferring - transfer_time_of(courier_.shelf().state().size()) >=
          group_.surroundings.stall_timeout;
  if (loading.contains(group_.layout.self) || (!loading.empty() && !waited_enough)) {
    group_.awaited = group_.awaited | (loading & group_.layout.others);
    return;
  }
  if (!loading.empty()) {
    group_.load_frame = std::max(group_.load_frame, round_.frame);
  }
  round_.over = true;
  if (group_.vote && group_.vote->gave_up) {
    end_round();
  }
}

std::optional<Errand> Repairs::errand() const noexcept {
  if (!group_.at_repair()) {
    return std::nullopt;
  }
  if (round_.wants_state) {
    return Errand{.kind = Errand::Kind::save};
  }
  const std::optional<Label>& held = courier_.shelf().label();
  if (!round_.over || !held) {
    return std::nullopt;
  }
  return Errand{.kind = Errand::Kind::repair,
                .machine = round_.lender ? std::optional(group_.layout.to_roster(*round_.lender))
                                         : std::nullopt,
                .frame = round_.frame,
                .state = courier_.shelf().state(),
                .checksum = held->checksum,
                .repairs = static_cast<std::uint64_t>(group_.ledger.repairs)};
}

void Repairs::finish_errand(const Errand::Outcome& outcome) noexcept {
  if (!std::exchange(round_.wants_state, false)) {
    end_round();
    return;
  }
  round_.own = courier_.shelve(round_.frame, outcome);
  round_.lender.reset();
  group_.vote = {.state = *round_.own, .lends = true};
}

void Repairs::end_round() noexcept {
  courier_.stop();
  group_.repairing = false;
  group_.barrier = Streams::never;
  group_.waits.passed = std::max(group_.waits.passed, round_.frame);
}

}  // namespace rollback::detail::native
