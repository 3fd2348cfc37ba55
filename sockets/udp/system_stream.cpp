#include "sockets/udp/system_stream.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "sockets/udp/endpoints.hpp"
#include "sockets/udp/system_socket.hpp"

#ifdef _WIN32
#include <mstcpip.h>
#else
#include <fcntl.h>
#endif

namespace rollback::detail {
namespace {

// asio's portability layer, not its socket class: that waits in `connect` even when non-blocking,
// and on Windows allocates for each connection. This layer also suppresses SIGPIPE.
namespace ops = asio::detail::socket_ops;
using Handle = asio::detail::socket_type;
using Outcome = SystemStream::Outcome;

// Short, so that a real peer is never far behind a crowd of idle ones.
constexpr int listen_backlog = 128;

Handle native(std::intptr_t handle) noexcept {
  return static_cast<Handle>(handle);
}

bool set_option(Handle handle, int level, int name, int value) noexcept {
  ops::state_type state = 0;
  asio::error_code error;
  return ops::setsockopt(handle, state, level, name, &value, sizeof(value), error) == 0;
}

bool make_private_and_non_blocking(Handle handle, asio::error_code& error) noexcept {
  // A child process must not keep the connection or the port.
#ifdef _WIN32
  SetHandleInformation(reinterpret_cast<HANDLE>(handle), HANDLE_FLAG_INHERIT, 0);
#else
  fcntl(handle, F_SETFD, FD_CLOEXEC);
#endif
  ops::state_type state = 0;
  return ops::set_user_non_blocking(handle, state, true, error);
}

bool prepare_connection(Handle handle, std::size_t send_buffer_size) noexcept {
  // Best effort. Left alone, the system would hide megabytes of stale inputs behind our queue.
  set_option(handle, SOL_SOCKET, SO_SNDBUF, static_cast<int>(send_buffer_size));
  asio::error_code error;
  return make_private_and_non_blocking(handle, error) &&
         set_option(handle, IPPROTO_TCP, TCP_NODELAY, 1);
}

Outcome outcome_of(const asio::error_code& error) noexcept {
  if (error == asio::error::would_block || error == asio::error::try_again ||
      error == asio::error::interrupted || error == asio::error::no_buffer_space) {
    return Outcome::not_yet;
  }
  const bool by_peer = error == asio::error::connection_reset ||
                       error == asio::error::connection_aborted ||
                       error == asio::error::broken_pipe;
  return by_peer ? Outcome::ended : Outcome::failed;
}

std::intptr_t open_handle(const Udp::endpoint& endpoint, asio::error_code& error) noexcept {
  start_networking();
  return static_cast<std::intptr_t>(
      ops::socket(endpoint.protocol().family(), SOCK_STREAM, IPPROTO_TCP, error));
}

// TCP does not count losses, but it resends each one.
[[maybe_unused]] double resent_share(std::uint64_t resent, std::uint64_t sent) noexcept {
  return sent == 0 ? 0 : std::min(1.0, static_cast<double>(resent) / static_cast<double>(sent));
}

}  // namespace

Result<SystemStream> SystemStream::listen(const Address& local) {
  const Udp::endpoint endpoint = to_endpoint(local, local.kind());
  asio::error_code error;
  SystemStream stream(open_handle(endpoint, error));
  if (!stream.is_open()) {
    return bind_error("TCP", local, error);
  }
  const Handle handle = native(stream.handle_);
#ifdef _WIN32
  // Without this, another program could bind the same port and take our guests.
  set_option(handle, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, 1);
#else
  // Without this, a restarted host would wait for its old connections to expire.
  set_option(handle, SOL_SOCKET, SO_REUSEADDR, 1);
#endif
  if (local.kind() == Address::Kind::ipv6 &&
      !set_option(handle, IPPROTO_IPV6, IPV6_V6ONLY, is_dual_stack(local) ? 0 : 1)) {
    return Error(ErrorCode::system_error, "cannot choose the IP families of ", local.to_string());
  }
  if (!make_private_and_non_blocking(handle, error) ||
      ops::bind(handle, endpoint.data(), endpoint.size(), error) != 0 ||
      ops::listen(handle, listen_backlog, error) != 0) {
    return bind_error("TCP", local, error);
  }
  return stream;
}

SystemStream SystemStream::connect(const Address& remote, std::size_t send_buffer_size) noexcept {
  const Udp::endpoint endpoint = to_endpoint(remote, remote.kind());
  asio::error_code error;
  SystemStream stream(open_handle(endpoint, error));
  if (!stream.is_open() || !prepare_connection(native(stream.handle_), send_buffer_size)) {
    return {};
  }
  if (ops::connect(native(stream.handle_), endpoint.data(), endpoint.size(), error) != 0 &&
      error != asio::error::in_progress && error != asio::error::would_block) {
    return {};
  }
  return stream;
}

SystemStream SystemStream::accept(Address& remote, std::size_t send_buffer_size) noexcept {
  Udp::endpoint endpoint;
  std::size_t size = endpoint.capacity();
  asio::error_code error;
  SystemStream stream(
      static_cast<std::intptr_t>(ops::accept(native(handle_), endpoint.data(), &size, error)));
  if (!stream.is_open() || !prepare_connection(native(stream.handle_), send_buffer_size)) {
    return {};
  }
  remote = to_address(endpoint);
  return stream;
}

Address SystemStream::local_address() const noexcept {
  Udp::endpoint endpoint;
  std::size_t size = endpoint.capacity();
  asio::error_code error;
  return ops::getsockname(native(handle_), endpoint.data(), &size, error) == 0
             ? to_address(endpoint)
             : Address();
}

TransportStats SystemStream::stats() const noexcept {
#ifdef __linux__
  // The kernel's tcp_info, as 32-bit words. It only grows, and glibc declares too little of it.
  constexpr std::size_t round_trip = 17;
  constexpr std::size_t segments_resent = 25;
  constexpr std::size_t bytes_not_sent = 36;
  constexpr std::size_t segments_sent = 39;
  std::array<std::uint32_t, segments_sent + 1> info{};
  socklen_t size = sizeof(info);
  if (getsockopt(native(handle_), IPPROTO_TCP, TCP_INFO, info.data(), &size) == 0 &&
      size == sizeof(info)) {
    return {std::chrono::microseconds(info[round_trip]),
            resent_share(info[segments_resent], info[segments_sent]), info[bytes_not_sent]};
  }
#elif defined(SIO_TCP_INFO) && defined(NTDDI_WIN10_RS2) && NTDDI_VERSION >= NTDDI_WIN10_RS2
  DWORD version = 0;
  DWORD size = 0;
  TCP_INFO_v0 info{};
  if (WSAIoctl(native(handle_), SIO_TCP_INFO, &version, sizeof(version), &info, sizeof(info), &size,
               nullptr, nullptr) == 0) {
    return {std::chrono::microseconds(info.RttUs), resent_share(info.BytesRetrans, info.BytesOut)};
  }
#endif
  return {};
}

SystemStream::Outcome SystemStream::finish_connecting() noexcept {
  asio::error_code error;
  if (!ops::non_blocking_connect(native(handle_), error)) {
    return Outcome::not_yet;
  }
  return error ? Outcome::failed : Outcome::done;
}

SystemStream::Transfer SystemStream::read(std::span<std::byte> buffer) noexcept {
  asio::error_code error;
  const auto size = ops::recv1(native(handle_), buffer.data(), buffer.size(), 0, error);
  if (size > 0) {
    return {Outcome::done, static_cast<std::size_t>(size)};
  }
  return {size == 0 ? Outcome::ended : outcome_of(error)};
}

SystemStream::Transfer SystemStream::write(Bytes bytes) noexcept {
  asio::error_code error;
  const auto size = ops::send1(native(handle_), bytes.data(), bytes.size(), 0, error);
  return size >= 0 ? Transfer{Outcome::done, static_cast<std::size_t>(size)}
                   : Transfer{outcome_of(error)};
}

void SystemStream::close() noexcept {
  if (is_open()) {
    ops::state_type state = 0;
    asio::error_code ignored;
    ops::close(native(std::exchange(handle_, none)), state, true, ignored);
  }
}

}  // namespace rollback::detail
