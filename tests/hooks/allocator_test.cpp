#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <doctest/doctest.h>

#include <rollback/relay_server.hpp>
#include <rollback/rollback.hpp>

#include "src/basics/allocated.hpp"
#include "tests/hooks/game_heap.hpp"
#include "tests/support/command.hpp"
#include "tests/support/protocol.hpp"

namespace rollback::test {
namespace {

using namespace std::chrono_literals;

constexpr Frame match_frames = 130;
constexpr SimulatorConfig small_network{.conditions = {.delay = 30ms}, .max_queued = 64};
constexpr RecordingConfig small_recording{.buffer_size = 65536, .history_size = 0};

struct SumGame final : PlainGame<std::uint32_t, std::uint8_t> {
  void update(std::span<const std::uint8_t> inputs, const Step& /*step*/) override {
    state = (state * 31) + inputs[0] + (7U * inputs[1]);
  }
};

Address name(std::uint64_t id) {
  return Address::from_id(id);
}

Config config_on(const SimulatedNetwork& network) {
  Config config = SumGame::config();
  config.clock = &network.clock();
  config.seed = 1;
  config.max_spectators = 1;
  return in_tested_protocol(config);
}

ChannelConfig small_channels() {
  return {.channels = {1024}, .max_state_size = 64, .max_peers = 1, .seed = 1};
}

void play_tick(Session& session, Game& game, std::initializer_list<int> slots) {
  for (const int slot : slots) {
    const auto input = static_cast<std::uint8_t>(session.current_frame() / (5 + slot));
    got(session.set_input(slot, bytes_of(input)));
  }
  got(session.tick(game));
}

// Two players, whose sockets know each other by the names in `addresses`.
struct Duel {
  Duel(SimulatedNetwork& simulated, NonBlockingSocket& first, NonBlockingSocket& second,
       const std::array<Address, 2>& addresses = {name(0), name(1)})
      : network(simulated),
        players{{{Player::local(), Player::remote(addresses[1])},
                 {Player::remote(addresses[0]), Player::local()}}},
        sessions{got(P2PSession::create(config_on(network), players[0], first)),
                 got(P2PSession::create(config_on(network), players[1], second))} {}

  template <class EachTick>
  void play(const EachTick& each_tick) {
    for (int ticks = 0; sessions[0].confirmed_frame() < match_frames; ++ticks) {
      REQUIRE(ticks < 1000);
      network.advance(16667us);
      play_tick(sessions[0], games[0], {0});
      play_tick(sessions[1], games[1], {1});
      each_tick();
    }
  }

  SimulatedNetwork& network;
  std::array<std::array<Player, 2>, 2> players;
  std::array<P2PSession, 2> sessions;
  std::array<SumGame, 2> games{};
};

struct Wires {
  SimulatedNetwork network = got(SimulatedNetwork::create(small_network));
  NonBlockingSocket& first = *got(network.add_socket(name(0)));
  NonBlockingSocket& second = *got(network.add_socket(name(1)));
};

// Long enough for each list in its index to grow.
std::vector<std::byte> recorded_match() {
  Config config = SumGame::config();
  config.checksum_interval = 1;
  P2PSession session = must(P2PSession::create_local(config, 2));
  must(session.start_recording());
  SumGame game;
  while (session.current_frame() < match_frames) {
    play_tick(session, game, {0, 1});
    must(session.add_note(1, bytes_of("note")));
  }
  session.stop_recording();
  std::vector<std::byte> file(65536);
  file.resize(session.drain_recording(file));
  return file;
}

TEST_CASE("an allocator with only one function is refused, and the old one stays") {
  const GameHeap heap;
  CHECK(fails_with(
      set_allocator({.allocate = [](void*, std::size_t, std::size_t) -> void* { return nullptr; }}),
      ErrorCode::invalid_argument, "deallocate is null"));
  CHECK(fails_with(set_allocator({.deallocate = [](void*, void*, std::size_t, std::size_t) {}}),
                   ErrorCode::invalid_argument, "'s allocate is null"));
  CHECK(StreamDecoder::create());
  CHECK(heap.requests == 1);
}

TEST_CASE("memory goes back to the allocator that it came from") {
  std::optional oldest = must(P2PSession::create_local(SumGame::config(), 2));
  const GameHeap first;
  std::optional session = must(P2PSession::create_local(SumGame::config(), 2));
  const GameHeap second;
  must(session->start_recording(small_recording));
  oldest.reset();
  CHECK(first.blocks > 0);
  CHECK(second.blocks > 0);
  session.reset();
  CHECK(first.blocks + second.blocks == 0);
  CHECK(first.misuses + second.misuses == 0);
}

TEST_CASE("an object with a wide alignment and a virtual base is aligned, and given back") {
  struct Base {
    virtual ~Base() = default;
  };
  struct alignas(256) Wide final : virtual Base, detail::Allocated {};
  const auto create = [] {
    auto* const wide = new (std::nothrow) Wide;
    const std::unique_ptr<Base> owner(wide);
    REQUIRE(wide != nullptr);
    CHECK(reinterpret_cast<std::uintptr_t>(wide) % 256 == 0);
  };
  create();
  const GameHeap heap;
  create();
  CHECK(heap.requests == 1);
  CHECK(heap.blocks + heap.misuses == 0);
}

TEST_CASE("a recorded match with a spectator and effects lives in the game's memory") {
  check_memory(Api::cpp, GlobalHeap::untouched, [](const auto& all_alive) {
    Wires wires;
    ImpairedSocket impaired =
        got(ImpairedSocket::create(small_network, wires.first, &wires.network.clock()));
    Duel duel(wires.network, impaired, wires.second);
    got(duel.sessions[0].start_recording(small_recording));
    got(duel.sessions[0].add_spectator(name(2)));
    SpectatorSession spectator = got(SpectatorSession::create(
        config_on(wires.network), 2, {name(0)}, *got(wires.network.add_socket(name(2)))));
    EffectLedger effects = got(EffectLedger::create());
    SumGame watched;
    duel.play([&] {
      got(spectator.tick(watched));
      static_cast<void>(effects.settle(spectator));
    });
    CHECK(spectator.current_frame() > 0);
    all_alive();
  });
}

TEST_CASE("a signed match on encrypted channels lives in the game's memory") {
  const std::array identities{must(Identity::generate()), must(Identity::generate())};
  const std::array keys{identities[0].public_key(), identities[1].public_key()};
  const PairKey key = must(PairKey::generate());
  ChannelConfig channels = small_channels();
  check_memory(Api::cpp, GlobalHeap::untouched, [&](const auto& all_alive) {
    Wires wires;
    channels.clock = &wires.network.clock();
    const auto seal = [&](std::uint64_t id, NonBlockingSocket& wire) {
      EnvelopeSocket envelope =
          got(EnvelopeSocket::create({.local_id = id, .clock = channels.clock}, wire));
      got(envelope.add_peer(1 - id, key, name(1 - id)));
      return envelope;
    };
    std::array envelopes{seal(0, wires.first), seal(1, wires.second)};
    std::array sockets{got(ChannelSocket::create(channels, envelopes[0])),
                       got(ChannelSocket::create(channels, envelopes[1]))};
    got(sockets[0].add_peer(name(1)));
    got(sockets[1].add_peer(name(0)));
    Duel duel(wires.network, sockets[0], sockets[1]);
    evidence::Witness witness = got(evidence::Witness::create(
        {.match_id = 1, .keys = keys, .recording = small_recording}, identities[0],
        config_on(wires.network), duel.players[0], duel.sessions[0], duel.games[0], sockets[0]));
    duel.play([&] { witness.update(); });
    all_alive();
  });
}

TEST_CASE("a room, its relay and its match live in the game's memory") {
  const std::array identities{must(Identity::generate()), must(Identity::generate())};
  RoomConfig config{.relay = name(9), .channel = small_channels()};
  check_memory(Api::cpp, GlobalHeap::borrowed, [&](const auto& all_alive) {
    Wires wires;
    config.channel.clock = &wires.network.clock();
    RelayServer relay =
        got(RelayServer::create({.max_rooms = 2, .max_members = 4, .clock = config.channel.clock},
                                *got(wires.network.add_socket(config.relay))));
    Room host = got(Room::host(config, identities[0], wires.first));
    Room guest = got(Room::join(config, identities[1], host.invite(), wires.second));
    for (int polls = 0; guest.members().size() < 2; ++polls) {
      REQUIRE(polls < 1000);
      wires.network.advance(16ms);
      relay.poll();
      host.poll();
      guest.poll();
    }
    Duel duel(wires.network, host, guest, {host.local_address(), guest.local_address()});
    duel.play([&] { relay.poll(); });
    all_alive();
  });
}

TEST_CASE("local play, a sync test and a joiner live in the game's memory") {
  check_memory(Api::cpp, GlobalHeap::untouched, [](const auto& all_alive) {
    Wires wires;
    Config config = config_on(wires.network);
    config.hot_join = HotJoinMode::on;
    P2PSession local = got(P2PSession::create_local(config, 2));
    SyncTestSession synctest = got(SyncTestSession::create(config, 2));
    const std::array players{Player::remote(name(1)), Player::local()};
    P2PSession joiner = got(P2PSession::join(config, players, wires.first));
    std::array<SumGame, 3> games{};
    while (synctest.current_frame() < match_frames) {
      play_tick(local, games[0], {0, 1});
      play_tick(synctest, games[1], {0, 1});
      got(joiner.tick(games[2]));
    }
    all_alive();
  });
}

TEST_CASE("a replay and its playback live in the game's memory, but for the list in its info") {
  const std::vector<std::byte> file = recorded_match();
  check_memory(Api::cpp, GlobalHeap::kept, [&](const auto& all_alive) {
    const AllocationCounter global;
    const Replay replay = got(Replay::parse(file));
    ReplaySession playback = got(ReplaySession::create(SumGame::config(), 2, replay));
    SumGame game;
    got(playback.seek(100));
    while (playback.current_frame() < 100) {
      got(playback.tick(game));
    }
    const std::int64_t held = global.held();
    CHECK(held == 1);  // ReplayInfo::local_players.
    CHECK(replay.notes().size() == match_frames);
    all_alive();
  });
}

TEST_CASE("replay and incident files are written from the game's memory") {
  const TemporaryFolder folder;
  const std::filesystem::path path = folder / "match.rbk";
  const std::filesystem::path incident = folder / "incident.rbk";
  check_memory(Api::cpp, GlobalHeap::borrowed, [&](const auto& all_alive) {
    Wires wires;
    Duel duel(wires.network, wires.first, wires.second);
    duel.games[1].state = 1;
    got(duel.sessions[0].start_recording(small_recording));
    ReplayWriter writer = got(ReplayWriter::create(path, IfExists::replace));
    duel.play([] {});
    got(writer.close(duel.sessions[0]));
    got(write_incident(incident, duel.sessions[0], duel.games[0], IfExists::replace));
    all_alive();
  });
}

TEST_CASE("a replay writer without memory leaves the old file as it was") {
  const TemporaryFolder folder;
  write_file(folder / "match.rbk", "the last match");
  GameHeap heap;
  heap.first_refused = 0;
  CHECK(fails_with(ReplayWriter::create(folder / "match.rbk", IfExists::replace),
                   ErrorCode::out_of_memory, "match.rbk"));
  CHECK(read_file(folder / "match.rbk") == "the last match");
}

}  // namespace
}  // namespace rollback::test
