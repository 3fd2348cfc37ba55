// What the windowed game relies on, and that needs no SDL.

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <optional>

#include <doctest/doctest.h>

#include <rollback/p2p_session.hpp>
#include <rollback/simulator.hpp>
#include <rollback/spectator_session.hpp>

#include "online/rejoin_wait.hpp"
#include "online/terms.hpp"
#include "rules/bot.hpp"
#include "window/tap_keeper.hpp"

namespace duel {
namespace {

// Calls `check` after each frame of a match between two bots.
template <class Check>
void watch_bots(Game& game, std::uint64_t seed, Check check) {
  Bot left(0, seed);
  Bot right(1, seed);
  while (game.state.phase != Phase::match_over) {
    advance(game.state, {left.play(game.state), right.play(game.state)});
    check();
  }
}

TEST_CASE("every state of a match is valid, and none with a wild field is") {
  using Fields = std::array<std::int32_t, sizeof(State) / sizeof(std::int32_t)>;
  for (std::uint64_t seed = 0; seed < 9; ++seed) {
    const Terms terms{{static_cast<Character>(seed % 3), static_cast<Character>(seed / 3)}, true};
    Game game(terms.settings());
    watch_bots(game, seed, [&] { REQUIRE(game.is_valid(rollback::bytes_of(game.state))); });
  }
  Game game;
  for (std::size_t index = 0; index < Fields().size(); ++index) {
    using Limits = std::numeric_limits<std::int32_t>;
    for (const std::int32_t wild : {Limits::min(), Limits::max()}) {
      auto fields = std::bit_cast<Fields>(game.state);
      fields[index] = wild;
      CAPTURE(index);
      CHECK_FALSE(game.is_valid(rollback::bytes_of(fields)));
    }
  }
  CHECK_FALSE(game.is_valid(rollback::bytes_of(game.state).first(sizeof(State) - 1)));
  game.state.settings.characters[1] = static_cast<Character>(roster.size());
  CHECK_FALSE(game.is_valid(rollback::bytes_of(game.state)));
}

TEST_CASE("a round's end is settled once the frame that ended it is confirmed") {
  Game game(quick_match);
  rollback::Frame last_fought = 0;
  Phase before = Phase::intro;
  watch_bots(game, 1, [&] {
    last_fought = before == Phase::fight ? game.state.frame - 1 : last_fought;
    before = game.state.phase;
    const bool over = before == Phase::outro || before == Phase::match_over;
    CHECK(game.is_round_settled(last_fought));
    CHECK(game.is_round_settled(last_fought - 1) == !over);
  });
}

TEST_CASE("a punch that is tapped during a stall reaches the opponent, and a step does not") {
  struct Listener : Game {
    void update(std::span<const Input> inputs, const rollback::Step& /*step*/) override {
      heard |= inputs[0].buttons();
    }
    std::uint32_t heard = 0;
  };
  using rollback::Player;
  auto network = rollback::SimulatedNetwork::create();
  const std::array addresses{rollback::Address::from_id(1), rollback::Address::from_id(2)};
  const TapKeeper keeper;
  rollback::Config config = Game::config();
  config.clock = &network->clock();
  config.input_rules = &keeper;
  auto own = rollback::P2PSession::create(config, {Player::local(), Player::remote(addresses[1])},
                                          **network->add_socket(addresses[0]));
  auto other = rollback::P2PSession::create(config, {Player::remote(addresses[0]), Player::local()},
                                            **network->add_socket(addresses[1]));
  std::array<Listener, 2> games;
  for (int tick = 0; tick < 150; ++tick) {
    const Input input = Input::from_buttons(tick == 80 ? button::punch | button::left : 0);
    REQUIRE(own->set_input(0, rollback::bytes_of(input)));
    const rollback::TickStatus status = *own->tick(games[0]);
    REQUIRE((tick != 80 || status == rollback::TickStatus::waiting));
    if (tick < 60 || tick > 85) {
      REQUIRE(other->tick(games[1]));
    }
    network->advance(own->frame_period());
  }
  CHECK(games[1].heard == button::punch);
}

TEST_CASE("terms keep their released form, unless they allow breaks") {
  Terms terms{{Character::runner, Character::brawler}, true, 5};
  CHECK(std::ranges::equal(terms.announcement(), terms.bytes()));
  CHECK_FALSE(Terms::read(terms.announcement()).value().allows_breaks);
  CHECK(terms.config().hot_join == rollback::HotJoinMode::off);
  CHECK(terms.config().pause_budget == rollback::Duration());
  terms.allows_breaks = true;
  auto announced = terms.announcement();
  CHECK(Terms::read(announced).value().allows_breaks);
  CHECK(Terms::read(announced).value().bytes() == terms.bytes());
  announced.back() = std::byte{2};
  CHECK_FALSE(Terms::read(announced));
}

// Two bots on a lossy link. The first waits for the second, and has a spectator.
struct OnlinePair {
  static constexpr int patience = 300;

  explicit OnlinePair(std::uint64_t seed)
      : network(*rollback::SimulatedNetwork::create({.seed = seed})),
        bots{Bot(0, seed), Bot(1, seed)} {
    REQUIRE(network.set_conditions({.delay = std::chrono::milliseconds(30), .loss = 0.05}));
    config.clock = &network.clock();
    config.seed = seed;
    config.max_spectators = 1;
    config.on_disconnect = rollback::OnDisconnect::continue_without;
    for (std::size_t slot = 0; slot < 2; ++slot) {
      sockets.at(slot) = *network.add_socket(rollback::Address::from_id(slot));
      enter(slot, false);
    }
    wait.emplace(*sessions[0], patience);
    const auto seat = rollback::Address::from_id(2);
    REQUIRE(sessions[0]->add_spectator(seat));
    spectator = *rollback::SpectatorSession::create(config, 2, {rollback::Address::from_id(0)},
                                                    **network.add_socket(seat));
  }

  void enter(std::size_t slot, bool rejoins) {
    std::array players{rollback::Player::local(), rollback::Player::local()};
    players.at(1 - slot) = rollback::Player::remote(rollback::Address::from_id(1 - slot));
    config.seed = config.seed.value_or(0) + 100;
    games.at(slot) = Game();
    sessions.at(slot) =
        *(rejoins ? rollback::P2PSession::join(config, players, *sockets.at(slot))
                  : rollback::P2PSession::create(config, players, *sockets.at(slot)));
  }

  void run(int ticks, std::size_t machines = 2) {
    for (int tick = 0; tick < ticks; ++tick) {
      gave_up = wait->update(games[0].state) || gave_up;
      for (std::size_t slot = 0; slot < machines; ++slot) {
        const Input input = bots.at(slot).play(games.at(slot).state);
        REQUIRE(sessions.at(slot)->set_input(static_cast<int>(slot), rollback::bytes_of(input)));
        REQUIRE(sessions.at(slot)->tick(games.at(slot)));
      }
      REQUIRE(spectator->tick(watched));
      while (const auto event = sessions[0]->next_event()) {
        CHECK(event->kind != rollback::EventKind::desync_detected);
        wait->note(*event);
      }
      network.advance(std::chrono::microseconds(16667));
    }
  }

  rollback::SimulatedNetwork network;
  rollback::Config config = Terms{.allows_breaks = true}.config();
  std::array<Bot, 2> bots;
  std::array<Game, 2> games;
  std::array<rollback::NonBlockingSocket*, 2> sockets{};
  std::array<std::optional<rollback::P2PSession>, 2> sessions;
  std::optional<RejoinWait> wait;
  std::optional<rollback::SpectatorSession> spectator;
  Game watched;
  bool gave_up = false;
};

TEST_CASE("the fight stands still for a player who has crashed, and goes on when they are back") {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    OnlinePair pair(seed);
    pair.run(150 + (7 * static_cast<int>(seed)));
    if (seed % 2 == 0) {
      REQUIRE(pair.sessions[0]->pause());  // It must not keep the opponent out.
    }
    pair.run(340, 1);
    REQUIRE(pair.wait->seconds_left());
    State held = pair.games[0].state;
    pair.run(60, 1);
    held.frame += 60;
    CHECK(pair.games[0].state == held);

    pair.enter(1, true);
    pair.run(OnlinePair::patience);
    CHECK_FALSE(pair.wait->seconds_left());
    CHECK_FALSE(pair.sessions[0]->end_reason());
    CHECK(pair.games[1].state.phase_frames_left != held.phase_frames_left);
    CHECK(pair.sessions[1]->peer_stats(0)->checksums_compared > 0);

    const rollback::Frame last = pair.sessions[0]->current_frame() + 20;
    REQUIRE(pair.sessions[0]->finish(last));
    REQUIRE(pair.sessions[1]->finish(last));
    pair.run(120);
    CHECK(pair.games[1].state == pair.games[0].state);
    CHECK(pair.watched.state == pair.games[0].state);
  }
}

TEST_CASE("the wait ends in time, and nobody waits for a player who has left") {
  for (const bool crashes : {true, false}) {
    OnlinePair pair(1);
    pair.run(150);
    if (!crashes) {
      pair.sessions[1]->leave();
    }
    pair.run(30);
    pair.run(300, 1);
    CHECK(pair.sessions[0]->end_reason().has_value() == !crashes);
    pair.run(OnlinePair::patience + 10, 1);
    CHECK(pair.sessions[0]->end_reason() == rollback::EndReason::left);
    CHECK(pair.gave_up == crashes);
  }
}

}  // namespace
}  // namespace duel
