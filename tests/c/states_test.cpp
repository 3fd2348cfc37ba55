// Pauses, repairs, first states and seeks.

#include <algorithm>
#include <cstddef>

#include "tests/c/machines.hpp"

namespace rollback::c_test {
namespace {

bool both_have(const World& world, std::int32_t kind) {
  return world.a.first(kind) && world.b.first(kind);
}

void run_for(World& world, int ticks) {
  world.run_until([&] { return ticks-- == 0; });
}

void drain_into(const Machine& machine, OwnedReplay& replay) {
  std::vector<std::byte> file(100'000);
  std::uint32_t size = 0;
  REQUIRE_OK(rollback_recording_drain(machine.session, file.data(), 100'000, &size));
  REQUIRE_OK(rollback_replay_parse(file.data(), size, replay.out()));
}

bool holds(const rollback_replay_state& kept, const State& expected) {
  return kept.state_size == sizeof expected &&
         std::memcmp(kept.state, &expected, sizeof expected) == 0;
}

TEST_CASE("C: a pause stops both machines, and spends the budget of one") {
  World world;
  world.config.pause_budget_ns = 10'000 * ms;
  world.start();
  run_for(world, 60);
  REQUIRE_OK(rollback_p2p_pause(world.b.session));
  run_for(world, 120);
  const rollback_event paused = world.a.first(ROLLBACK_EVENT_PAUSED).value();
  CHECK(paused.player == 1);
  CHECK(world.a.info().current_frame == paused.frame);
  CHECK(world.b.info().current_frame == paused.frame);
  std::int64_t left = 0;
  REQUIRE_OK(rollback_p2p_get_pause_time_left(world.a.session, &left));
  CHECK(left == 10'000 * ms);
  REQUIRE_OK(rollback_p2p_get_pause_time_left(world.b.session, &left));
  CHECK((left > 7'500 * ms && left < 8'500 * ms));
  check_nulls(rollback_p2p_get_pause_time_left, world.b.session, &left);

  REQUIRE_OK(rollback_p2p_resume(world.b.session));
  world.play(150);
  CHECK(both_have(world, ROLLBACK_EVENT_UNPAUSED));
}

TEST_CASE("C: machines wait at a frame until both are ready") {
  World world;
  world.start();
  run_for(world, 30);
  REQUIRE_OK(rollback_p2p_wait_at(world.a.session, 50));
  REQUIRE_OK(rollback_p2p_wait_at(world.b.session, 50));
  REQUIRE_OK(rollback_p2p_ready(world.a.session));
  run_for(world, 120);
  CHECK(world.a.info().current_frame == 50);
  CHECK(world.a.first(ROLLBACK_EVENT_LOADING).value().player == 1);
  REQUIRE_OK(rollback_p2p_ready(world.b.session));
  world.play(100);
}

TEST_CASE("C: a v2 match cannot pause or wait, and says why") {
  World world;
  world.config.protocol = ROLLBACK_PROTOCOL_V2;
  world.config.pause_budget_ns = 1000 * ms;
  world.start();
  run_for(world, 60);
  CHECK(fails(rollback_p2p_pause(world.a.session), ROLLBACK_ERROR_INVALID_STATE, "v2"));
  CHECK(fails(rollback_p2p_wait_at(world.a.session, 500), ROLLBACK_ERROR_INVALID_STATE, "v2"));
}

TEST_CASE("C: a repair is in the replay, and one too many ends the match") {
  World world;
  world.config.on_desync = ROLLBACK_ON_DESYNC_REPAIR;
  world.config.max_repairs = 1;
  world.start();
  REQUIRE_OK(rollback_recording_start(world.b.session, nullptr));
  world.b.on_step = [&](const rollback_step& step) {
    world.b.state.hash += step.frame == 10 || step.frame == 300 ? 1U : 0U;
  };
  world.run_until([&] { return world.b.ended(); });
  CHECK(both_have(world, ROLLBACK_EVENT_REPAIRED));
  CHECK(world.b.info().end_reason == ROLLBACK_END_DESYNCED);

  OwnedReplay replay;
  drain_into(world.b, replay);
  auto repair = sized<rollback_replay_state>();
  REQUIRE_OK(rollback_replay_get_repair(replay, 0, &repair));
  CHECK(repair.frame == world.b.first(ROLLBACK_EVENT_REPAIRED).value().frame);
  CHECK(holds(repair, state_after(repair.frame)));
  CHECK(rollback_replay_get_repair(replay, 1, &repair) == ROLLBACK_NOTHING);
  check_nulls(rollback_replay_get_repair, replay, 0, &repair);
}

TEST_CASE("C: a match begins from a state, which is compressed where the build has zstd") {
#ifdef ROLLBACK_HAS_ZSTD
  REQUIRE(rollback_get_zstd() != nullptr);
#else
  REQUIRE(rollback_get_zstd() == nullptr);
#endif
  for (const bool asked : {true, false}) {
    World world;
    world.config.zstd = asked ? rollback_get_zstd() : nullptr;
    world.config.starting_player = 1;
    world.config.starting_frame = 500;
    world.b.state.ballast.fill(7);
    world.start();
    world.run_until([&] { return world.a.first(ROLLBACK_EVENT_SNAPSHOT_LOADED).has_value(); });
    auto link = sized<rollback_peer_stats>();
    REQUIRE_OK(rollback_p2p_get_peer_stats(world.a.session, 1, &link));
    CHECK((link.bytes_received < sizeof(State)) == (world.config.zstd != nullptr));
    world.finish(600);
    CHECK(world.a.state.frames == 100);
    CHECK((world.a.state == world.b.state));
  }
}

TEST_CASE("C: an event says why a state was refused") {
  World world;
  world.config.starting_player = 1;
  world.a.game.is_valid = [](void*, const void*, std::uint32_t) -> std::int32_t { return 0; };
  world.start();
  world.run_until([&] { return world.a.ended(); });
  rollback_event event = world.a.first(ROLLBACK_EVENT_STATE_REFUSED).value();
  CHECK(event.fault == ROLLBACK_FAULT_INVALID);
  Text invalid{};
  REQUIRE_OK(rollback_event_to_text(&event, invalid.data(), sizeof invalid));
  for (const std::int32_t fault : {std::int32_t{ROLLBACK_FAULT_CORRUPT}, 99}) {
    event.fault = fault;
    Text other{};
    REQUIRE_OK(rollback_event_to_text(&event, other.data(), sizeof other));
    CHECK((other == invalid) == (fault == 99));
  }
}

TEST_CASE("C: a seek starts from a keyframe, and runs in slices of hidden frames") {
  World world;
  world.start();
  auto recording = defaults(rollback_recording_config_init);
  recording.keyframe_interval = 120;
  REQUIRE_OK(rollback_recording_start(world.a.session, &recording));
  world.play(230);
  OwnedReplay replay;
  drain_into(world.a, replay);
  auto keyframe = sized<rollback_replay_state>();
  for (std::uint32_t index = 0; keyframe.frame < 120; ++index) {
    REQUIRE_OK(rollback_replay_get_keyframe(replay, index, &keyframe));
  }
  CHECK(holds(keyframe, state_after(120)));

  auto options = defaults(rollback_playback_config_init);
  options.seek_slice = 25;
  Machine viewer;
  int hidden = 0;
  viewer.on_step = [&](const rollback_step& step) { hidden += step.hidden; };
  REQUIRE_OK(rollback_playback_create(&world.config, 2, replay, &options, viewer.session.out()));
  REQUIRE_OK(rollback_playback_seek(viewer.session, 220));
  viewer.tick();
  auto progress = sized<rollback_progress>();
  REQUIRE_OK(rollback_session_get_progress(viewer.session, &progress));
  CHECK(progress.activity == ROLLBACK_ACTIVITY_SEEKING);
  CHECK((progress.done > 0 && progress.done < progress.total));
  check_nulls(rollback_session_get_progress, viewer.session, &progress);
  for (int slice = 1; slice < 4; ++slice) {
    viewer.tick();
  }
  CHECK(rollback_session_get_progress(viewer.session, &progress) == ROLLBACK_NOTHING);
  CHECK((viewer.state == state_after(220)));
  CHECK(hidden == 99);
}

TEST_CASE("C: released options are not read beyond their end") {
  World world;
  world.start();
  auto recording = defaults(rollback_recording_config_init);
  recording.keyframe_interval = -1;
  CHECK(rollback_recording_start(world.a.session, &recording) < 0);
  recording.struct_size = 24 + sizeof(void*);
  REQUIRE_OK(rollback_recording_start(world.a.session, &recording));
  world.play(10);

  OwnedReplay replay;
  drain_into(world.a, replay);
  auto options = defaults(rollback_playback_config_init);
  options.seek_slice = -1;
  OwnedSession session;
  CHECK(rollback_playback_create(&world.config, 2, replay, &options, session.out()) < 0);
  options.struct_size = 8;
  REQUIRE_OK(rollback_playback_create(&world.config, 2, replay, &options, session.out()));
}

}  // namespace
}  // namespace rollback::c_test
