#include <new>
#include <optional>
#include <utility>

#include <rollback/relay_socket.hpp>

#include "sockets/relay/relay_client.hpp"
#include "sockets/relay/relay_control.hpp"
#include "sockets/relay/relay_tickets.hpp"
#include "src/crypto/primitives.hpp"

namespace rollback {

static_assert(RelaySocket::overhead == detail::relay::header_size);

class RelaySocket::Impl final : public detail::relay::Client {
public:
  using Client::Client;
};

Result<RelaySocket> RelaySocket::create(const RelayConfig& config,
                                        NonBlockingSocket& inner) noexcept {
  if (config.relay.kind() == Address::Kind::none) {
    return Error(ErrorCode::invalid_config, "RelayConfig::relay is not set");
  }
  if (config.relay.kind() != Address::Kind::id && config.relay.port() == 0) {
    return Error(ErrorCode::invalid_config, "RelayConfig::relay needs a port from 1 to 65535");
  }
  if (config.timeout <= Duration::zero() || config.timeout > std::chrono::hours(24)) {
    return Error(ErrorCode::invalid_config,
                 "RelayConfig::timeout must be above 0, and at most 24 hours");
  }
  if (const Result<void> started = detail::start_sodium(); !started) {
    return started.error();
  }
  std::optional<detail::relay::Ticket> ticket;
  if (!config.ticket.empty()) {
    const Result<detail::relay::Ticket> parsed = detail::relay::parse_ticket(config.ticket);
    if (!parsed) {
      return parsed.error();
    }
    ticket = *parsed;
  }
  std::unique_ptr<Impl> impl(new (std::nothrow) Impl(config, ticket, inner));
  if (impl == nullptr) {
    return Error(ErrorCode::out_of_memory, "there is no memory for a relay socket");
  }
  return RelaySocket(std::move(impl));
}

void detail::RelayControl::set_rules(RelaySocket& socket, const relay::Rules& rules) noexcept {
  socket.impl_->set_rules(rules);
}

void detail::RelayControl::add_relay(RelaySocket& socket, const Address& relay) noexcept {
  socket.impl_->add_relay(relay);
}

void detail::RelayControl::set_host(RelaySocket& socket, const KnownHost& host) noexcept {
  socket.impl_->set_host(host);
}

detail::RelayView detail::RelayControl::view(const RelaySocket& socket) noexcept {
  return socket.impl_->view();
}

void detail::RelayControl::withdraw_rules(RelaySocket& socket) noexcept {
  socket.impl_->withdraw_rules();
}

void detail::RelayControl::leave(RelaySocket& socket) noexcept {
  socket.impl_->leave();
}

Address RelaySocket::creator() noexcept {
  return Address::from_id(detail::relay::creator_number);
}

RelaySocket::RelaySocket(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
RelaySocket::RelaySocket(RelaySocket&&) noexcept = default;
RelaySocket& RelaySocket::operator=(RelaySocket&&) noexcept = default;
RelaySocket::~RelaySocket() = default;

Result<RoomState> RelaySocket::status() const noexcept {
  if (impl_->failure) {
    return *impl_->failure;
  }
  return impl_->number != 0 ? RoomState::entered : RoomState::connecting;
}

Address RelaySocket::local_address() const noexcept {
  return impl_->number != 0 ? Address::from_id(impl_->number) : Address();
}

void RelaySocket::poll() noexcept {
  constexpr std::size_t attempts = 256;
  impl_->receive(attempts, nullptr);
}

RelayStats RelaySocket::stats() const noexcept {
  return impl_->stats;
}

bool RelaySocket::is_own_address(const Address& address) const noexcept {
  return impl_->number != 0 && address == local_address();
}

void RelaySocket::send_to(const Address& to, Bytes datagram) noexcept {
  impl_->send(to, datagram);
}

void RelaySocket::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  impl_->receive(max_attempts, &sink);
}

std::size_t RelaySocket::max_datagram_size(const Address& /*to*/) const noexcept {
  return impl_->max_payload();
}

void RelaySocket::flush() noexcept {
  impl_->inner.flush();
}

void RelaySocket::reject(const Address& /*from*/) noexcept {
  impl_->reject();
}

TransportStats RelaySocket::transport_stats(const Address& /*to*/) const noexcept {
  return impl_->inner.transport_stats(impl_->view().relay);
}

Result<void> RelaySocket::send_status(const Address& /*to*/) const noexcept {
  return impl_->send_status();
}

}  // namespace rollback
