#include "src/protocol/v2/link/link.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "src/basics/assert.hpp"
#include "src/basics/inlining.hpp"

namespace rollback::detail {
namespace {

// Reports and their replies also keep the link alive, so KeepAlive is never needed.
constexpr Duration report_period = Timing::report_period;
constexpr Duration goodbye_period = std::chrono::milliseconds(50);
constexpr int goodbye_copies = 3;

// Goodbye's reason is its index here. Fortress Rollback sends 0 and ignores what it receives.
constexpr std::array goodbye_reasons{EndReason::left,    EndReason::timed_out,
                                     EndReason::stalled, EndReason::failed,
                                     EndReason::removed, EndReason::no_agreement};

template <class... Bodies>
bool is_one_of(const codec::Message& message) noexcept {
  return (std::holds_alternative<Bodies>(message.body) || ...);
}

}  // namespace

Link::Link(Arena& arena, LinkContext& context, const LinkSetup& setup) noexcept
    : last_received_at_(context.now),
      last_input_at_(context.now),
      rate_(context.frame_time, {}),
      outbox_(context, setup.peer, setup.player),
      sender_(*setup.outgoing),
      receiver_(arena, setup.incoming_row_size),
      timing_(context.now, context.frame_time),
      handshake_(setup.settings) {}

PeerStats Link::stats() const noexcept {
  PeerStats stats = outbox_.stats();
  stats.connected = takes_input_;
  timing_.describe(stats);
  stats.redundant = running() && rate_.doubled(outbox_.context().now);
  stats.newest_input = receiver_.newest();
  stats.unacknowledged_inputs = takes_input_ ? sender_.unacknowledged() : 0;
  return stats;
}

ROLLBACK_RARE std::optional<RejectReason> Link::filter(const codec::Message& message) noexcept {
  const bool bound = peer_conn_id_ != 0;
  if (bound && message.conn_id != peer_conn_id_) {
    // A joiner has restarted. The others may time its old link out sooner, and then let it in.
    if (suspended_ && interrupted_ && is_one_of<codec::SyncRequest>(message)) {
      lose(EndReason::timed_out);
    }
    return RejectReason::wrong_connection;
  }
  if (state_ == State::closed) {
    const Duration now = outbox_.context().now;
    if (bound && !is_one_of<codec::Goodbye>(message) && now - last_goodbye_at_ >= goodbye_period) {
      last_goodbye_at_ = now;
      outbox_.send(goodbye_);
    }
    // A peer that has yet to finish its handshake must do so before it can hear the goodbye.
    if (!bound || !is_one_of<codec::SyncRequest>(message)) {
      return RejectReason::unexpected_message;
    }
  } else if (!running() && !is_one_of<codec::SyncRequest, codec::SyncReply>(message)) {
    // After a dispute about slots, our Input is what tells the peer why.
    owes_ack_ = bound;
    return RejectReason::unexpected_message;
  }
  return std::nullopt;
}

NewRows Link::take_input(const codec::Input& input, Frame room_through) noexcept {
  ROLLBACK_ASSERT(takes_input_);
  if (receiver_.leaves_gap(input)) {
    return {};
  }
  const NewRows rows = receiver_.take(input, room_through, outbox_.context().delta);
  if (!rows.rejection) {
    sender_.acknowledge(input.ack_frame);
    // Answering an empty Input with another would never stop.
    owes_ack_ |= !input.payload.empty();
  }
  return rows;
}

std::optional<RejectReason> Link::take_control(const codec::Message& message) noexcept {
  const codec::Body* body = &message.body;
  if (const auto* report = std::get_if<codec::QualityReport>(body)) {
    if (answers_left_ > 0) {
      --answers_left_;
      timing_.take_advantage(report->frame_advantage);
      outbox_.send(codec::QualityReply{.pong = report->ping});
    }
  } else if (const auto* pong = std::get_if<codec::QualityReply>(body)) {
    timing_.take_pong(pong->pong, outbox_.context().now);
    rate_.note_path(timing_.queue(), outbox_.context().now);
  } else if (const auto* ack = std::get_if<codec::InputAck>(body)) {
    sender_.acknowledge(ack->ack_frame);
  } else if (const auto* request = std::get_if<codec::SyncRequest>(body)) {
    answer(*request);
  } else if (const auto* reply = std::get_if<codec::SyncReply>(body)) {
    return take_reply(message.conn_id, *reply);
  } else if (const auto* goodbye = std::get_if<codec::Goodbye>(body)) {
    lose(goodbye_reasons[goodbye->reason < goodbye_reasons.size() ? goodbye->reason : 0]);
  } else if (!is_one_of<codec::KeepAlive>(message)) {
    return RejectReason::unexpected_message;
  }
  return std::nullopt;
}

void Link::answer(const codec::SyncRequest& request) noexcept {
  // A peer that has corrected its settings must not bind to this link, which has ended.
  const bool corrected =
      state_ == State::incompatible && !compare_settings(handshake_.settings(), request.settings);
  if (answers_left_ == 0 || corrected) {
    return;
  }
  --answers_left_;
  // Our request goes first: the reply may end the peer's session, and we need its answer too.
  if (state_ == State::synchronizing) {
    handshake_.retry_early(outbox_);
  }
  outbox_.send(codec::SyncReply{.token = request.token, .settings = handshake_.settings()});
}

std::optional<RejectReason> Link::take_reply(std::uint32_t conn_id,
                                             const codec::SyncReply& reply) noexcept {
  if (!handshake_.issued(reply.token)) {
    return RejectReason::unknown_token;
  }
  if (state_ != State::synchronizing) {
    return std::nullopt;
  }
  if (const auto mismatch = compare_settings(handshake_.settings(), reply.settings)) {
    refuse(*mismatch);
    return std::nullopt;
  }
  begin_running(conn_id);
  if (!suspended_) {
    outbox_.raise({.kind = EventKind::connected});
  }
  return std::nullopt;
}

void Link::begin_running(std::uint32_t peer_conn_id) noexcept {
  const LinkContext& context = outbox_.context();
  state_ = State::running;
  takes_input_ = !suspended_;
  peer_conn_id_ = peer_conn_id;
  watched_ack_at_ = last_received_at_ = context.now;
  silence_limit_ = std::min(context.interrupt_timeout, context.disconnect_timeout);
}

void Link::take_over(const BegunHandshake& begun) noexcept {
  ROLLBACK_ASSERT(state_ == State::synchronizing);
  outbox_.keep_conn_id(begun.own_id);
  handshake_.take_over(begun);
  if (begun.peer_id != 0) {
    begin_running(begun.peer_id);
  }
}

ROLLBACK_APART bool Link::run_due_timers() noexcept {
  const LinkContext& context = outbox_.context();
  if (state_ == State::synchronizing) {
    if (!suspended_ && handshake_.age(context.now) >= context.connect_timeout) {
      lose(EndReason::connect_timeout);
    } else {
      handshake_.retry_if_due(outbox_);
    }
  }
  if (!running()) {
    return false;
  }
  check_silence();
  if (context.now < next_report_at_) {
    return false;
  }
  // Keeps the rhythm, but does not catch up after a pause.
  next_report_at_ = std::max(next_report_at_, context.now - (report_period / 2)) + report_period;
  const Timing::Report report = timing_.next_report(context.now);
  outbox_.send(codec::QualityReport{.frame_advantage = report.advantage, .ping = report.ping});
  outbox_.refresh();
  check_acknowledgements();
  return true;
}

void Link::check_silence() noexcept {
  const LinkContext& context = outbox_.context();
  const Duration silence = context.now - last_received_at_;
  if (silence >= context.disconnect_timeout) {
    lose(EndReason::timed_out);
  } else if (silence >= context.interrupt_timeout && !interrupted_) {
    set_interrupted(true);
  }
}

// Even a peer that is loading acknowledges. One that does not is not getting our inputs.
void Link::check_acknowledgements() noexcept {
  const LinkContext& context = outbox_.context();
  if (sender_.acknowledged() != watched_ack_ || sender_.unacknowledged() == 0 || interrupted_ ||
      suspended_) {
    watched_ack_ = sender_.acknowledged();
    watched_ack_at_ = context.now;
  } else if (context.now - watched_ack_at_ >= context.stall_timeout) {
    lose(EndReason::stalled);
  }
}

ROLLBACK_RARE void Link::set_interrupted(bool interrupted) noexcept {
  const LinkContext& context = outbox_.context();
  interrupted_ = interrupted;
  silence_limit_ = interrupted ? context.disconnect_timeout : context.interrupt_timeout;
  if (!suspended_) {
    outbox_.raise({.kind = interrupted ? EventKind::interrupted : EventKind::resumed});
  }
}

void Link::send_inputs(Statuses statuses) noexcept {
  if (suspended_) {
    return;
  }
  if (sender_.has_rows() && peer_conn_id_ != 0) {
    send_rows(statuses);
  } else if (std::exchange(owes_ack_, false)) {
    last_input_at_ = outbox_.context().now;
    outbox_.send(codec::InputAck{.ack_frame = receiver_.newest()});
  }
}

void Link::send_tick(Statuses statuses, Frame frame, int window) noexcept {
  ROLLBACK_ASSERT(!suspended_);
  const Duration now = outbox_.context().now;
  if (const Frame newest = receiver_.newest(); newest != no_frame) {
    timing_.sample(frame, newest, now);
    if (frame - newest >= window - 1) {
      rate_.note_near_stall(now);
    }
  }
  const bool due = now - last_input_at_ >= rate_.gap(now);
  for (int copies = (due ? 1 : 0) + (rate_.doubled(now) ? 1 : 0); copies > 0; --copies) {
    send_rows(statuses);
  }
  rate_.note_lateness(timing_.sample_trip(sender_.newest_sent(), sender_.acknowledged(), now));
}

void Link::send_rows(Statuses statuses) noexcept {
  int& most = outbox_.stats().max_unacknowledged_inputs;
  if (sender_.unacknowledged() > most) {
    most = sender_.unacknowledged();
    // It plays on without acknowledging, and its oldest rows would soon be overwritten.
    if (most > static_cast<int>(codec::max_rows_accepted)) {
      lose(EndReason::stalled);
    }
  }
  owes_ack_ = false;
  last_input_at_ = outbox_.context().now;
  sender_.send(outbox_, statuses, receiver_.newest());
}

void Link::send_inputs_if_overdue(Statuses statuses) noexcept {
  const LinkContext& context = outbox_.context();
  const bool outstanding = owes_ack_ || (running() && sender_.unacknowledged() > 0);
  const Duration since_input = context.now - last_input_at_;
  // Only an Input carries our statuses, which others may be waiting for.
  if ((outstanding && since_input >= std::max(2 * context.frame_time, rate_.gap(context.now))) ||
      (takes_input_ && since_input >= report_period)) {
    send_inputs(statuses);
  }
}

void Link::suspend_inputs() noexcept {
  suspended_ = true;
  takes_input_ = owes_ack_ = false;
}

void Link::resume_inputs(Frame first) noexcept {
  suspended_ = false;
  takes_input_ = running();
  sender_.restart(first);
  receiver_.restart();
}

void Link::rebuild() noexcept {
  const LinkContext& context = outbox_.context();
  suspend_inputs();
  state_ = State::synchronizing;
  loss_.reset();
  peer_conn_id_ = 0;
  interrupted_ = false;
  next_report_at_ = Duration::min();
  rate_ = SendRate(context.frame_time, {});
  outbox_.renew();
  timing_ = Timing(context.now, context.frame_time);
  handshake_ = Handshake(handshake_.settings());
}

void Link::refuse(const Mismatch& mismatch) noexcept {
  takes_input_ = false;
  state_ = State::incompatible;
  loss_ = EndReason::incompatible;
  outbox_.raise({.kind = EventKind::incompatible_session,
                 .reason = EndReason::incompatible,
                 .mismatch = mismatch});
}

void Link::close(EndReason reason) noexcept {
  const auto known = std::ranges::find(goodbye_reasons, reason);
  close(codec::Goodbye{static_cast<std::uint8_t>(
      known == goodbye_reasons.end() ? 0 : known - goodbye_reasons.begin())});
}

void Link::close(codec::Goodbye goodbye) noexcept {
  // A goodbye would hide the real cause from a peer that is about to find it too.
  if (state_ == State::closed || state_ == State::incompatible) {
    return;
  }
  goodbye_ = goodbye;
  state_ = State::closed;
  interrupted_ = owes_ack_ = takes_input_ = false;
  last_goodbye_at_ = outbox_.context().now;
  for (int copy = 0; copy < goodbye_copies; ++copy) {
    outbox_.send(goodbye_);
  }
}

void Link::lose(EndReason reason) noexcept {
  if (!loss_) {
    loss_ = reason;
  }
}

}  // namespace rollback::detail
