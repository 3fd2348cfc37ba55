#include "tests/faults/world.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "tests/faults/signing.hpp"
#include "tests/faults/state_faults.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/results.hpp"

namespace rollback::test::faults {
namespace {

PairKey key_of_pair(std::size_t one, std::size_t other) {
  const std::array<std::uint64_t, 4> words{std::min(one, other), std::max(one, other), 1, 2};
  return must(PairKey::from_bytes(std::as_bytes(std::span(words))));
}

}  // namespace

void Machine::drain_recording() {
  std::array<std::byte, 512> buffer;
  while (const std::size_t size = plan.records ? session()->drain_recording(buffer) : 0) {
    history->replay.insert(history->replay.end(), buffer.data(), buffer.data() + size);
  }
}

void Machine::close_recording() {
  if (plan.records && session() != nullptr) {
    session()->stop_recording();
    drain_recording();
  }
}

World::World(std::uint64_t seed, Protocols protocols, bool verbose, Tally& tally)
    : random(seed),
      plan(make_plan(random, protocols)),
      network(must(SimulatedNetwork::create({.seed = seed, .conditions = plan.link}))),
      script{plan.first_frame, plan.machines[0].config.max_state_size, plan.state_size_varies},
      verbose_(verbose),
      tally_(&tally) {
  for (const MachinePlan& own : plan.machines) {
    const std::size_t index = machines.size();
    Machine& machine = machines.emplace_back(index, own, network.clock(),
                                             *must(network.add_socket(Address::from_id(index))));
    machine.next_tick = own.start;
    machine.down = machine.joining = own.reserved;
  }
  for (const std::size_t owner : plan.owners) {
    script.delays.emplace_back(plan.machines[owner].config.input_delay);
  }
  log(describe(plan));
}

void World::run(Duration time) {
  const Duration deadline = now() + time;
  for (;;) {
    Machine& machine = *std::ranges::min_element(machines, {}, &Machine::next_tick);
    network.advance(std::min(machine.next_tick, deadline) - now());
    if (machine.next_tick > deadline) {
      return;
    }
    Duration period = Duration(1s) / machine.plan.config.fps;
    if (!machine.down) {
      if (machine.session() == nullptr) {
        start(machine);
      }
      tick(machine, *machine.session());
      period = machine.plan.ignores_pacing ? period : machine.session()->frame_period();
    }
    machine.next_tick =
        now() + std::chrono::duration_cast<Duration>(period / machine.plan.clock_rate);
  }
}

void World::crash(Machine& machine) {
  machine.down = true;
  machine.close_recording();
  machine.resume_at.reset();
  machine.loader.reset();
  machine.waits = {};
  machine.witness.reset();
  machine.player.reset();
  machine.spectator.reset();
  machine.channel.reset();
  machine.envelope.reset();
}

bool World::could_join(Machine& machine) const {
  return (machine.down || (machine.player && !machine.running())) &&
         machine.plan.config.hot_join == HotJoinMode::on &&
         (plan.states() ? machine.plan.hosts.empty()
                        : std::ranges::count(plan.owners, machine.index) == 1);
}

void World::join(Machine& machine, int coordinator) {
  log(machine.name() + " asks to join");
  crash(machine);
  machine.down = false;
  machine.joining = true;
  machine.coordinator = coordinator;
  // Serving a join drains the coordinator's delay.
  std::ranges::fill(script.delays, std::nullopt);
}

void World::set_link(const Machine& from, const Machine& to, const LinkConditions& conditions) {
  must(
      network.set_conditions(Address::from_id(from.index), Address::from_id(to.index), conditions));
}

void World::log(const std::string& what) const {
  if (verbose_) {
    std::printf("%7.3f %s\n", std::chrono::duration<double>(now()).count(), what.c_str());
  }
}

NonBlockingSocket& World::open_socket(Machine& machine) {
  NonBlockingSocket* socket = &machine;
  if (plan.enveloped) {
    socket = &machine.envelope.emplace(must(EnvelopeSocket::create(
        {.local_id = machine.index, .clock = &machine, .rekey_after = 512}, *socket)));
  }
  if (plan.channelled) {
    machine.chatter = Chatter(histories.size() + 1);
    socket = &machine.channel.emplace(
        must(ChannelSocket::create({.channels = {512, 64},
                                    .max_state_size = machine.plan.config.max_state_size,
                                    .max_peers = machines.size(),
                                    .clock = &machine,
                                    .seed = random.next()},
                                   *socket)));
  }
  for (const Machine& other : machines) {
    const bool linked =
        (machine.plan.hosts.empty() && other.plan.hosts.empty() && &other != &machine) ||
        std::ranges::count(machine.plan.hosts, other.index) > 0 ||
        std::ranges::count(other.plan.hosts, machine.index) > 0;
    const Address address = Address::from_id(other.index);
    if (linked && machine.envelope) {
      must(machine.envelope->add_peer(other.index, key_of_pair(machine.index, other.index),
                                      address));
    }
    if (linked && machine.channel) {
      must(machine.channel->add_peer(address));
      machine.chatter.add_peer(other.index);
    }
  }
  return *socket;
}

void World::start(Machine& machine) {
  Config config = machine.plan.config;
  config.clock = &machine;
  config.seed = random.next();
  NonBlockingSocket& socket = open_socket(machine);
  std::vector<Player> players;
  if (machine.plan.hosts.empty()) {
    for (const std::size_t owner : plan.owners) {
      const Address address = Address::from_id(owner);
      const bool reserved = plan.machines[owner].reserved && !machine.joining;
      const Player remote = reserved ? Player::reserved(address) : Player::remote(address);
      players.push_back(owner == machine.index ? Player::local() : remote);
    }
    machine.player =
        must(machine.joining ? P2PSession::join(config, players, socket, machine.coordinator)
                             : P2PSession::create(config, players, socket));
  } else {
    std::vector<Address> hosts(machine.plan.hosts.size());
    std::ranges::transform(machine.plan.hosts, hosts.begin(), Address::from_id);
    machine.spectator =
        must(SpectatorSession::create(config, static_cast<int>(plan.owners.size()), hosts, socket,
                                      {.start_live = machine.plan.starts_live}));
  }
  invite_spectators(machine);
  machine.history = &histories.emplace_back(machine.index, script, first_state(machine));
  must(machine.session()->add_observer(*machine.history));
  if (machine.player && plan.signs) {
    start_signing(*this, machine, players);
  }
  if (machine.player && last_frame) {
    must(machine.player->finish(*last_frame));
  }
  if (machine.plan.records) {
    must(machine.session()->start_recording(
        {.buffer_size = (2 * script.state_size) + 65536, .history_size = 0, .state_memory = 0}));
  }
}

void World::invite_spectators(Machine& machine) const {
  for (const Machine& viewer : machines) {
    if ((!machine.joining || plan.states()) &&
        std::ranges::count(viewer.plan.hosts, machine.index) > 0) {
      const Address address = Address::from_id(viewer.index);
      must(machine.player ? machine.player->add_spectator(address)
                          : machine.spectator->add_spectator(address));
    }
  }
}

// A game that is to load its first state begins with one that would be noticed.
State World::first_state(const Machine& machine) const {
  const int starter = machine.plan.config.starting_player;
  if (starter < 0) {
    return {};
  }
  const bool source = plan.owners[static_cast<std::size_t>(starter)] == machine.index;
  return {.frame = source ? plan.first_frame : no_frame, .hash = 1 + machine.index};
}

void World::press_buttons(const Machine& machine, Session& session) const {
  std::array<std::byte, limits::max_input_size> buffer{};
  const std::span<std::byte> input = std::span(buffer).first(machine.plan.config.input_size);
  for (std::size_t slot = 0; slot < plan.owners.size(); ++slot) {
    if (plan.owners[slot] == machine.index) {
      press(slot, std::max(session.current_frame(), plan.first_frame), input);
      must(session.set_input(static_cast<int>(slot), input));
    }
  }
}

void World::tick(Machine& machine, Session& session) {
  const Frame confirmed = session.confirmed_frame();
  const bool was_running = !session.end_reason();
  const bool loading = machine.player && follow_holds(*this, machine);
  const AllocationCounter allocations;
  if (loading || now() < machine.loading_until) {
    session.poll();
  } else {
    press_buttons(machine, session);
    must(session.tick(*machine.history));
  }
  const auto require = [&](bool holds, const char* complaint) {
    if (!holds) {
      throw Violation(machine.name() + " " + complaint);
    }
  };
  const History& history = *machine.history;
  require(allocations.count() == 0, "allocated");
  require(history.violation.empty(), history.violation.c_str());
  require(session.confirmed_frame() >= confirmed, "lowered its confirmed frame");
  require(history.first() == history.end() || history.end() == session.confirmed_frame() + 1,
          "confirmed a frame without telling its observer");
  require(
      session.current_frame() - session.confirmed_frame() - 1 <= machine.plan.config.max_prediction,
      "guessed beyond its window");
  if (machine.player && session.confirmed_frame() > confirmed && history.end() > history.first()) {
    check_protocol(machine, confirmed);
  }
  (machine.player ? tally_->frames : tally_->spectated_frames) +=
      session.confirmed_frame() > confirmed ? 1U : 0U;
  while (const std::optional<Event> event = session.next_event()) {
    note(machine, *event);
  }
  if (machine.running()) {
    machine.waits.check(machine.plan.config, session.current_frame(), machine.now());
  }
  require(machine.waits.violation.empty(), machine.waits.violation.c_str());
  machine.drain_recording();
  if (machine.channel) {
    use_channel(machine);
  }
  if (machine.witness) {
    keep_signing(*this, machine, was_running);
  }
  if (const std::optional<EndReason> end = session.end_reason(); end && was_running) {
    log(machine.name() + " ends as " + std::string(to_string(*end)) + " after frame " +
        std::to_string(session.confirmed_frame()));
    ++(end == EndReason::finished ? tally_->finishes : tally_->other_ends);
    require(!plan.native() || end != EndReason::no_agreement, "found no agreement");
    require(!machine.player || end != EndReason::desynced || first_upset, "ended as desynced");
    require(history.first() == history.end() || history.shown_frame() == history.end(),
            "ended on a state that is not the confirmed one");
  }
}

// Otherwise a later drop could cut below a confirmed frame. A machine's own inputs do not count,
// since only its own drop could lose them.
bool World::others_hold_confirmed_inputs(const Machine& machine) const {
  for (const Machine& other : machines) {
    for (std::size_t slot = 0; slot < plan.owners.size() && other.player; ++slot) {
      const std::size_t owner = plan.owners[slot];
      if (owner != machine.index && owner != other.index &&
          must(other.player->peer_stats(static_cast<int>(slot))).newest_input <
              machine.player->confirmed_frame()) {
        return false;
      }
    }
  }
  return true;
}

void World::check_protocol(Machine& machine, Frame confirmed_before) const {
  if (machine.player->protocol() != (plan.native() ? Protocol::native : Protocol::v2)) {
    throw Violation(machine.name() + " plays in the wrong protocol");
  }
  if (plan.native()) {
    note_partners(machine, confirmed_before);
  } else if (plan.keeps_everyone() && !others_hold_confirmed_inputs(machine)) {
    throw Violation(machine.name() + " confirmed an input that another machine lacks");
  }
}

void World::note_partners(Machine& machine, Frame confirmed_before) const {
  std::uint32_t parted = 0;
  for (std::size_t slot = 0; slot < plan.owners.size(); ++slot) {
    if (plan.owners[slot] != machine.index) {
      const PeerStats link = must(machine.player->peer_stats(static_cast<int>(slot)));
      parted |= link.connected ? 0 : 1U << plan.owners[slot];
      tally_->detoured_frames += link.detoured ? 1U : 0U;
    }
  }
  machine.history->note_parted(confirmed_before + 1, parted);
}

void World::use_channel(Machine& machine) const {
  machine.chatter.speak(*machine.channel, now());
  while (const std::optional<ChannelMessage> message = machine.channel->next_message()) {
    if (message->channel == Chatter::channel) {
      if (!machine.chatter.take(*message)) {
        throw Violation(machine.name() + " got a reliable message damaged or out of order");
      }
    } else if (machine.witness) {
      static_cast<void>(machine.witness->take(*message));
    }
  }
}

void World::note(Machine& machine, const Event& event) {
  log(machine.name() + " at frame " + std::to_string(machine.session()->current_frame()) + ": " +
      event.to_string() + " (frame " + std::to_string(event.frame) + ")");
  tally_->drops += event.kind == EventKind::disconnected && machine.running() ? 1U : 0U;
  tally_->joins += event.kind == EventKind::snapshot_loaded && machine.joining ? 1U : 0U;
  tally_->late_spectators += event.kind == EventKind::snapshot_loaded && !machine.player ? 1U : 0U;
  tally_->pauses += event.kind == EventKind::paused ? 1U : 0U;
  tally_->loads += event.kind == EventKind::loading ? 1U : 0U;
  machine.waits.note(event);
  if (event.kind == EventKind::repaired) {
    note_repair(machine, event);
  }
  a_join_was_aborted = a_join_was_aborted || event.kind == EventKind::join_aborted;
  if (event.kind == EventKind::disconnected && event.frame == 0 && !plan.native()) {
    machine.history->cut_at_start |= 1U << event.peer.id();
  }
  if (event.kind == EventKind::disconnected && machine.player && plan.survivable && plan.native() &&
      !plan.is_casualty(machine.index) &&
      !plan.is_casualty(static_cast<std::size_t>(event.peer.id())) && !last_frame) {
    throw Violation(machine.name() + " dropped a healthy machine: " + event.to_string());
  }
  judge_alarm(machine, event);
}

void World::judge_alarm(Machine& machine, const Event& event) const {
  // A spectator's hosts can truly differ, after a partition.
  if (event.kind == EventKind::desync_detected && !machine.history->disputed &&
      machine.session()->end_reason() == EndReason::desynced) {
    machine.history->disputed = event.frame;
  }
  machine.history->refused = machine.history->refused || event.kind == EventKind::state_refused;
  machine.history->warned = machine.history->warned || event.kind == EventKind::desync_detected;
  const bool upset = first_upset && event.frame > *first_upset;
  const bool refused = event.kind == EventKind::state_refused && !machine.history->refuses_states;
  const bool must_agree = machine.player || plan.keeps_everyone();
  const bool false_alarm =
      must_agree && ((event.kind == EventKind::desync_detected && !upset) ||
                     (refused && (event.fault != StateFault::unvouched || !upset)));
  if (false_alarm || event.kind == EventKind::incompatible_session) {
    throw Violation(machine.name() + " raised a false alarm: " + event.to_string());
  }
}

void World::note_repair(Machine& machine, const Event& event) {
  ++tally_->repairs;
  machine.history->repairs.push_back(event.frame);
  if (!first_upset || std::cmp_greater(event.count, machine.plan.config.max_repairs)) {
    throw Violation(machine.name() + " made a repair too many");
  }
}

}  // namespace rollback::test::faults
