#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <rollback/address.hpp>
#include <rollback/clock.hpp>
#include <rollback/keys.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>
#include <rollback/types.hpp>

namespace rollback {

/// Who we are, and the limits of a QuicSocket. Give either `identity`, or `certificate` and
/// `private_key`. The keys and texts need only live until `create` returns.
struct QuicConfig {
  const Identity* identity = nullptr;  ///< Peers pin its public key.
  std::string_view certificate{};      ///< PEM: ours first, then any intermediate ones.
  std::string_view private_key{};      ///< PEM, not encrypted.
  /// PEM certificates of those whom we trust to vouch for a QuicPeer::name. The system's
  /// authorities are never used.
  std::string_view authorities{};
  const Clock* clock = nullptr;  ///< Null: the steady clock. It must outlive the socket.
  std::size_t max_peers = 48;    ///< 1 to 256.
  /// Callers that may be proving who they are at one time: 2 to 256. One IP address gets half.
  std::size_t max_handshakes = 16;
  /// A connection ends after this much silence, 1 s to 10 minutes. The shorter of both sides
  /// counts.
  Duration timeout = std::chrono::seconds(10);
};

/// How a peer proves who it is. Give exactly one of `key`, `fingerprint` and `name`.
struct QuicPeer {
  std::optional<PublicKey> key{};  ///< The public key of its QuicConfig::identity.
  /// Its QuicSocket::fingerprint. Case and colons between the digits do not matter.
  std::string_view fingerprint{};
  /// A DNS name or IP address in its certificate, which one of QuicConfig::authorities has signed.
  /// A wildcard does not match.
  std::string_view name{};
  /// Where it is on the inner socket. With this we call it, and call again whenever there is no
  /// connection. Without it we wait for its call. Both sides may call.
  std::optional<Address> address{};
};

/// Totals for a QuicSocket since creation.
struct QuicStats {
  std::uint64_t sent = 0;             ///< Datagrams that left.
  std::uint64_t received = 0;         ///< Datagrams handed to a sink.
  std::uint64_t handshakes = 0;       ///< Connections that were established.
  std::uint64_t address_changes = 0;  ///< Times that a peer left one known address for another.
  std::uint64_t not_connected = 0;    ///< Sends to a peer that is not connected, or was not added.
  std::uint64_t oversize = 0;         ///< Sends above max_datagram_size.
  std::uint64_t congested = 0;        ///< Sends that were dropped because QUIC held them back.
  std::uint64_t unread = 0;           ///< Datagrams that arrived during poll(), or found no room.
  std::uint64_t stray = 0;            ///< Packets of no connection that we have, or not QUIC.
  std::uint64_t challenges = 0;       ///< Calls that were asked to prove their address.
  std::uint64_t busy = 0;  ///< Calls that were ignored for now, because of a limit on handshakes.
  std::uint64_t refused = 0;  ///< Calls whose handshake either side refused.
};

/// QUIC datagrams (RFC 9221) over another socket, usually a UdpSocket; in the library
/// rollback::quic. It encrypts, and both sides always prove who they are, so it takes the place of
/// the envelope. Above it a peer's address is `Address::from_id(id)`. It never blocks, but ngtcp2
/// and GnuTLS allocate. Move it only while no session is using it.
class QuicSocket final : public NonBlockingSocket {
public:
  /// A socket with no peers. `inner` must outlive it, and carry datagrams of 1,200 bytes.
  static Result<QuicSocket> create(const QuicConfig& config, NonBlockingSocket& inner) noexcept;

  /// @cond
  QuicSocket(QuicSocket&&) noexcept;
  QuicSocket& operator=(QuicSocket&&) noexcept;
  ~QuicSocket() override;
  /// @endcond

  /// The SHA-256 of our public key (its DER SubjectPublicKeyInfo), as 64 hex digits. It is not
  /// secret. It lives as long as the socket, and `data()` is NUL-terminated.
  [[nodiscard]] std::string_view fingerprint() const noexcept;

  /// Admits a peer, under an id of your choice. Each needs a key or name of its own.
  Result<void> add_peer(std::uint64_t id, const QuicPeer& peer) noexcept;

  /// Closes the connection to a peer, and forgets the peer.
  Result<void> remove_peer(std::uint64_t id) noexcept;

  /// Runs handshakes and keepalives while no session is reading the socket. Datagrams that arrive
  /// meanwhile are dropped.
  void poll() noexcept;

  /// Whether there is a connection to the peer now. If not, send_status() says why.
  [[nodiscard]] bool is_established(std::uint64_t id) const noexcept;

  /// Where the peer is on the inner socket, if it was added and that is known.
  [[nodiscard]] std::optional<Address> network_address(std::uint64_t id) const noexcept;

  /// Totals since creation.
  [[nodiscard]] QuicStats stats() const noexcept;

  /// An error unless the peer is connected. `invalid_key`: one side refused the other's key.
  /// `other_version`: the peer lacks datagrams, or speaks another protocol. `no_answer`: it is
  /// silent. `invalid_state`: it has not connected yet, or has closed the connection.
  Result<void> send_status(const Address& to) const noexcept override;

  void send_to(const Address& to, Bytes datagram) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
  [[nodiscard]] std::size_t max_datagram_size(const Address& to) const noexcept override;
  void flush() noexcept override;
  void reject(const Address& from) noexcept override;
  [[nodiscard]] TransportStats transport_stats(const Address& to) const noexcept override;

private:
  class Impl;
  explicit QuicSocket(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rollback
