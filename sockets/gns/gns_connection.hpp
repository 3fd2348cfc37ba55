#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <steam/isteamnetworkingsockets.h>

#include <rollback/gns_socket.hpp>

namespace rollback::detail {

inline constexpr int gns_max_lane = 15;

struct ReleaseMessage {
  void operator()(SteamNetworkingMessage_t* message) const noexcept { message->Release(); }
};
using GnsMessage = std::unique_ptr<SteamNetworkingMessage_t, ReleaseMessage>;

// What all the connections of one socket have in common.
struct GnsContext {
  ISteamNetworkingSockets& library;
  GnsConfig config;
  GnsStats stats{};
};

// Asks the library for our lane's figures. It fails for a connection that lacks the lane.
EResult read_lane(const GnsContext& context, HSteamNetConnection handle,
                  SteamNetConnectionRealTimeLaneStatus_t& lane) noexcept;

// One of the library's connections at a time, and why the last one ended.
class GnsConnection {
public:
  enum class Owner { socket, game };

  GnsConnection(GnsContext& context, std::span<GnsMessage> queue) noexcept
      : context_(&context), queue_(queue) {}

  // Replaces the present connection. With an invalid handle, the attempt has failed at once.
  void attach(HSteamNetConnection handle, Owner owner) noexcept;

  // Lets go of the connection, and closes it if it is ours.
  void close(const char* cause) noexcept;

  // Also forgets why it ended.
  void reset(const char* cause) noexcept;

  // Follows the state of the library's connection.
  void refresh() noexcept;

  void send(Bytes datagram) noexcept;

  // Queues a message that the game has read from a shared connection.
  void hold(GnsMessage message) noexcept;

  // A connection that has ended gives its last messages, and is then let go.
  GnsMessage read() noexcept;

  [[nodiscard]] HSteamNetConnection handle() const noexcept { return handle_; }
  [[nodiscard]] bool is_attached() const noexcept {
    return handle_ != k_HSteamNetConnection_Invalid;
  }
  [[nodiscard]] bool has_unsent() const noexcept;  // And closing it would discard that.
  [[nodiscard]] const GnsStatus& status() const noexcept { return status_; }
  [[nodiscard]] std::size_t max_unfragmented() const noexcept { return max_unfragmented_; }
  Result<void> send_status() const noexcept;
  [[nodiscard]] TransportStats transport_stats() const noexcept;

private:
  void note_end(int reason, const char* cause) noexcept;
  GnsMessage pop() noexcept;

  GnsContext* context_;
  HSteamNetConnection handle_ = k_HSteamNetConnection_Invalid;
  Owner owner_ = Owner::socket;
  GnsStatus status_;
  std::array<char, k_cchSteamNetworkingMaxConnectionCloseReason>
      cause_{};  // May be the peer's words.
  std::size_t max_unfragmented_ = NonBlockingSocket::default_max_datagram_size;
  std::span<GnsMessage> queue_;
  std::size_t oldest_ = 0;
  std::size_t queued_ = 0;
};

}  // namespace rollback::detail
