#include <rollback/replay_session.hpp>

#include "tests/mesh/meshes.hpp"
#include "tests/support/seeds.hpp"

namespace rollback::test {
namespace {

MatchSetup joinable(std::size_t machines, const LinkConditions& link, std::uint64_t seed = 1) {
  MatchSetup setup = continuing(machines, link, seed);
  setup.config.hot_join = HotJoinMode::on;
  // Without one, a reserved slot would keep the match on v2.
  setup.config.content_id = by_protocol<std::string>("", "1.0");
  return setup;
}

MatchSetup joinable_in_v2(std::size_t machines) {
  MatchSetup setup = in_v2(joinable(machines, quick_link));
  setup.config.content_id.clear();
  return setup;
}

// Nothing that the joiner sends shows that it has loaded the state.
constexpr auto withhold_entry =
    withhold<codec::StateSnapshotAck, native::Status, native::Data, native::Via>;
constexpr auto withhold_request = withhold<codec::JoinRequest, native::Join>;

// The machine's slot starts out vacant, and the machine switched off.
void reserve(Match& match, std::size_t joiner) {
  for (const auto& machine : match.machines()) {
    if (!machine->players[joiner].is_local()) {
      machine->players[joiner] = Player::reserved(match[joiner].address);
    }
  }
  match[joiner].mode = Machine::Mode::frozen;
}

// The joiner's inputs reach everyone from one frame on, and it was told what it loaded.
void check_joined(Match& match, std::size_t joiner, const std::vector<std::size_t>& players) {
  check_full_speed(match, players);
  const Event& loaded = match[joiner].first(EventKind::snapshot_loaded);
  const Machine& coordinator = match[static_cast<std::size_t>(loaded.player)];
  const HashGame::State served{
      loaded.frame, coordinator.game.hashes.at(static_cast<std::size_t>(loaded.frame) - 1)};
  CHECK(loaded.local_checksum == checksum_of(std::as_bytes(std::span(&served, 1))));
  CHECK(match[joiner].first_observed == loaded.frame);
  CHECK(match[joiner].session->protocol() == by_protocol(Protocol::v2, Protocol::native));

  const Frame first = loaded.frame + (match.machines().size() > 2 && tests_v2() ? 1 : 0);
  ByteVector pressed(4);
  match.script(static_cast<int>(joiner), first + 50, pressed);
  for (const std::size_t index : players) {
    const Machine& machine = match[index];
    CHECK(!machine.absent(first, joiner));
    CHECK(to_hex(machine.input(first + 52, joiner)) == to_hex(pressed));
    if (index != joiner) {
      CHECK(machine.absent(first - 1, joiner));
      CHECK(machine.peer(static_cast<int>(joiner)).checksums_compared > 0);
    }
  }
  match.inputs_follow_script = false;
  match.check_agreement();
}

TEST_CASE("a player whose game crashed restarts and takes their slot back") {
  for (std::uint64_t seed = 0; seed < seeds(40); ++seed) {
    INFO("seed " << seed);
    MatchSetup setup = joinable(2 + (seed % 4), seed % 8 < 4 ? wifi_link : lossy_link, seed);
    setup.config.disconnect_timeout = Config().disconnect_timeout;
    setup.config.run_ahead = seed % 5 == 0 ? 2 : 0;
    setup.config.save_interval = seed % 3 == 0 ? 5 : 1;
    Match match(setup);
    const std::size_t crashed = static_cast<std::size_t>(seed / 4) % setup.owners.size();
    for (int round = 0; round < 2; ++round) {
      match.run(1s);
      match[crashed].crash();
      // Before the others have noticed, and long after.
      match.run(round == 0 ? 1s : 12s);
      match[crashed].rejoin();
      REQUIRE(match.run_until(
          [&] { return match[crashed].advanced_ticks > 0 && match[crashed].frames_observed > 0; },
          8s));
      match.run(3s);
      check_joined(match, crashed, setup.owners);
    }
    CHECK(match[(crashed + 1) % 2].count(EventKind::player_joined) == 2);
  }
}

TEST_CASE("a reserved slot does not delay the match, and can be taken much later") {
  for (const std::size_t machines : {2U, 3U, 4U}) {
    MatchSetup setup = joinable(machines, wifi_link);
    setup.config.on_disconnect = OnDisconnect::halt;
    Match match(setup);
    reserve(match, 1);
    match.run(30s);
    CHECK(match[0].session->confirmed_frame() > 1750);
    CHECK(match[0].absent(0, 1));
    CHECK(match[0].events.size() == machines - 2);
    match[1].rejoin();
    match.run(2s);
    check_joined(match, 1, setup.owners);
    CHECK(to_string(match[0].first(EventKind::player_joined)) == "Player 2 joined the match.");
  }
}

TEST_CASE("two players may join at once, and a lone machine of a mesh can let them in") {
  for (std::uint64_t seed = 0; seed < seeds(10); ++seed) {
    INFO("seed " << seed);
    const std::size_t machines = 3 + (seed % 2);
    Match match(joinable(machines, wifi_link, seed));
    reserve(match, 0);
    reserve(match, 2);
    match.run(1s);
    for (const std::size_t joiner : {0U, 2U}) {
      match[joiner].rejoin();
    }
    match.run(10s);
    check_full_speed(match, mesh_setup(machines, {}).owners);
    match.inputs_follow_script = false;
    match.check_agreement();
  }
}

TEST_CASE("a joiner that vanishes half way costs a pause, and its slot stays open") {
  for (const std::size_t machines : {2U, 3U}) {
    const MatchSetup setup = joinable(machines, quick_link);
    Match match(setup);
    reserve(match, 1);
    match.run(1s);
    match[1].rejoin();
    match[1].tap.any_filter = withhold_entry;
    match.run(by_protocol(500ms, 800ms));  // A native joiner catches up first.
    REQUIRE(match[0].status == TickStatus::waiting);
    match[1].crash();
    match.run(4s);
    for (std::size_t index = 0; index < machines; index += 2) {
      CHECK(match[index].count(EventKind::join_aborted) == 1);
      CHECK(match[index].count(EventKind::disconnected) == 0);
      check_full_speed(match, {index});
    }
    match[1].rejoin();
    match.run(2s);
    check_joined(match, 1, setup.owners);
  }
}

TEST_CASE("a joiner that restarts gets in although a survivor is slow to time it out") {
  const MatchSetup setup = joinable(3, quick_link);
  Match match(setup);
  reserve(match, 1);
  match[2].config.disconnect_timeout = 20s;
  match.run(1s);
  match[1].rejoin();
  match[1].tap.any_filter = withhold_request;
  match.run(500ms);
  match[1].crash();
  match.run(2s);
  match[1].rejoin();
  match[1].tap.any_filter = nullptr;
  match.run(2s);
  check_joined(match, 1, setup.owners);
}

TEST_CASE("a joiner ignores the rows of a host that still shows its slot as vacant") {
  Match match(joinable_in_v2(2));
  reserve(match, 1);
  match.run(1s);
  match[1].rejoin();
  match[1].tap.any_filter = withhold_entry;
  match.run(500ms);
  const Frame first = match[1].first(EventKind::snapshot_loaded).frame;
  codec::ListBuffer<codec::Status> statuses;
  statuses.push_back({.last_frame = first});
  statuses.push_back({.disconnected = true, .last_frame = no_frame});
  const ByteVector one_zero_row{std::byte{0x11}};
  match.forge(0, 1,
              codec::Input{.statuses = statuses.list(),
                           .start_frame = first,
                           .ack_frame = no_frame,
                           .payload = one_zero_row});
  match.run(100ms);
  CHECK(match[1].peer(0).newest_input == no_frame);

  // Never having been let in, it does not play on alone either.
  match[0].crash();
  match.run(5s);
  CHECK(match[1].session->end_reason() == EndReason::timed_out);
  CHECK(match[1].frames_observed == 0);
}

TEST_CASE("a joiner that never acknowledges pauses the match less and less often") {
  Match match(joinable(3, quick_link));
  reserve(match, 1);
  match[1].config.connect_timeout = 2min;
  match[1].tap.any_filter = withhold_entry;
  match.run(1s);
  match[1].rejoin();
  match.run(121s);
  CHECK(match[1].session->end_reason() == EndReason::join_failed);
  CHECK(match[0].advanced_ticks > 60 * 80);
  match.inputs_follow_script = false;
  match.check_agreement();
}

TEST_CASE("a joiner whose state is always lost pauses the match less and less often") {
  Match match(joinable(3, quick_link));
  reserve(match, 1);
  match[1].config.connect_timeout = 2min;
  match[0].tap.any_filter = match[2].tap.any_filter =
      withhold<codec::StateSnapshot, native::Welcome>;
  match.run(1s);
  match[1].rejoin();
  match.run(121s);
  CHECK(match[1].session->end_reason() == EndReason::join_failed);
  CHECK(match[0].count(EventKind::join_aborted) > 2);
  CHECK(match[0].advanced_ticks > 60 * 80);
  match.check_agreement();
}

TEST_CASE("a join that takes longer than the stall timeout costs nobody their place") {
  MatchSetup setup = joinable(3, quick_link);
  setup.config.stall_timeout = 1s;
  Match match(setup);
  reserve(match, 2);
  match.run(1s);
  for (const auto& machine : match.machines()) {
    machine->tap.any_filter = withhold<codec::StateSnapshotAck, native::Welcome>;
  }
  match[2].rejoin();
  match.run(3500ms);
  REQUIRE(match[0].status == TickStatus::waiting);
  for (const auto& machine : match.machines()) {
    machine->tap.any_filter = nullptr;
  }
  match.run(3s);
  check_joined(match, 2, {0, 1, 2});
}

TEST_CASE("a survivor that cannot learn the outcome of a join halts rather than guess") {
  Match match(joinable_in_v2(3));
  reserve(match, 2);
  match.run(1s);
  match[0].tap.filter = [](const Address&, const codec::Message& message, Bytes) {
    return !is<codec::JoinCommitted>(message);
  };
  match.set_link(2, 1, {.delay = 80ms});  // So that machine 0 answers first, and coordinates.
  match[2].rejoin();
  REQUIRE(match.run_until([&] { return match[0].count(EventKind::player_joined) == 1; }));
  match[0].mode = Machine::Mode::frozen;
  match.run(3s);
  CHECK(match[1].session->end_reason() == EndReason::no_agreement);
}

// Leaves machine 0 coordinating a join of the last machine that cannot complete yet.
void begin_stuck_join(Match& match) {
  const std::size_t joiner = match.machines().size() - 1;
  reserve(match, joiner);
  match.inputs_follow_script = false;
  match.run(1s);
  for (std::size_t survivor = 1; survivor < joiner; ++survivor) {
    match.set_link(joiner, survivor, {.delay = 80ms});
  }
  match[joiner].rejoin();
  match[joiner].tap.any_filter = withhold_entry;
  match.run(by_protocol(700ms, 1200ms));
  REQUIRE(match[0].status == TickStatus::waiting);
}

TEST_CASE("a coordinator that leaves during a join is dropped like any other machine") {
  Match match(joinable(4, quick_link));
  begin_stuck_join(match);
  match[3].mode = Machine::Mode::frozen;
  match[0].session->leave();
  match.run(2s);
  check_full_speed(match, {1, 2});
  match.check_agreement();
}

TEST_CASE("a joiner's early input does not pass for a commit") {
  Match match(joinable_in_v2(3));
  begin_stuck_join(match);
  codec::ListBuffer<codec::Status> statuses;
  for (int slot = 0; slot < 3; ++slot) {
    statuses.push_back({});
  }
  const ByteVector row = from_hex("0801020304");
  match.forge(2, 1,
              codec::Input{statuses.list(), match[0].session->current_frame() + 1, no_frame, row});
  match.run(100ms);
  match[2].crash();
  match.run(3s);
  CHECK(match[1].count(EventKind::player_joined) == 0);
  check_full_speed(match, {0, 1});
  match.check_agreement();
}

TEST_CASE("a kick of a joiner that never got in is forgotten with the attempt") {
  Match match(joinable(3, quick_link));
  begin_stuck_join(match);
  must(match[1].session->kick(2));
  match.run(4s);
  match[2].tap.any_filter = nullptr;
  if (!tests_v2()) {
    // A native session that has loaded the state has had its one attempt.
    CHECK(match[2].session->end_reason() == EndReason::removed);
    match[2].crash();
    match[2].rejoin();
  }
  REQUIRE(match.run_until([&] { return match[2].advanced_ticks > 60; }, 14s));
  match[1].session->leave();
  match.run(2s);
  check_full_speed(match, {0, 2});
}

TEST_CASE("a kicked machine may come back, and a banned one may not") {
  for (const std::size_t machines : {2U, 3U}) {
    for (const std::size_t banning : {std::size_t{0}, std::size_t{1}, machines - 1}) {
      INFO(banning << " of " << machines << " machines ban");
      const std::size_t target = machines - 1;
      Match match(joinable(machines, quick_link));
      match.run(1s);
      P2PSession& first = *match[0].session;
      must(banning > 0 ? first.ban(static_cast<int>(target))
                       : first.kick(static_cast<int>(target)));
      match.run(2s);
      if (banning > 1) {
        must(match[1].session->ban(static_cast<int>(target)));
      }
      REQUIRE(match[target].session->end_reason() == EndReason::removed);
      match[target].crash();
      match[target].rejoin();
      const Frame before = first.confirmed_frame();
      match.run(25s);
      CHECK(match[0].count(EventKind::player_joined) == (banning > 0 ? 0 : 1));
      CHECK(match[target].session->end_reason().has_value() == (banning > 0));
      if (banning == machines - 1) {
        CHECK(first.confirmed_frame() - before > 1490);
      }
      check_full_speed(match, {0});
    }
  }
}

TEST_CASE("a reserved slot can be closed, also while its joiner is getting in") {
  for (const Duration head_start : {Duration(0), Duration(500ms)}) {
    Match match(joinable(3, quick_link));
    reserve(match, 2);
    match.run(1s);
    match[2].rejoin();
    match[2].tap.any_filter = withhold_entry;
    match.run(head_start);
    must(match[0].session->ban(2));
    must(match[1].session->ban(2));
    match[2].tap.any_filter = nullptr;
    match.run(5s);
    check_full_speed(match, {0, 1});
    CHECK(match[0].absent(match[0].frames_observed - 1, 2));
    CHECK(match[1].absent(match[1].frames_observed - 1, 2));
  }
}

TEST_CASE("a joiner that restarts while connecting gets in with its second process") {
  for (const Duration head_start : {Duration(80ms), Duration(300ms)}) {
    MatchSetup setup = joinable(3, quick_link);
    setup.config.disconnect_timeout = 5s;
    Match match(setup);
    reserve(match, 2);
    match.run(1s);
    match[2].rejoin();
    match[2].tap.any_filter = withhold_request;
    match.run(1s);
    match.set_link(2, 0, cut_link);
    match.run(head_start + 200ms);
    match[2].crash();
    match.set_link(2, 0, quick_link);
    match[2].rejoin();
    match.run(8s);
    check_joined(match, 2, setup.owners);
  }
}

TEST_CASE("a coordinator with a far longer delay than the others completes a join") {
  const MatchSetup setup = joinable(4, quick_link);
  Match match(setup);
  match[0].config.input_delay = 30;
  reserve(match, 3);
  match.run(300ms);
  match.set_link(3, 1, {.delay = 40ms});
  match.set_link(3, 2, {.delay = 40ms});
  match[3].rejoin();
  match.run(2s);
  CHECK(match[0].count(EventKind::player_joined) == 1);
}

TEST_CASE("a machine that only polls through a drop and a rejoin still agrees") {
  Match match(joinable(3, quick_link));
  match.inputs_follow_script = false;
  match.script = random_script(1, 1);

  match[1].config.input_delay = 20;
  match.run(3s);
  match.set_link(2, 1, cut_link);
  match.run(100ms);
  match[1].mode = Machine::Mode::polling;
  match[2].crash();
  match.set_link(2, 1, {.delay = 60ms});
  match[2].rejoin();
  match.run(5s);
  match[1].mode = Machine::Mode::ticking;
  match.run(5s);
  CHECK(match[1].count(EventKind::player_joined) == 1);
  check_full_speed(match, {0, 1, 2});
  match.check_agreement();
}

TEST_CASE("a state that the game refuses is never loaded") {
  struct Picky : HashGame {
    [[nodiscard]] bool is_valid(Bytes /*saved*/) const override { return false; }
  } game;
  Match match(joinable(2, quick_link));
  reserve(match, 1);
  match.run(1s);
  P2PSession session = must(P2PSession::join(match[1].config, match[1].players, match[1].tap));
  while (must(session.tick(game)) == TickStatus::connecting) {
    match.run(16ms);
  }
  CHECK(session.end_reason() == EndReason::join_failed);
  CHECK(session.stats().rejected[RejectReason::bad_snapshot] > 0);
  CHECK(game.loads == 0);
}

TEST_CASE("a joiner with other settings is told so, and the match goes on") {
  Match match(joinable(2, quick_link));
  reserve(match, 1);
  match[1].config.fps = 30;
  match.run(1s);
  match[1].rejoin();
  check_full_speed(match, {0});
  CHECK(match[1].session->end_reason() == EndReason::incompatible);
  match[1].crash();
  match[1].config.fps = 60;
  match[1].rejoin();
  match.run(3s);
  check_joined(match, 1, {0, 1});
}

TEST_CASE("a joiner's replay begins with its snapshot, and plays") {
  Match match(joinable(3, quick_link));
  reserve(match, 2);
  match.run(2s);
  match[2].rejoin();
  match.start(2);
  must(match[2].session->start_recording());
  match.run(4s);
  match[2].session->stop_recording();
  ByteVector file(1U << 16U);
  file.resize(match[2].session->drain_recording(file));
  const Replay replay = must(Replay::parse(file));
  CHECK(replay.info().first_frame == match[2].first_observed);

  HashGame game;
  ReplaySession playback = must(ReplaySession::create(match[2].config, 3, replay));
  while (must(playback.tick(game)) != TickStatus::ended) {
  }
  CHECK(playback.end_reason() == EndReason::finished);
  CHECK(game.state.hash == match[0].game.hashes.at(game.hashes.size() - 1));
}

TEST_CASE("a join that cannot work is refused at creation, with the cause") {
  Match match(joinable(2, quick_link));
  Config config = match[0].config;
  config.protocol = Protocol::v2;
  const auto refused = [&](std::string_view words, const std::vector<Player>& players,
                           int coordinator = -1) {
    const auto session = P2PSession::join(config, players, match[0].tap, coordinator);
    return !session && session.error().message().find(words) != std::string_view::npos;
  };
  const Player other = Player::remote(match[1].address);
  CHECK(refused("one slot", {Player::local(), Player::local(), other}));
  CHECK(refused("player 0, is not a remote", {Player::local(), other}, 0));
  CHECK(refused("one slot", {Player::local(), other, Player::reserved(match[1].address)}));
  config.max_state_size = 2000;
  CHECK(
      refused("needs a datagram of 2087 bytes; the socket carries 1200", {Player::local(), other}));
  config.max_prediction = 0;
  CHECK(refused("max_prediction", {Player::local(), other}));
  config.hot_join = HotJoinMode::announce_only;
  CHECK(refused("hot_join to be on", {Player::local(), other}));
  CHECK(P2PSession::create(config, match[0].players, match[0].tap));
}

}  // namespace
}  // namespace rollback::test
