// What spectators mean for the machine that hosts them.

#include "tests/spectate/show.hpp"
#include "tests/support/seeds.hpp"

namespace rollback::test {
namespace {

using enum EventKind;

void check_undisturbed(const Match& match) {
  match.check_agreement();
  for (const auto& machine : match.machines()) {
    CHECK(machine->session->stats().stalled_ticks == 0);
    CHECK(machine->count(disconnected) + machine->count(interrupted) == 0);
  }
}

// The viewer then looks like one that acknowledges whatever arrives.
void hide_flow_control(Viewer& viewer) {
  viewer.machine.tap.any_filter = withhold<codec::QualityReport>;
}

TEST_CASE("a spectator that vanishes is reported once, frees its place and disturbs nobody") {
  Show show;
  Viewer& vanishing = show.watch();
  const Viewer& staying = show.watch();
  show.run(3s);
  vanishing.machine.mode = Machine::Mode::frozen;
  show.run(30s);

  check_undisturbed(show.match);
  CHECK(show.match[0].count(spectator_joined) == 2);
  CHECK(show.match[0].count(spectator_left) == 1);
  CHECK(show.match[0].first(spectator_left).peer == vanishing.machine.address);
  CHECK(show.match[0].first(spectator_left).reason == EndReason::timed_out);
  CHECK(show.host().spectator_count() == 1);
  show.check(staying);
  CHECK(show.lag(staying) < 15);
  CHECK(staying.session->stats().stalled_ticks == 0);

  const Viewer& successor = show.watch();
  REQUIRE(show.run_until([&] { return show.lag(successor) < 15; }));
  show.check(successor);
}

TEST_CASE("a spectator may start before its host") {
  for (const Duration wait : {1s, 3s}) {
    Show show;
    show.match[0].mode = show.match[1].mode = Machine::Mode::frozen;
    Viewer& viewer = show.invite();
    show.start(viewer, {show.match[0].address});
    show.run(wait);
    CHECK(viewer.machine.status == TickStatus::connecting);
    must(show.host().add_spectator(viewer.machine.address));
    show.match[0].mode = show.match[1].mode = Machine::Mode::ticking;
    show.run(2s);
    show.check(viewer);
    CHECK(show.lag(viewer) < 20);
  }
}

TEST_CASE("a spectator that is ten minutes late delays nothing, catches up and agrees" *
          doctest::skip(!runs_long_tests())) {
  Show show(with_places(1, {.link = wifi_link}));
  Viewer& viewer = show.invite();
  must(show.host().add_spectator(viewer.machine.address));
  int hails = 0;
  show.match[0].tap.any_filter = [&](const Address& to, Bytes) {
    hails += to == viewer.machine.address ? 1 : 0;
    return true;
  };
  show.run(1s);
  CHECK(show.host().current_frame() > 40);
  show.run(10min);
  CHECK(hails <= 200);

  show.start(viewer, {show.match[0].address}, {.max_steps = 16});
  // Gaining 15 frames a tick, it needs 40 seconds.
  REQUIRE(show.run_until([&] { return show.lag(viewer) < 20; }, 45s));
  show.check(viewer);
  CHECK(viewer.most_steps == 16);
  CHECK(show.match[0].tap.largest_sent <= Tap::default_max_datagram_size);
}

TEST_CASE("32 spectators cause no stall and no allocation, and a bounded number of datagrams") {
  Show show(with_places(32));
  show.config.max_spectators = 0;
  show.run(20s);
  int inputs = 0;
  int most_inputs = 0;
  show.match[0].tap.any_filter = [&](const Address& to, Bytes datagram) {
    inputs += to.id() >= 100 && is_any<codec::Input>(datagram) ? 1 : 0;
    return true;
  };
  show.match[0].after_tick = [&](Machine&) {
    most_inputs = std::max(most_inputs, std::exchange(inputs, 0));
  };
  for (int count = 0; count < 32; ++count) {
    show.watch();
  }
  CHECK(fails_with(show.host().add_spectator(Address::from_id(7)), ErrorCode::invalid_state,
                   "all 32 places"));
  show.run(6s);
  check_undisturbed(show.match);
  CHECK(most_inputs <= 64);
  for (const Viewer& viewer : show.viewers) {
    show.check(viewer);
    CHECK(show.lag(viewer) < 15);
  }
}

TEST_CASE("spectators are added and removed in mid-match without allocating") {
  Show show(with_places(1));
  Viewer& viewer = show.invite();
  for (int round = 0; round < 3; ++round) {
    viewer.session.reset();
    viewer.machine.forget_match();
    show.run(1s);
    const AllocationCounter adding;
    must(show.host().add_spectator(viewer.machine.address));
    CHECK(adding.count() == 0);
    show.start(viewer, {show.match[0].address});
    show.run(3s);
    CHECK(show.lag(viewer) < 15);
    const AllocationCounter removing;
    must(show.host().remove_spectator(viewer.machine.address));
    CHECK(removing.count() == 0);
    REQUIRE(show.run_until([&] { return viewer.ended(); }, 1s));
    CHECK(viewer.session->end_reason() == EndReason::removed);
    show.check(viewer);
  }
  CHECK(show.match[0].count(spectator_left) == 0);
  check_undisturbed(show.match);
}

TEST_CASE("a spectator that cannot be added or created is refused with the cause") {
  using enum ErrorCode;
  MatchSetup setup = in_v2(with_places(2));
  setup.config.spectator_history = 2s;
  Show show(setup);
  P2PSession& host = show.host();
  const Address guest = Address::from_id(50);
  must(host.add_spectator(guest));
  CHECK(fails_with(host.add_spectator(guest), invalid_argument, "already"));
  CHECK(fails_with(host.add_spectator(show.match[1].address), invalid_argument, "player's"));
  CHECK(fails_with(host.add_spectator({}), invalid_address, "no address"));
  CHECK(fails_with(host.remove_spectator(Address::from_id(51)), invalid_argument, "no spectator"));
  show.match[0].tap.datagram_size = 55;
  CHECK(fails_with(host.add_spectator(Address::from_id(51)), invalid_config, "carries 55"));
  show.match[0].tap.datagram_size = Tap::default_max_datagram_size;
  show.run(3s);
  CHECK(fails_with(host.add_spectator(Address::from_id(51)), invalid_state, "spectator_history"));
  CHECK(fails_with(host.add_spectator(Address::from_id(51)), invalid_state, "Protocol::v2"));
  CHECK(show.match[0].first(spectator_left).reason == EndReason::connect_timeout);

  Config config = MatchSetup().config;
  CHECK(fails_with(must(P2PSession::create_local(config, 1)).add_spectator(guest), invalid_state,
                   "max_spectators"));
  Tap& socket = show.match[0].tap;
  const auto refused = [&](std::string_view words, const Result<SpectatorSession>& result) {
    return fails_with(result, invalid_config, words);
  };
  CHECK(refused("hosts", SpectatorSession::create(config, 2, {}, socket)));
  CHECK(refused("twice", SpectatorSession::create(config, 2, {guest, guest}, socket)));
  CHECK(refused("player_count", SpectatorSession::create(config, 17, {guest}, socket)));
  CHECK(refused("max_steps", SpectatorSession::create(config, 2, {guest}, socket, {6, 0})));
  config.max_spectators = 33;
  CHECK(refused("max_spectators", SpectatorSession::create(config, 2, {guest}, socket)));
  config.max_spectators = 1;
  for (std::size_t allowed = 0;; ++allowed) {
    const FailingAllocations failing(allowed);
    const auto result = SpectatorSession::create(config, 2, {guest}, socket);
    if (result) {
      break;
    }
    REQUIRE(result.error().code() == out_of_memory);
  }
  config.input_size = 256;
  config.spectator_history = 24h;
  CHECK(refused("the limit", SpectatorSession::create(config, 2, {guest}, socket)));
}

TEST_CASE("an incompatible spectator learns why, and the match goes on") {
  Show show;
  show.config.fps = 30;
  const Viewer& viewer = show.watch();
  show.run(2s);
  CHECK(viewer.session->end_reason() == EndReason::incompatible);
  CHECK(viewer.machine.first(incompatible_session).mismatch.field == MismatchField::fps);
  CHECK(show.match[0].count(spectator_left) == 1);
  CHECK(show.match[0].first(spectator_left).mismatch.remote == 30);
  CHECK(show.host().spectator_count() == 0);
  check_undisturbed(show.match);
}

TEST_CASE("a spectator that stops playing takes what it has room for, then loses its place") {
  Show show;
  Viewer& viewer = show.watch();
  REQUIRE(show.run_until([&] { return viewer.frame() >= 200; }));
  const Frame played = viewer.frame();
  viewer.machine.mode = Machine::Mode::polling;
  show.run(40s);
  CHECK(viewer.most_buffered == 1024);
  CHECK(show.match[0].count(spectator_left) == 1);
  CHECK(show.match[0].first(spectator_left).reason == EndReason::stalled);
  check_undisturbed(show.match);
  viewer.machine.mode = Machine::Mode::ticking;
  REQUIRE(show.run_until([&] { return viewer.ended(); }));
  CHECK(viewer.frame() == played + 1024);
  show.check(viewer);
}

TEST_CASE("a spectator without flow control gets a backlog no faster than it plays") {
  Show show(with_places(1, {.link = wifi_link}));
  show.config.protocol = Protocol::v2;
  show.run(10s);
  Viewer& viewer = show.watch({.buffer_frames = 0, .max_steps = 1});
  hide_flow_control(viewer);
  show.run(10s);
  show.set_link(show.match[0].address, viewer.machine.address, cut_link);
  show.run(1500ms);
  show.set_link(show.match[0].address, viewer.machine.address, wifi_link);
  show.run(10s);
  show.check(viewer);
  CHECK(viewer.frame() > 19 * 60);
  CHECK(viewer.most_buffered <= 32);
}

TEST_CASE("the host holds frames back for the broadcast delay, also after the end") {
  MatchSetup setup = with_places(1);
  setup.config.broadcast_delay = 3s;
  Show show(setup);
  const Viewer& viewer = show.watch();
  const auto newest_received = [&] {
    return must(viewer.session->host_stats(show.match[0].address)).newest_input;
  };
  must(show.host(0).finish(600));
  must(show.host(1).finish(600));
  REQUIRE(show.run_until([&] {
    REQUIRE(newest_received() <= std::max(show.host().confirmed_frame() - 179, no_frame));
    return show.host().end_reason().has_value();
  }));
  CHECK_FALSE(show.run_until([&] { return newest_received() == 600; }, 2900ms));
  REQUIRE(show.run_until([&] { return viewer.ended(); }, 1s));
  CHECK(viewer.session->end_reason() == EndReason::finished);
  CHECK(viewer.most_steps == 1);
  show.check(viewer);
}

TEST_CASE(
    "a host that is destroyed before a long broadcast delay has run out cuts the show short") {
  MatchSetup setup = with_places(1);
  setup.config.broadcast_delay = 30s;
  Show show(setup);
  const Viewer& viewer = show.watch();
  must(show.host(0).finish(2400));
  must(show.host(1).finish(2400));
  REQUIRE(show.run_until([&] { return show.host().end_reason().has_value(); }, 45s));
  const Frame received = must(viewer.session->host_stats(show.match[0].address)).newest_input;
  show.match[0].session.reset();
  show.match[0].mode = Machine::Mode::frozen;
  REQUIRE(show.run_until([&] { return viewer.ended(); }));
  CHECK(viewer.session->end_reason() == EndReason::left);
  CHECK(viewer.frame() > received + 100);
  CHECK(viewer.frame() <= received + 1 + 512);
}

TEST_CASE("a finished match reaches its spectators whole, and does not wait for them") {
  for (std::uint64_t seed = 1; seed <= seeds(20); ++seed) {
    CAPTURE(seed);
    const bool destroyed = seed % 2 == 0;
    Show show(with_places(2, {.seed = seed}));
    const Viewer& viewer = show.watch();
    Viewer& silent = show.watch();
    show.set_link(show.match[0].address, viewer.machine.address,
                  {.delay = 60ms, .jitter = 30ms, .loss = destroyed ? 0 : 0.2});
    must(show.host(0).finish(200));
    must(show.host(1).finish(200));
    REQUIRE(show.run_until([&] { return show.host().confirmed_frame() >= 150; }));
    silent.machine.mode = Machine::Mode::frozen;
    REQUIRE(show.run_until([&] { return show.host().end_reason().has_value(); }, 1100ms));
    if (destroyed) {
      show.match[0].mode = Machine::Mode::frozen;
      show.match[0].session.reset();
    }
    REQUIRE(show.run_until([&] { return viewer.ended(); }, 3s));
    CHECK(viewer.session->end_reason() == EndReason::finished);
    CHECK(viewer.frame() == 201);
    CHECK(viewer.machine.count(disconnected) == 0);
    show.check(viewer);
    CHECK((destroyed || show.run_until([&] { return show.host().spectator_count() == 0; }, 5s)));
  }
}

TEST_CASE("a spectator that misses the last frames is not told that it saw the finish") {
  Show show;
  const Viewer& viewer = show.watch();
  must(show.host(0).finish(100));
  must(show.host(1).finish(100));
  show.match[0].tap.any_filter = [&](const Address& to, Bytes datagram) {
    return to != viewer.machine.address || show.match[0].frames_observed < 90 ||
           !is_any<codec::Input>(datagram);
  };
  REQUIRE(show.run_until([&] { return show.host().end_reason().has_value(); }));
  show.match[0].mode = Machine::Mode::frozen;
  show.match[0].session.reset();
  REQUIRE(show.run_until([&] { return viewer.ended(); }, 1s));
  CHECK(viewer.session->end_reason() == EndReason::left);
  CHECK(viewer.machine.count(disconnected) == 1);
}

TEST_CASE("a spectator may load for as long as a player, and then plays without a pause") {
  for (const bool ticks_first : {false, true}) {
    Show show(with_places(1, {.link = wifi_link}));
    show.run(5s);
    Viewer& viewer = show.watch({.max_steps = 128});
    REQUIRE((!ticks_first || show.run_until([&] { return viewer.frame() > 0; })));
    viewer.machine.mode = Machine::Mode::polling;
    show.run(175s);
    viewer.machine.mode = Machine::Mode::ticking;
    CHECK(show.run_until([&] { return show.lag(viewer) < 20; }, 10s));
    CHECK(show.match[0].count(spectator_left) == 0);
    show.check(viewer);
  }
}

TEST_CASE("a spectator that loads for ever is given up") {
  MatchSetup setup = with_places(1);
  setup.config.load_timeout = 30s;
  Show show(setup);
  show.watch().machine.mode = Machine::Mode::polling;
  CHECK_FALSE(show.run_until([&] { return show.host().spectator_count() == 0; }, 30s));
  show.run(20s);
  CHECK(show.match[0].first(spectator_left).reason == EndReason::stalled);
}

TEST_CASE("the whole match is seen, whoever loads for 40 seconds and even if it ends meanwhile") {
  for (std::size_t loader = 0; loader < 4; ++loader) {
    CAPTURE(loader);
    Show show;
    Viewer& relay = show.watch();
    Viewer& viewer = show.watch_through(relay);
    must(show.host(0).finish(1500));
    must(show.host(1).finish(1500));
    Machine& loading =
        *std::array{&show.match[0], &show.match[1], &relay.machine, &viewer.machine}[loader];
    loading.mode = Machine::Mode::polling;
    show.run(40s);
    loading.mode = Machine::Mode::ticking;
    REQUIRE(show.run_until([&] { return viewer.ended(); }, 60s));
    CHECK(viewer.session->end_reason() == EndReason::finished);
    CHECK(viewer.frame() == 1501);
  }
}

TEST_CASE("a machine's own address is refused as a spectator's") {
  Show show;
  Viewer& relay = show.watch();
  CHECK(fails_with(show.host().add_spectator(show.match[0].address), ErrorCode::invalid_argument,
                   "machine's own"));
  CHECK(fails_with(relay.session->add_spectator(relay.machine.address), ErrorCode::invalid_argument,
                   "machine's own"));
  CHECK(show.host().spectator_count() == 1);
}

TEST_CASE("an own address that the socket does not know loses its place to the first echo") {
  const Address outside_the_nat = Address::from_id(77);
  for (const Address& own : {Address::from_id(0), outside_the_nat}) {
    Show show(with_places(1));
    Tap& tap = show.match[0].tap;
    tap.knows_own_address = false;
    tap.any_filter = [&](const Address& to, Bytes datagram) {
      if (to == outside_the_nat) {
        tap.inject(Address::from_id(78), datagram);
      }
      return true;
    };
    must(show.host().add_spectator(own));
    show.run(100ms);
    CHECK(show.host().spectator_count() == 0);
    CHECK(show.match[0].count(spectator_joined) == 0);
    CHECK(show.match[0].first(spectator_left).peer == own);
    CHECK(show.match[0].first(spectator_left).reason == EndReason::removed);
  }
}

TEST_CASE("a place that nobody has come to goes to a newcomer, once it is the only one") {
  Show show(with_places(3));
  const Address absent = Address::from_id(50);
  const Viewer& first = show.watch();
  must(show.host().add_spectator(absent));
  show.run(21s);
  show.watch();
  show.run(1s);
  CHECK(show.match[0].count(spectator_left) == 0);
  const Viewer& last = show.watch();
  REQUIRE(show.run_until([&] { return show.lag(last) < 20; }));
  CHECK(show.match[0].count(spectator_left) == 1);
  CHECK(show.match[0].first(spectator_left).peer == absent);
  CHECK(show.match[0].first(spectator_left).reason == EndReason::connect_timeout);
  show.run(21s);
  CHECK(fails_with(show.host().add_spectator(absent), ErrorCode::invalid_state, "all 3 places"));
  CHECK(show.lag(first) < 20);
}

}  // namespace
}  // namespace rollback::test
