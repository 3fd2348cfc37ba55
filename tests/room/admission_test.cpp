#include "src/room/admission.hpp"

#include <rollback/socket_check.hpp>

#include "sockets/channel/control_stream.hpp"
#include "src/crypto/key_text.hpp"
#include "src/room/host_card.hpp"
#include "src/room/room_messages.hpp"
#include "tests/room/rooms.hpp"
#include "tests/support/pasted.hpp"

namespace rollback::test {
namespace {

// The room's size, its relay, the fingerprint of the host's key and the secret.
ByteVector invite_bytes(Room& room) {
  return from_hex(room.invite().export_secret().substr(10, 108));
}

TEST_CASE("an invite survives printing, and a damaged one is refused with the cause") {
  Rooms rooms;
  std::string text = rooms.host()->invite().export_secret();
  CHECK(text.size() == 126);
  for (const std::string& pasted : as_pasted_or_wrapped(text)) {
    CHECK(must(Invite::parse(pasted)).export_secret() == text);
  }
  CHECK((must(Invite::parse(text)).host() == rooms.host().identity.public_key()));
  CHECK((must(Invite::parse(text)).host() != must(Identity::generate()).public_key()));
  CHECK(fails_with(must(Identity::generate()).pair_key(must(Invite::parse(text)).host()),
                   ErrorCode::invalid_key, "fingerprint"));
  CHECK(fails_with(Invite::parse("rbinvite3" + text.substr(9)), ErrorCode::invalid_key, "newer"));
  CHECK(fails_with(PairKey::parse(text), ErrorCode::invalid_key, "this is a room invite"));
  CHECK(fails_with(Invite::parse(text.substr(0, 100)), ErrorCode::invalid_key, "wrong length"));
  text[50] = text[50] == '0' ? '1' : '0';
  CHECK(fails_with(Invite::parse(text), ErrorCode::invalid_key, "typo"));
}

TEST_CASE("an invite is as documented") {
  const Invite invite =
      must(Invite::parse("rbinvite2-4800000000000000000000ffffcb0071074c1df9bdb6320e9f46ce87a3bd"
                         "524a28055366f94f0102030405060708090a0b0c0d0e0f1046268b1e"));
  CHECK(invite.relay().to_string() == "203.0.113.7:7500");
  CHECK((invite.host() ==
         must(PublicKey::parse(
             "rbpublic1-509df9f2bd0d04781cf017c5fde901caa3e5942998f9aa802db5a96ff7dc"
             "1f54bd57e4151f7109a0131f8ad34dc98da5dd5d7952a6eec28e469e89d42c922327fc784150"))));
  CHECK(detail::terms_of(invite).room == 0x4B1C35C98E04A106);
  CHECK(detail::terms_of(invite).max_members == 8);
  CHECK(detail::terms_of(invite).outlives_host);
}

TEST_CASE("an invite names any relay within 127 characters") {
  RelayWorld world;
  for (const char* relay : {"203.0.113.200:65535", "[2001:db8:1234:5678:9abc:def0:ffff:4321]:65535",
                            "id:18446744073709551615"}) {
    const Room room = must(Room::host({.relay = endpoint(relay), .max_members = 48},
                                      must(Identity::generate()), world.add_socket()));
    const std::string text = room.invite().export_secret();
    CHECK(text.size() < 128);
    CHECK(must(Invite::parse(text)).relay().to_string() == relay);
  }
}

TEST_CASE("a game that pins its relays sends nothing to another that an invite names") {
  Rooms rooms;
  Visitor& guest = rooms.add();
  const Invite invite = must(Invite::parse(rooms.invite));
  CHECK(fails_with(
      Room::join({.relays = {endpoint("192.0.2.9:7500")}}, guest.identity, invite, guest.wire),
      ErrorCode::invalid_address, "names the relay 192.0.2.1:7500"));
  CHECK(guest.wire.sent.empty());
  CHECK(fails_with(
      Room::host({.relays = std::vector(9, rooms.world.relay)}, guest.identity, guest.wire),
      ErrorCode::invalid_config, "RoomConfig::relays"));
  guest.room = must(Room::join({.channel = rooms.config.channel, .relays = {rooms.world.relay}},
                               guest.identity, invite, guest.wire));
  CHECK(rooms.settle(guest).is_in());
  CHECK(guest->invite().host().to_string() == rooms.host().identity.public_key().to_string());
}

TEST_CASE("a guest with another build is refused, and both sides read the other's") {
  Rooms rooms({.build = "1.4.2"});
  rooms.config.build = "1.5 beta";
  CHECK(fails_with(rooms.join()->status(), ErrorCode::other_version,
                   R"(the host has build "1.4.2" of the game, and this machine has "1.5 beta")"));
  CHECK(fails_with(Result<void>(rooms.host()->next_refusal().value()), ErrorCode::other_version,
                   "1.5 beta"));
  CHECK(!rooms.host()->next_refusal());
  rooms.config.build = "1.4.2";
  CHECK(rooms.join().is_in());
  for (const std::string& bad : {std::string(65, 'a'), std::string("1\x1b[2J")}) {
    CHECK(fails_with(Room::host({.relay = rooms.world.relay, .build = bad}, rooms.host().identity,
                                rooms.add().wire),
                     ErrorCode::invalid_config, "RoomConfig::build"));
  }
}

TEST_CASE("a second machine with a member's identity is told so, and the first plays on") {
  Rooms rooms({.max_members = 4, .outlives_host = true}, {.delay = 40ms, .loss = 0.05});
  Visitor& first = rooms.join();
  rooms.play_match(2);
  for (const Visitor* original : {&first, &rooms.host()}) {
    Visitor& twin = rooms.add();
    twin.identity = original->identity;
    CHECK(fails_with(rooms.join(twin)->status(), ErrorCode::invalid_key, "the same identity"));
  }
  CHECK(fails_with(Result<void>(rooms.host()->next_refusal().value()), ErrorCode::invalid_key,
                   "identity"));
  rooms.run(1s);
  CHECK(first.is_in());
  CHECK(must(rooms.host()->channel().peer_stats(first->local_address())).restarts == 0);
  CHECK(first.session->confirmed_frame() > 180);
}

TEST_CASE("a guest that cannot hold the invite's room is refused at once, with the cause") {
  Rooms rooms({.max_members = 5});
  Visitor& guest = rooms.add();
  const auto join = [&] {
    return Room::join(rooms.config, guest.identity, rooms.host()->invite(), guest.wire);
  };
  rooms.config.max_members = 4;
  CHECK(fails_with(join(), ErrorCode::invalid_config, "of 5, but RoomConfig::max_members is 4"));
  rooms.config.max_members = 49;
  CHECK(fails_with(join(), ErrorCode::invalid_config, "RoomConfig::max_members"));
  rooms.config.max_members = 48;
  CHECK(join());
  const FailingAllocations shortage(20);  // Enough for all but the channels.
  CHECK(fails_with(join(), ErrorCode::out_of_memory, "a room of 5"));
}

TEST_CASE("an invite whose room size was changed admits nobody") {
  Rooms rooms({.max_members = 4, .timeout = 2s});
  ByteVector bytes = invite_bytes(*rooms.host().room);
  const auto with_size = [&](std::uint8_t size) {
    bytes[0] = std::byte{size};
    return Invite::parse(write_key_text(detail::KeyKind::invite, bytes));
  };
  CHECK(fails_with(with_size(1), ErrorCode::invalid_key, "size"));
  CHECK(fails_with(with_size(49), ErrorCode::invalid_key, "size"));
  Visitor& guest = rooms.add();
  guest.room = must(Room::join(rooms.config, guest.identity, must(with_size(2)), guest.wire));
  CHECK(fails_with(rooms.settle(guest)->status(), ErrorCode::no_such_room, "no such room"));
}

TEST_CASE("guests get the same roster, and reach the host and each other") {
  Rooms rooms({.max_members = 4}, {.delay = 30ms, .loss = 0.1, .duplication = 0.1});
  for (int guests = 0; guests < 3; ++guests) {
    REQUIRE(rooms.join().is_in());
  }
  rooms.run(3s);
  for (Visitor& visitor : rooms.visitors) {
    REQUIRE(visitor->members().size() == 4);
    for (std::size_t index = 0; index < 4; ++index) {
      const RoomMember& member = visitor->members()[index];
      CHECK((member.key == rooms.visitors[index].identity.public_key()));
      CHECK((member.address == rooms.visitors[index]->local_address()));
      if (member.address != visitor->local_address()) {
        must(visitor->channel().send(member.address, 1, visitor.identity.public_key().bytes()));
      }
    }
  }
  rooms.run(3s);
  for (Visitor& visitor : rooms.visitors) {
    int messages = 0;
    for (; const auto message = visitor->channel().next_message(); ++messages) {
      const auto sender =
          std::ranges::find(visitor->members(), message->from, &RoomMember::address);
      CHECK(std::ranges::equal(sender->key.bytes(), message->bytes));
    }
    CHECK(messages == 3);
  }
}

TEST_CASE("the relay sees no secret, key, setting or message") {
  Rooms rooms({.max_members = 3});
  Visitor& guest = rooms.join();
  rooms.join();
  const Bytes words = text_bytes("the runner, on the bridge");
  must(guest->channel().send(rooms.host()->local_address(), 0, words));
  must(rooms.host()->start_match(std::array{guest->local_address()}, words));
  rooms.run(1s);
  REQUIRE(rooms.host()->channel().next_message());
  const MatchStart start = *guest->next_match();
  CHECK(std::ranges::equal(start.settings, words));

  std::string seen;
  for (const Visitor& visitor : rooms.visitors) {
    seen += visitor.wire.sent;
  }
  const ByteVector invite = invite_bytes(*guest.room);
  const auto saw = [&](Bytes bytes) { return seen.find(to_hex(bytes)) != std::string::npos; };
  CHECK(saw(bytes_of(detail::terms_of(guest->invite()).room)));
  CHECK(!saw(Bytes(invite).subspan(19, 8)));
  CHECK(!saw(Bytes(invite).last(8)));
  CHECK(!saw(words.first(8)));
  CHECK(!saw(bytes_of(start.seed)));
  for (const Visitor& visitor : rooms.visitors) {
    CHECK(!saw(visitor.identity.public_key().bytes().first(8)));
  }
}

TEST_CASE("knowing the room admits nobody without the secret, or to a false host") {
  Rooms rooms;
  const Invite invite = must(Invite::parse(rooms.invite));
  const Identity stranger = must(Identity::generate());
  const Invite other = detail::InviteAccess::generate(rooms.config, invite.host());
  RelayClient& client = rooms.world.join(detail::terms_of(invite).room);
  client->send_to(RelaySocket::creator(), detail::make_inquiry(other));
  client->send_to(
      RelaySocket::creator(),
      detail::make_knock(other, rooms.host().identity.public_key(), {stranger.public_key(), {}})
          ->bytes());
  rooms.run(1s);
  CHECK(client->stats().received == 0);
  client->send_to(RelaySocket::creator(), detail::make_inquiry(invite));
  rooms.run(1s);
  CHECK(client->stats().received == 1);

  // Whoever has the invite can seal a card, but not sign it for the founder.
  const detail::Secret secret = detail::random_secret();
  const auto is_believed = [&](const detail::Charter& charter, const PublicKey& host) {
    return detail::open_card(invite, seal_card(invite, {charter, host, {}}, secret)).has_value();
  };
  const PublicKey& founder = rooms.host().identity.public_key();
  detail::Charter forged = make_charter(invite, stranger, secret);
  CHECK(!is_believed(forged, stranger.public_key()));
  forged.founder = founder;
  CHECK(!is_believed(forged, founder));
  CHECK(
      !is_believed(make_charter(invite, rooms.host().identity, detail::random_secret()), founder));
  CHECK(!is_believed(make_charter(invite, rooms.host().identity, secret), stranger.public_key()));
  CHECK(is_believed(make_charter(invite, rooms.host().identity, secret), founder));
}

TEST_CASE("a relay that alters a knock or a refusal only delays the guest") {
  Rooms rooms;
  must(rooms.host()->set_locked(true));
  std::size_t altered = 0;
  const auto alter = [&](ByteVector& packet) {
    const Bytes payload = Bytes(packet).subspan(std::min(packet.size(), RelaySocket::overhead));
    const bool admission =
        packet[0] == std::byte{0xA4} && !payload.empty() && payload[0] >= detail::verdict_type;
    if (admission && altered < 40) {
      packet[RelaySocket::overhead + 1 + (altered++ * 7 % (payload.size() - 1))] ^= std::byte{1};
    }
    return true;
  };
  Visitor& guest = rooms.add();
  guest.wire.filter = alter;
  CHECK(fails_with(rooms.join(guest)->status(), ErrorCode::room_full, "locked"));
  CHECK(std::exchange(altered, 0) == 40);
  rooms.host().wire.filter = alter;
  CHECK(fails_with(rooms.join()->status(), ErrorCode::room_full, "locked"));
  CHECK(altered == 40);
  guest.wire.filter = rooms.host().wire.filter = nullptr;
}

TEST_CASE("a guest learns why it is not in the room") {
  Rooms rooms({.timeout = 3s});
  Visitor& guest = rooms.join();
  SUBCASE("full") {
    CHECK(fails_with(rooms.join()->status(), ErrorCode::room_full, "full"));
    guest.room.reset();
    rooms.run(200ms);
    CHECK(rooms.join().is_in());
  }
  SUBCASE("removed") {
    must(rooms.host()->remove_member(guest->local_address()));
    rooms.run(200ms);
    CHECK(fails_with(guest->status(), ErrorCode::room_gone, "removed"));
    CHECK(rooms.host()->members().size() == 1);
  }
  SUBCASE("the host left") {
    rooms.host().room.reset();
    rooms.run(200ms);
    CHECK(fails_with(guest->status(), ErrorCode::room_gone, "left"));
  }
  SUBCASE("the host vanished") {
    rooms.host().crash();
    rooms.run(3200ms);
    CHECK(fails_with(guest->status(), ErrorCode::no_answer, "the host"));
  }
  SUBCASE("the relay restarted, and is about to stop") {
    rooms.world.restart();
    rooms.world.server->drain();
    rooms.run(2500ms);
    CHECK(fails_with(guest->status(), ErrorCode::room_gone, "relay restarted"));
  }
  SUBCASE("other channels") {
    guest.crash();
    rooms.run(3200ms);
    CHECK(rooms.host()->members().size() == 1);
    rooms.config.channel.channels = {1};
    CHECK(fails_with(rooms.join()->status(), ErrorCode::invalid_config, "channels[0]"));
    CHECK(rooms.host()->members().size() == 1);
  }
}

TEST_CASE("a guest refuses a roster that is too long, repeats a member or lacks one") {
  for (const auto& listed :
       std::vector<std::vector<std::size_t>>{{0, 1, 2, 3}, {0, 1, 1}, {0, 2}, {1, 0}}) {
    Rooms rooms({.max_members = 3});
    Visitor& guest = rooms.join();
    rooms.add();
    rooms.add();
    detail::RosterMessage roster;
    for (const std::size_t index : listed) {
      std::ranges::copy(rooms.visitors[index].identity.public_key().bytes(),
                        roster.entries[roster.count++].key.begin());
    }
    ByteVector buffer(detail::max_room_message_size);
    must(detail::control_of(rooms.host()->channel())
             .send(guest->local_address(), write_room_message(roster, buffer), Delivery::reliable));
    rooms.run(200ms);
    CHECK((listed.size() == 4 ? fails_with(guest->status(), ErrorCode::invalid_config, "4 members")
                              : fails_with(guest->status(), ErrorCode::invalid_key, "roster")));
  }
}

TEST_CASE("a guest's last message outlives its leaving") {
  Rooms rooms;
  Visitor& guest = rooms.join();
  must(guest->channel().send(rooms.host()->local_address(), 0, text_bytes("no rematch")));
  guest.room.reset();
  rooms.run(1s);
  CHECK(rooms.host()->members().size() == 1);
  CHECK(rooms.host()->channel().next_message());
}

TEST_CASE("a guest that has failed is no member, although it still polls") {
  Rooms rooms({.max_members = 3});
  rooms.join();
  rooms.config.timeout = 1s;
  Visitor& impatient = rooms.join();
  rooms.host().paused = true;
  rooms.run(1500ms);
  rooms.host().paused = false;
  rooms.run(1s);
  CHECK(fails_with(impatient->status(), ErrorCode::no_answer, "the host"));
  CHECK(rooms.host()->members().size() == 2);
}

TEST_CASE("locking a room shuts out a guest that has only knocked") {
  Rooms rooms;
  Visitor& guest = rooms.add();
  guest.wire.filter = [](ByteVector& packet) {
    return packet.size() != RelaySocket::overhead + 100;
  };
  guest.room = must(Room::join(rooms.config, guest.identity, rooms.host()->invite(), guest.wire));
  rooms.run(1s);
  must(rooms.host()->set_locked(true));
  guest.wire.filter = nullptr;
  CHECK(fails_with(rooms.settle(guest)->status(), ErrorCode::room_full, "locked"));
}

TEST_CASE("two guests that restart together find each other again") {
  Rooms rooms({.max_members = 4});
  Visitor& one = rooms.join();
  Visitor& other = rooms.join();
  one.crash();
  other.crash();
  rooms.join();
  rooms.join(one);  // Its roster has the old number of the other.
  rooms.join(other);
  rooms.run(2s);
  CHECK(must(one->channel().peer_stats(other->local_address())).connected);
}

TEST_CASE("misuse of a room is an error that names it") {
  Rooms rooms;
  Visitor& host = rooms.host();
  Visitor& guest = rooms.join();
  const std::array slots{host->local_address(), Address::from_id(5)};
  CHECK(fails_with(guest->start_match(slots), ErrorCode::invalid_state, "only the host"));
  CHECK(fails_with(guest->set_locked(true), ErrorCode::invalid_state, "only the host"));
  CHECK(fails_with(host->start_match(slots), ErrorCode::invalid_address, "slot 1"));
  CHECK(fails_with(host->start_match({}), ErrorCode::invalid_argument, "slots"));
  CHECK(
      fails_with(host->start_match(slots, ByteVector(8193)), ErrorCode::invalid_argument, "8192"));
  CHECK(fails_with(host->remove_member(slots[0]), ErrorCode::invalid_address, "no guest"));
  CHECK(fails_with(host->set_direct_path(slots[0], host.wire), ErrorCode::invalid_address, "own"));
  CHECK(
      fails_with(host->set_direct_path(slots[1], host.wire), ErrorCode::invalid_address, "member"));
  CHECK(fails_with(Room::join(rooms.config, host.identity, host->invite(), host.wire),
                   ErrorCode::invalid_key, "our own"));
  CHECK(fails_with(Room::host({}, host.identity, host.wire), ErrorCode::invalid_config, "relay"));
  CHECK(fails_with(Room::host({.max_members = 49}, host.identity, host.wire),
                   ErrorCode::invalid_config, "max_members"));
  CHECK(fails_with(Room::host({.timeout = 0s}, host.identity, host.wire), ErrorCode::invalid_config,
                   "timeout"));
  CHECK(!host->next_match());
}

TEST_CASE("Room passes the conformance check") {
  Rooms rooms({}, {.delay = 1ms});
  Visitor& guest = rooms.add();
  SocketProbe probe(*guest.wire.network);
  Room checked = must(Room::join(rooms.config, guest.identity, rooms.host()->invite(), probe));
  CHECK_NOTHROW(must(check_socket(checked, *rooms.host().room, rooms.host()->local_address(),
                                  {.wait = [&] { rooms.world.run(1ms, 1ms); }, .probe = &probe})));
}

}  // namespace
}  // namespace rollback::test
