// Games whose save or load fails.

#include "tests/states/states.hpp"

namespace rollback::test {
namespace {

// Notes how far the session had confirmed when the game first failed.
class WatchedGame final : public Game {
public:
  explicit WatchedGame(Machine& machine) : machine_(machine) {}

  std::size_t save(std::span<std::byte> buffer) override { return machine_.game.save(buffer); }
  void load(Bytes state) override { machine_.game.load(state); }
  void advance(const Step& step) override { machine_.game.advance(step); }

  std::string_view take_save_or_load_failure() override {
    const std::string_view reason = machine_.game.take_save_or_load_failure();
    if (!reason.empty()) {
      confirmed_at_failure = confirmed_at_failure.value_or(machine_.session->confirmed_frame());
    }
    return reason;
  }

  std::optional<Frame> confirmed_at_failure;

private:
  Machine& machine_;
};

// The harness takes an error for a failed test, so this machine is ticked by hand.
Error tick_until_error(Match& match, std::size_t failing) {
  Machine& machine = match[failing];
  machine.mode = Machine::Mode::frozen;
  WatchedGame game(machine);
  for (int tick = 0; tick < 600; ++tick) {
    match.run(16ms);
    if (const Result<TickStatus> status = machine.session->tick(game); !status) {
      CHECK(machine.session->confirmed_frame() == game.confirmed_at_failure);
      CHECK(machine.session->end_reason() == EndReason::failed);
      CHECK(must(machine.session->tick(machine.game)) == TickStatus::ended);
      return status.error();
    }
  }
  return Error(ErrorCode::system_error, "no tick failed");
}

TEST_CASE("a failed save or load ends the match, and nothing from the broken state leaves") {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    INFO("seed " << seed);
    MatchSetup setup = mesh_setup(2, wifi_link, seed);
    const bool saves = seed % 2 == 0;
    setup.config.protocol = seed / 2 % 2 == 0 ? Protocol::native : Protocol::v2;
    setup.config.save_interval = seed / 4 % 2 == 0 ? 1 : 4;
    setup.config.run_ahead = static_cast<int>(seed / 8);
    setup.config.checksum_interval = 1;
    Match match(setup);
    match.run(1s);
    match[0].game.fails_saves = saves;
    match[0].game.loads_to_fail = saves ? 0 : 1;
    CHECK(fails_with(Result<void>(tick_until_error(match, 0)), ErrorCode::game_failed,
                     saves ? ": the disk is on fire" : ": the cartridge is missing"));
    REQUIRE(match.run_until([&] { return match[1].status == TickStatus::ended; }));
    CHECK(match[1].peer(0).checksums_compared > 0);
    CHECK(match[1].count(EventKind::desync_detected) == 0);
  }
}

TEST_CASE("a joiner whose load fails refuses that state, and takes another machine's") {
  Match match(native_setup(3, wifi_link));
  give_memory(match, noise(10'000, 1));
  keep_slot_for(match, 2);
  match.run(2s);
  match[2].game.loads_to_fail = 1;
  join_and_play(match, 2);
  CHECK(match[2].count(EventKind::state_refused) == 1);
  CHECK(match[2].first(EventKind::state_refused).fault == StateFault::invalid);
  check_in_sync(match, {0, 1, 2});
}

TEST_CASE("in a v2 join, a failed save or load ends that machine's session") {
  for (const bool saves : {false, true}) {
    CAPTURE(saves);
    MatchSetup setup = mesh_setup(2, wifi_link);
    setup.config.protocol = Protocol::v2;
    setup.config.hot_join = HotJoinMode::on;
    setup.config.on_disconnect = OnDisconnect::continue_without;
    setup.config.checksum_interval = 0;  // So the host, who is alone, saves only for the joiner.
    Match match(setup);
    keep_slot_for(match, 1);
    match.run(1s);
    match[0].game.fails_saves = saves;
    match[1].rejoin();
    match.start(1);
    match[1].game.loads_to_fail = 1;
    CHECK(fails_with(Result<void>(tick_until_error(match, saves ? 0 : 1)), ErrorCode::game_failed,
                     saves ? ": the disk is on fire" : ": the cartridge is missing"));
    CHECK(match[1].session->confirmed_frame() == no_frame);
    const Frame before = match[0].session->confirmed_frame();
    match.run(6s);
    CHECK((match[0].session->confirmed_frame() > before) == !saves);
  }
}

TEST_CASE("a first state that does not load is refused") {
  MatchSetup setup = native_setup(2, wifi_link);
  setup.config.starting_player = 0;
  Match match(setup);
  match[1].game.loads_to_fail = 1;
  REQUIRE(match.run_until([&] { return match[1].status == TickStatus::ended; }));
  CHECK(match[1].first(EventKind::state_refused).fault == StateFault::invalid);
  CHECK(match[1].session->end_reason() == EndReason::incompatible);
  CHECK(match[1].session->confirmed_frame() == no_frame);
}

TEST_CASE("a repair that does not load ends that machine's session") {
  MatchSetup setup = native_setup(2, wifi_link);
  setup.config.on_desync = OnDesync::repair;
  Match match(setup);
  match.script = [](int, Frame, std::span<std::byte>) {};
  match.run(500ms);
  match[1].game.state.hash ^= 1U;
  match[1].game.loads_to_fail = 1;
  CHECK(tick_until_error(match, 1).code() == ErrorCode::game_failed);
  std::optional<Event> last;
  while (const std::optional<Event> event = match[1].session->next_event()) {
    last = event;
  }
  CHECK(last.value_or(Event()).kind == EventKind::state_refused);
}

TEST_CASE("a long reason is cut between characters") {
  std::string reason(121, 'x');
  reason[119] = '\xC3';
  reason[120] = '\xA9';
  HashGame game;
  game.failure = reason;
  // A local session saves only to run ahead.
  P2PSession session =
      must(P2PSession::create_local({.input_size = 1, .max_state_size = 16, .run_ahead = 1}, 1));
  const Result<TickStatus> status = session.tick(game);
  REQUIRE(!status);
  CHECK(status.error().message().ends_with(": " + std::string(119, 'x')));
}

// A released game may rely on its own size, or take itself apart with a structured binding.
static_assert(sizeof(Game) == sizeof(void*));

}  // namespace
}  // namespace rollback::test
