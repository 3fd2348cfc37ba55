#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include <rollback/relay_server.hpp>
#include <rollback/room.hpp>

#include "sockets/relay/relay_packets.hpp"
#include "src/basics/arena.hpp"

namespace rollback::detail::lan {

// The socket of a host's Room, with a relay behind it that runs whenever the room sends or reads.
// The host's datagrams reach that relay by a call, so they wait for no poll.
class EmbeddedRelay final : public NonBlockingSocket {
public:
  // Guests come on `network`. To the room, the relay is at `address`.
  EmbeddedRelay(NonBlockingSocket& network, const Address& address) noexcept
      : side_(network), address_(address) {}

  Result<void> open(const RoomConfig& config) noexcept;

  void send_to(const Address& to, Bytes datagram) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;

private:
  struct Letter {
    relay::PacketBuffer bytes{};
    std::size_t size = 0;
  };

  // The relay's socket: the network, and the host.
  class RelaySide final : public NonBlockingSocket {
  public:
    explicit RelaySide(NonBlockingSocket& network) noexcept : network_(network) {}

    void send_to(const Address& to, Bytes datagram) noexcept override;
    void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
    void flush() noexcept override { network_.flush(); }

    std::optional<Bytes> from_host;  // If there is one, it is all that a receive gives.
    std::span<Letter> for_host;      // A ring.
    std::size_t first = 0;
    std::size_t waiting = 0;

  private:
    NonBlockingSocket& network_;
  };

  Arena arena_;
  RelaySide side_;
  Address address_;
  std::optional<RelayServer> server_;
};

}  // namespace rollback::detail::lan
