// The relay's guards and limits, with packets built by hand on a simulated network.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "sockets/relay/relay_control.hpp"
#include "sockets/relay/relay_packets.hpp"
#include "src/basics/random.hpp"
#include "tests/sockets/relay/relay_world.hpp"

namespace rollback::test {
namespace {

using detail::relay::Packet;
using detail::relay::Refusal;
using detail::relay::Type;

std::string wire(const Packet& packet) {
  detail::relay::PacketBuffer buffer;
  const Bytes bytes = write_packet(packet, buffer);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Packet request_to(Type type, std::uint64_t token) {
  return {.type = type, .number = 1, .token = token, .room = RelayWorld::room};
}

// A client with no RelaySocket.
struct RawClient {
  explicit RawClient(RelayWorld& its_world) : world(its_world), socket(world.add_socket()) {}

  Texts waiting() {
    Inbox inbox;
    socket.receive(1024, inbox);
    return inbox.texts;
  }

  Texts exchange(const std::string& packet) {
    socket.send_to(world.relay, text_bytes(packet));
    world.server->poll();
    return waiting();
  }

  // The answer, without any payload; of no type if there is none.
  Packet ask(const Packet& packet) {
    const Texts answers = exchange(wire(packet));
    REQUIRE(answers.size() <= 1);
    Packet answer =
        answers.empty() ? Packet{} : detail::relay::read_packet(text_bytes(answers[0])).value();
    answer.payload = {};
    return answer;
  }

  Packet ask_with_cookie(Packet packet) {
    packet.cookie = ask(packet).cookie;
    return ask(packet);
  }

  RelayWorld& world;
  NonBlockingSocket& socket;
};

Packet send_as(const Packet& welcome, std::uint32_t to, std::string_view text) {
  return {.type = Type::send,
          .seat = welcome.seat,
          .number = to,
          .token = welcome.token,
          .payload = text_bytes(text)};
}

TEST_CASE("the relay's packets are as documented") {
  using namespace std::string_literals;
  RelayWorld world;
  RawClient host(world);
  RawClient guest(world);
  const std::string create = "\xA1RLY\1\0\0\0hosttokn_theroom"s;
  const std::string challenge = host.exchange(create + "nocookie").at(0);
  const std::string boot = challenge.substr(1, 3);
  CHECK(challenge.substr(0, 16) == "\xB1" + boot + "\2\0\0\0hosttokn"s);
  CHECK(host.exchange(create + challenge.substr(16)) == Texts{"\xB2\0\0\0\1\0\0\0hosttokn"s});
  const std::string join = "\xA2RLY\1\0\0\0guesttok_theroom"s;
  const std::string cookie = guest.exchange(join + "nocookie").at(0).substr(16);
  CHECK(guest.exchange(join + cookie) == Texts{"\xB2\1\0\0\2\0\0\0guesttok"s});

  CHECK(guest.exchange("\xA4\1\0\0\1\0\0\0guesttokhello"s).empty());
  CHECK(host.waiting() == Texts{"\xB4\0\0\0\2\0\0\0hosttoknhello"s});
  const std::string ping = "\xA3\1\0\0\0\0\0\0guesttoknocookie"s;
  CHECK(guest.exchange(ping) == Texts{"\xB2\1\0\0\2\0\0\0guesttok"s});
  CHECK(guest.exchange("\xA5\0\0\0\0\0\0\0guesttok_theroom"s).empty());
  CHECK(guest.exchange(ping) == Texts{"\xB3" + boot + "\7\0\0\0guesttok"s});
  CHECK(guest.exchange("\xA2RLY\3\0\0\0guesttok of any length"s) ==
        Texts{"\xB3" + boot + "\1\0\0\0guesttok"s});

  world.restart();
  const std::string rejoin = "\xA7RLY\2\0\0\0guesttok_theroom"s;
  const std::string claim = "\7\0\0\0\3\0\0\0\x0F\0\0\0\1"s;
  const std::string fresh = guest.exchange(rejoin + "nocookie" + claim).at(0);
  CHECK(fresh.substr(1, 3) != boot);
  CHECK(guest.exchange(rejoin + fresh.substr(16) + claim) ==
        Texts{"\xB2\0\0\0\7\0\0\0guesttok\3\0\0\0\0"s});
}

TEST_CASE("the relay gives a number back only in a room that its members have reopened") {
  RelayWorld world;
  RawClient client(world);
  std::uint64_t token = 100;
  const auto claims = [&](const detail::relay::Claim& claim) {
    const Packet answer = client.ask_with_cookie({.type = Type::rejoin,
                                                  .number = 2,
                                                  .token = ++token,
                                                  .room = RelayWorld::room,
                                                  .claim = claim});
    return answer.type == Type::welcome && answer.number == claim.number;
  };
  CHECK(!claims({.number = 2, .host = 1}));  // It may not open the room.
  client.ask_with_cookie(request_to(Type::create, 5));
  CHECK(!claims({.number = 2, .host = 1, .may_open = true}));

  world.restart();
  CHECK(claims({.number = 2, .host = 1, .may_open = true}));
  CHECK(!claims({.number = 2, .host = 1, .may_open = true}));
  CHECK(!claims({.number = 3, .host = 3, .may_open = true}));
  CHECK(!claims({.number = 3, .host = 1, .host_timeout = 5, .may_open = true}));
  CHECK(!claims({.number = 3, .host = 1}));  // Its host is not here.
  CHECK(claims({.number = 1, .host = 1, .may_open = true}));
  CHECK(claims({.number = 3, .host = 1}));
  CHECK(client.ask_with_cookie(request_to(Type::join, 6)).number > 1000);

  world.restart();
  CHECK(claims({.number = 1, .host = 1, .host_timeout = 5, .may_open = true}));
  CHECK(!claims({.number = 2, .host = 2, .host_timeout = 5, .may_open = true}));
}

TEST_CASE("the relay keeps nothing for an address until it answers its own, fresh challenge") {
  RelayWorld world;
  RawClient client(world);
  RawClient elsewhere(world);
  Packet create = request_to(Type::create, 5);
  create.cookie = client.ask(create).cookie;
  CHECK(elsewhere.ask(create).type == Type::challenge);
  Packet other_token = create;
  other_token.token = 6;
  CHECK(client.ask(other_token).type == Type::challenge);
  world.run(20s, 1s);
  create.cookie = client.ask(create).cookie;
  CHECK(world.server->stats().challenges == 4);
  CHECK(world.server->stats().rooms + world.server->stats().members == 0);
  world.run(19s, 1s);
  CHECK(client.ask(create).type == Type::welcome);
  // Nor does an unproven address learn that the room exists.
  CHECK(elsewhere.ask(request_to(Type::create, 7)).type == Type::challenge);
}

TEST_CASE("the relay never answers with more than it was sent") {
  RelayWorld world;
  RawClient member(world);
  RawClient stranger(world);
  const Packet welcome = member.ask_with_cookie(request_to(Type::create, 5));
  std::size_t answered = 0;
  for (unsigned type = 0xA0; type <= 0xB5; ++type) {
    for (const std::string& header :
         {wire(send_as(welcome, 1, "")), wire(send_as({}, 1, "")), wire(request_to(Type::join, 6)),
          wire({.type = Type::join, .number = 2}), wire({.type = Type::join, .number = 3})}) {
      for (std::size_t size = 0; size <= 40; ++size) {
        std::string packet = static_cast<char>(type) + header.substr(1);
        packet.resize(size);
        const Texts answers = stranger.exchange(packet);
        REQUIRE(answers.size() <= (type < 0xB0 ? 1U : 0U));
        for (const std::string& answer : answers) {
          CHECK(answer.size() <= size);
          ++answered;
        }
      }
    }
  }
  CHECK(answered > 50);
  CHECK(member.waiting().empty());
}

TEST_CASE("the relay takes rules only from a room's host, and only newer ones") {
  using namespace std::string_literals;
  RelayWorld world;
  RawClient host(world);
  RawClient guest(world);
  const Packet hosting = host.ask_with_cookie(request_to(Type::create, 5));
  const Packet visiting = guest.ask_with_cookie(request_to(Type::join, 6));
  const std::string nobody(5, '\0');
  const auto rules = [](const Packet& welcome, std::uint32_t serial, const std::string& payload) {
    Packet packet = send_as(welcome, serial, payload);
    packet.type = Type::rules;
    return wire(packet);
  };
  CHECK(host.exchange("\xA6\0\0\0\2\0\0\0\5\0\0\0\0\0\0\0\1\0\0\0\0\2\0\0\0"s) ==
        Texts{"\xB5\0\0\0\2\0\0\0\5\0\0\0\0\0\0\0"s});
  CHECK(host.exchange(rules(hosting, 1, nobody)).size() == 1);
  CHECK(guest.exchange(rules(visiting, 3, nobody)).empty());
  guest.exchange(rules(hosting, 3, nobody));  // The token, but not the address.
  for (const std::string& bad : {""s, "\2\0\0\0\0"s, nobody + '\0', std::string(197, '\0')}) {
    CHECK(host.exchange(rules(hosting, 3, bad)).empty());
  }
  CHECK(world.server->stats().members == 2);

  // One origin gets two of a locked room's places, and version 1 a reason that it knows.
  RawClient stranger(world);
  CHECK(stranger.ask_with_cookie(request_to(Type::join, 7)).type == Type::welcome);
  CHECK(stranger.ask_with_cookie(request_to(Type::join, 8)).type == Type::welcome);
  const Packet refusal = stranger.ask_with_cookie(request_to(Type::join, 9));
  CHECK((refusal.type == Type::refusal && Refusal{refusal.number} == Refusal::room_full));

  host.exchange(rules(hosting, 3, nobody));
  CHECK(world.server->stats().members_removed == 1);
}

TEST_CASE("the relay forwards nothing between rooms") {
  RelayWorld world;
  RelayClient& alone = world.create(1);
  RelayClient& host = world.create(2);
  RelayClient& guest = world.join(2);
  for (std::uint64_t number = 1; number <= 3; ++number) {
    alone->send_to(Address::from_id(number), text_bytes("over the wall"));
  }
  guest->send_to(RelaySocket::creator(), text_bytes("within"));
  world.run(20ms);
  CHECK(alone.inbox.texts.empty());
  CHECK(host.inbox.texts == Texts{"within"});
  CHECK(guest.inbox.texts.empty());
  CHECK(world.server->stats().no_recipient == 3);
}

TEST_CASE("without its token, nobody can speak, move or leave as a relay member") {
  RelayWorld world;
  RelayClient& host = world.create();
  RawClient member(world);
  const Packet welcome = member.ask_with_cookie(request_to(Type::join, 5));
  Packet guess = welcome;
  guess.token = 6;
  // These come from the member's own address, as a spoofer's would.
  member.ask(send_as(guess, 1, "forged"));
  member.ask({.type = Type::leave, .token = guess.token, .room = world.room});
  RawClient elsewhere(world);
  CHECK(elsewhere.ask_with_cookie({.type = Type::ping, .seat = guess.seat, .token = guess.token})
            .type == Type::refusal);
  member.ask(send_as(welcome, 1, "real"));
  world.run(10ms);
  CHECK(host.inbox.texts == Texts{"real"});
}

TEST_CASE("a relay member cannot turn its traffic on an address that has not answered") {
  RelayWorld world;
  RelayClient& host = world.create();
  RawClient member(world);
  RawClient bystander(world);
  const Packet welcome = member.ask_with_cookie(request_to(Type::join, 5));
  const Packet ping{.type = Type::ping,
                    .seat = welcome.seat,
                    .token = welcome.token,
                    .cookie = member.ask(request_to(Type::join, 5)).cookie};
  CHECK(bystander.ask(ping).type == Type::challenge);
  CHECK(bystander.ask(send_as(welcome, 1, "from a new address")).type == Type::challenge);
  host->send_to(Address::from_id(2), text_bytes("reply"));
  world.run(10ms);
  CHECK(host.inbox.texts.empty());
  CHECK(bystander.waiting().empty());
  CHECK(member.waiting().size() == 1);
}

TEST_CASE("a relay socket believes only packets from the relay that bear its token") {
  RelayWorld world;
  const Address fake_address = Address::from_id(1);
  NonBlockingSocket& fake = world.add_socket(fake_address);
  NonBlockingSocket& other = world.add_socket();
  const Address at = Address::from_id(2);
  RelaySocket client = must(RelaySocket::create(
      {.relay = fake_address, .clock = &world.network.clock()}, world.add_socket(at)));
  client.poll();
  Inbox requests;
  fake.receive(8, requests);
  const std::uint64_t token = detail::relay::read_packet(text_bytes(requests.texts.at(0)))->token;
  const auto tell = [&](NonBlockingSocket& from, const Packet& packet) {
    from.send_to(at, text_bytes(wire(packet)));
    client.poll();
  };
  const auto other_version = static_cast<std::uint32_t>(Refusal::other_version);
  tell(other, {.type = Type::refusal, .number = other_version, .token = token});
  tell(fake, {.type = Type::refusal, .number = other_version, .token = token + 1});
  tell(fake, {.type = Type::welcome, .number = 2, .token = token + 1});
  tell(fake, {.type = Type::welcome, .number = 1, .token = token});  // A guest is not the creator.
  tell(fake, {.type = Type::forward, .number = 1, .token = token});  // It is not in yet.
  CHECK(must(client.status()) == RoomState::connecting);
  CHECK(client.stats().rejected == 5);
  tell(fake, {.type = Type::refusal, .number = other_version, .token = token});
  CHECK(fails_with(client.status(), ErrorCode::other_version, "version 1"));
}

TEST_CASE("a relay socket sends neither a ticket nor rules to a relay of version 1") {
  RelayWorld world;
  const Address old_address = Address::from_id(1);
  NonBlockingSocket& old = world.add_socket(old_address);
  const Address at = Address::from_id(2);
  const std::string ticket = must(RelayServer::issue_ticket(std::string(32, 'k'), 1, 1));
  RelaySocket client = must(RelaySocket::create(
      {.relay = old_address, .create = true, .clock = &world.network.clock(), .ticket = ticket},
      world.add_socket(at)));
  detail::RelayControl::set_rules(client, {.locked = true});
  for (int step = 0; step < 30; ++step) {
    client.poll();
    Inbox requests;
    old.receive(8, requests);
    for (const std::string& request : requests.texts) {
      const Packet asked = detail::relay::read_packet(text_bytes(request)).value();
      CHECK((asked.type == Type::ping || (asked.number == 1 && request.size() == 32)));
      const Packet challenge{.type = Type::challenge, .token = asked.token, .cookie = 9};
      const Packet welcome{.type = Type::welcome, .number = 1, .token = asked.token};
      old.send_to(at, text_bytes(wire(step == 0 ? challenge : welcome)));
    }
    world.run(100ms);
  }
  CHECK(must(client.status()) == RoomState::entered);
}

TEST_CASE("the relay caps rooms and members") {
  RelayWorld world({.max_rooms = 2, .max_members = 50}, {.max_queued = 128});
  world.create(1);
  for (int guest = 1; guest < 48; ++guest) {
    world.add(false, 1);
  }
  world.run(50ms);
  CHECK(world.server->stats().members == 48);
  CHECK(fails_with(world.join(1)->status(), ErrorCode::room_full, "room is full"));
  CHECK(world.create(2).is_in());
  CHECK(fails_with(world.create(3)->status(), ErrorCode::relay_full, "relay is full"));
  CHECK(world.join(2).is_in());
  CHECK(fails_with(world.join(2)->status(), ErrorCode::relay_full, "relay is full"));
}

TEST_CASE("the relay caps what one IPv4 address or IPv6 /64 can take") {
  for (const auto& [same, other] : {std::pair{"198.51.100.1:", "198.51.100.2:1"},
                                    std::pair{"[2001:db8:0:1::#]:", "[2001:db8:0:2::1]:1"}}) {
    RelayWorld world({.max_rooms = 8, .max_members = 8, .rooms_per_ip = 1, .members_per_ip = 2});
    auto at_same_ip = [pattern = std::string(same), count = '0']() mutable {
      std::string text = pattern + ++count;
      std::ranges::replace(text, '#', count);
      return endpoint(text);
    };
    const auto capped = [](RelayClient& client) {
      return fails_with(client->status(), ErrorCode::relay_full, "from this IP");
    };
    RelayClient& host = world.create(1, at_same_ip());
    CHECK(capped(world.create(2, at_same_ip())));
    RelayClient& guest = world.join(1, at_same_ip());
    CHECK(capped(world.join(1, at_same_ip())));
    RelayClient& outsider = world.join(1, endpoint(other));
    REQUIRE(outsider.is_in());

    // A new port is no new member, but a move from elsewhere is.
    guest.nat.outside = &world.add_socket(at_same_ip());
    outsider.nat.outside = &world.add_socket(at_same_ip());
    world.run(1100ms);
    CHECK(guest->stats().address_changes == 1);
    CHECK(capped(outsider));

    // The room counts for as long as anyone is in it.
    host.socket.reset();
    CHECK(capped(world.create(2, at_same_ip())));
    guest.socket.reset();
    outsider.socket.reset();
    CHECK(world.create(2, at_same_ip()).is_in());
  }
}

TEST_CASE("the relay caps each member's rate, above what a full mesh or a transfer needs") {
  // What arrives in two seconds, if `count` datagrams of `size` are sent every 10 ms.
  const auto arrivals = [](int count, std::size_t size) {
    RelayWorld world;
    RelayClient& host = world.create();
    RelayClient& sender = world.join();
    RelayClient& quiet = world.join();
    const std::string datagram(size, 'x');
    for (int step = 0; step < 200; ++step) {
      for (int sent = 0; sent < count; ++sent) {
        sender->send_to(RelaySocket::creator(), text_bytes(datagram));
      }
      quiet->send_to(sender->local_address(), text_bytes("unharmed"));
      world.run(10ms);
      host.inbox = {};
    }
    CHECK(sender.inbox.texts.size() == 200);
    CHECK(sender.is_in());
    return host->stats().received;
  };
  // Two datagrams a frame to each of 15 players and 32 spectators are 5,640 a second.
  CHECK(arrivals(57, 100) == 200 * 57);
  CHECK(arrivals(18, 1184) == 200 * 18);  // 2.1 MB/s.
  // The rate for 1.99 s, and a quarter of a second's burst.
  CHECK(static_cast<double>(arrivals(100, 10)) == doctest::Approx(6000 * 2.24).epsilon(0.001));
  CHECK(static_cast<double>(arrivals(50, 1184)) ==
        doctest::Approx(4e6 / 1200 * 2.24).epsilon(0.001));
}

TEST_CASE("the relay expires silent members and idle rooms") {
  RelayWorld world({.max_rooms = 2, .max_members = 8, .room_timeout = 100});
  RelayClient& host = world.create();
  RelayClient& guest = world.join();
  RelayClient& frozen = world.join();
  RelayClient& idle = world.create(2);
  frozen.paused = true;
  world.run(29s, 100ms);
  CHECK(world.server->stats().members == 4);
  world.run(2s, 100ms);
  CHECK(world.server->stats().members == 3);
  frozen.paused = false;
  guest->send_to(RelaySocket::creator(), text_bytes("busy"));
  world.run(68s, 100ms);
  CHECK(fails_with(frozen->status(), ErrorCode::room_gone, "silent"));
  CHECK(idle.is_in());
  world.run(3s, 100ms);
  CHECK(fails_with(idle->status(), ErrorCode::room_gone, "idle"));
  CHECK(host.is_in());
  world.run(31s, 100ms);
  CHECK(world.server->stats().rooms + world.server->stats().members == 0);
}

TEST_CASE("the relay's tables agree with a plain count as rooms come and go") {
  RelayWorld world({.max_rooms = 7, .max_members = 7});
  std::vector<RawClient> clients;
  clients.reserve(12);
  while (clients.size() < 12) {
    clients.emplace_back(world);
  }
  std::vector<std::optional<std::uint64_t>> rooms(clients.size());
  detail::Random random(1);
  std::size_t open = 0;
  for (int step = 0; step < 3000; ++step) {
    const auto index = static_cast<std::size_t>(random.next() % clients.size());
    Packet request = request_to(Type::create, index);
    if (rooms[index]) {
      clients[index].ask({.type = Type::leave, .token = index, .room = *rooms[index]});
      rooms[index].reset();
      --open;
    } else {
      request.room = random.next() % 16;
      const bool allowed = open < 7 && std::ranges::count(rooms, std::optional(request.room)) == 0;
      REQUIRE((clients[index].ask_with_cookie(request).type == Type::welcome) == allowed);
      if (allowed) {
        rooms[index] = request.room;
        ++open;
      }
    }
    REQUIRE(world.server->stats().rooms == open);
  }
}

}  // namespace
}  // namespace rollback::test
