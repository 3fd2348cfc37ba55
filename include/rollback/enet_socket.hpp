#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <rollback/address.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>
#include <rollback/types.hpp>

/// @cond
// The types that <enet/enet.h> calls ENetEvent, ENetHost and ENetPeer.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
struct _ENetEvent;
struct _ENetHost;
struct _ENetPeer;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
/// @endcond

namespace rollback {

/// How an EnetSocket shares the game's host.
struct EnetConfig {
  int channel = 0;  ///< 0 to 254, the same on every peer. The game must not send on it.
  /// Packets that wait for `receive`, for each peer: 1 to 1,024. Beyond it the oldest is dropped.
  std::size_t max_queued = 128;
  /// ENet drops unreliable packets when the round trip grows, just when inputs matter most. Unless
  /// this is set, that is turned off for each peer that uses the socket, on all of its channels.
  bool keep_throttle = false;
};

/// Totals for an EnetSocket since creation.
struct EnetStats {
  std::uint64_t sent = 0;           ///< Datagrams that ENet accepted.
  std::uint64_t received = 0;       ///< Datagrams handed to a sink.
  std::uint64_t not_connected = 0;  ///< Sends to an address whose peer is gone, or never was.
  std::uint64_t oversize = 0;       ///< Sends that ENet would fragment, and packets above 4,096.
  std::uint64_t send_errors = 0;    ///< Sends that ENet refused.
  std::uint64_t unread = 0;  ///< Packets dropped from a full queue, or when their slot was reused.
};

/// Datagrams as unreliable, unsequenced packets on one channel of the game's ENet host; in the
/// library rollback::enet. The game goes on servicing the host. It is movable, and never blocks,
/// but ENet allocates for every packet.
class EnetSocket final : public NonBlockingSocket {
public:
  /// `host` must outlive every call on the socket.
  static Result<EnetSocket> create(_ENetHost* host, const EnetConfig& config) noexcept;

  /// @cond
  EnetSocket(EnetSocket&&) noexcept;
  EnetSocket& operator=(EnetSocket&&) noexcept;
  ~EnetSocket() override;
  /// @endcond

  /// Call it first with every event of the host. True: it was a packet on our channel, which the
  /// socket now owns. False: the event is the game's.
  [[nodiscard]] bool take(const _ENetEvent& event) noexcept;

  /// The address of a connected peer, for this connection only: whoever has the slot next gets
  /// another. It fails if the peer lacks the channel.
  Result<Address> address_of(_ENetPeer* peer) noexcept;

  /// The peer at an address, or null once that connection has ended.
  [[nodiscard]] _ENetPeer* peer_at(const Address& address) const noexcept;

  /// Totals since creation.
  [[nodiscard]] EnetStats stats() const noexcept;

  void send_to(const Address& to, Bytes datagram) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
  [[nodiscard]] std::size_t max_datagram_size(const Address& to) const noexcept override;
  void flush() noexcept override;
  [[nodiscard]] TransportStats transport_stats(const Address& to) const noexcept override;

private:
  class Impl;
  explicit EnetSocket(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rollback
