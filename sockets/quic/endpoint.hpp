#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <ngtcp2/ngtcp2.h>

#include <rollback/quic_socket.hpp>

#include "sockets/quic/credentials.hpp"
#include "sockets/quic/inbox.hpp"
#include "sockets/quic/peers.hpp"

namespace rollback::detail::quic {

// Every QUIC path carries this much, and we never send more.
inline constexpr std::size_t packet_size = NGTCP2_MAX_UDP_PAYLOAD_SIZE;
using PacketBuffer = std::array<std::uint8_t, packet_size>;

inline constexpr Duration handshake_timeout = std::chrono::seconds(5);

// The connection ids that we hand out.
using ConnectionId = std::uint64_t;

inline ngtcp2_cid random_id(std::size_t size = sizeof(ConnectionId)) noexcept {
  ngtcp2_cid id{};
  id.datalen = size;
  fill_random(std::as_writable_bytes(std::span(id.data)).first(size));
  return id;
}

inline ConnectionId id_at(const std::uint8_t* bytes) noexcept {
  ConnectionId id = 0;
  std::memcpy(&id, bytes, sizeof(id));
  return id;
}

inline ngtcp2_duration nanoseconds_of(Duration time) noexcept {
  return static_cast<ngtcp2_duration>(std::chrono::nanoseconds(time).count());
}

// What the connections of one QuicSocket share.
struct Endpoint {
  Endpoint(Arena& arena, const QuicConfig& config, NonBlockingSocket& socket) noexcept
      : inner(socket),
        clock(config.clock != nullptr ? *config.clock : steady_clock()),
        timeout(config.timeout),
        peers(arena, config.max_peers, credentials) {}

  // ngtcp2's time has no sign, and a game's clock may start anywhere.
  void read_clock() noexcept { now = std::max(now, clock.now() - epoch); }
  [[nodiscard]] ngtcp2_tstamp timestamp() const noexcept { return nanoseconds_of(now); }

  // `size` is what ngtcp2 returned, so it may be an error.
  void send(const Address& to, const PacketBuffer& packet, ngtcp2_ssize size) const noexcept {
    if (size > 0) {
      inner.send_to(to, std::as_bytes(std::span(packet)).first(static_cast<std::size_t>(size)));
    }
  }

  NonBlockingSocket& inner;
  const Clock& clock;
  Duration epoch = clock.now() - std::chrono::seconds(1);
  Duration now{};
  Duration timeout;
  Credentials credentials;
  Peers peers;
  Inbox inbox;
  int extra_datagrams_left = 0;  // In this receive, of those that are not the first in a packet.
  QuicStats stats;
};

}  // namespace rollback::detail::quic
