// States in a replay: the one that it begins with, repairs and keyframes. And long seeks.

#include <rollback/replay_session.hpp>

#include "tests/replay/fed_recording.hpp"
#include "tests/support/command.hpp"

namespace rollback::test {
namespace {

using Frames = std::vector<Frame>;

template <class States>
Frames frames_of(const States& states) {
  Frames frames;
  for (const auto& state : states) {
    frames.push_back(state.frame);
  }
  return frames;
}

struct Watcher {
  explicit Watcher(const Replay& replay, const PlaybackConfig& playback = {})
      : session(must(ReplaySession::create(FedRecording::config(), 1, replay, playback))) {}

  // Returns the ticks that it took.
  int seek(Frame frame) {
    must(session.seek(frame));
    int ticks = 0;
    for (; session.progress(); ++ticks) {
      must(session.tick(game));
    }
    REQUIRE(session.current_frame() == frame);
    return ticks;
  }

  EndReason play_to_end() {
    while (must(session.tick(game)) != TickStatus::ended) {
    }
    return session.end_reason().value();
  }

  // Such as "repaired 130, state_refused 240 corrupt".
  std::string events() {
    std::string text;
    while (const std::optional<Event> event = session.next_event()) {
      text += (text.empty() ? "" : ", ") + std::string(to_string(event->kind)) + ' ' +
              std::to_string(event->frame) +
              (event->fault != StateFault::none ? ' ' + std::string(to_string(event->fault)) : "");
    }
    return text;
  }

  NumberGame game;
  ReplaySession session;
};

Replay incident_of(const FedRecording& recording) {
  const TemporaryFolder folder;
  must(write_incident(folder / "incident.rbk", recording.session, recording.game));
  return must(Replay::open(folder / "incident.rbk"));
}

// Rewrites each chunk's payload with `change`, which may also return false to leave the chunk out.
template <class Change>
ByteVector rewritten(Bytes file, const Change& change) {
  std::optional<CraftedFile> copy;
  codec::ChunkChain chain;
  for (Bytes rest = file.subspan(codec::replay_preamble_size); !rest.empty();) {
    const codec::Chunk chunk = chain.read(rest);
    const std::string_view type = codec::bytes_text(rest.first(4));
    ByteVector payload(chunk.payload.begin(), chunk.payload.end());
    if (!copy) {
      copy.emplace(to_hex(payload));
    } else if (change(type, payload)) {
      copy->add(type, to_hex(payload));
    }
    rest = rest.subspan(codec::chunk_overhead + chunk.payload.size());
  }
  return copy.value().bytes;
}

Frame frame_in(const ByteVector& payload) {
  return codec::load_le<Frame>(payload.data());
}

// The match of states_v1.rbk.
void play_with_every_state(FedRecording& recording) {
  recording.begin_with(0, 1234);
  recording.play_to(130);
  recording.repair(77);
  recording.play_to(250);
}

TEST_CASE("the replay with every kind of state is still written, read and played") {
  FedRecording recording({.keyframe_interval = 120});
  play_with_every_state(recording);
  const Replay replay = recording.close();
  const std::string fixture =
      read_file(std::filesystem::path(ROLLBACK_REPLAY_FIXTURES) / "states_v1.rbk");
  CHECK(codec::bytes_text(recording.file) == fixture);
  CHECK(replay.info().format_version == 1);
  CHECK(replay.info().first_frame == 0);
  CHECK(NumberGame::number_in(replay.info().start_state.value()) == 1234);
  REQUIRE(frames_of(replay.repairs()) == Frames{130});
  CHECK(NumberGame::number_in(replay.repairs()[0].state) == 77);
  CHECK(frames_of(replay.keyframes()) == Frames{120, 240});
  // The case of the first letter is what makes an earlier release refuse a chunk, or skip it.
  for (const char* type : {"INIT", "REPR", "keyf"}) {
    CHECK(fixture.find(type) != std::string::npos);
  }

  Watcher watcher(replay);
  CHECK(watcher.play_to_end() == EndReason::finished);
  CHECK(watcher.game.number == recording.number_at(250));
  const Event event = watcher.session.next_event().value();
  CHECK(std::tuple(event.kind, event.frame, event.count) ==
        std::tuple(EventKind::repaired, 130, 1U));
  CHECK(event.local_checksum == checksum_of(replay.repairs()[0].state));
}

TEST_CASE("keyframes change nothing else in a replay, and the first state nothing at all") {
  FedRecording plain;
  FedRecording other({.keyframe_interval = 100});
  other.keep_first_state();
  plain.play_to(500);
  other.play_to(500);
  CHECK(plain.close().keyframes().empty());
  CHECK(frames_of(other.close().keyframes()) == Frames{120, 240, 360, 480});
  CHECK(rewritten(other.file, [](std::string_view type, ByteVector& /*payload*/) {
          return type != "keyf";
        }) == plain.file);
}

TEST_CASE("any seek gives the recorded state, over repairs and keyframes and in any slices") {
  for (std::size_t seed = 0; seed < 24; ++seed) {
    INFO(seed);
    detail::Random random(seed);
    const auto below = [&](Frame bound) {
      return static_cast<Frame>(random.below(static_cast<std::uint64_t>(bound)));
    };
    const Frame first = std::array{0, 0, 45, limits::max_starting_frame}.at(seed % 4);
    FedRecording recording({.keyframe_interval = below(3) * 100});
    if (seed % 4 > 0) {
      recording.begin_with(first, seed);
    }
    // Also on the first frame, on checksum frames, twice on one frame, and after the last.
    Frame end = first;
    for (int repair = 0; repair < 3; ++repair) {
      recording.play_to(end += 30 * below(3) * below(8));
      recording.repair(random.next() / 2);
    }
    recording.play_to(end += 200 * below(2));
    Watcher watcher(recording.close(),
                    {.keyframe_memory = seed % 3 * 300, .seek_slice = below(4) * 9});
    for (int round = 0; round < 40; ++round) {
      // A seek that is given up half-way leaves no trace.
      must(watcher.session.seek(first + below(end - first + 1)));
      must(watcher.session.tick(watcher.game));
      const Frame target = first + below(end - first + 1);
      watcher.seek(target);
      REQUIRE(watcher.game.number == recording.number_at(target));
    }
    CHECK(watcher.play_to_end() == EndReason::finished);
    CHECK(watcher.game.number == recording.number_at(end));
    CHECK(watcher.events().find("desync") == std::string::npos);
  }
}

TEST_CASE("the replay of a machine that had parted reports that, and finishes after the repair") {
  FedRecording recording;
  recording.play_to(100);
  const std::uint64_t shared = recording.game.number++;
  recording.play_to(190);
  recording.repair(shared);
  recording.play_to(300);
  SUBCASE("in step from there") {
    Watcher watcher(recording.close());
    CHECK(watcher.play_to_end() == EndReason::finished);
    CHECK(watcher.game.number == recording.number_at(300));
    CHECK(watcher.events() == "desync_detected 120, desync_detected 180, repaired 190");
    watcher.seek(185);
    CHECK(watcher.play_to_end() == EndReason::finished);
    CHECK(watcher.events() == "repaired 190");
  }
  SUBCASE("and parted again") {
    ++recording.game.number;
    recording.play_to(301);
    CHECK(Watcher(recording.close()).play_to_end() == EndReason::desynced);
  }
}

TEST_CASE("a repair that the game cannot take is reported, and play goes on without it") {
  FedRecording invalid;
  FedRecording large({}, 9);
  for (FedRecording* recording : {&invalid, &large}) {
    recording->play_to(20);
    recording->repair(recording == &invalid ? ~0ULL : 1);
    recording->play_to(40);
    Watcher watcher(recording->close());
    CHECK(watcher.play_to_end() == EndReason::desynced);
    CHECK(watcher.game.steps == 40);
    CHECK(watcher.events() ==
          (recording == &invalid ? "state_refused 20 invalid" : "state_refused 20 too_large"));
  }
}

TEST_CASE("a start or repair that is out of place is damage, and such a keyframe is skipped") {
  const auto with = [](std::string_view type, std::string_view payload) {
    return must(Replay::parse(CraftedFile()
                                  .add("FRMS", "00000000 09 03 aa bb")
                                  .add("keyf", "05000000 01000000 ff")
                                  .add(type, payload)
                                  .add("ENDS", "00 00")
                                  .bytes));
  };
  CHECK(with("REPR", "0a000000 01000000 ff").repairs().size() == 1);
  for (const Replay& replay :
       {with("REPR", "09000000 01000000 ff"), with("REPR", "0b000000 01000000 ff"),
        with("REPR", "0a000000 ffffffff ff"), with("INIT", "00000000 01000000 ff"),
        with("REPR", "0a000000 11000000" + std::string(34, '0'))}) {
    CHECK(replay.info().condition == ReplayCondition::damaged);
    CHECK(replay.repairs().empty());
    CHECK_FALSE(replay.info().start_state);
  }
  CHECK(
      must(Replay::parse(CraftedFile().add("INIT", "01000000 00000000").bytes)).info().condition ==
      ReplayCondition::damaged);
  for (const char* payload :
       {"", "06000000 ffffffff", "05000000 00000000", "ffffffff 00000000", "0a000000 00000000"}) {
    const Replay replay = with("keyf", payload);
    CHECK(replay.info().condition == ReplayCondition::complete);
    CHECK(frames_of(replay.keyframes()) == Frames{5});
  }
}

TEST_CASE("states far larger than the buffer fit, if the game writes the recording out in time") {
  FedRecording recording({.buffer_size = 1, .keyframe_interval = 60}, 100'000);
  recording.begin_with(0, 5);
  for (Frame frame = 1; frame <= 200; ++frame) {
    {
      const AllocationCounter allocations;
      recording.play_to(frame);
      if (frame % 61 == 0 || frame == 1) {
        recording.repair(static_cast<std::uint64_t>(frame));
      }
      CHECK(allocations.count() == 0);
    }
    drain(recording.session, recording.file);
  }
  SUBCASE("in time") {
    const Replay replay = recording.close();
    CHECK(replay.info().condition == ReplayCondition::complete);
    CHECK(frames_of(replay.repairs()) == Frames{1, 61, 122, 183});
    CHECK(frames_of(replay.keyframes()) == Frames{60, 120, 180});
  }
  SUBCASE("too late") {
    for (Frame frame = 201; frame <= 205; ++frame) {
      recording.play_to(frame);
      recording.repair(1);
    }
    const Replay replay = recording.close();
    const Event event = recording.session.next_event().value();
    CHECK(event.kind == EventKind::recording_overflow);
    CHECK(replay.info().condition == ReplayCondition::overflowed);
    CHECK(replay.info().frame_count == event.frame);
    CHECK(replay.repairs().back().frame == event.frame - 1);
  }
}

TEST_CASE("a recording is the same in whatever pieces it is drained") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    FedRecording whole({}, 300);
    FedRecording piecemeal({.buffer_size = 1}, 300);
    detail::Random random(seed);
    for (Frame frame = 10; frame <= 3000; frame += 10) {
      for (FedRecording* recording : {&whole, &piecemeal}) {
        recording->play_to(frame);
        recording->repair(1);
      }
      // It lags behind, so states meet the end of the buffer with bytes still before them.
      ByteVector piece(300 + static_cast<std::size_t>(random.below(170)));
      piece.resize(piecemeal.session.drain_recording(piece));
      piecemeal.file.insert(piecemeal.file.end(), piece.begin(), piece.end());
    }
    whole.close();
    piecemeal.close();
    CHECK(piecemeal.file == whole.file);
  }
}

TEST_CASE("keyframes that are not written out in time are left out, and cost no frame") {
  FedRecording recording({.buffer_size = 4000, .keyframe_interval = 60}, 5000);
  recording.play_to(2000);
  drain(recording.session, recording.file);
  recording.play_to(2100);
  const Replay replay = recording.close();
  CHECK(replay.info().condition == ReplayCondition::complete);
  CHECK(frames_of(replay.keyframes()) == Frames{60, 2040});
}

TEST_CASE("keyframes need checksums, and the new settings cannot be negative") {
  Config config = FedRecording::config();
  config.checksum_interval = 0;
  P2PSession session = must(P2PSession::create_local(config, 1));
  CHECK(fails_with(session.start_recording({.keyframe_interval = 600}), ErrorCode::invalid_config,
                   "needs a Config::checksum_interval"));
  CHECK(fails_with(session.start_recording({.keyframe_interval = -1}), ErrorCode::invalid_config,
                   "keyframe_interval is -1"));
  CHECK(fails_with(ReplaySession::create(config, 1, FedRecording().close(), {.seek_slice = -1}),
                   ErrorCode::invalid_config, "seek_slice is -1"));
}

TEST_CASE("the first seek to the end of ten minutes takes at most 600 steps with keyframes") {
  // 1,000 steps of 0.5 ms would be half a second.
  HashGame recorded;
  const Config config = MatchSetup().config;
  P2PSession match = must(P2PSession::create_local(config, 2));
  must(match.start_recording({.keyframe_interval = 600}));
  play_locally(match, recorded, config, 2, 36'000);
  match.stop_recording();
  ByteVector file;
  drain(match, file);

  HashGame game;
  ReplaySession session = must(ReplaySession::create(config, 2, must(Replay::parse(file))));
  must(session.seek(36'000));
  must(session.tick(game));
  CHECK(game.state == recorded.state);
  CHECK(session.stats().frames_advanced + session.stats().frames_resimulated == 600);
  CHECK(session.confirmed_frame() == 35'999);
  CHECK_FALSE(session.next_event());
}

TEST_CASE("a seek in slices bounds each tick, tells its progress and shows only its last frame") {
  FedRecording recording;
  recording.play_to(1000);
  Watcher watcher(recording.close(), {.seek_slice = 30});
  ReplaySession& session = watcher.session;
  CHECK_FALSE(session.progress());
  must(session.seek(905));
  const AllocationCounter allocations;
  for (int done = 0; done < 905; done += 30) {
    const Progress progress = session.progress().value();
    REQUIRE(std::tuple(progress.activity, progress.total) == std::tuple(Activity::seeking, 905U));
    REQUIRE(std::cmp_equal(progress.done, done));
    REQUIRE(watcher.game.steps == done);
    REQUIRE(must(session.tick(watcher.game)) == TickStatus::advanced);
  }
  CHECK(allocations.count() == 0);
  CHECK_FALSE(session.progress());
  CHECK(watcher.game.number == recording.number_at(905));
  CHECK(watcher.game.hidden_steps == 904);

  must(session.tick(watcher.game));
  CHECK(watcher.game.hidden_steps == 904);
  must(session.set_speed(4));
  must(session.tick(watcher.game));
  CHECK(watcher.game.hidden_steps == 907);
  session.step(50);
  must(session.tick(watcher.game));
  CHECK(session.current_frame() == 940);
  must(session.tick(watcher.game));
  CHECK(session.current_frame() == 960);
}

TEST_CASE("observers get the frames that a seek leaps over, a bounded number in each tick") {
  struct Counter final : FrameObserver {
    void on_confirmed(const ConfirmedFrame& confirmed) noexcept override {
      frames += confirmed.frame == frames && confirmed.inputs.size() == 1 ? 1 : 0;
      with_state += confirmed.checksum ? 1 : 0;
    }
    Frame frames = 0;
    int with_state = 0;
  };
  FedRecording recording({.keyframe_interval = 600});
  recording.play_to(1300);
  Watcher watcher(recording.close(), {.seek_slice = 1});
  Counter counter;
  must(watcher.session.add_observer(counter));
  CHECK(watcher.seek(1201) == 5);
  CHECK(watcher.game.steps == 1);
  CHECK(watcher.game.number == recording.number_at(1201));
  CHECK(counter.frames == 1201);
  CHECK(counter.with_state == 1);
}

TEST_CASE("a bad keyframe is reported once, and a seek starts from the one before it") {
  FedRecording recording({.keyframe_interval = 60});
  recording.play_to(900);
  recording.close();
  const auto spoiled = [&](Frame from) {
    return must(
        Replay::parse(rewritten(recording.file, [&](std::string_view type, ByteVector& payload) {
          const Frame frame = type == "keyf" ? frame_in(payload) : no_frame;
          if (frame == 840) {
            payload[4] = std::byte{9};
            payload.emplace_back();
          } else if (frame == 780) {
            payload.back() = std::byte{0xFF};
          } else if (frame == 720) {
            payload[0] ^= std::byte{1};  // Now of a frame without a checksum.
          } else if (frame >= from) {
            payload[8] ^= std::byte{1};
          }
          return true;
        })));
  };
  Watcher watcher(spoiled(660));
  watcher.seek(899);
  CHECK(watcher.game.number == recording.number_at(899));
  CHECK(watcher.game.steps == 299);
  CHECK(watcher.events() ==
        "state_refused 840 too_large, state_refused 780 invalid, state_refused 721 corrupt, "
        "state_refused 660 corrupt");
  watcher.seek(0);
  watcher.seek(730);
  CHECK(watcher.play_to_end() == EndReason::finished);
  CHECK(watcher.events().empty());

  // After eight, the rest are not tried.
  Watcher wary(spoiled(120));
  wary.seek(899);
  CHECK(wary.game.number == recording.number_at(899));
  CHECK(wary.game.steps == 899);
  CHECK(wary.session.stats().max_events_queued == 8);
  CHECK(wary.session.next_event().value().to_string() ==
        "The game found a state in the replay that is too large for this game.");
}

TEST_CASE("a recording of a replay keeps its states, whatever was sought") {
  FedRecording recording({.keyframe_interval = 120});
  play_with_every_state(recording);
  Watcher watcher(recording.close());
  must(watcher.session.start_recording({.keyframe_interval = 120}));
  for (const Frame target : {200, 50, 250}) {
    watcher.seek(target);
  }
  watcher.session.stop_recording();
  ByteVector copy;
  drain(watcher.session, copy);
  CHECK(copy == recording.file);
}

TEST_CASE("an incident holds the first state only if that is the disputed one") {
  for (const Frame disputed : {0, 60, 600}) {
    FedRecording with;
    FedRecording without;
    with.keep_first_state();
    for (FedRecording* recording : {&with, &without}) {
      // The other machine's checksum is as late as it may be.
      recording->play_to(std::max(disputed, 60) + 160);
      recording->dispute(disputed);
      recording->play_to(2000);
    }
    const Replay incident = incident_of(with);
    const Frames frames = frames_of(incident.incident()->states);
    CHECK(incident.info().frame_count == 2000);
    CHECK(frames == (disputed == 0 ? Frames{0, 60, 120, 180, 240}
                                   : frames_of(incident_of(without).incident()->states)));
    CHECK(NumberGame::number_in(incident.incident()->states[0].state) == with.number_at(frames[0]));
  }
}

TEST_CASE("an incident keeps the first desync through repairs, and plays up to the first of them") {
  FedRecording recording({.history_size = 1000});
  recording.play_to(130);
  recording.dispute(120);
  recording.play_to(150);
  for (const Frame next : {3000, 6000, 9000}) {
    recording.repair(7);
    recording.play_to(next);
    recording.dispute(next - 60);
  }
  const Replay incident = incident_of(recording);
  CHECK(incident.incident()->frame == 120);
  REQUIRE(frames_of(incident.incident()->states) == Frames{60, 120});
  CHECK(NumberGame::number_in(incident.incident()->states[1].state) == recording.number_at(120));
  CHECK(incident.info().frame_count == 150);
  CHECK(incident.info().condition == ReplayCondition::complete);
  CHECK(Watcher(incident).play_to_end() == EndReason::finished);
}

TEST_CASE("an incident after a state from elsewhere plays from a kept state, or not at all") {
  FedRecording recording;
  FedRecording stateless({.state_memory = 0});
  Frame first = 60;
  SUBCASE("a start at frame 0") {
    recording.begin_with(0, 9);
    stateless.begin_with(0, 9);
  }
  SUBCASE("a repair without a dispute of ours") {
    first = 120;
    for (FedRecording* each : {&recording, &stateless}) {
      each->play_to(70);
      each->repair(9);
    }
  }
  for (FedRecording* each : {&recording, &stateless}) {
    each->play_to(200);
    each->dispute(180);
  }
  const Replay incident = incident_of(recording);
  CHECK(incident.info().first_frame == first);
  Watcher watcher(incident);
  CHECK(watcher.play_to_end() == EndReason::finished);
  CHECK(watcher.game.number == recording.number_at(200));
  CHECK(fails_with(ReplaySession::create(FedRecording::config(), 1, incident_of(stateless)),
                   ErrorCode::invalid_argument, "holds no state"));
}

TEST_CASE("a keyframe that does not load is refused, and any other such state is an error") {
  FedRecording recording({.keyframe_interval = 120});
  play_with_every_state(recording);
  const Replay replay = recording.close();

  Watcher seeker(replay);
  seeker.seek(135);
  seeker.events();
  seeker.game.unloadable = recording.number_at(240);
  seeker.seek(245);
  CHECK(seeker.game.number == recording.number_at(245));
  CHECK(seeker.events().starts_with("state_refused 240 invalid"));
  CHECK(seeker.play_to_end() == EndReason::finished);

  for (const auto& [number, frame] : {std::pair(1234U, 0), {77U, 130}}) {
    Watcher watcher(replay);
    watcher.game.unloadable = number;
    Result<TickStatus> status = TickStatus::advanced;
    while (status && *status != TickStatus::ended) {
      status = watcher.session.tick(watcher.game);
    }
    CHECK(fails_with(status, ErrorCode::game_failed, "not that one"));
    CHECK(watcher.session.confirmed_frame() == frame - 1);
    CHECK(watcher.session.end_reason() == EndReason::failed);
  }
}

}  // namespace
}  // namespace rollback::test
