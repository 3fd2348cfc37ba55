// What a frame costs in C++. bindings/csharp/tests/suite/FrameCost.cs makes the same calls.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <iostream>
#include <limits>
#include <vector>

#include <rollback/rollback.hpp>
#include <rollback/simulator.hpp>

#include "game.hpp"
#include "need.hpp"

namespace {

using namespace rollback;
using namespace std::chrono_literals;
using engines::need;

constexpr int rounds = 20;
constexpr int ticks = 10000;
constexpr int players = engines::player_count;

struct Machine {
  P2PSession session;
  engines::Game game;
  int slot;

  void tick() {
    const std::int32_t input = engines::input_for(session.current_frame(), slot);
    need(session.set_input(slot, bytes_of(input)));
    need(session.tick(game));
    while (session.next_event()) {
    }
  }
};

Address address_of(int slot) {
  return Address::from_id(static_cast<std::uint64_t>(slot) + 1);
}

Machine make_machine(SimulatedNetwork& network, int slot) {
  std::vector<Player> slots(players, Player::local());
  for (int other = 0; other < players; ++other) {
    if (other != slot) {
      slots[static_cast<std::size_t>(other)] = Player::remote(address_of(other));
    }
  }
  Config config = engines::Game::settings();
  config.clock = &network.clock();
  config.seed = static_cast<std::uint64_t>(slot) + 1;
  auto* socket = need(network.add_socket(address_of(slot)));
  return {need(P2PSession::create(config, slots, *socket)), {}, slot};
}

std::int64_t thread_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (std::int64_t{time.tv_sec} * 1'000'000'000) + time.tv_nsec;
}

}  // namespace

int main() {
  auto network = need(SimulatedNetwork::create({}));
  need(network.set_conditions({.delay = 50ms}));
  std::vector<Machine> machines;
  machines.reserve(players);
  for (int slot = 0; slot < players; ++slot) {
    machines.push_back(make_machine(network, slot));
  }
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (int round = 0; round < rounds; ++round) {
    const std::int64_t start = thread_time();
    for (int tick = 0; tick < ticks; ++tick) {
      std::ranges::for_each(machines, &Machine::tick);
      network.advance(16'666'600ns);  // A TimeSpan counts in 100 ns.
    }
    least = std::min(least, thread_time() - start);
  }
  const Machine& first = machines.front();
  std::cout << least / ticks / players << " ns a frame; "
            << first.session.stats().frames_resimulated << " frames were run again, and the mix is "
            << first.game.state.mix << '\n';
}
