#pragma once

// What a seed decides before its match begins.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include <rollback/config.hpp>
#include <rollback/simulator.hpp>

#include "src/basics/random.hpp"

namespace rollback::test::faults {

using namespace std::chrono_literals;
using detail::Random;

template <class T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random.below(choices.size())];
}

inline Duration up_to(Random& random, Duration longest) {
  return Duration(random.below(static_cast<std::uint64_t>(longest.count()) + 1));
}

// What the players' machines speak. In a mixed match some offer the native protocol, in vain.
// With `states` the match is native, and also moves states, repairs, pauses and waits.
enum class Protocols { native, v2, mixed, states };

struct MachinePlan {
  Config config;
  std::vector<std::size_t> hosts;  // Not empty for a spectator.
  bool reserved = false;           // It starts outside the match.
  bool ignores_pacing = false;
  bool records = false;
  bool starts_live = false;
  double clock_rate = 1;
  Duration clock_offset{};
  Duration start{};
};

struct Plan {
  Protocols protocols = Protocols::native;
  // Nothing happens that could excuse an early end, so every machine must finish the match.
  bool survivable = false;
  // The exception: these fail for good, and the other players must finish without them. Protocol v2
  // outlives only one.
  std::vector<std::size_t> casualties;
  bool enveloped = false;
  bool channelled = false;  // With a state too large for one datagram.
  LinkConditions link;
  std::vector<std::size_t> owners;    // The machine of each slot.
  std::vector<MachinePlan> machines;  // Players first, then spectators.
  std::size_t playing_machines = 0;
  std::size_t faults = 0;
  Frame first_frame = 0;
  bool state_size_varies = false;
  bool signs = false;

  [[nodiscard]] bool keeps_everyone() const { return survivable && casualties.empty(); }
  [[nodiscard]] bool native() const { return protocols == Protocols::native || states(); }
  [[nodiscard]] bool states() const { return protocols == Protocols::states; }
  [[nodiscard]] bool is_casualty(std::size_t machine) const {
    return std::ranges::count(casualties, machine) > 0;
  }
};

Plan make_plan(Random& random, Protocols protocols);
LinkConditions random_link(Random& random);
std::string describe(const Plan& plan);

}  // namespace rollback::test::faults
