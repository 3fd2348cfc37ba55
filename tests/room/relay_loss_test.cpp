#include "tests/room/rooms.hpp"
#include "tests/support/seeds.hpp"

namespace rollback::test {
namespace {

constexpr LinkConditions lossy_link{.delay = 25ms, .jitter = 5ms, .loss = 0.02};

std::vector<Address> three_relays() {
  return {endpoint("192.0.2.1:7500"), endpoint("192.0.2.2:7500"), endpoint("[2001:db8::3]:7500")};
}

void stop_relay(Rooms& rooms, const Address& relay) {
  (relay == rooms.world.relay ? rooms.world.server : rooms.world.others.at(relay)).reset();
}

// Whether every session confirms frames again by then.
bool resumes_within(Rooms& rooms, Duration limit) {
  Frame reached = 0;
  for (const Visitor& visitor : rooms.visitors) {
    reached = std::max(reached, visitor.session ? visitor.session->current_frame() : 0);
  }
  return rooms.run_until(
      [&] {
        return std::ranges::all_of(rooms.visitors, [&](const Visitor& visitor) {
          return !visitor.session || visitor.session->confirmed_frame() > reached + 20;
        });
      },
      limit);
}

TEST_CASE("a match resumes within 3 s of a relay's restart, and the room still admits") {
  for (std::uint64_t seed = 1; seed <= seeds(10); ++seed) {
    CAPTURE(seed);
    Rooms rooms({.max_members = 5, .outlives_host = seed % 2 == 0}, lossy_link, seed);
    rooms.join();
    rooms.join();
    rooms.play_match(3);
    rooms.run(std::chrono::milliseconds(97 * seed));
    rooms.world.restart();
    CHECK(resumes_within(rooms, 3s));
    CHECK(rooms.join().is_in());
    CHECK(rooms.host()->members().size() == 4);
  }
}

TEST_CASE("a room keeps its host through a relay that is down for most of the timeout") {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    CAPTURE(seed);
    Rooms rooms({.max_members = 3, .outlives_host = true}, lossy_link, seed);
    rooms.join();
    rooms.join();
    rooms.run(1s);
    stop_relay(rooms, rooms.world.relay);
    rooms.run(12s);
    rooms.world.restart();
    rooms.run(5s);
    for (Visitor& visitor : rooms.visitors) {
      CHECK(visitor.is_in());
      CHECK(visitor->members().size() == 3);
      CHECK(visitor->is_host() == (&visitor == &rooms.host()));
    }
  }
}

TEST_CASE("a guest that missed a succession finds the heir at a restarted relay") {
  for (const bool heir_is_back_first : {true, false}) {
    CAPTURE(heir_is_back_first);
    Rooms rooms({.max_members = 3, .outlives_host = true});
    Visitor& heir = rooms.join();
    Visitor& guest = rooms.join();
    rooms.run(1s);
    guest.paused = true;
    rooms.host().leave();
    REQUIRE(rooms.run_until([&] { return heir->is_host(); }));
    rooms.world.restart();
    heir.paused = !heir_is_back_first;
    guest.paused = heir_is_back_first;
    rooms.run(2s);
    heir.paused = guest.paused = false;
    rooms.run(3s);
    CHECK(heir.is_in());
    REQUIRE(guest.is_in());
    CHECK(guest->members()[0].address == heir->local_address());
  }
}

TEST_CASE("a restart keeps a lock, and a match whose host has left") {
  Rooms rooms({.max_members = 4});
  Visitor& one = rooms.join();
  Visitor& other = rooms.join();
  must(rooms.host()->set_locked(true));
  must(rooms.host()->start_match(std::array{one->local_address(), other->local_address()}));
  rooms.take_part(one);
  rooms.take_part(other);
  rooms.world.restart();
  CHECK(resumes_within(rooms, 3s));
  CHECK(fails_with(rooms.join()->status(), ErrorCode::room_full, "locked"));
  rooms.host().leave();
  rooms.run(2s);
  rooms.world.restart();
  CHECK(resumes_within(rooms, 3s));
}

TEST_CASE("a room outlives a relay and a host that go together") {
  Rooms rooms({.max_members = 4, .timeout = 3s, .outlives_host = true});
  Visitor& heir = rooms.join();
  Visitor& other = rooms.join();
  rooms.run(1s);
  rooms.host().crash();
  rooms.world.restart();
  rooms.run(6s);
  CHECK(heir->is_host());
  CHECK(other->members()[0].address == heir->local_address());
  CHECK(rooms.join().is_in());
}

TEST_CASE("a ticket that has expired reopens a room only just after a relay's start") {
  for (const Duration away : {0s, 61s}) {
    constexpr std::string_view key = "a key for the tests, and no other";
    RelayWorld world({.max_rooms = 1, .max_members = 2, .ticket_key = key});
    const std::string ticket = must(RelayServer::issue_ticket(key, 1, 2));
    Room room = must(Room::host(
        {.relay = world.relay, .channel = {.clock = &world.network.clock()}, .ticket = ticket},
        must(Identity::generate()), world.add_socket()));
    const auto poll_for_3s = [&] {
      for (int polls = 0; polls < 300; ++polls) {
        room.poll();
        world.run(10ms);
      }
    };
    poll_for_3s();
    world.restart();
    world.run(away);
    poll_for_3s();
    CHECK((away == 0s ? world.server->stats().members == 1
                      : fails_with(room.status(), ErrorCode::room_gone, "expired")));
  }
}

TEST_CASE("a host takes the nearest relay that will have it") {
  const std::vector<Address> relays = three_relays();
  Rooms rooms({.relays = relays});
  const auto chosen = [&] {
    Visitor& host = rooms.add();
    for (const auto& [relay, delay] :
         {std::pair(relays[0], 90ms), {relays[1], 50ms}, {relays[2], 10ms}}) {
      must(rooms.world.network.set_conditions(host.address, relay, {.delay = delay}));
    }
    host.room = must(Room::host(rooms.config, host.identity, host.wire));
    REQUIRE(rooms.settle(host).is_in());
    return must(Invite::parse(host->invite().export_secret())).relay();
  };
  CHECK(chosen() == relays[2]);
  rooms.world.others.at(relays[2])->drain();
  CHECK(chosen() == relays[1]);
  stop_relay(rooms, relays[1]);
  CHECK(chosen() == relays[0]);
}

TEST_CASE("a room moves when its relay dies, and again, and its match goes on") {
  for (std::uint64_t seed = 1; seed <= seeds(10); ++seed) {
    CAPTURE(seed);
    Rooms rooms({.max_members = 5, .relays = three_relays()}, lossy_link, seed);
    rooms.join();  // It learns the other relays from the host.
    rooms.guests_pin_relays = true;
    rooms.join();
    rooms.play_match(3);
    for (int moves = 0; moves < 2; ++moves) {
      rooms.run(std::chrono::milliseconds(97 * seed));
      const Address dead = rooms.host()->invite().relay();
      stop_relay(rooms, dead);
      CHECK(resumes_within(rooms, 4s));
      CHECK(rooms.host()->invite().relay() != dead);
    }
    CHECK(rooms.join().is_in());  // With the first invite, which names a dead relay.
  }
}

TEST_CASE("an outage of one machine never splits a room between relays") {
  for (const std::size_t cut_off : {0U, 1U}) {
    Rooms rooms({.max_members = 3, .relays = three_relays()});
    rooms.join();
    rooms.join();
    rooms.play_match(3);
    const Address first = rooms.host()->invite().relay();
    const Address machine = rooms.visitors[cut_off].address;
    must(rooms.world.network.set_conditions(machine, first, {.loss = 1}));
    rooms.run(3s);
    must(rooms.world.network.set_conditions(machine, first, {.delay = 20ms}));
    CHECK(resumes_within(rooms, 2s));
    CHECK((rooms.host()->invite().relay() != first) == (cut_off == 0));
  }
}

}  // namespace
}  // namespace rollback::test
