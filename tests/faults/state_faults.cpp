#include "tests/faults/state_faults.hpp"

#include <algorithm>

#include "tests/support/results.hpp"

namespace rollback::test::faults {
namespace {

Machine& any_player(World& world) {
  return world.machines[world.random.below(world.plan.playing_machines)];
}

bool has_started(Machine& machine) {
  return machine.running() && machine.history->end() > machine.history->first();
}

Frame furthest_frame(World& world) {
  Frame furthest = world.script.first_frame;
  for (Machine& machine : world.machines) {
    furthest = std::max(furthest, machine.running() ? machine.session()->current_frame() : 0);
  }
  return furthest;
}

void pause_match(World& world) {
  Machine& machine = any_player(world);
  if (machine.running() && machine.player->pause()) {
    const Duration length = up_to(world.random, one_of(world.random, {20ms, 1000ms, 20'000ms}));
    world.log(machine.name() + " pauses for " + std::to_string(length / 1ms) + " ms");
    machine.resume_at = world.now() + length;
  }
}

Duration any_loading_time(World& world) {
  if (!world.plan.survivable && world.random.chance(0.1)) {
    return Duration::max();
  }
  return up_to(world.random, one_of(world.random, {0ms, 0ms, 300ms, 300ms, 2000ms, 2000ms, 7000ms,
                                                   7000ms, 20'000ms}));
}

void load_a_stage(World& world) {
  const auto players = std::ranges::subrange(
      world.machines.begin(),
      world.machines.begin() + static_cast<std::ptrdiff_t>(world.plan.playing_machines));
  if (std::ranges::any_of(players, [](Machine& machine) {
        return machine.running() && (machine.loader || !(machine.joining || has_started(machine)));
      })) {
    return;
  }
  const Frame frame = furthest_frame(world) + one_of(world.random, {0, 1, 5, 20, 60});
  for (Machine& machine : players) {
    // A joiner may not know its protocol yet.
    if (machine.running() && machine.player->wait_at(frame)) {
      const Duration time = any_loading_time(world);
      machine.loader = {.frame = frame, .time = time, .only_polls = world.random.chance(0.5)};
      world.log(machine.name() + " is to load for " + std::to_string(time / 1ms) +
                " ms before frame " + std::to_string(frame));
    } else if (has_started(machine)) {
      throw World::Violation(machine.name() + " cannot wait at frame " + std::to_string(frame));
    }
  }
}

// Some games go wrong in the same way, so the majority may be the ones that are wrong.
void upset_games(World& world) {
  if (world.plan.machines[0].config.on_desync != OnDesync::repair) {
    return;
  }
  const Frame frame = furthest_frame(world) + limits::max_run_ahead;
  for (int count = one_of(world.random, {1, 1, 2, 4}); count > 0; --count) {
    if (Machine& machine = any_player(world); machine.running()) {
      world.log(machine.name() + " is to go wrong in frame " + std::to_string(frame));
      machine.history->upsets[frame] = 1 + world.random.below(2);
      world.first_upset = world.first_upset.value_or(frame);
    }
  }
}

// Until the faults end.
void refuse_states(World& world) {
  Machine& machine = world.machines[world.random.below(world.machines.size())];
  if (machine.running() && !world.plan.survivable) {
    world.log(machine.name() + " refuses every state");
    machine.history->refuses_states = true;
  }
}

bool is_alone(const World& world, Machine& machine) {
  for (int slot = 0; std::cmp_less(slot, world.plan.owners.size()); ++slot) {
    if (const Result<PeerStats> link = machine.player->peer_stats(slot); link && link->connected) {
      return false;
    }
  }
  return true;
}

void check_all_loaded(World& world, const Machine& passed, Frame frame) {
  for (const Machine& other : world.machines) {
    if (other.loader && other.loader->frame == frame && !other.loader->ready &&
        (&other == &passed || (world.plan.keeps_everyone() && !other.joining && !passed.joining))) {
      throw World::Violation(passed.name() + " did not wait for " + other.name() + " to load");
    }
  }
}

}  // namespace

void stir_states(World& world) {
  if (world.random.chance(0.05)) {
    refuse_states(world);
  }
  for (int count = one_of(world.random, {0, 1, 1, 2, 4}); count > 0; --count) {
    one_of(world.random, {pause_match, load_a_stage, upset_games})(world);
    world.run(up_to(world.random, one_of(world.random, {0ms, 100ms, 500ms, 1500ms})));
  }
}

bool follow_holds(World& world, Machine& machine) {
  if (!machine.running()) {
    return false;
  }
  P2PSession& session = *machine.player;
  if (machine.resume_at && world.now() >= *machine.resume_at) {
    machine.resume_at.reset();
    must(session.resume());
  }
  if (!machine.loader) {
    return false;
  }
  Loader& loader = *machine.loader;
  if (session.current_frame() > loader.frame) {
    if (machine.history->first() <= loader.frame && has_started(machine)) {
      check_all_loaded(world, machine, loader.frame);
    }
    machine.loader.reset();
    return false;
  }
  if (session.current_frame() < loader.frame || loader.ready) {
    return false;
  }
  loader.since = loader.since.value_or(world.now());
  loader.ready = world.now() - *loader.since >= loader.time || is_alone(world, machine);
  if (loader.ready) {
    world.log(machine.name() + " is ready");
    must(session.ready());
  }
  return loader.only_polls && !loader.ready;
}

}  // namespace rollback::test::faults
