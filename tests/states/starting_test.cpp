// Matches that begin from a state, and first states that differ.

#include "tests/states/states.hpp"

namespace rollback::test {
namespace {

Match starting_at(Frame frame, std::size_t machines, const LinkConditions& link,
                  std::uint64_t seed = 1) {
  MatchSetup setup = native_setup(machines, link, seed);
  setup.config.protocol = Protocol::automatic;
  setup.config.starting_player = 1;
  Match match(setup);
  give_memory(match, ByteVector(50'000));
  match[1].game.memory = noise(50'000, seed);
  match[1].game.state = {.frame = frame, .hash = 42};
  match[1].config.starting_frame = frame;
  return match;
}

TEST_CASE("a match begins from one machine's state and frame") {
  for (const Frame frame : {0, 60, 5003}) {
    for (const std::size_t machines : {2U, 4U}) {
      INFO("frame " << frame << ", " << machines << " machines");
      Match match = starting_at(frame, machines, wifi_link);
      REQUIRE(match.run_until([&] { return match[0].frames_observed > 0; }, 5s));
      check_in_sync(match, all_but(match, {}));
      match.check_agreement();
      for (const auto& machine : match.machines()) {
        CHECK(machine->first_observed == frame);
        CHECK(machine->session->stats().rejected[RejectReason::wrong_connection] == 0);
      }
      const Event& loaded = match[0].first(EventKind::snapshot_loaded);
      CHECK((loaded.player == 1 && loaded.frame == frame));
      CHECK(match[1].count(EventKind::snapshot_loaded) == 0);
      CHECK(match[1].first(EventKind::loading).player != 1);
      CHECK(match[1].count(EventKind::loaded) == match[1].count(EventKind::loading));
    }
  }
}

TEST_CASE("a match that began from a state waits for loaders, and can be joined") {
  Match match = starting_at(5003, 4, wifi_link);
  keep_slot_for(match, 3);
  match[0].mode = match[1].mode = Machine::Mode::polling;
  match.run(20s);
  match[1].mode = Machine::Mode::ticking;
  match.run(20s);
  CHECK(match[2].status == TickStatus::connecting);
  match[0].mode = Machine::Mode::ticking;
  match.run(3s);
  join_and_play(match, 3);
  check_play_on(match, {0, 1, 2, 3});
}

TEST_CASE("a first state that cannot be used ends the session, with the cause") {
  Match match = starting_at(100, 3, wifi_link);
  match[2].game.refuses_states = true;
  match.run(5s);
  CHECK(match[2].first(EventKind::state_refused).fault == StateFault::invalid);
  CHECK(match[2].session->end_reason() == EndReason::incompatible);
  CHECK(match[2].game.loads == 0);
  check_in_sync(match, {0, 1});
}

TEST_CASE("a match whose starting machine never gives its state does not wait for ever") {
  for (const bool crashes : {true, false}) {
    Match match = starting_at(100, 2, wifi_link);
    match[0].config.load_timeout = 10s;
    match[1].mode = Machine::Mode::polling;
    match.run(1s);
    if (crashes) {
      match[1].crash();
    }
    match.run(11s);
    CHECK(match[0].session->end_reason() == (crashes ? EndReason::timed_out : EndReason::stalled));
    CHECK(match[0].first(EventKind::disconnected).player == 1);
  }
}

TEST_CASE("the new shared settings are compared") {
  const std::vector<std::pair<MismatchField, void (*)(Config&)>> edits{
      {MismatchField::starting_player, [](Config& config) { config.starting_player = 0; }},
      {MismatchField::max_repairs, [](Config& config) { config.on_desync = OnDesync::repair; }},
      {MismatchField::pause_budget, [](Config& config) { config.pause_budget = 1s; }}};
  for (const auto& [field, edit] : edits) {
    Match match;
    edit(match[0].config);
    REQUIRE(match.run_until_ended());
    CHECK(match[1].first(EventKind::incompatible_session).mismatch.field == field);
  }
}

TEST_CASE("a local match takes over from any state, and its replay holds that state") {
  for (const Frame frame : {0, 777}) {
    const Config config{.input_size = 1,
                        .max_state_size = sizeof(HashGame::State),
                        .starting_player = 0,
                        .starting_frame = frame};
    HashGame game;
    game.state = {.frame = frame, .hash = 42};
    P2PSession session = must(P2PSession::create_local(config, 2));
    must(session.start_recording({}));
    CHECK(must(session.tick(game)) == TickStatus::advanced);
    CHECK(session.current_frame() == frame + 1);
    must(session.finish(frame + 100));
    while (must(session.tick(game)) != TickStatus::ended) {
    }
    ByteVector file(4096);
    file.resize(session.drain_recording(file));
    HashGame viewer;
    viewer.takes_any_state = true;
    const Replay replay = must(Replay::parse(file));
    ReplaySession playback = must(ReplaySession::create(config, 2, replay));
    while (must(playback.tick(viewer)) != TickStatus::ended) {
    }
    CHECK(viewer.state == game.state);
  }
}

TEST_CASE("a recording cannot start once the first state has gone by") {
  Match match = starting_at(0, 2, wifi_link);
  REQUIRE(match.run_until([&] { return match[0].count(EventKind::snapshot_loaded) > 0; }));
  for (const auto& machine : match.machines()) {
    REQUIRE(machine->session->confirmed_frame() == no_frame);
    const Result<void> started = machine->session->start_recording({});
    REQUIRE(!started);
    CHECK(started.error().code() == ErrorCode::invalid_state);
  }
}

TEST_CASE("a dispute names frame 0 if the first states differed, and only then") {
  for (std::uint64_t seed = 0; seed < seeds(20); ++seed) {
    INFO("seed " << seed);
    const bool began_apart = seed % 2 == 0;
    Match match(native_setup(2, lossy_link, seed));
    match[1].game.state.hash = began_apart ? 1 : 0;
    match[1].game.corrupt_from = 10;
    REQUIRE(match.run_until([&] { return all_have(match, EventKind::desync_detected); }));
    for (const auto& machine : match.machines()) {
      CHECK((machine->first(EventKind::desync_detected).frame == 0) == began_apart);
    }
  }
}

}  // namespace
}  // namespace rollback::test
