#include <new>
#include <utility>

#include <rollback/stream_socket.hpp>

#include "sockets/udp/stream_places.hpp"
#include "sockets/udp/system_socket.hpp"
#include "src/basics/allocated.hpp"

namespace rollback {
namespace {

using detail::StreamConnection;
using detail::StreamPlace;
using detail::SystemStream;

constexpr int max_accepts_a_call = 8;
constexpr std::size_t stream_poll_attempts = 256;
// Time for a newcomer to speak and be answered, before the next one may take its place.
constexpr Duration newcomer_grace = std::chrono::milliseconds(500);

Result<void> check_stream_config(const StreamConfig& config) noexcept {
  constexpr std::size_t least_queue = detail::frame_header_size + StreamSocket::capacity;
  constexpr std::size_t most_queue = 16U << 20U;
  if (config.max_connections < 1 || config.max_connections > 256) {
    return Error(ErrorCode::invalid_config, "StreamConfig::max_connections is ",
                 config.max_connections, ", but must be from 1 to 256");
  }
  if (config.send_queue_size < least_queue || config.send_queue_size > most_queue) {
    return Error(ErrorCode::invalid_config, "StreamConfig::send_queue_size is ",
                 config.send_queue_size, ", but must be from ", least_queue, " to ", most_queue);
  }
  if (config.connect_timeout <= Duration::zero() || config.idle_after <= Duration::zero()) {
    return Error(ErrorCode::invalid_config, "StreamConfig::",
                 config.idle_after <= Duration::zero() ? "idle_after" : "connect_timeout",
                 " must be above 0");
  }
  if (config.reconnect_delay < Duration::zero()) {
    return Error(ErrorCode::invalid_config, "StreamConfig::reconnect_delay must be 0 or more");
  }
  return {};
}

}  // namespace

class StreamSocket::Impl : public detail::Allocated {
public:
  explicit Impl(const StreamConfig& config) noexcept
      : places(config),
        config_(config),
        clock_(config.clock != nullptr ? *config.clock : steady_clock()) {}

  ~Impl() {
    for (StreamPlace& place : places.used()) {
      close_here(place);
    }
  }

  Result<void> connect(const Address& remote) noexcept {
    now_ = clock_.now();
    StreamPlace* place = places.find(remote);
    if (place == nullptr) {
      place = places.most_dispensable(now_);
      if (place == nullptr) {
        return Error(ErrorCode::invalid_state,
                     "no room for another connection: StreamConfig::max_connections is ",
                     config_.max_connections);
      }
      take_over(*place, remote);
    }
    if (!place->is_live()) {
      place->dialled = true;
      dial(*place);
    }
    return {};
  }

  void close_here(StreamPlace& place) noexcept {
    if (place.state == StreamState::open) {
      place.connection->wind_down();
    }
    close(place, StreamCloseReason::closed_here);
    place.dialled = false;
  }

  void close(StreamPlace& place, StreamCloseReason reason) noexcept {
    if (!place.is_live()) {
      return;
    }
    place.connection->close();
    enter(place, StreamState::closed);
    place.last_close = reason;
    place.dialled = place.dialled && config_.reconnect_delay > Duration::zero();
    stats.bad_frames += reason == StreamCloseReason::bad_frame ? 1U : 0U;
    stats.rejected += reason == StreamCloseReason::rejected ? 1U : 0U;
  }

  void send(const Address& to, Bytes datagram) noexcept {
    StreamPlace* place = places.find(to);
    if (place == nullptr || !place->is_live()) {
      ++stats.not_connected;
      return;
    }
    if (datagram.empty() || datagram.size() > capacity) {
      ++stats.bad_sizes;
      return;
    }
    StreamConnection& connection = *place->connection;
    if (!connection.has_room(datagram) && place->state == StreamState::open) {
      connection.write();
    }
    if (!connection.has_room(datagram)) {
      ++stats.queue_full;
      return;
    }
    connection.enqueue(datagram);
    place->last_sent = now_;
    ++stats.sent;
  }

  void flush() noexcept {
    for (StreamPlace& place : places.used()) {
      if (place.state == StreamState::open) {
        place.connection->write();
      }
    }
  }

  // With no `sink`, datagrams are dropped.
  void receive(std::size_t max_attempts, DatagramSink* sink) noexcept {
    // A sink that receives again would overwrite the datagram that it is reading.
    if (std::exchange(receiving_, true)) {
      return;
    }
    now_ = clock_.now();
    for (StreamPlace& place : places.used()) {
      place.drained = false;
      run_timers(place);
    }
    // Reading first frees the places of those who have left, and credits those who have spoken.
    read_in_turns(max_attempts, sink);
    accept_newcomers();
    flush();
    receiving_ = false;
  }

  detail::StreamPlaces places;
  SystemStream listener;
  Address local;
  StreamStats stats;

private:
  void enter(StreamPlace& place, StreamState state) noexcept {
    place.state = state;
    place.since = now_;
    place.unannounced = false;
    if (state == StreamState::closed) {
      place.last_sent.reset();
      place.last_heard.reset();
    }
    stats.opened += state == StreamState::open ? 1U : 0U;
  }

  void take_over(StreamPlace& place, const Address& address) noexcept {
    stats.evicted += place.is_live() ? 1U : 0U;
    close(place, StreamCloseReason::closed_here);
    places.give(place, address);
  }

  void dial(StreamPlace& place) noexcept {
    enter(place, StreamState::connecting);
    place.connection->stream = SystemStream::connect(place.address, config_.send_queue_size);
    if (!place.connection->stream.is_open()) {
      close(place, StreamCloseReason::connect_failed);
    }
  }

  void run_timers(StreamPlace& place) noexcept {
    if (place.state == StreamState::closed && place.dialled &&
        now_ - place.since >= config_.reconnect_delay) {
      dial(place);
    }
    if (place.state != StreamState::connecting) {
      return;
    }
    SystemStream& stream = place.connection->stream;
    const SystemStream::Outcome outcome = stream.finish_connecting();
    // TCP lets a socket that dials a free port of its own machine reach itself.
    if (outcome == SystemStream::Outcome::done && stream.local_address() != place.address) {
      enter(place, StreamState::open);
    } else if (outcome != SystemStream::Outcome::not_yet) {
      close(place, StreamCloseReason::connect_failed);
    } else if (now_ - place.since >= config_.connect_timeout) {
      close(place, StreamCloseReason::timed_out);
    }
  }

  // One datagram from each connection in turn, going on where the last call stopped. Finding a
  // connection empty is free, or idle ones would use up the budget; that happens once each.
  void read_in_turns(std::size_t attempts_left, DatagramSink* sink) noexcept {
    for (std::size_t passed = 0; attempts_left > 0 && passed < places.used().size();) {
      turn_ = (turn_ + 1) % places.used().size();
      if (read_once(places.used()[turn_], sink)) {
        --attempts_left;
        passed = 0;
      } else {
        ++passed;
      }
    }
  }

  bool read_once(StreamPlace& place, DatagramSink* sink) noexcept {
    if (place.state != StreamState::open || place.drained) {
      return false;
    }
    const StreamConnection::Step step = place.connection->read();
    place.drained = step.empty;
    if (step.close != StreamCloseReason::none) {
      close(place, step.close);
    } else if (step.datagram) {
      place.last_heard = now_;
      ++stats.received;
      if (sink != nullptr) {
        const Address from = place.address;  // The sink may give the place away.
        sink->deliver(from, *step.datagram);
      }
    }
    return !step.empty;
  }

  void accept_newcomers() noexcept {
    for (int count = 0; count < max_accepts_a_call && listener.is_open(); ++count) {
      StreamPlace* place = places.most_dispensable(now_);
      if (place != nullptr && place->is_live() && now_ - place->since < newcomer_grace) {
        return;  // They wait in the system's queue, in order.
      }
      Address remote;
      SystemStream stream = listener.accept(remote, config_.send_queue_size);
      if (!stream.is_open()) {
        return;
      }
      if (StreamPlace* same = places.find(remote)) {
        place = same->is_live() || same->dialled ? nullptr : same;
      }
      if (place == nullptr) {
        ++stats.refused;
        continue;
      }
      take_over(*place, remote);
      place->connection->stream = std::move(stream);
      enter(*place, StreamState::open);
      place->unannounced = true;
    }
  }

  StreamConfig config_;
  const Clock& clock_;
  Duration now_{};  // Read once a receive call, so that sending reads no clock.
  std::size_t turn_ = 0;
  bool receiving_ = false;
};

Result<StreamSocket> StreamSocket::create(const StreamConfig& config) {
  if (const Result<void> valid = check_stream_config(config); !valid) {
    return valid.error();
  }
  std::unique_ptr<Impl> impl(new (std::nothrow) Impl(config));
  if (impl == nullptr || !impl->places.has_memory()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for ", config.max_connections,
                 " connections with send_queue_size ", config.send_queue_size);
  }
  return StreamSocket(std::move(impl));
}

Result<StreamSocket> StreamSocket::listen(std::uint16_t port, const StreamConfig& config) {
  Result<StreamSocket> both = listen(Address::from_ipv6({}, port), config);
  if (both || both.error().code() == ErrorCode::address_in_use) {
    return both;
  }
  // Systems without IPv6 fail in several ways, and any other cause will show again.
  return listen(Address::from_ipv4({}, port), config);
}

Result<StreamSocket> StreamSocket::listen(const Address& local, const StreamConfig& config) {
  if (local.ip().empty()) {
    return Error(ErrorCode::invalid_address, "cannot listen at ", local.to_string(),
                 ": TCP needs an IP address and a port");
  }
  Result<StreamSocket> socket = create(config);
  if (!socket) {
    return socket;
  }
  Result<SystemStream> listener = SystemStream::listen(local);
  if (!listener) {
    return listener.error();
  }
  socket->impl_->local = listener->local_address();
  socket->impl_->listener = std::move(*listener);
  return socket;
}

StreamSocket::StreamSocket(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
StreamSocket::StreamSocket(StreamSocket&&) noexcept = default;
StreamSocket& StreamSocket::operator=(StreamSocket&&) noexcept = default;
StreamSocket::~StreamSocket() = default;

Result<void> StreamSocket::connect(const Address& remote) noexcept {
  if (remote.ip().empty() || remote.port() == 0) {
    return Error(ErrorCode::invalid_address, "TCP needs an IP address and a port above 0");
  }
  return impl_->connect(remote);
}

void StreamSocket::close(const Address& remote) noexcept {
  if (StreamPlace* place = impl_->places.find(remote)) {
    impl_->close_here(*place);
  }
}

std::optional<Address> StreamSocket::next_accepted() noexcept {
  for (StreamPlace& place : impl_->places.used()) {
    if (std::exchange(place.unannounced, false)) {
      return place.address;
    }
  }
  return std::nullopt;
}

void StreamSocket::poll() noexcept {
  impl_->receive(stream_poll_attempts, nullptr);
}

StreamStatus StreamSocket::status(const Address& remote) const noexcept {
  const StreamPlace* place = impl_->places.find(remote);
  return place != nullptr
             ? StreamStatus{place->state, place->last_close, place->connection->queued()}
             : StreamStatus{};
}

Address StreamSocket::local_address() const noexcept {
  return impl_->local;
}

StreamStats StreamSocket::stats() const noexcept {
  return impl_->stats;
}

bool StreamSocket::is_own_address(const Address& address) const noexcept {
  return detail::is_spelling_of(address, impl_->local);
}

TransportStats StreamSocket::transport_stats(const Address& to) const noexcept {
  const StreamPlace* place = impl_->places.find(to);
  if (place == nullptr || place->state != StreamState::open) {
    return {};
  }
  TransportStats stats = place->connection->stream.stats();
  stats.queued_bytes = stats.queued_bytes.value_or(0) + place->connection->queued();
  return stats;
}

void StreamSocket::send_to(const Address& to, Bytes datagram) noexcept {
  impl_->send(to, datagram);
}

void StreamSocket::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  impl_->receive(max_attempts, &sink);
}

void StreamSocket::flush() noexcept {
  impl_->flush();
}

void StreamSocket::reject(const Address& from) noexcept {
  if (StreamPlace* place = impl_->places.find(from)) {
    impl_->close(*place, StreamCloseReason::rejected);
  }
}

std::string_view describe(StreamCloseReason reason) noexcept {
  switch (reason) {
    case StreamCloseReason::none:
      break;
    case StreamCloseReason::closed_here:
      return "we closed the connection";
    case StreamCloseReason::closed_by_peer:
      return "the other side closed the connection";
    case StreamCloseReason::connect_failed:
      return "nobody listens there, or there is no route";
    case StreamCloseReason::timed_out:
      return "there was no answer in time";
    case StreamCloseReason::network_error:
      return "the network failed";
    case StreamCloseReason::bad_frame:
      return "the other side sent something other than whole datagrams";
    case StreamCloseReason::rejected:
      return "the other side sent a malformed or forged datagram";
  }
  return "the connection has not closed";
}

}  // namespace rollback
