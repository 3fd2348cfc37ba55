#include <algorithm>
#include <chrono>
#include <deque>
#include <map>

#include <rollback/relay_server.hpp>

#include "tests/c/machines.hpp"
#include "tests/support/results.hpp"

namespace rollback::c_test {
namespace {

// A perfect network of the test's own, with one custom socket for each id.
class Hub {
public:
  struct Datagram {
    rollback_address from;
    std::vector<std::byte> bytes;
  };

  struct Port {
    Hub* hub = nullptr;
    std::uint64_t number = 0;
    std::deque<Datagram> inbox;
    int flushes = 0;
    int rejects = 0;
    bool released = false;
  };

  void send(std::uint64_t from, std::uint64_t to, const void* data, std::size_t size) {
    const test::UncountedAllocations ours;
    const auto* bytes = static_cast<const std::byte*>(data);
    ports[to].inbox.push_back({id(from), {bytes, bytes + size}});
  }

  void plug(OwnedSocket& socket, std::uint64_t number) {
    Port& port = ports[number];
    port.hub = this;
    port.number = number;
    auto transport = sized<rollback_transport>();
    transport.user = &port;
    transport.send_to = [](void* user, const rollback_address* to, const void* data,
                           std::uint32_t size) {
      of(user).hub->send(of(user).number, to->id, data, size);
    };
    transport.receive = [](void* user, rollback_address* from, void* buffer,
                           std::uint32_t capacity) -> std::int32_t {
      if (of(user).inbox.empty()) {
        return -1;
      }
      const Datagram next = std::move(of(user).inbox.front());
      of(user).inbox.pop_front();
      *from = next.from;
      std::memcpy(buffer, next.bytes.data(), std::min<std::size_t>(capacity, next.bytes.size()));
      return static_cast<std::int32_t>(next.bytes.size());
    };
    transport.flush = [](void* user) { ++of(user).flushes; };
    transport.reject = [](void* user, const rollback_address*) { ++of(user).rejects; };
    transport.release = [](void* user) { of(user).released = true; };
    REQUIRE_OK(rollback_socket_create(&transport, socket.out()));
  }

  std::map<std::uint64_t, Port> ports;

private:
  static Port& of(void* user) { return *static_cast<Port*>(user); }
};

// A relay on a hub, and a World whose players reach it there.
struct Relayed final : NonBlockingSocket, Clock {
  static constexpr std::uint64_t relay = 500;

  Relayed() {
    hub.plug(world.a.socket, 10);
    hub.plug(world.b.socket, 11);
    world.on_tick = [this] {
      time += std::chrono::milliseconds(17);
      server.poll();
    };
  }

  [[nodiscard]] Duration now() const noexcept override { return time; }
  void send_to(const Address& to, Bytes datagram) noexcept override {
    hub.send(relay, to.id(), datagram.data(), datagram.size());
  }
  void receive(std::size_t /*max_attempts*/, DatagramSink& sink) noexcept override {
    for (const Hub::Datagram& datagram : std::exchange(hub.ports[relay].inbox, {})) {
      sink.deliver(Address::from_id(datagram.from.id), datagram.bytes);
    }
  }

  void wait_until_in(const Machine& machine) {
    CHECK(rollback_socket_get_status(machine.socket) == ROLLBACK_NOTHING);
    world.run_until([&] { return rollback_socket_get_status(machine.socket) != ROLLBACK_NOTHING; });
  }

  Duration time{};
  Hub hub;
  RelayServer server =
      test::must(RelayServer::create({.max_rooms = 4, .max_members = 16, .clock = this}, *this));
  World world;
};

// Puts the wrapper in the place of the machine's socket, whose handle is destroyed.
template <class Create, class... Arguments>
void wrap(Machine& machine, Create create, Arguments... arguments) {
  rollback_socket* wrapper = nullptr;
  REQUIRE_OK(create(arguments..., machine.socket, &wrapper));
  *machine.socket.out() = wrapper;
}

struct Keys {
  Keys() {
    REQUIRE_OK(rollback_identity_generate(identity.data(), sizeof identity));
    REQUIRE_OK(rollback_identity_get_public_key(identity.data(), open.data(), sizeof open));
  }

  Text identity{};
  Text open{};
};

void check_message(World& world, const rollback_address& from, const rollback_address& to) {
  REQUIRE_OK(rollback_channel_send(world.a.socket, &to, 2, "ready", 5, ROLLBACK_DELIVERY_RELIABLE));
  auto message = sized<rollback_channel_message>();
  world.run_until([&] {
    rollback_channel_message untagged{};
    CHECK(refused(rollback_channel_next_message(world.b.socket, &untagged), "struct_size"));
    return rollback_channel_next_message(world.b.socket, &message) == ROLLBACK_OK;
  });
  CHECK(std::string(static_cast<const char*>(message.bytes), message.size) == "ready");
  CHECK(message.channel == 2);
  CHECK(same(message.from, from));
}

TEST_CASE("C: a custom socket carries a match, skips bad datagrams, and lives while it is used") {
  Hub hub;
  World world;
  hub.plug(world.a.socket, 0);
  hub.plug(world.b.socket, 1);
  world.start();
  world.a.socket.reset();
  Hub::Port& port = hub.ports[0];
  port.inbox.push_back({id(1), std::vector<std::byte>(70'000)});
  port.inbox.push_back({{}, std::vector<std::byte>(20)});
  port.inbox.push_back(
      {id(1), std::vector<std::byte>(20, std::byte{0xAA})});  // Of neither protocol.
  world.play(100);

  auto stats = sized<rollback_session_stats>();
  REQUIRE_OK(rollback_session_get_stats(world.a.session, &stats));
  CHECK(stats.rejected[ROLLBACK_REJECT_BAD_SENTINEL] +
            stats.rejected[ROLLBACK_REJECT_LEGACY_PACKET] ==
        1);
  CHECK(port.rejects == 1);
  CHECK(port.flushes > 0);
  CHECK_FALSE(port.released);
  world.a.session.reset();
  CHECK(port.released);
}

TEST_CASE("C: an envelope keyed from identities carries a channel and a match") {
  World world;
  const std::array<Keys, 2> keys;
  const std::array addresses{id(0), id(1)};
  std::array<OwnedSocket, 2> envelopes;
  for (std::size_t slot = 0; slot < 2; ++slot) {
    Machine& machine = *world.machines[slot];
    auto sealing = defaults(rollback_envelope_config_init);
    sealing.local_id = slot;
    sealing.clock = world.clock;
    wrap(machine, rollback_envelope_create, &sealing);
    Text key;
    REQUIRE_OK(rollback_pair_key_derive(keys[slot].identity.data(), keys[1 - slot].open.data(),
                                        key.data(), sizeof key));
    REQUIRE_OK(rollback_envelope_add_peer(machine.socket, 1 - slot, key.data(),
                                          slot == 0 ? nullptr : addresses.data()));
    auto carrier = defaults(rollback_channel_config_init);
    carrier.clock = world.clock;
    carrier.seed = slot + 1;
    machine.socket.swap(envelopes[slot]);
    REQUIRE_OK(rollback_channel_create(&carrier, envelopes[slot], machine.socket.out()));
    REQUIRE_OK(rollback_channel_add_peer(machine.socket, &addresses[1 - slot]));
    REQUIRE_OK(rollback_channel_set_match(machine.socket, 3));
  }
  rollback_address found{};
  CHECK(rollback_envelope_get_network_address(envelopes[1], 0, &found) == ROLLBACK_NOTHING);
  check_message(world, id(0), id(1));
  REQUIRE_OK(rollback_envelope_get_network_address(envelopes[0], 1, &found));
  CHECK(same(found, id(1)));
  std::int32_t delay = -1;
  const rollback_address opponent = id(1);
  world.run_until([&] {
    return rollback_channel_get_recommended_input_delay(world.a.socket, &world.config, &opponent, 1,
                                                        0, &delay) == ROLLBACK_OK;
  });
  CHECK(delay >= 3);
  const rollback_address stranger = id(9);
  CHECK(rollback_channel_get_recommended_input_delay(world.a.socket, &world.config, &stranger, 1, 0,
                                                     &delay) == ROLLBACK_NOTHING);
  world.start();
  world.play(100);

  auto sealed = sized<rollback_envelope_stats>();
  REQUIRE_OK(rollback_envelope_get_stats(envelopes[0], &sealed));
  CHECK(sealed.handshakes == 1);
  CHECK(sealed.delivered > 80);
  auto link = sized<rollback_channel_peer_stats>();
  REQUIRE_OK(rollback_channel_get_peer_stats(world.a.socket, &addresses[1], &link));
  CHECK(link.match == 3);
  CHECK(link.round_trip_ns >= 80 * ms);
  auto discarded = sized<rollback_channel_stats>();
  REQUIRE_OK(rollback_channel_get_stats(world.a.socket, &discarded));
  CHECK(discarded.malformed == 0);

  CHECK(refused(rollback_channel_send(world.a.socket, &addresses[1], 0, "x", 1, 4), "delivery"));
  REQUIRE_OK(rollback_channel_remove_peer(world.a.socket, &addresses[1]));
  CHECK(rollback_channel_get_peer_stats(world.a.socket, &addresses[1], &link) < 0);
  REQUIRE_OK(rollback_envelope_remove_peer(envelopes[0], 1));
  CHECK(rollback_envelope_get_network_address(envelopes[0], 1, &found) == ROLLBACK_NOTHING);
}

TEST_CASE("C: keys are text, and one kind is not taken for another") {
  std::array<Text, 2> texts{};
  std::array<std::uint8_t, 32> bytes{};
  bytes.fill(0xA7);
  bytes[0] = 1;
  REQUIRE_OK(rollback_pair_key_from_bytes(bytes.data(), 32, texts[0].data(), sizeof(Text)));
  REQUIRE_OK(rollback_pair_key_generate(texts[1].data(), sizeof(Text)));
  CHECK(std::string(texts[0].data()).starts_with("rbpair1-01a7a7"));
  CHECK(std::string(texts[1].data()).starts_with("rbpair1-"));
  CHECK(rollback_pair_key_from_bytes(bytes.data(), 31, texts[0].data(), sizeof(Text)) ==
        ROLLBACK_ERROR_INVALID_KEY);
  CHECK(rollback_identity_get_public_key(texts[1].data(), texts[0].data(), sizeof(Text)) ==
        ROLLBACK_ERROR_INVALID_KEY);
}

TEST_CASE("C: relay sockets carry a match") {
  Relayed relayed;
  World& world = relayed.world;
  auto config = defaults(rollback_relay_config_init);
  config.relay = id(Relayed::relay);
  config.room = 77;
  config.clock = world.clock;
  config.create = 1;
  wrap(world.a, rollback_relay_create, &config);
  relayed.wait_until_in(world.a);
  config.create = 0;
  SUBCASE("unless the room does not exist") {
    config.room = 78;
    wrap(world.b, rollback_relay_create, &config);
    relayed.wait_until_in(world.b);
    CHECK(rollback_socket_get_status(world.b.socket) == ROLLBACK_ERROR_NO_SUCH_ROOM);
  }
  SUBCASE("in the same room") {
    wrap(world.b, rollback_relay_create, &config);
    relayed.wait_until_in(world.b);
    rollback_address creator{};
    REQUIRE_OK(rollback_relay_get_creator(&creator));
    world.start(world.a, local_address(world.b));
    world.start(world.b, creator);
    world.play(60);
    auto stats = sized<rollback_relay_stats>();
    REQUIRE_OK(rollback_relay_get_stats(world.a.socket, &stats));
    CHECK(stats.received >= 60);
  }
}

TEST_CASE("C: a room goes from an invite to a match, and on to a direct path") {
  Relayed relayed;
  World& world = relayed.world;
  const std::array<Keys, 2> keys;
  auto carrier = defaults(rollback_channel_config_init);
  carrier.clock = world.clock;
  auto config = defaults(rollback_room_config_init);
  config.relay = id(Relayed::relay);
  config.channel = &carrier;
  config.max_members = 3;
  wrap(world.a, rollback_room_host, &config, keys[0].identity.data());
  relayed.wait_until_in(world.a);
  Text invite;
  REQUIRE_OK(rollback_room_get_invite(world.a.socket, invite.data(), sizeof invite));
  config.max_members = 2;
  OwnedSocket cramped;
  CHECK(fails(rollback_room_join(&config, keys[1].identity.data(), invite.data(), world.b.socket,
                                 cramped.out()),
              ROLLBACK_ERROR_INVALID_CONFIG, "a room of 3"));
  config.max_members = defaults(rollback_room_config_init).max_members;
  wrap(world.b, rollback_room_join, &config, keys[1].identity.data(), invite.data());
  relayed.wait_until_in(world.b);
  REQUIRE_OK(rollback_socket_get_status(world.b.socket));

  auto member = sized<rollback_room_member>();
  CHECK(rollback_room_get_member(world.a.socket, 2, &member) == ROLLBACK_NOTHING);
  REQUIRE_OK(rollback_room_get_member(world.a.socket, 1, &member));
  CHECK(std::string(member.public_key) == keys[1].open.data());
  const std::array slots{local_address(world.a), member.address};
  check_message(world, slots[0], local_address(world.b));
  REQUIRE_OK(rollback_room_set_locked(world.a.socket, 1));
  CHECK(fails(rollback_room_set_locked(world.b.socket, 1), ROLLBACK_ERROR_INVALID_STATE, "host"));
  CHECK(refused(rollback_channel_set_match(world.a.socket, 5), "not a channel socket"));

  REQUIRE_OK(rollback_room_start_match(world.a.socket, slots.data(), 2, "dojo", 4));
  for (Machine* machine : world.machines) {
    auto start = sized<rollback_match_start>();
    world.run_until(
        [&] { return rollback_room_next_match(machine->socket, &start) == ROLLBACK_OK; });
    CHECK(start.number == 1);
    CHECK(start.local_player == machine->slots.front());
    CHECK(std::string(static_cast<const char*>(start.settings), start.settings_size) == "dojo");
    ++world.config.seed;
    REQUIRE_OK(rollback_p2p_create(&world.config, start.players, start.player_count,
                                   machine->socket, machine->session.out()));
  }
  CHECK(
      refused(rollback_room_set_direct_path(world.a.socket, &slots[1], world.a.socket), "itself"));
  for (std::size_t slot = 0; slot < 2; ++slot) {
    OwnedSocket direct;
    relayed.hub.plug(direct, slots[slot].id);
    REQUIRE_OK(
        rollback_room_set_direct_path(world.machines[slot]->socket, &slots[1 - slot], direct));
  }
  world.play(120);
  REQUIRE_OK(rollback_room_get_member(world.a.socket, 1, &member));
  CHECK(member.direct == 1);

  REQUIRE_OK(rollback_room_end_match(world.a.socket));
  REQUIRE_OK(rollback_room_remove_member(world.a.socket, &slots[1]));
  world.run_until([&] { return rollback_socket_get_status(world.b.socket) < 0; });
  CHECK(rollback_socket_get_status(world.b.socket) == ROLLBACK_ERROR_ROOM_GONE);
}

}  // namespace
}  // namespace rollback::c_test
