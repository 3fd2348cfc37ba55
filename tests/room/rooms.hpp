#pragma once

// A relay and the machines of one room, on a simulated network.

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <string>

#include <doctest/doctest.h>

#include <rollback/plain_game.hpp>
#include <rollback/room.hpp>

#include "tests/sockets/relay/relay_world.hpp"
#include "tests/support/allocations.hpp"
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
    session.reset();
    room.reset();
    wire.filter = nullptr;
  }

  Identity identity = must(Identity::generate());
  RelayedWire wire;
  std::optional<Room> room;
  DiceGame game;
  int slot = -1;
  std::optional<P2PSession> session;
  bool paused = false;
};

class Rooms {
public:
  explicit Rooms(RoomConfig settings = {}, const LinkConditions& link = {.delay = 20ms})
      : world({.max_rooms = 4, .max_members = 64, .room_timeout = 15}, {.conditions = link}),
        config(std::move(settings)) {
    config.relay = world.relay;
    config.channel.clock = &world.network.clock();
    Visitor& first = add();
    first.room = must(Room::host(config, first.identity, first.wire));
    settle(first);
  }

  Visitor& host() { return visitors.front(); }
  Visitor& add() {
    Visitor& visitor = visitors.emplace_back();
    visitor.wire.network = &world.add_socket();
    return visitor;
  }

  // It has nothing but the relay's address and the invite's text.
  Visitor& join(Visitor& guest) {
    const Invite invite = must(Invite::parse(host()->invite().export_secret()));
    guest.room = must(Room::join(config, guest.identity, invite, guest.wire));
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
    } else if (visitor.room) {
      visitor->poll();
    }
  }
};

}  // namespace rollback::test
