#include "sockets/udp/udp_port.hpp"

#include <utility>

#include <rollback/clock.hpp>

#include "src/basics/seed.hpp"

namespace rollback::detail {
namespace {

std::string_view family_name(const Address& address) noexcept {
  return address.kind() == Address::Kind::ipv4 ? "IPv4" : "IPv6";
}

}  // namespace

UdpPort::UdpPort(std::size_t peer_capacity) : peers_(peer_capacity, seed_from({}, {})) {}

Result<void> UdpPort::open(const Address& local, const BufferSizes& buffers) {
  if (local.ip().empty()) {
    return Error(ErrorCode::invalid_address, "cannot bind ", local.to_string(),
                 ": UDP needs an IP address and a port");
  }
  if (!peers_.has_memory()) {
    return no_memory_for_udp();
  }
  Result<std::unique_ptr<SystemSocket>> system = open_system_socket(local, buffers);
  if (!system) {
    return system.error();
  }
  system_ = std::move(*system);
  local_ = system_->local_address();
  batched_ = system_->is_batched();
  return {};
}

bool UdpPort::reaches(const Address& to) const noexcept {
  return !to.ip().empty() && to.port() != 0 &&
         (to.kind() == local_.kind() || is_dual_stack(local_));
}

void UdpPort::send_to(const Address& to, Bytes datagram) noexcept {
  if (!reaches(to)) {
    ++stats_.bad_addresses;
    return;
  }
  if (datagram.size() > UdpSocket::capacity) {
    ++stats_.oversize;
    return;
  }
  if (batched_) {
    send_batched(to, datagram);
    return;
  }
  const Duration now = steady_clock().now();
  RecentPeer& peer = peers_.use(to, now);
  const Address from = peer.on_send(now);
  peer.last_send = system_->send(to, datagram, from);
  if (!peer.last_send && from != Address() && peer.last_send.outcome != Sending::Outcome::full) {
    // The address that was called is ours no longer, or was a broadcast.
    peer.forget_called();
    peer.last_send = system_->send(to, datagram);
  }
  ++(peer.last_send ? stats_.sent : stats_.send_errors);
}

void UdpPort::send_batched(const Address& to, Bytes datagram) noexcept {
  const Address from = heard_at_ ? peers_.use(to, *heard_at_).on_send(*heard_at_) : Address();
  system_->send(to, datagram, from);
  ++stats_.sent;
}

void UdpPort::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  bool has_time = false;
  const auto read = [&] {
    const Reading reading = system_->read();
    if (reading.called != Address()) {
      if (!std::exchange(has_time, true)) {
        heard_at_ = steady_clock().now();
      }
      peers_.use(reading.from, *heard_at_).on_heard(reading.called);
    }
    return reading;
  };
  drain(read, max_attempts, sink, stats_);
}

void UdpPort::flush() noexcept {
  const std::size_t refused = system_->flush();
  stats_.sent -= refused;
  stats_.send_errors += refused;
}

Result<void> UdpPort::send_status(const Address& to) const noexcept {
  if (to.ip().empty() || to.port() == 0) {
    return Error(ErrorCode::invalid_address, "UDP needs an IP address and a port other than 0");
  }
  if (!reaches(to)) {
    return Error(ErrorCode::invalid_address, "the address is ", family_name(to),
                 ", but the socket is bound for ", family_name(local_), " only");
  }
  const RecentPeer* peer = peers_.find(to);
  const Sending last = peer != nullptr ? peer->last_send : Sending();
  switch (last.outcome) {
    case Sending::Outcome::sent:
      return {};
    case Sending::Outcome::no_route:
      return Error(ErrorCode::system_error, "this machine has no route to that ", family_name(to),
                   " address; check its network connection");
    case Sending::Outcome::forbidden:
      return Error(ErrorCode::system_error,
                   "this machine forbids sending to that address; check its firewall");
    case Sending::Outcome::full:
      return Error(ErrorCode::system_error, "this machine's send buffer is full");
    case Sending::Outcome::failed:
      break;
  }
  return Error(ErrorCode::system_error, "this machine refused the datagram with system error ",
               last.error_number);
}

}  // namespace rollback::detail
