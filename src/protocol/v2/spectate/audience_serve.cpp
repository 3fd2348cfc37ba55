// What an audience does with frames, datagrams and time.

#include <algorithm>

#include "src/basics/assert.hpp"
#include "src/basics/reject_access.hpp"
#include "src/protocol/v2/link/inbox.hpp"
#include "src/protocol/v2/spectate/audience.hpp"
#include "src/protocol/v2/spectate/terms.hpp"

namespace rollback::detail {
namespace {

// Each spectator may get one Input a tick. These are on top of that, for backlogs and wide rows.
constexpr int spare_datagrams = 32;
constexpr int max_datagrams_each = 4;

// What a spectator can have acknowledged if it has only polled since its first tick.
constexpr Frame held_while_loading = spectator_buffer_frames + max_spectator_steps;

}  // namespace

// Nobody will be here to repair a loss, so the last rows go twice.
V2Audience::~V2Audience() {
  context_.update_time();
  const bool finished = ending_ == EndReason::finished;
  for (Seat& seat : seats_) {
    const bool streams = seat.taken && seat.link.running() && seat.service.streams;
    const Frame last = std::min(finished ? log_.newest() : released(), seat.service.limit);
    for (int copy = 0; copy < 2 && streams && !seat.feed.overtaken(); ++copy) {
      seat.feed.send_all_again();
      seat.feed.send(seat.link, last, max_datagrams_each);
    }
    if (seat.taken) {
      dismiss(seat, ending_.value_or(EndReason::left));
    }
  }
  context_.socket->flush();
}

void V2Audience::on_confirmed(const ConfirmedFrame& confirmed) noexcept {
  const Frame frame = log_.append();
  ROLLBACK_ASSERT(frame == confirmed.frame && confirmed.inputs.size() == log_.players());
  for (std::size_t slot = 0; slot < log_.players(); ++slot) {
    std::ranges::copy(confirmed.inputs[slot].bytes, log_.input(frame, slot).begin());
    if (confirmed.inputs[slot].status == InputStatus::disconnected) {
      log_.absent(frame).insert(slot);
    }
  }
}

void V2Audience::deliver(const Address& from, Bytes datagram) noexcept {
  codec::Message message;
  const auto rejection = codec::decode(datagram, codec::HotJoin::off, message);
  context_.update_time();
  if (!rejection && takes_own_hail(message)) {
    return;
  }
  Seat* seat = seat_of(from);
  if ((seat == nullptr || !seat->taken) && !rejection &&
      std::holds_alternative<codec::SyncRequest>(message.body) &&
      context_.socket->may_watch(from) && add(from)) {
    seat = seat_of(from);
  }
  if (seat == nullptr) {
    count_rejected(RejectReason::unknown_source);
    return;
  }
  if (rejection) {
    count_rejected(rejection->reason);
    reject_if_junk(*context_.socket, from, rejection->reason);
    return;
  }
  const bool newcomer = seat->link.state() == Link::State::synchronizing;
  std::optional<RejectReason> reason = seat->link.admit(message, datagram.size());
  if (!reason) {
    overhear(*seat, message);
    reason = take(*seat, message);
  }
  count_rejected(reason);
  if (newcomer) {
    seat->touched_at = context_.now;
    if (seat->link.running()) {
      events_->push({.kind = EventKind::spectator_joined, .peer = from});
    }
  }
  while (const std::optional<Event> event = link_events_.pop()) {
    if (event->kind == EventKind::incompatible_session) {
      dismiss(*seat, EndReason::incompatible);
      Event left = *event;
      left.kind = EventKind::spectator_left;
      events_->push(left);
    }
  }
}

void V2Audience::count_rejected(std::optional<RejectReason> reason) noexcept {
  if (reason) {
    RejectAccess::add(stats_->rejected, *reason);
  }
}

// A socket does not know all its addresses, such as the one outside its NAT. A hail that comes back
// shows one, whichever source it has by then.
bool V2Audience::takes_own_hail(const codec::Message& message) noexcept {
  if (!std::holds_alternative<codec::SyncRequest>(message.body)) {
    return false;
  }
  const auto seat = std::ranges::find_if(seats_, [&](const Seat& any) {
    return any.taken && !any.link.running() && any.link.outbox().conn_id() == message.conn_id;
  });
  if (seat != seats_.end()) {
    report_departure(*seat, EndReason::removed);
  }
  return seat != seats_.end();
}

std::optional<RejectReason> V2Audience::take(Seat& seat, const codec::Message& message) noexcept {
  if (const auto* ack = std::get_if<codec::InputAck>(&message.body)) {
    seat.feed.acknowledge(ack->ack_frame, seat.link.outbox().context());
    return std::nullopt;
  }
  if (const auto* report = std::get_if<codec::QualityReport>(&message.body);
      report != nullptr && shows_flow_control(*report)) {
    seat.feed.trust_flow_control();
  }
  return seat.link.take_control(message);
}

void V2Audience::serve(std::optional<EndReason> ending, bool /*congested*/) noexcept {
  context_.update_time();
  if (ending && !ending_) {
    ending_ = ending;
    ended_at_ = context_.now;
  }
  const Frame newest = released();
  int spare = spare_datagrams;
  ++first_served_;
  for (std::size_t turn = 0; turn < seats_.size(); ++turn) {
    Seat& seat = seats_[(first_served_ + turn) % seats_.size()];
    run_timers(seat);
    if (!seat.taken) {
      continue;
    }
    if (const std::optional<EndReason> reason = reason_to_leave(seat)) {
      report_departure(seat, *reason);
    } else if (seat.link.running() && seat.service.streams && seat.feed.may_send(seat.link)) {
      const int sent = seat.feed.send(seat.link, std::min(newest, seat.service.limit),
                                      std::min(1 + spare, max_datagrams_each));
      spare -= std::max(sent - 1, 0);
    }
  }
  context_.socket->flush();
}

// After the end, the delay runs out in real time.
Frame V2Audience::released() const noexcept {
  const Duration::rep elapsed = ending_ ? (context_.now - ended_at_) / context_.frame_time : 0;
  const auto held = static_cast<Frame>(std::max<Duration::rep>(delay_ - elapsed, 0));
  return log_.newest() - held;
}

// We hail a newcomer for a while, which opens our side of a NAT. After that it has to hail us.
void V2Audience::run_timers(Seat& seat) noexcept {
  if (seat.link.state() != Link::State::synchronizing ||
      (seat.taken && context_.now - seat.touched_at < hail_for_)) {
    seat.link.run_timers();
  }
}

std::optional<EndReason> V2Audience::reason_to_leave(const Seat& seat) const noexcept {
  if (!seat.link.running()) {
    const bool too_late = ending_ && context_.now - std::max(ended_at_, seat.seated_at) >=
                                         context_.disconnect_timeout;
    return too_late || (seat.service.streams && seat.feed.overtaken())
               ? std::optional(EndReason::connect_timeout)
               : std::nullopt;
  }
  if (seat.link.loss()) {
    return seat.link.loss();
  }
  if (seat.service.refusal || !seat.service.streams) {
    return seat.service.refusal;
  }
  const bool waiting = seat.feed.awaits_acknowledgement();
  const bool loading = seat.feed.acknowledged() - seat.feed.first() < held_while_loading;
  if (seat.feed.overtaken() ||
      (waiting &&
       seat.feed.stuck_for(context_.now) >= (loading ? load_timeout_ : context_.stall_timeout))) {
    return EndReason::stalled;
  }
  const bool has_all = seat.feed.acknowledged() == log_.newest() && seat.feed.drained(context_.now);
  return has_all && seat.service.may_end ? ending_ : std::nullopt;
}

void V2Audience::report_departure(Seat& seat, EndReason reason) noexcept {
  dismiss(seat, reason);
  events_->push({.kind = EventKind::spectator_left,
                 .peer = seat.link.outbox().peer(),
                 .frame = seat.feed.acknowledged(),
                 .reason = reason});
}

void V2Audience::dismiss(Seat& seat, EndReason reason) noexcept {
  if (reason == EndReason::finished && seat.service.streams &&
      log_.newest() - seat.feed.acknowledged() < finish_span) {
    seat.link.close(finished_at(log_.newest()));
  } else {
    seat.link.close(reason);
  }
  seat.taken = false;
  seat.touched_at = context_.now;
}

}  // namespace rollback::detail
