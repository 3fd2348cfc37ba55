#include "tests/faults/plan.hpp"

#include <algorithm>
#include <sstream>

#include <rollback/zstd.hpp>

#include "tests/faults/history.hpp"

namespace rollback::test::faults {
namespace {

Config shared_settings(Random& random, bool survivable) {
  Config config{.input_size = one_of<std::size_t>(random, {1, 2, 4, 4, 9, 32}),
                .max_state_size = sizeof(State),
                .fps = one_of(random, {30, 60, 60, 60, 120}),
                .max_prediction = one_of(random, {0, 1, 2, 4, 8, 8, 8, 12, 32}),
                .checksum_interval = one_of(random, {0, 1, 7, 60, 60})};
  config.on_disconnect = random.chance(0.75) ? OnDisconnect::continue_without : OnDisconnect::halt;
  if (config.max_prediction > 0 && random.chance(0.6)) {
    config.hot_join = HotJoinMode::on;
  }
  if (!survivable) {
    config.disconnect_timeout = 600ms + up_to(random, 1s);
    config.stall_timeout = 2s + up_to(random, 1s);
    config.connect_timeout = config.load_timeout = 4s + up_to(random, 2s);
  }
  config.spectator_history = 10min;
  return config;
}

MachinePlan make_machine(Random& random, const Config& shared) {
  MachinePlan machine{.config = shared, .hosts = {}};
  machine.config.input_delay = one_of(random, {0, 1, 2, 2, 3, 6, 30});
  machine.config.run_ahead = one_of(random, {0, 0, 0, 1, 3});
  machine.config.save_interval = one_of(random, {1, 1, 1, 3, 16});
  if (random.chance(0.05)) {
    machine.config.on_disconnect =
        one_of(random, {OnDisconnect::halt, OnDisconnect::continue_without});
  }
  machine.ignores_pacing = random.chance(0.2);
  machine.clock_rate = one_of(random, {1.0, 1.0, 0.999, 1.001, 0.98, 1.02});
  machine.clock_offset = up_to(random, 1000h);
  machine.start = up_to(random, random.chance(0.8) ? 50ms : 1500ms);
  return machine;
}

void add_spectator(Random& random, const Config& shared, Plan& plan) {
  MachinePlan spectator = make_machine(random, shared);
  spectator.start = up_to(random, 3s);
  for (int tries = one_of(random, {1, 1, 2}); tries > 0; --tries) {
    const std::size_t host = random.below(plan.machines.size());
    if (!plan.machines[host].reserved && std::ranges::count(spectator.hosts, host) == 0) {
      spectator.hosts.push_back(host);
      ++plan.machines[host].config.max_spectators;
    }
  }
  if (!spectator.hosts.empty()) {
    plan.machines.push_back(spectator);
  }
}

void choose_casualties(Random& random, Plan& plan) {
  for (std::size_t left = plan.native() ? 1 + random.below(plan.playing_machines - 1) : 1; left > 0;
       --left) {
    if (const std::size_t machine = random.below(plan.playing_machines);
        !plan.is_casualty(machine)) {
      plan.casualties.push_back(machine);
    }
  }
  for (MachinePlan& machine : plan.machines) {
    machine.config.on_disconnect = OnDisconnect::continue_without;
  }
}

void choose_protocols(Random& random, Plan& plan) {
  for (MachinePlan& machine : plan.machines) {
    if (plan.native()) {
      // Without one, a reserved slot would keep the match on v2.
      machine.config.content_id = "faults";
      machine.config.protocol =
          one_of(random, {Protocol::automatic, Protocol::automatic, Protocol::native});
    } else if (plan.protocols == Protocols::v2 || &machine == plan.machines.data() ||
               random.chance(0.3)) {
      machine.config.protocol = Protocol::v2;
    }
  }
}

std::size_t any_state_size(Random& random, const Plan& plan) {
  // Only a state above 2 MiB has every level of hashes.
  if (plan.machines.size() <= 3 && random.chance(0.004)) {
    return 2'200'000;
  }
  return random.chance(0.05)
             ? 100'000
             : one_of<std::size_t>(random, {sizeof(State), 700, 6000, 9000, 20'000});
}

// A match of brief faults must also survive a join.
void reserve_a_place(Random& random, Plan& plan) {
  MachinePlan& last = plan.machines[plan.playing_machines - 1];
  if (plan.keeps_everyone() && last.config.hot_join == HotJoinMode::on &&
      last.config.max_spectators == 0 && random.chance(0.5)) {
    last.reserved = true;
  }
}

void choose_states(Random& random, Plan& plan) {
  reserve_a_place(random, plan);
  const std::size_t size = any_state_size(random, plan);
  const bool repairs = plan.machines[0].config.checksum_interval > 0 && random.chance(0.7);
  const int max_repairs = plan.survivable ? 1000 : one_of(random, {1, 3, 3});
  const Duration pause_budget = one_of(random, {0ms, 300ms, 2000ms, 6000ms});
  const std::size_t starter = random.below(plan.owners.size());
  const bool starts = !plan.machines[plan.owners[starter]].reserved && random.chance(0.35);
  plan.first_frame = starts ? one_of(random, {0, 1, 59, 1000, limits::max_starting_frame}) : 0;
  plan.state_size_varies = random.chance(0.4);
  const bool short_history = random.chance(0.3);
  for (MachinePlan& machine : plan.machines) {
    Config& config = machine.config;
    config.max_state_size = size;
    config.on_desync = repairs ? OnDesync::repair : OnDesync::report;
    config.max_repairs = max_repairs;
    config.pause_budget = pause_budget;
    config.starting_player = starts ? static_cast<int>(starter) : -1;
    config.starting_frame = &machine == &plan.machines[plan.owners[starter]] ? plan.first_frame : 0;
    config.spectator_history = short_history ? 1s : config.spectator_history;
    if (!machine.hosts.empty()) {
      machine.start = up_to(random, 10s);
      machine.starts_live = random.chance(0.5);
    }
    machine.records = random.chance(0.3) && !plan.signs;
    // Drawn in any case, so that the rest of the plan is the same without zstd.
    [[maybe_unused]] const bool compresses = random.chance(0.5);
#ifdef ROLLBACK_HAS_ZSTD
    config.zstd = compresses ? zstd() : nullptr;
#endif
  }
}

}  // namespace

LinkConditions random_link(Random& random) {
  LinkConditions link{.delay = up_to(random, one_of(random, {5ms, 40ms, 40ms, 150ms}))};
  link.jitter = up_to(random, link.delay / 2);
  link.loss = one_of(random, {0.0, 0.0, 0.02, 0.1, 0.3});
  link.duplication = one_of(random, {0.0, 0.0, 0.05, 0.5});
  link.reordering = one_of(random, {0.0, 0.0, 0.05, 0.3});
  link.reorder_delay = up_to(random, 400ms);
  if (random.chance(0.15)) {
    link.outage = up_to(random, 200ms);
    link.outage_period = 700ms + up_to(random, 1s);
  }
  return link;
}

Plan make_plan(Random& random, Protocols protocols) {
  Plan plan;
  plan.protocols = protocols;
  plan.survivable = random.chance(plan.native() ? 0.4 : 0.25);
  plan.enveloped = random.chance(0.25);
  plan.link = random_link(random);
  plan.faults = 1 + random.below(8);
  plan.playing_machines = random.chance(0.01)
                              ? 7 + random.below(10)
                              : one_of<std::size_t>(random, {2, 2, 2, 3, 3, 3, 4, 4, 5, 6});
  plan.channelled = plan.playing_machines <= 4 && random.chance(0.2);
  Config shared = shared_settings(random, plan.survivable);
  shared.max_state_size += plan.channelled ? 5000 : 0;
  for (std::size_t machine = 0; machine < plan.playing_machines; ++machine) {
    plan.machines.push_back(make_machine(random, shared));
    plan.owners.push_back(machine);
  }
  if (plan.owners.size() < limits::max_players && random.chance(0.15)) {
    plan.owners.push_back(random.below(plan.playing_machines - 1));
  }
  plan.machines.back().reserved =
      shared.hot_join == HotJoinMode::on && !plan.survivable && random.chance(0.25);
  for (std::size_t slot = plan.owners.size() - 1; slot > 0; --slot) {
    std::swap(plan.owners[slot], plan.owners[random.below(slot + 1)]);
  }
  for (int spectators = one_of(random, {0, 0, 0, 1, 1, 3}); spectators > 0; --spectators) {
    add_spectator(random, shared, plan);
  }
  if (plan.survivable && random.chance(plan.native() ? 0.7 : 0.4)) {
    choose_casualties(random, plan);
  }
  choose_protocols(random, plan);
  plan.signs = plan.channelled && shared.checksum_interval > 0;
  if (plan.states()) {
    choose_states(random, plan);
  }
  return plan;
}

std::string describe(const Plan& plan) {
  const Config& shared = plan.machines[0].config;
  std::ostringstream text;
  text << "survivable " << plan.survivable << ", enveloped " << plan.enveloped << ", channelled "
       << plan.channelled << ", hot-join " << (shared.hot_join == HotJoinMode::on) << ", "
       << shared.fps << " fps, window " << shared.max_prediction << ", checksums every "
       << shared.checksum_interval << ", timeout " << shared.disconnect_timeout / 1ms
       << " ms, link " << plan.link.delay / 1ms << " ms losing " << plan.link.loss << ", state "
       << shared.max_state_size << " bytes, repairs "
       << (shared.on_desync == OnDesync::repair ? shared.max_repairs : 0) << ", pause budget "
       << shared.pause_budget / 1ms << " ms, starting player " << shared.starting_player
       << ", slots of machines";
  for (const std::size_t owner : plan.owners) {
    text << ' ' << owner;
  }
  for (std::size_t index = 0; const MachinePlan& machine : plan.machines) {
    text << "\nmachine " << index++ << ": delay " << machine.config.input_delay << ", run-ahead "
         << machine.config.run_ahead << ", saves every " << machine.config.save_interval
         << (machine.config.on_disconnect == OnDisconnect::halt ? ", halts" : "")
         << (machine.reserved ? ", reserved" : "") << (machine.starts_live ? ", live" : "");
    for (const std::size_t host : machine.hosts) {
      text << ", watches " << host;
    }
  }
  return text.str();
}

}  // namespace rollback::test::faults
