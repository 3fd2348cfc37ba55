#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "src/protocol/match_protocol.hpp"
#include "src/protocol/native/agreement.hpp"
#include "src/protocol/peer_port.hpp"

namespace rollback::detail::native {

// The way to one other machine's session.
struct Connection {
  enum class Phase : std::uint8_t {
    greeting,  // No answer to our requests has bound it yet.
    open,
    refused,  // The peer has other settings. It is still answered, so that it learns that.
    closed,   // The peer is told `bye` for as long as it keeps talking.
  };

  PeerPort port;
  Phase phase = Phase::greeting;
  std::uint32_t peer_id = 0;  // 0 until it is bound.
  std::uint32_t nonce = 0;    // Of the session that it is bound to, or waits for.
  Duration heard_at{};        // By any path.
  Duration heard_directly_at{};
  Duration gap_seen_at{};  // When the direct path was last found silent.
  wire::Bye bye{};
  Duration bye_sent_at{};
  bool greeted = false;  // The peer has been told our id, so it may be listening.
  bool interrupted = false;
  bool excused = false;  // Its silence has been put down to a pause of ours.
};

// The connections to the other machines. If the direct path to one breaks, its datagrams also go
// through the others.
class Connections {
public:
  Connections(const MatchParts& parts, Surroundings& surroundings, const Layout& layout,
              const Agreement& agreement, std::size_t largest_row) noexcept;

  Connection& operator[](std::size_t machine) const noexcept { return connections_[machine]; }

  [[nodiscard]] SlotSet open() const noexcept { return open_; }

  // How long a path may be silent before it is taken to be broken.
  [[nodiscard]] Duration quiet_after() const noexcept { return quiet_after_; }
  [[nodiscard]] Duration silence(std::size_t machine) const noexcept {
    return surroundings_.now - connections_[machine].heard_at;
  }
  [[nodiscard]] bool quiet(std::size_t machine) const noexcept {
    return silence(machine) >= quiet_after_;
  }

  // The members that we do not hear directly, and those to which we use other paths too.
  [[nodiscard]] SlotSet unheard() const noexcept { return unheard_; }
  [[nodiscard]] SlotSet detoured() const noexcept { return detoured_; }

  void note_heard(std::size_t machine, std::size_t size, bool directly) noexcept {
    Connection& connection = connections_[machine];
    connection.heard_at = surroundings_.now;
    connection.heard_directly_at = directly ? surroundings_.now : connection.heard_directly_at;
    connection.excused = false;
    connection.port.count_received(size);
  }

  // Now and then, once this machine is in the match: finds broken paths.
  void review_paths() noexcept;

  // After a long pause of this machine's, the others get some time to be heard again.
  void excuse_silence() noexcept;

  void bind(std::size_t machine, std::uint32_t peer_id, Connection::Phase phase) noexcept;

  // Greets the same session again, under the same id.
  void unbind(std::size_t machine) noexcept;

  // Forgets the peer. The next one must answer under a new connection id.
  void reset(std::size_t machine, std::uint32_t nonce) noexcept;

  // The session with `nonce` is a member now. A connection to any other is reset.
  void expect(std::size_t machine, std::uint32_t nonce) noexcept;

  void close(std::size_t machine, const wire::Bye& bye) noexcept;
  void repeat_bye(std::size_t machine) noexcept;

  // Without a word, since another protocol goes on with them.
  void abandon() noexcept;

  // The most bytes that send() should be given.
  [[nodiscard]] std::size_t room(std::size_t machine) const noexcept {
    return connections_[machine].port.datagram_limit() - wire::Via::overhead;
  }

  template <class Message>
  void send(std::size_t machine, const Message& message) noexcept {
    transmit(machine, wire::encode(connections_[machine].port.conn_id(), message, datagram_));
  }

  void transmit(std::size_t machine, Bytes datagram) noexcept {
    connections_[machine].port.transmit(datagram);
    if (detoured_.contains(machine)) {
      send_round(machine, datagram);
    }
  }

  // Passes on another machine's datagram.
  std::optional<RejectReason> forward(wire::Via via) noexcept;

private:
  void send_round(std::size_t machine, Bytes datagram) noexcept;
  void send_via(std::size_t next, const wire::Via& via) noexcept;
  void send_via_any(const wire::Via& via) noexcept;

  Surroundings& surroundings_;
  const Layout& layout_;
  const Agreement& agreement_;
  Duration quiet_after_;
  SlotSet open_;
  SlotSet unheard_;
  SlotSet detoured_;
  std::span<Connection> connections_;  // This machine's own is only for events.
  std::span<std::byte> datagram_;
  std::span<std::byte> wrapped_;
};

}  // namespace rollback::detail::native
