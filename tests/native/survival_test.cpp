// Machines leave, crash, freeze and lose their links, and the rest play on.

#include "tests/native/native_match.hpp"

namespace rollback::test {
namespace {

std::size_t mesh_size_for(std::uint64_t seed) {
  return std::array<std::size_t, 5>{3, 4, 3, 4, 8}[static_cast<std::size_t>(seed % 5)];
}

// From 0 to just under `most`.
Duration some_time(std::uint64_t seed, Duration most) {
  return Duration(detail::Random(seed).below(most.count()));
}

Frame last_frame_of(const Machine& machine, std::size_t lost) {
  const auto event = std::ranges::find_if(machine.events, [&](const Event& raised) {
    return raised.kind == EventKind::disconnected && raised.peer.id() == lost;
  });
  REQUIRE(event != machine.events.end());
  return event->frame;
}

void check_play_on_without(Match& match, const Machines& lost) {
  const Machines rest = all_but(match, lost);
  check_play_on(match, rest);
  for (const std::size_t machine : rest) {
    for (const std::size_t other : lost) {
      CHECK(last_frame_of(match[machine], other) == last_frame_of(match[rest[0]], other));
    }
  }
}

TEST_CASE("the rest play on when two machines go together, even if that is one machine") {
  enum class Way { both_leave, crash_then_leave, both_crash };
  for (const Way way : {Way::both_leave, Way::crash_then_leave, Way::both_crash}) {
    for (std::uint64_t seed = 0; seed < seeds(20); ++seed) {
      INFO("way " << static_cast<int>(way) << ", seed " << seed);
      const std::size_t machines = mesh_size_for(seed);
      Match match(native_setup(machines, wifi_link, seed));
      const Machines lost{static_cast<std::size_t>(seed / 5) % machines,
                          static_cast<std::size_t>((seed / 5) + 2) % machines};
      match.run(1s + some_time(seed, 100ms));
      if (way == Way::both_leave) {
        match[lost[0]].session->leave();
      } else {
        match[lost[0]].crash();
        match.run(way == Way::crash_then_leave ? 3s : some_time(seed + 1, 4s));
      }
      if (way == Way::both_crash) {
        match[lost[1]].crash();
      } else {
        match[lost[1]].session->leave();
      }
      match.run(way == Way::both_leave ? 1s : 7s);
      check_play_on_without(match, lost);
    }
  }
}

TEST_CASE("a clean leave stalls the others for at most two round trips") {
  for (const auto round_trip : {40ms, 100ms, 200ms}) {
    Duration longest{};
    for (std::uint64_t seed = 0; seed < seeds(20); ++seed) {
      Match match(native_setup(mesh_size_for(seed),
                               {.delay = round_trip / 2, .jitter = 10ms, .loss = 0.02}, seed));
      match.run(2s + some_time(seed, 100ms));
      for (const auto& machine : match.machines()) {
        machine->waiting_ticks = 0;
      }
      match[1].forget_match();
      match[1].mode = Machine::Mode::frozen;
      match.run(2s);
      for (const std::size_t machine : all_but(match, {1})) {
        longest = std::max<Duration>(longest, match[machine].waiting_ticks * 16'667us);
        REQUIRE(match[machine].first(EventKind::disconnected).reason == EndReason::left);
      }
      match.check_agreement();
    }
    CHECK(longest / 1ms <= 2 * round_trip.count());
  }
}

TEST_CASE("three machines keep their match while a fourth loses 99% of its datagrams") {
  constexpr LinkConditions deaf{.delay = 50ms, .jitter = 10ms, .loss = 0.99};
  for (std::uint64_t seed = 0; seed < seeds(40); ++seed) {
    INFO("seed " << seed);
    Match match(native_setup(4, wifi_link, seed));
    const auto unlucky = static_cast<std::size_t>(seed % 4);
    const Machines healthy = all_but(match, {unlucky});
    match.run(500ms + some_time(seed, 2s));
    for (const std::size_t machine : healthy) {
      match.set_link(machine, unlucky, seed % 5 == 3 ? wifi_link : deaf);
      match.set_link(unlucky, machine, seed % 5 >= 3 ? deaf : wifi_link);
    }
    match.run(40s);
    check_together(match, healthy);
    // If it is still in the match, the match crawls with it.
    match[unlucky].crash();
    match.run(7s);
    check_play_on_without(match, {unlucky});
  }
}

TEST_CASE("a link that breaks, one way or both, is routed around until it is back") {
  for (std::uint64_t seed = 0; seed < seeds(20); ++seed) {
    INFO("seed " << seed);
    const LinkConditions link{.delay = 30ms, .jitter = 5ms, .loss = 0.02};
    const MatchSetup setup = native_setup(mesh_size_for(seed), link, seed);
    Match match(setup);
    match.run(1s + some_time(seed, 100ms));
    match.set_link(0, 2, cut_link);
    match.set_link(2, 0, seed % 2 == 0 ? cut_link : link);
    match.run(2s);
    check_play_on(match, setup.owners);
    CHECK(match[0].peer(2).detoured);
    CHECK(match[2].peer(0).relayed_inputs);
    CHECK(!match[0].peer(1).detoured);
    set_both_ways(match, 0, 2, link);
    match.run(2s);
    CHECK(!match[0].peer(2).detoured);
    CHECK(!match[2].peer(0).detoured);
  }
}

TEST_CASE("machines that reach only their neighbours in a chain play on") {
  for (std::uint64_t seed = 0; seed < seeds(6); ++seed) {
    INFO("seed " << seed);
    const std::size_t machines = 4 + (seed % 2);
    const MatchSetup setup = native_setup(machines, {.delay = 10ms, .jitter = 2ms}, seed);
    Match match(setup);
    match.run(1s);
    for (std::size_t one = 0; one < machines; ++one) {
      for (std::size_t other = one + 2; other < machines; ++other) {
        set_both_ways(match, one, other, cut_link);
      }
    }
    match.run(6s);
    check_play_on(match, setup.owners);
  }
}

TEST_CASE("the survivors end alike when a machine crashes near the finish") {
  constexpr Frame last = 200;
  for (std::uint64_t seed = 0; seed < seeds(200); ++seed) {
    INFO("seed " << seed);
    MatchSetup setup = native_setup(3, seed % 4 < 2 ? wifi_link : lossy_link, seed);
    const bool halts = seed % 2 == 0;
    setup.config.on_disconnect = halts ? OnDisconnect::halt : OnDisconnect::continue_without;
    Match match(setup);
    match.run(2s);
    for (const auto& machine : match.machines()) {
      must(machine->session->finish(last));
    }
    REQUIRE(match.run_until([&] { return match[2].session->current_frame() >= last - 10; }));
    match.run(some_time(seed, 20 * 16'667us));
    match[2].crash();
    REQUIRE(match.run_until_ended());
    CHECK(match[0].session->end_reason() == match[1].session->end_reason());
    CHECK(match[0].game.state == match[1].game.state);
    const bool complete = match[0].session->confirmed_frame() == last;
    CHECK((complete || halts));
    CHECK(match[0].session->end_reason() ==
          (complete ? EndReason::finished : EndReason::timed_out));
    match.check_agreement();
  }
}

TEST_CASE("a machine that froze for six seconds ends as removed, and can rejoin") {
  for (std::uint64_t seed = 0; seed < seeds(12); ++seed) {
    INFO("seed " << seed);
    const MatchSetup setup = native_setup(seed < 8 ? 2 : 3, {.delay = (seed % 4) * 30ms}, seed);
    Match match(setup);
    match.run(1s + some_time(seed, 100ms));
    match[1].mode = Machine::Mode::frozen;
    match.run(6s);
    match[1].mode = Machine::Mode::ticking;
    match.run(1s);
    CHECK(match[1].session->end_reason() == EndReason::removed);
    CHECK(match[0].first(EventKind::disconnected).reason == EndReason::timed_out);
    match.check_agreement();
    match[1].forget_match();
    join_and_play(match, 1);
    check_full_speed(match, setup.owners);
    CHECK(!match[0].absent(match[0].frames_observed - 1, 1));
    match.check_agreement();
  }
}

TEST_CASE("a machine that halts on a loss leaves, and the others play on") {
  for (std::uint64_t seed = 0; seed < seeds(40); ++seed) {
    INFO("seed " << seed);
    Match match(native_setup(4, wifi_link, seed));
    const auto halting = static_cast<std::size_t>(seed % 4);
    const std::size_t crashed = (halting + 1 + static_cast<std::size_t>(seed % 3)) % 4;
    match[halting].config.on_disconnect = OnDisconnect::halt;
    match.run(1s + some_time(seed, 100ms));
    match[crashed].crash();
    match.run(7s);
    CHECK(match[halting].session->end_reason() == EndReason::timed_out);
    check_play_on_without(match, {halting, crashed});
  }
}

TEST_CASE("the rest play on when a player leaves during the handshake") {
  for (std::uint64_t seed = 0; seed < seeds(80); ++seed) {
    INFO("seed " << seed);
    MatchSetup setup = native_setup(3 + (seed % 2), wifi_link, seed);
    setup.config.protocol = Protocol::automatic;
    Match match(setup);
    // One that is gone before it has answered anyone has never come.
    bool answered = false;
    if (seed % 4 < 2) {
      rewrite(match, 1, [&](std::size_t, wire::Hello&) { return answered = true; });
      REQUIRE(match.run_until([&] { return answered; }));
      match.run(some_time(seed, 150ms));
      match[1].session->leave();
    } else {
      REQUIRE(match.run_until([&] { return match[0].peer(1).connected; }));
      match.run(some_time(seed, 100ms));
      match[1].forget_match();
      match[1].mode = Machine::Mode::frozen;
    }
    match.run(7s);
    check_play_on_without(match, {1});
  }
}

TEST_CASE("the rest play on when the sponsor or the joiner crashes during a join") {
  for (std::uint64_t seed = 0; seed < seeds(60); ++seed) {
    INFO("seed " << seed);
    Match match(native_setup(4, wifi_link, seed));
    keep_slot_for(match, 3);
    match.run(1s);
    std::optional<std::size_t> sponsor;
    rewrite(match, 3, [&](std::size_t to, wire::Join& join) {
      sponsor = join.wish == wire::Join::Wish::entry ? to : sponsor;
      return true;
    });
    match[3].rejoin();
    REQUIRE(match.run_until([&] { return sponsor.has_value(); }));
    match[3].tap.any_filter = nullptr;
    match.run(some_time(seed, 400ms));
    const std::size_t crashed = seed % 4 == 0 ? 3 : *sponsor;
    match[crashed].crash();
    match.run(20s);
    match.inputs_follow_script = false;
    // The joiner may have been sent away, in which case it can try again.
    if (crashed == 3 || match[3].session->end_reason()) {
      check_play_on(match, all_but(match, {crashed, 3}));
      join_and_play(match, 3);
      match.check_agreement();
    } else {
      check_play_on(match, all_but(match, {crashed}));
    }
  }
}

TEST_CASE("machines that join at the same time reach each other directly") {
  for (std::uint64_t seed = 0; seed < seeds(100); ++seed) {
    INFO("seed " << seed);
    const MatchSetup setup = native_setup(5, {.delay = 30ms, .jitter = 15ms, .loss = 0.1}, seed);
    Match match(setup);
    match.run(1s);
    const Machines joiners{2, 3, 4};
    for (const std::size_t joiner : joiners) {
      match[joiner].session->leave();
    }
    match.run(1s);
    for (const std::size_t joiner : joiners) {
      match[joiner].forget_match();
      match[joiner].rejoin();
    }
    match.run(6s);
    for (const std::size_t one : joiners) {
      for (const std::size_t other : all_but(match, {one})) {
        const PeerStats link = match[one].peer(static_cast<int>(other));
        REQUIRE((link.connected && !link.detoured));
      }
    }
  }
}

TEST_CASE("after a partition each side plays on, and only more than half is a majority") {
  for (std::uint64_t seed = 0; seed < seeds(12); ++seed) {
    INFO("seed " << seed);
    Match match(native_setup(4 + (seed % 2), wifi_link, seed));
    match.start(0);
    CHECK(match[0].session->majority() == Majority::unknown);
    match.run(1s + some_time(seed, 100ms));
    CHECK(match[0].session->majority() == Majority::held);
    const Machines two{0, 2};
    const Machines rest = all_but(match, two);
    for (const std::size_t one : two) {
      for (const std::size_t other : rest) {
        set_both_ways(match, one, other, cut_link);
      }
    }
    match.run(7s);
    check_full_speed(match, two);
    check_together(match, two);
    for (const std::size_t machine : two) {
      CHECK(match[machine].session->majority() == Majority::lost);
    }
    for (const std::size_t machine : rest) {
      CHECK(match[machine].session->majority() ==
            (rest.size() == 3 ? Majority::held : Majority::lost));
    }
    check_play_on_without(match, two);
  }
}

TEST_CASE("those who leave on purpose do not count against a majority") {
  MatchSetup setup = native_setup(3, wifi_link);
  setup.config.hot_join = HotJoinMode::off;
  Match match(setup);
  match.run(1s);
  match[0].session->leave();
  match[1].session->leave();
  match.run(1s);
  CHECK(match[2].count(EventKind::disconnected) == 2);
  CHECK(match[2].session->majority() == Majority::held);
}

TEST_CASE("with hot-join a leaver still counts, since it may come back to the other side") {
  Match match(native_setup(4, wifi_link));
  keep_slot_for(match, 3);
  match.run(1s);
  match[1].session->leave();
  match[2].session->leave();
  match.run(1s);
  CHECK(match[0].session->majority() == Majority::lost);
}

TEST_CASE("every machine that finishes a healthy match holds the majority") {
  for (std::uint64_t seed = 0; seed < seeds(10); ++seed) {
    INFO("seed " << seed);
    Match match(native_setup(seed % 2 == 0 ? 2 : 4, wifi_link, seed));
    match.run(1s);
    for (const auto& machine : match.machines()) {
      must(machine->session->finish(90));
    }
    REQUIRE(match.run_until_ended());
    for (const auto& machine : match.machines()) {
      CHECK(machine->session->majority() == Majority::held);
    }
  }
}

TEST_CASE("machines that halt over a frozen one do not leave it the majority") {
  MatchSetup setup = native_setup(3, wifi_link);
  setup.config.hot_join = HotJoinMode::off;
  Match match(setup);
  match[0].config.on_disconnect = match[2].config.on_disconnect = OnDisconnect::halt;
  match.run(1s);
  match[1].mode = Machine::Mode::frozen;
  match.run(7s);
  match[1].mode = Machine::Mode::ticking;
  match.run(7s);
  CHECK(match[0].session->end_reason() == EndReason::timed_out);
  CHECK(match[1].session->majority() == Majority::lost);
}

TEST_CASE("a lost majority comes back with a machine that rejoins, but not with a stranger") {
  Match match(native_setup(4, wifi_link));
  keep_slot_for(match, 3);
  match.run(1s);
  match[1].crash();
  match[2].crash();
  match.run(7s);
  CHECK(match[0].session->majority() == Majority::lost);
  join_and_play(match, 3);
  CHECK(match[0].session->majority() == Majority::lost);
  CHECK(match[3].session->majority() == Majority::lost);
  join_and_play(match, 1);
  for (const std::size_t machine : all_but(match, {2})) {
    CHECK(match[machine].session->majority() == Majority::held);
  }
}

}  // namespace
}  // namespace rollback::test
