#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <doctest/doctest.h>

#include <rollback/lan.hpp>
#include <rollback/plain_game.hpp>

#include "tests/support/results.hpp"

namespace rollback::test {

struct LanGame : PlainGame<std::uint64_t, std::uint8_t> {
  void update(std::span<const std::uint8_t> inputs, const Step& /*step*/) override {
    for (const std::uint8_t input : inputs) {
      state = (state * 31) + input;
    }
  }
};

struct LanPlayer {
  void step() {
    if (session) {
      const auto input = static_cast<std::uint8_t>((session->current_frame() / 7) + slot);
      must(session->set_input(slot, bytes_of(input)));
      must(session->tick(game));
    } else if (room) {
      room->poll();
    }
  }

  Identity identity = must(Identity::generate());
  std::optional<Room> room;
  LanGame game;
  int slot = -1;
  std::optional<P2PSession> session;
};

// The first player hosts. `run` steps them all for a time.
inline void play_lan_match(std::span<LanPlayer> players, const Clock& clock,
                           const std::function<void(Duration)>& run) {
  using std::chrono::seconds;
  run(seconds(2));
  std::vector<Address> slots;
  for (const LanPlayer& player : players) {
    REQUIRE(must(player.room->status()) == RoomState::entered);
    slots.push_back(player.room->local_address());
  }
  must(players[0].room->start_match(slots));
  run(seconds(1));
  Config config = LanGame::config();
  config.clock = &clock;
  for (LanPlayer& player : players) {
    const std::optional<MatchStart> start = player.room->next_match();
    REQUIRE(start);
    player.slot = start->local_player;
    player.session = must(P2PSession::create(config, start->players, *player.room));
  }
  run(seconds(1));
  for (LanPlayer& player : players) {
    must(player.session->finish(200));
  }
  run(seconds(6));
  for (LanPlayer& player : players) {
    CHECK(player.session->end_reason() == EndReason::finished);
    CHECK(player.game.state == players[0].game.state);
    CHECK(player.game.state != 0);
    player.session.reset();
  }
}

}  // namespace rollback::test
