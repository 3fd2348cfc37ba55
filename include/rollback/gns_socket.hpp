#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include <rollback/address.hpp>
#include <rollback/clock.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>
#include <rollback/types.hpp>

/// @cond
class ISteamNetworkingSockets;
struct SteamNetworkingMessage_t;  // NOLINT(readability-identifier-naming)
/// @endcond

namespace rollback {

/// The capacities and timers of a GnsSocket.
struct GnsConfig {
  const Clock* clock = nullptr;      ///< Null: the steady clock. It must outlive the socket.
  std::size_t max_connections = 64;  ///< Made, accepted and shared together: 1 to 256.
  /// The lane that carries the datagrams: 0 to 15, the same on every peer. On a shared connection
  /// the game must not send on it.
  int lane = 1;
  /// Bytes that may wait to be sent on each connection: 4,096 to 256 KiB. More are dropped.
  std::size_t send_queue_size = 16384;
  /// Messages that wait for `receive`, for each shared connection: 1 to 1,024. Beyond it the oldest
  /// is dropped.
  std::size_t max_queued = 128;
  /// From a close to the next attempt, for addresses given to `connect`. Zero: never reconnect.
  Duration reconnect_delay = std::chrono::milliseconds(500);
  int virtual_port = 0;  ///< For connections by Steam id: 0 to 999, the same on every peer.
  /// Once the socket has listened or connected, `receive` and `poll` call RunCallbacks. Turn that
  /// off if the game calls it every frame.
  bool run_callbacks = true;
};

/// Where a connection stands.
enum class GnsState {
  unknown,     ///< There is none, or it was closed or unanswered and a newcomer took its place.
  connecting,  ///< Datagrams are dropped meanwhile.
  open,        ///< Datagrams flow.
  closed,      ///< Datagrams are dropped. A reconnection may follow.
};

/// One connection of a GnsSocket.
struct GnsStatus {
  GnsState state = GnsState::unknown;  ///< Now.
  /// The ESteamNetConnectionEnd of the last close, or 0. It is kept through a reconnection.
  /// GnsSocket::send_status has the cause in words.
  int end_reason = 0;
  /// A trusted certificate, such as Steam's, proves who the peer is. Otherwise use the envelope.
  bool authenticated = false;
};

/// Totals for a GnsSocket since creation.
struct GnsStats {
  std::uint64_t sent = 0;           ///< Datagrams that the library accepted.
  std::uint64_t received = 0;       ///< Datagrams read.
  std::uint64_t queue_full = 0;     ///< Sends dropped for want of room.
  std::uint64_t not_connected = 0;  ///< Sends dropped for want of an open connection.
  std::uint64_t bad_sizes = 0;      ///< Empty sends, and datagrams above GnsSocket::capacity.
  std::uint64_t unread = 0;   ///< Taken, but from a connection not shared or with a full queue.
  std::uint64_t opened = 0;   ///< Connections that became open.
  std::uint64_t refused = 0;  ///< Newcomers turned away.
  std::uint64_t evicted = 0;  ///< Unanswered connections closed to make room.
};

/// Datagrams as unreliable messages over Valve's GameNetworkingSockets or Steamworks; in the
/// library rollback::gns. It makes connections of its own, or shares the game's. It is movable, and
/// never waits for the network, but Valve's library has a thread and allocates for every message.
class GnsSocket final : public NonBlockingSocket {
public:
  /// The most bytes in a datagram that it sends or delivers.
  static constexpr std::size_t capacity = 4096;

  /// A socket with no connections. Destroy it before you shut down the library of `sockets`.
  /// Destroying it waits up to 50 ms for the last datagrams to leave.
  static Result<GnsSocket> create(ISteamNetworkingSockets* sockets,
                                  const GnsConfig& config = {}) noexcept;

  /// @cond
  GnsSocket(GnsSocket&&) noexcept;
  GnsSocket& operator=(GnsSocket&&) noexcept;
  ~GnsSocket() override;
  /// @endcond

  /// Accepts connections on all interfaces, IPv4 and IPv6. Port 0 picks a free one.
  Result<void> listen(std::uint16_t port) noexcept;

  /// Accepts connections at one IP address.
  Result<void> listen(const Address& local) noexcept;

  /// Accepts connections to our Steam id, on GnsConfig::virtual_port. A socket listens only once.
  Result<void> listen_p2p() noexcept;

  /// Starts to connect to an IP address, or to `Address::from_id` of a Steam id, unless that is
  /// under way or done. `remote` stays the peer's address through reconnections.
  Result<void> connect(const Address& remote) noexcept;

  /// The address of each accepted connection, once. It is the guest's Steam id if that is proven,
  /// and then stays the same when the guest reconnects. Otherwise it is new for each connection.
  [[nodiscard]] std::optional<Address> next_accepted() noexcept;

  /// Uses an HSteamNetConnection of the game's, under any address that the game chooses. The game
  /// keeps its callbacks, reads the connection, and closes it. After a reconnection, share the new
  /// connection under the same address. It fails if the connection lacks GnsConfig::lane.
  Result<void> share(std::uint32_t connection, const Address& address) noexcept;

  /// Call it first with every message from a player's connection. True: it came on our lane, and
  /// the socket releases it. False: the message is the game's.
  [[nodiscard]] bool take(SteamNetworkingMessage_t* message) noexcept;

  /// Closes a connection of our own once its queue is sent, and stops reconnecting. A shared one is
  /// only given back.
  void close(const Address& remote) noexcept;

  /// Connects and accepts while nothing else reads the socket. Datagrams that arrive meanwhile are
  /// dropped.
  void poll() noexcept;

  /// The connection to `remote`, as of the last `receive` or `poll`.
  [[nodiscard]] GnsStatus status(const Address& remote) const noexcept;

  /// The IP address at which it listens, with the port that was picked; otherwise no address.
  [[nodiscard]] Address local_address() const noexcept;

  /// Totals since creation.
  [[nodiscard]] GnsStats stats() const noexcept;

  void send_to(const Address& to, Bytes datagram) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
  [[nodiscard]] std::size_t max_datagram_size(const Address& to) const noexcept override;
  Result<void> send_status(const Address& to) const noexcept override;
  [[nodiscard]] TransportStats transport_stats(const Address& to) const noexcept override;

private:
  class Impl;
  explicit GnsSocket(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rollback
