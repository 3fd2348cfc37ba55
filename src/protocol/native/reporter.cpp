#include "src/protocol/native/reporter.hpp"

#include <algorithm>

namespace rollback::detail::native {
namespace {

constexpr Duration shortest_retry = std::chrono::milliseconds(20);
constexpr Duration longest_retry = std::chrono::milliseconds(80);
constexpr Duration longest_backoff = std::chrono::milliseconds(160);
constexpr int max_passes = 4;  // Of one stream at a time.

Duration time_since(const std::optional<Duration>& then, Duration now) noexcept {
  return then ? now - *then : Duration::max();
}

}  // namespace

std::optional<RejectReason> Reporter::take(std::size_t member,
                                           const wire::Status& status) noexcept {
  if (status.seats.count != group_.layout.machines) {
    return RejectReason::bad_statuses;
  }
  if (status.ack > status_.number) {
    return RejectReason::bad_value;
  }
  Reader& reader = readers_[member];
  reader.repeats = status.ack > reader.acknowledged ? 0 : reader.repeats;
  reader.acknowledged = std::max(reader.acknowledged, status.ack);
  reader.owed_an_ack = reader.owed_an_ack || status.wants_ack;
  group_.agreement.take(member, status);
  group_.stirred = true;
  return std::nullopt;
}

std::optional<RejectReason> Reporter::take(std::size_t member, const wire::Pass& pass) noexcept {
  const std::size_t machine = pass.machine;
  if (!group_.layout.is_other(machine) || machine == member) {
    return RejectReason::bad_value;
  }
  // It may answer a Status that we have since changed.
  if (pass.life != group_.agreement.life(machine) ||
      !(group_.wanted | group_.agreement.out()).contains(machine)) {
    return std::nullopt;
  }
  std::size_t changes_end = 0;
  if (const auto rejection = group_.streams.check(machine, pass.rows, changes_end)) {
    return rejection;
  }
  if (group_.streams.take(machine, pass.rows, changes_end)) {
    group_.relayed.insert(machine);
    group_.stirred = true;
  }
  return std::nullopt;
}

SlotSet Reporter::end_at(Frame last) noexcept {
  group_.stirred = group_.stirred || ending_ != last;
  ending_ = last;
  SlotSet behind;
  for (const std::size_t member : group_.partners()) {
    const wire::Status& report = group_.agreement.report(member);
    behind.set(member, std::max(report.ending, report.reached) < last);
  }
  return behind;
}

bool Reporter::review() noexcept {
  update_wants();
  update_status();
  bool calm = group_.wanted.empty() && status_.reached >= highest_ending_;
  for (const std::size_t machine : group_.connections.open()) {
    calm = inform(machine) && calm;
  }
  for (const std::size_t member : group_.partners()) {
    calm = pass_rows(member) && calm;
  }
  return calm;
}

// It stays wanted until a new row comes from the machine itself.
void Reporter::update_wants() noexcept {
  if (group_.agreement.members().size() < 2 || group_.stage != Stage::playing) {
    group_.wanted = SlotSet();
    return;
  }
  const bool stalled = group_.stalled_for >= group_.connections.quiet_after();
  for (const std::size_t member : group_.agreement.members()) {
    if (group_.connections.quiet(member) || suspicion_.gone().contains(member) ||
        (stalled && group_.lags(member))) {
      group_.wanted.insert(member);
    }
  }
}

void Reporter::update_status() noexcept {
  const Agreement& agreement = group_.agreement;
  bool changed = false;
  const auto update = [&](auto& field, auto value) {
    changed = changed || field != value;
    field = value;
  };
  Frame reached = no_frame;
  highest_ending_ = no_frame;
  for (const std::size_t member : agreement.members()) {
    const Frame ending = agreement.report(member).ending;
    highest_ending_ = std::max(highest_ending_, ending);
    reached = ending <= group_.settled ? std::max(reached, ending) : reached;
  }
  update(status_.started, group_.stage == Stage::playing);
  update(status_.unheard, mask_of(group_.connections.unheard()));
  update(status_.doubted, mask_of(suspicion_.doubted()));
  update(status_.wanted, mask_of(group_.wanted));
  update(status_.relayed, mask_of(group_.relayed));
  update(status_.ending, ending_);
  update(status_.reached, reached);
  update(status_.kept, group_.kept);
  update(status_.vote, group_.vote);
  update(status_.waits, group_.waits == wire::Waits() ? std::nullopt : std::optional(group_.waits));
  update(status_.seats.count, static_cast<std::uint8_t>(group_.layout.machines));
  for (std::size_t machine = 0; machine < group_.layout.machines; ++machine) {
    wire::Seat seat{agreement.life(machine), agreement.standing(machine), agreement.cause(machine)};
    if (seat.standing != Standing::in || group_.wanted.contains(machine)) {
      seat.holds = group_.streams.newest(machine);
    }
    if (seat.standing == Standing::in && suspicion_.gone().contains(machine) &&
        !suspicion_.bye(machine).dismissal) {
      seat.cause = Cause::left;
    }
    update(status_.seats.items[machine], seat);
  }
  status_.number += changed ? 1 : 0;
}

// A machine that waits to join acknowledges nothing. Where no Data flows, it is the sign of life.
bool Reporter::inform(std::size_t machine) noexcept {
  Reader& reader = readers_[machine];
  const bool member = group_.agreement.members().contains(machine);
  const bool unacknowledged = reader.acknowledged < status_.number || !member ||
                              (group_.stage == Stage::connecting && group_.begins_with_state);
  const Duration first_retry =
      std::clamp(2 * group_.surroundings.frame_time, shortest_retry, longest_retry);
  const Duration retry =
      member ? std::min(first_retry * (1U << reader.repeats), longest_backoff) : longest_retry;
  const Duration idle = time_since(reader.sent_at, group_.now());
  const bool repeats = unacknowledged && idle >= retry;
  if ((reader.sent < status_.number || reader.owed_an_ack || repeats) &&
      (!member || idle >= group_.traffic.spacing(machine))) {
    reader.repeats =
        std::min(reader.repeats + (repeats && reader.sent == status_.number ? 1U : 0U), 3U);
    status_.ack = member ? group_.agreement.report(machine).number : 0;
    status_.wants_ack = unacknowledged;
    group_.connections.send(machine, status_);
    reader.sent = status_.number;
    reader.sent_at = group_.now();
    reader.owed_an_ack = false;
  }
  return !unacknowledged && !reader.owed_an_ack;
}

bool Reporter::pass_rows(std::size_t member) noexcept {
  const Agreement& agreement = group_.agreement;
  const SlotSet asked =
      (SlotSet::from_bits(agreement.report(member).wanted) | agreement.put_out_by(member)) &
      (group_.layout.others - SlotSet::only(member));
  Reader& reader = readers_[member];
  const bool due = time_since(reader.passed_at, group_.now()) >=
                       (group_.surroundings.frame_time / 2) + group_.traffic.spacing(member) &&
                   !group_.connections.quiet(member);
  bool calm = true;
  for (const std::size_t machine : asked) {
    const wire::Seat* seat = agreement.seat(member, machine);
    if (seat == nullptr || seat->standing == Standing::closed) {
      continue;
    }
    calm = false;
    if (!due || !group_.streams.reaches_back_to(machine, seat->holds)) {
      continue;
    }
    const std::size_t room = group_.connections.room(member) - wire::bare_overhead;
    Frame held = seat->holds;
    for (int part = 0; part < max_passes && held < group_.streams.newest(machine); ++part) {
      const wire::Pass pass{static_cast<std::uint8_t>(machine), seat->life,
                            group_.streams.pack(machine, held + 1, room, true)};
      group_.connections.send(member, pass);
      held += pass.rows.count;
      reader.passed_at = group_.now();
    }
  }
  return calm;
}

}  // namespace rollback::detail::native
