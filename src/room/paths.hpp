#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include <rollback/clock.hpp>
#include <rollback/envelope_socket.hpp>

#include "src/room/invite.hpp"

namespace rollback::detail {

// Lies between a room's envelope and the relay. It takes out the packets of admission, and moves a
// member's packets to a direct path while that works. The envelope sees relay addresses only.
class Paths final : public NonBlockingSocket, private DatagramSink {
public:
  Paths(NonBlockingSocket& relay, DatagramSink& admission, const Clock& clock) noexcept
      : relay_(&relay), admission_(&admission), clock_(&clock) {}

  // It knows each member's relay address.
  void serve(const EnvelopeSocket& envelope) noexcept { envelope_ = &envelope; }

  Result<void> add_direct(const Address& member, NonBlockingSocket& socket) noexcept;
  void remove_direct(const Address& member) noexcept;
  [[nodiscard]] bool is_direct(const Address& member) const noexcept;
  [[nodiscard]] const NonBlockingSocket& path_of(const Address& member) const noexcept;

  void send_to(const Address& to, Bytes datagram) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
  [[nodiscard]] std::size_t max_datagram_size(const Address& to) const noexcept override;
  void flush() noexcept override;
  void reject(const Address& from) noexcept override { relay_->reject(from); }

private:
  struct Route {
    Address member;
    Duration hearing_until{};  // Its checks reach us.
    Duration working_until{};  // And ours reach it.
  };

  void deliver(const Address& from, Bytes datagram) noexcept override;
  void deliver_direct(const Address& member, Bytes datagram) noexcept;
  void send_checks() noexcept;
  [[nodiscard]] std::size_t index_of(const Address& member) const noexcept;
  [[nodiscard]] std::optional<Address> direct_address(const Address& relayed) const noexcept;

  NonBlockingSocket* relay_;
  DatagramSink* admission_;
  const Clock* clock_;
  const EnvelopeSocket* envelope_ = nullptr;
  NonBlockingSocket* direct_ = nullptr;
  std::array<Route, max_room_members> routes_{};
  std::size_t route_count_ = 0;
  Duration now_{};
  Duration check_due_{};
  Duration relay_used_at_{};

  DatagramSink* sink_ = nullptr;
  bool reading_direct_ = false;
  std::size_t delivered_ = 0;
};

}  // namespace rollback::detail
