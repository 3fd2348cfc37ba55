#include "src/protocol/v2/match.hpp"

#include <algorithm>

#include "src/basics/assert.hpp"
#include "src/basics/delay_advice.hpp"
#include "src/basics/inlining.hpp"
#include "src/protocol/v2/sizes.hpp"
#include "src/protocol/v2/slot_conflict.hpp"

namespace rollback::detail {

V2Match::V2Match(const MatchParts& parts) noexcept
    : Inbox(parts.socket, parts.strangers, parts.stats,
            parts.config.hot_join == HotJoinMode::off ? codec::HotJoin::off : codec::HotJoin::on),
      inputs_(parts.inputs),
      roster_(parts.roster),
      fps_(parts.config.fps),
      window_(parts.config.max_prediction),
      hot_join_(parts.config.hot_join == HotJoinMode::on),
      stage_(roster_.joining ? Stage::joining : Stage::connecting),
      context_(parts.arena, parts.config, parts.socket, parts.events, widest_row(parts)),
      own_rows_(parts),
      machines_(parts, context_, own_rows_.ring(), decisions()),
      mesh_(parts.arena, parts.config, roster_, inputs_, machines_),
      departures_(parts.config.on_disconnect, machines_, mesh_, own_rows_, decisions()) {
  if (parts.arena.failed()) {
    stage_ = Stage::closed;
    return;
  }
  for (std::size_t machine = 0; machine < machines_.size(); ++machine) {
    listen_to(machines_[machine].link);
    if (roster_.joining) {
      machines_.await(machine);
    } else if (roster_.machines[machine].reserved) {
      mesh_.reserve(machine);
    }
  }
}

V2Match::~V2Match() {
  if (stage_ != Stage::closed) {
    V2Match::close(EndReason::left);
  }
}

void V2Match::take_over(std::size_t machine, const BegunHandshake& begun, Duration now) noexcept {
  context_.now = now;
  machines_[machine].link.take_over(begun);
}

// Receiving.

ROLLBACK_APART void V2Match::receive(Duration now) noexcept {
  context_.now = now;
  drain();
  bool quiet = stage_ == Stage::playing && mesh_.idle();
  for (Machine& machine : machines_.all()) {
    if (machine.link.run_timers()) {
      machine.link.outbox().send_checksum(machine.desync.dispute_to_repeat());
    }
    quiet = quiet && !machine.link.loss();
  }
  if (!quiet && stage_ != Stage::closed) {
    follow_changes();
  }
}

ROLLBACK_APART void V2Match::follow_changes() noexcept {
  if (stage_ == Stage::connecting) {
    start_if_connected();
  }
  for (std::size_t machine = 0; machine < machines_.size(); ++machine) {
    check_link(machine);
  }
  if (stage_ != Stage::connecting && !departures_.halted()) {
    run_mesh();
  }
}

std::optional<RejectReason> V2Match::take(std::size_t from,
                                          const codec::Message& message) noexcept {
  Machine& machine = machines_[from];
  if (const auto* report = std::get_if<codec::ChecksumReport>(&message.body)) {
    const auto rejection =
        machine.desync.check_peers(report->frame, machine.link.sender().newest_sent());
    if (!rejection) {
      machine.desync.add_peers({report->checksum, report->frame}, machine.link.outbox());
    }
    return rejection;
  }
  if (Mesh::handles(message.body) && stage_ != Stage::connecting && !departures_.halted()) {
    // A join would pause a match that is about to end, or that has yet to begin.
    const bool can_serve = inputs_.present() > 0 && inputs_.present() <= last_frame_;
    const std::optional<RejectReason> rejection = mesh_.take(from, message.body, can_serve);
    departures_.halt_if_mesh_gave_up();
    return rejection;
  }
  return machine.link.take_control(message);
}

ROLLBACK_INLINE_CALLS std::optional<RejectReason> V2Match::take_input(
    std::size_t from, const codec::Input& input) noexcept {
  Machine& machine = machines_[from];
  if (input.statuses.bytes().size() != roster_.players * codec::Status::wire_size) {
    return RejectReason::bad_statuses;
  }
  if (input.start_frame < 0) {
    return RejectReason::bad_frame;
  }
  if (!machine.link.receiver().started() && !accepts_first_input(from, input)) {
    return std::nullopt;
  }
  Gossip& gossip = mesh_.gossip();
  gossip.merge(from, input.statuses);

  const NewRows rows = machine.link.take_input(input, inputs_.room_through());
  for (Frame frame = rows.first; frame <= rows.last; ++frame) {
    const std::byte* next = machine.link.receiver().row(frame);
    for (const std::size_t slot : machine.slots) {
      // A stream may begin at the peer's input delay. After a join, it may begin before the first
      // frame that counts.
      inputs_.repeat_through(slot, frame - 1);
      if (frame > inputs_.newest(slot)) {
        inputs_.add(slot, next);
        gossip.set_newest(slot, frame);
      }
      next += inputs_.input_size();
    }
  }
  return rows.rejection;
}

ROLLBACK_RARE bool V2Match::accepts_first_input(std::size_t from,
                                                const codec::Input& input) noexcept {
  // Fortress Rollback sends rows before it has let us in, and goes on if it gives up on us. They
  // would confirm frames that it plays without our input.
  if (mesh_.awaits_admission()) {
    return !input.statuses[roster_.local_slots.lowest()].disconnected;
  }
  if (!machines_.founders().contains(from) || input.payload.empty()) {
    return true;
  }
  const auto conflict = find_slot_conflict(input, roster_.local_slots, machines_[from].slots);
  if (conflict) {
    machines_[from].link.refuse(*conflict);
  }
  return !conflict;
}

void V2Match::start_if_connected() noexcept {
  bool connected = !departures_.halted();
  for (const std::size_t machine : machines_.playing()) {
    connected = connected && machines_[machine].link.running();
  }
  if (connected) {
    stage_ = Stage::playing;
    decisions().push({.kind = Decision::Kind::start});
  }
}

void V2Match::check_link(std::size_t machine) noexcept {
  const std::optional<EndReason> loss = machines_[machine].link.loss();
  if (stage_ != Stage::joining && mesh_.live().contains(machine)) {
    if (loss) {
      departures_.lose(machine, *loss, admitted());
    }
  } else if (hot_join_ && !departures_.halted()) {
    if (stage_ == Stage::joining && loss == EndReason::incompatible) {
      departures_.halt(EndReason::incompatible, no_frame);
    } else {
      machines_.tend_vacancy(machine, !mesh_.dropping());
    }
  }
}

void V2Match::run_mesh() noexcept {
  for (const std::size_t joiner : mesh_.on_trial()) {
    machines_[joiner].link.excuse_acknowledgements();
  }
  departures_.follow_gossip(admitted());
  mesh_.run();
  departures_.halt_if_mesh_gave_up();
  if (!admitted() && !departures_.halted()) {
    check_join_deadline();
  }
}

bool V2Match::admitted() const noexcept {
  return stage_ == Stage::playing && !mesh_.awaits_admission();
}

// Sending.

ROLLBACK_APART ROLLBACK_INLINE_CALLS MatchProtocol::Horizon V2Match::send(Frame newest) noexcept {
  ROLLBACK_ASSERT(stage_ == Stage::playing);
  const Frame pause = mesh_.pause_frame();
  if (departures_.halted()) {
    resend();
  }
  own_rows_.publish(std::min(newest, pause), mesh_.gossip());
  for (const std::size_t machine : machines_.playing()) {
    machines_[machine].link.send_tick(mesh_.gossip().table(), inputs_.present(), window_);
  }
  context_.socket->flush();
  return {.settled = mesh_.settle(last_frame_), .pause = pause};
}

ROLLBACK_APART void V2Match::resend() noexcept {
  for (Machine& machine : machines_.all()) {
    machine.link.send_inputs_if_overdue(mesh_.gossip().table());
  }
  context_.socket->flush();
}

void V2Match::send_checksum(Frame frame, const Checksum& checksum) noexcept {
  ROLLBACK_ASSERT(frame <= inputs_.confirmed());
  const StateChecksum report{checksum, frame};
  // One that has just left may have done so over this very checksum.
  for (const std::size_t index : mesh_.live()) {
    Machine& machine = machines_[index];
    if (machine.link.takes_input()) {
      machine.link.outbox().send_checksum(report);
    }
    machine.desync.add_own(report, machine.link.outbox());
  }
  context_.socket->flush();
}

// Ending.

void V2Match::drop_stalled(std::size_t machine) noexcept {
  departures_.lose(machine, EndReason::stalled, admitted());
}

void V2Match::leave(Duration now) noexcept {
  context_.now = now;
  departures_.close_all(EndReason::left);
  context_.socket->flush();
  departures_.halt(EndReason::left, no_frame);
}

bool V2Match::deliver_last(std::optional<Frame> compared) noexcept {
  ROLLBACK_ASSERT(inputs_.confirmed() >= last_frame_);
  // In a mesh the others also need our statuses, which are never acknowledged. A row made now
  // travels only with statuses that are new enough, so its acknowledgement stands for them.
  if (!awaited_ack_ && machines_.size() > 1) {
    own_rows_.publish_extra(mesh_.gossip());
    awaited_ack_ = own_rows_.newest();
  }
  awaited_ack_ = awaited_ack_.value_or(last_frame_);
  bool waiting = false;
  for (const std::size_t index : machines_.playing()) {
    Machine& machine = machines_[index];
    waiting |= machine.link.sender().acknowledged() < *awaited_ack_;
    if (compared) {
      // No later checksum makes up for a lost one.
      machine.link.outbox().send_checksum(machine.desync.own_through(*compared));
      waiting |= machine.desync.awaits_peer(*compared);
    }
  }
  context_.socket->flush();
  return !waiting;
}

void V2Match::close(EndReason reason) noexcept {
  stage_ = Stage::closed;
  departures_.close_all(reason);
  context_.socket->flush();
}

// Joining.

std::optional<Errand> V2Match::errand() noexcept {
  if (stage_ != Stage::joining) {
    const bool wants_state = mesh_.wants_state() && inputs_.confirmed() + 1 == inputs_.present();
    return wants_state ? std::optional(Errand{.kind = Errand::Kind::save}) : std::nullopt;
  }
  const Joiner& joiner = mesh_.joiner();
  if (!joiner.needs_verdict() && !joiner.ready()) {
    return std::nullopt;
  }
  const Joiner::Snapshot& snapshot = joiner.snapshot();
  return Errand{.kind = joiner.needs_verdict() ? Errand::Kind::judge : Errand::Kind::start,
                .machine = joiner.coordinator(),
                .frame = snapshot.frame,
                .first = snapshot.first,
                .state = snapshot.state,
                .checksum = snapshot.checksum};
}

void V2Match::finish_errand(const Errand::Outcome& outcome) noexcept {
  if (stage_ != Stage::joining) {
    mesh_.send_state(outcome.state, outcome.checksum);
    context_.socket->flush();
  } else if (mesh_.joiner().needs_verdict()) {
    if (outcome.fault != StateFault::none) {
      count(RejectReason::bad_snapshot);
    }
    mesh_.joiner().give_verdict(outcome.fault == StateFault::none);
    mesh_.joiner().run();
  } else {
    enter();
  }
}

Result<void> V2Match::hold(Hold /*request*/, Frame /*frame*/) noexcept {
  return Error(ErrorCode::invalid_state,
               "this match is in protocol v2; pausing and waiting need Protocol::native");
}

bool V2Match::congested() const noexcept {
  bool congested = false;
  for (const std::size_t machine : machines_.playing()) {
    congested = congested || machines_[machine].link.timing().queue().delay() > Duration();
  }
  return congested;
}

void V2Match::enter() noexcept {
  Joiner& joiner = mesh_.joiner();
  const Frame first = joiner.snapshot().first;
  own_rows_.restart(first);
  joiner.enter();
  for (const std::size_t machine : mesh_.live()) {
    machines_[machine].link.resume_inputs(first);
    machines_.move(machine, MachinePhase::playing);
  }
  stage_ = Stage::playing;
  decisions().push({.kind = Decision::Kind::start});
  joiner.run();
}

void V2Match::check_join_deadline() noexcept {
  joining_since_ = joining_since_.value_or(context_.now);
  if (context_.now - *joining_since_ - mesh_.transfer_time() >= context_.connect_timeout) {
    const bool answered = std::ranges::any_of(machines_.all(), [](const Machine& machine) {
      return machine.link.stats().datagrams_received > 0;
    });
    departures_.halt(answered ? EndReason::join_failed : EndReason::connect_timeout, no_frame);
  }
}

// Questions.

std::optional<MatchProtocol::Blame> V2Match::blame() const noexcept {
  const std::optional<Mesh::Laggard> laggard = mesh_.find_laggard(machines_.playing());
  if (!laggard) {
    return std::nullopt;
  }
  return Blame{.machine = laggard->machine,
               .progress = laggard->progress,
               .silent = machines_[laggard->machine].link.interrupted(),
               // The tick that finds a machine connected already sends inputs up to its delay.
               .loading = inputs_.newest(roster_.machines[laggard->machine].slots.lowest()) <=
                          limits::max_input_delay,
               .excused = mesh_.time_for_others_join()};
}

Leads V2Match::leads() const noexcept {
  Leads leads;
  for (const std::size_t machine : machines_.playing()) {
    leads.add(machine, machines_[machine].link.timing());
  }
  return leads;
}

std::optional<int> V2Match::advise_delay(int tolerated_rollback) const noexcept {
  DelayAdvice advice(fps_, machines_.playing().size() > 1 ? 2 : 1);
  for (const std::size_t machine : machines_.playing()) {
    advice.add(machines_[machine].link.timing().round_trip());
  }
  return advice.delay(window_, tolerated_rollback);
}

}  // namespace rollback::detail
