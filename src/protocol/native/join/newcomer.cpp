#include "src/protocol/native/join/newcomer.hpp"

#include <algorithm>

#include "src/basics/assert.hpp"

namespace rollback::detail::native {
namespace {

constexpr Duration join_period = std::chrono::milliseconds(50);

// A longer gap between two parts of a state is idle time.
constexpr Duration longest_gap_in_progress = std::chrono::milliseconds(500);

// The members drop a kept state that takes too long. Then this game or its link is too slow.
constexpr int most_states_tried = 8;

std::uint32_t new_nonce(Random& random) noexcept {
  return static_cast<std::uint32_t>(random.next()) | 1U;
}

}  // namespace

Newcomer::Newcomer(const MatchParts& parts, Group& group, Courier& courier,
                   Backlog& backlog) noexcept
    : group_(group),
      courier_(courier),
      catch_up_(parts.config, group, courier, backlog),
      transfer_time_(transfer_time_of(parts.config.max_state_size)),
      load_timeout_(parts.config.load_timeout),
      pause_budgets_(parts.config.pause_budget * static_cast<int>(group.layout.others.size())),
      progress_left_((most_states_tried + 1) * backlog.capacity() * group.surroundings.frame_time),
      eligible_(parts.roster.coordinator
                    ? SlotSet::only(group.layout.from_roster(*parts.roster.coordinator))
                    : group.layout.others) {
  if (parts.roster.joining) {
    group.nonce = new_nonce(group.surroundings.random);
  }
}

void Newcomer::review() noexcept {
  const Surroundings& surroundings = group_.surroundings;
  count_time();
  if ((idle_ - transfer_time_ >= surroundings.connect_timeout && !welcome_) ||
      catch_up_.states_tried() > most_states_tried) {
    give_up();
    return;
  }
  for (const std::size_t machine : group_.connections.open()) {
    if (group_.connections.silence(machine) >=
        std::min(surroundings.disconnect_timeout, time_to_join)) {
      forget(machine);
    }
  }
  // One that is loading, or that has banned us, would keep us waiting for nothing.
  const Duration longest_delays =
      ((2 * limits::max_input_delay) + alignment_) * surroundings.frame_time;
  if (sponsor_ && idle_with_sponsor_ >= (2 * time_to_join) + longest_delays) {
    start_again();
  }
  if (!sponsor_) {
    choose_sponsor();
  }
  if (sponsor_ && !welcome_) {
    catch_up_.review(*sponsor_, match_of(*sponsor_), kept_);
  }
  send_joins();
}

// A match that is paused writes no rows, so it cannot let us in. But no honest one stays so for
// ever.
void Newcomer::count_time() noexcept {
  const Duration now = group_.now();
  const Duration elapsed = now - reviewed_at_.value_or(now);
  reviewed_at_ = now;
  if (now - longest_gap_in_progress <= catch_up_.progressed_at() && progress_left_ > Duration()) {
    progress_left_ -= elapsed;
  } else if (sponsor_ && words_[*sponsor_].holding && held_ - pause_budgets_ < load_timeout_) {
    held_ += elapsed;
  } else {
    idle_ += elapsed;
    idle_with_sponsor_ += elapsed;
  }
}

void Newcomer::give_up() noexcept {
  bool answered = false;
  for (const std::size_t machine : group_.layout.others) {
    answered = answered || group_.connections[machine].port.stats().datagrams_received > 0;
  }
  group_.abort(answered ? EndReason::join_failed : EndReason::connect_timeout);
}

void Newcomer::choose_sponsor() noexcept {
  SlotSet ready;
  for (const std::size_t machine : accepted_& eligible_) {
    const SlotSet members = words_[machine].members;
    ready.set(machine, !members.empty() && (members - accepted_).empty());
  }
  if (!ready.empty()) {
    tried_ = (ready - tried_).empty() ? SlotSet() : tried_;
    sponsor_ = (ready - tried_).lowest();
    tried_.insert(*sponsor_);
    idle_with_sponsor_ = Duration();
  }
}

// A sponsor cannot avoid having its state checked by saying that it is alone.
SlotSet Newcomer::match_of(std::size_t sponsor) const noexcept {
  SlotSet members = words_[sponsor].members | SlotSet::only(sponsor);
  for (const std::size_t machine : accepted_) {
    if (words_[machine].members.contains(sponsor)) {
      members.insert(machine);
    }
  }
  return members;
}

void Newcomer::send_joins() noexcept {
  const wire::Join::Wish wish = sponsor_ ? catch_up_.wish() : wire::Join::Wish::nothing;
  const bool wants_recap = sponsor_ && catch_up_.ask_for_recap();
  const bool due = std::exchange(wish_, wish) != wish || group_.now() >= join_at_;
  join_at_ = due ? group_.now() + join_period : join_at_;
  for (const std::size_t machine : group_.connections.open()) {
    const bool sponsors = machine == sponsor_;
    if (due || (sponsors && wants_recap)) {
      group_.connections.send(machine,
                              wire::Join{.wish = sponsors ? wish : wire::Join::Wish::nothing,
                                         .accepted = mask_of(accepted_),
                                         .kept = catch_up_.kept_frame(),
                                         .wants_recap = sponsors && wants_recap,
                                         .inputs = catch_up_.inputs(),
                                         .alignment = alignment_});
    }
  }
}

std::optional<RejectReason> Newcomer::take(std::size_t machine,
                                           const wire::Status& status) noexcept {
  if (status.seats.count != group_.layout.machines) {
    return RejectReason::bad_statuses;
  }
  Word& word = words_[machine];
  if (accepted_.contains(machine) && status.number < word.number) {
    return std::nullopt;
  }
  accepted_.insert(machine);
  word = {.number = status.number, .members = {}, .holding = status.waits && status.waits->holding};
  for (const std::size_t other : status.started ? group_.layout.others : SlotSet()) {
    word.members.set(other, status.seats.items[other].standing == Standing::in);
  }
  kept_[machine] = status.kept;
  return std::nullopt;
}

std::optional<RejectReason> Newcomer::take(std::size_t machine, const wire::Recap& recap) noexcept {
  return machine == sponsor_ ? catch_up_.take(recap) : RejectReason::unexpected_message;
}

std::optional<RejectReason> Newcomer::take(std::size_t machine,
                                           const wire::Welcome& welcome) noexcept {
  if (machine != sponsor_) {
    return RejectReason::unexpected_message;
  }
  if (welcome_) {
    return std::nullopt;
  }
  if (!fits(welcome) || !welcome.members.items[machine].present) {
    start_again();
    return RejectReason::bad_snapshot;
  }
  welcome_ = welcome;
  return std::nullopt;
}

bool Newcomer::fits(const wire::Welcome& welcome) const noexcept {
  const wire::Member& own = welcome.members.items[group_.layout.self];
  const std::optional<Frame> frame = catch_up_.frame();
  SlotSet members;
  for (const std::size_t machine : group_.layout.others) {
    members.set(machine, welcome.members.items[machine].present);
  }
  return frame && catch_up_.will_do_for(members) && welcome.first >= *frame &&
         welcome.first > catch_up_.kept_frame() &&
         welcome.first - catch_up_.kept_frame() <= 0xFFFF && welcome.last_repair < welcome.first &&
         welcome.members.count == group_.layout.machines && own.present &&
         own.nonce == group_.nonce;
}

void Newcomer::take(std::size_t machine, const wire::Bye& bye) noexcept {
  if (bye.dismissal) {
    start_again();
  } else {
    forget(machine);
  }
}

void Newcomer::forget(std::size_t machine) noexcept {
  if (machine == sponsor_) {
    start_again();
    return;
  }
  group_.connections.reset(machine, 0);
  accepted_.erase(machine);
  kept_[machine].reset();
}

void Newcomer::start_again() noexcept {
  for (const std::size_t machine : group_.layout.others) {
    group_.connections.close(machine, {});
    group_.connections.reset(machine, 0);
  }
  group_.nonce = new_nonce(group_.surroundings.random);
  accepted_ = SlotSet();
  kept_ = {};
  sponsor_.reset();
  welcome_.reset();
  catch_up_.restart();
}

std::optional<Errand> Newcomer::errand() noexcept {
  if (!welcome_ || !may_enter()) {
    return catch_up_.errand(welcome_ ? welcome_->first : Streams::never);
  }
  return Errand{.kind = Errand::Kind::start,
                .machine = group_.layout.to_roster(courier_.borrower().source()),
                .frame = welcome_->first,
                .first = welcome_->first};
}

void Newcomer::enter(Admissions& admissions) noexcept {
  ROLLBACK_ASSERT(may_enter());
  const wire::Welcome welcome = welcome_.value_or(wire::Welcome());
  courier_.stop();
  group_.streams.start_at(welcome.first, catch_up_.last_row());
  for (std::size_t machine = 0; machine < group_.layout.machines; ++machine) {
    const wire::Member& member = welcome.members.items[machine];
    group_.agreement.restore(machine, member.life, member.present);
    if (machine == group_.layout.self) {
      continue;
    }
    if (!member.present) {
      group_.streams.close(machine);
      group_.connections.reset(machine, 0);
    } else {
      group_.connections.expect(machine, member.nonce);
    }
    group_.traffic.restart(machine, welcome.first);
  }
  admissions.restore(welcome);
  group_.ledger = {.keep = catch_up_.kept_frame() - 1,
                   .repair = welcome.last_repair,
                   .repairs = welcome.repairs};
  group_.voters = SlotSet::from_bits(welcome.voters) & SlotSet::first(group_.layout.machines);
  group_.settled = welcome.first - 1;
}

}  // namespace rollback::detail::native
