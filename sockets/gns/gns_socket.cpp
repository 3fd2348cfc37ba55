#include <algorithm>
#include <chrono>
#include <new>
#include <span>
#include <thread>
#include <utility>

#include <rollback/gns_socket.hpp>

#include "sockets/gns/gns_addresses.hpp"
#include "sockets/gns/gns_connection.hpp"
#include "sockets/gns/gns_listener.hpp"
#include "src/basics/allocated.hpp"
#include "src/basics/arena.hpp"
#include "src/basics/checks.hpp"

namespace rollback {
namespace {

using detail::GnsConnection;
using detail::GnsMessage;

// One peer, through all of its connections.
struct GnsPlace {
  enum class Origin { none, made, accepted, shared };

  GnsConnection connection;
  Origin origin = Origin::none;
  Address address{};
  std::uint64_t serial = 0;  // Higher for a later arrival.
  bool answered = false;     // We have sent to it.
  bool announced = true;     // By next_accepted().
  bool redials = false;
  std::optional<Duration> redial_at{};
};

using Origin = GnsPlace::Origin;

bool is_datagram_size(std::size_t size) noexcept {
  return size >= 1 && size <= GnsSocket::capacity;
}

// How readily a place goes to a newcomer, or 0 for never. Strangers are never answered.
int readiness_to_yield(const GnsPlace& place) noexcept {
  if (place.origin == Origin::none) {
    return 3;
  }
  if (place.connection.status().state == GnsState::closed) {
    return place.redials ? 0 : 2;
  }
  return place.origin == Origin::accepted && !place.answered ? 1 : 0;
}

}  // namespace

class GnsSocket::Impl : public detail::Allocated {
public:
  Impl(ISteamNetworkingSockets& library, const GnsConfig& config) noexcept
      : context{library, config},
        listener(library),
        clock_(config.clock != nullptr ? *config.clock : steady_clock()) {
    const std::span queues = arena_.take<GnsMessage>(config.max_connections * config.max_queued);
    all_places_ = arena_.take<GnsPlace>(config.max_connections, [&](std::size_t index) {
      return GnsPlace{{context, queues.subspan(index * config.max_queued, config.max_queued)}};
    });
  }

  ~Impl() {
    // Closing the listen socket also ends the connections that linger, so goodbyes must leave
    // first.
    for (int wait = 0; wait < 50 && std::ranges::any_of(places, &GnsConnection::has_unsent,
                                                        &GnsPlace::connection);
         ++wait) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    for (GnsPlace& place : places) {
      place.connection.close("the socket was destroyed");
    }
  }

  [[nodiscard]] bool has_memory() const noexcept { return !arena_.failed(); }

  [[nodiscard]] GnsPlace* find(const Address& address) const noexcept {
    const auto found = std::ranges::find(places, address, &GnsPlace::address);
    return found != places.end() ? &*found : nullptr;
  }

  [[nodiscard]] GnsPlace* find(HSteamNetConnection handle) const noexcept {
    const auto found = std::ranges::find_if(places, [&](const GnsPlace& place) {
      return place.connection.is_attached() && place.connection.handle() == handle;
    });
    return found != places.end() ? &*found : nullptr;
  }

  // The place that `address` has, or else a new one. Null if all are taken.
  GnsPlace* claim(const Address& address, Origin origin) noexcept {
    GnsPlace* place = find(address);
    if (place == nullptr) {
      place = &*std::ranges::min_element(all_places_, {}, [](const GnsPlace& one) {
        return std::pair(-readiness_to_yield(one), one.serial);
      });
      if (readiness_to_yield(*place) == 0) {
        return nullptr;
      }
      context.stats.evicted += readiness_to_yield(*place) == 1 ? 1U : 0U;
      place->connection.reset("the host is full");
      place->answered = false;
      places = all_places_.first(
          std::max(places.size(), static_cast<std::size_t>(place - all_places_.data()) + 1));
    }
    *place = {place->connection, origin, address, ++serial_, place->answered};
    return place;
  }

  [[nodiscard]] Error no_place() const noexcept {
    return Error(ErrorCode::queue_full, "all ", all_places_.size(),
                 " places are taken; raise GnsConfig::max_connections");
  }

  void dial(GnsPlace& place) noexcept {
    const detail::GnsListener::Options options = listener.options();
    constexpr int count = options.size();
    HSteamNetConnection handle = k_HSteamNetConnection_Invalid;
    if (place.address.kind() == Address::Kind::id) {
      SteamNetworkingIdentity identity{};
      identity.SetSteamID64(place.address.id());
      handle =
          context.library.ConnectP2P(identity, context.config.virtual_port, count, options.data());
    } else {
      handle = context.library.ConnectByIPAddress(detail::to_steam_ip(place.address), count,
                                                  options.data());
    }
    has_dialled_ = true;
    place.redial_at.reset();
    place.connection.attach(handle, GnsConnection::Owner::socket);
  }

  // With no `sink`, datagrams are dropped.
  void receive(std::size_t attempts_left, DatagramSink* sink) noexcept {
    maintain();
    // One message from each connection in turn, going on where the last call stopped.
    for (std::size_t passed = 0; attempts_left > 0 && passed < places.size();) {
      turn_ = (turn_ + 1) % places.size();
      const GnsMessage message = places[turn_].connection.read();
      if (message == nullptr) {
        ++passed;
        continue;
      }
      passed = 0;
      --attempts_left;
      const Bytes bytes(static_cast<const std::byte*>(message->GetData()), message->GetSize());
      if (!is_datagram_size(bytes.size())) {
        context.stats.bad_sizes += bytes.empty() ? 0U : 1U;  // An empty one comes before a close.
        continue;
      }
      ++context.stats.received;
      if (const Address from = places[turn_].address; sink != nullptr) {
        sink->deliver(from, bytes);
      }
    }
  }

  detail::GnsContext context;
  detail::GnsListener listener;
  std::span<GnsPlace> places;  // Those that were ever used.

private:
  void maintain() noexcept {
    const bool listens = listener.handle() != k_HSteamListenSocket_Invalid;
    if (context.config.run_callbacks && (listens || has_dialled_)) {
      context.library.RunCallbacks();
    }
    for (GnsPlace& place : places) {
      place.connection.refresh();
      if (place.redials && !place.connection.is_attached()) {
        const Duration now = clock_.now();
        place.redial_at = place.redial_at.value_or(now + context.config.reconnect_delay);
        if (now >= *place.redial_at) {
          dial(place);
        }
      }
    }
    for (std::size_t count = 0; listens && count < detail::GnsListener::backlog; ++count) {
      const std::optional<HSteamNetConnection> handle = listener.next();
      if (!handle) {
        break;
      }
      accept(*handle);
    }
  }

  void accept(HSteamNetConnection handle) noexcept {
    SteamNetConnectionInfo_t info{};
    if (!context.library.GetConnectionInfo(handle, &info) ||
        info.m_hListenSocket != listener.handle() || find(handle) != nullptr) {
      return;  // It was announced twice, or to an earlier listener at the same place in memory.
    }
    if (info.m_eState != k_ESteamNetworkingConnectionState_Connecting) {
      context.library.CloseConnection(handle, 0, nullptr, false);  // The guest has given up.
      return;
    }
    // A guest may replace its own earlier connection, but not one that the game has chosen.
    const Address address = detail::address_of_guest(handle, info);
    const GnsPlace* known = find(address);
    const bool is_taken =
        known != nullptr && known->origin != Origin::accepted && readiness_to_yield(*known) == 0;
    GnsPlace* place = is_taken ? nullptr : claim(address, Origin::accepted);
    if (place == nullptr) {
      listener.refuse(handle);
      return;
    }
    context.library.AcceptConnection(handle);  // If this fails, the connection's state says why.
    place->connection.attach(handle, GnsConnection::Owner::socket);
    place->announced = false;
  }

  const Clock& clock_;
  detail::Arena arena_;
  std::span<GnsPlace> all_places_;
  std::size_t turn_ = 0;
  std::uint64_t serial_ = 0;
  bool has_dialled_ = false;
};

Result<GnsSocket> GnsSocket::create(ISteamNetworkingSockets* sockets,
                                    const GnsConfig& config) noexcept {
  if (sockets == nullptr) {
    return Error(ErrorCode::invalid_argument,
                 "the ISteamNetworkingSockets is null; start GameNetworkingSockets or Steam first");
  }
  using detail::check_range;
  if (const Result<void> checked = detail::first_error(
          {check_range("GnsConfig::max_connections", config.max_connections, 1, 256),
           check_range("GnsConfig::lane", config.lane, 0, detail::gns_max_lane),
           check_range("GnsConfig::send_queue_size", config.send_queue_size, capacity, 262144),
           check_range("GnsConfig::max_queued", config.max_queued, 1, 1024),
           check_range("GnsConfig::virtual_port", config.virtual_port, 0, 999)});
      !checked) {
    return checked.error();
  }
  if (config.reconnect_delay < Duration::zero() ||
      config.reconnect_delay > std::chrono::hours(24)) {
    return Error(ErrorCode::invalid_config,
                 "GnsConfig::reconnect_delay must be from 0 to 24 hours");
  }
  std::unique_ptr<Impl> impl(new (std::nothrow) Impl(*sockets, config));
  if (impl == nullptr || !impl->has_memory()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for the queues of ",
                 config.max_connections, " connections");
  }
  return GnsSocket(std::move(impl));
}

GnsSocket::GnsSocket(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
GnsSocket::GnsSocket(GnsSocket&&) noexcept = default;
GnsSocket& GnsSocket::operator=(GnsSocket&&) noexcept = default;
GnsSocket::~GnsSocket() = default;

Result<void> GnsSocket::listen(std::uint16_t port) noexcept {
  // The library falls back to IPv4 where there is no IPv6.
  return listen(Address::from_ipv6({}, port));
}

Result<void> GnsSocket::listen(const Address& local) noexcept {
  return impl_->listener.listen(local);
}

Result<void> GnsSocket::listen_p2p() noexcept {
  return impl_->listener.listen_p2p(impl_->context.config.virtual_port);
}

Result<void> GnsSocket::connect(const Address& remote) noexcept {
  if (remote.id() == 0 && (!detail::fits_steam_ip(remote) || remote.port() == 0)) {
    return Error(ErrorCode::invalid_address,
                 "connecting needs a Steam id, or an IP address with a port and no zone");
  }
  if (const GnsState state = status(remote).state;
      state == GnsState::connecting || state == GnsState::open) {
    return {};
  }
  GnsPlace* place = impl_->claim(remote, Origin::made);
  if (place == nullptr) {
    return impl_->no_place();
  }
  impl_->dial(*place);
  if (!place->connection.is_attached()) {
    return Error(ErrorCode::system_error, "GameNetworkingSockets refused to start a connection",
                 remote.id() != 0 ? "; one by Steam id needs Steam, or signalling of your own"
                                  : "; its debug output says why");
  }
  place->redials = impl_->context.config.reconnect_delay > Duration::zero();
  return {};
}

std::optional<Address> GnsSocket::next_accepted() noexcept {
  for (GnsPlace& place : impl_->places) {
    if (!std::exchange(place.announced, true)) {
      return place.address;
    }
  }
  return std::nullopt;
}

Result<void> GnsSocket::share(std::uint32_t connection, const Address& address) noexcept {
  if (address.kind() == Address::Kind::none) {
    return Error(ErrorCode::invalid_address, "a shared connection needs an address of your choice");
  }
  SteamNetConnectionRealTimeLaneStatus_t lane{};
  const EResult result = detail::read_lane(impl_->context, connection, lane);
  if (result == k_EResultInvalidParam) {
    // The library takes all lanes from a connection that has closed.
    return Error(ErrorCode::invalid_config, "the connection has closed, or lacks lane ",
                 impl_->context.config.lane, "; add a lane with ConfigureConnectionLanes");
  }
  if (result != k_EResultOK) {
    return Error(ErrorCode::invalid_argument, "there is no connection with the handle ",
                 connection);
  }
  if (const GnsPlace* known = impl_->find(connection)) {
    return known->address == address
               ? Result<void>()
               : Error(ErrorCode::invalid_state, "the connection already has another address");
  }
  GnsPlace* place = impl_->claim(address, Origin::shared);
  if (place == nullptr) {
    return impl_->no_place();
  }
  place->connection.attach(connection, GnsConnection::Owner::game);
  return {};
}

bool GnsSocket::take(SteamNetworkingMessage_t* message) noexcept {
  if (message == nullptr || message->m_idxLane != impl_->context.config.lane) {
    return false;
  }
  GnsMessage owned(message);
  GnsPlace* place = impl_->find(message->m_conn);
  if (!is_datagram_size(message->GetSize())) {
    impl_->context.stats.bad_sizes += message->GetSize() == 0 ? 0U : 1U;
  } else if (place == nullptr || place->origin != Origin::shared) {
    ++impl_->context.stats.unread;
  } else {
    place->connection.hold(std::move(owned));
  }
  return true;
}

void GnsSocket::close(const Address& remote) noexcept {
  if (GnsPlace* place = impl_->find(remote)) {
    place->connection.close("the game closed the connection");
    place->redials = false;
  }
}

void GnsSocket::poll() noexcept {
  impl_->receive(256, nullptr);
}

GnsStatus GnsSocket::status(const Address& remote) const noexcept {
  const GnsPlace* place = impl_->find(remote);
  return place != nullptr ? place->connection.status() : GnsStatus{};
}

Address GnsSocket::local_address() const noexcept {
  return impl_->listener.local_address();
}

GnsStats GnsSocket::stats() const noexcept {
  GnsStats stats = impl_->context.stats;
  stats.refused = impl_->listener.refused();
  return stats;
}

void GnsSocket::send_to(const Address& to, Bytes datagram) noexcept {
  GnsPlace* place = impl_->find(to);
  if (!is_datagram_size(datagram.size())) {
    ++impl_->context.stats.bad_sizes;
  } else if (place == nullptr) {
    ++impl_->context.stats.not_connected;
  } else {
    place->answered = true;
    place->connection.send(datagram);
  }
}

void GnsSocket::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  impl_->receive(max_attempts, &sink);
}

std::size_t GnsSocket::max_datagram_size(const Address& to) const noexcept {
  const GnsPlace* place = impl_->find(to);
  return place != nullptr ? place->connection.max_unfragmented() : default_max_datagram_size;
}

Result<void> GnsSocket::send_status(const Address& to) const noexcept {
  const GnsPlace* place = impl_->find(to);
  return place != nullptr
             ? place->connection.send_status()
             : Error(ErrorCode::invalid_address, "there is no connection to that address");
}

TransportStats GnsSocket::transport_stats(const Address& to) const noexcept {
  const GnsPlace* place = impl_->find(to);
  return place != nullptr ? place->connection.transport_stats() : TransportStats{};
}

}  // namespace rollback
