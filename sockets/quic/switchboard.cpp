#include "sockets/quic/switchboard.hpp"

#include <algorithm>
#include <utility>

#include "sockets/quic/paths.hpp"
#include "src/basics/assert.hpp"

namespace rollback::detail::quic {
namespace {

using Phase = Connection::Phase;

// A peer has at most our call under way, and one established connection in each direction.
constexpr std::size_t connections_a_peer = 3;

// Each costs a key exchange and a signature. A caller that finds none left repeats its packet.
constexpr int max_answers_a_receive = 4;
constexpr int max_calls_a_pump = 4;

// One packet can hold hundreds of datagrams, enough to keep a session from reading anyone else's.
constexpr int max_extra_datagrams_a_receive = 64;

constexpr Duration time_between_calls = std::chrono::seconds(1);
constexpr Duration silence_before_following = std::chrono::milliseconds(200);

}  // namespace

Switchboard::Switchboard(Arena& arena, Endpoint& endpoint, const QuicConfig& config) noexcept
    : endpoint_(&endpoint),
      gate_(endpoint),
      max_handshakes_(config.max_handshakes),
      places_(
          arena.take<Place>((connections_a_peer * config.max_peers) + config.max_handshakes + 1)) {}

void Switchboard::begin_receive() noexcept {
  answers_left_ = max_answers_a_receive;
  endpoint_->extra_datagrams_left = max_extra_datagrams_a_receive;
  for (std::size_t index = count_; index-- > 0;) {
    if (places_[index]->is_over()) {
      std::swap(places_[index], places_[--count_]);
      places_[count_].reset();
    }
  }
}

void Switchboard::take(const Address& from, Bytes packet) noexcept {
  ngtcp2_version_cid ids{};
  const int status = packet.empty() || from.kind() == Address::Kind::none
                         ? NGTCP2_ERR_INVALID_ARGUMENT
                         : ngtcp2_pkt_decode_version_cid(&ids, raw_const(packet), packet.size(),
                                                         sizeof(ConnectionId));
  if (status != 0) {
    ++endpoint_->stats.stray;
    if (status == NGTCP2_ERR_VERSION_NEGOTIATION && packet.size() >= packet_size) {
      gate_.offer_our_version(from, ids);
    } else {
      endpoint_->inner.reject(from);
    }
    return;
  }
  const auto known = std::ranges::find_if(connections(), [&](const Place& connection) {
    return ids.dcidlen == sizeof(ConnectionId) && connection->has_id(id_at(ids.dcid));
  });
  if (known != connections().end()) {
    read(**known, from, packet);
  } else {
    answer(from, packet);
  }
}

void Switchboard::read(Connection& connection, const Address& from, Bytes packet) noexcept {
  const bool had_datagram = connection.read(from, packet);
  follow(connection);
  if (connection.phase() != Phase::established) {
    return;
  }
  Peer& peer = *connection.peer();
  if (had_datagram) {
    peer.active = &connection;  // Of two, this one is surely alive.
  }
  // QUIC lets only the caller move. If the other end seems to have, a new handshake finds out.
  if (connection.is_our_call() && from != connection.address() &&
      connection.silence() >= silence_before_following && peer.calling == nullptr &&
      endpoint_->now >= peer.next_call) {
    call(peer, from);
  }
}

// A failed handshake keeps its place while it closes, which also limits how often one can start.
bool Switchboard::has_room_for_caller(const Address& from) const noexcept {
  std::size_t callers = 0;
  std::size_t from_there = 0;
  for (const Place& connection : connections()) {
    if (connection->is_unproven_caller()) {
      ++callers;
      from_there += same_source(connection->address(), from) ? 1U : 0U;
    }
  }
  return answers_left_ > 0 && callers < max_handshakes_ && from_there < max_handshakes_ / 2;
}

void Switchboard::answer(const Address& from, Bytes packet) noexcept {
  const std::optional<ProvenCall> proven = gate_.take(from, packet);
  if (!proven) {
    return;
  }
  Place connection =
      has_room_for_caller(from) ? Connection::answer(*endpoint_, from, *proven) : nullptr;
  if (connection == nullptr) {
    ++endpoint_->stats.busy;
    return;
  }
  --answers_left_;
  read(keep(std::move(connection)), from, packet);
}

void Switchboard::call(Peer& peer, const Address& at) noexcept {
  peer.next_call = endpoint_->now + time_between_calls;
  if (Place connection = Connection::call(*endpoint_, at, peer)) {
    peer.calling = &keep(std::move(connection));
  } else {
    peer.failure.emplace(ErrorCode::out_of_memory, "there is no memory for a connection");
  }
}

Connection& Switchboard::keep(Place connection) noexcept {
  if (count_ < places_.size()) {
    return *(places_[count_++] = std::move(connection));
  }
  const auto closed = std::ranges::find_if(places_, [](const Place& other) {
    return other->phase() == Phase::closed && !other->is_unproven_caller();
  });
  ROLLBACK_ASSERT(closed != places_.end());
  return *(*closed = std::move(connection));
}

bool Switchboard::send(const Peer& peer, Bytes datagram) noexcept {
  Connection& connection = *peer.active;
  const bool sent = connection.send(datagram);
  follow(connection);
  return sent;
}

void Switchboard::pump() noexcept {
  int calls_left = max_calls_a_pump;
  for (std::optional<Peer>& peer : endpoint_->peers.places()) {
    if (peer && peer->call_at && peer->active == nullptr && peer->calling == nullptr &&
        endpoint_->now >= peer->next_call && calls_left > 0) {
      --calls_left;
      call(*peer, peer->calls_given_address ? *peer->given_address : *peer->call_at);
      peer->calls_given_address = !peer->calls_given_address;
    }
  }
  for (const Place& connection : connections()) {
    connection->pump();
    follow(*connection);
  }
}

void Switchboard::hang_up(const Peer* peer) noexcept {
  for (const Place& connection : connections()) {
    if (peer == nullptr || connection->peer() == peer) {
      drop(*connection);
    }
  }
}

void Switchboard::follow(Connection& connection) noexcept {
  const std::optional<Phase> change = connection.take_change();
  if (change == Phase::established) {
    welcome(connection);
  } else if (change == Phase::closed) {
    mourn(connection);
  }
  Peer* peer = connection.peer();
  if (peer != nullptr && peer->active == &connection && peer->seen_at != connection.address()) {
    endpoint_->stats.address_changes += peer->seen_at ? 1U : 0U;
    peer->seen_at = connection.address();
  }
}

void Switchboard::welcome(Connection& connection) noexcept {
  ++endpoint_->stats.handshakes;
  Peer& peer = *connection.peer();
  peer.active = &connection;
  peer.failure.reset();
  if (connection.is_our_call()) {
    peer.calling = nullptr;
    peer.call_at = connection.address();
    peer.calls_given_address = false;
  }
  // When both have called, the one with the higher fingerprint gives up its own call.
  const bool yields = !connection.is_our_call() &&
                      endpoint_->credentials.fingerprint() > connection.peer_fingerprint();
  for (const Place& other : connections()) {
    const bool is_replaced =
        other->phase() == Phase::established && other->is_our_call() == connection.is_our_call();
    if (other.get() != &connection && other->peer() == &peer &&
        (is_replaced || (yields && other->is_our_call()))) {
      drop(*other);
    }
  }
}

void Switchboard::mourn(Connection& connection) noexcept {
  if (!connection.is_unproven_caller()) {
    connection.peer()->failure = connection.failure();
    if (connection.was_refused()) {
      connection.peer()->next_call = endpoint_->now + time_between_calls;
    }
  } else if (connection.was_refused()) {
    ++endpoint_->stats.refused;
    last_refusal_ = connection.failure();
  }
  drop(connection);
}

void Switchboard::drop(Connection& connection) noexcept {
  Peer* peer = connection.peer();
  connection.close();
  if (peer != nullptr && peer->calling == &connection) {
    peer->calling = nullptr;
  }
  if (peer != nullptr && peer->active == &connection) {
    const auto other = std::ranges::find_if(connections(), [&](const Place& place) {
      return place->peer() == peer && place->phase() == Phase::established;
    });
    peer->active = other != connections().end() ? other->get() : nullptr;
  }
}

}  // namespace rollback::detail::quic
