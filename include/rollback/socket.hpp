#pragma once

#include <cstddef>
#include <optional>

#include <rollback/address.hpp>
#include <rollback/result.hpp>
#include <rollback/types.hpp>

namespace rollback {

/// Receives datagrams from NonBlockingSocket::receive.
class DatagramSink {
public:
  virtual ~DatagramSink() = default;

  /// Takes one datagram. The bytes live for this call only. It may call `send_to`,
  /// `flush` and `reject` on the socket.
  virtual void deliver(const Address& from, Bytes datagram) noexcept = 0;

  /// Takes bulk data that a socket split, once it is whole. What fitted one datagram, or passed a
  /// wrapper that does not forward this method, goes to deliver().
  virtual void deliver_bulk(const Address& from, Bytes bulk) noexcept { deliver(from, bulk); }
};

/// What a transport's own library has measured on one connection. A figure that it does not know is
/// empty. The session's own figures, on any transport, are in PeerStats.
struct TransportStats {
  std::optional<Duration> round_trip{};       ///< Smoothed.
  std::optional<double> loss{};               ///< The share of our packets that was lost, 0 to 1.
  std::optional<std::size_t> queued_bytes{};  ///< Accepted for sending, but not yet sent.
};

/// Moves whole datagrams and never blocks. A custom transport implements the first two methods;
/// a wrapper around another socket forwards the next three too. One session reads a socket at a
/// time.
class NonBlockingSocket {
public:
  /// A size that crosses practically every internet path unfragmented.
  static constexpr std::size_t default_max_datagram_size = 1200;

  virtual ~NonBlockingSocket() = default;

  /// Sends one datagram, or drops it. Loss, duplication and reordering are all tolerated.
  virtual void send_to(const Address& to, Bytes datagram) noexcept = 0;

  /// Hands waiting datagrams to `sink`, and runs the socket's timers. It reads at most
  /// `max_attempts` times; errors and rejected datagrams count too.
  virtual void receive(std::size_t max_attempts, DatagramSink& sink) noexcept = 0;

  /// The most bytes that one datagram to `to` should hold, after any wrapper's overhead.
  [[nodiscard]] virtual std::size_t max_datagram_size(const Address& /*to*/) const noexcept {
    return default_max_datagram_size;
  }

  /// Called after each batch of sends, for transports that queue.
  virtual void flush() noexcept {}

  /// Reports that bad bytes came from an address. A stream closes; UDP does nothing.
  virtual void reject(const Address& /*from*/) noexcept {}

  /// The most bytes that send_bulk() takes. It is 0 unless the socket can split them, as
  /// ChannelSocket does.
  [[nodiscard]] virtual std::size_t max_bulk_size(const Address& /*to*/) const noexcept {
    return 0;
  }

  /// Whether `address` is known to be this socket's own, which a session refuses as a spectator's.
  /// A wrapper that keeps the inner socket's addresses forwards it.
  [[nodiscard]] virtual bool is_own_address(const Address& /*address*/) const noexcept {
    return false;
  }

  /// An error if the last datagram to `to` did not leave this machine: there is no route, say. Ask
  /// it to explain a silence. Success does not mean that anything arrived.
  virtual Result<void> send_status(const Address& /*to*/) const noexcept { return {}; }

  /// Sends up to max_bulk_size() bytes that may not fit a datagram, such as a hot-join snapshot.
  /// The session repeats the call until it has an answer, so skip what is still on its way.
  virtual void send_bulk(const Address& to, Bytes bulk) noexcept { send_to(to, bulk); }

  /// The transport's figures for the connection that carries datagrams to `to`. Through a relay,
  /// that is the connection to the relay. A wrapper forwards it.
  [[nodiscard]] virtual TransportStats transport_stats(const Address& /*to*/) const noexcept {
    return {};
  }

  /// Whether the machine at `address` may watch without add_spectator(), while the session has a
  /// place. Say yes only for an address that is authenticated, as a Room's members are.
  [[nodiscard]] virtual bool may_watch(const Address& /*address*/) const noexcept { return false; }
};

}  // namespace rollback
