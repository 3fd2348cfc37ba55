#include <rollback/relay_server.hpp>
#include <rollback/room.hpp>

#include "tests/sockets/ice/rig.hpp"

namespace rollback::test {
namespace {

// What a game does to move a room of two off the relay.
struct Shortcutter {
  void step() {
    room->poll();
    if (room->members().size() < 2) {
      return;
    }
    const bool hosting = room->members()[0].address == room->local_address();
    const RoomMember& other = room->members()[hosting ? 1 : 0];
    if (!ice) {
      ice = must(IceSocket::create(on_loopback(room->local_address().id())));
      must(ice->add_peer(other.address.id()));
      must(room->set_direct_path(other.address, *ice));
    }
    if (const auto text = ice->local_description(other.address.id()); text && !described) {
      must(room->channel().send(other.address, 0, text_bytes(*text)));
      described = true;
    }
    while (const auto message = room->channel().next_message()) {
      last_message.assign(reinterpret_cast<const char*>(message->bytes.data()),
                          message->bytes.size());
      if (message->channel == 0) {
        must(ice->set_remote_description(other.address.id(), last_message));
      }
    }
    direct = other.direct;
  }

  UdpSocket udp = bind_to("127.0.0.1:0");
  std::optional<Room> room;
  std::optional<IceSocket> ice;
  bool described = false;
  bool direct = false;
  std::string last_message;
};

TEST_CASE("a room carries ICE descriptions, and then needs its relay no more") {
  UdpSocket relay_socket = bind_to("127.0.0.1:0");
  RelayServer relay = must(RelayServer::create({.max_rooms = 1, .max_members = 2}, relay_socket));
  const RoomConfig config{.relay = relay_socket.local_address()};
  Shortcutter host;
  Shortcutter guest;
  host.room = must(Room::host(config, must(Identity::generate()), host.udp));
  REQUIRE(eventually([&] {
    relay.poll();
    host.step();
    return must(host.room->status()) == RoomState::entered;
  }));
  guest.room = must(Room::join(config, must(Identity::generate()), host.room->invite(), guest.udp));
  REQUIRE(eventually([&] {
    relay.poll();
    host.step();
    guest.step();
    return host.direct && guest.direct;
  }));

  must(host.room->channel().send(guest.room->local_address(), 1, text_bytes("hello")));
  CHECK(eventually([&] {
    host.step();
    guest.step();
    return guest.last_message == "hello";
  }));
}

TEST_CASE("with one setting, every pair of members finds a direct path, also after a crash") {
  UdpSocket relay_socket = bind_to("127.0.0.1:0");
  RelayServer relay = must(RelayServer::create({.max_rooms = 1, .max_members = 8}, relay_socket));
  struct Member {
    UdpSocket udp = bind_to("127.0.0.1:0");
    IceSocket ice = must(IceSocket::create(on_loopback(0)));
    Identity identity = must(Identity::generate());
    std::optional<Room> room;
  };
  std::array<Member, 4> members;
  members[3].identity = members[2].identity;
  std::array polled{true, true, true, false};
  const auto enter = [&](Member& member) {
    member.room = must(Room::join({.direct_paths = &member.ice}, member.identity,
                                  members[0].room->invite(), member.udp));
  };
  const auto links_are_direct = [&](std::ptrdiff_t wanted) {
    relay.poll();
    std::ptrdiff_t direct = 0;
    for (std::size_t index = 0; index < members.size(); ++index) {
      if (std::optional<Room>& room = members[index].room; room && polled[index]) {
        room->poll();
        direct += std::ranges::count_if(room->members(), &RoomMember::direct);
      }
    }
    return direct == wanted && must(members[0].room->status()) == RoomState::entered;
  };
  members[0].room = must(Room::host(
      {.relay = relay_socket.local_address(), .max_members = 3, .direct_paths = &members[0].ice},
      members[0].identity, members[0].udp));
  REQUIRE(eventually([&] { return links_are_direct(0); }));
  enter(members[1]);
  enter(members[2]);
  REQUIRE(eventually([&] { return links_are_direct(6); }));
  polled = {true, true, false, true};
  enter(members[3]);
  CHECK(eventually([&] { return links_are_direct(6); }));
}

}  // namespace
}  // namespace rollback::test
