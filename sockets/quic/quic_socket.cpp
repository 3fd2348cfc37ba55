#include <algorithm>
#include <new>
#include <utility>

#include <rollback/quic_socket.hpp>

#include "sockets/quic/switchboard.hpp"
#include "sockets/receive_call.hpp"
#include "src/basics/checks.hpp"

namespace rollback {

namespace quic = detail::quic;

// Stands between the session and the switchboard, and keeps each receive within its budget.
class QuicSocket::Impl final : public DatagramSink, public detail::Allocated {
public:
  Impl(const QuicConfig& config, NonBlockingSocket& inner) noexcept
      : endpoint(arena, config, inner), switchboard(arena, endpoint, config) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() override {
    endpoint.read_clock();
    switchboard.hang_up(nullptr);
    endpoint.inner.flush();
  }

  [[nodiscard]] const quic::Connection* connection_to(const Address& address) const noexcept {
    const quic::Peer* peer = endpoint.peers.find(address);
    return peer != nullptr ? peer->active : nullptr;
  }

  void receive(std::size_t max_attempts, DatagramSink* sink) noexcept {
    if (!call_.begin(max_attempts, sink)) {
      return;
    }
    endpoint.read_clock();
    switchboard.begin_receive();
    deliveries_left_ = max_attempts;
    hand_over();
    endpoint.inner.receive(deliveries_left_, *this);
    call_.end();
    // Acknowledgements normally wait, to ride on the session's datagrams. Not every caller flushes.
    if (awaits_flush_) {
      flush();
    }
    awaits_flush_ = true;
  }

  void flush() noexcept {
    if (!call_.under_way()) {
      awaits_flush_ = false;
      endpoint.read_clock();
      switchboard.pump();
    }
    endpoint.inner.flush();
  }

  void deliver(const Address& from, Bytes packet) noexcept override {
    if (call_.take_attempt()) {
      switchboard.take(from, packet);
      hand_over();
    } else {
      ++endpoint.stats.unread;
    }
  }

  detail::Arena arena;
  quic::Endpoint endpoint;
  quic::Switchboard switchboard;
  quic::FingerprintText fingerprint;

private:
  void hand_over() noexcept {
    while (deliveries_left_ > 0) {
      const std::optional<quic::Inbox::Datagram> datagram = endpoint.inbox.pop();
      if (!datagram) {
        return;
      }
      --deliveries_left_;
      if (call_.sink() == nullptr) {
        ++endpoint.stats.unread;
      } else {
        ++endpoint.stats.received;
        call_.sink()->deliver(Address::from_id(datagram->peer), datagram->bytes);
      }
    }
  }

  detail::ReceiveCall call_;
  std::size_t deliveries_left_ = 0;
  bool awaits_flush_ = false;
};

Result<QuicSocket> QuicSocket::create(const QuicConfig& config, NonBlockingSocket& inner) noexcept {
  using detail::check_range;
  const auto timeout = std::chrono::floor<std::chrono::milliseconds>(config.timeout);
  if (const Result<void> valid = detail::first_error({
          check_range("QuicConfig::max_peers", config.max_peers, 1, 256),
          check_range("QuicConfig::max_handshakes", config.max_handshakes, 2, 256),
          check_range("QuicConfig::timeout in milliseconds", timeout.count(), 1000, 600'000),
          detail::start_sodium(),
      });
      !valid) {
    return valid.error();
  }
  std::unique_ptr<Impl> impl(new (std::nothrow) Impl(config, inner));
  if (impl == nullptr || impl->arena.failed()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for a QuicSocket");
  }
  if (const Result<void> loaded = impl->endpoint.credentials.load(config); !loaded) {
    return loaded.error();
  }
  impl->fingerprint = quic::FingerprintText(impl->endpoint.credentials.fingerprint());
  return QuicSocket(std::move(impl));
}

QuicSocket::QuicSocket(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
QuicSocket::QuicSocket(QuicSocket&&) noexcept = default;
QuicSocket& QuicSocket::operator=(QuicSocket&&) noexcept = default;
QuicSocket::~QuicSocket() = default;

std::string_view QuicSocket::fingerprint() const noexcept {
  return impl_->fingerprint;
}

Result<void> QuicSocket::add_peer(std::uint64_t id, const QuicPeer& peer) noexcept {
  if (peer.address && peer.address->kind() == Address::Kind::none) {
    return Error(ErrorCode::invalid_address, "QuicPeer::address is empty");
  }
  const std::size_t carried =
      peer.address ? impl_->endpoint.inner.max_datagram_size(*peer.address) : quic::packet_size;
  if (carried < quic::packet_size) {
    return Error(ErrorCode::invalid_config, "QUIC needs datagrams of ", quic::packet_size,
                 " bytes; the inner socket carries ", carried);
  }
  return impl_->endpoint.peers.add(id, peer);
}

Result<void> QuicSocket::remove_peer(std::uint64_t id) noexcept {
  quic::Endpoint& endpoint = impl_->endpoint;
  const quic::Peer* peer = endpoint.peers.find(Address::from_id(id));
  if (peer == nullptr) {
    return Error(ErrorCode::invalid_argument, "peer ", id, " was not added");
  }
  endpoint.read_clock();
  impl_->switchboard.hang_up(peer);
  endpoint.inbox.forget(id);
  endpoint.peers.remove(*peer);
  return {};
}

void QuicSocket::poll() noexcept {
  constexpr std::size_t attempts = 256;
  impl_->receive(attempts, nullptr);
  impl_->flush();
}

bool QuicSocket::is_established(std::uint64_t id) const noexcept {
  return impl_->connection_to(Address::from_id(id)) != nullptr;
}

std::optional<Address> QuicSocket::network_address(std::uint64_t id) const noexcept {
  const quic::Peer* peer = impl_->endpoint.peers.find(Address::from_id(id));
  return peer != nullptr ? peer->seen_at : std::nullopt;
}

QuicStats QuicSocket::stats() const noexcept {
  return impl_->endpoint.stats;
}

Result<void> QuicSocket::send_status(const Address& to) const noexcept {
  const quic::Peer* peer = impl_->endpoint.peers.find(to);
  if (peer == nullptr) {
    return Error(ErrorCode::invalid_address,
                 "that address is not Address::from_id of a peer; call add_peer first");
  }
  if (Result<void> below =
          peer->seen_at ? impl_->endpoint.inner.send_status(*peer->seen_at) : Result<void>();
      !below || peer->active != nullptr) {
    return below;
  }
  if (peer->failure) {
    return Error(peer->failure->code(), "no QUIC connection to peer ", peer->id, ": ",
                 peer->failure->message());
  }
  const std::optional<Error>& refusal = impl_->switchboard.last_refusal();
  return Error(ErrorCode::invalid_state, "peer ", peer->id, " has not connected yet",
               refusal ? ". The last caller failed: " : "", refusal ? refusal->message() : "");
}

void QuicSocket::send_to(const Address& to, Bytes datagram) noexcept {
  QuicStats& stats = impl_->endpoint.stats;
  const quic::Peer* peer = impl_->endpoint.peers.find(to);
  if (peer == nullptr || peer->active == nullptr) {
    ++stats.not_connected;
  } else if (datagram.size() > peer->active->max_datagram_size()) {
    ++stats.oversize;
  } else {
    impl_->endpoint.read_clock();
    ++(impl_->switchboard.send(*peer, datagram) ? stats.sent : stats.congested);
  }
}

void QuicSocket::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  impl_->receive(max_attempts, &sink);
}

std::size_t QuicSocket::max_datagram_size(const Address& to) const noexcept {
  const quic::Connection* connection = impl_->connection_to(to);
  if (connection == nullptr) {
    return quic::packet_size - quic::Connection::overhead(NGTCP2_MAX_CIDLEN);
  }
  const std::size_t carried = impl_->endpoint.inner.max_datagram_size(connection->address());
  const std::size_t shortfall = quic::packet_size - std::min(carried, quic::packet_size);
  return std::max(connection->max_datagram_size(), shortfall) - shortfall;
}

void QuicSocket::flush() noexcept {
  impl_->flush();
}

void QuicSocket::reject(const Address& from) noexcept {
  if (const quic::Connection* connection = impl_->connection_to(from)) {
    impl_->endpoint.inner.reject(connection->address());
  }
}

TransportStats QuicSocket::transport_stats(const Address& to) const noexcept {
  const quic::Connection* connection = impl_->connection_to(to);
  return connection != nullptr ? connection->figures() : TransportStats{};
}

}  // namespace rollback
