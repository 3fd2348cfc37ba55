#include "tests/faults/checks.hpp"

#include <algorithm>

#include "tests/support/results.hpp"

namespace rollback::test::faults {
namespace {

// Enough for a chain of timeouts: a connect, a stall, a drop, and each level of spectators.
constexpr int seconds_to_settle = 45;

// Frames a second. A small window cannot cover the round trip, so it slows the match down.
Frame healthy_speed(const Config& config) {
  return config.max_prediction >= 8 ? config.fps * 8 / 10 : 5;
}

[[noreturn]] void differ(const History& one, const std::string& other, Frame frame) {
  throw World::Violation("machine " + std::to_string(one.machine) + " differs from " + other +
                         " at frame " + std::to_string(frame));
}

// A machine that was dropped is in a match of its own from its cut on.
void compare_players(const World& world, const History& one, const History& other) {
  bool together = false;
  for (Frame frame = std::max(one.first(), other.first()); frame < std::min(one.end(), other.end());
       ++frame) {
    if (lacks(world, one, other.machine, frame) || lacks(world, other, one.machine, frame)) {
      if (together) {
        return;
      }
    } else if (together = true; one.at(frame).hash != other.at(frame).hash) {
      // Once they have parted, each may give a third machine another last frame.
      const bool parted = (one.at(frame).parted >> other.machine) % 2 == 1 ||
                          (other.at(frame).parted >> one.machine) % 2 == 1;
      if (parted && one.at(frame).absent != other.at(frame).absent) {
        return;
      }
      differ(one, "machine " + std::to_string(other.machine), frame);
    }
  }
}

// The newest state covers all before it. After a split, a spectator may have taken frames from both
// sides before it could know that they differ. It then says so, and ends.
void compare_with_hosts(const World& world, const History& viewer) {
  Frame last = std::min(viewer.end(), viewer.disputed.value_or(viewer.end())) - 1;
  // It needs 128 frames to tell that one of its hosts has dropped a player falsely.
  if (world.plan.states() && !world.plan.keeps_everyone() && !viewer.disputed &&
      world.plan.machines[viewer.machine].hosts.size() > 1) {
    last -= 128;
  }
  const auto served_it = [&](const History& host) {
    return std::ranges::count(world.plan.machines[viewer.machine].hosts, host.machine) > 0 &&
           host.has(last) && host.at(last).hash == viewer.at(last).hash;
  };
  if (viewer.has(last) && std::ranges::none_of(world.histories, served_it)) {
    differ(viewer, "each of its hosts", last);
  }
}

}  // namespace

bool lacks(const World& world, const History& history, std::size_t machine, Frame frame) {
  const auto slot = std::ranges::find(world.plan.owners, machine) - world.plan.owners.begin();
  return (history.at(frame).absent >> slot) % 2 == 1 ||
         (frame == 0 && (history.cut_at_start >> machine) % 2 == 1);
}

void check_recovery(World& world) {
  std::string slow;
  for (int second = 0, healthy = 0; healthy < 3; ++second) {
    if (second == seconds_to_settle) {
      throw World::Violation(slow + " neither plays on nor ends");
    }
    std::vector<Frame> before;
    before.reserve(world.machines.size());
    for (Machine& machine : world.machines) {
      before.push_back(machine.running() ? machine.session()->confirmed_frame() : no_frame);
    }
    world.run(1s);
    ++healthy;
    for (Machine& machine : world.machines) {
      if (machine.running() && machine.session()->confirmed_frame() - before[machine.index] <
                                   healthy_speed(machine.plan.config)) {
        slow = machine.name();
        healthy = 0;
      } else if (machine.running() && (machine.waits.waiting() || machine.loader)) {
        slow = machine.name() + ", which waits,";
        healthy = 0;
      }
    }
  }
}

void check_return(World& world) {
  const auto plays = [](Machine& machine) { return machine.player && machine.running(); };
  const auto insider = std::ranges::find_if(world.machines, plays);
  const auto outsider = std::ranges::find_if(
      world.machines, [&](Machine& machine) { return world.could_join(machine); });
  // After an aborted join the match rests, perhaps for longer than a joiner waits.
  if (insider == world.machines.end() || outsider == world.machines.end() ||
      world.a_join_was_aborted) {
    return;
  }
  const History& match = *insider->history;
  const bool split = std::ranges::any_of(world.machines, [&](Machine& machine) {
    return plays(machine) && lacks(world, match, machine.index, match.end() - 1);
  });
  world.join(*outsider);
  check_recovery(world);
  if (!split && !outsider->running()) {
    throw World::Violation(outsider->name() + " could not join a healthy match");
  }
}

Frame call_finish(World& world, Frame ahead) {
  Frame last = 0;
  for (Machine& machine : world.machines) {
    last = std::max(last, machine.running() ? machine.session()->current_frame() : 0);
  }
  last += ahead;
  world.last_frame = last;
  world.log("the match is to finish at frame " + std::to_string(last));
  for (Machine& machine : world.machines) {
    if (machine.player && machine.running()) {
      must(machine.player->finish(last));
    }
  }
  return last;
}

void check_majority(World& world) {
  for (Machine& one : world.machines) {
    for (Machine& other : world.machines) {
      const auto leads = [](Machine& machine) {
        return machine.player && machine.running() && machine.player->majority() == Majority::held;
      };
      if (leads(one) && leads(other) &&
          lacks(world, *one.history, other.index, one.history->end() - 1)) {
        throw World::Violation(one.name() + " and " + other.name() +
                               " play apart, and both hold the majority");
      }
    }
  }
}

void check_ending(World& world, Frame last) {
  for (int step = 0; std::ranges::any_of(world.machines, &Machine::running); ++step) {
    if (step == seconds_to_settle * 4) {
      throw World::Violation(std::ranges::find_if(world.machines, &Machine::running)->name() +
                             " does not end");
    }
    world.run(250ms);
  }
  if (!world.plan.survivable) {
    return;
  }
  const History* survivor = nullptr;
  for (Machine& machine : world.machines) {
    // A spectator may have depended on the casualty.
    const bool excused = world.plan.is_casualty(machine.index) ||
                         (!machine.player && !world.plan.casualties.empty()) ||
                         (machine.plan.reserved && world.a_join_was_aborted);
    if (!excused && (machine.session()->end_reason() != EndReason::finished ||
                     machine.session()->confirmed_frame() != last)) {
      throw World::Violation(machine.name() + " did not survive brief faults");
    }
    if (!excused && machine.player) {
      survivor = survivor != nullptr ? survivor : machine.history;
      if (machine.history->at(last).hash != survivor->at(last).hash) {
        differ(*machine.history, "another survivor", last);
      }
    }
  }
}

void check_channels(World& world) {
  const Duration start = world.now();
  for (const Machine& to : world.machines) {
    for (const Machine& from : world.machines) {
      while (to.channel && from.channel && !to.chatter.is_up_to_date(from.index, start)) {
        if (world.now() - start >= std::chrono::seconds(seconds_to_settle)) {
          throw World::Violation(to.name() + " gets no messages from " + from.name());
        }
        world.run(250ms);
      }
    }
  }
}

void check_agreement(const World& world) {
  for (const History& one : world.histories) {
    if (one.machine >= world.plan.playing_machines) {
      compare_with_hosts(world, one);
      continue;
    }
    for (const History& other : world.histories) {
      if (other.machine < one.machine) {
        compare_players(world, one, other);
      }
    }
  }
}

}  // namespace rollback::test::faults
