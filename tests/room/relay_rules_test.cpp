// What the relay does for a room: it frees seats, and enforces removals and the lock.

#include "src/room/invite.hpp"
#include "tests/room/rooms.hpp"

namespace rollback::test {
namespace {

std::uint64_t relay_room_of(Rooms& rooms) {
  return detail::terms_of(rooms.host()->invite()).room;
}

std::size_t seats_taken(const Rooms& rooms) {
  return rooms.world.server->stats().members;
}

TEST_CASE("a room that has failed frees its seat at the relay, although it is still polled") {
  Rooms rooms({.timeout = 5s});
  Visitor& guest = rooms.join();
  for (int late = 0; late < 50; ++late) {
    Visitor& refused = rooms.join();
    CHECK(fails_with(refused->status(), ErrorCode::room_full, "full"));
    refused.wire.filter = [lost = false](ByteVector&) mutable { return std::exchange(lost, true); };
  }
  rooms.run(1s);
  CHECK(seats_taken(rooms) == 2);
  rooms.host().room.reset();
  rooms.run(500ms);
  CHECK(fails_with(guest->status(), ErrorCode::room_gone, "left"));
  CHECK(rooms.world.server->stats().rooms == 0);
}

TEST_CASE("the relay puts out a removed guest, and keeps it out of a locked room") {
  Rooms rooms({.max_members = 3}, {.delay = 20ms, .loss = 0.1});
  rooms.join();
  Visitor& removed = rooms.add();
  removed.wire.network = &rooms.world.add_socket(endpoint("198.51.100.1:1"));
  rooms.join(removed);
  rooms.run(1s);
  removed.paused = true;  // It will not leave by itself.
  must(rooms.host()->remove_member(removed->local_address()));
  must(rooms.host()->set_locked(true));
  rooms.run(1s);
  CHECK(seats_taken(rooms) == 2);
  CHECK(rooms.world.server->stats().members_removed == 1);
  RelayClient& again = rooms.world.join(relay_room_of(rooms), endpoint("198.51.100.1:2"));
  CHECK(fails_with(again->status(), ErrorCode::room_full, "locked"));

  must(rooms.host()->set_locked(false));
  removed.paused = false;
  rooms.run(1s);
  CHECK(rooms.join(removed).is_in());
}

TEST_CASE("a match keeps its speed while strangers enter its relay room and flood it") {
  for (const bool locked : {true, false}) {
    Rooms rooms({.max_members = 3});
    Visitor& guest = rooms.join();
    must(rooms.host()->set_locked(locked));
    must(rooms.host()->start_match(
        std::array{rooms.host()->local_address(), guest->local_address()}));
    rooms.play(rooms.host());
    rooms.play(guest);
    for (int stranger = 0; stranger < 44; ++stranger) {
      rooms.world.add(false, relay_room_of(rooms));
    }
    rooms.run(1s);
    CHECK(seats_taken(rooms) == (locked ? 6 : 46));
    const Frame before = guest.session->confirmed_frame();
    int ticks = 0;
    rooms.run_until([&] {
      for (RelayClient& stranger : rooms.world.clients) {
        // The simulated network holds 1,024 datagrams for the relay.
        for (std::uint64_t sent = 0; sent < (locked ? 96U : 10U); ++sent) {
          stranger->send_to(Address::from_id(1 + (sent % 2)), text_bytes("noise"));
        }
      }
      return ++ticks == 200;
    });
    CHECK(guest.session->confirmed_frame() - before >= 190);
    const RelayServerStats stats = rooms.world.server->stats();
    CHECK(stats.no_recipient > 30'000);
    CHECK(stats.over_rate > 30'000);
  }
}

TEST_CASE("a member that crashes can come back to a locked room, past strangers who linger") {
  Rooms rooms({.max_members = 3});
  Visitor& guest = rooms.join();
  Visitor& other = rooms.join();
  must(rooms.host()->set_locked(true));
  rooms.run(100ms);
  for (int stranger = 0; stranger < 4; ++stranger) {
    rooms.world.add(false, relay_room_of(rooms));
  }
  rooms.run(11s);
  guest.crash();
  guest.wire.network = &rooms.world.add_socket();
  CHECK(rooms.join(guest).is_in());
  rooms.run(2s);
  CHECK(must(guest->channel().peer_stats(other->local_address())).connected);
  CHECK(seats_taken(rooms) == 3);
}

TEST_CASE("a match among guests goes on when their paused host wakes and finds them gone") {
  Rooms rooms({.max_members = 3, .timeout = 2s});
  Visitor& one = rooms.join();
  Visitor& other = rooms.join();
  must(rooms.host()->start_match(std::array{one->local_address(), other->local_address()}));
  rooms.play(one);
  rooms.play(other);
  rooms.host().paused = true;
  rooms.run(3s);
  rooms.host().paused = false;
  rooms.run(1s);
  CHECK(rooms.host()->members().size() == 1);
  const Frame before = one.session->confirmed_frame();
  rooms.run(1s);
  CHECK(one.session->confirmed_frame() - before >= 58);
}

TEST_CASE("a room carries its ticket to the relay") {
  const std::string key(32, 'k');
  RelayWorld world({.max_rooms = 1, .max_members = 2, .ticket_key = key});
  const std::string ticket = must(RelayServer::issue_ticket(key, 1, 600));
  Room room = must(Room::host(
      {.relay = world.relay, .channel = {.clock = &world.network.clock()}, .ticket = ticket},
      must(Identity::generate()), world.add_socket()));
  for (int polls = 0; polls < 5; ++polls) {
    room.poll();
    world.run(10ms);
  }
  CHECK(must(room.status()) == RoomState::entered);
}

}  // namespace
}  // namespace rollback::test
