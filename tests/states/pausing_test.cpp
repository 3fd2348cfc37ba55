// Pauses, and waits for loading.

#include "tests/states/states.hpp"

namespace rollback::test {
namespace {

Match pausable(std::size_t machines, const LinkConditions& link, std::uint64_t seed = 1) {
  MatchSetup setup = native_setup(machines, link, seed);
  setup.config.pause_budget = 60s;
  return Match(setup);
}

void check_all_at(Match& match, Frame frame) {
  for (const auto& machine : match.machines()) {
    CHECK(machine->session->current_frame() == frame);
    CHECK(machine->session->confirmed_frame() == frame - 1);
    CHECK(machine->session->stats().waiting_for == -1);
    CHECK(machine->count(EventKind::waiting_for_peer) == 0);
  }
}

TEST_CASE("a pause stops every machine at one frame, for longer than any timeout") {
  for (const int window : {0, 8, 32}) {
    INFO("window " << window);
    Match match = pausable(3, wifi_link);
    for (const auto& machine : match.machines()) {
      machine->config.hot_join = HotJoinMode::off;
      machine->config.max_prediction = window;
      machine->config.input_delay = window == 0 ? 10 : 2;
    }
    match.run(2s);
    must(match[1].session->pause());
    must(match[0].session->resume());
    match.run(30s);
    check_all_at(match, match[0].first(EventKind::paused).frame);
    CHECK(match[2].first(EventKind::paused).to_string() == "Player 2 paused the match.");
    CHECK(match[1].first(EventKind::paused).player == 1);
    CHECK(match[0].session->pause_time_left() == 60s);
    CHECK(std::chrono::abs(match[1].session->pause_time_left() - 30s) < 1s);

    must(match[1].session->resume());
    match.run(200ms);
    CHECK(all_have(match, EventKind::unpaused));
    check_play_on(match, {0, 1, 2});
  }
}

TEST_CASE("a pause ends when its budget is used up, whatever its machine says") {
  for (const bool honest : {true, false}) {
    Match match = pausable(3, wifi_link);
    rewrite(match, 1, [honest](std::size_t, wire::Status& status) {
      status.waits = honest ? status.waits : std::nullopt;
      return true;
    });
    match.run(1s);
    must(match[1].session->pause());
    match.run(59s);
    CHECK(match[0].count(EventKind::unpaused) == 0);
    match.run(honest ? 1500ms : 2500ms);
    CHECK(all_have(match, EventKind::unpaused));
    CHECK(match[1].session->pause_time_left() == 0s);
    CHECK(match[1].session->pause().error().code() == ErrorCode::invalid_state);
    check_play_on(match, {0, 1, 2});
  }
}

TEST_CASE("a pause ends when its machine goes") {
  for (const OnDisconnect policy : {OnDisconnect::continue_without, OnDisconnect::halt}) {
    Match match = pausable(3, wifi_link);
    match[0].config.on_disconnect = match[2].config.on_disconnect = policy;
    match.run(1s);
    must(match[1].session->pause());
    must(match[0].session->pause());
    match.run(2s);
    match[1].crash();
    match.run(7s);
    if (policy == OnDisconnect::halt) {
      CHECK(match[0].session->end_reason() == EndReason::timed_out);
      CHECK(match[0].session->confirmed_frame() == match[2].session->confirmed_frame());
    } else {
      CHECK(match[2].count(EventKind::unpaused) == 1);
      must(match[0].session->resume());
      check_play_on(match, {0, 2});
    }
  }
}

TEST_CASE("a pause that only one machine is told of gets nobody removed") {
  Match match = pausable(3, wifi_link);
  rewrite(match, 2, note_for(0, wire::Note::Kind::pause));
  match.run(20s);
  CHECK(match[0].count(EventKind::unpaused) == 1);
  check_play_on(match, {0, 1, 2});
}

TEST_CASE("a machine that tells only some of its resume gets nobody removed") {
  Match match = pausable(3, wifi_link);
  rewrite(match, 2, [](std::size_t to, wire::Status& status) {
    status.waits = to == 0 ? std::nullopt : status.waits;
    return true;
  });
  match.run(1s);
  SUBCASE("with no wait ahead") {}
  SUBCASE("with a wait far ahead") {
    for (const auto& machine : match.machines()) {
      must(machine->session->wait_at(5000));
    }
  }
  must(match[2].session->pause());
  match.run(1s);
  must(match[2].session->resume());
  match.run(5s);
  check_play_on(match, {0, 1, 2});
}

TEST_CASE("any run of pauses and resumes leaves the match whole") {
  for (std::uint64_t seed = 0; seed < seeds(12); ++seed) {
    INFO("seed " << seed);
    Match match = pausable(3, {.delay = 25ms, .jitter = 15ms, .loss = 0.1}, seed);
    detail::Random random(seed);
    match.run(1s);
    for (int turn = 0; turn < 60; ++turn) {
      P2PSession& session = *match[random.below(3)].session;
      must(random.chance(0.3) ? session.pause() : session.resume());
      match.run(std::chrono::milliseconds(random.below(300)));
    }
    for (const auto& machine : match.machines()) {
      must(machine->session->resume());
    }
    match.run(1s);
    for (const auto& machine : match.machines()) {
      CHECK(machine->count(EventKind::paused) == match[0].count(EventKind::unpaused));
    }
    check_play_on(match, {0, 1, 2});
  }
}

void all_wait_at(Match& match, Frame frame) {
  for (const auto& machine : match.machines()) {
    must(machine->session->wait_at(frame));
  }
  REQUIRE(match.run_until([&] { return match[1].session->current_frame() == frame; }));
}

TEST_CASE("all wait at a frame while one machine only polls for 20 s") {
  Match match(native_setup(3, wifi_link));
  match.run(1s);
  for (const Frame frame : {100, 600}) {
    all_wait_at(match, frame);
    match[1].mode = Machine::Mode::polling;
    must(match[0].session->ready());
    must(match[2].session->ready());
    match.run(20s);
    CHECK(match[0].session->current_frame() == frame);
    CHECK(match[0].count(EventKind::loading) == match[0].count(EventKind::loaded) + 1);
    CHECK(match[0].count(EventKind::waiting_for_peer) == 0);
    must(match[1].session->ready());
    match[1].mode = Machine::Mode::ticking;
    match.run(200ms);
    CHECK(match[0].events.back().to_string() == "Player 2 is no longer loading.");
    check_play_on(match, {0, 1, 2});
  }
}

TEST_CASE("run-ahead does not pass a frame that all wait at") {
  MatchSetup setup = native_setup(2, wifi_link);
  setup.config.run_ahead = 3;
  Match match(setup);
  match.run(1s);
  std::int64_t furthest = 0;
  match[0].after_tick = [&](Machine& machine) {
    furthest = std::max(furthest, machine.game.state.frame);
  };
  all_wait_at(match, 100);
  match.run(1s);
  CHECK(furthest == 100);
}

TEST_CASE("a machine that never gets ready is dropped after the load timeout") {
  MatchSetup setup = native_setup(3, wifi_link);
  setup.config.load_timeout = 20s;
  Match match(setup);
  match.run(1s);
  all_wait_at(match, 100);
  must(match[0].session->ready());
  must(match[2].session->ready());
  match.run(19s);
  check_all_at(match, 100);
  match.run(2s);
  CHECK(match[0].first(EventKind::disconnected).reason == EndReason::stalled);
  CHECK(match[1].session->end_reason() == EndReason::removed);
  check_play_on(match, {0, 2});
}

TEST_CASE("nobody waits for a game that did not stop") {
  Match match(native_setup(2, wifi_link));
  match.run(1s);
  must(match[0].session->wait_at(100));
  must(match[0].session->ready());
  match.run(1500ms);
  check_play_on(match, {0, 1});
}

TEST_CASE("a request to pause or wait that cannot be met says why") {
  const auto message_of = [](const Result<void>& result) {
    return std::string(result.error().message());
  };
  Match match;
  match.start(0);
  P2PSession& session = *match[0].session;
  CHECK(message_of(session.wait_at(5)).starts_with("the protocol is not chosen yet"));
  match.run(1s);
  CHECK(message_of(session.pause()) == "pausing needs a Config::pause_budget");
  CHECK(message_of(session.ready()) == "call wait_at before ready");
  CHECK(session.wait_at(5).error().code() == ErrorCode::invalid_argument);

  Match old(in_v2(MatchSetup()));
  old.run(1s);
  P2PSession& v2 = *old[0].session;
  for (const Result<void>& result : {v2.pause(), v2.resume(), v2.wait_at(500), v2.ready()}) {
    CHECK(message_of(result).starts_with("this match is in protocol v2"));
  }
}

}  // namespace
}  // namespace rollback::test
