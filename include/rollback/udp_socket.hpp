#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include <rollback/address.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>
#include <rollback/types.hpp>

namespace rollback {

/// Totals for a UdpSocket since it was bound. None of these faults harms the socket.
struct UdpStats {
  std::uint64_t sent = 0;            ///< Datagrams that the operating system accepted.
  std::uint64_t received = 0;        ///< Datagrams handed to a sink.
  std::uint64_t send_errors = 0;     ///< Sends refused: a full buffer or no route, say.
  std::uint64_t receive_errors = 0;  ///< Reads that failed, as with a connection reset.
  std::uint64_t oversize = 0;        ///< Datagrams, in or out, above UdpSocket::capacity.
  std::uint64_t bad_addresses = 0;   ///< Sends to an id, to port 0, or to the wrong IP family.
};

/// Plain UDP over IPv4, IPv6 or both; in the library rollback::udp. It is movable. It starts no
/// thread, and once bound it never allocates, and only wait() blocks. It answers a peer from the
/// address that the peer called.
class UdpSocket final : public NonBlockingSocket {
public:
  /// The most bytes in a datagram that it sends or delivers.
  static constexpr std::size_t capacity = 4096;

  /// Binds `port` on all interfaces, for IPv4 and, if the machine has it, IPv6. Port 0 picks a
  /// free one. A port that is taken gives ErrorCode::address_in_use.
  static Result<UdpSocket> bind(std::uint16_t port);

  /// Binds one address, and reaches peers of its IP family only. "[::]" reaches both.
  static Result<UdpSocket> bind(const Address& local);

  /// As bind(), for a server with up to `max_peers` peers, 1 to 262,144. It asks for buffers of
  /// 8 MiB. On Linux it reads and sends in batches: a datagram may wait for flush(), and a send
  /// that fails shows only in stats().
  static Result<UdpSocket> bind_server(const Address& local, std::size_t max_peers);

  /// Looks up "host:port", preferring IPv4 if this machine has a route for it. It also reads all
  /// that Address::parse does, and "[fe80::1%eth0]:7000". It may block for seconds, so call it
  /// before the match or on another thread.
  static Result<Address> resolve(std::string_view host_and_port);

  /// @cond
  UdpSocket(UdpSocket&&) noexcept;
  UdpSocket& operator=(UdpSocket&&) noexcept;
  ~UdpSocket() override;
  /// @endcond

  /// The address that was bound, with the port that the system picked.
  [[nodiscard]] Address local_address() const noexcept;

  /// Totals since it was bound.
  [[nodiscard]] UdpStats stats() const noexcept;

  /// Blocks until there is something to read, for `timeout` or a minute at most. A signal may end
  /// it sooner. It is for a server's loop; a game has its frames to wait for.
  void wait(Duration timeout) noexcept;

  /// The system's descriptor or SOCKET, for a server that waits in a loop of its own. Do not read
  /// or close it. After a receive that used all of its attempts, receive again before waiting.
  [[nodiscard]] std::intptr_t native_handle() noexcept;

  void flush() noexcept override;
  void send_to(const Address& to, Bytes datagram) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
  [[nodiscard]] bool is_own_address(const Address& address) const noexcept override;
  Result<void> send_status(const Address& to) const noexcept override;

private:
  struct Impl;
  explicit UdpSocket(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rollback
