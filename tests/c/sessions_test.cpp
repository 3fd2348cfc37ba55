#include <filesystem>

#include "tests/c/machines.hpp"
#include "tests/support/command.hpp"

namespace rollback::c_test {
namespace {

std::string utf8_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

struct Watcher {
  static void ROLLBACK_CALL observe(void* user, const rollback_confirmed_frame* confirmed) {
    Watcher& self = *static_cast<Watcher*>(user);
    if (confirmed->has_checksum != 0) {
      rollback_checksum ours{};
      rollback_checksum_of(&self.state, sizeof self.state, &ours);
      self.right_checksums += static_cast<int>(
          ours.low == confirmed->checksum.low && ours.high == confirmed->checksum.high &&
          std::memcmp(confirmed->state, &self.state, confirmed->state_size) == 0);
    }
    const auto* inputs = static_cast<const std::uint16_t*>(confirmed->inputs);
    self.state.advance(inputs[0], inputs[1]);
  }

  State state;
  int right_checksums = 0;
};

TEST_CASE("C: the ticks that are due follow the session's clock") {
  World world;
  world.start();
  std::int32_t ticks = 0;
  double fraction = -1;
  REQUIRE_OK(rollback_session_ticks_due(world.a.session, &ticks, nullptr));
  CHECK(ticks == 1);
  REQUIRE_OK(rollback_session_ticks_due(world.a.session, &ticks, &fraction));
  CHECK(ticks == 0);
  CHECK(fraction == doctest::Approx(0.5));
  world.run_until([&] { return world.a.info().confirmed_frame > 20; });
  REQUIRE_OK(rollback_session_ticks_due(world.a.session, &ticks, &fraction));
  CHECK(ticks == 6);
  CHECK(rollback_session_ticks_due(world.a.session, nullptr, &fraction) != ROLLBACK_OK);
}

TEST_CASE("C: a match gives events, statistics and confirmed frames") {
  World world;
  world.start();
  Watcher watcher;
  Watcher removed;
  REQUIRE_OK(rollback_session_add_observer(world.a.session, Watcher::observe, &watcher));
  REQUIRE_OK(rollback_session_add_observer(world.a.session, Watcher::observe, &removed));
  REQUIRE_OK(rollback_session_remove_observer(world.a.session, Watcher::observe, &removed));
  std::uint64_t resimulated = 0;
  int guesses = 0;
  world.a.on_step = [&](const rollback_step& step) {
    resimulated += static_cast<std::uint64_t>(step.resimulating);
    guesses += static_cast<int>(step.statuses[1] == ROLLBACK_INPUT_PREDICTED);
  };
  std::int32_t delay = -1;
  CHECK(rollback_p2p_get_recommended_input_delay(world.a.session, 0, &delay) == ROLLBACK_NOTHING);
  world.run_until([&] { return world.a.info().confirmed_frame > 200; });

  REQUIRE_OK(rollback_p2p_get_recommended_input_delay(world.a.session, 0, &delay));
  CHECK(delay >= 3);
  auto link = sized<rollback_peer_stats>();
  REQUIRE_OK(rollback_p2p_get_peer_stats(world.a.session, 1, &link));
  CHECK(link.connected == 1);
  CHECK((link.round_trip_ns >= 80 * ms && link.round_trip_ns < 120 * ms));
  world.play(300);

  CHECK((watcher.state == state_after(300)));
  CHECK(watcher.right_checksums >= 4);
  CHECK(removed.state.frames == 0);
  auto stats = sized<rollback_session_stats>();
  REQUIRE_OK(rollback_session_get_stats(world.a.session, &stats));
  CHECK(stats.frames_resimulated == resimulated);
  CHECK(stats.rollback_depths[stats.max_rollback_depth] > 0);
  CHECK(guesses > 0);
  auto traffic = sized<rollback_network_stats>();
  REQUIRE_OK(rollback_network_get_stats(world.network, &traffic));
  CHECK((traffic.lost > 0 && traffic.lost < traffic.delivered));

  const rollback_event connected = world.a.first(ROLLBACK_EVENT_CONNECTED).value();
  CHECK(same(connected.peer, id(1)));
  Text text;
  REQUIRE_OK(rollback_event_to_text(&connected, text.data(), sizeof text));
  CHECK(std::string(text.data()) == "Player 2 is connected.");
}

TEST_CASE("C: a simulated link has an uplink and spikes, unless its struct is too old for them") {
  struct Outcome {
    std::uint64_t stalled_ticks;
    std::uint64_t queue_drops;
  };
  const auto play = [](const rollback_link_conditions& link) {
    World world;
    REQUIRE_OK(rollback_network_set_conditions(world.network, nullptr, nullptr, &link));
    world.start();
    world.run_until([&] { return world.a.info().current_frame > 30; });
    const rollback_address sender = id(0);
    REQUIRE_OK(rollback_network_add_traffic(world.network, &sender, 500 * ms));
    CHECK(rollback_network_add_traffic(world.network, &sender, -1) != ROLLBACK_OK);
    CHECK(rollback_network_add_traffic(world.network, nullptr, 0) != ROLLBACK_OK);
    world.play(200);
    auto stats = sized<rollback_session_stats>();
    REQUIRE_OK(rollback_session_get_stats(world.b.session, &stats));
    auto traffic = sized<rollback_network_stats>();
    REQUIRE_OK(rollback_network_get_stats(world.network, &traffic));
    return Outcome{stats.stalled_ticks, traffic.queue_drops};
  };
  auto link = defaults(rollback_link_conditions_init);
  link.bandwidth = 1'000'000;
  CHECK(play(link).stalled_ticks > 15);
  CHECK(play(link).queue_drops == 0);
  link.queue_ns = 100 * ms;
  CHECK(play(link).queue_drops > 0);
  link.bandwidth = 0;
  link.spike_ns = 400 * ms;
  link.spike_period_ns = 1000 * ms;
  CHECK(play(link).stalled_ticks > 15);
  link.struct_size = offsetof(rollback_link_conditions, bandwidth);
  CHECK(play(link).stalled_ticks == 0);
}

TEST_CASE("C: a match that ends early says why") {
  World world;
  std::int32_t reason = ROLLBACK_END_NONE;
  SUBCASE("other settings") {
    world.start(world.a, id(1));
    world.config.fps = 30;
    world.start(world.b, id(0));
    world.run_until([&] { return world.a.ended(); });
    const rollback_event event = world.a.first(ROLLBACK_EVENT_INCOMPATIBLE_SESSION).value();
    CHECK(event.mismatch_field == ROLLBACK_MISMATCH_FPS);
    CHECK(event.mismatch_local == 60);
    CHECK(event.mismatch_remote == 30);
    reason = ROLLBACK_END_INCOMPATIBLE;
  }
  SUBCASE("in mid-match") {
    world.start();
    world.run_until([&] { return world.a.info().confirmed_frame > 20; });
    SUBCASE("leaving") {
      REQUIRE_OK(rollback_p2p_leave(world.b.session));
      reason = ROLLBACK_END_LEFT;
    }
    SUBCASE("a kick") {
      REQUIRE_OK(rollback_p2p_kick(world.b.session, 0));
      reason = ROLLBACK_END_REMOVED;
    }
    SUBCASE("a ban") {
      REQUIRE_OK(rollback_p2p_ban(world.b.session, 0));
      reason = ROLLBACK_END_REMOVED;
    }
    SUBCASE("finishing on a checksum frame") {
      std::int32_t last = 0;
      REQUIRE_OK(rollback_p2p_get_checksum_frame_after(world.a.session, 20, &last));
      CHECK(last == 60);
      REQUIRE_OK(rollback_p2p_finish(world.a.session, last));
      reason = ROLLBACK_END_FINISHED;
    }
    SUBCASE("a cut link") {
      auto cut = defaults(rollback_link_conditions_init);
      cut.loss = 1;
      const std::array ends{id(1), id(0)};
      REQUIRE_OK(rollback_network_set_conditions(world.network, &ends[0], &ends[1], &cut));
      reason = ROLLBACK_END_TIMED_OUT;
    }
    world.run_until([&] { return world.a.ended(); });
  }
  CHECK(world.a.info().end_reason == reason);
}

TEST_CASE("C: the game's own rules for inputs are used") {
  World world;
  std::array<int, 2> calls{};
  const std::uint16_t neutral = 77;
  world.config.neutral_input = &neutral;
  world.config.input_delay = 3;
  world.config.user = calls.data();
  world.config.predict = [](void* user, std::int32_t, std::int32_t, void* guess,
                            std::uint32_t size) {
    ++static_cast<int*>(user)[0];
    std::memset(guess, 0xFF, size);
  };
  world.config.merge = [](void* user, std::int32_t, const void*, void*, std::uint32_t) {
    ++static_cast<int*>(user)[1];
  };
  std::uint16_t opening = 0;
  int guesses = 0;
  int edited_guesses = 0;
  // Both, since the one that is behind may never have to guess.
  world.a.on_step = world.b.on_step = [&](const rollback_step& step) {
    const auto* inputs = static_cast<const std::uint16_t*>(step.inputs);
    opening = step.frame == 0 ? inputs[0] : opening;
    for (std::size_t slot = 0; slot < 2; ++slot) {
      guesses += static_cast<int>(step.statuses[slot] == ROLLBACK_INPUT_PREDICTED);
      edited_guesses += static_cast<int>(inputs[slot] == 0xFFFF);
    }
  };
  world.start();
  world.run_until([&] { return world.a.info().confirmed_frame > 20; });
  calls = {};
  REQUIRE_OK(rollback_p2p_set_input_delay(world.a.session, 0, 0));
  REQUIRE_OK(rollback_p2p_set_input_delay(world.b.session, 1, 0));
  world.finish(80);
  CHECK((world.a.state == world.b.state));
  CHECK(opening == neutral);
  CHECK(guesses > 0);
  CHECK(edited_guesses == guesses);
  CHECK(calls[0] > 0);
  CHECK(calls[1] > 0);
}

TEST_CASE("C: a spectator sees the whole match") {
  World world;
  Machine viewer;
  world.plug(viewer, 9);
  world.config.max_spectators = 2;
  world.start();
  const std::array addresses{id(0), id(9), id(10)};
  REQUIRE_OK(rollback_session_add_spectator(world.a.session, &addresses[1]));
  REQUIRE_OK(rollback_session_add_spectator(world.a.session, &addresses[2]));
  REQUIRE_OK(rollback_session_remove_spectator(world.a.session, &addresses[2]));
  CHECK(world.a.info().spectator_count == 1);
  auto options = defaults(rollback_spectator_config_init);
  options.buffer_frames = 30;
  REQUIRE_OK(rollback_spectator_create(&world.config, 2, addresses.data(), 1, viewer.socket,
                                       &options, viewer.session.out()));
  world.run_until([&] { return viewer.state.frames > 30; });
  CHECK(viewer.info().buffered_frames > 20);
  auto link = sized<rollback_peer_stats>();
  REQUIRE_OK(rollback_spectator_get_host_stats(viewer.session, addresses.data(), &link));
  CHECK(link.connected == 1);
  world.play(150);
  world.run_until([&] { return viewer.ended(); });
  CHECK((viewer.state == state_after(150)));
}

TEST_CASE("C: a player joins a reserved slot, with a state that needs the channel") {
  World world;
  world.config.hot_join = ROLLBACK_HOT_JOIN_ON;
  world.config.on_disconnect = ROLLBACK_ON_DISCONNECT_CONTINUE_WITHOUT;
  auto carrier = defaults(rollback_channel_config_init);
  carrier.max_state_size = sizeof(State);
  carrier.clock = world.clock;
  for (Machine* machine : world.machines) {
    rollback_socket* wrapper = nullptr;
    const rollback_address other = id(machine == &world.a ? 1 : 0);
    ++carrier.seed;
    REQUIRE_OK(rollback_channel_create(&carrier, machine->socket, &wrapper));
    *machine->socket.out() = wrapper;
    REQUIRE_OK(rollback_channel_add_peer(wrapper, &other));
  }
  auto players = World::players(world.a, id(1));
  players[1].kind = ROLLBACK_PLAYER_RESERVED;
  REQUIRE_OK(
      rollback_p2p_create(&world.config, players.data(), 2, world.a.socket, world.a.session.out()));
  world.run_until([&] { return world.a.state.frames > 60; });

  static int checked_size = 0;
  world.b.game.is_valid = [](void*, const void*, std::uint32_t size) -> std::int32_t {
    checked_size = static_cast<int>(size);
    return 1;
  };
  ++world.config.seed;
  REQUIRE_OK(rollback_p2p_join(&world.config, World::players(world.b, id(0)).data(), 2,
                               world.b.socket, -1, world.b.session.out()));
  world.run_until([&] { return world.a.first(ROLLBACK_EVENT_PLAYER_JOINED).has_value(); });
  world.finish(world.a.info().current_frame + 100);
  CHECK(world.b.first(ROLLBACK_EVENT_SNAPSHOT_LOADED).value().frame > 60);
  CHECK(checked_size == sizeof(State));
  CHECK((world.a.state == world.b.state));
}

TEST_CASE("C: a synctest passes a sound game, and names the field of a broken one") {
  World world;
  Machine machine({0, 1});
  Machine twin;
  auto options = defaults(rollback_synctest_config_init);
  options.twin = &twin.game;
  REQUIRE_OK(rollback_synctest_create(&world.config, 2, &options, machine.session.out()));
  for (int frame = 0; frame < 40; ++frame) {
    REQUIRE(machine.tick() == ROLLBACK_TICK_ADVANCED);
  }
  const char* report = nullptr;
  CHECK(rollback_synctest_get_failure(machine.session, &machine.game, &report) == ROLLBACK_NOTHING);
  CHECK((twin.state == state_after(40)));

  REQUIRE_OK(rollback_synctest_set_disconnected(machine.session, 1, 1));
  machine.on_step = [&](const rollback_step& step) {
    if (step.statuses[1] == ROLLBACK_INPUT_DISCONNECTED) {
      machine.state.hash += static_cast<std::uint32_t>(step.resimulating);
    }
  };
  for (int frame = 0; frame < 10; ++frame) {
    machine.tick();
  }
  CHECK(machine.info().end_reason == ROLLBACK_END_DESYNCED);
  REQUIRE_OK(rollback_synctest_get_failure(machine.session, &machine.game, &report));
  CHECK(std::string(report).find("the_hash was") != std::string::npos);
}

TEST_CASE("C: a replay file with a name outside ASCII is written, played and sought") {
  const test::TemporaryFolder folder;
  const std::filesystem::path file = folder / u8"\u5BFE\u6226 \u00E9.rbk";
  const std::string path = utf8_of(file);
  World world;
  world.config.content_id = "build 7";
  world.start();
  auto recording = defaults(rollback_recording_config_init);
  recording.metadata = "stage";
  recording.metadata_size = 5;
  REQUIRE_OK(rollback_recording_start(world.b.session, &recording));
  CHECK(fails(rollback_recording_write_file(world.b.session), ROLLBACK_ERROR_INVALID_STATE,
              "open_file first"));
  REQUIRE_OK(rollback_recording_open_file(world.b.session, path.c_str(), 0));
  CHECK(fails(rollback_recording_open_file(world.a.session, path.c_str(), 0),
              ROLLBACK_ERROR_FILE_EXISTS, path.substr(path.size() - 13)));
  world.on_tick = [&] { REQUIRE_OK(rollback_recording_write_file(world.b.session)); };
  world.play(200);
  REQUIRE_OK(rollback_recording_close_file(world.b.session));
  CHECK(std::filesystem::exists(file));

  OwnedReplay replay;
  REQUIRE_OK(rollback_replay_open(path.c_str(), replay.out()));
  auto info = sized<rollback_replay_info>();
  REQUIRE_OK(rollback_replay_get_info(replay, &info));
  CHECK(info.frame_count == 200);
  CHECK(info.local_players == 0b10);
  CHECK(info.condition == ROLLBACK_REPLAY_COMPLETE);
  CHECK(info.end_reason == ROLLBACK_END_FINISHED);
  CHECK(info.incident_frame == -1);
  CHECK(std::string(info.content_id) == "build 7");
  CHECK(std::string(static_cast<const char*>(info.metadata), info.metadata_size) == "stage");
  std::uint16_t input = 0;
  REQUIRE_OK(rollback_replay_get_input(replay, 20, 1, &input, sizeof input, nullptr));
  CHECK(input == input_of(1, 20));
  CHECK(refused(rollback_replay_get_input(replay, 20, 2, &input, 2, nullptr), "player 2"));
  CHECK(refused(rollback_replay_get_input(replay, 200, 0, &input, 2, nullptr), "frame 200"));
  CHECK(refused(rollback_replay_get_input(replay, 20, 0, &input, 1, nullptr), "size is 1"));

  Machine viewer;
  CHECK(rollback_playback_create(&world.config, 3, replay, nullptr, viewer.session.out()) ==
        ROLLBACK_ERROR_WRONG_GAME);
  REQUIRE_OK(rollback_playback_create(&world.config, 2, replay, nullptr, viewer.session.out()));
  replay.reset();
  REQUIRE_OK(rollback_playback_set_speed(viewer.session, 4));
  CHECK(viewer.info().speed == 4);
  viewer.tick();
  CHECK((viewer.state == state_after(4)));
  for (const std::int32_t frame : {150, 70}) {
    REQUIRE_OK(rollback_playback_seek(viewer.session, frame));
    viewer.tick();
    CHECK((viewer.state == state_after(frame)));
  }
  REQUIRE_OK(rollback_playback_step(viewer.session, -3));
  viewer.tick();
  CHECK((viewer.state == state_after(67)));
  CHECK(viewer.info().paused == 1);
  REQUIRE_OK(rollback_playback_set_paused(viewer.session, 0));
  for (int tick = 0; tick < 50; ++tick) {
    viewer.tick();
  }
  CHECK(viewer.info().end_reason == ROLLBACK_END_FINISHED);
  CHECK((viewer.state == state_after(200)));
}

TEST_CASE("C: a local match is recorded to memory") {
  World world;
  Machine machine({0, 1});
  REQUIRE_OK(rollback_p2p_create_local(&world.config, 2, machine.session.out()));
  REQUIRE_OK(rollback_recording_start(machine.session, nullptr));
  for (int frame = 0; frame < 100; ++frame) {
    machine.tick();
  }
  REQUIRE_OK(rollback_recording_stop(machine.session));
  std::vector<char> bytes(4096);
  std::uint32_t size = 0;
  REQUIRE_OK(rollback_recording_drain(machine.session, bytes.data(), 4096, &size));

  OwnedReplay replay;
  auto info = sized<rollback_replay_info>();
  REQUIRE_OK(rollback_replay_parse(bytes.data(), size, replay.out()));
  REQUIRE_OK(rollback_replay_get_info(replay, &info));
  CHECK(info.frame_count == 100);
  CHECK(std::string(info.problem).empty());
  REQUIRE_OK(rollback_replay_parse(bytes.data(), size - 1, replay.out()));
  REQUIRE_OK(rollback_replay_get_info(replay, &info));
  CHECK(info.condition == ROLLBACK_REPLAY_TRUNCATED);
  CHECK_FALSE(std::string(info.problem).empty());
}

TEST_CASE("C: a desync in the game's own checksum goes into an incident file") {
  World world;
  for (Machine* machine : world.machines) {
    machine->game.checksum = [](void*, const void* state, std::uint32_t, rollback_checksum* sum) {
      State saved;
      std::memcpy(&saved, state, sizeof saved);
      *sum = {saved.hash, saved.frames};
    };
  }
  world.b.on_step = [&](const rollback_step& step) {
    world.b.state.hash += static_cast<std::uint32_t>(step.frame == 70);
  };
  world.start();
  REQUIRE_OK(rollback_recording_start(world.a.session, nullptr));
  world.run_until([&] { return world.a.first(ROLLBACK_EVENT_DESYNC_DETECTED).has_value(); });
  const rollback_event event = world.a.first(ROLLBACK_EVENT_DESYNC_DETECTED).value();
  CHECK(event.local_checksum.low == state_after(120).hash);
  CHECK(event.remote_checksum.low != event.local_checksum.low);
  CHECK(event.remote_checksum.high == 120);

  const test::TemporaryFolder folder;
  const std::string path = utf8_of(folder / "incident.rbk");
  REQUIRE_OK(rollback_recording_write_incident(world.a.session, &world.a.game, path.c_str(), 0));
  REQUIRE_OK(rollback_recording_write_incident(world.a.session, &world.a.game, path.c_str(), 1));
  OwnedReplay replay;
  auto info = sized<rollback_replay_info>();
  REQUIRE_OK(rollback_replay_open(path.c_str(), replay.out()));
  REQUIRE_OK(rollback_replay_get_info(replay, &info));
  CHECK(info.incident_frame == 120);
}

TEST_CASE("C: a game can fail, run at an exact rate, and log an event") {
  World world;
  world.config.exact_fps = 59.7275;
  Machine machine({0, 1});
  machine.game.get_failure = [](void* user) -> const char* {
    return Machine::of(user).state.frames < 3 ? nullptr : "out of cartridges";
  };
  REQUIRE_OK(rollback_synctest_create(&world.config, 2, nullptr, machine.session.out()));
  CHECK(machine.info().frame_period_ns == 16'742'706);
  machine.tick();
  machine.tick();
  std::int32_t status = 0;
  CHECK(rollback_session_tick(machine.session, &machine.game, &status) ==
        ROLLBACK_ERROR_GAME_FAILED);
  CHECK(std::string(rollback_last_error()) == "Game::save failed at frame 3: out of cartridges");

  auto event = sized<rollback_event>();
  event.kind = ROLLBACK_EVENT_DESYNC_DETECTED;
  event.local_checksum.low = 0xABC;
  std::array<char, std::size_t{4} * ROLLBACK_TEXT_SIZE> text{};
  REQUIRE_OK(rollback_event_to_log_text(&event, text.data(), sizeof text));
  CHECK(std::string(text.data()).ends_with("0abc"));
}

TEST_CASE("C: a synctest starts from a state, warms up, and leaves bytes out") {
  for (const bool by_range : {false, true}) {
    World world;
    Machine machine({0, 1});
    machine.on_step = [&](const rollback_step& step) {
      machine.state.hash += static_cast<std::uint32_t>(step.resimulating);
    };
    machine.game.checksum = [](void*, const void* state, std::uint32_t, rollback_checksum* sum) {
      CHECK(rollback_checksum_of(state, 4, sum) == ROLLBACK_OK);
    };
    const State start = state_after(100);
    const rollback_range hash{4, 4};
    auto options = defaults(rollback_synctest_config_init);
    options.start_state = &start;
    options.start_state_size = sizeof start;
    options.first_frame = 100;
    options.warm_up_frames = 5;
    options.use_checksum = by_range ? 0 : 1;
    options.ignored_count = by_range ? 1 : 0;
    if (by_range) {
      CHECK(refused(rollback_synctest_create(&world.config, 2, &options, machine.session.out()),
                    "ignored"));
      options.ignored = &hash;
    }
    REQUIRE_OK(rollback_synctest_create(&world.config, 2, &options, machine.session.out()));
    for (int frame = 0; frame < 20; ++frame) {
      REQUIRE(machine.tick() == ROLLBACK_TICK_ADVANCED);
    }
    CHECK(machine.state.frames == 120);
    auto stats = sized<rollback_session_stats>();
    REQUIRE_OK(rollback_session_get_stats(machine.session, &stats));
    CHECK(stats.rollback_depths[1] > 0);
  }
}

}  // namespace
}  // namespace rollback::c_test
