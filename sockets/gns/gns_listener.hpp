#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <steam/isteamnetworkingsockets.h>

#include <rollback/address.hpp>
#include <rollback/result.hpp>

namespace rollback::detail {

// A listen socket, and the connections that wait to be accepted on it. The library announces those
// only to a plain function, on whichever thread calls RunCallbacks, and perhaps after the listener
// is gone. So that function looks the listener up in a locked list.
class GnsListener {
public:
  using Options = std::array<SteamNetworkingConfigValue_t, 2>;

  explicit GnsListener(ISteamNetworkingSockets& library) noexcept;
  GnsListener(const GnsListener&) = delete;
  GnsListener& operator=(const GnsListener&) = delete;
  ~GnsListener();

  // For every connection of our own. They keep its changes from the game's callback.
  [[nodiscard]] Options options() const noexcept;

  Result<void> listen(const Address& local) noexcept;
  Result<void> listen_p2p(int virtual_port) noexcept;

  [[nodiscard]] HSteamListenSocket handle() const noexcept { return handle_; }
  [[nodiscard]] const Address& local_address() const noexcept { return local_; }

  // The oldest waiting connection. The caller must accept or close it.
  std::optional<HSteamNetConnection> next() noexcept;

  void refuse(HSteamNetConnection connection) noexcept;
  [[nodiscard]] std::uint64_t refused() const noexcept;

  static constexpr std::size_t backlog = 64;

private:
  static void on_change(SteamNetConnectionStatusChangedCallback_t* change) noexcept;
  [[nodiscard]] std::int64_t token() const noexcept;
  Result<void> check_idle() const noexcept;
  void refuse_locked(HSteamNetConnection connection) noexcept;

  ISteamNetworkingSockets& library_;
  HSteamListenSocket handle_ = k_HSteamListenSocket_Invalid;
  Address local_;

  // Under the list's lock.
  GnsListener* older_ = nullptr;
  std::array<HSteamNetConnection, backlog> waiting_{};
  std::size_t waiting_count_ = 0;
  std::uint64_t refused_ = 0;
};

}  // namespace rollback::detail
