// What a spectator sees.

#include <rollback/replay.hpp>

#include "src/basics/random.hpp"
#include "tests/spectate/show.hpp"
#include "tests/support/seeds.hpp"

namespace rollback::test {
namespace {

using enum EventKind;

MatchSetup playing_on(std::vector<std::size_t> owners) {
  MatchSetup setup = with_places(3, {.owners = std::move(owners)});
  setup.config.on_disconnect = OnDisconnect::continue_without;
  return setup;
}

// Delivers rows of two 4-byte inputs as if from the host, as a delta against `reference`.
void forge_rows(Show& show, Viewer& viewer, Frame start, const codec::Status& second,
                const std::vector<std::uint8_t>& rows, std::uint8_t reference,
                std::size_t host = 0) {
  ByteVector payload{static_cast<std::byte>(rows.size() * 16)};
  for (const std::uint8_t row : rows) {
    payload.insert(payload.end(), 8, static_cast<std::byte>(row ^ reference));
  }
  codec::ListBuffer<codec::Status> statuses;
  statuses.push_back({.last_frame = 100});
  statuses.push_back(second);
  viewer.machine.tap.inject(show.match[host].address,
                            encoded({show.match[host].tap.conn_ids.at(viewer.machine.address),
                                     codec::Input{statuses.list(), start, no_frame, payload}}));
}

TEST_CASE("a spectator plays out what it holds when its host goes silent, with one notice") {
  Show show;
  const Viewer& viewer = show.watch({.buffer_frames = 30});
  show.run(3s);
  show.match[0].mode = Machine::Mode::frozen;
  CHECK(viewer.session->buffered_frames() >= 28);
  REQUIRE(show.run_until([&] { return viewer.ended(); }, 5100ms));
  show.run(10s);
  CHECK(show.lag(viewer) == 0);
  CHECK(viewer.machine.status == TickStatus::ended);
  CHECK(viewer.session->end_reason() == EndReason::timed_out);
  CHECK(viewer.machine.count(disconnected) == 1);
  show.check(viewer);
}

TEST_CASE("the buffer hides jitter and loss, and the period follows a host with another clock") {
  for (const double rate : {0.99, 1.0, 1.01}) {
    Show show;
    show.match[0].clock_rate = show.match[1].clock_rate = rate;
    const Viewer& viewer = show.watch();
    show.set_link(show.match[0].address, viewer.machine.address, wifi_link);
    show.run(60s);
    show.check(viewer);
    CHECK(viewer.session->stats().stalled_ticks == 0);
    CHECK(viewer.most_steps == 1);
    CHECK(show.lag(viewer) < 14);
  }
}

TEST_CASE("a spectator's display at the game's rate gets one frame a refresh") {
  Show show(with_places(1, {.link = wifi_link}));
  Viewer& viewer = show.watch();
  show.run(10s);
  int uneven = 0;
  for (int refresh = 0; refresh < 3600; ++refresh) {
    show.match.run(16'666'667ns);
    const Frame before = viewer.frame();
    for (int due = viewer.session->ticks_due(); due > 0; --due) {
      must(viewer.session->tick(viewer.machine.game));
    }
    uneven += viewer.frame() - before != 1 ? 1 : 0;
  }
  CHECK(uneven <= 1);
  show.check(viewer);
}

TEST_CASE("a tree of depth three carries a whole match through loss") {
  Show show;
  Viewer& root = show.watch();
  Viewer& branch = show.watch_through(root);
  show.watch_through(branch);
  show.watch_through(branch);
  must(show.match.network.set_conditions({.delay = 40ms, .jitter = 20ms, .loss = 0.15}));
  must(show.host(0).finish(1200));
  must(show.host(1).finish(1200));
  REQUIRE(show.run_until([&] { return std::ranges::all_of(show.viewers, &Viewer::ended); }));
  for (const Viewer& viewer : show.viewers) {
    show.check(viewer);
    CHECK(viewer.frame() == 1201);
    CHECK(viewer.session->end_reason() == EndReason::finished);
  }
  CHECK(show.match[0].count(spectator_joined) == 1);
}

TEST_CASE("a spectator fails over between hosts without a gap") {
  Show show;
  const Viewer& viewer = show.watch_both();
  show.set_link(show.match[1].address, viewer.machine.address, {.delay = 70ms});
  show.run(3s);
  show.set_link(show.match[0].address, viewer.machine.address, cut_link);
  show.run(10s);
  CHECK(viewer.machine.count(disconnected) == 1);
  CHECK(viewer.machine.first(disconnected).peer == show.match[0].address);
  CHECK(viewer.session->stats().stalled_ticks == 0);
  CHECK(show.lag(viewer, 1) < 15);
  show.check(viewer, 1);
}

TEST_CASE("a spectator ends when its hosts disagree") {
  Show show(playing_on({0, 1}));
  const Viewer& viewer = show.watch_both();
  show.run(2s);
  show.set_link(show.match[0].address, show.match[1].address, cut_link);
  REQUIRE(show.run_until([&] { return viewer.ended(); }, 7s));
  CHECK(viewer.session->end_reason() == EndReason::desynced);
  CHECK(viewer.machine.count(desync_detected) == 1);
  CHECK(viewer.machine.first(desync_detected).frame > 100);
}

TEST_CASE("a spectator of two hosts that drop each other never plays a mix of both") {
  for (std::uint64_t seed = 1; seed <= seeds(6); ++seed) {
    INFO("seed " << seed);
    MatchSetup setup = playing_on({0, 1});
    setup.seed = seed;
    Show show(setup);
    show.match.script = [pressing = random_script(seed)](int slot, Frame frame,
                                                         std::span<std::byte> input) {
      pressing(slot, slot == 0 ? frame : 0, input);
    };
    const Viewer& viewer = show.watch_both();
    show.set_link(show.match[1].address, viewer.machine.address, {.delay = 70ms});
    show.run(2s);
    show.set_link(show.match[0].address, show.match[1].address, cut_link);
    show.set_link(show.match[1].address, show.match[0].address, cut_link);
    show.run(15s);
    CHECK(viewer.session->end_reason() == EndReason::desynced);
    const std::vector<std::uint64_t>& seen = viewer.machine.game.hashes;
    CHECK((seen.back() == show.match[0].game.hashes.at(seen.size() - 1) ||
           seen.back() == show.match[1].game.hashes.at(seen.size() - 1)));
  }
}

TEST_CASE("a spectator that played past a kicked host's cut ends, and one that had not goes on") {
  for (const bool played_past : {false, true}) {
    Show show(playing_on({0, 1}));
    // The second host then confirms frames whose inputs have yet to reach the first.
    show.match[0].config.input_delay = 8;
    show.match[1].config.input_delay = 0;
    show.match.script = [](int, Frame, std::span<std::byte> input) { input[0] = std::byte{1}; };
    const Viewer& viewer = show.watch_both();
    show.run(2s);
    show.set_link(show.match[0].address, viewer.machine.address,
                  {.delay = played_past ? 500ms : 30ms});
    show.run(1s);
    must(show.host(0).kick(1));
    show.run(5s);
    REQUIRE(show.match[1].frames_observed > show.match[0].first(EventKind::disconnected).frame + 1);
    if (played_past) {
      CHECK(viewer.session->end_reason() == EndReason::desynced);
    } else {
      CHECK(!viewer.ended());
      show.check(viewer);
    }
  }
}

TEST_CASE("a host that really was dropped raises no alarm, however late its last frames come") {
  for (const Duration lag : {0ms, 50ms, 400ms}) {
    CAPTURE(lag.count());
    MatchSetup setup = playing_on({0, 1});
    setup.config.max_prediction = limits::max_prediction;
    Show show(setup);
    show.match[0].config.input_delay = limits::max_input_delay;
    show.match[1].config.input_delay = 0;
    Viewer& viewer = show.invite();
    must(show.host(0).add_spectator(viewer.machine.address));
    must(show.host(1).add_spectator(viewer.machine.address));
    show.start(viewer, {show.match[0].address, show.match[1].address}, {.buffer_frames = 200});
    show.set_link(show.match[1].address, viewer.machine.address, {.delay = lag});
    show.run(5s);
    // The second host plays on with all that the first sends, and is not heard.
    must(show.match.network.set_conditions(show.match[1].address, show.match[0].address, cut_link));
    show.run(lag == 0ms ? 1500ms : 300ms);
    must(show.host(0).kick(1));
    show.run(10s);
    const Frame cut = show.match[0].first(disconnected).frame;
    REQUIRE(show.match[1].frames_observed > cut + (lag == 0ms ? 55 : 10));
    CHECK(!viewer.ended());
    show.check(viewer);
  }
}

// The second host's stream reaches the viewer `lag` frames late, with the first host's player
// marked as disconnected for `length` frames after `cut`.
void lie_about_drop(Show& show, Viewer& viewer, Frame cut, Frame length, Frame lag) {
  const Address& liar = show.match[1].address;
  show.match[1].tap.any_filter = [&](const Address& to, Bytes datagram) {
    return to != viewer.machine.address || !is_any<codec::Input>(datagram);
  };
  Frame next = 0;
  show.run_until(
      [&] {
        for (; next < show.match[1].frames_observed - lag; ++next) {
          const bool absent = next > cut && next <= cut + length;
          codec::ListBuffer<codec::Status> statuses;
          statuses.push_back({absent, absent ? cut : next,
                              static_cast<std::uint16_t>(next <= cut ? 0 : 2 - int{absent})});
          statuses.push_back({.last_frame = next});
          ByteVector payload{std::byte{16}};
          for (const std::size_t slot : {0U, 1U}) {
            for (std::size_t index = 0; index < 4; ++index) {
              payload.push_back(
                  show.match[1].input(next, slot)[index] ^
                  (next > 0 ? show.match[1].input(next - 1, slot)[index] : std::byte{}));
            }
          }
          viewer.machine.tap.inject(
              liar, encoded({show.match[1].tap.conn_ids.at(viewer.machine.address),
                             codec::Input{statuses.list(), next, no_frame, payload}}));
        }
        return viewer.ended();
      },
      12s);
}

TEST_CASE("a host cannot show a player as dropped whom another host goes on streaming") {
  constexpr Frame cut = 300;
  for (const Frame length : {0, 20, 10'000}) {
    for (const Frame lag : {5, 200}) {
      INFO("for " << length << " frames, " << lag << " behind");
      Show show;
      show.config.checksum_interval = 0;  // The players' checksums would give the lie away too.
      Viewer& viewer = show.invite();
      must(show.host(0).add_spectator(viewer.machine.address));
      must(show.host(1).add_spectator(viewer.machine.address));
      show.start(viewer, {show.match[0].address, show.match[1].address},
                 {.buffer_frames = lag + 30});
      lie_about_drop(show, viewer, cut, length, lag);
      CHECK(viewer.ended() == (length > 0));
      CHECK(viewer.machine.count(desync_detected) == (length > 0 ? 1 : 0));
      if (viewer.ended()) {
        CHECK(viewer.session->end_reason() == EndReason::desynced);
        CHECK(viewer.machine.first(desync_detected).frame == cut + 1);
        CHECK(to_string(viewer.machine.first(desync_detected)).find("checksum") ==
              std::string::npos);
      }
    }
  }
}

TEST_CASE("players and spectator mark a dead player absent from the same frame") {
  Show show(playing_on({0, 1, 2}));
  show.match.set_link(2, 0, {.delay = 10ms});
  show.match.set_link(2, 1, {.delay = 70ms});
  const Viewer& viewer = show.watch();
  show.run(3s);
  show.match[2].mode = Machine::Mode::frozen;
  show.run(10s);
  REQUIRE(viewer.frame() > 400);
  CHECK(show.match[0].absent(400, 2));
  show.check(viewer, 0);
  show.check(viewer, 1);
}

TEST_CASE("early and late spectators replay drops and rejoins exactly") {
  MatchSetup setup = playing_on({0, 1});
  setup.link = wifi_link;
  setup.config.hot_join = HotJoinMode::on;
  Show show(setup);
  show.watch();
  Machine& crashing = show.match[1];
  for (int round = 0; round < 2; ++round) {
    show.run(2s);
    crashing.mode = Machine::Mode::frozen;
    show.run(6s);
    REQUIRE(show.match[0].absent(show.host().confirmed_frame(), 1));
    crashing.forget_match();
    crashing.session = must(P2PSession::join(crashing.config, crashing.players, crashing.tap));
    crashing.mode = Machine::Mode::ticking;
    crashing.next_tick = show.match.now();
    show.run(3s);
    REQUIRE_FALSE(show.match[0].absent(show.host().confirmed_frame(), 1));
  }
  if (tests_v2()) {
    CHECK(fails_with(crashing.session->add_spectator(Address::from_id(50)),
                     ErrorCode::invalid_state,
                     "with Protocol::v2 a spectator starts at frame 0, and this machine joined"));
  }
  show.watch_through(show.watch());
  show.run(8s);
  for (const Viewer& viewer : show.viewers) {
    show.check(viewer);
    CHECK(show.lag(viewer) < 40);
  }
}

TEST_CASE("statuses that are newer than their rows apply from the freeze frame on") {
  Show show;
  show.match[1].mode = Machine::Mode::frozen;
  Viewer& viewer = show.watch();
  viewer.machine.players.resize(2);
  viewer.machine.config = show.config;
  show.run(1s);
  forge_rows(show, viewer, 0, {false, 9, 0}, {1, 2, 3}, 0);
  forge_rows(show, viewer, 3, {true, 1, 1}, {4}, 3);
  // Neither a packet without new rows nor an earlier epoch undoes the drop.
  forge_rows(show, viewer, 3, {false, 9, 2}, {4}, 3);
  forge_rows(show, viewer, 4, {false, 9, 0}, {5}, 4);
  forge_rows(show, viewer, 5, {false, 9, 2}, {6}, 5);
  show.run(1s);
  REQUIRE(viewer.frame() == 6);
  std::string seen;
  for (Frame frame = 0; frame < 6; ++frame) {
    seen += to_hex(viewer.machine.input(frame, 1).first(1));
    seen += viewer.machine.absent(frame, 1) ? "- " : " ";
  }
  CHECK(seen == "01 02 02- 02- 02- 06 ");
}

TEST_CASE("a host whose statuses skip a drop and the return does not belie one that has both") {
  Show show;
  Viewer& viewer = show.watch_both();
  for (const auto& machine : show.match.machines()) {
    machine->mode = Machine::Mode::polling;
  }
  show.run(1s);
  forge_rows(show, viewer, 0, {false, 0, 0}, {0}, 0);
  forge_rows(show, viewer, 1, {true, 0, 1}, {0, 0, 0}, 0);
  for (Frame frame = 0; frame < 200; ++frame) {
    forge_rows(show, viewer, frame, {false, std::max(frame, 3), 2}, {0}, 0, 1);
    show.run(16ms);
  }
  show.run(1s);
  CHECK(viewer.frame() == 200);
  CHECK(!viewer.ended());
}

TEST_CASE("a dispute ends a spectator that still holds later rows from the same host") {
  Show show;
  Viewer& viewer = show.watch_both();
  for (const auto& machine : show.match.machines()) {
    machine->mode = Machine::Mode::polling;
  }
  show.run(1s);
  forge_rows(show, viewer, 0, {}, {1, 2, 3}, 0);
  forge_rows(show, viewer, 0, {}, {1}, 0, 1);
  forge_rows(show, viewer, 2, {}, {3}, 9, 1);
  forge_rows(show, viewer, 1, {}, {9}, 1, 1);
  show.run(100ms);
  CHECK(viewer.session->end_reason() == EndReason::desynced);
  CHECK(viewer.machine.count(desync_detected) == 1);
  CHECK(viewer.machine.first(desync_detected).frame == 1);
}

TEST_CASE("a v2 stream that does not start at frame 0 ends the spectator") {
  Show show(in_v2(with_places(2)));
  show.match[1].mode = Machine::Mode::frozen;
  Viewer& viewer = show.watch();
  show.run(1s);
  forge_rows(show, viewer, 500, {}, {1}, 0);
  show.run(100ms);
  CHECK(viewer.session->end_reason() == EndReason::incompatible);
  CHECK(viewer.frame() == 0);
}

TEST_CASE(
    "a spectator saves only to check, or for an observer or a recording, which equals the host's") {
  Show show;
  show.config.max_spectators = 0;
  Viewer& recording = show.watch();
  Viewer& plain = show.watch();
  plain.session->remove_observer(plain.machine);
  must(recording.session->start_recording());
  must(show.host().start_recording());
  must(show.host(0).finish(300));
  must(show.host(1).finish(300));
  REQUIRE(show.run_until([&] { return recording.ended() && plain.ended(); }));
  CHECK(plain.session->stats().saves == by_protocol(0U, 5U));
  const auto replay_of = [](Session& session) {
    ByteVector file(1U << 16U);
    file.resize(session.drain_recording(file));
    return must(Replay::parse(file));
  };
  const Replay watched = replay_of(*recording.session);
  CHECK(watched.info().frame_count == 301);
  CHECK(watched.info().end_reason == EndReason::finished);
  REQUIRE(watched.frame(300)->checksum);
  CHECK(watched.frame(300)->checksum == replay_of(show.host()).frame(300)->checksum);
}

TEST_CASE("damaged datagrams from either side change no played frame and disturb no player") {
  for (std::uint64_t seed = 1; seed <= seeds(40); ++seed) {
    CAPTURE(seed);
    Show show(with_places(2, {.seed = seed}));
    Viewer& target = show.watch();
    const Viewer& bystander = show.watch();
    show.run(1s);
    const std::vector<std::uint64_t> played = target.machine.game.hashes;
    detail::Random random(seed);
    const auto echo_damaged = [&random](Machine& from, Machine& to) {
      from.tap.any_filter = [&](const Address& address, Bytes datagram) {
        if (address == to.address) {
          ByteVector copy(datagram.begin(), datagram.end());
          copy[8 + random.below(copy.size() - 8)] = static_cast<std::byte>(random.next());
          to.tap.inject(from.address, copy);
        }
        return true;
      };
    };
    echo_damaged(show.match[0], target.machine);
    echo_damaged(target.machine, show.match[0]);
    show.run(3s);
    show.match[0].tap.any_filter = target.machine.tap.any_filter = nullptr;
    CHECK(std::equal(played.begin(), played.end(), target.machine.game.hashes.begin()));
    CHECK(target.machine.observed_in_order);
    CHECK(target.session->stats().rejected.total() > 0);
    CHECK(show.host().stats().stalled_ticks == 0);
    show.check(bystander);
  }
}

TEST_CASE("any shape of match on any link reaches a spectator that arrives at any time") {
  for (std::uint64_t seed = 1; seed <= seeds(150); ++seed) {
    CAPTURE(seed);
    detail::Random random(seed);
    const auto below = [&](std::uint64_t bound) { return static_cast<int>(random.below(bound)); };
    MatchSetup setup = with_places(2, {.seed = seed});
    setup.owners.resize(2 + random.below(3), 1);
    setup.config.input_size = std::size_t{1} << random.below(8);
    setup.config.max_prediction = below(12);
    setup.config.input_delay = 4;
    Show show(setup);
    show.match.script = random_script(seed, 1 + random.below(8));
    show.run(below(5000) * 1ms);
    Viewer& viewer = show.watch({.buffer_frames = below(20), .max_steps = 2 + below(30)});
    show.set_link(show.match[0].address, viewer.machine.address,
                  {.delay = (20 + below(100)) * 1ms,
                   .jitter = below(20) * 1ms,
                   .loss = below(15) / 100.0,
                   .duplication = 0.05,
                   .mtu = Tap::default_max_datagram_size});
    must(show.host(0).finish(600));
    must(show.host(1).finish(600));
    REQUIRE(show.run_until([&] { return viewer.ended(); }, 40s));
    CHECK(viewer.session->end_reason() == EndReason::finished);
    CHECK(viewer.frame() == 601);
    show.check(viewer);
  }
}

}  // namespace
}  // namespace rollback::test
