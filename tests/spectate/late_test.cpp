// Spectators that start from a state, and what they check.

#include "tests/spectate/venue.hpp"
#include "tests/support/seeds.hpp"

namespace rollback::test {
namespace {

using enum EventKind;

bool has_received(const Node& viewer, std::uint64_t bytes) {
  return !viewer.progress.empty() && viewer.progress.back().done >= bytes;
}

Filter spoiling_pieces(Tap& tap) {
  return editing<native::Piece>(tap, [copy = std::make_shared<ByteVector>()](native::Piece& piece) {
    copy->assign(piece.cells.size(), std::byte{7});
    piece.cells = *copy;
  });
}

TEST_CASE("a spectator beyond the history is live in 3 s, and delays no input") {
  const LinkConditions link{.delay = 50ms, .loss = 0.02, .bandwidth = 8'000'000};
  for (std::uint64_t seed = 1; seed <= seeds(12); ++seed) {
    CAPTURE(seed);
    Venue venue(venue_config(300'000), 2, link, seed);
    venue.run(3s + (seed * 83ms));
    const auto stalls = [&] {
      return venue[0].player->stats().stalled_ticks + venue[1].player->stats().stalled_ticks;
    };
    const std::uint64_t stalls_before = stalls();
    Node& viewer = venue.watch({&venue[0]});
    // Its buffer, the way to it, and the surplus that it works off unseen.
    CHECK(venue.run_until(
        [&] {
          return viewer.playing() &&
                 venue[0].player->confirmed_frame() - viewer.frame() <= 6 + 3 + 12;
        },
        3s));
    venue.run(1s);
    venue.check(viewer);
    CHECK(stalls() == stalls_before);
    CHECK(viewer.only(snapshot_loaded).peer == venue[0].address);
    CHECK(viewer.only(snapshot_loaded).frame == viewer.game.hashes.begin()->first);
    CHECK(viewer.progress.front().activity == Activity::receiving_state);
    CHECK(viewer.progress.front().total == 300'000);
    CHECK(viewer.progress.back().activity == Activity::catching_up);
    CHECK_FALSE(viewer.viewer->progress());
  }
}

TEST_CASE("spectators that fetch states over a narrow uplink hardly stall their host") {
  for (std::uint64_t seed = 1; seed <= seeds(4); ++seed) {
    CAPTURE(seed);
    Venue venue(venue_config(100'000), 2, {.delay = 30ms, .jitter = 3ms, .bandwidth = 400'000},
                seed);
    venue.run(3s);
    const std::array viewers{&venue.watch({&venue[0]}), &venue.watch({&venue[0]}),
                             &venue.watch({&venue[0]})};
    venue.run(30s);
    for (Node* viewer : viewers) {
      venue.check(*viewer);
    }
    CHECK(venue[0].player->stats().stalled_ticks <= 10);
    CHECK(venue[1].player->stats().stalled_ticks <= 10);
  }
}

TEST_CASE("a spectator starts at frame 0 while a host has it, unless it asks to start live") {
  for (const int interval : {0, 1, 45, 100'000}) {
    CAPTURE(interval);
    Config config = venue_config();
    config.checksum_interval = interval;
    Venue venue(config);
    venue[1].config.spectator_history = 1min;
    venue.run(5s);
    Node& whole = venue.watch({&venue[0], &venue[1]});
    Node& live = venue.watch({&venue[0], &venue[1]}, {.start_live = true});
    must(live.viewer->start_recording());
    venue.run(4s);
    CHECK(whole.game.hashes.contains(0));
    CHECK(whole.game.loads == 0);
    CHECK(live.only(snapshot_loaded).frame >= 180);
    CHECK(check_recording(live).info().first_frame == live.only(snapshot_loaded).frame);
    // The host that had lost frame 0 has begun to stream too.
    venue[1].frozen = true;
    venue.run(8s);
    venue.check(whole);
    venue.check(live);
    CHECK(whole.all(desync_detected).size() + live.all(desync_detected).size() == 0);
  }
}

TEST_CASE("a late spectator hosts others, and they all see the finish") {
  Venue venue(venue_config(), 3, wifi_link);
  venue.run(1s);
  venue[2].player->leave();
  venue.run(3s);
  Node& relay = venue.watch({&venue[0]});
  Node& early = venue.watch({&relay});
  venue.run(5s);
  Node& late = venue.watch({&early});
  must(venue[0].player->finish(840));
  must(venue[1].player->finish(840));
  REQUIRE(venue.run_until([&] { return late.viewer->end_reason().has_value(); }));
  for (Node* viewer : {&relay, &early, &late}) {
    venue.check(*viewer);
    CHECK(viewer->game.loads == 1);
    CHECK(viewer->frame() == 841);
    CHECK(viewer->viewer->end_reason() == EndReason::finished);
  }
}

TEST_CASE("a transfer goes on from another host when its source dies") {
  Venue venue(venue_config(300'000));
  venue.run(3s);
  Node& viewer = venue.watch({&venue[0], &venue[1]});
  REQUIRE(venue.run_until([&] { return has_received(viewer, 100'000); }));
  const auto received = [&](std::size_t host) {
    return must(viewer.viewer->host_stats(venue[host].address)).bytes_received;
  };
  const std::size_t other = received(0) > received(1) ? 1 : 0;
  venue[1 - other].frozen = true;
  venue.run(9s);
  venue.check(viewer, other);
  CHECK(viewer.only(snapshot_loaded).peer == venue[other].address);
  CHECK(viewer.all(state_refused).empty());
}

TEST_CASE("the broadcast delay holds for states, also against a request for a newer one") {
  Config config = venue_config();
  config.broadcast_delay = 4s;
  Venue venue(config);
  venue.run(9s);
  Node& viewer = venue.watch({&venue[0]});
  REQUIRE(venue.run_until([&] { return viewer.playing(); }));
  CHECK(viewer.only(snapshot_loaded).frame >= 200);
  CHECK(viewer.only(snapshot_loaded).frame <= 540 - 240);

  // A player knows the checksum, and may tell a spectator.
  struct : FrameObserver {
    void on_confirmed(const ConfirmedFrame& confirmed) noexcept override {
      newest = confirmed.checksum ? native::Label{confirmed.frame, 0, *confirmed.checksum} : newest;
    }
    native::Label newest;
  } checksums;
  must(venue[1].player->add_observer(checksums));
  venue.run(2s);
  venue[1].player->remove_observer(checksums);
  Node& cheat = venue.watch({&venue[0]});
  int fetches = 0;
  cheat.tap.any_filter = editing<native::Fetch>(cheat.tap, [&](native::Fetch& fetch) {
    fetch.frame = checksums.newest.frame;
    fetch.tag = static_cast<std::uint32_t>(checksums.newest.checksum.low);
    ++fetches;
  });
  int pieces = 0;
  venue[0].tap.any_filter = [&](const Address& /*to*/, Bytes datagram) {
    pieces += is_any<native::Piece>(datagram) ? 1 : 0;
    return true;
  };
  venue.run(2s);
  CHECK(fetches > 0);
  CHECK(pieces == 0);
  venue.check(viewer);
  CHECK(venue[0].player->confirmed_frame() - viewer.frame() >= 240);
}

TEST_CASE("an unusable state is refused with its fault, and frame 0 is the way out") {
  using enum StateFault;
  for (const StateFault fault : {too_large, corrupt, invalid}) {
    for (const bool has_zero : {false, true}) {
      INFO(to_string(fault) << (has_zero ? ", with frame 0" : ""));
      Config config = venue_config();
      config.spectator_history = has_zero ? 60s : 2s;
      Venue venue(config);
      venue.run(3s);
      Node& viewer = venue.invite();
      viewer.config.max_state_size -= fault == too_large ? 1 : 0;
      viewer.game.refuses_states = fault == invalid;
      venue[0].tap.any_filter = fault == corrupt ? spoiling_pieces(venue[0].tap) : nullptr;
      venue.watch(viewer, {&venue[0]}, {.start_live = true});
      venue.run(4s);
      CHECK(viewer.only(state_refused).fault == fault);
      CHECK(viewer.game.loads == 0);
      if (has_zero) {
        venue.check(viewer);
      } else {
        CHECK(viewer.viewer->end_reason() == EndReason::incompatible);
        CHECK(venue[0].player->spectator_count() == 0);
      }
    }
  }
}

TEST_CASE("a state that never arrives is given up") {
  Venue venue;
  venue.run(3s);
  venue[0].tap.any_filter = withhold<native::Piece>;
  Node& viewer = venue.watch({&venue[0]});
  REQUIRE(venue.run_until([&] { return viewer.viewer->end_reason().has_value(); }, 17s));
  CHECK(viewer.only(state_refused).fault == StateFault::corrupt);
}

TEST_CASE("a spectator whose Watch never arrives is sent away") {
  Config config = venue_config();
  config.spectator_history = 1s;
  config.load_timeout = 3s;
  Venue venue(config);
  venue.run(2s);
  Node& viewer = venue.watch({&venue[0]});
  viewer.tap.any_filter = withhold<native::Watch>;
  CHECK(venue.run_until([&] { return viewer.viewer->end_reason().has_value(); }, 5s));
  CHECK(venue[0].only(spectator_left).reason == EndReason::stalled);
}

TEST_CASE("another host makes up for one that sends a damaged state") {
  Venue venue;
  venue.run(3s);
  venue[0].tap.any_filter = spoiling_pieces(venue[0].tap);
  Node& viewer = venue.invite();
  must(venue.network.set_conditions(venue[1].address, viewer.address, {.delay = 80ms}));
  venue.watch(viewer, {&venue[0], &venue[1]});
  venue.run(4s);
  CHECK(viewer.only(state_refused).peer == venue[0].address);
  CHECK(viewer.only(snapshot_loaded).peer == venue[1].address);
  venue.check(viewer);
}

TEST_CASE("a state that the other host does not vouch for is never loaded") {
  Venue venue;
  venue[0].game.slips = {30};
  venue.run(3s);
  Node& viewer = venue.watch({&venue[0], &venue[1]});
  venue.run(5s);
  REQUIRE(viewer.all(state_refused).size() == 2);
  CHECK(viewer.all(state_refused)[0].fault == StateFault::unvouched);
  CHECK(viewer.all(state_refused)[1].fault == StateFault::unvouched);
  CHECK(viewer.game.loads == 0);
  CHECK(viewer.viewer->end_reason() == EndReason::incompatible);
}

TEST_CASE("a host with a longer delay vouches for nothing that it still holds back") {
  Venue venue;
  venue[1].config.broadcast_delay = 8s;
  venue.run(12s);
  Node& viewer = venue.invite();
  must(venue.network.set_conditions(venue[1].address, viewer.address, {.delay = 80ms}));
  venue.watch(viewer, {&venue[0], &venue[1]});
  venue.run(9s);
  CHECK(viewer.only(state_refused).fault == StateFault::unvouched);
  CHECK(viewer.only(snapshot_loaded).peer == venue[1].address);
  venue.check(viewer);
}

TEST_CASE("spectators that never finish a transfer do not keep states from a newcomer") {
  Config config = venue_config(1'500'000);  // The host keeps two of these.
  config.max_prediction = 0;
  config.stall_timeout = 5min;
  Venue venue(config, 1);
  for (int count = 0; count < 2; ++count) {
    venue.run(3s);
    Node& hog = venue.watch({&venue[0]});
    hog.tap.any_filter = editing<native::Fetch>(hog.tap, [](auto& fetch) { fetch.budget = 0; });
  }
  venue.run(45s);
  Node& viewer = venue.watch({&venue[0]}, {.max_steps = 64});
  venue.run(6s);
  CHECK(viewer.only(snapshot_loaded).frame > 40 * 60);
  venue.check(viewer);
}

TEST_CASE("a spectator is told that its game is out of step, even on the last frame") {
  for (const Frame slip : {70, 299}) {
    CAPTURE(slip);
    Venue venue(venue_config(), 2, wifi_link);
    venue.run(100ms);
    Node& relay = venue.watch({&venue[0]});
    Node& behind = venue.watch({&relay});
    Node& also_wrong = venue.watch({&relay});
    relay.game.slips = also_wrong.game.slips = {slip};
    must(venue[0].player->finish(300));
    must(venue[1].player->finish(300));
    venue.run(8s);
    for (Node* wrong : {&relay, &also_wrong}) {
      REQUIRE_FALSE(wrong->all(desync_detected).empty());
      CHECK(wrong->all(desync_detected)[0].frame == ((slip / 60) + 1) * 60);
      CHECK(wrong->viewer->end_reason() == EndReason::finished);
    }
    CHECK(behind.all(desync_detected).empty());
    CHECK(must(behind.viewer->host_stats(relay.address)).checksums_compared == 5);
    CHECK(venue[0].all(desync_detected).empty());
  }
}

TEST_CASE(
    "an end that has only v2 is sent nothing else, and is served from frame 0 or not at all") {
  for (const bool host_is_v2 : {false, true}) {
    CAPTURE(host_is_v2);
    Venue venue(venue_config(), 1);
    venue[0].config.protocol = host_is_v2 ? Protocol::v2 : Protocol::automatic;
    venue.config.protocol = host_is_v2 ? Protocol::automatic : Protocol::v2;
    venue.run(1500ms);
    Node& viewer = venue.watch({&venue[0]}, {.start_live = true});
    viewer.tap.any_filter = venue[0].tap.any_filter = [](const Address& /*to*/, Bytes datagram) {
      CHECK_FALSE(native::is_control(datagram));
      return true;
    };
    venue.run(2s);
    venue.check(viewer);
    CHECK(viewer.game.hashes.contains(0));
    if (!host_is_v2) {
      Node& late = venue.watch({&venue[0]});
      venue.run(1s);
      CHECK(venue[0].only(spectator_left).reason == EndReason::incompatible);
      CHECK(late.viewer->end_reason() == EndReason::left);
    }
  }
}

TEST_CASE("wild values in native messages disturb no player and no other spectator") {
  for (std::uint64_t seed = 1; seed <= seeds(30); ++seed) {
    CAPTURE(seed);
    Config config = venue_config(10'000);
    config.on_desync = OnDesync::repair;
    Venue venue(config, 1, {.delay = 10ms}, seed);
    venue.run(3s);
    Node& bystander = venue.watch({&venue[0]});
    Node& target = venue.watch({&venue[0], &bystander});
    venue.watch({&target});
    target.game.takes_any_frame = true;
    detail::Random random(seed);
    const auto echo_damaged = [&random, seed](Node& from, Node& to) {
      from.tap.any_filter = [&](const Address& address, Bytes datagram) {
        if (address == to.address && native::is_control(datagram) && random.below(4) == 0) {
          ByteVector copy(datagram.begin(), datagram.end());
          const auto body = std::span(copy).subspan(9);
          const auto wild = body.subspan(
              static_cast<std::size_t>(random.below(std::min<std::size_t>(body.size(), 64))));
          std::ranges::fill(wild.first(std::min<std::size_t>(
                                wild.size(), 1 + static_cast<std::size_t>(seed % 4))),
                            std::array{std::byte{0}, std::byte{1}, std::byte{0x7F},
                                       std::byte{0xFF}}[static_cast<std::size_t>(random.below(4))]);
          to.tap.inject(from.address, copy);
        }
        return true;
      };
    };
    venue[3].game.takes_any_frame = true;
    echo_damaged(venue[0], target);
    echo_damaged(target, venue[0]);
    venue.run(5s);
    venue[0].tap.any_filter = target.tap.any_filter = nullptr;
    venue.check(bystander);
    CHECK(venue[0].player->stats().stalled_ticks == 0);
  }
}

TEST_CASE("a state from the end of time is refused") {
  Venue venue(venue_config(), 1);
  venue.run(3s);
  venue[0].tap.any_filter = editing<native::Notice>(venue[0].tap, [](native::Notice& notice) {
    notice.offer = native::Label{.frame = 2'145'000'000};
  });
  Node& viewer = venue.watch({&venue[0]});
  venue.run(1s);
  CHECK(viewer.only(state_refused).fault == StateFault::invalid);
}

TEST_CASE("a host whose datagrams are too small for states still streams from frame 0") {
  Venue venue(venue_config(), 1);
  venue.run(1s);
  venue[0].tap.datagram_size = 200;
  Node& viewer = venue.watch({&venue[0]}, {.start_live = true});
  venue.run(2s);
  venue.check(viewer);
  CHECK(venue[0].tap.largest_sent <= 200);
}

}  // namespace
}  // namespace rollback::test
