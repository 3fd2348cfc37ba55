// Spectators of a match whose players load states: a join, a first state, or a repair.

#include <rollback/zstd.hpp>

#include "tests/spectate/venue.hpp"
#include "tests/support/seeds.hpp"

namespace rollback::test {
namespace {

using enum EventKind;

Config repairing() {
  Config config = venue_config();
  config.on_desync = OnDesync::repair;
  config.spectator_history = 1min;
  return config;
}

TEST_CASE("a player that joined hosts spectators, and vouches for another's state") {
  Config config = venue_config();
  config.hot_join = HotJoinMode::on;
  config.content_id = "noise";
  Venue venue(config, 2, wifi_link);
  venue.run(1s);
  Node& joiner = venue[1];
  joiner.player->leave();
  venue.run(3s);
  joiner.player.reset();
  joiner.game = NoisyGame(config.max_state_size);
  joiner.config.seed = 99;
  joiner.player = must(P2PSession::join(joiner.config, venue.players_for(joiner), joiner.tap));
  Node& eager = venue.watch({&joiner});
  venue.run(5s);
  Node& of_both = venue.watch({&venue[0], &joiner});
  venue.run(4s);
  venue.check(eager);
  venue.check(of_both);
  CHECK(eager.only(snapshot_loaded).frame >= joiner.only(snapshot_loaded).frame);
  CHECK(of_both.all(state_refused).empty());
}

TEST_CASE("a match that began from a state is watched from that state, after the delay") {
  for (const Frame first : {0, 1'000'007}) {
    CAPTURE(first);
    Config config = venue_config();
    config.spectator_history = 8s;
    config.broadcast_delay = 2s;
    config.starting_player = 1;
    config.starting_frame = first;
    Venue venue(config);
    std::ranges::fill(venue[1].game.words, first);
    venue[1].game.words.back() = 77;
    venue.run(20ms);
    venue.config.broadcast_delay = 0s;
    Node& relay = venue.watch({&venue[0], &venue[1]});
    must(relay.viewer->start_recording());
    venue.run(2s);
    CHECK(relay.progress.empty());
    venue.run(3s);
    Node& whole = venue.watch({&relay});
    Node& live = venue.watch({&relay}, {.start_live = true});
    venue.run(8s);
    Node& late = venue.watch({&venue[0]});
    venue.run(3s);
    venue.config.broadcast_delay = 2s;
    for (Node* viewer : {&relay, &whole, &live, &late}) {
      venue.check(*viewer);
      CHECK((viewer->only(snapshot_loaded).frame == first) ==
            (viewer == &relay || viewer == &whole));
    }
    CHECK(check_recording(relay).info().first_frame == first);
  }
}

TEST_CASE("a host without checksums lends true states, however it saves") {
  for (const auto& [run_ahead, save_interval] : {std::pair(0, 1), {2, 1}, {0, 4}}) {
    for (const Duration delay : {5ms, 70ms}) {
      Config config = venue_config();
      config.checksum_interval = 0;
      config.run_ahead = run_ahead;
      config.save_interval = save_interval;
      Venue venue(config, 2, {.delay = delay});
      venue.run(3s);
      Node& viewer = venue.watch({&venue.watch({&venue[0]})});
      venue.run(6s);
      venue.check(viewer);
    }
  }
}

TEST_CASE("spectators follow a repair, and fetch its state only if theirs differs") {
  for (std::uint64_t seed = 1; seed <= seeds(4); ++seed) {
    CAPTURE(seed);
    Venue venue(repairing(), 3, wifi_link, seed);
    venue[0].game.slips = {100};
    venue.run(100ms);
    Node& right = venue.watch({&venue[0]});
    Node& wrong = venue.watch({&venue[0], &venue[1]});
    Node& behind = venue.watch({&wrong});
    wrong.game.slips = behind.game.slips = {100};
    must(right.viewer->start_recording());
    must(wrong.viewer->start_recording());
    venue.run(8s);
    Node& late = venue.watch({&venue[2]}, {.max_steps = 32});
    late.game.slips = {10};
    venue.run(5s);
    const Event repair = venue[0].only(repaired);
    for (Node* viewer : {&right, &wrong, &behind, &late}) {
      venue.check(*viewer, 1, repair.frame);
      CHECK(viewer->only(repaired).frame == repair.frame);
      CHECK(viewer->only(repaired).local_checksum == repair.local_checksum);
      CHECK(viewer->game.loads == (viewer == &right ? 0 : 1));
    }
    CHECK(right.only(repaired).peer == Address());
    CHECK(behind.only(repaired).peer == wrong.address);
    CHECK(check_recording(right).repairs().size() == 1);
    CHECK(check_recording(wrong).repairs().size() == 1);
  }
}

TEST_CASE("a repair waits for the broadcast delay, and a v2 spectator leaves at it") {
  Config config = repairing();
  config.broadcast_delay = 3s;
  Venue venue(config);
  venue[1].game.slips = {100};
  venue.run(100ms);
  Node& viewer = venue.watch({&venue[0]});
  venue.config.protocol = Protocol::v2;
  venue.config.on_desync = OnDesync::report;
  Node& plain = venue.watch({&venue[0]});
  venue[0].tap.any_filter = [&](const Address& /*to*/, Bytes datagram) {
    if (const auto notice = read_as<native::Notice>(datagram); notice && notice->repair) {
      CHECK(venue[0].player->confirmed_frame() >= notice->repair->frame - 1 + 180);
    }
    return true;
  };
  venue.run(10s);
  venue.check(viewer);
  CHECK(viewer.only(repaired).frame == plain.frame());
  CHECK(plain.viewer->end_reason() == EndReason::left);
  CHECK(venue[0].only(spectator_left).reason == EndReason::desynced);
}

TEST_CASE("a spectator plays on without a repair that it refuses, or that one host made up") {
  for (const bool made_up : {false, true}) {
    CAPTURE(made_up);
    Venue venue(repairing());
    venue.run(100ms);
    Node& viewer = venue.invite();
    if (made_up) {
      Node& relay = venue.watch({&venue[1]});
      relay.tap.any_filter = editing<native::Notice>(relay.tap, [&viewer](native::Notice& notice) {
        notice.repair = native::Label{
            .frame = viewer.frame() <= 200 ? 200 : 400, .size = 0, .checksum = checksum_of({})};
      });
      viewer.game.accepts_empty = true;
      venue.watch(viewer, {&venue[0], &relay});
    } else {
      venue[1].game.slips = viewer.game.slips = {100};
      viewer.game.refuses_states = true;
      venue.watch(viewer, {&venue[0]});
    }
    venue.run(8s);
    CHECK(viewer.only(state_refused).fault ==
          (made_up ? StateFault::unvouched : StateFault::invalid));
    CHECK(viewer.game.loads == 0);
    CHECK(viewer.all(repaired).empty());
    CHECK(viewer.frame() > 420);
  }
}

TEST_CASE("a made-up repair needs a second host even if it changes nothing") {
  for (const Duration honest_delay : {0s, 1s}) {
    Venue venue(repairing());
    venue[0].config.broadcast_delay = honest_delay;
    venue.run(100ms);
    Node& viewer = venue.invite();
    Node& liar = venue.watch({&venue[1]});
    std::optional<native::Label> repair;
    liar.tap.any_filter = editing<native::Notice>(liar.tap, [&repair](native::Notice& notice) {
      if (!repair && notice.check) {
        repair = {.frame = notice.check->frame, .checksum = notice.check->checksum};
      }
      notice.repair = repair;
    });
    venue.watch(viewer, {&venue[0], &liar}, {.buffer_frames = 20});
    venue.run(6s);
    venue.check(viewer);
    CHECK(viewer.all(repaired).empty());
    CHECK(viewer.only(state_refused).fault == StateFault::unvouched);
  }
}

TEST_CASE("a host cannot stop a spectator with repairs that another host has streamed past") {
  Venue venue(repairing());
  venue.run(100ms);
  Node& viewer = venue.invite();
  Node& liar = venue.watch({&venue[1]});
  liar.tap.any_filter = editing<native::Notice>(liar.tap, [](native::Notice& notice) {
    notice.repair = native::Label{.frame = 200, .size = 40'000};
  });
  venue.watch(viewer, {&venue[0], &liar});
  venue.run(6s);
  venue.check(viewer);
  CHECK(viewer.only(state_refused).fault == StateFault::unvouched);
}

TEST_CASE("a host that began after a repair is not asked to vouch for it") {
  Venue venue(repairing());
  venue[1].game.slips = {100};
  venue.run(6s);
  Node& relay = venue.watch({&venue[1]}, {.start_live = true});
  venue.run(2s);
  Node& viewer = venue.watch({&venue[0], &relay});
  viewer.game.slips = {100};
  venue.run(5s);
  CHECK(viewer.all(state_refused).empty());
  venue.check(viewer, 0, viewer.only(repaired).frame);
}

TEST_CASE("a spectator that arrives during a desync starts from a state after the repair") {
  Config config = repairing();
  config.spectator_history = 1s;
  Venue venue(config);
  venue[1].game.slips = {235};
  REQUIRE(venue.run_until([&] { return venue[0].player && venue[0].frame() > 250; }));
  Node& viewer = venue.invite();
  venue.watch(viewer, {&venue[0], &venue[1]}, {.start_live = true});
  venue.run(5s);
  CHECK(viewer.all(state_refused).size() == 2);
  CHECK(viewer.only(snapshot_loaded).frame > venue[0].all(repaired).back().frame);
  venue.check(viewer);
}

TEST_CASE("a state from before the second host's time is passed over, and not refused") {
  Config config = repairing();
  config.starting_player = 0;
  Venue venue(config);
  venue.run(3s);
  Node& relay = venue.watch({&venue[1]}, {.start_live = true});
  venue.run(2s);
  Node& viewer = venue.watch({&venue[0], &relay});
  venue.run(3s);
  CHECK(viewer.all(state_refused).empty());
  CHECK(viewer.only(snapshot_loaded).frame >= relay.only(snapshot_loaded).frame);
  venue.check(viewer);
}

TEST_CASE("a host that answers late is compared with the frames that another has sent") {
  Config config = repairing();
  config.checksum_interval = 0;
  config.on_desync = OnDesync::report;
  config.disconnect_timeout = 1s;
  Venue venue(config);
  venue.run(100ms);
  Node& viewer = venue.invite();
  must(venue.network.set_conditions(viewer.address, venue[1].address, cut_link));
  venue.watch(viewer, {&venue[0], &venue[1]});
  venue.run(1s);
  must(venue.network.set_conditions(venue[0].address, venue[1].address, cut_link));
  must(venue.network.set_conditions(venue[1].address, venue[0].address, cut_link));
  venue.run(2s);
  venue[0].frozen = true;
  venue.run(200ms);
  must(venue.network.set_conditions(viewer.address, venue[1].address, {}));
  venue.run(2s);
  CHECK(viewer.viewer->end_reason() == EndReason::desynced);
}

TEST_CASE("a spectator that is sent away for want of a state is not said to have other settings") {
  const Event left{
      .kind = spectator_left, .peer = Address::from_id(2), .reason = EndReason::incompatible};
  CHECK(left.to_string() == "A spectator could not watch this match.");
}

TEST_CASE("a spectator that never settles a repair loses its place") {
  Config config = repairing();
  config.load_timeout = 3s;
  Venue venue(config);
  venue[1].game.slips = {100};
  venue.run(100ms);
  Node& viewer = venue.invite();
  viewer.tap.any_filter =
      editing<native::Watch>(viewer.tap, [](native::Watch& watch) { watch.settled = no_frame; });
  venue.watch(viewer, {&venue[0]});
  venue.run(8s);
  CHECK(venue[0].only(spectator_left).reason == EndReason::stalled);
}

TEST_CASE("a spectator follows the repair of a wrong first state") {
  for (const Duration delay : {0ms, 30ms}) {
    Venue venue(repairing(), 2, {.delay = delay});
    venue[1].game.words[1] = 77;
    venue.run(20ms);
    Node& viewer = venue.watch({&venue[1]});
    viewer.game.words[1] = 77;
    venue.run(4s);
    venue.check(viewer, 0, viewer.only(repaired).frame);
  }
}

TEST_CASE("spectators outlast a long pause, and can start during one") {
  Config config = venue_config();
  config.pause_budget = 1min;
  config.broadcast_delay = 1s;
  Venue venue(config);
  venue.run(100ms);
  Node& early = venue.watch({&venue[0]});
  venue.run(5s);
  must(venue[1].player->pause());
  venue.run(2s);
  Node& late = venue.watch({&venue[0], &venue[1]});
  venue.run(2 * config.stall_timeout);
  CHECK(late.all(snapshot_loaded).size() == 1);
  CHECK(early.frame() <= venue[0].frame() - 60);
  must(venue[1].player->resume());
  venue.run(3s);
  venue.check(early);
  venue.check(late);
  CHECK(venue[0].all(spectator_left).empty());
}

#ifdef ROLLBACK_HAS_ZSTD
TEST_CASE("a spectator's state is compressed only if it and its host have zstd") {
  for (const unsigned have : {1U, 2U, 3U}) {
    Config config = venue_config(200'000);
    config.zstd = (have & 1U) != 0 ? zstd() : nullptr;
    config.starting_player = 0;
    config.starting_frame = 5;
    Venue venue(config, 1);
    std::ranges::fill(venue[0].game.words, 5);
    std::size_t sent = 0;
    venue[0].tap.any_filter = [&](const Address& /*to*/, Bytes datagram) {
      sent += read_as<native::Piece>(datagram) ? datagram.size() : 0;
      return true;
    };
    venue.run(100ms);
    venue.config.zstd = (have & 2U) != 0 ? zstd() : nullptr;
    Node& viewer = venue.watch({&venue[0]});
    venue.run(3s);
    venue.check(viewer);
    CHECK((have == 3 ? sent < 20'000 : sent > 200'000));
  }
}
#endif

TEST_CASE("a spectator starts after the repairs that its host no longer keeps") {
  Config config = repairing();
  config.max_repairs = 20;
  config.checksum_interval = 10;
  Venue venue(config, 2, {.delay = 10ms});
  for (Frame slip = 1; slip <= 17; ++slip) {
    venue[1].game.slips.push_back(slip * 80);
  }
  venue.run(100ms);
  Node& early = venue.watch({&venue[0]});
  REQUIRE(venue.run_until([&] { return early.all(repaired).size() == 17; }, 40s));
  Node& late = venue.watch({&venue[0]});
  venue.run(3s);
  venue.check(early);
  venue.check(late);
  CHECK(late.only(snapshot_loaded).frame > 1200);
}

TEST_CASE("a spectator whose load fails goes on from its own state") {
  Venue venue(repairing());
  venue[1].game.slips = {400};
  venue.run(3s);
  Node& starting = venue.invite();
  Node& repaired_viewer = venue.invite();
  starting.game.loads_to_fail = repaired_viewer.game.loads_to_fail = 1;
  repaired_viewer.game.slips = {400};
  venue.watch(starting, {&venue[0]}, {.start_live = true});
  venue.watch(repaired_viewer, {&venue[0]});
  venue.run(3s);
  venue.check(starting);
  venue.run(6s);
  for (Node* viewer : {&starting, &repaired_viewer}) {
    CHECK(viewer->only(state_refused).fault == StateFault::invalid);
    CHECK(viewer->all(snapshot_loaded).empty());
    CHECK(viewer->frame() > 600);
  }
  CHECK(repaired_viewer.all(repaired).empty());
}

TEST_CASE("a spectator runs at the exact rate") {
  Config config = venue_config(800);
  config.exact_fps = 59.7275;
  Venue venue(config);
  venue.run(100ms);
  Node& viewer = venue.watch({&venue[0]});
  venue.run(5s);
  const Frame before = viewer.frame();
  venue.run(30s);
  CHECK(std::abs(viewer.frame() - before - 1792) <= 2);
  venue.check(viewer);
}

}  // namespace
}  // namespace rollback::test
