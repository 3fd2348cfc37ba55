// Real broadcasts and multicasts, between network namespaces. Time is still virtual.

#include <array>
#include <chrono>
#include <functional>
#include <thread>

#include <rollback/udp_socket.hpp>

#include "tests/sockets/lan/lan_player.hpp"
#include "tests/sockets/lan/namespaces.hpp"
#include "tests/sockets/lan/virtual_lan.hpp"

namespace rollback::test {
namespace {

// A host with an open room, and machines that browse.
struct Networks {
  struct Guest {
    NetworkNamespace machine;
    std::optional<LanBrowser> browser;
    std::optional<UdpSocket> udp;
  };

  Networks() {
    machine.enter();
    host = must(LanHost::create(lan, 7100));
    players[0].room = must(host->open_room(config, players[0].identity));
    for (Guest& guest : guests) {
      guest.machine.enter();
      guest.browser = must(LanBrowser::create(lan));
      guest.udp = must(UdpSocket::bind(0));
    }
  }

  void run(Duration time) {
    for (const Duration end = clock.time + time; clock.time < end; clock.time += 20ms) {
      machine.enter();
      must(host->announce(*players[0].room, name, LanAccess::open));
      for (Guest& guest : guests) {
        guest.machine.enter();
        guest.browser->poll();
      }
      for (LanPlayer& player : players) {
        const AllocationCounter allocations;
        player.step();
        if (allocations.count() != 0) {
          FAIL("a tick allocated");
        }
      }
      std::this_thread::sleep_for(200us);  // The kernel may deliver a little later.
    }
  }

  // Whether the room's address in a guest's list comes to start with `expected`.
  bool sees(std::size_t guest, std::string_view expected) {
    for (int waits = 0; waits < 200; ++waits) {
      run(500ms);
      const std::span<const LanRoom> rooms = guests[guest].browser->rooms();
      REQUIRE(rooms.size() <= 1);
      if ((rooms.empty() ? "nowhere" : rooms[0].address.to_string()).starts_with(expected)) {
        return true;
      }
    }
    return false;
  }

  ManualClock clock;
  LanConfig lan{.game = "duel", .clock = &clock};
  RoomConfig config{.max_members = 3, .channel = {.clock = &clock}};
  std::string name = "Ada's room";
  NetworkNamespace machine;
  std::optional<LanHost> host;
  std::array<Guest, 2> guests;
  std::array<LanPlayer, 3> players;
};

TEST_SUITE("networks" * doctest::skip()) {
  TEST_CASE("an IPv4 network and an IPv6 network play one match with no server") {
    Networks world;
    world.machine.connect(world.guests[0].machine, "wire", "10.1.0", false);
    world.machine.connect(world.guests[1].machine, "wifi", "", true);
    REQUIRE(world.sees(0, "10.1.0.1:7100"));
    REQUIRE(world.sees(1, "[fe80::"));
    for (std::size_t index = 0; index < 2; ++index) {
      Networks::Guest& guest = world.guests[index];
      LanPlayer& player = world.players[index + 1];
      player.room = must(guest.browser->join(guest.browser->rooms()[0].id, world.config,
                                             player.identity, *guest.udp));
    }
    play_lan_match(world.players, world.clock, [&](Duration time) { world.run(time); });
    CHECK(world.guests[1].browser->rooms()[0].players == 3);
  }

  TEST_CASE("a LAN host's invite is enough without a browser") {
    Networks world;
    world.machine.connect(world.guests[0].machine, "wire", "10.1.0", false);
    world.machine.enter();
    LanHost host = must(LanHost::create(world.lan));
    Room room = must(host.open_room(world.config, world.players[2].identity));
    LanPlayer& guest = world.players[1];
    guest.room =
        must(Room::join(world.config, guest.identity,
                        must(Invite::parse(room.invite().export_secret())), *world.guests[0].udp));
    for (int frame = 0; frame < 500 && guest.room->members().empty(); ++frame) {
      room.poll();
      world.run(20ms);
    }
    CHECK(guest.room->members().size() == 2);
  }

  TEST_CASE("a room is listed once, while the networks that carry it come and go") {
    Networks world;
    const NetworkNamespace& guest = world.guests[0].machine;
    const LanBrowser& browser = *world.guests[0].browser;
    world.run(2s);
    CHECK(browser.rooms().empty());
    world.machine.connect(guest, "first", "10.1.0", false);
    REQUIRE(world.sees(0, "10.1.0.1:7100"));
    const std::uint64_t id = browser.rooms()[0].id;

    world.machine.connect(guest, "second", "10.2.0", true);
    world.run(2s);
    const std::uint64_t before = browser.stats().beacons;
    world.run(5s);
    CHECK(browser.stats().beacons - before > 20);  // More than two ways could carry.
    CHECK(world.sees(0, "10.1.0.1:7100"));

    guest.run("ip link delete first");
    CHECK(world.sees(0, "10.2.0.1:7100"));
    world.machine.run("ip address delete 10.2.0.1/24 dev second");
    CHECK(world.sees(0, "[fe80::"));
    guest.run("ip link delete second");
    CHECK(world.sees(0, "nowhere"));
    world.machine.connect(guest, "second", "", true);
    REQUIRE(world.sees(0, "[fe80::"));
    CHECK(browser.rooms()[0].id == id);
    CHECK(world.guests[1].browser->rooms().empty());
  }

  TEST_CASE("a beacon from beyond the machine's own networks is ignored") {
    Networks world;
    const NetworkNamespace& guest = world.guests[0].machine;
    world.machine.connect(guest, "wire", "10.1.0", true);
    world.machine.run("ip address add 10.9.0.1/32 dev wire; ip address add fd00::1/64 dev wire");
    guest.run("ip route add default via 10.1.0.1; ip address add fd00::2/64 dev wire");
    VirtualLan elsewhere;
    LanAnnouncer announcer = must(LanAnnouncer::create(elsewhere.config(elsewhere.ear)));
    must(announcer.announce({.port = 7200}));
    const auto rooms_after = [&](const char* from, const char* to) {
      world.machine.enter();
      UdpSocket sender = must(UdpSocket::bind(must(Address::parse(from))));
      guest.enter();
      for (int repeat = 0; repeat < 20; ++repeat) {
        sender.send_to(must(Address::parse(to)), elsewhere.ear.last_sent);
        std::this_thread::sleep_for(2ms);
        world.guests[0].browser->poll();
      }
      CHECK(sender.stats().sent == 20);
      return world.guests[0].browser->rooms().size();
    };
    CHECK(rooms_after("10.9.0.1:0", "10.1.0.2:29282") == 0);
    CHECK(rooms_after("[fd00::1]:0", "[fd00::2]:29282") == 0);
    CHECK(rooms_after("10.1.0.1:0", "10.1.0.2:29282") == 1);
  }

  TEST_CASE("the command lists a room, beside other browsers, on a machine with no network") {
    Networks world;
    world.name = "<b>\"Ada\"\\";
    world.machine.enter();
    const Words command{ROLLBACK_TOOL, "lan", "--seconds", "1"};
    Process text(command);
    Process json(command + Words{"--json", "--game", "duel"});
    Process other_game(command + Words{"--game", "chess"});
    while (text.is_running() || json.is_running() || other_game.is_running()) {
      world.run(100ms);
      std::this_thread::sleep_for(20ms);
    }
    const std::string invite = world.players[0].room->invite().export_secret();
    CHECK((text.succeeds() && json.succeeds() && other_game.succeeds()));
    CHECK(text.output() ==
          "room: <b>\"Ada\"\\\\\n  game: duel\n  version: \n  players: 1 of 3\n"
          "  address: 127.0.0.1:7100\n  invite: " +
              invite + "\n");
    CHECK(json.output().find(R"("name": "<b>\"Ada\"\\\\", "game": "duel", "version": "", )"
                             R"("players": 1, "max_players": 3, "address": "127.0.0.1:7100", )"
                             R"("invite": ")" +
                             invite + R"("}], "beacons": )") != std::string::npos);
    CHECK(other_game.output().starts_with("No room was heard."));
  }
}

}  // namespace
}  // namespace rollback::test
