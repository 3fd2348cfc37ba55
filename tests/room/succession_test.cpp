#include <random>

#include "sockets/channel/control_stream.hpp"
#include "src/room/room_messages.hpp"
#include "tests/room/rooms.hpp"
#include "tests/support/seeds.hpp"

namespace rollback::test {
namespace {

// Whether everyone who is left has the same members, with `heir` first and the only host.
bool all_follow(Rooms& rooms, Visitor& heir) {
  const auto present = static_cast<std::size_t>(std::ranges::count_if(
      rooms.visitors, [](const Visitor& visitor) { return visitor.room && visitor.is_in(); }));
  return std::ranges::all_of(rooms.visitors, [&](Visitor& visitor) {
    return !visitor.room || !visitor.is_in() ||
           (visitor->is_host() == (&visitor == &heir) && visitor->members().size() == present &&
            std::ranges::equal(visitor->members(), heir->members(), {}, &RoomMember::address,
                               &RoomMember::address));
  });
}

void admit_guests(Rooms& rooms, int count) {
  for (; count > 0; --count) {
    REQUIRE(rooms.join().is_in());
  }
  rooms.run(1s);
}

TEST_CASE("without heirs, every guest knows within 2 s that the host has left") {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    Rooms rooms({.max_members = 8},
                {.delay = 30ms, .jitter = 3ms, .loss = seed % 2 == 0 ? 0.05 : 0}, seed);
    admit_guests(rooms, 7);
    rooms.host().leave();
    rooms.run(2s);
    for (std::size_t guest = 1; guest < 8; ++guest) {
      CHECK(fails_with(rooms.visitors[guest]->status(), ErrorCode::room_gone, "has left"));
    }
  }
}

TEST_CASE("the relay tells of a host whose own goodbye was lost") {
  Rooms rooms;
  Visitor& guest = rooms.join();
  rooms.host().wire.filter = [](ByteVector& packet) { return packet[0] == std::byte{0xA5}; };
  rooms.host().leave();
  rooms.run(1200ms);
  CHECK(fails_with(guest->status(), ErrorCode::room_gone, "has left"));
}

TEST_CASE("an heir takes over without disturbing the match, and the first invite still admits") {
  for (const bool crashes : {false, true}) {
    Rooms rooms({.max_members = 5, .timeout = 3s, .outlives_host = true});
    admit_guests(rooms, 3);
    Visitor& heir = rooms.visitors[1];
    Visitor& other = rooms.visitors[2];
    must(rooms.host()->start_match(std::array{heir->local_address(), other->local_address()}));
    rooms.take_part(heir);
    rooms.take_part(other);
    rooms.run(1s);
    const std::uint64_t stalls = heir.session->stats().stalled_ticks;
    crashes ? rooms.host().crash() : rooms.host().leave();
    CHECK(rooms.run_until([&] { return all_follow(rooms, heir); }, crashes ? 4s : 2s));
    CHECK(heir->members().size() == 3);

    Visitor& newcomer = rooms.join();
    REQUIRE(newcomer.is_in());
    CHECK(rooms.take_part(newcomer).under_way);
    CHECK(rooms.run_until([&] { return newcomer.spectator->current_frame() > 200; }));
    CHECK(heir.session->stats().stalled_ticks == stalls);

    REQUIRE(rooms.join(rooms.host()).is_in());  // The founder, now as a guest.
    must(heir->start_match(std::array{other->local_address(), rooms.host()->local_address()}));
    const MatchStart start = rooms.take_part(other);
    CHECK(start.number == 2);
    CHECK(start.seed_is_fair);
    CHECK(all_follow(rooms, heir));
  }
}

TEST_CASE("an heir keeps the lock, and can remove a guest") {
  Rooms rooms({.max_members = 4, .outlives_host = true});
  admit_guests(rooms, 2);
  must(rooms.host()->set_locked(true));
  rooms.run(200ms);
  rooms.host().leave();
  Visitor& heir = rooms.visitors[1];
  REQUIRE(rooms.run_until([&] { return all_follow(rooms, heir); }));
  CHECK(fails_with(rooms.join()->status(), ErrorCode::room_full, "locked"));
  must(heir->remove_member(rooms.visitors[2]->local_address()));
  rooms.run(1s);
  CHECK(fails_with(rooms.visitors[2]->status(), ErrorCode::room_gone, "removed"));
}

TEST_CASE("an heir keeps a guest that came in just before the host left") {
  for (const bool restarts : {false, true}) {
    CAPTURE(restarts);
    Rooms rooms({.max_members = 3, .outlives_host = true});
    admit_guests(rooms, 1);
    Visitor& heir = rooms.visitors[1];
    Visitor& newcomer = rooms.join();
    rooms.host().leave();
    if (restarts) {  // Before it has ever spoken to the heir.
      newcomer.crash();
      rooms.join(newcomer);
    }
    rooms.run(2s);
    REQUIRE(newcomer.is_in());
    CHECK(heir->members().size() == 2);
    CHECK(all_follow(rooms, heir));
  }
}

TEST_CASE("a player that restarts during a succession is told that its match is under way") {
  Rooms rooms({.max_members = 3, .outlives_host = true});
  admit_guests(rooms, 2);
  Visitor& heir = rooms.visitors[1];
  Visitor& player = rooms.visitors[2];
  must(rooms.host()->start_match(std::array{heir->local_address(), player->local_address()}));
  rooms.take_part(heir);
  rooms.take_part(player);
  rooms.run(1s);
  player.crash();
  rooms.host().leave();
  REQUIRE(rooms.join(player).is_in());
  rooms.run(500ms);
  CHECK(player->next_match().value().under_way);
}

TEST_CASE("an heir's first match reaches a guest that heard of a match which the heir missed") {
  Rooms rooms({.max_members = 3, .outlives_host = true});
  admit_guests(rooms, 2);
  Visitor& heir = rooms.visitors[1];
  Visitor& guest = rooms.visitors[2];
  const std::array slots{heir->local_address(), guest->local_address()};
  rooms.host().wire.filter = [](ByteVector& packet) {
    return packet[0] != std::byte{0xA4} || packet[4] != std::byte{2};  // No Send to the heir.
  };
  must(rooms.host()->start_match(slots));
  rooms.run(200ms);
  rooms.host().leave();
  REQUIRE(rooms.run_until([&] { return heir->is_host(); }));
  must(heir->start_match(slots));
  rooms.run(2s);
  CHECK(guest->next_match().value().seed == heir->next_match().value().seed);
}

TEST_CASE("a second heir's match reaches a guest that heard the first heir skip numbers") {
  Rooms rooms({.max_members = 4, .outlives_host = true});
  admit_guests(rooms, 3);
  Visitor& first = rooms.visitors[1];
  Visitor& second = rooms.visitors[2];
  Visitor& guest = rooms.visitors[3];
  const std::array slots{second->local_address(), guest->local_address()};
  first.wire.filter = [](ByteVector& packet) {
    return packet[0] != std::byte{0xA4} || packet[4] != std::byte{3};  // No Send to the second.
  };
  rooms.host().leave();
  REQUIRE(rooms.run_until([&] { return first->is_host(); }));
  must(first->start_match(slots));
  rooms.run(1s);
  REQUIRE(guest->next_match().value().number > 1);
  REQUIRE(!second->next_match());
  first.leave();
  REQUIRE(rooms.run_until([&] { return second->is_host(); }));
  rooms.run(3s);
  REQUIRE(all_follow(rooms, second));
  must(second->start_match(slots));
  rooms.run(1s);
  CHECK(guest->next_match().value_or(MatchStart()).seed == second->next_match().value().seed);
}

TEST_CASE("a match stays over for a guest and an heir that came after it") {
  Rooms rooms({.max_members = 3, .outlives_host = true});
  must(rooms.host()->start_match(std::array{rooms.host()->local_address(), Address()}));
  must(rooms.host()->end_match());
  admit_guests(rooms, 1);
  CHECK(fails_with(rooms.visitors[1]->take_slot(), ErrorCode::invalid_state, "no match"));
  rooms.host().leave();
  rooms.run(1s);
  CHECK(fails_with(rooms.visitors[1]->take_slot(), ErrorCode::invalid_state, "no match"));
}

TEST_CASE("a room works over a round trip of 1.4 s between its members") {
  Rooms rooms({.max_members = 3, .outlives_host = true}, {.delay = 350ms});
  admit_guests(rooms, 2);
  rooms.run(4s);
  rooms.world.restart();
  rooms.run(5s);
  rooms.host().leave();
  rooms.run(5s);
  CHECK(rooms.visitors[1]->members().size() == 2);
  CHECK(all_follow(rooms, rooms.visitors[1]));
}

TEST_CASE("members agree on each heir, whoever leaves or crashes, and whenever") {
  for (std::uint64_t seed = 1; seed <= seeds(12); ++seed) {
    CAPTURE(seed);
    Rooms rooms({.max_members = 6, .timeout = 3s, .outlives_host = true},
                {.delay = 30ms, .jitter = 10ms, .loss = 0.03}, seed);
    admit_guests(rooms, 5);
    std::mt19937_64 dice(seed);
    for (std::size_t gone = 0; gone < 3; ++gone) {
      dice() % 2 == 0 ? rooms.visitors[gone].crash() : rooms.visitors[gone].leave();
      rooms.run(std::chrono::milliseconds(dice() % 2 == 0 ? 0 : dice() % 2500));
    }
    Visitor& heir = rooms.visitors[3];
    CHECK(rooms.run_until([&] { return all_follow(rooms, heir); }, 10s));
    CHECK(rooms.join().is_in());
    for (std::size_t guest = 3; guest < rooms.visitors.size(); ++guest) {
      must(rooms.visitors[guest]->status());
    }
    CHECK(heir->members().size() == 4);
  }
}

TEST_CASE("a host that pauses keeps its place until its timeout, and is then told") {
  Rooms rooms({.max_members = 3, .timeout = 4s, .outlives_host = true});
  admit_guests(rooms, 2);
  const auto pause_host = [&](Duration time) {
    rooms.host().paused = true;
    rooms.run(time);
    rooms.host().paused = false;
    rooms.run(2s);
  };
  pause_host(3s);
  CHECK(all_follow(rooms, rooms.host()));
  CHECK(rooms.host()->members().size() == 3);
  pause_host(5s);
  CHECK(fails_with(rooms.host()->status(), ErrorCode::room_gone, "silent"));
  CHECK(all_follow(rooms, rooms.visitors[1]));
  CHECK(rooms.visitors[1]->members().size() == 2);
}

TEST_CASE("a guest that claims to be the host is followed by nobody") {
  Rooms rooms({.max_members = 4, .timeout = 3s, .outlives_host = true});
  admit_guests(rooms, 3);
  Visitor& usurper = rooms.visitors[2];
  Visitor& victim = rooms.visitors[3];
  // Each of its pings becomes rules that put everyone else out.
  int claims = 0;
  usurper.wire.filter = [&](ByteVector& packet) {
    if (packet[0] == std::byte{0xA3} && ++claims % 2 == 0) {
      packet.resize(16);
      packet[0] = std::byte{0xA6};
      packet[4] = std::byte{99};
      packet.insert(packet.end(),
                    {std::byte{0}, std::byte{3}, std::byte{0}, std::byte{0}, std::byte{0}});
    }
    return true;
  };
  ByteVector buffer(detail::max_room_message_size);
  must(detail::control_of(usurper->channel())
           .send(victim->local_address(),
                 write_room_message(detail::StartMessage{.number = 1, .slot_count = 1}, buffer),
                 Delivery::reliable));
  rooms.run(3s);
  CHECK(all_follow(rooms, rooms.host()));
  rooms.host().crash();
  rooms.run(6s);
  CHECK(all_follow(rooms, rooms.visitors[1]));
  CHECK(victim->members().size() == 3);
  CHECK(!victim->next_match());
  CHECK(claims > 10);
  usurper.wire.filter = nullptr;
}

TEST_CASE("a relay that names another host is not believed while the host is heard") {
  Rooms rooms({.max_members = 3, .outlives_host = true});
  admit_guests(rooms, 2);
  Visitor& victim = rooms.visitors[2];
  // The relay's welcome, with the victim's seat and token, but the first guest as the host.
  ByteVector welcome;
  victim.wire.filter = [&](ByteVector& packet) {
    if (packet[0] == std::byte{0xA3}) {
      welcome.assign(packet.begin(), packet.begin() + 16);
      welcome[0] = std::byte{0xB2};
      welcome[4] = std::byte{3};
      welcome.insert(welcome.end(),
                     {std::byte{2}, std::byte{0}, std::byte{0}, std::byte{0}, std::byte{0}});
      rooms.world.server_socket().send_to(victim.address, welcome);
      return false;
    }
    return true;
  };
  rooms.run(3s);
  CHECK(all_follow(rooms, rooms.host()));
  CHECK(victim.is_in());
  CHECK(!welcome.empty());
  victim.wire.filter = nullptr;
}

}  // namespace
}  // namespace rollback::test
