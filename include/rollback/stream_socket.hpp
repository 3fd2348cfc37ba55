#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <rollback/address.hpp>
#include <rollback/clock.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>
#include <rollback/types.hpp>

namespace rollback {

/// The capacities and timers of a StreamSocket. Its memory is taken at creation.
struct StreamConfig {
  const Clock* clock = nullptr;         ///< Null: the steady clock. It must outlive the socket.
  std::size_t max_connections = 64;     ///< Made and accepted together: 1 to 256.
  std::size_t send_queue_size = 32768;  ///< Bytes for each connection: 4,100 to 16 MiB.
  Duration connect_timeout = std::chrono::seconds(5);  ///< For one attempt.
  /// From a close to the next attempt, for addresses given to `connect`. Zero: never reconnect.
  Duration reconnect_delay = std::chrono::milliseconds(500);
  /// An accepted connection keeps its place against newcomers while datagrams have gone both ways
  /// within this time.
  Duration idle_after = std::chrono::seconds(10);
};

/// Where a connection stands.
enum class StreamState {
  unknown,     ///< There is none, or it was closed or idle and a newcomer took its place.
  connecting,  ///< Datagrams are queued meanwhile.
  open,        ///< Datagrams flow.
  closed,      ///< Datagrams are dropped. A reconnection may follow.
};

/// Why a connection closed.
enum class StreamCloseReason {
  none,            ///< It has not.
  closed_here,     ///< By StreamSocket::close.
  closed_by_peer,  ///< The other side closed or reset it, perhaps for being full.
  connect_failed,  ///< Nobody listens there, or there is no route.
  timed_out,       ///< No answer within StreamConfig::connect_timeout.
  network_error,   ///< The operating system gave up on it.
  bad_frame,       ///< A length of 0 or above the capacity, or an end within a datagram.
  rejected,        ///< A session or the envelope called `reject`.
};

/// A phrase for a log, such as "the other side closed the connection".
[[nodiscard]] std::string_view describe(StreamCloseReason reason) noexcept;

/// One connection of a StreamSocket.
struct StreamStatus {
  StreamState state = StreamState::unknown;                ///< Now.
  StreamCloseReason last_close = StreamCloseReason::none;  ///< Kept through a reconnection.
  std::size_t queued = 0;  ///< Bytes that the operating system has not taken yet.
};

/// Totals for a StreamSocket since creation.
struct StreamStats {
  std::uint64_t sent = 0;           ///< Datagrams queued.
  std::uint64_t received = 0;       ///< Datagrams read.
  std::uint64_t queue_full = 0;     ///< Sends dropped, whole, for want of room.
  std::uint64_t not_connected = 0;  ///< Sends dropped for want of a connection.
  std::uint64_t bad_sizes = 0;      ///< Sends dropped as empty or above StreamSocket::capacity.
  std::uint64_t opened = 0;         ///< Connections made or accepted.
  std::uint64_t refused = 0;        ///< Newcomers turned away.
  std::uint64_t evicted = 0;        ///< Idle connections closed to make room.
  std::uint64_t bad_frames = 0;     ///< Connections closed for a framing error.
  std::uint64_t rejected = 0;       ///< Connections closed by `reject`.
};

/// Datagrams over TCP, for networks that block UDP; in the library rollback::udp. It is movable.
/// It starts no thread, and after creation it never blocks or allocates.
class StreamSocket final : public NonBlockingSocket {
public:
  /// The most bytes in a datagram that it sends or delivers.
  static constexpr std::size_t capacity = 4096;

  /// A socket that only connects.
  static Result<StreamSocket> create(const StreamConfig& config = {});

  /// A socket that also accepts, on all interfaces, IPv4 and IPv6. Port 0 picks a free one.
  static Result<StreamSocket> listen(std::uint16_t port, const StreamConfig& config = {});

  /// A socket that also accepts, at one address.
  static Result<StreamSocket> listen(const Address& local, const StreamConfig& config = {});

  /// @cond
  StreamSocket(StreamSocket&&) noexcept;
  StreamSocket& operator=(StreamSocket&&) noexcept;
  ~StreamSocket() override;
  /// @endcond

  /// Starts to connect, unless that is under way or done; `status` tells how it goes. `remote`
  /// stays the peer's address through reconnections.
  Result<void> connect(const Address& remote) noexcept;

  /// Hands what is queued to the operating system, closes the connection, and stops reconnecting.
  void close(const Address& remote) noexcept;

  /// The address of each accepted connection, once. A guest that reconnects has a new one.
  [[nodiscard]] std::optional<Address> next_accepted() noexcept;

  /// Connects, accepts and sends while nothing else reads the socket. Datagrams that arrive
  /// meanwhile are dropped.
  void poll() noexcept;

  /// The connection to `remote`.
  [[nodiscard]] StreamStatus status(const Address& remote) const noexcept;

  /// Where it listens, with the port that the system picked; no address if it does not.
  [[nodiscard]] Address local_address() const noexcept;

  /// Totals since creation.
  [[nodiscard]] StreamStats stats() const noexcept;

  void send_to(const Address& to, Bytes datagram) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
  void flush() noexcept override;
  void reject(const Address& from) noexcept override;
  [[nodiscard]] bool is_own_address(const Address& address) const noexcept override;
  [[nodiscard]] TransportStats transport_stats(const Address& to) const noexcept override;

private:
  class Impl;
  explicit StreamSocket(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rollback
