// RelaySocket against a relay that behaves.

#include <set>
#include <string>

#include <doctest/doctest.h>

#include <rollback/socket_check.hpp>

#include "tests/sockets/relay/relay_world.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/seeds.hpp"

namespace rollback::test {
namespace {

TEST_CASE("members of a room reach each other by number") {
  RelayWorld world;
  RelayClient& host = world.add(true);
  CHECK(must(host->status()) == RoomState::connecting);
  CHECK(host->local_address() == Address());
  host->send_to(Address::from_id(2), text_bytes("early"));
  CHECK(host->stats().not_in_room == 1);
  world.settle(host);
  RelayClient& second = world.join();
  RelayClient& third = world.join();
  CHECK(host->local_address() == RelaySocket::creator());

  const std::string largest(1184, 'x');
  CHECK(host->max_datagram_size(third->local_address()) == largest.size());
  host->send_to(third->local_address(), text_bytes(largest));
  host->send_to(third->local_address(), text_bytes(largest + "x"));
  second->send_to(third->local_address(), {});
  for (const Address& nobody : {Address(), world.relay, Address::from_id((1ULL << 32U) + 3)}) {
    host->send_to(nobody, text_bytes("lost"));
  }
  world.run(20ms);
  CHECK(third.inbox.texts == Texts{largest, ""});
  CHECK(third.inbox.senders == std::vector{RelaySocket::creator(), second->local_address()});
  CHECK(second.inbox.texts.empty());
  CHECK(host->stats().oversize == 1);
  CHECK(host->stats().bad_addresses == 3);
  CHECK(world.server->stats().forwarded_bytes == 1200 + RelaySocket::overhead);

  third->send_to(RelaySocket::creator(), text_bytes("unread"));
  world.server->poll();
  host->poll();
  CHECK(host->stats().unread == 1);
}

TEST_CASE("RelaySocket passes the conformance check") {
  RelayWorld world;
  SocketProbe probe(world.add_socket());
  RelaySocket a = must(RelaySocket::create(
      {.relay = world.relay, .room = world.room, .clock = &world.network.clock()}, probe));
  RelayClient& b = world.create();
  while (must(a.status()) == RoomState::connecting) {
    a.poll();
    world.run(10ms);
  }
  b.paused = true;
  must(check_socket(a, *b.socket, b->local_address(),
                    {.wait = [&] { world.run(1ms, 1ms); }, .probe = &probe}));
  CHECK(b->stats().received > 0);
}

TEST_CASE("a relay socket refuses a bad configuration, and reports a lack of memory") {
  RelayWorld world;
  NonBlockingSocket& inner = world.add_socket();
  const auto refused = [&](const RelayConfig& config, std::string_view words) {
    return fails_with(RelaySocket::create(config, inner), ErrorCode::invalid_config, words);
  };
  CHECK(refused({.relay = {}}, "relay is not set"));
  CHECK(refused({.relay = endpoint("192.0.2.1:0")}, "port"));
  CHECK(refused({.relay = world.relay, .timeout = 0s}, "timeout"));
  CHECK(refused({.relay = world.relay, .timeout = Duration::max()}, "timeout"));
  CHECK(fails_with(RelayServer::create({.room_size = 49}, inner), ErrorCode::invalid_config,
                   "room_size is 49; it must be from 2 to 48"));
  for (std::size_t allowed = 0; allowed < 7; ++allowed) {
    const FailingAllocations failing(allowed);
    CHECK(fails_with(RelayServer::create({}, inner), ErrorCode::out_of_memory, "4096 rooms"));
  }
  const FailingAllocations failing(0);
  CHECK(fails_with(RelaySocket::create({.relay = world.relay}, inner), ErrorCode::out_of_memory,
                   "relay"));
}

TEST_CASE("a relay socket says why it cannot enter") {
  RelayWorld world;
  CHECK(fails_with(world.join()->status(), ErrorCode::no_such_room, "no such room"));
  CHECK(world.create().is_in());
  CHECK(fails_with(world.create()->status(), ErrorCode::room_exists, "already"));

  world.server.reset();
  RelayClient& late = world.add(false);
  world.run(10s);
  CHECK(late->status());
  world.run(20ms);
  CHECK(fails_with(late->status(), ErrorCode::no_answer, "no answer from the relay for 10000 ms"));
}

TEST_CASE("members learn that the relay has restarted or stopped") {
  RelayWorld world;
  RelayClient& host = world.create();
  RelayClient& guest = world.join();
  SUBCASE("restarted") {
    world.restart();
    RelayClient& heir = world.create();  // It has the same room, seat and number.
    guest->send_to(RelaySocket::creator(), text_bytes("for the old host"));
    host->send_to(Address::from_id(2), text_bytes("from the old host"));
    world.run(1100ms);
    CHECK(fails_with(host->status(), ErrorCode::room_gone, "restarted"));
    CHECK(fails_with(guest->status(), ErrorCode::room_gone, "restarted"));
    host.socket.reset();
    world.run(2s);
    CHECK(heir.is_in());
    CHECK(heir.inbox.texts.empty());
  }
  SUBCASE("stopped") {
    world.server.reset();
    world.run(9s);
    CHECK(host.is_in());
    world.run(2100ms);
    CHECK(fails_with(host->status(), ErrorCode::no_answer, "silent"));
  }
}

TEST_CASE("a game's own pause is not taken for the relay's silence") {
  RelayWorld world;
  RelayClient& host = world.create();
  host.nat.muted = true;
  world.run(1500ms);
  host.paused = true;
  world.run(20s, 1s);
  host.paused = host.nat.muted = false;
  world.run(15s, 100ms);
  CHECK(host.is_in());
}

TEST_CASE("on a bad link everyone gets in once, and stays") {
  for (std::uint64_t seed = 1; seed <= seeds(10); ++seed) {
    CAPTURE(seed);
    RelayWorld world(
        {.max_rooms = 1, .max_members = 8},
        {.seed = seed,
         .conditions = {.delay = 150ms, .jitter = 140ms, .loss = 0.3, .duplication = 0.3},
         .max_queued = 64});
    world.create();
    for (int guest = 0; guest < 7; ++guest) {
      world.add(false);
    }
    world.run(45s, 50ms);
    std::set<std::uint64_t> numbers;
    for (RelayClient& client : world.clients) {
      CHECK(client.is_in());
      numbers.insert(client->local_address().id());
    }
    CHECK(numbers == std::set<std::uint64_t>{1, 2, 3, 4, 5, 6, 7, 8});
    CHECK(world.server->stats().members_admitted == 8);
  }
}

TEST_CASE("a member that only listens follows its new address within a keepalive") {
  RelayWorld world;
  RelayClient& host = world.create();
  RelayClient& listener = world.join();
  listener.nat.outside = &world.add_socket();
  world.run(1100ms);
  host->send_to(listener->local_address(), text_bytes("found"));
  world.run(10ms);
  CHECK(listener.inbox.texts == Texts{"found"});
}

TEST_CASE("a goodbye frees the place at once, and its number is never used again") {
  RelayWorld world({.max_rooms = 1, .max_members = 8, .room_size = 3});
  RelayClient& host = world.create();
  RelayClient& stays = world.join();
  RelayClient& leaves = world.join();
  RelaySocket moved = std::move(*leaves.socket);
  leaves.socket.reset();
  CHECK(fails_with(world.join()->status(), ErrorCode::room_full, "full"));
  {
    const RelaySocket destroyed = std::move(moved);
  }

  RelayClient& hasty = world.add(false);
  world.run(20ms);
  world.server->poll();
  REQUIRE(world.server->stats().members == 3);
  REQUIRE_FALSE(hasty.is_in());
  hasty.socket.reset();

  RelayClient& last = world.join();
  CHECK(last->local_address() == Address::from_id(5));

  // Without its creator the room carries on, but is closed to newcomers.
  host.socket.reset();
  CHECK(fails_with(world.join()->status(), ErrorCode::no_such_room, "creator left"));
  last->send_to(stays->local_address(), text_bytes("still here"));
  world.run(10ms);
  CHECK(stays.inbox.texts == Texts{"still here"});
  stays.socket.reset();
  last.socket.reset();
  CHECK(world.create().is_in());
}

}  // namespace
}  // namespace rollback::test
