#include "src/protocol/native/join/admissions.hpp"

#include <algorithm>
#include <limits>

namespace rollback::detail::native {
namespace {

// The InputHistory remembers one absence of a slot, and by then no rollback reaches the one before.
constexpr Frame frames_between_lives = Streams::longest_lead + limits::max_save_interval + 1;

constexpr Duration welcome_period = std::chrono::milliseconds(12);

// An aligned admission is written at most this far ahead. A level joiner asks on every frame.
constexpr Frame longest_notice = 12;

}  // namespace

Admissions::Admissions(const Config& config, const Parts& parts) noexcept
    : group_(parts.group),
      departures_(parts.departures),
      reporter_(parts.reporter),
      keeper_(parts.keeper),
      pauses_(parts.pauses),
      joins_are_announced_(config.hot_join != HotJoinMode::off) {}

void Admissions::take(std::size_t machine, const wire::Join& join) noexcept {
  const bool welcome = is_welcome(machine, join);
  keeper_.take(machine, join, welcome);
  if (welcome && join.wish == wire::Join::Wish::entry && rest_.over(group_.now())) {
    sponsor(machine, join);
  }
}

bool Admissions::is_welcome(std::size_t machine, const wire::Join& join) const noexcept {
  const Agreement& agreement = group_.agreement;
  const bool healthy = group_.stage == Stage::playing && group_.on_trial.empty() &&
                       agreement.out().empty() && departures_.suspicion().doubted().empty() &&
                       group_.stalled_for < group_.connections.quiet_after();
  // The joiner would not know of a pause or a wait.
  const bool under_way =
      group_.inputs.present() > group_.inputs.first_frame() &&
      group_.streams.next_row() < std::min(group_.last_frame, group_.stop_frame) &&
      !group_.repairing && group_.hold_frame == Streams::never;
  return healthy && under_way && !sponsorship_ && !agreement.unclosed().contains(machine) &&
         (agreement.members() - SlotSet::from_bits(join.accepted)).empty();
}

void Admissions::sponsor(std::size_t machine, const wire::Join& join) noexcept {
  const Frame alignment = std::max<Frame>(join.alignment, 1);
  if (group_.streams.next_row() > Streams::never - (2 * alignment)) {
    return;
  }
  const Frame frame = group_.streams.next_row(alignment);
  if (frame - group_.streams.next_row() > longest_notice || !keeper_.reaches(join.kept, frame) ||
      has_departure_after(frame)) {
    return;
  }
  const wire::Note note{.machine = static_cast<std::uint8_t>(machine),
                        .nonce = group_.connections[machine].nonce,
                        .since = static_cast<std::uint16_t>(frame - group_.ledger.keep)};
  if (!is_valid(note, frame)) {
    return;
  }
  // A session is admitted once at most, so that it cannot be in two halves of a split match.
  if (sponsored_nonces_[machine] == note.nonce) {
    group_.connections.close(machine, {.dismissal = true, .cause = Cause::join_failed});
  } else if (group_.streams.announce(note, alignment)) {
    sponsored_nonces_[machine] = note.nonce;
    sponsorship_ = {.machine = machine};
  }
}

// It may depend only on the agreed rows, since every member must come to the same answer.
bool Admissions::is_valid(const wire::Note& note, Frame frame) const noexcept {
  const Ledger& ledger = group_.ledger;
  const std::size_t machine = note.machine;
  return joins_are_announced_ && ledger.keep != no_frame && note.since > 0 &&
         frame - ledger.keep == note.since && frame > ledger.admission &&
         frame >= ledger.pause_stop && group_.streams.newest(machine) < frame &&
         frame >= rests_until_[machine] && !group_.agreement.unclosed().contains(machine) &&
         group_.agreement.life(machine) < std::numeric_limits<std::uint16_t>::max();
}

bool Admissions::has_departure_after(Frame frame) const noexcept {
  bool found = false;
  for (const std::size_t machine : group_.layout.others - group_.agreement.members()) {
    found = found || group_.streams.newest(machine) >= frame;
  }
  return found;
}

void Admissions::apply(const Streams::Noted& admitted) noexcept {
  const std::size_t machine = admitted.note.machine;
  const Frame first = admitted.frame + 1;
  const bool ours = admitted.author == group_.layout.self && sponsorship_;
  if (!is_valid(admitted.note, admitted.frame)) {
    if (ours) {
      // Nobody has admitted that session, so it may ask again.
      sponsored_nonces_[machine] = 0;
      sponsorship_.reset();
    }
    return;
  }
  // The newcomer has no part in a departure that began before it came. It could get more of that
  // machine's rows than the members agree on.
  const bool revoked = has_departure_after(admitted.frame) || group_.banned.contains(machine);

  if (group_.stage != Stage::closed) {
    group_.connections.expect(machine, admitted.note.nonce);
  }
  group_.agreement.admit(machine);
  group_.streams.reopen(machine, first);
  group_.traffic.restart(machine, first);
  group_.on_trial.insert(machine);
  reporter_.restart(machine);
  departures_.suspicion().forget(machine);
  group_.ledger.admission = admitted.frame;
  rests_until_[machine] = first + frames_between_lives;
  admitted_at_[machine] = group_.now();
  if (revoked) {
    departures_.put_out(machine, Cause::join_failed);
  }
  if (ours) {
    sponsorship_->welcome = describe_match(first);
  }
}

wire::Welcome Admissions::describe_match(Frame first) const noexcept {
  wire::Welcome welcome{.first = first,
                        .voters = mask_of(group_.voters),
                        .repairs = static_cast<std::uint16_t>(group_.ledger.repairs),
                        .last_repair = group_.ledger.repair};
  welcome.members.count = static_cast<std::uint8_t>(group_.layout.machines);
  for (std::size_t machine = 0; machine < group_.layout.machines; ++machine) {
    welcome.members.items[machine] = {
        .life = group_.agreement.life(machine),
        .present = group_.agreement.standing(machine) == Standing::in,
        .nonce = machine == group_.layout.self ? group_.nonce : group_.connections[machine].nonce,
        .rest = static_cast<std::uint8_t>(std::max(rests_until_[machine] - first, 0)),
        .paused = static_cast<std::uint32_t>(pauses_.used(machine) / std::chrono::milliseconds(1))};
  }
  return welcome;
}

void Admissions::restore(const wire::Welcome& welcome) noexcept {
  for (std::size_t machine = 0; machine < group_.layout.machines; ++machine) {
    const wire::Member& member = welcome.members.items[machine];
    rests_until_[machine] = welcome.first + member.rest;
    pauses_.restore(machine, std::chrono::milliseconds(member.paused));
  }
}

void Admissions::review() noexcept {
  for (const std::size_t machine : group_.on_trial) {
    review_trial(machine);
  }
  if (!sponsorship_ || !sponsorship_->welcome) {
    return;
  }
  Sponsorship& own = *sponsorship_;
  // Its Status shows that it has entered.
  if (!(group_.on_trial & group_.agreement.members()).contains(own.machine) ||
      group_.agreement.report(own.machine).number > 0) {
    sponsorship_.reset();
  } else if (group_.now() >= own.send_at && group_.hold_frame >= own.welcome->first) {
    own.send_at = group_.now() + welcome_period;
    group_.connections.send(own.machine, *own.welcome);
  }
}

void Admissions::review_trial(std::size_t machine) noexcept {
  const Frame first = group_.streams.first(machine);
  const PeerPort& port = group_.connections[machine].port;
  if (group_.streams.newest(machine) >= first) {
    port.raise({.kind = EventKind::player_joined, .frame = first});
    rest_.after_success();
    group_.on_trial.erase(machine);
  } else if (group_.agreement.standing(machine) == Standing::closed) {
    port.raise({.kind = EventKind::join_aborted, .frame = first});
    rest_.after_failure(group_.now());
    group_.on_trial.erase(machine);
  } else if (group_.inputs.present() < first) {
    // Nobody waits for it yet, and a pause may come between.
    admitted_at_[machine] = group_.now();
  } else if (group_.agreement.members().contains(machine) &&
             group_.now() - admitted_at_[machine] >= time_to_join) {
    departures_.put_out(machine, Cause::join_failed);
  }
}

}  // namespace rollback::detail::native
