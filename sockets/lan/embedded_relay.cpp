#include "sockets/lan/embedded_relay.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace rollback::detail::lan {
namespace {

constexpr std::size_t host_queue_size = 512;

Address host_at_relay() noexcept {
  return Address::from_id(UINT64_MAX);
}

}  // namespace

Result<void> EmbeddedRelay::open(const RoomConfig& config) noexcept {
  constexpr std::uint32_t day = 86400;
  const auto timeout = static_cast<std::uint32_t>(
      std::clamp<Duration::rep>(2 * (config.timeout / std::chrono::seconds(1)), 30, day));
  side_.for_host = arena_.take<Letter>(host_queue_size);
  Result<RelayServer> server = RelayServer::create({.max_rooms = 1,
                                                    .max_members = relay::largest_room,
                                                    .member_timeout = timeout,
                                                    .room_timeout = day,
                                                    .clock = config.channel.clock},
                                                   side_);
  if (!server) {
    return server.error();
  }
  if (arena_.failed()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for a LAN host");
  }
  server_ = std::move(*server);
  return {};
}

void EmbeddedRelay::send_to(const Address& to, Bytes datagram) noexcept {
  if (to == address_) {
    side_.from_host = datagram;
    server_->poll(1);
    side_.from_host.reset();
  }
}

void EmbeddedRelay::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  // Nobody is heard before the host has taken the only room, so no stranger can take it.
  if (server_->stats().rooms > 0) {
    server_->poll(host_queue_size - side_.waiting);
  }
  for (; max_attempts > 0 && side_.waiting > 0; --max_attempts) {
    // It keeps its place during the call, in which the sink may send.
    const Letter& letter = side_.for_host[side_.first];
    sink.deliver(address_, Bytes(letter.bytes).first(letter.size));
    side_.first = (side_.first + 1) % host_queue_size;
    --side_.waiting;
  }
}

void EmbeddedRelay::RelaySide::send_to(const Address& to, Bytes datagram) noexcept {
  if (to != host_at_relay()) {
    network_.send_to(to, datagram);
  } else if (waiting < for_host.size() && datagram.size() <= relay::max_packet_size) {
    Letter& letter = for_host[(first + waiting++) % for_host.size()];
    std::ranges::copy(datagram, letter.bytes.begin());
    letter.size = datagram.size();
  }
}

void EmbeddedRelay::RelaySide::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  if (from_host) {
    sink.deliver(host_at_relay(), *from_host);
  } else {
    network_.receive(max_attempts, sink);
  }
}

}  // namespace rollback::detail::lan
