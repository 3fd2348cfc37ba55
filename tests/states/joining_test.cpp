// Joins that load in the background.

#include <rollback/effect_ledger.hpp>

#include "tests/states/states.hpp"

namespace rollback::test {
namespace {

// The last machine is to join, with a memory that shares nothing with the match's.
Match awaiting_joiner(std::size_t machines, const LinkConditions& link, std::size_t size,
                      std::uint64_t seed = 1) {
  Match match(native_setup(machines, link, seed));
  give_memory(match, noise(size, seed));
  give_memory(match[machines - 1], ByteVector(size));
  keep_slot_for(match, machines - 1);
  match.inputs_follow_script = false;
  return match;
}

bool has_entered(const Machine& joiner) {
  return joiner.count(EventKind::snapshot_loaded) > 0;
}

// Returns the most ticks that any member waited, and the figures as text.
std::pair<int, std::string> join_and_measure(Match& match, Duration limit) {
  Machine& joiner = *match.machines().back();
  match.run(2s);
  const Machines members = all_but(match, {match.machines().size() - 1});
  for (const std::size_t member : members) {
    match[member].waiting_ticks = 0;
  }
  const auto guessed = [&] { return match[members.back()].session->stats().predicted_frames; };
  const int guessed_before = guessed();
  std::vector<int> guesses;
  joiner.after_tick = [&, inner = joiner.after_tick](Machine& machine) {
    const auto progress = machine.session->progress();
    if (progress && progress->activity == Activity::receiving_state) {
      guesses.push_back(guessed());
    }
    if (inner) {
      inner(machine);
    }
  };
  joiner.rejoin();
  REQUIRE(match.run_until([&] { return has_entered(joiner); }, limit));
  joiner.after_tick = nullptr;
  const Duration took = match.now() - 2s;
  match.run(3s);
  int most = 0;
  for (const std::size_t member : members) {
    most = std::max(most, match[member].waiting_ticks);
  }
  std::ranges::sort(guesses);
  return {most, std::to_string(took / 1ms) + " ms to join, " + std::to_string(most) +
                    " ticks waited, frames on guesses " + std::to_string(guessed_before) +
                    " before, median " + std::to_string(guesses[guesses.size() / 2]) + ", most " +
                    std::to_string(guesses.back())};
}

TEST_CASE("a join with a state of 12 MiB stalls the others for at most a quarter of a second" *
          doctest::test_suite("figures")) {
  for (std::uint64_t seed = 0; seed < figure_seeds(); ++seed) {
    INFO("seed " << seed);
    Match match = awaiting_joiner(3, megabyte_link, 12 << 20, seed);
    save_rarely(match);
    for (const auto& machine : match.machines()) {
      machine->config.checksum_interval = 120;
    }
    const auto measured = join_and_measure(match, 25s);
    MESSAGE(measured.second);
    CHECK(measured.first <= 15);
    check_in_sync(match, {0, 1, 2});
  }
}

TEST_CASE("a join over a narrow uplink leaves room for the inputs" *
          doctest::test_suite("figures")) {
  for (std::uint64_t seed = 0; seed < figure_seeds(); ++seed) {
    INFO("seed " << seed);
    Match match = awaiting_joiner(
        3, {.delay = 30ms, .jitter = 5ms, .loss = 0.02, .bandwidth = 256'000}, 150'000, seed);
    const auto measured = join_and_measure(match, 20s);
    MESSAGE(measured.second);
    CHECK(measured.first <= 15);
    check_in_sync(match, {0, 1, 2});
  }
}

TEST_CASE("a joiner catches up unseen, a few frames a tick, and says how far it is") {
  Match match = awaiting_joiner(2, megabyte_link, 1'000'000);
  save_rarely(match);
  std::vector<Activity> activities;
  int hidden = 0;
  match[1].after_tick = [&](Machine& machine) {
    const auto progress = machine.session->progress();
    if (progress && (activities.empty() || activities.back() != progress->activity)) {
      activities.push_back(progress->activity);
    }
    CHECK((!progress ||
           (machine.status == TickStatus::connecting && progress->done <= progress->total)));
    CHECK(machine.game.hidden_steps - std::exchange(hidden, machine.game.hidden_steps) <= 9);
  };
  join_and_measure(match, 10s);
  CHECK(activities == std::vector{Activity::receiving_state, Activity::catching_up});
  CHECK(hidden > 100);
  CHECK(match[1].first_observed == match[1].first(EventKind::snapshot_loaded).frame);
  check_in_sync(match, {0, 1});
}

TEST_CASE("the frames that a joiner catches up on play no effects") {
  struct Noisy final : HashGame {
    void advance(const Step& step) override {
      HashGame::advance(step);
      effects.begin(step);
      effects.raise({});
    }
    EffectLedger effects = must(EffectLedger::create());
  } game;
  Match match = awaiting_joiner(2, wifi_link, 0);
  game.takes_any_state = true;
  match.run(1s);
  match[1].rejoin();
  match.start(1);
  match[1].mode = Machine::Mode::frozen;
  P2PSession& session = *match[1].session;
  while (match.now() < 10s && must(session.tick(game)) == TickStatus::connecting) {
    CHECK(game.effects.settle(session).empty());
    match.run(16ms);
  }
  CHECK(game.hidden_steps > 10);
  CHECK(!game.effects.settle(session).empty());
}

TEST_CASE("a transfer goes on from another machine when its source crashes") {
  Match match = awaiting_joiner(4, megabyte_link, 2'000'000);
  save_rarely(match);
  match.run(1s);
  match[3].rejoin();
  REQUIRE(match.run_until(
      [&] { return match[3].session->progress().value_or(Progress()).done > 1'500'000; }));
  match[0].crash();
  REQUIRE(match.run_until([&] { return has_entered(match[3]); }));
  CHECK(match[1].peer(3).bytes_sent + match[2].peer(3).bytes_sent < 1'000'000);
  check_in_sync(match, {1, 2, 3});
}

TEST_CASE("a machine brings several local players, with inputs that outgrow a datagram together") {
  for (const std::size_t input_size : {4U, 256U}) {
    INFO("inputs of " << input_size);
    MatchSetup setup = native_setup(2, wifi_link);
    setup.owners = {0, 1, 0, 1, 0, 1};
    setup.config.protocol = Protocol::automatic;
    setup.config.input_size = input_size;
    Match match(setup);
    match.inputs_follow_script = false;
    for (const std::size_t slot : {1U, 3U, 5U}) {
      match[0].players[slot] = Player::reserved(match[1].address);
    }
    match[1].mode = Machine::Mode::frozen;
    for (int life = 0; life < 2; ++life) {
      match.run(6s);
      join_and_play(match, 1);
      const Frame last = match[0].frames_observed - 1;
      CHECK((!match[0].absent(last, 1) && !match[0].absent(last, 3) && !match[0].absent(last, 5)));
      match.check_agreement();
      match[1].crash();
    }
  }
}

TEST_CASE("a joiner takes the state that two machines have, not its sponsor's") {
  Match match = awaiting_joiner(4, wifi_link, 20'000);
  match[0].game.memory[5] ^= std::byte{1};
  match.run(1s);
  join_and_play(match, 3);
  const Event& refused = match[3].first(EventKind::state_refused);
  CHECK((refused.player == 0 && refused.fault == StateFault::unvouched));
  CHECK(match[3].first(EventKind::snapshot_loaded).player == 1);
  CHECK(match[3].peer(1).checksums_compared > 0);
  CHECK(match[3].peer(1).checksum_mismatches == 0);
}

TEST_CASE("a sponsor cannot avoid the check of its state by saying that it is alone") {
  for (const Duration unheard_for : {600ms, 3000ms}) {
    Match match = awaiting_joiner(3, {.delay = 20ms}, 20'000);
    match[0].game.memory[5] ^= std::byte{1};
    rewrite(match, 0, [](std::size_t to, wire::Status& status) {
      status.seats.items[1].standing = to == 2 ? wire::Standing::closed : wire::Standing::in;
      return true;
    });
    // The other member's Status is late. A lying sponsor would overlook that, as this one is made
    // to.
    rewrite(match, 2, [](std::size_t, wire::Join& join) {
      join.accepted = 3;
      return true;
    });
    rewrite(match, 1, [&](std::size_t to, wire::Status&) {
      return to != 2 || match.now() > 1s + unheard_for;
    });
    match.run(1s);
    match[2].rejoin();
    match.run(10s);
    CHECK(!has_entered(match[2]));
    CHECK(match[2].count(EventKind::state_refused) > 0);
    check_together(match, {0, 1});
  }
}

TEST_CASE("a joiner that is sent a corrupt state gets it from another machine") {
  Match match = awaiting_joiner(3, wifi_link, 20'000);
  const ByteVector zeros(1024);
  rewrite(match, 0, [&](std::size_t, wire::Piece& piece) {
    piece.cells = piece.first > 40 ? Bytes(zeros).first(piece.cells.size()) : piece.cells;
    return true;
  });
  match.run(1s);
  join_and_play(match, 2);
  CHECK(match[2].first(EventKind::state_refused).to_string() ==
        "Player 1 offered a game state that is damaged.");
  CHECK(match[2].first(EventKind::snapshot_loaded).player == 1);
  check_in_sync(match, {0, 1, 2});
}

TEST_CASE("a joiner that can use no state is told why, and the match never notices") {
  for (const StateFault fault :
       {StateFault::too_large, StateFault::invalid, StateFault::unvouched}) {
    INFO(to_string(fault));
    Match match = awaiting_joiner(3, {.delay = 20ms}, 20'000);
    if (fault == StateFault::too_large) {
      give_memory(match[2], ByteVector(19'999));
    }
    match[2].game.refuses_states = fault == StateFault::invalid;
    match[0].game.memory[5] ^= std::byte{fault == StateFault::unvouched};
    match.run(1s);
    const int waits = match[0].waiting_ticks;
    match[2].rejoin();
    REQUIRE(match.run_until([&] { return match[2].session->end_reason().has_value(); }));
    CHECK(match[2].session->end_reason() == EndReason::join_failed);
    CHECK(match[2].first(EventKind::state_refused).fault == fault);
    CHECK(match[2].game.loads == 0);
    CHECK(match[0].waiting_ticks == waits);
  }
}

TEST_CASE("a sponsor whose state never stops coming cannot keep a joiner for ever") {
  Match match = awaiting_joiner(2, {.delay = 20ms}, 8000);
  rewrite(match, 0, [&](std::size_t, wire::Status& status) {
    const auto seconds = static_cast<std::uint64_t>(match.now() / 1s);
    status.kept = {.frame = 5, .size = 8000, .checksum = {.low = seconds}};
    return true;
  });
  const ByteVector cell(256);
  rewrite(match, 1, [&](std::size_t, wire::Fetch& fetch) {
    const wire::Piece piece{
        .serial = fetch.serial, .first = fetch.runs.items[0].first, .count = 1, .cells = cell};
    match[1].tap.inject(match[0].address,
                        native_datagram(match[0].tap.conn_ids[match[1].address], piece));
    return false;
  });
  match.run(1s);
  match[1].rejoin();
  match.run(60s);
  REQUIRE(match[1].status == TickStatus::connecting);
  match.run(280s);
  CHECK(match[1].session->end_reason() == EndReason::join_failed);
}

TEST_CASE("a joiner waits out a pause, and then has what is left of its budget") {
  MatchSetup setup = native_setup(3, wifi_link);
  setup.config.pause_budget = 60s;
  Match match(setup);
  match.run(1s);
  must(match[2].session->pause());
  match.run(10s);
  match[2].crash();
  match.run(6s);
  must(match[0].session->pause());
  match.run(1s);
  match[2].rejoin();
  match.run(40s);
  REQUIRE(match[2].status == TickStatus::connecting);
  must(match[0].session->resume());
  join_and_play(match, 2);
  CHECK(match[2].session->pause_time_left() < 51s);
  CHECK(match[2].session->pause_time_left() > 44s);
  check_in_sync(match, {0, 1, 2});
}

TEST_CASE("what needs the native protocol is refused in v2, by name") {
  SimulatedNetwork network = must(SimulatedNetwork::create());
  NonBlockingSocket& socket = *must(network.add_socket(Address::from_id(0)));
  const std::array players{Player::local(), Player::local(), Player::remote(Address::from_id(1))};
  const std::vector<void (*)(Config&)> edits{
      [](Config& config) { config.on_desync = OnDesync::repair; },
      [](Config& config) { config.starting_player = 0; },
      [](Config& config) { config.max_state_size = 100'000; }, [](Config& /*config*/) {}};
  for (const auto& edit : edits) {
    Config config{.input_size = 1, .max_state_size = 8, .hot_join = HotJoinMode::on};
    edit(config);
    const auto make = [&] {
      return &edit == &edits.back() ? P2PSession::join(config, players, socket)
                                    : P2PSession::create(config, players, socket);
    };
    CHECK(must(make()).protocol() == Protocol::native);
    config.protocol = Protocol::v2;
    CHECK(std::string(make().error().message()).find("v2") != std::string::npos);
  }
}

TEST_CASE("a joiner waits for a match that stands still, but not for ever") {
  MatchSetup setup = native_setup(2, wifi_link);
  setup.config.connect_timeout = 2s;
  setup.config.load_timeout = 5s;
  setup.config.pause_budget = 3s;
  Match match(setup);
  keep_slot_for(match, 1);
  match.run(1s);
  must(match[0].session->wait_at(100));
  match[1].rejoin();
  match.run(9s);
  CHECK(!match[1].session->end_reason());
  match.run(2s);
  CHECK(match[1].session->end_reason() == EndReason::join_failed);
}

}  // namespace
}  // namespace rollback::test
