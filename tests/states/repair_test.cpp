// Desyncs that are repaired.

#include "tests/states/states.hpp"

namespace rollback::test {
namespace {

Match repairing(std::size_t machines, const LinkConditions& link, std::size_t size = 20'000,
                std::uint64_t seed = 1) {
  MatchSetup setup = native_setup(machines, link, seed);
  setup.config.on_desync = OnDesync::repair;
  Match match(setup);
  give_memory(match, noise(size, seed));
  return match;
}

// A fault that a rollback does not undo: the game computes something else for ten frames.
void upset(Match& match, std::size_t machine) {
  const Frame first = match[machine].session->current_frame() + 1;
  match[machine].game.corrupt_from = first;
  REQUIRE(match.run_until([&] { return match[machine].session->confirmed_frame() >= first; }));
  match[machine].game.corrupt_from.reset();
}

TEST_CASE("a desync in one page of 16 MiB is repaired within a second, with under 100 KB" *
          doctest::test_suite("figures")) {
  for (std::uint64_t seed = 0; seed < figure_seeds(); ++seed) {
    INFO("seed " << seed);
    Match match = repairing(2, megabyte_link, 16 << 20, seed);
    save_rarely(match);
    match.run(1500ms);
    match[1].game.memory[9'000'000] ^= std::byte{1};
    REQUIRE(match.run_until([&] {
      return match[0].count(EventKind::desync_detected) +
                 match[1].count(EventKind::desync_detected) >
             0;
    }));
    const auto sent = [&] { return match[0].peer(1).bytes_sent + match[1].peer(0).bytes_sent; };
    const std::uint64_t before = sent();
    const Duration found_at = match.now();
    CHECK(match.run_until([&] { return all_have(match, EventKind::repaired); }, 1s));
    MESSAGE(((match.now() - found_at) / 1ms) << " ms, " << sent() - before << " bytes");
    CHECK(sent() - before < 100'000);
    match.run(1500ms);
    CHECK(match[0].peer(1).checksum_mismatches == 1);
    CHECK(match[0].peer(1).checksums_compared > 2);
  }
}

TEST_CASE("the majority's state wins, and without one the lowest slot's") {
  struct Case {
    std::size_t machines;
    Machines upset;
    Machines loaders;
  };
  for (const Case& test : {Case{2, {0}, {1}}, Case{2, {1}, {1}}, Case{3, {0}, {0}},
                           Case{3, {0, 2}, {1, 2}}, Case{4, {0, 1}, {0, 1}}, Case{8, {3}, {3}}}) {
    INFO(test.machines << " machines, of which " << test.upset.size() << " are upset");
    Match match = repairing(test.machines, wifi_link);
    match.run(1100ms);
    for (const std::size_t machine : test.upset) {
      upset(match, machine);
    }
    REQUIRE(match.run_until([&] { return all_have(match, EventKind::repaired); }, 4s));
    for (const std::size_t machine : all_but(match, {})) {
      const Event& repaired = match[machine].first(EventKind::repaired);
      CHECK((repaired.player >= 0) == (std::ranges::count(test.loaders, machine) == 1));
      CHECK(repaired.frame == match[0].first(EventKind::repaired).frame);
      CHECK(repaired.local_checksum == match[0].first(EventKind::repaired).local_checksum);
      CHECK(repaired.count == 1);
    }
    check_in_sync(match, all_but(match, {}));
    CHECK(match[0].count(EventKind::repaired) == 1);
  }
}

TEST_CASE("a repair works with any window, delay, saving and run-ahead") {
  for (std::uint64_t seed = 0; seed < seeds(24); ++seed) {
    INFO("seed " << seed);
    detail::Random random(seed);
    const auto any_of = [&](std::array<int, 3> values) { return values[random.below(3)]; };
    Match match = repairing(3, {.delay = 8ms, .jitter = 4ms, .loss = 0.05}, 9000, seed);
    const int window = any_of({0, 4, 32});
    const int interval = any_of({1, 7, 60});
    for (const auto& machine : match.machines()) {
      Config& config = machine->config;
      config.max_prediction = window;
      config.checksum_interval = interval;
      config.hot_join = HotJoinMode::off;
      config.input_delay = window == 0 ? 6 : any_of({0, 2, 30});
      config.save_interval = any_of({1, 2, 32});
      config.run_ahead = any_of({0, 0, 3});
    }
    match.run(1s);
    upset(match, static_cast<std::size_t>(seed % 3));
    REQUIRE(match.run_until([&] { return all_have(match, EventKind::repaired); }, 5s));
    match.run(3s);
    CHECK(match[0].count(EventKind::repaired) == 1);
    const auto last = static_cast<std::size_t>(
        std::min(match[0].frames_observed, match[seed % 2 + 1].frames_observed) - 1);
    CHECK(match[0].game.hashes.at(last) == match[seed % 2 + 1].game.hashes.at(last));
  }
}

TEST_CASE("after its last repair, a match ends as desynced at one frame") {
  Match match = repairing(3, wifi_link);
  match[1].game.corrupt_from = 100;
  REQUIRE(match.run_until_ended());
  for (const auto& machine : match.machines()) {
    CHECK(machine->session->end_reason() == EndReason::desynced);
    CHECK(machine->count(EventKind::repaired) == 3);
    CHECK(machine->session->confirmed_frame() == match[0].session->confirmed_frame());
  }
}

TEST_CASE("those that remain come to one state when a machine crashes during a repair") {
  for (std::uint64_t seed = 0; seed < seeds(30); ++seed) {
    INFO("seed " << seed);
    Match match = repairing(4, wifi_link, 30'000, seed);
    for (const auto& machine : match.machines()) {
      machine->config.disconnect_timeout = 1s;
    }
    match.run(1100ms);
    upset(match, 0);
    upset(match, 1);
    REQUIRE(match.run_until([&] { return match[2].count(EventKind::desync_detected) > 0; }));
    match.run(std::chrono::milliseconds(detail::Random(seed).below(700)));
    match[seed % 4].crash();
    match.run(4s);
    check_in_sync(match, all_but(match, {static_cast<std::size_t>(seed % 4)}));
  }
}

TEST_CASE("a machine that refuses the state says so, and the match goes on without the repair") {
  Match match = repairing(3, wifi_link);
  match[2].game.refuses_states = true;
  match.run(1100ms);
  upset(match, 2);
  REQUIRE(match.run_until([&] { return match[0].count(EventKind::repaired) == 1; }, 4s));
  CHECK(match[2].count(EventKind::state_refused) == 2);
  CHECK(match[2].first(EventKind::state_refused).fault == StateFault::invalid);
  CHECK(match[0].first(EventKind::loading).player == 2);
  const Frame frame = match[2].session->confirmed_frame();
  match.run(500ms);
  CHECK(match[2].session->confirmed_frame() > frame + 15);
  CHECK(match[2].count(EventKind::repaired) == 0);
}

TEST_CASE("a machine that withholds its vote costs nobody else their place") {
  for (const bool from_all : {true, false}) {
    Match match = repairing(3, wifi_link);
    rewrite(match, 2, [from_all](std::size_t to, wire::Status& status) {
      if (from_all || to == 0) {
        status.vote.reset();
      }
      return true;
    });
    match.run(1100ms);
    upset(match, 1);
    match.run(20s);
    CHECK(has_lost(match[0], 2) == from_all);
    // The wait for that vote is not taken from the time for the transfer.
    CHECK(match[1].first(EventKind::repaired).count == 1);
    check_together(match, {0, 1});
    check_in_sync(match, {0, 1});
  }
}

TEST_CASE("a repair beyond a wait does not keep the load timeout from running") {
  Match match = repairing(3, wifi_link);
  for (const auto& machine : match.machines()) {
    machine->config.input_delay = 20;
    machine->config.load_timeout = 5s;
  }
  match.run(1100ms);
  upset(match, 1);
  // The checksum of frame 60 differs, and the repair is then written on a row beyond 75.
  for (const auto& machine : match.machines()) {
    must(machine->session->wait_at(75));
  }
  must(match[0].session->ready());
  must(match[1].session->ready());
  match.run(8s);
  CHECK(match[0].first(EventKind::loading).frame == 75);
  CHECK(match[2].session->end_reason() == EndReason::removed);
  CHECK(match[1].first(EventKind::repaired).frame > 75);
  check_in_sync(match, {0, 1});
}

TEST_CASE("a repair that only one machine is told of imposes no state, and gets nobody removed") {
  for (const bool votes : {true, false}) {
    Match match = repairing(3, {.delay = 20ms});
    const wire::Vote own_state{.state = {.size = 16, .checksum = {.low = 1}}, .lends = true};
    Frame frame = no_frame;
    int fetches = 0;
    rewrite(match, 0, note_for(1, wire::Note::Kind::repair),
            [&](std::size_t to, wire::Status& status) {
              if (to == 1 && votes && frame != no_frame) {
                status.number += 1000;
                status.vote = own_state;
                status.vote->state.frame = frame;
                status.waits = {.passed = frame};
              }
              return true;
            });
    rewrite(
        match, 1,
        [&](std::size_t, wire::Status& status) {
          frame = status.vote ? status.vote->state.frame : frame;
          status.ack %= 1000;
          return true;
        },
        [&](std::size_t, wire::Fetch&) { return ++fetches > 0; });
    match.run(8s);
    REQUIRE(frame != no_frame);
    CHECK(fetches == 0);
    check_in_sync(match, {0, 1, 2});
  }
}

TEST_CASE("a join and a repair may come at the same time") {
  for (std::uint64_t seed = 0; seed < seeds(30); ++seed) {
    INFO("seed " << seed);
    Match match = repairing(4, wifi_link, 9000, seed);
    keep_slot_for(match, 3);
    match.run(1s);
    match[1].game.corrupt_from = 170;
    match.run(700ms + std::chrono::milliseconds(detail::Random(seed).below(1500)));
    match[3].rejoin();
    REQUIRE(match.run_until([&] { return match[1].session->confirmed_frame() >= 170; }));
    match[1].game.corrupt_from.reset();
    REQUIRE(match.run_until(
        [&] { return match[3].frames_observed > 0 && match[0].count(EventKind::repaired) > 0; }));
    check_in_sync(match, {0, 1, 2, 3});
    CHECK(match[0].count(EventKind::repaired) == 1);
  }
}

TEST_CASE("each machine's replay follows a repair") {
  Match match = repairing(2, wifi_link);
  for (const std::size_t machine : {0U, 1U}) {
    match.start(machine);
    must(match[machine].session->start_recording({}));
  }
  match.run(1100ms);
  upset(match, 0);
  REQUIRE(match.run_until([&] { return all_have(match, EventKind::repaired); }));
  for (const auto& machine : match.machines()) {
    must(machine->session->finish(400));
  }
  REQUIRE(match.run_until_ended());
  for (const auto& machine : match.machines()) {
    ByteVector file;
    drain_recording(*machine, file);
    const Replay replay = must(Replay::parse(file));
    REQUIRE(replay.repairs().size() == 1);
    HashGame game;
    game.memory = noise(20'000, 1);
    game.takes_any_state = true;
    ReplaySession playback = must(ReplaySession::create(machine->config, 2, replay));
    while (must(playback.tick(game)) != TickStatus::ended) {
    }
    CHECK(playback.end_reason() == EndReason::finished);
    CHECK(game.state == match[1].game.state);
  }
}

}  // namespace
}  // namespace rollback::test
