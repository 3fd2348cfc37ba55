// macOS hides IPV6_RECVPKTINFO without it.
#define __APPLE_USE_RFC_3542  // NOLINT(bugprone-reserved-identifier)

#include "sockets/udp/system_socket.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>
#include <new>
#include <string>
#include <utility>

#include "sockets/udp/endpoints.hpp"
#include "sockets/udp/packet_info.hpp"
#include "src/basics/allocated.hpp"

#ifdef __linux__
#include "sockets/udp/datagram_batches.hpp"
#endif

#ifndef _WIN32
#include <fcntl.h>
#include <net/if.h>
#include <poll.h>
#include <unistd.h>
#endif

namespace rollback::detail {
namespace {

#ifdef _WIN32
// Room for any datagram. asio hides Winsock's error for one that does not fit, and then returns a
// size that Winsock has not set.
constexpr std::size_t read_buffer_size = 65536;

void set_platform_options(Udp::socket& socket, bool shared) noexcept {
  const SOCKET handle = socket.native_handle();
  // Unless it is exclusive, another program could bind the same port and take our datagrams.
  const BOOL on = TRUE;
  setsockopt(handle, SOL_SOCKET, shared ? SO_REUSEADDR : SO_EXCLUSIVEADDRUSE,
             reinterpret_cast<const char*>(&on), sizeof(on));
  // A child process must not keep the port.
  SetHandleInformation(reinterpret_cast<HANDLE>(handle), HANDLE_FLAG_INHERIT, 0);
  // By default, an ICMP error about one peer fails a later read. Not every SDK has the names
  // SIO_UDP_CONNRESET and SIO_UDP_NETRESET. If these calls fail, drain() still copes.
  constexpr DWORD udp_connreset = IOC_IN | IOC_VENDOR | 12;
  constexpr DWORD udp_netreset = IOC_IN | IOC_VENDOR | 15;
  for (const DWORD code : {udp_connreset, udp_netreset}) {
    BOOL report = FALSE;
    DWORD returned = 0;
    WSAIoctl(handle, code, &report, sizeof(report), nullptr, 0, &returned, nullptr, nullptr);
  }
}
#else
// The system cuts a long datagram silently; the spare byte gives that away.
constexpr std::size_t read_buffer_size = UdpSocket::capacity + 1;

void set_platform_options(Udp::socket& socket, bool shared) noexcept {
  if (shared) {
#ifdef __linux__
    constexpr int sharing = SO_REUSEADDR;
#else
    constexpr int sharing = SO_REUSEPORT;
#endif
    const int on = 1;
    setsockopt(socket.native_handle(), SOL_SOCKET, sharing, &on, sizeof(on));
  }
  // A child process must not keep the port.
  fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
}
#endif

// The constructors of asio's context and services report failure only by throwing.
template <class Action>
auto catching(const Action& action) -> decltype(action()) {
#ifdef ASIO_NO_EXCEPTIONS
  return action();
#else
  try {
    return action();
  } catch (const std::bad_alloc&) {
    return Error(ErrorCode::out_of_memory, "there is no memory to start networking");
  } catch (const std::exception& failure) {
    return Error(ErrorCode::system_error, "cannot start networking: ", failure.what());
  }
#endif
}

Sending sending_of(const asio::error_code& error) noexcept {
  namespace errors = asio::error;
  const auto outcome = [&] {
    if (error == errors::network_unreachable || error == errors::host_unreachable ||
        error == errors::network_down || is_address_unavailable(error)) {
      return Sending::Outcome::no_route;
    }
    if (error == errors::access_denied || error == errors::no_permission) {
      return Sending::Outcome::forbidden;
    }
    const bool full = error == errors::would_block || error == errors::try_again ||
                      error == errors::no_buffer_space;
    return full ? Sending::Outcome::full : Sending::Outcome::failed;
  };
  return error ? Sending{outcome(), error.value()} : Sending();
}

bool is_self_assigned(const Address& address) noexcept {
  return address.kind() == Address::Kind::ipv4 && address.ip()[0] == 169 && address.ip()[1] == 254;
}

// The address that the system would send to `remote` from, or none if it has no route. Connecting a
// UDP socket sends nothing. asio's socket would need a context, which allocates.
Address source_for(const Address& remote) noexcept {
  Udp::endpoint endpoint = to_endpoint(remote, remote.kind());
  endpoint.port(std::max<std::uint16_t>(remote.port(), 1));
  auto size = static_cast<socklen_t>(endpoint.size());
  const auto probe = socket(endpoint.protocol().family(), SOCK_DGRAM, 0);
  if (probe == asio::detail::invalid_socket) {
    return {};
  }
  const bool found =
      connect(probe, endpoint.data(), size) == 0 && getsockname(probe, endpoint.data(), &size) == 0;
#ifdef _WIN32
  closesocket(probe);
#else
  close(probe);
#endif
  endpoint.port(remote.port());
  return found ? to_address(endpoint) : Address();
}

// A machine whose network has no IPv4 gives itself a 169.254 address, which reaches only its
// neighbours.
bool has_route(const Address& remote) noexcept {
  const Address source = source_for(remote);
  return source != Address() && (!is_self_assigned(source) || is_self_assigned(remote));
}

class AsioSocket final : public SystemSocket, public Allocated {
public:
  asio::error_code open(const Address& local, const BufferSizes& buffers) {
    const Udp::endpoint endpoint = to_endpoint(local, local.kind());
    asio::error_code error;
    socket_.open(endpoint.protocol(), error);
    if (!error && local.kind() == Address::Kind::ipv6) {
      socket_.set_option(asio::ip::v6_only(buffers.for_beacons || !is_dual_stack(local)), error);
    } else if (!error && buffers.for_beacons) {
      socket_.set_option(Udp::socket::broadcast(true), error);
    }
    if (!error) {
      set_platform_options(socket_, buffers.for_beacons);
      grow<Udp::socket::receive_buffer_size>(buffers.receive);
      grow<Udp::socket::send_buffer_size>(buffers.send);
      const bool wildcard = endpoint.address().is_unspecified();
      has_packet_info_ = wildcard && packet_info_.enable(socket_, local.kind());
      socket_.non_blocking(true, error);
    }
    if (!error) {
      socket_.bind(endpoint, error);
    }
    if (!error) {
      local_ = to_address(socket_.local_endpoint(error));
    }
#ifdef __linux__
    if (!error && buffers.batched) {
      batches_.reset(new (std::nothrow) DatagramBatches(socket_.native_handle(), local_));
      error = batches_ != nullptr ? error : asio::error::no_memory;
    }
#endif
    return error;
  }

  [[nodiscard]] Address local_address() const noexcept override { return local_; }

  Sending send(const Address& to, Bytes datagram, const Address& from) noexcept override {
    const Udp::endpoint remote = to_endpoint(to, local_.kind());
#ifdef __linux__
    if (batches_ != nullptr) {
      batches_->queue(remote, datagram, from);
      return {};
    }
#endif
    if (from != Address()) {
      return sending_of(packet_info_.send(datagram, remote, from));
    }
    asio::error_code error;
    socket_.send_to(asio::const_buffer(datagram.data(), datagram.size()), remote, 0, error);
    return sending_of(error);
  }

  [[nodiscard]] bool is_batched() const noexcept override {
#ifdef __linux__
    return batches_ != nullptr;
#else
    return false;
#endif
  }

  std::size_t flush() noexcept override {
#ifdef __linux__
    if (batches_ != nullptr) {
      return batches_->flush();
    }
#endif
    return 0;
  }

  void set_membership(const Address& group, bool member) noexcept override {
    ipv6_mreq request{};
    std::memcpy(&request.ipv6mr_multiaddr, group.ip().data(), sizeof(request.ipv6mr_multiaddr));
    request.ipv6mr_interface = group.scope();
    setsockopt(socket_.native_handle(), IPPROTO_IPV6, member ? IPV6_JOIN_GROUP : IPV6_LEAVE_GROUP,
               reinterpret_cast<const char*>(&request), sizeof(request));
  }

  // asio would throw for a sender address longer than sockaddr_in6, which IP never gives.
  // NOLINTNEXTLINE(bugprone-exception-escape)
  Reading read() noexcept override {
#ifdef __linux__
    if (batches_ != nullptr) {
      return batches_->read();
    }
#endif
    Udp::endpoint from = to_endpoint(local_, local_.kind());  // Of the size that will come.
    Address called;
    asio::error_code error;
    const std::size_t size =
        has_packet_info_
            ? packet_info_.receive(buffer_, from, called, error)
            : socket_.receive_from(asio::mutable_buffer(buffer_.data(), buffer_.size()), from, 0,
                                   error);
    if (error == asio::error::would_block || error == asio::error::try_again) {
      return {.outcome = Reading::Outcome::empty};
    }
    if (error == asio::error::message_size || size > UdpSocket::capacity) {
      return {.outcome = Reading::Outcome::oversize};
    }
    if (error) {
      return {.outcome = Reading::Outcome::error};
    }
    return {Reading::Outcome::datagram, to_address(from), Bytes(buffer_).first(size), called};
  }

  [[nodiscard]] std::intptr_t native_handle() noexcept override {
    return static_cast<std::intptr_t>(socket_.native_handle());
  }

  void wait(Duration timeout) noexcept override {
#ifdef __linux__
    if (batches_ != nullptr && batches_->has_unread()) {
      return;
    }
#endif
    pollfd wanted{socket_.native_handle(), POLLIN, 0};
    const auto milliseconds = static_cast<int>(timeout / std::chrono::milliseconds(1));
#ifdef _WIN32
    WSAPoll(&wanted, 1, milliseconds);
#else
    poll(&wanted, 1, milliseconds);
#endif
  }

private:
  // Best effort. Linux quietly grants less than is asked for; macOS refuses.
  template <class BufferSize>
  void grow(int wanted) {
    asio::error_code error;
    BufferSize present;
    socket_.get_option(present, error);
    for (int size = wanted; size > present.value(); size /= 2) {
      socket_.set_option(BufferSize(size), error);
      if (!error) {
        return;
      }
    }
  }

  asio::io_context context_{1};  // Never run: every call is synchronous.
  Udp::socket socket_{context_};
  Address local_;
  PacketInfo packet_info_;
  bool has_packet_info_ = false;
  std::array<std::byte, read_buffer_size> buffer_{};
#ifdef __linux__
  std::unique_ptr<DatagramBatches> batches_;
#endif
};

}  // namespace

Result<std::unique_ptr<SystemSocket>> open_system_socket(const Address& local,
                                                         const BufferSizes& buffers) {
  start_networking();
  return catching([&]() -> Result<std::unique_ptr<SystemSocket>> {
    std::unique_ptr<AsioSocket> socket(new (std::nothrow) AsioSocket());
    if (socket == nullptr) {
      return no_memory_for_udp();
    }
    if (const asio::error_code error = socket->open(local, buffers)) {
      return bind_error("UDP", local, error);
    }
    return std::unique_ptr<SystemSocket>(std::move(socket));
  });
}

bool is_spelling_of(const Address& address, const Address& local) noexcept {
  const Address any_ipv4 = Address::from_ipv4({}, local.port());
  const bool is_ipv4 = address.kind() == Address::Kind::ipv4;
  const bool listens_there = is_dual_stack(local) || (is_ipv4 && local == any_ipv4);
  if (!listens_there || address.ip().empty() || address.port() != local.port()) {
    return address == local;
  }
  return address == local || address == any_ipv4 || (is_ipv4 && address.ip()[0] == 127) ||
         source_for(address) == address;
}

Result<Address> look_up_host(std::string_view host, std::uint16_t port) {
  start_networking();
  return catching([&]() -> Result<Address> {
    asio::io_context context(1);
    asio::error_code error;
    const auto entries = Udp::resolver(context).resolve(std::string(host), std::to_string(port),
                                                        Udp::resolver::numeric_service, error);
    Address best;
    int best_rank = -1;
    for (const auto& entry : entries) {
      const Address address = to_address(entry.endpoint());
      const int rank =
          (has_route(address) ? 2 : 0) + (address.kind() == Address::Kind::ipv4 ? 1 : 0);
      if (rank > best_rank) {
        best = address;
        best_rank = rank;
      }
    }
    if (best == Address()) {
      return Error(ErrorCode::invalid_address, "cannot resolve \"", host, "\": ", error.message());
    }
    return best;
  });
}

Result<std::uint32_t> look_up_interface([[maybe_unused]] std::string_view name) {
#ifdef _WIN32
  return Error(ErrorCode::invalid_address,
               "on Windows the zone after % is an interface number, as ipconfig shows it");
#else
  if (const std::uint32_t index = if_nametoindex(std::string(name).c_str()); index != 0) {
    return index;
  }
  return Error(ErrorCode::invalid_address,
               "this machine has no network interface with the name after %");
#endif
}

}  // namespace rollback::detail
