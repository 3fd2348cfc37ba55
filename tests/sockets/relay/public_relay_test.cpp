// What a relay needs to be run in public: tickets, fair shares and draining.

#include <algorithm>
#include <string>

#include <doctest/doctest.h>

#include "tests/sockets/relay/relay_world.hpp"

namespace rollback::test {
namespace {

constexpr std::string_view backend_key = "an example key, never to be used";

TEST_CASE("a ticket is as documented") {
  // From Python's hmac module.
  CHECK(must(RelayServer::issue_ticket(backend_key, 42, 1'800'000'000)) ==
        "rbticket1-"
        "00d2496b000000002a00000000000000d8c6d7af45866fa71f84b63ee8b43ef7cc6ccc8348d0b09f697c7121f8"
        "065bd7");
  CHECK(fails_with(RelayServer::issue_ticket("short", 1, 1), ErrorCode::invalid_key, "32 to 256"));
}

TEST_CASE("a relay with a key admits only holders of a true and timely ticket") {
  RelayWorld world({.max_rooms = 2, .max_members = 8, .ticket_key = backend_key});
  const auto refuses = [&](const std::string& ticket, std::string_view words) {
    world.ticket = ticket;
    return fails_with(world.create(5)->status(), ErrorCode::invalid_key, words) &&
           fails_with(world.join()->status(), ErrorCode::invalid_key, words);
  };
  const std::string good = must(RelayServer::issue_ticket(backend_key, 1, 20));
  world.ticket = good + "\r\n";
  RelayClient& host = world.create();
  CHECK(world.join().is_in());
  CHECK(refuses("", "only holders of a ticket"));
  CHECK(refuses(must(RelayServer::issue_ticket(std::string(32, 'x'), 1, 20)), "key"));
  CHECK(refuses(must(RelayServer::issue_ticket(backend_key, 1, 90'000)), "more than a day"));
  // The time, the player, and both ends of the MAC.
  for (const std::size_t digit : {10U, 26U, 42U, 105U}) {
    std::string forged = good;
    forged[digit] = forged[digit] == '0' ? '1' : '0';
    CHECK(refuses(forged, "key"));
  }
  world.run(20s, 1s);
  CHECK(refuses(good, "expired"));
  CHECK(host.is_in());
  CHECK(world.server->stats().members == 2);
  CHECK(world.server->stats().bad_tickets == 16);
}

TEST_CASE("a relay without a key ignores tickets, and a damaged ticket is refused at once") {
  RelayWorld world;
  world.ticket = must(RelayServer::issue_ticket(backend_key, 1, 0));
  CHECK(world.create().is_in());
  NonBlockingSocket& inner = world.add_socket();
  for (const std::string& text : {world.ticket.substr(1), world.ticket + "0", std::string(" "),
                                  world.ticket.substr(0, 105) + "g"}) {
    CHECK(fails_with(RelaySocket::create({.relay = world.relay, .ticket = text}, inner),
                     ErrorCode::invalid_key, "bad ticket"));
  }
  CHECK(fails_with(RelayServer::create({.ticket_key = "short"}, inner), ErrorCode::invalid_key,
                   "length"));
}

TEST_CASE("members that flood another leave every sender its share, and the recipient its speed") {
  RelayWorld world({.max_rooms = 1, .max_members = 16});
  RelayClient& victim = world.create();
  RelayClient& quiet = world.join();
  for (int flooder = 0; flooder < 10; ++flooder) {
    world.join();
  }
  std::size_t most_in_a_step = 0;
  std::ptrdiff_t heard = 0;
  for (int step = 0; step < 200; ++step) {
    for (std::size_t flooder = 2; flooder < world.clients.size(); ++flooder) {
      for (int sent = 0; sent < 60; ++sent) {
        world.clients[flooder]->send_to(RelaySocket::creator(), text_bytes("noise"));
      }
    }
    quiet->send_to(RelaySocket::creator(), text_bytes("input"));
    world.run(10ms);
    heard += std::ranges::count(victim.inbox.texts, "input");
    most_in_a_step = step < 50 ? 0 : std::max(most_in_a_step, victim.inbox.texts.size());
    victim.inbox = {};
  }
  CHECK(heard == 200);
  CHECK(most_in_a_step <= 70);  // Of 601. The rate is 60 a step.
}

TEST_CASE("a relay that drains refuses new rooms, and serves those that are open") {
  RelayWorld world;
  RelayClient& host = world.create();
  world.server->drain();
  CHECK(fails_with(world.create(5)->status(), ErrorCode::relay_full, "about to stop"));
  world.join()->send_to(RelaySocket::creator(), text_bytes("still here"));
  world.run(10ms);
  CHECK(host.inbox.texts == Texts{"still here"});
}

}  // namespace
}  // namespace rollback::test
