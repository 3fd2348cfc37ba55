#include "src/protocol/native/match.hpp"

#include <algorithm>
#include <utility>

#include "src/basics/assert.hpp"
#include "src/basics/delay_advice.hpp"
#include "src/basics/inlining.hpp"

namespace rollback::detail::native {

NativeMatch::NativeMatch(const MatchParts& parts, std::unique_ptr<Fallback> fallback) noexcept
    : fallback_(std::move(fallback)),
      fps_(parts.config.fps),
      window_(parts.config.max_prediction),
      group_(parts, decisions(), busy_flag()),
      calm_period_(std::min({group_.connections.quiet_after(), parts.config.interrupt_timeout,
                             parts.config.disconnect_timeout / 2, parts.config.stall_timeout / 4})),
      greeter_(parts, group_, fallback_ != nullptr),
      departures_(parts.config, group_),
      reporter_(group_, departures_.suspicion()),
      courier_(parts, group_),
      backlog_(parts),
      keeper_(group_, courier_, backlog_),
      holds_(parts.config, group_, courier_, keeper_),
      admissions_(parts.config, {group_, departures_, reporter_, keeper_, holds_.pauses}),
      notes_(group_, admissions_, keeper_, holds_),
      opening_(parts, group_, courier_, departures_.suspicion()),
      newcomer_(parts, group_, courier_, backlog_),
      inbox_(parts, {group_, greeter_, departures_, reporter_, admissions_, newcomer_, courier_,
                     fallback_.get()}) {
  if (parts.arena.failed()) {
    group_.stage = Stage::closed;
    return;
  }
  for (const std::size_t machine :
       group_.stage == Stage::connecting ? group_.layout.others : SlotSet()) {
    if (parts.roster.machines[group_.layout.to_roster(machine)].reserved) {
      group_.agreement.restore(machine, 0, false);
      group_.streams.close(machine);
    }
  }
}

NativeMatch::~NativeMatch() {
  NativeMatch::close(EndReason::left);
}

// A joiner's witness asks when it is told of the first state, which is just before the start.
std::optional<Protocol> NativeMatch::kind() const noexcept {
  return started_ || !fallback_ || newcomer_.may_enter() ? std::optional(Protocol::native)
                                                         : std::nullopt;
}

// Receiving.

ROLLBACK_APART void NativeMatch::receive(Duration now) noexcept {
  group_.surroundings.now = now;
  inbox_.drain();
  if (group_.stirred || now >= next_review_at_) {
    review();
  }
}

ROLLBACK_APART void NativeMatch::review() noexcept {
  if (group_.stage == Stage::closed) {
    if (fallback_ && fallback_->has_taken_over()) {
      decisions().push(
          {.kind = Decision::Kind::handover, .successor = &fallback_->finish_poll(group_.now())});
    }
    return;
  }
  group_.stirred = false;
  if (group_.stage == Stage::playing) {
    notes_.settle();
  }
  const Duration elapsed = measure_time();
  bool calm = !greeter_.send_requests();
  Duration heard_at = group_.now();
  if (group_.stage == Stage::waiting) {
    newcomer_.review();
  }
  if (group_.stage == Stage::connecting || group_.stage == Stage::playing) {
    group_.connections.review_paths();
    heard_at = review_silence();
  }
  if (group_.stage == Stage::connecting) {
    review_founders(elapsed);
  }
  if (group_.stage == Stage::playing) {
    review_states(elapsed);
    admissions_.review();
    departures_.review(elapsed);
  }
  if (group_.stage == Stage::connecting || group_.stage == Stage::playing) {
    holds_.raise_waits();
    calm = reporter_.review() && calm;
  }
  calm = calm && !group_.busy && group_.stage == Stage::playing &&
         group_.stalled_for == Duration() &&
         (group_.agreement.out() | group_.on_trial | departures_.suspicion().doubted()).empty();
  next_review_at_ = calm ? heard_at + calm_period_ : group_.now();
}

// Returns the time since the last review, without a pause of this machine's.
Duration NativeMatch::measure_time() noexcept {
  const Duration now = group_.now();
  if (!began_at_) {
    began_at_ = reviewed_at_ = now;
    for (const std::size_t machine : group_.layout.others) {
      group_.connections[machine].heard_at = group_.connections[machine].heard_directly_at = now;
    }
  }
  const Duration gap = now - std::exchange(reviewed_at_, now);
  const Duration longest = group_.connections.quiet_after();
  if (gap - calm_period_ >= longest) {
    departures_.note_own_pause();
  }
  if (gap - calm_period_ >= group_.surroundings.disconnect_timeout / 2) {
    group_.connections.excuse_silence();
  }
  const Duration elapsed = std::min(gap, longest);
  const bool stalled = group_.stage == Stage::playing &&
                       std::exchange(reviewed_settled_, group_.settled) == group_.settled &&
                       (!group_.held() || !group_.overdue.empty());
  group_.stalled_for = stalled ? group_.stalled_for + elapsed : Duration();
  return elapsed;
}

// Returns the time since which every member has been heard directly.
Duration NativeMatch::review_silence() noexcept {
  Duration heard_at = group_.now();
  for (const std::size_t member : group_.partners() - group_.on_trial) {
    Connection& connection = group_.connections[member];
    const Duration silence = group_.connections.silence(member);
    const bool interrupted = silence >= group_.surroundings.interrupt_timeout;
    if (std::exchange(connection.interrupted, interrupted) != interrupted) {
      connection.port.raise({.kind = interrupted ? EventKind::interrupted : EventKind::resumed});
    }
    heard_at = std::min(heard_at, connection.heard_directly_at);
  }
  return heard_at;
}

void NativeMatch::review_states(Duration elapsed) noexcept {
  const bool holding =
      holds_.review(group_.agreement.members() - departures_.suspicion().gone(), elapsed);
  keeper_.review();
  group_.busy = holding || keeper_.active() || courier_.lending();
}

void NativeMatch::review_founders(Duration elapsed) noexcept {
  departures_.review_founders();
  const bool loaded = group_.stage == Stage::connecting && opening_.review(elapsed);
  if (group_.stage != Stage::connecting) {
    return;
  }
  // A founder that has started has had every founder's Hello, even from one that has since left.
  bool vouched_for = false;
  for (const std::size_t member : group_.partners()) {
    vouched_for = vouched_for || group_.agreement.report(member).started;
  }
  const SlotSet missing = group_.agreement.members() - group_.connections.open();
  if (missing.empty() || vouched_for) {
    if (!loaded) {
      return;
    }
    group_.voters = group_.agreement.unclosed();
    for (const std::size_t machine : missing) {
      group_.connections[machine].heard_at = group_.now();
    }
    start();
  } else if (group_.now() - began_at_.value_or(group_.now()) >=
             group_.surroundings.connect_timeout) {
    for (const std::size_t machine : missing) {
      decisions().push(
          {Decision::Kind::loss, group_.layout.to_roster(machine), EndReason::connect_timeout});
    }
    group_.abort(EndReason::connect_timeout);
  }
}

void NativeMatch::start() noexcept {
  group_.stage = Stage::playing;
  started_ = true;
  decisions().push({.kind = Decision::Kind::start});
}

// Sending.

ROLLBACK_APART ROLLBACK_INLINE_CALLS MatchProtocol::Horizon NativeMatch::send(
    Frame newest) noexcept {
  ROLLBACK_ASSERT(started_);
  group_.streams.publish(newest);
  notes_.settle();
  for (const std::size_t member : group_.partners()) {
    group_.traffic.send_tick(member, group_.inputs.present());
  }
  group_.surroundings.socket->flush();
  if (group_.busy) {
    send_states();
  }
  const Frame last = std::min(group_.last_frame, group_.stop_frame);
  return {.settled = std::min(group_.settled, last),
          .pause = std::min(group_.hold_frame, last + 1)};
}

ROLLBACK_APART void NativeMatch::resend() noexcept {
  for (const std::size_t member : group_.correspondents()) {
    group_.traffic.send_if_overdue(member);
  }
  group_.surroundings.socket->flush();
  if (group_.busy) {
    send_states();
  }
}

// After the inputs, which then never wait behind a burst of Pieces.
ROLLBACK_RARE void NativeMatch::send_states() noexcept {
  if (group_.stage == Stage::connecting || group_.stage == Stage::playing) {
    keeper_.send_recaps();
    courier_.lend();
    group_.surroundings.socket->flush();
  }
}

void NativeMatch::send_checksum(Frame frame, const Checksum& checksum) noexcept {
  if (frame == 0) {
    for (const std::size_t member : group_.agreement.members()) {
      group_.traffic.add_origin(member, checksum);
    }
    return;
  }
  ROLLBACK_ASSERT(frame <= group_.inputs.confirmed());
  SlotSet compared = group_.agreement.members();
  // One that has just left may have done so over this very checksum. But if another went at about
  // the same time, the two may have had more of each other's rows than count here.
  SlotSet just_gone;
  for (const std::size_t machine : group_.layout.others - compared) {
    just_gone.set(machine, group_.streams.newest(machine) >= frame - (2 * Streams::longest_lead));
  }
  compared = just_gone.size() == 1 ? compared | just_gone : compared;
  for (const std::size_t machine : compared) {
    if (frame >= group_.streams.first(machine) && frame <= group_.streams.newest(machine)) {
      group_.traffic.add_checksum(machine, {checksum, frame});
    }
  }
}

// Ending.

void NativeMatch::kick(std::size_t machine) noexcept {
  departures_.kick(group_.layout.from_roster(machine));
  group_.surroundings.socket->flush();
}

void NativeMatch::drop_stalled(std::size_t machine) noexcept {
  departures_.suspicion().note_stalled(group_.layout.from_roster(machine));
}

void NativeMatch::ban(std::size_t machine) noexcept {
  const std::size_t banned = group_.layout.from_roster(machine);
  group_.banned.insert(banned);
  if (fallback_) {
    fallback_->ban(machine);
  }
  if (!group_.agreement.members().contains(banned) && group_.connections.open().contains(banned)) {
    group_.connections.close(banned, {.dismissal = true, .cause = Cause::join_failed});
  }
}

void NativeMatch::leave(Duration now) noexcept {
  group_.surroundings.now = now;
  close(EndReason::left);
  decisions().push({.kind = Decision::Kind::halt, .reason = EndReason::left});
}

bool NativeMatch::deliver_last(std::optional<Frame> compared) noexcept {
  ROLLBACK_ASSERT(group_.inputs.confirmed() >= group_.last_frame);
  const SlotSet awaited = group_.partners() - group_.on_trial - departures_.suspicion().gone();
  bool waiting = !(reporter_.end_at(group_.last_frame) & awaited).empty();
  for (const std::size_t member : compared ? awaited : SlotSet()) {
    waiting |= group_.traffic.repeat_checksum(member, compared.value_or(0));
  }
  return !waiting;
}

void NativeMatch::close(EndReason reason) noexcept {
  if (group_.stage != Stage::closed) {
    departures_.close_all(reason);
    group_.surroundings.socket->flush();
  }
}

// States.

std::optional<Errand> NativeMatch::errand() noexcept {
  if (group_.stage == Stage::aborting || group_.stage == Stage::closed) {
    return std::nullopt;
  }
  if (std::optional<Errand> errand = courier_.borrower().errand()) {
    return errand;
  }
  if (group_.stage != Stage::playing) {
    return group_.stage == Stage::waiting ? newcomer_.errand() : opening_.errand();
  }
  return keeper_.wants_state() ? Errand{.kind = Errand::Kind::save} : holds_.repairs.errand();
}

void NativeMatch::finish_errand(const Errand::Outcome& outcome) noexcept {
  if (courier_.borrower().errand()) {
    courier_.finish_errand(outcome);
  } else if (group_.stage == Stage::connecting) {
    opening_.finish_errand(outcome);
  } else if (group_.stage == Stage::playing) {
    keeper_.wants_state() ? keeper_.take_state(outcome) : holds_.repairs.finish_errand(outcome);
  } else if (newcomer_.may_enter()) {
    newcomer_.enter(admissions_);
    start();
    review();
    return;
  } else {
    newcomer_.finish_errand(outcome);
    return;
  }
  // The next step need not wait for the next tick. But in the middle of one, no input may change.
  if (group_.stage == Stage::playing) {
    review_states(Duration());
    reporter_.review();
  } else {
    review();
  }
  group_.surroundings.socket->flush();
}

std::optional<Progress> NativeMatch::progress() const noexcept {
  if (group_.stage == Stage::aborting || group_.stage == Stage::closed) {
    return std::nullopt;
  }
  return group_.stage == Stage::waiting ? newcomer_.progress() : courier_.borrower().progress();
}

Result<void> NativeMatch::hold(Hold request, Frame frame) noexcept {
  if (greeter_.may_fall_back()) {
    return Error(ErrorCode::invalid_state,
                 "the protocol is not chosen yet; pausing and waiting need Protocol::native");
  }
  return holds_.request(request, frame);
}

// Questions.

SlotSet NativeMatch::members() const noexcept {
  return group_.layout.to_roster(group_.agreement.members());
}

SlotSet NativeMatch::playing() const noexcept {
  return group_.layout.to_roster(group_.partners() - departures_.suspicion().gone());
}

std::optional<MatchProtocol::Blame> NativeMatch::blame() const noexcept {
  std::optional<Blame> blame;
  for (const std::size_t machine : group_.agreement.unclosed() & group_.layout.others) {
    if (group_.lags(machine) && !blame) {
      const bool going = !group_.agreement.members().contains(machine) ||
                         departures_.suspicion().gone().contains(machine);
      blame = {.machine = group_.layout.to_roster(machine),
               .progress = group_.settled,
               .silent = going || group_.connections[machine].interrupted,
               .loading = group_.may_be_loading(machine),
               .excused = group_.on_trial.contains(machine) ? time_to_join : Duration()};
    }
  }
  return blame;
}

Leads NativeMatch::leads() const noexcept {
  Leads leads;
  for (const std::size_t member : group_.partners()) {
    leads.add(group_.layout.to_roster(member), group_.traffic.timing(member));
  }
  return leads;
}

std::optional<int> NativeMatch::advise_delay(int tolerated_rollback) const noexcept {
  DelayAdvice advice(fps_);
  for (const std::size_t member : group_.agreement.members()) {
    advice.add(group_.traffic.timing(member).round_trip());
  }
  return advice.delay(window_, tolerated_rollback);
}

PeerStats NativeMatch::stats(std::size_t machine) const noexcept {
  const std::size_t other = group_.layout.from_roster(machine);
  PeerStats stats = group_.traffic.stats(other);
  stats.connected = group_.partners().contains(other);
  stats.unacknowledged_inputs = stats.connected ? stats.unacknowledged_inputs : 0;
  stats.redundant = stats.connected && stats.redundant;
  stats.detoured = stats.connected && group_.connections.detoured().contains(other);
  stats.relayed_inputs =
      group_.relayed.contains(other) ||
      SlotSet::from_bits(group_.agreement.report(other).relayed).contains(group_.layout.self);
  return stats;
}

}  // namespace rollback::detail::native
