#include "tests/faults/faults.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <variant>

#include "tests/faults/state_faults.hpp"
#include "tests/support/results.hpp"

namespace rollback::test::faults {
namespace {

constexpr LinkConditions no_link{.loss = 1};

Machine& any_machine(World& world) {
  return world.machines[world.random.below(world.machines.size())];
}

Duration any_length(World& world) {
  const bool brief = world.plan.survivable || world.random.chance(0.5);
  return up_to(world.random, brief ? 500ms : 5s);
}

// In bits a second: a datagram a frame to each other machine, with the inputs of a long round trip.
std::uint64_t ample_bandwidth(const World& world, const Machine& machine) {
  const Config& config = machine.plan.config;
  const std::size_t slots = world.plan.owners.size();
  const std::size_t headers = world.plan.enveloped ? 120 : 80;
  const std::size_t datagram = headers + (8 * slots) + (16 * config.input_size);
  return 8 * datagram * static_cast<std::size_t>(config.fps) * (world.machines.size() - 1);
}

void change_link(World& world) {
  const Machine& from = any_machine(world);
  const Machine& to = any_machine(world);
  const LinkConditions link = random_link(world.random);
  world.log("the link from " + from.name() + " to " + to.name() + " takes " +
            std::to_string(link.delay / 1ms) + " ms and loses " + std::to_string(link.loss));
  world.set_link(from, to, link);
}

// It lasts until the links are mended. Every link of the machine gets the same conditions.
void set_uplink(World& world, const Machine& machine, const LinkConditions& conditions) {
  for (const Machine& other : world.machines) {
    world.set_link(machine, other, conditions);
  }
}

void narrow_uplink(World& world) {
  const Machine& machine = any_machine(world);
  LinkConditions link = world.plan.link;
  world.an_uplink_was_narrow = true;
  // An uplink that is too narrow for the match is a fair reason to end it.
  const std::uint64_t percent = world.plan.survivable
                                    ? one_of<std::uint64_t>(world.random, {150, 200, 400})
                                    : one_of<std::uint64_t>(world.random, {25, 80, 120, 200});
  link.bandwidth = ample_bandwidth(world, machine) * percent / 100;
  link.queue = one_of(world.random, {50ms, 300ms, 1000ms});
  world.log(machine.name() + " has an uplink of " + std::to_string(link.bandwidth / 1000) +
            " kbit/s with a queue of " + std::to_string(link.queue / 1ms) + " ms");
  set_uplink(world, machine, link);
  for (int bursts = one_of(world.random, {0, 1, 1, 3}); bursts > 0; --bursts) {
    const Duration length = any_length(world);
    world.log("other traffic takes that uplink for " + std::to_string(length / 1ms) + " ms");
    must(world.network.add_traffic(Address::from_id(machine.index), length));
    world.run(length + 1s + up_to(world.random, 1s));
  }
}

void start_spikes(World& world) {
  const Machine& machine = any_machine(world);
  LinkConditions link = world.plan.link;
  link.spike = any_length(world);
  link.spike_period = (2 * link.spike) + 100ms + up_to(world.random, 2s);
  world.log(machine.name() + " holds what it sends for " + std::to_string(link.spike / 1ms) +
            " ms in " + std::to_string(link.spike_period / 1ms));
  set_uplink(world, machine, link);
}

void cut_link(World& world) {
  const Machine& one = any_machine(world);
  const Machine& other = any_machine(world);
  const bool both_ways = world.random.chance(0.5);
  world.log(one.name() + " cannot reach " + other.name() + (both_ways ? ", nor back" : ""));
  world.set_link(one, other, no_link);
  if (both_ways) {
    world.set_link(other, one, no_link);
  }
}

void mend_links(World& world) {
  world.log("every link is mended");
  must(world.network.set_conditions(world.plan.link));
}

void partition(World& world) {
  const std::uint64_t side = world.random.chance(0.6) ? 1ULL << any_machine(world).index
                                                      : world.random.next() % (1U << 20U);
  const bool both_ways = world.random.chance(0.7);
  world.log("machines in the mask " + std::to_string(side) +
            (both_ways ? " are cut off" : " are not heard"));
  for (const Machine& from : world.machines) {
    for (const Machine& to : world.machines) {
      const bool from_inside = (side >> from.index) % 2 == 1;
      if (from_inside != ((side >> to.index) % 2 == 1) && (from_inside || both_ways)) {
        world.set_link(from, to, no_link);
      }
    }
  }
  world.run(any_length(world));
  mend_links(world);
}

void pause_machine(World& world) {
  Machine& machine = any_machine(world);
  const Duration length = any_length(world);
  const bool loading = world.random.chance(0.4);
  world.log(machine.name() + (loading ? " only polls for " : " freezes for ") +
            std::to_string(length / 1ms) + " ms");
  (loading ? machine.loading_until : machine.next_tick) = world.now() + length;
}

void change_delay(World& world) {
  const std::size_t slot = world.random.below(world.plan.owners.size());
  Machine& machine = world.machines[world.plan.owners[slot]];
  const int delay = one_of(world.random, {0, 1, 4, 12, 30});
  if (machine.running()) {
    world.log(machine.name() + " sets a delay of " + std::to_string(delay));
    world.script.delays[slot].reset();
    must(machine.player->set_input_delay(static_cast<int>(slot), delay));
  }
}

void leave_or_kick(World& world) {
  Machine& machine = any_machine(world);
  const std::size_t slot = world.random.below(world.plan.owners.size());
  if (!machine.player) {
    return;
  }
  if (world.plan.owners[slot] == machine.index || world.random.chance(0.3)) {
    world.log(machine.name() + " leaves");
    machine.player->leave();
  } else if (machine.player->kick(static_cast<int>(slot))) {
    world.log(machine.name() + " kicks machine " + std::to_string(world.plan.owners[slot]));
  }
}

// Every machine that is out of the match may try to come back.
void rejoin(World& world) {
  for (Machine& machine : world.machines) {
    if (world.could_join(machine) && world.random.chance(0.7)) {
      world.join(machine);
    }
  }
}

void crash_machine(World& world) {
  Machine& machine = any_machine(world);
  world.log(machine.name() + " crashes");
  world.crash(machine);
  if (world.random.chance(0.5)) {
    world.run(any_length(world));
    rejoin(world);
  }
}

// Several machines come back at once, through different members, and then something else fails.
void crowd_back_in(World& world) {
  for (Machine& machine : world.machines) {
    if (machine.player && world.random.chance(0.4)) {
      world.log(machine.name() + " leaves");
      machine.player->leave();
    }
  }
  world.run(1s);
  for (Machine& machine : world.machines) {
    const std::size_t slot = world.random.below(world.plan.owners.size());
    if (world.could_join(machine)) {
      world.join(machine, world.plan.owners[slot] == machine.index ? -1 : static_cast<int>(slot));
    }
  }
  world.run(up_to(world.random, 200ms + (10 * world.plan.link.delay)));
  one_of(world.random, {leave_or_kick, crash_machine, partition, cut_link, change_delay})(world);
}

// Random loss almost never takes every copy of a message that is repeated, so it leaves the
// deadlines of the agreements untried. The messages can be told apart only on a bare socket.
void lose_one_kind(World& world) {
  if (world.plan.enveloped || world.plan.channelled) {
    return;
  }
  constexpr std::size_t first = codec::tag_of<codec::FloorRequest>();
  constexpr std::size_t first_native = codec::native::kind_of<codec::native::Status>();
  const std::size_t kind =
      world.plan.native()
          ? first_native + world.random.below(std::variant_size_v<codec::native::Body> - 1)
          : first + world.random.below(std::variant_size_v<codec::Body> - first);
  for (Machine& machine : world.machines) {
    if (world.random.chance(0.7)) {
      world.log(machine.name() + " loses every message with tag " + std::to_string(kind));
      machine.lost_kind = kind;
    }
  }
  one_of(world.random, {leave_or_kick, crash_machine})(world);
}

void lose_links(World& world, const Machine& casualty) {
  const bool deaf = world.random.chance(0.6);
  const bool mute = !deaf || world.random.chance(0.4);
  LinkConditions broken = no_link;
  if (world.plan.native() && world.random.chance(0.4)) {
    broken = world.plan.link;
    broken.loss = 0.99;
  }
  world.log(casualty.name() + (deaf ? " hears nobody" : "") + (mute ? " is not heard" : "") +
            (broken.loss < 1 ? ", nearly" : ""));
  for (const Machine& other : world.machines) {
    if (deaf) {
      world.set_link(other, casualty, broken);
    }
    if (mute) {
      world.set_link(casualty, other, broken);
    }
    // The survivors then hold different amounts of its input.
    world.run(up_to(world.random, 300ms / world.machines.size()));
  }
}

void stop_machine(World& world, Machine& casualty) {
  const std::size_t how = world.random.below(3);
  world.log(casualty.name() + std::array{" crashes", " leaves", " freezes"}[how]);
  if (how == 0) {
    world.crash(casualty);
  } else if (how == 1) {
    casualty.player->leave();
  } else {
    casualty.next_tick =
        world.now() + up_to(world.random, 2 * casualty.plan.config.disconnect_timeout);
  }
}

}  // namespace

void inject_fault(World& world) {
  using Fault = void (*)(World&);
  if (world.plan.states()) {
    if (world.random.chance(0.4)) {
      rejoin(world);
      world.run(up_to(world.random, 200ms + (10 * world.plan.link.delay)));
    }
    stir_states(world);
  }
  if (world.plan.survivable) {
    one_of<Fault>(world.random, {change_link, narrow_uplink, start_spikes, partition, pause_machine,
                                 change_delay})(world);
    // Brief faults must not add up to a timeout.
    world.run(500ms + up_to(world.random, 500ms));
    return;
  }
  if (world.plan.native() && world.plan.machines[0].config.hot_join == HotJoinMode::on &&
      world.random.chance(0.15)) {
    crowd_back_in(world);
  }
  one_of<Fault>(world.random, {change_link, narrow_uplink, start_spikes, cut_link, mend_links,
                               partition, pause_machine, change_delay, leave_or_kick, crash_machine,
                               rejoin, rejoin, lose_one_kind, lose_one_kind})(world);
  world.run(up_to(world.random, one_of(world.random, {50ms, 500ms, 3000ms})));
}

void stir_before_finish(World& world) {
  if (!world.plan.survivable) {
    rejoin(world);
  }
  stir_states(world);
}

void fail_for_good(World& world) {
  if (world.plan.states() && !world.last_frame) {
    stir_states(world);
  }
  for (const std::size_t casualty : world.plan.casualties) {
    Machine& machine = world.machines[casualty];
    if (!world.plan.native() || world.random.chance(0.4)) {
      lose_links(world, machine);
    } else {
      stop_machine(world, machine);
    }
    if (world.plan.native()) {
      world.run(up_to(world.random, one_of(world.random, {0ms, 50ms, 500ms, 6000ms})));
    }
  }
  world.run(2 * world.plan.machines[0].config.disconnect_timeout);
  for (const std::size_t casualty : world.plan.casualties) {
    world.crash(world.machines[casualty]);
  }
}

void break_a_link(World& world) {
  std::vector<const Machine*> survivors;
  for (const Machine& machine : world.machines) {
    if (machine.player && !machine.joining && !world.plan.is_casualty(machine.index)) {
      survivors.push_back(&machine);
    }
  }
  // A witness needs the link itself.
  if (survivors.size() < 3 || world.plan.channelled) {
    return;
  }
  const std::size_t first = world.random.below(survivors.size());
  const Machine& one = *survivors[first];
  const Machine& other =
      *survivors[(first + 1 + world.random.below(survivors.size() - 1)) % survivors.size()];
  const bool both_ways = world.random.chance(0.5);
  world.log(one.name() + " cannot reach " + other.name() + (both_ways ? ", nor back" : ""));
  world.set_link(one, other, no_link);
  world.set_link(other, one, both_ways ? no_link : world.plan.link);
  world.run(up_to(world.random, 2 * one.plan.config.disconnect_timeout));
}

bool stop_losing_kinds(World& world) {
  bool any = false;
  for (Machine& machine : world.machines) {
    any = std::exchange(machine.lost_kind, std::nullopt).has_value() || any;
  }
  return any;
}

void heal(World& world) {
  world.log("the faults end");
  must(world.network.set_conditions({.delay = 10ms, .jitter = 2ms}));
  for (Machine& machine : world.machines) {
    machine.loading_until = {};
    if (machine.history != nullptr) {
      machine.history->refuses_states = false;
    }
    machine.next_tick = std::min(machine.next_tick, world.now() + 20ms);
  }
}

}  // namespace rollback::test::faults
