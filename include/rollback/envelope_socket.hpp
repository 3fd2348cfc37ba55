#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include <rollback/address.hpp>
#include <rollback/clock.hpp>
#include <rollback/keys.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>
#include <rollback/types.hpp>

namespace rollback {

/// Who we are, and the capacities of an EnvelopeSocket. Its memory is taken at creation.
struct EnvelopeConfig {
  std::uint64_t local_id = 0;    ///< What the other peers pass to add_peer for us. Not secret.
  std::uint64_t match_id = 0;    ///< The same on every peer: one lobby, rematches included.
  const Clock* clock = nullptr;  ///< Null: the steady clock. It must outlive the socket.
  std::size_t max_peers = 48;    ///< 1 to 256.
  std::size_t max_datagram_size = 2048;  ///< Bytes before sealing, either way: 1 to 65,483.
  /// Keys are renewed after this many packets, and never seal more than twice as many: 256 to 2^31.
  std::uint32_t rekey_after = 1U << 31U;
};

/// Totals since creation. If `packets_received` stays 0, look at the other side's `rejected`: a
/// handshake with the wrong key, match or id gets no reply.
struct EnvelopeStats {
  std::uint64_t packets_sent = 0;      ///< To the inner socket, handshakes and keepalives included.
  std::uint64_t packets_received = 0;  ///< From the inner socket, rejected ones included.
  std::uint64_t delivered = 0;         ///< Datagrams opened and handed on.
  std::uint64_t handshakes = 0;        ///< Times that new keys came into use.
  std::uint64_t key_exchanges = 0;     ///< Diffie-Hellman exchanges that received packets caused.
  std::uint64_t challenges = 0;        ///< Initiations that were asked to prove they are fresh.
  std::uint64_t address_changes = 0;   ///< Times that a peer left one known address for another.

  /// Received packets that were discarded, by reason.
  struct Rejected {
    std::uint64_t malformed = 0;       ///< Not an envelope packet: is the sender using one?
    std::uint64_t oversize = 0;        ///< Larger than EnvelopeConfig::max_datagram_size allows.
    std::uint64_t wrong_receiver = 0;  ///< A handshake for another id than our `local_id`.
    std::uint64_t unknown_peer = 0;    ///< A handshake from an id that was not added.
    std::uint64_t wrong_key = 0;       ///< A handshake under another pair key, or an altered one.
    std::uint64_t wrong_match = 0;     ///< A handshake with the right key but another `match_id`.
    std::uint64_t forged = 0;          ///< A sealed packet that failed authentication.
    std::uint64_t replayed = 0;        ///< Seen before, or too old to tell. Networks duplicate too.
    std::uint64_t stale = 0;        ///< For keys or a handshake that we do not, or no longer, have.
    std::uint64_t over_budget = 0;  ///< Beyond the work that one `receive` may do.
  } rejected;                       ///< See Rejected.

  /// Datagrams that the envelope itself dropped, by reason.
  struct Dropped {
    std::uint64_t unknown_peer = 0;  ///< Sent to anything but `Address::from_id` of an added peer.
    std::uint64_t oversize = 0;      ///< Sent with more than EnvelopeConfig::max_datagram_size.
    std::uint64_t superseded = 0;    ///< Held until keys were ready, and replaced by a newer one.
    std::uint64_t unread = 0;        ///< Arrived during poll(), with no session to take it.
  } dropped;                         ///< See Dropped.
};

/// Encrypts and authenticates the datagrams of any socket, and filters out replays. Above it a
/// peer's address is `Address::from_id(id)`, wherever on the network the peer is. It allocates
/// nothing after creation. Move it only while no session is using it.
class EnvelopeSocket final : public NonBlockingSocket {
public:
  /// Bytes added to each datagram.
  static constexpr std::size_t overhead = 24;

  /// An envelope with no peers. `inner` must outlive it.
  static Result<EnvelopeSocket> create(const EnvelopeConfig& config,
                                       NonBlockingSocket& inner) noexcept;

  /// @cond
  EnvelopeSocket(EnvelopeSocket&&) noexcept;
  EnvelopeSocket& operator=(EnvelopeSocket&&) noexcept;
  ~EnvelopeSocket() override;
  /// @endcond

  /// Admits a peer; each needs a key of its own. With an `address` on the inner socket, the next
  /// receive or poll starts the handshake. Without one we wait for the peer to start it.
  Result<void> add_peer(std::uint64_t id, const PairKey& key,
                        const std::optional<Address>& address = std::nullopt) noexcept;

  /// Forgets a peer and wipes its keys.
  Result<void> remove_peer(std::uint64_t id) noexcept;

  /// Runs handshakes and keepalives while no session is reading the socket. Datagrams that arrive
  /// meanwhile are dropped.
  void poll() noexcept;

  /// Whether the peer has proved that it holds the key. Later silence does not undo that.
  [[nodiscard]] bool is_established(std::uint64_t id) const noexcept;

  /// Where the peer is on the inner socket now, if it was added and that is known.
  [[nodiscard]] std::optional<Address> network_address(std::uint64_t id) const noexcept;

  /// Totals since creation.
  [[nodiscard]] EnvelopeStats stats() const noexcept;

  void send_to(const Address& to, Bytes datagram) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
  [[nodiscard]] std::size_t max_datagram_size(const Address& to) const noexcept override;
  void flush() noexcept override;
  void reject(const Address& from) noexcept override;
  [[nodiscard]] bool is_own_address(const Address& address) const noexcept override;
  Result<void> send_status(const Address& to) const noexcept override;
  [[nodiscard]] TransportStats transport_stats(const Address& to) const noexcept override;

private:
  class Impl;
  explicit EnvelopeSocket(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rollback
