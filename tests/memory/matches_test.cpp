// Tracked memory in every kind of session.

#include <rollback/replay_writer.hpp>
#include <rollback/spectator_session.hpp>

#include "tests/memory/regions.hpp"

namespace rollback::test {
namespace {

constexpr std::size_t odd_size = (40 * 4096) + 100;

TEST_CASE("a region is rolled back exactly, and hashed alike, however its changes are found") {
  for (std::uint64_t seed = 0; seed < seeds(30); ++seed) {
    INFO("seed " << seed);
    detail::Random random(seed);
    const auto any_of = [&](std::array<int, 3> values) {
      return values[static_cast<std::size_t>(random.below(3))];
    };
    const auto size = static_cast<std::size_t>(any_of({1, 8192, odd_size}));
    MatchSetup setup = mesh_setup(3, wifi_link, seed);
    setup.config.checksum_interval = any_of({1, 7, 60});
    setup.config.max_prediction = any_of({1, 8, 32});
    TrackedMatch tracked(setup, {.size = size});
    for (const auto& machine : tracked.match.machines()) {
      machine->config.save_interval = any_of({1, 1, 5});
      machine->config.run_ahead = any_of({0, 0, 2});
    }
    tracked.match.run(1s);
    tracked.finish_at(180);
    tracked.match.check_agreement();
    const ByteVector expected = scribbled(size, tracked.match[0].game.hashes);
    for (std::size_t machine = 0; machine < 3; ++machine) {
      CHECK(std::ranges::equal(tracked.regions[machine].bytes(), expected));
      CHECK(tracked.match[machine].session->stats().rollbacks > 0);
    }
    CHECK(tracked.match[0].peer(1).checksums_compared >= 2);
  }
}

// Keeps the first checksum frame.
struct FirstChecksum : FrameObserver {
  void on_confirmed(const ConfirmedFrame& confirmed) noexcept override {
    if (confirmed.checksum && !checksum) {
      checksum = confirmed.checksum;
      state.assign(confirmed.state.begin(), confirmed.state.end());
    }
  }
  std::optional<Checksum> checksum;
  ByteVector state;
};

class OnlyMemory final : public Game {
public:
  std::size_t save(std::span<std::byte> /*buffer*/) override { return 0; }
  void load(Bytes /*state*/) override {}
  void advance(const Step& /*step*/) override {}
};

TEST_CASE("the checksum of a region is the same on every platform") {
  for (const Tracking tracking : trackings()) {
    TrackedMemory memory = must(TrackedMemory::create({.size = 10'000, .tracking = tracking}));
    memory.bytes()[5] = std::byte{1};
    memory.bytes()[9999] = std::byte{2};
    P2PSession session = must(
        P2PSession::create_local({.input_size = 1, .checksum_interval = 1, .memory = &memory}, 1));
    FirstChecksum first;
    must(session.add_observer(first));
    OnlyMemory game;
    must(session.tick(game));
    must(session.tick(game));
    CHECK(to_string(first.checksum.value_or(Checksum())) == "0d5c739af065e67d7557a5e80507a835");
    CHECK(std::ranges::equal(first.state, memory.bytes()));
  }
}

TEST_CASE("a region is joined, repaired and started from") {
  for (std::uint64_t seed = 0; seed < seeds(4); ++seed) {
    INFO("seed " << seed);
    MatchSetup setup = native_setup(4, wifi_link, seed);
    setup.config.on_desync = OnDesync::repair;
    setup.config.starting_player = 1;
    TrackedMatch tracked(setup, {.size = odd_size});
    Match& match = tracked.match;
    keep_slot_for(match, 3);
    std::ranges::copy(noise(odd_size, 1), tracked.regions[1].bytes().begin());
    match.run(3s);
    match[3].rejoin();
    REQUIRE(match.run_until([&] { return match[3].frames_observed > 0; }));
    check_in_sync(match, {0, 1, 2, 3});
    CHECK(match[0].count(EventKind::desync_detected) == 0);

    const std::size_t faulty = seed % 4;
    match[faulty].game.after_step = [](std::uint64_t) {};
    REQUIRE(match.run_until([&] { return match[faulty].count(EventKind::desync_detected) > 0; }));
    let_scribble(match[faulty].game, tracked.regions[faulty]);
    match.run(3s);
    CHECK(match[faulty].first(EventKind::repaired).player >= 0);
    check_in_sync(match, {0, 1, 2, 3});
  }
}

// A spectator or a viewer with a region of its own.
struct Onlooker {
  Onlooker(const Config& players, const TrackedMemoryConfig& region)
      : memory(must(TrackedMemory::create(region))), config(players) {
    config.memory = &memory;
    let_scribble(game, memory);
  }
  TrackedMemory memory;
  Config config;
  HashGame game;
};

TEST_CASE("a region that travels, and one that does not, are watched, recorded and replayed") {
  for (const TrackedMemoryConfig& region :
       {TrackedMemoryConfig{.size = odd_size, .tracking = Tracking::marks},
        {.size = odd_size, .portable = false},
        {.size = runs_long_tests() ? limits::max_state_size : 1}}) {
    const bool travels = region.portable && region.size < limits::max_state_size;
    INFO(region.size << " bytes, travels: " << travels);
    MatchSetup setup;
    setup.config.max_prediction = 4;
    setup.config.max_spectators = 1;
    setup.seed = trackings().size() - 1;  // Marks, and then the best means.
    TrackedMatch tracked(setup, region);
    Match& match = tracked.match;
    match.start(0);
    CHECK(static_cast<bool>(match[0].session->start_recording({.keyframe_interval = 60})) ==
          travels);
    if (!travels) {
      must(match[0].session->start_recording({}));
    }
    match.run(1500ms);

    Onlooker watcher(match[0].config, region);
    watcher.config.max_spectators = 0;
    const Address address = Address::from_id(9);
    SpectatorSession spectator = must(
        SpectatorSession::create(watcher.config, 2, {match[0].address},
                                 *must(match.network.add_socket(address)), {.start_live = true}));
    must(match[0].session->add_spectator(address));
    ByteVector file;
    match[0].after_tick = [&](Machine& machine) {
      must(spectator.tick(watcher.game));
      drain_recording(machine, file);
    };
    tracked.finish_at(300);
    REQUIRE(match.run_until([&] { return spectator.end_reason().has_value(); }));
    CHECK(watcher.game.loads == (travels ? 1 : 0));
    CHECK(std::ranges::equal(watcher.memory.bytes(), tracked.regions[0].bytes()));
    while (const auto event = spectator.next_event()) {
      CHECK(event->kind != EventKind::desync_detected);
    }

    const Replay replay = must(Replay::parse(file));
    Onlooker viewer(match[0].config, region);
    ReplaySession playback = must(ReplaySession::create(viewer.config, 2, replay));
    for (const Frame frame : {250, 10}) {
      must(playback.seek(frame));
      must(playback.tick(viewer.game));
    }
    while (must(playback.tick(viewer.game)) != TickStatus::ended) {
    }
    CHECK(playback.end_reason() == EndReason::finished);
    CHECK(std::ranges::equal(viewer.memory.bytes(), tracked.regions[0].bytes()));
  }
}

TEST_CASE("only a portable region is compared, and only one that fits is sent") {
  for (const bool portable : {true, false}) {
    TrackedMatch tracked({}, {.size = 1'000'000, .portable = portable});
    tracked.regions[0].bytes().back() = std::byte{9};
    tracked.match.run(2s);
    CHECK((tracked.match[0].count(EventKind::desync_detected) > 0) == portable);

    TrackedMemory memory = must(TrackedMemory::create(
        {.size = portable ? limits::max_state_size : 1, .portable = portable}));
    const auto session = P2PSession::create_local(
        {.input_size = 1, .max_state_size = 1, .starting_player = 0, .memory = &memory}, 1);
    CHECK(session.error().message().starts_with("hot-join, repair and a starting state need"));
  }
}

TEST_CASE("a region of 1 GiB is rolled back" *
          doctest::skip(sizeof(void*) < 8 || !runs_long_tests())) {
  MatchSetup setup = one_sided();
  setup.config.max_prediction = 2;
  setup.config.input_delay = 0;
  Match match(setup);
  TrackedMemory memory =
      must(TrackedMemory::create({.size = limits::max_memory_size, .portable = false}));
  match[0].config.memory = &memory;
  let_scribble(match[0].game, memory);
  match.run(500ms);
  REQUIRE(match[0].session->stats().rollbacks > 0);
  match[0].session->leave();
  match.run(100ms);
  // Nothing is left of the frames that were undone.
  match[0].game.hashes.resize(static_cast<std::size_t>(match[0].game.state.frame));
  TrackedMemory expected = must(
      TrackedMemory::create({.size = limits::max_memory_size, .tracking = Tracking::comparing}));
  for (const std::uint64_t hash : match[0].game.hashes) {
    scribble(expected.bytes(), hash, nullptr);
  }
  CHECK(std::memcmp(memory.bytes().data(), expected.bytes().data(), limits::max_memory_size) == 0);
  match[0].session.reset();
}

TEST_CASE("an incident names the fields that differ inside a region") {
  class Named final : public HashGame {
    void describe(Bytes /*saved*/, StateDescription& description) const override {
      description.add<std::uint64_t>("hash", 8);
    }
    void describe_memory(Bytes /*memory*/, StateDescription& description) const override {
      description.add<std::uint32_t>("in_region", 5000);
    }
  };
  TrackedMatch tracked({}, {.size = 8192});
  Match& match = tracked.match;
  std::vector<Replay> incidents;
  for (const std::size_t machine : {0U, 1U}) {
    match[machine].game.after_step = nullptr;
    match.start(machine);
    must(match[machine].session->start_recording({}));
  }
  tracked.regions[1].bytes()[5000] = std::byte{7};
  match[1].game.state.hash = 1;
  REQUIRE(match.run_until([&] { return all_have(match, EventKind::desync_detected); }));
  for (const auto& machine : match.machines()) {
    const std::filesystem::path path = "memory-incident.rbk";
    must(write_incident(path, *machine->session, Named(), IfExists::replace));
    incidents.push_back(must(Replay::open(path)));
    std::filesystem::remove(path);
  }
  const IncidentState& one = incidents[0].incident()->states.front();
  const IncidentState& other = incidents[1].incident()->states.front();
  const auto differences =
      compare_states(one.state, one.description, other.state, other.description);
  REQUIRE(differences.size() == 2);
  CHECK(differences[0].name == "in_region");
  CHECK(differences[1].name == "hash");
  CHECK(one.frame == 0);
}

}  // namespace
}  // namespace rollback::test
