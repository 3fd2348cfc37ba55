#pragma once

#include <chrono>
#include <cstdint>
#include <thread>
#include <vector>

#include <doctest/doctest.h>
#include <steam/isteamnetworkingutils.h>
#include <steam/steamnetworkingsockets.h>

#include <rollback/gns_socket.hpp>
#include <rollback/socket_check.hpp>

#include "tests/sockets/udp/loopback.hpp"
#include "tests/sockets/udp/machine.hpp"

namespace rollback::test {

// The Steam id that this process claims. No certificate proves it.
inline constexpr std::uint64_t own_steam_id = 76561197960287930;

// Valve's library for one test, with the callback that a game would have.
struct GnsLibrary {
  GnsLibrary() {
    SteamNetworkingIdentity identity{};
    identity.SetSteamID64(own_steam_id);
    SteamNetworkingErrMsg error{};
    REQUIRE_MESSAGE(GameNetworkingSockets_Init(&identity, error), error);
    sockets = SteamNetworkingSockets();
    changes().clear();
    SteamNetworkingUtils()->SetGlobalCallback_SteamNetConnectionStatusChanged(
        [](SteamNetConnectionStatusChangedCallback_t* change) {
          changes().push_back(change->m_hConn);
        });
  }
  GnsLibrary(const GnsLibrary&) = delete;
  GnsLibrary& operator=(const GnsLibrary&) = delete;
  ~GnsLibrary() { GameNetworkingSockets_Kill(); }

  // The connections that the game's callback has heard of.
  static std::vector<HSteamNetConnection>& changes() {
    static std::vector<HSteamNetConnection> heard;
    return heard;
  }

  [[nodiscard]] GnsSocket socket(GnsConfig config = {}) const {
    config.clock = &clock;
    return must(GnsSocket::create(sockets, config));
  }

  ISteamNetworkingSockets* sockets = nullptr;
  ManualClock clock;
};

// Plays a whole match. The library's thread needs real time, so `between` runs after each tick.
template <class Between>
void play_over_gns(ManualClock& clock, Machine& a, Machine& b, const Between& between) {
  constexpr Frame last = 120;
  must(a.session->finish(last));
  must(b.session->finish(last));
  REQUIRE(eventually([&] {
    clock.time += std::chrono::milliseconds(4);
    a.play_tick();
    b.play_tick();
    between();
    return a.session->end_reason() && b.session->end_reason();
  }));
  for (const Machine* machine : {&a, &b}) {
    CHECK(machine->session->end_reason() == EndReason::finished);
    CHECK(machine->is_right_up_to(last));
  }
}

}  // namespace rollback::test
