#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <rollback/address.hpp>
#include <rollback/clock.hpp>
#include <rollback/config.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>
#include <rollback/types.hpp>

namespace rollback {

class ChannelSocket;

/// @cond
namespace detail {
class ControlStream;
ControlStream& control_of(const ChannelSocket& socket) noexcept;
}  // namespace detail
/// @endcond

/// The capacities of a ChannelSocket. Those marked "shared" must be equal on all peers.
struct ChannelConfig {
  /// The largest reliable message on each channel, 1 byte to 16 MiB, for up to 8 channels. Each
  /// queues one such message and 32 small ones, for each peer and direction. Shared.
  std::vector<std::size_t> channels = std::vector<std::size_t>(4, 16384);

  /// For hot-join in protocol v2: Config::max_state_size, up to 16 MiB. With 0, a snapshot must fit
  /// one datagram. Shared.
  std::size_t max_state_size = 0;

  /// Peers that can be added, 1 to 256.
  std::size_t max_peers = 15;

  /// The most bytes a second of reliable data to one peer, at least 8,192.
  std::size_t max_rate = 1U << 20U;

  /// The source of time, which must outlive the socket. Null means the steady clock.
  const Clock* clock = nullptr;

  /// Seeds connection ids, for reproducible tests. Unset, the system provides it.
  std::optional<std::uint64_t> seed{};
};

/// What is promised about a message. A peer whose release has only the first two gets
/// `reliable_unordered` messages as `reliable`, and `unreliable` ones as `sequenced`.
enum class Delivery {
  reliable,   ///< It arrives once, after the earlier reliable ones on its channel.
  sequenced,  ///< It may be lost, but never arrives after a newer sequenced one on its channel.
  reliable_unordered,  ///< It arrives once, as soon as it is whole, even if earlier ones are not.
  unreliable,          ///< It may be lost, arrive late, or arrive twice.
};

/// A message that has arrived.
struct ChannelMessage {
  Address from{};                          ///< The peer that sent it.
  int channel = 0;                         ///< An index into ChannelConfig::channels.
  Delivery delivery = Delivery::reliable;  ///< How it was sent.
  Bytes bytes{};                           ///< They live until the next call for a message.
};

/// The state of the side channel to one peer.
struct ChannelPeerStats {
  bool connected = false;  ///< It has answered. Later silence does not undo that.
  Duration silence{};      ///< Since it was last heard, or added. A live one speaks twice a second.
  Duration round_trip{};   ///< Smoothed. It includes the wait for each side's next poll.
  Duration jitter{};       ///< How far a round trip typically is from `round_trip`.
  double loss = 0;         ///< The share of datagrams lost one way.
  std::uint32_t match = 0;         ///< Its match number, as last heard.
  std::uint64_t restarts = 0;      ///< Times that it came back as a new socket, knowing nothing.
  std::size_t queued_bytes = 0;    ///< Of reliable messages that it has not wholly acknowledged.
  std::uint64_t bytes_sent = 0;    ///< Of reliable messages and snapshots, repeats included.
  std::uint64_t bytes_resent = 0;  ///< The repeats among those.
};

/// Datagrams that a ChannelSocket discarded since its creation, by reason.
struct ChannelStats {
  std::uint64_t malformed = 0;     ///< Not a channel packet: is the sender using a ChannelSocket?
  std::uint64_t other_match = 0;   ///< A session's datagram with another match number.
  std::uint64_t unknown_peer = 0;  ///< A side-channel packet from an address that was not added.
  std::uint64_t stale = 0;         ///< From before a restart, or from a peer with other channels.
  std::uint64_t unread = 0;        ///< A session's datagram that arrived during poll().
  std::uint64_t overwritten = 0;   ///< A sequenced or unreliable message that 16 newer pushed out.
  std::uint64_t oversize = 0;      ///< Given to send_to, and too large to carry.
  std::uint64_t over_budget = 0;   ///< Delivered by the inner socket beyond `max_attempts`.
};

/// Carries the game's own messages beside a session's datagrams, and outlives matches. Wrap it
/// around the envelope, on every peer. It allocates nothing after creation. Move it only while no
/// session is using it.
class ChannelSocket final : public NonBlockingSocket {
public:
  /// Bytes added to each of a session's datagrams.
  static constexpr std::size_t overhead = 5;

  /// The largest Delivery::sequenced or Delivery::unreliable message.
  static constexpr std::size_t max_sequenced_size = 1024;

  /// A socket with no peers, in match 0. `inner` must outlive it.
  static Result<ChannelSocket> create(const ChannelConfig& config, NonBlockingSocket& inner);

  /// @cond
  ChannelSocket(ChannelSocket&&) noexcept;
  ChannelSocket& operator=(ChannelSocket&&) noexcept;
  ~ChannelSocket() override;
  /// @endcond

  /// Opens the channels to `peer`, who must add us too. A session's datagrams pass without this.
  Result<void> add_peer(const Address& peer) noexcept;

  /// Forgets a peer, and the messages that it has yet to get. Those that came from it can still be
  /// taken, unless another peer needs its place first.
  Result<void> remove_peer(const Address& peer) noexcept;

  /// Queues a copy of `message`. It leaves with the next tick, poll or flush; a reliable one waits
  /// for the peer to connect. ErrorCode::queue_full means that it may be tried again later.
  Result<void> send(const Address& to, int channel, Bytes message,
                    Delivery delivery = Delivery::reliable) noexcept;

  /// The largest reliable message on `channel`, or 0 if there is no such channel.
  [[nodiscard]] std::size_t max_message_size(int channel) const noexcept;

  /// Takes a message that has arrived. Unread reliable ones hold their sender back.
  std::optional<ChannelMessage> next_message() noexcept;

  /// From now on only a session's datagrams with this number pass. Call it with the same new number
  /// on every peer before creating the next session.
  void set_match(std::uint32_t number) noexcept;

  /// The present match number.
  [[nodiscard]] std::uint32_t match() const noexcept;

  /// Sends and receives messages while no session is reading the socket. Call it every frame.
  void poll() noexcept;

  /// As P2PSession::recommended_input_delay, for a match with `config` before it exists. Those of
  /// `players` that are peers count. Nothing if none is, or until each has been measured, in about
  /// half a second. Unless `config` requires Protocol::native, it allows for a mesh in v2.
  [[nodiscard]] std::optional<int> recommended_input_delay(
      const Config& config, std::span<const Address> players,
      int tolerated_rollback = 3) const noexcept;

  /// The state of the side channel to a peer. An error also says if its settings differ from ours.
  [[nodiscard]] Result<ChannelPeerStats> peer_stats(const Address& peer) const noexcept;

  /// Totals since creation.
  [[nodiscard]] ChannelStats stats() const noexcept;

  void send_to(const Address& to, Bytes datagram) noexcept override;
  void send_bulk(const Address& to, Bytes bulk) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
  [[nodiscard]] std::size_t max_datagram_size(const Address& to) const noexcept override;
  void flush() noexcept override;
  void reject(const Address& from) noexcept override;
  Result<void> send_status(const Address& to) const noexcept override;
  [[nodiscard]] TransportStats transport_stats(const Address& to) const noexcept override;
  [[nodiscard]] std::size_t max_bulk_size(const Address& to) const noexcept override;
  [[nodiscard]] bool is_own_address(const Address& address) const noexcept override;

private:
  friend detail::ControlStream& detail::control_of(const ChannelSocket& socket) noexcept;
  class Impl;
  explicit ChannelSocket(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rollback
