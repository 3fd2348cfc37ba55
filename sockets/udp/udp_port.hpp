#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include <rollback/udp_socket.hpp>

#include "sockets/udp/recent_peers.hpp"
#include "sockets/udp/system_socket.hpp"

namespace rollback::detail {

// What is behind a UdpSocket.
class UdpPort : public NonBlockingSocket {
public:
  // Enough for a game.
  static constexpr std::size_t default_peer_capacity = 512;

  explicit UdpPort(std::size_t peer_capacity = default_peer_capacity);

  // Call it once, before anything else.
  Result<void> open(const Address& local, const BufferSizes& buffers = {});

  [[nodiscard]] Address local_address() const noexcept { return local_; }
  [[nodiscard]] const UdpStats& stats() const noexcept { return stats_; }

  // Blocks until there is something to read. A signal may end it sooner.
  void wait(Duration timeout) noexcept { system_->wait(timeout); }
  [[nodiscard]] std::intptr_t native_handle() noexcept { return system_->native_handle(); }

  void set_membership(const Address& group, bool member) noexcept {
    system_->set_membership(group, member);
  }

  void send_to(const Address& to, Bytes datagram) noexcept final;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept final;
  void flush() noexcept final;
  Result<void> send_status(const Address& to) const noexcept final;

private:
  // It has no result to keep for send_status(), and so mostly needs neither the clock nor `peers_`.
  void send_batched(const Address& to, Bytes datagram) noexcept;
  [[nodiscard]] bool reaches(const Address& to) const noexcept;

  std::unique_ptr<SystemSocket> system_;
  RecentPeers peers_;
  Address local_;
  UdpStats stats_;
  std::optional<Duration>
      heard_at_;  // The last receive that learned which of our addresses was called.
  bool batched_ = false;
};

}  // namespace rollback::detail
