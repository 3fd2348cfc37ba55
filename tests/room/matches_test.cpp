#include "tests/room/rooms.hpp"

namespace rollback::test {
namespace {

std::vector<Address> everyone(Rooms& rooms) {
  std::vector<Address> slots;
  slots.reserve(rooms.visitors.size());
  for (Visitor& visitor : rooms.visitors) {
    slots.push_back(visitor->local_address());
  }
  return slots;
}

void finish_alike(Rooms& rooms, Frame last) {
  for (Visitor& visitor : rooms.visitors) {
    must(visitor.session->finish(last));
  }
  for (Visitor& visitor : rooms.visitors) {
    REQUIRE(rooms.run_until([&] { return visitor.session->end_reason().has_value(); }));
    CHECK(visitor.session->end_reason() == EndReason::finished);
    CHECK(visitor.game.state == rooms.host().game.state);
  }
}

TEST_CASE("a room plays a match and its rematches, and keeps late datagrams out of each") {
  Rooms rooms({.max_members = 3},
              {.delay = 10ms, .loss = 0.02, .reordering = 0.1, .reorder_delay = 900ms});
  rooms.join();
  rooms.join();
  std::uint64_t last_seed = 0;
  for (std::uint32_t number = 1; number <= 3; ++number) {
    std::vector<Address> slots = everyone(rooms);
    std::ranges::rotate(slots, slots.begin() + number % 3);
    const std::uint64_t filtered = rooms.host()->channel().stats().other_match;
    must(rooms.host()->start_match(slots));
    for (Visitor& visitor : rooms.visitors) {
      const MatchStart start = rooms.play(visitor);
      CHECK(start.number == number);
      CHECK(!start.under_way);
      CHECK((slots[static_cast<std::size_t>(start.local_player)] == visitor->local_address()));
      CHECK((std::exchange(last_seed, start.seed) != start.seed) == (&visitor == &rooms.host()));
    }
    finish_alike(rooms, 100);
    CHECK((rooms.host()->channel().stats().other_match > filtered) == (number > 1));
  }
}

TEST_CASE("a guest that crashes comes back from elsewhere with its invite, and rejoins the match") {
  Config config = DiceGame::config();
  config.max_state_size = 5000;
  config.disconnect_timeout = 1s;
  config.on_disconnect = OnDisconnect::continue_without;
  config.hot_join = HotJoinMode::on;
  // Before and after the room has given up on it.
  for (const Duration away : {100ms, 4000ms}) {
    Rooms rooms({.max_members = 3, .timeout = 3s, .channel = {.max_state_size = 5000}});
    rooms.join();
    Visitor& guest = rooms.join();
    must(rooms.host()->start_match(everyone(rooms)));
    for (Visitor& visitor : rooms.visitors) {
      rooms.play(visitor, config);
    }
    rooms.run(1s);
    guest.crash();
    rooms.run(away);
    guest.wire.network = &rooms.world.add_socket();
    CHECK(rooms.play(rooms.join(guest), config).under_way);
    REQUIRE(rooms.run_until([&] { return guest.session->confirmed_frame() > 0; }));
    finish_alike(rooms, guest.session->confirmed_frame() + 100);
  }
}

TEST_CASE("a match takes a direct path while it works, and the relay otherwise") {
  Rooms rooms;
  SimulatedNetwork shortcut = must(SimulatedNetwork::create());  // It is destroyed first.
  Visitor& guest = rooms.join();
  const std::vector<Address> slots = everyone(rooms);
  must(rooms.host()->start_match(slots));
  rooms.play(rooms.host());
  rooms.play(guest);
  const auto relayed_in_a_second = [&] {
    rooms.run(1500ms);
    const std::uint64_t before = rooms.world.server->stats().forwarded;
    const Frame frame = guest.session->confirmed_frame();
    rooms.run(1s);
    CHECK(guest.session->confirmed_frame() - frame >= 58);
    return rooms.world.server->stats().forwarded - before;
  };
  must(rooms.host()->set_direct_path(slots[1], *must(shortcut.add_socket(slots[0]))));
  CHECK(relayed_in_a_second() > 120);
  must(guest->set_direct_path(slots[0], *must(shortcut.add_socket(slots[1]))));
  CHECK(relayed_in_a_second() <= 2);  // Each side keeps the room open now and then.
  CHECK(guest->members()[0].direct);
  must(shortcut.set_conditions(slots[0], slots[1], {.loss = 1}));
  CHECK(relayed_in_a_second() > 120);
  CHECK(!guest->members()[0].direct);
  must(shortcut.set_conditions({}));
  CHECK(relayed_in_a_second() <= 2);

  rooms.run(20s);  // Longer than the relay keeps an idle room.
  CHECK(guest.is_in());

  rooms.world.server.reset();
  rooms.run(20s);
  CHECK(!guest->status());
  finish_alike(rooms, guest.session->current_frame() + 30);
  guest.session.reset();
  rooms.host().session.reset();
}

TEST_CASE(
    "a room reports failed sends and the transport's figures for the path that a member is on") {
  SimulatedNetwork shortcut = must(SimulatedNetwork::create());
  std::array<RelayedWire, 2> direct;
  Rooms rooms;
  rooms.join();
  const std::vector<Address> slots = everyone(rooms);
  Visitor& host = rooms.host();
  host.wire.status = Error(ErrorCode::system_error, "no route to the relay");
  CHECK(fails_with(host->send_status(slots[1]), ErrorCode::system_error, "relay"));
  for (std::size_t slot = 0; slot < 2; ++slot) {
    direct[slot].network = must(shortcut.add_socket(slots[slot]));
    must(rooms.visitors[slot]->set_direct_path(slots[1 - slot], direct[slot]));
  }
  REQUIRE(rooms.run_until([&] { return host->members()[1].direct; }));
  CHECK(host->send_status(slots[1]));
  direct[0].status = Error(ErrorCode::system_error, "no route to the guest");
  CHECK(fails_with(host->send_status(slots[1]), ErrorCode::system_error, "guest"));
  CHECK(fails_with(host->send_status(slots[0]), ErrorCode::system_error, "relay"));
  host.wire.stats.round_trip = 80ms;
  direct[0].stats.round_trip = 30ms;
  CHECK(host->transport_stats(slots[0]).round_trip == 80ms);
  CHECK(host->transport_stats(slots[1]).round_trip == 30ms);
}

TEST_CASE("a match that has ended is not announced to later arrivals") {
  Rooms rooms({.max_members = 3});
  must(rooms.host()->start_match(everyone(rooms)));
  Visitor& early = rooms.join();
  rooms.run(1s);
  CHECK(early->next_match().value_or(MatchStart{}).under_way);
  must(rooms.host()->end_match());
  Visitor& late = rooms.join();
  rooms.run(1s);
  CHECK(!late->next_match());
}

TEST_CASE("a member that loses the relay finishes its match on a direct path, and then leaves") {
  for (const std::size_t cut_off : {0U, 1U}) {
    Rooms rooms({.timeout = 3s});
    SimulatedNetwork shortcut = must(SimulatedNetwork::create());
    Visitor& guest = rooms.join();
    const std::vector<Address> slots = everyone(rooms);
    must(rooms.host()->start_match(slots));
    for (std::size_t slot = 0; slot < 2; ++slot) {
      Visitor& visitor = rooms.visitors[slot];
      must(visitor->set_direct_path(slots[1 - slot], *must(shortcut.add_socket(slots[slot]))));
      rooms.play(visitor);
    }
    rooms.run(1s);
    rooms.visitors[cut_off].wire.filter = [](ByteVector&) { return false; };
    rooms.run(5s);
    CHECK(fails_with(rooms.visitors[cut_off]->status(), ErrorCode::no_answer, "relay"));
    finish_alike(rooms, guest.session->current_frame() + 30);
    guest.session.reset();
    rooms.host().session.reset();
    rooms.run(200ms);
    CHECK((cut_off == 0 ? fails_with(guest->status(), ErrorCode::room_gone, "the host has left")
                        : rooms.host()->members().size() == 1));
  }
}

TEST_CASE("a guest that comes back gets only the present match of those that it missed") {
  Rooms rooms;
  Visitor& guest = rooms.join();
  const std::vector<Address> slots = everyone(rooms);
  const auto announce_in_its_absence = [&] {
    must(rooms.host()->start_match(slots));
    rooms.run(1s);
  };
  guest.crash();
  announce_in_its_absence();
  must(rooms.host()->end_match());
  rooms.join(guest);
  rooms.run(1s);
  CHECK(!guest->next_match());

  guest.crash();
  announce_in_its_absence();
  announce_in_its_absence();
  const MatchStart start = rooms.play(rooms.join(guest));
  CHECK(start.number == 3);
  CHECK(!start.under_way);  // The others are still waiting for it.
  rooms.play(rooms.host());
  finish_alike(rooms, 30);
}

TEST_CASE("setting the channel's match number neither hides nor repeats a room's match") {
  Rooms rooms;
  Visitor& guest = rooms.join();
  must(rooms.host()->start_match(everyone(rooms)));
  rooms.run(1s);
  guest->channel().set_match(guest->channel().match() + 1);
  CHECK(guest->next_match());
  guest->channel().set_match(7);
  CHECK(!guest->next_match());
}

TEST_CASE("an outage ends a match at the room's timeout, however patient the session is") {
  Config config = DiceGame::config();
  config.disconnect_timeout = config.stall_timeout = 10s;
  for (const Duration timeout : {3s, 10s}) {
    Rooms rooms({.timeout = timeout});
    Visitor& guest = rooms.join();
    must(rooms.host()->start_match(everyone(rooms)));
    rooms.play(rooms.host(), config);
    rooms.play(guest, config);
    rooms.run(1s);
    guest.wire.filter = [](ByteVector&) { return false; };
    rooms.run(4s);
    guest.wire.filter = nullptr;
    rooms.run(11s);
    CHECK(rooms.host().session->end_reason().has_value() == (timeout == 3s));
  }
}

TEST_CASE("a guest takes the room's size from the invite, so its match outlives any arrival") {
  Rooms rooms({.max_members = 4});
  rooms.config.max_members = RoomConfig().max_members;
  Visitor& guest = rooms.join();
  must(rooms.host()->start_match(everyone(rooms)));
  rooms.play(rooms.host());
  rooms.play(guest);
  CHECK(rooms.join().is_in());
  CHECK(rooms.join().is_in());
  CHECK(fails_with(rooms.join()->status(), ErrorCode::room_full, "full"));
  rooms.run(6s);
  CHECK(guest.is_in());
  CHECK(guest->members().size() == 4);
  CHECK(!guest.session->end_reason());
  CHECK(guest.session->confirmed_frame() > 360);
}

TEST_CASE("a host that adds every member as a spectator spends no place on itself") {
  Rooms rooms({.max_members = 4});
  const Address opponent = rooms.join()->local_address();
  rooms.join();
  rooms.join();
  Visitor& host = rooms.host();
  must(host->start_match(std::array{host->local_address(), opponent}));
  Config config = DiceGame::config();
  config.max_spectators = 2;
  rooms.play(host, config);
  std::vector<bool> added;
  for (const RoomMember& member : host->members()) {
    added.push_back(static_cast<bool>(host.session->add_spectator(member.address)));
  }
  CHECK(added == std::vector{false, false, true, true});
}

}  // namespace
}  // namespace rollback::test
