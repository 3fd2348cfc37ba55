#include "src/protocol/native/inbox.hpp"

#include "codec/v2/datagram.hpp"
#include "src/basics/inlining.hpp"

namespace rollback::detail::native {

void Inbox::deliver(const Address& from, Bytes datagram) noexcept {
  if (!budget_.admit()) {
    return;
  }
  for (const std::size_t machine : group_.layout.others) {
    if (group_.connections[machine].port.peer() == from) {
      const Arrival arrival{machine, datagram, true};
      budget_.count(wire::is_data(datagram) && !fell_back_ ? take_data(arrival)
                                                           : take_other(arrival));
      return;
    }
  }
  budget_.pass_to_strangers(from, datagram);
}

ROLLBACK_INLINE_CALLS Inbox::Verdict Inbox::take_data(const Arrival& arrival) noexcept {
  const std::size_t machine = arrival.machine;
  if (const auto rejection = wire::decode(arrival.datagram, sent_)) {
    return refuse_junk(arrival, rejection->reason);
  }
  const Frame held = group_.streams.newest(machine);
  const std::uint32_t conn_id = sent_.complete(held + 1);
  if (!group_.correspondents().contains(machine)) {
    return refuse_unopened(arrival, conn_id, false);
  }
  if (conn_id != group_.connections[machine].peer_id) {
    return RejectReason::wrong_connection;
  }
  if (const Verdict rejection = group_.traffic.take(machine, sent_.data)) {
    return rejection;
  }
  group_.connections.note_heard(machine, arrival.datagram.size(), arrival.direct);
  if (group_.streams.newest(machine) != held) {
    group_.wanted.erase(machine);
    if (!arrival.direct) {
      group_.relayed.insert(machine);
    }
  }
  return std::nullopt;
}

ROLLBACK_RARE Inbox::Verdict Inbox::take_other(const Arrival& outer) noexcept {
  if (fell_back_) {
    parts_.fallback->deliver(group_.connections[outer.machine].port.peer(), outer.datagram);
    return std::nullopt;
  }
  // The second round is for the datagram inside a Via.
  for (Arrival arrival = outer;;) {
    if (wire::is_data(arrival.datagram)) {
      return take_data(arrival);
    }
    if (!wire::is_control(arrival.datagram)) {
      return take_v2(arrival);
    }
    wire::Control message;
    if (const auto rejection = wire::decode(arrival.datagram, message)) {
      return refuse_junk(arrival, rejection->reason);
    }
    const auto* via = std::get_if<wire::Via>(&message.body);
    if (!arrival.direct && via != nullptr) {
      return RejectReason::unexpected_message;
    }
    Verdict verdict = take_control(arrival, message);
    const std::optional<Arrival> inner =
        via != nullptr && !verdict ? unwrap(arrival.machine, *via, verdict) : std::nullopt;
    if (!inner) {
      return verdict;
    }
    arrival = *inner;
  }
}

Inbox::Verdict Inbox::take_control(const Arrival& arrival, const wire::Control& message) noexcept {
  const std::size_t machine = arrival.machine;
  Verdict verdict;
  if (const auto* hello = std::get_if<wire::Hello>(&message.body)) {
    verdict = parts_.greeter.take_hello(machine, message.conn_id, *hello);
  } else if (!group_.connections.open().contains(machine)) {
    return refuse_unopened(arrival, message.conn_id,
                           std::holds_alternative<wire::Bye>(message.body));
  } else if (message.conn_id != group_.connections[machine].peer_id) {
    return RejectReason::wrong_connection;
  } else if (const auto* piece = std::get_if<wire::Piece>(&message.body)) {
    verdict = parts_.courier.take(machine, *piece);
  } else if (group_.stage == Stage::waiting) {
    verdict = take_while_waiting(machine, message.body);
  } else {
    verdict = take_bound(machine, message.body);
  }
  if (!verdict) {
    group_.connections.note_heard(machine, arrival.datagram.size(), arrival.direct);
  }
  return verdict;
}

// What has no use here can still be honest: a join takes effect on each machine at its own time.
Inbox::Verdict Inbox::take_bound(std::size_t machine, const wire::Body& body) noexcept {
  const auto* bye = std::get_if<wire::Bye>(&body);
  if (const auto* fetch = std::get_if<wire::Fetch>(&body)) {
    parts_.courier.take(machine, *fetch);
  } else if (const auto* join = std::get_if<wire::Join>(&body)) {
    parts_.admissions.take(machine, *join);
  } else if (group_.partners().contains(machine)) {
    if (const auto* status = std::get_if<wire::Status>(&body)) {
      return parts_.reporter.take(machine, *status);
    }
    if (const auto* pass = std::get_if<wire::Pass>(&body)) {
      return parts_.reporter.take(machine, *pass);
    }
    if (bye != nullptr) {
      parts_.departures.take_bye(machine, *bye);
    }
  } else if (bye != nullptr && group_.stage != Stage::aborting) {
    group_.connections.reset(machine, 0);
  }
  return std::nullopt;
}

Inbox::Verdict Inbox::take_while_waiting(std::size_t machine, const wire::Body& body) noexcept {
  if (const auto* status = std::get_if<wire::Status>(&body)) {
    return parts_.newcomer.take(machine, *status);
  }
  if (const auto* recap = std::get_if<wire::Recap>(&body)) {
    return parts_.newcomer.take(machine, *recap);
  }
  if (const auto* welcome = std::get_if<wire::Welcome>(&body)) {
    return parts_.newcomer.take(machine, *welcome);
  }
  if (const auto* bye = std::get_if<wire::Bye>(&body)) {
    parts_.newcomer.take(machine, *bye);
  }
  return std::nullopt;
}

// A machine that we hear ourselves needs nobody to speak for it.
std::optional<Inbox::Arrival> Inbox::unwrap(std::size_t machine, const wire::Via& via,
                                            Verdict& verdict) noexcept {
  const Layout& layout = group_.layout;
  if (!layout.is_other(via.from) || via.to >= layout.machines || via.to == via.from ||
      via.to == machine) {
    verdict = RejectReason::bad_value;
  } else if (group_.partners().contains(machine) && group_.agreement.members().contains(via.from)) {
    if (via.to != layout.self) {
      verdict = group_.connections.forward(via);
    } else if (group_.connections.unheard().contains(via.from)) {
      return Arrival{via.from, via.datagram, false};
    }
  }
  return std::nullopt;
}

Inbox::Verdict Inbox::take_v2(const Arrival& arrival) noexcept {
  const std::size_t machine = arrival.machine;
  Greeter& greeter = parts_.greeter;
  codec::Message message;
  if (const auto rejection = codec::decode(arrival.datagram, codec::HotJoin::on, message)) {
    return refuse_junk(arrival, rejection->reason);
  }
  if (const auto* request = std::get_if<codec::SyncRequest>(&message.body)) {
    return greeter.take_request(machine, message.conn_id, *request);
  }
  const Connection& connection = group_.connections[machine];
  const auto* reply = std::get_if<codec::SyncReply>(&message.body);
  if (reply != nullptr && !greeter.issued(machine, reply->token)) {
    return RejectReason::unknown_token;
  }
  if (reply == nullptr && message.conn_id != connection.peer_id) {
    return connection.peer_id == 0 ? RejectReason::unexpected_message
                                   : RejectReason::wrong_connection;
  }
  // Either that machine has only v2, or it has met one.
  if (greeter.may_fall_back() && arrival.direct && group_.agreement.members().contains(machine)) {
    fall_back();
    parts_.fallback->deliver(connection.port.peer(), arrival.datagram);
    return std::nullopt;
  }
  return reply != nullptr ? greeter.refuse_reply(machine, message.conn_id, *reply)
                          : RejectReason::unexpected_message;
}

ROLLBACK_RARE Inbox::Verdict Inbox::refuse_unopened(const Arrival& arrival, std::uint32_t conn_id,
                                                    bool is_bye) noexcept {
  const std::size_t machine = arrival.machine;
  Connection& connection = group_.connections[machine];
  if (connection.phase == Connection::Phase::open) {
    // Data for a life that has not begun here. Its frames are unknown, so its id cannot be checked.
    return std::nullopt;
  }
  if (connection.phase == Connection::Phase::greeting) {
    parts_.greeter.note_caller(machine, conn_id);
  } else if (conn_id != connection.peer_id) {
    return RejectReason::wrong_connection;
  } else if (connection.phase == Connection::Phase::closed && !is_bye) {
    connection.heard_at = group_.now();
    group_.connections.repeat_bye(machine);
  }
  return RejectReason::unexpected_message;
}

// Whoever passed it on may be to blame, so only direct junk can close a stream.
ROLLBACK_RARE Inbox::Verdict Inbox::refuse_junk(const Arrival& arrival,
                                                RejectReason reason) noexcept {
  if (arrival.direct) {
    budget_.socket().reject(group_.connections[arrival.machine].port.peer());
  }
  return reason;
}

void Inbox::fall_back() noexcept {
  fell_back_ = true;
  for (const std::size_t machine : group_.layout.others) {
    parts_.fallback->take_over(group_.layout.to_roster(machine),
                               {.handshake = parts_.greeter.begun(machine),
                                .offered = group_.connections[machine].greeted,
                                .requires_native = parts_.greeter.requires_native(machine)},
                               group_.now());
  }
  group_.connections.abandon();
  group_.stage = Stage::closed;
}

}  // namespace rollback::detail::native
