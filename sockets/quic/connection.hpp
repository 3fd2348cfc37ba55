#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include <ngtcp2/ngtcp2_crypto.h>

#include "sockets/quic/bounded_memory.hpp"
#include "sockets/quic/endpoint.hpp"
#include "sockets/quic/gate.hpp"

namespace rollback::detail::quic {

// One QUIC connection: ngtcp2 and its TLS session. It calls nobody back, so its owner looks at
// take_change() after each step.
class Connection : public Allocated {
public:
  enum class Phase { handshaking, established, closed };

  // Each returns null if there is no memory.
  static std::unique_ptr<Connection> call(Endpoint& endpoint, const Address& to,
                                          Peer& peer) noexcept;
  static std::unique_ptr<Connection> answer(Endpoint& endpoint, const Address& from,
                                            const ProvenCall& call) noexcept;

  // What a packet spends on its header, its tag and the datagram's frame, at most.
  static constexpr std::size_t overhead(std::size_t id_size) noexcept {
    return 1 + id_size + 4 + 16 + frame_overhead;
  }

  // Returns whether the packet held a datagram.
  bool read(const Address& from, Bytes packet) noexcept;

  // It is established, and the datagram is within its limit. Returns whether the datagram left.
  bool send(Bytes datagram) noexcept;

  // Runs the timers, and sends what QUIC itself has to say.
  void pump() noexcept;

  // Says goodbye, and lets go of the peer.
  void close() noexcept;

  // The new phase, once after each change.
  std::optional<Phase> take_change() noexcept;

  [[nodiscard]] Phase phase() const noexcept { return phase_; }
  [[nodiscard]] bool is_our_call() const noexcept { return is_our_call_; }
  [[nodiscard]] bool is_unproven_caller() const noexcept {
    return !is_our_call_ && !was_established_;
  }
  [[nodiscard]] bool is_over() const noexcept {
    return phase_ == Phase::closed && endpoint_.now >= deadline_;
  }
  [[nodiscard]] bool has_id(ConnectionId id) const noexcept;

  // Null for a caller that is not known yet.
  [[nodiscard]] Peer* peer() const noexcept { return peer_; }
  [[nodiscard]] const Fingerprint& peer_fingerprint() const noexcept { return peer_fingerprint_; }
  [[nodiscard]] const std::optional<Error>& failure() const noexcept { return failure_; }
  [[nodiscard]] bool was_refused() const noexcept;

  [[nodiscard]] const Address& address() const noexcept { return address_; }
  [[nodiscard]] Duration silence() const noexcept { return endpoint_.now - heard_at_; }
  [[nodiscard]] std::size_t max_datagram_size() const noexcept;
  [[nodiscard]] TransportStats figures() const noexcept;

private:
  friend struct Callbacks;
  static constexpr std::size_t frame_overhead = 3;

  Connection(Endpoint& endpoint, const Address& address, Peer* called) noexcept;
  [[nodiscard]] bool start(const ProvenCall* call) noexcept;
  void finish_handshake() noexcept;
  void fail(int status) noexcept;
  void end(const ngtcp2_ccerr* goodbye) noexcept;
  [[nodiscard]] bool add_id(const ngtcp2_cid& id) noexcept;

  Endpoint& endpoint_;
  Address address_;
  Peer* peer_;
  bool is_our_call_;
  Phase phase_ = Phase::handshaking;
  Phase reported_ = Phase::handshaking;
  bool is_identified_ = false;
  bool is_confirmed_ = false;  // The other end has accepted our certificate.
  bool was_established_ = false;
  Fingerprint peer_fingerprint_{};
  std::optional<Error> failure_;
  Duration deadline_;  // Of the handshake, or of repeating our goodbye.
  Duration heard_at_;

  // ngtcp2 keeps up to 8 in use, and retired ones for a few round trips.
  std::array<ConnectionId, 32> ids_{};
  std::size_t id_count_ = 0;
  std::size_t handshake_bytes_ = 0;
  bool got_datagram_ = false;
  double loss_ = 0;
  int loss_samples_ = 0;

  PacketBuffer goodbye_{};
  ngtcp2_ssize goodbye_size_ = 0;
  int goodbyes_left_ = 8;

  ngtcp2_crypto_conn_ref reference_{};
  BoundedMemory memory_;
  TlsSession tls_;
  Owned<ngtcp2_conn*, ngtcp2_conn_del> conn_;
};

}  // namespace rollback::detail::quic
