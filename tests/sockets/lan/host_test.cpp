#include <array>

#include "tests/sockets/lan/lan_player.hpp"
#include "tests/sockets/lan/virtual_lan.hpp"

namespace rollback::test {
namespace {

struct Party {
  void open() { players[0].room = must(host.open_room(config, players[0].identity)); }

  void run(Duration time) {
    lan.run(time, [&] {
      for (LanPlayer& player : players) {
        player.step();
      }
      if (access && players[0].room) {
        must(host.announce(*players[0].room, "Ada's room", *access));
      }
      browser.poll();
    });
  }

  Result<void> join(std::size_t index, std::string_view invite = {}) {
    Result<Room> room = browser.join(browser.rooms()[0].id, config, players[index].identity,
                                     lan.add_socket(), invite);
    if (!room) {
      return room.error();
    }
    players[index].room = std::move(*room);
    return {};
  }

  VirtualLan lan;
  VirtualLan::Socket& wire = lan.add_socket();
  LanHost host = must(LanHost::create(lan.config(wire), wire.address.port()));
  LanBrowser browser = must(LanBrowser::create(lan.config(lan.ear)));
  RoomConfig config{.max_members = 3, .channel = {.clock = &lan.clock}, .build = "1.2"};
  std::optional<LanAccess> access;
  std::array<LanPlayer, 3> players;
};

TEST_CASE("three machines find a room and play with no server, and learn when its host leaves") {
  Party party;
  party.open();
  party.access = LanAccess::open;
  party.run(200ms);
  REQUIRE(party.browser.rooms().size() == 1);
  CHECK(party.browser.rooms()[0].players == 1);
  CHECK(party.browser.rooms()[0].max_players == 3);
  CHECK(party.browser.rooms()[0].version == "1.2");
  party.config.relays = {lan_address(99)};  // The pins of a game that also plays online.
  must(party.join(1));
  must(party.join(2));
  play_lan_match(party.players, party.lan.clock, [&](Duration time) { party.run(time); });
  CHECK(party.browser.rooms()[0].players == 3);

  party.players[0].room.reset();
  party.host.withdraw();
  party.run(40ms);
  CHECK(party.browser.rooms().empty());
  CHECK(fails_with(party.players[1].room->status(), ErrorCode::room_gone, "host"));
}

TEST_CASE("a LAN host is silent until it announces, and gives out its invite only if it is open") {
  Party party;
  party.open();
  party.run(2s);
  CHECK(party.wire.sent == 0);

  party.access = LanAccess::invite_only;
  party.run(1s);
  REQUIRE(party.browser.rooms().size() == 1);
  CHECK(party.browser.rooms()[0].invite.empty());
  CHECK(to_hex(party.wire.last_sent).find(to_hex(std::as_bytes(std::span("rbinvite", 8)))) ==
        std::string::npos);
  CHECK(fails_with(party.join(1), ErrorCode::invalid_key, "by invite only"));
  const std::string invite = party.players[0].room->invite().export_secret();
  must(party.join(1, invite));
  party.run(2s);
  CHECK(must(party.players[1].room->status()) == RoomState::entered);

  party.access = LanAccess::open;
  party.run(200ms);
  CHECK(party.browser.rooms()[0].invite == invite);
}

TEST_CASE("a LAN host's relay serves no room but its own") {
  Party party;
  RoomConfig config = party.config;
  config.relay = party.wire.address;
  LanPlayer& stranger = party.players[1];
  stranger.room = must(Room::host(config, stranger.identity, party.lan.add_socket()));
  party.run(1s);  // Its requests are waiting before the host makes its own.
  party.open();
  party.run(2s);
  CHECK(must(party.players[0].room->status()) == RoomState::entered);
  CHECK(fails_with(stranger.room->status(), ErrorCode::relay_full, ""));
}

TEST_CASE("a LAN host that waits alone for an hour can still be joined") {
  Party party;
  party.open();
  party.run(1s);
  for (int second = 0; second < 3600; ++second) {
    party.lan.clock.time += 900ms;
    party.run(100ms);
  }
  party.access = LanAccess::open;
  party.run(100ms);
  REQUIRE(party.browser.rooms().size() == 1);
  must(party.join(1));
  party.run(2s);
  CHECK(party.players[0].room->members().size() == 2);
}

TEST_CASE("mistakes in hosting and joining on a LAN are named") {
  Party party;
  const Identity& identity = party.players[0].identity;
  CHECK(fails_with(party.host.open_room({.relay = lan_address(9)}, identity),
                   ErrorCode::invalid_config, "RoomConfig::relay"));
  CHECK(fails_with(party.host.open_room({.max_members = 49}, identity), ErrorCode::invalid_config,
                   "max_members"));
  CHECK(fails_with(party.host.open_room({.outlives_host = true}, identity),
                   ErrorCode::invalid_config, "outlives_host"));
  party.open();
  CHECK(fails_with(party.host.open_room({}, identity), ErrorCode::invalid_state, "one room"));
  const Room other = must(Room::host({.relay = lan_address(9)}, identity, party.lan.add_socket()));
  CHECK(fails_with(party.host.announce(other, "", LanAccess::open), ErrorCode::invalid_argument,
                   "not from this LanHost"));
  CHECK(fails_with(party.browser.join(1, {}, identity, party.wire), ErrorCode::no_such_room,
                   "not announced"));

  LanAnnouncer liar = must(LanAnnouncer::create(party.lan.config(party.lan.add_socket())));
  must(liar.announce({.port = 1, .invite = "nonsense"}));
  party.browser.poll();
  CHECK(fails_with(party.join(1), ErrorCode::invalid_key, "announces a bad invite"));
}

TEST_CASE("a LAN host and a browser report a lack of memory") {
  VirtualLan lan;
  const Identity identity = must(Identity::generate());
  const auto start = [&]() -> Result<void> {
    const Result<LanBrowser> browser = LanBrowser::create(lan.config(lan.ear));
    Result<LanHost> host = browser ? LanHost::create(lan.config(lan.ear)) : browser.error();
    const Result<Room> room = host ? host->open_room({}, identity) : host.error();
    return room ? Result<void>() : room.error();
  };
  for (std::size_t allowed = 0;; ++allowed) {
    const FailingAllocations failing(allowed);
    const Result<void> started = start();
    if (started) {
      CHECK(allowed > 8);
      break;
    }
    REQUIRE(started.error().code() == ErrorCode::out_of_memory);
  }
}

}  // namespace
}  // namespace rollback::test
