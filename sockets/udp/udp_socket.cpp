#include <algorithm>
#include <chrono>
#include <new>
#include <utility>

#include <rollback/udp_socket.hpp>

#include "sockets/udp/udp_port.hpp"
#include "src/basics/allocated.hpp"
#include "src/basics/checks.hpp"

namespace rollback {

struct UdpSocket::Impl final : detail::UdpPort, detail::Allocated {
  using UdpPort::UdpPort;

  static Result<UdpSocket> bind(const Address& local, std::size_t peer_capacity,
                                const detail::BufferSizes& buffers) {
    std::unique_ptr<Impl> impl(new (std::nothrow) Impl(peer_capacity));
    if (impl == nullptr) {
      return detail::no_memory_for_udp();
    }
    if (const Result<void> opened = impl->open(local, buffers); !opened) {
      return opened.error();
    }
    return UdpSocket(std::move(impl));
  }
};

Result<UdpSocket> UdpSocket::bind(std::uint16_t port) {
  Result<UdpSocket> both = bind(Address::from_ipv6({}, port));
  if (both || both.error().code() == ErrorCode::address_in_use) {
    return both;
  }
  // Systems without IPv6 fail in several ways, and any other cause will show again.
  return bind(Address::from_ipv4({}, port));
}

Result<UdpSocket> UdpSocket::bind(const Address& local) {
  return Impl::bind(local, Impl::default_peer_capacity, {});
}

Result<UdpSocket> UdpSocket::bind_server(const Address& local, std::size_t max_peers) {
  if (const Result<void> checked =
          detail::check_range("max_peers", max_peers, 1, 262144, ErrorCode::invalid_argument);
      !checked) {
    return checked.error();
  }
  // With room to spare, peers do not push each other out.
  return Impl::bind(local, std::max(4 * max_peers, Impl::default_peer_capacity),
                    {.receive = 8 << 20, .send = 8 << 20, .batched = true});
}

UdpSocket::UdpSocket(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
UdpSocket::UdpSocket(UdpSocket&&) noexcept = default;
UdpSocket& UdpSocket::operator=(UdpSocket&&) noexcept = default;
UdpSocket::~UdpSocket() = default;

Address UdpSocket::local_address() const noexcept {
  return impl_->local_address();
}

UdpStats UdpSocket::stats() const noexcept {
  return impl_->stats();
}

bool UdpSocket::is_own_address(const Address& address) const noexcept {
  return detail::is_spelling_of(address, impl_->local_address());
}

void UdpSocket::wait(Duration timeout) noexcept {
  impl_->wait(std::chrono::ceil<std::chrono::milliseconds>(
      std::clamp<Duration>(timeout, Duration::zero(), std::chrono::minutes(1))));
}

std::intptr_t UdpSocket::native_handle() noexcept {
  return impl_->native_handle();
}

void UdpSocket::flush() noexcept {
  impl_->flush();
}

void UdpSocket::send_to(const Address& to, Bytes datagram) noexcept {
  impl_->send_to(to, datagram);
}

void UdpSocket::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  impl_->receive(max_attempts, sink);
}

Result<void> UdpSocket::send_status(const Address& to) const noexcept {
  return impl_->send_status(to);
}

}  // namespace rollback
