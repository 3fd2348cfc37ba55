#pragma once

// A relay and the machines of one room, on a simulated network.

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <rollback/plain_game.hpp>
#include <rollback/room.hpp>

#include "tests/sockets/relay/relay_world.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/fixed_randomness.hpp"
#include "tests/support/protocol.hpp"
#include "tests/support/records.hpp"

namespace rollback::test {

// Keeps a copy of all that the relay gets from one machine, and lets a test alter it.
struct RelayedWire final : NonBlockingSocket {
  void send_to(const Address& to, Bytes datagram) noexcept override {
    const UncountedAllocations bookkeeping;
    ByteVector packet(datagram.begin(), datagram.end());
    sent += to_hex(packet) + ' ';
    if (!filter || filter(packet)) {
      network->send_to(to, packet);
    }
  }
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override {
    network->receive(max_attempts, sink);
  }
  Result<void> send_status(const Address& /*to*/) const noexcept override { return status; }
  [[nodiscard]] TransportStats transport_stats(const Address& /*to*/) const noexcept override {
    return stats;
  }

  Result<void> status;
  TransportStats stats;
  NonBlockingSocket* network = nullptr;
  std::function<bool(ByteVector&)> filter;
  std::string sent;
};

struct DiceGame : PlainGame<std::uint64_t, std::uint8_t> {
  void update(std::span<const std::uint8_t> inputs, const Step& /*step*/) override {
    for (const std::uint8_t input : inputs) {
      state = (state * 31) + input;
    }
  }
};

struct Visitor {
  Room* operator->() { return &*room; }
  [[nodiscard]] bool is_in() const {
    return room->status() && *room->status() == RoomState::entered;
  }

  // Without a goodbye.
  void crash() {
    wire.filter = [](ByteVector&) { return false; };
    leave();
    wire.filter = nullptr;
  }
  void leave() {
    session.reset();
    spectator.reset();
    room.reset();
  }

  Identity identity = must(Identity::generate());
  Address address;  // Of its first socket.
  RelayedWire wire;
  std::optional<Room> room;
  DiceGame game;
  int slot = -1;
  std::optional<P2PSession> session;
  std::optional<SpectatorSession> spectator;
  bool paused = false;
};

class Rooms {
public:
  explicit Rooms(RoomConfig settings = {}, const LinkConditions& link = {.delay = 20ms},
                 std::uint64_t seed = 1)
      : world({.max_rooms = 4, .max_members = 64, .room_timeout = 15},
              {.seed = seed, .conditions = link}),
        config(std::move(settings)) {
    restart_randomness(seed);
    config.relay = config.relays.empty() ? world.relay : Address();
    for (const Address& other : config.relays) {
      if (other != world.relay) {
        world.add_relay(other);
      }
    }
    config.channel.clock = &world.network.clock();
    Visitor& first = add();
    first.room = must(Room::host(config, first.identity, first.wire));
    settle(first);
    invite = first->invite().export_secret();
  }

  Visitor& host() { return visitors.front(); }
  Visitor& add() {
    Visitor& visitor = visitors.emplace_back();
    visitor.address = Address::from_id(5000 + visitors.size());
    visitor.wire.network = &world.add_socket(visitor.address);
    return visitor;
  }

  // It has nothing but the first invite's text.
  Visitor& join(Visitor& guest) {
    RoomConfig settings = config;
    settings.relay = {};
    settings.outlives_host = false;
    settings.relays.resize(guests_pin_relays ? settings.relays.size() : 0);
    guest.room =
        must(Room::join(settings, guest.identity, must(Invite::parse(invite)), guest.wire));
    return settle(guest);
  }
  Visitor& join() { return join(add()); }

  Visitor& settle(Visitor& visitor) {
    REQUIRE(run_until([&] { return !visitor->status() || visitor.is_in(); }));
    return visitor;
  }

  // Starts the session of the next match, once that has been announced.
  MatchStart play(Visitor& visitor, Config settings = DiceGame::config()) {
    visitor.session.reset();
    std::optional<MatchStart> start;
    REQUIRE(run_until([&] { return (start = visitor->next_match()).has_value(); }));
    settings = in_tested_protocol(settings);
    settings.clock = config.channel.clock;
    visitor.game.state = start->seed;
    visitor.slot = start->local_player;
    visitor.session =
        must(start->under_way ? P2PSession::join(settings, start->players, *visitor.room)
                              : P2PSession::create(settings, start->players, *visitor.room));
    return *start;
  }

  // The same with the room's own calls, as a player or a spectator.
  MatchStart take_part(Visitor& visitor) {
    visitor.session.reset();
    visitor.spectator.reset();
    std::optional<MatchStart> start;
    REQUIRE(run_until([&] { return (start = visitor->next_match()).has_value(); }));
    Config settings = in_tested_protocol(DiceGame::config());
    settings.on_disconnect = OnDisconnect::continue_without;
    visitor.game.state = start->seed;
    visitor.slot = start->local_player;
    if (visitor.slot >= 0) {
      visitor.session = must(visitor->play(settings));
    } else {
      visitor.spectator = must(visitor->spectate(settings));
    }
    return *start;
  }

  // Gives each of the first `count` visitors a slot, and plays for a second.
  void play_match(std::size_t count) {
    std::vector<Address> slots;
    slots.reserve(count);
    for (std::size_t index = 0; index < count; ++index) {
      slots.push_back(visitors[index]->local_address());
    }
    must(host()->start_match(slots));
    for (std::size_t index = 0; index < count; ++index) {
      take_part(visitors[index]);
    }
    run(1s);
  }

  bool run_until(const std::function<bool()>& done, Duration limit = 30s) {
    for (Duration passed{}; passed < limit; passed += 16ms) {
      world.run(16ms, 8ms);
      const AllocationCounter allocations;
      std::ranges::for_each(visitors, step);
      if (allocations.count() != 0) {
        FAIL("a tick allocated");
      }
      if (done()) {
        return true;
      }
    }
    return false;
  }
  void run(Duration time) {
    run_until([] { return false; }, time);
  }

  RelayWorld world;
  RoomConfig config;
  std::string invite;
  bool guests_pin_relays = false;
  std::deque<Visitor> visitors;

private:
  static void step(Visitor& visitor) {
    if (visitor.paused) {
      return;
    }
    if (visitor.session) {
      const auto input = static_cast<std::uint8_t>(visitor.session->current_frame() / 7);
      must(visitor.session->set_input(visitor.slot, bytes_of(input)));
      must(visitor.session->tick(visitor.game));
    } else if (visitor.spectator) {
      must(visitor.spectator->tick(visitor.game));
    } else if (visitor.room) {
      visitor->poll();
    }
  }
};

}  // namespace rollback::test
