#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "sockets/quic/connection.hpp"

namespace rollback::detail::quic {

// Makes and answers calls, hands each packet to its connection, and gives each peer one to send on.
class Switchboard {
public:
  Switchboard(Arena& arena, Endpoint& endpoint, const QuicConfig& config) noexcept;

  // Before each batch of packets.
  void begin_receive() noexcept;
  void take(const Address& from, Bytes packet) noexcept;

  // The peer has an active connection, and the datagram is within its limit.
  [[nodiscard]] bool send(const Peer& peer, Bytes datagram) noexcept;

  // Runs every timer, and makes the calls that are due.
  void pump() noexcept;

  // Null means everyone.
  void hang_up(const Peer* peer) noexcept;

  // Why the last call to us was refused. Nobody can tell which peer it was meant to be from.
  [[nodiscard]] const std::optional<Error>& last_refusal() const noexcept { return last_refusal_; }

private:
  using Place = std::unique_ptr<Connection>;

  [[nodiscard]] std::span<Place> connections() const noexcept { return places_.first(count_); }
  [[nodiscard]] bool has_room_for_caller(const Address& from) const noexcept;
  void read(Connection& connection, const Address& from, Bytes packet) noexcept;
  void answer(const Address& from, Bytes packet) noexcept;
  void call(Peer& peer, const Address& at) noexcept;
  Connection& keep(Place connection) noexcept;
  void follow(Connection& connection) noexcept;
  void welcome(Connection& connection) noexcept;
  void mourn(Connection& connection) noexcept;
  void drop(Connection& connection) noexcept;

  Endpoint* endpoint_;
  Gate gate_;
  std::size_t max_handshakes_;
  std::span<Place> places_;
  std::size_t count_ = 0;
  int answers_left_ = 0;
  std::optional<Error> last_refusal_;
};

}  // namespace rollback::detail::quic
