#include "tests/support/match.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include <doctest/doctest.h>

#include "src/basics/random.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/protocol.hpp"

namespace rollback::test {

std::size_t HashGame::save(std::span<std::byte> buffer) {
  if (fails_saves) {
    failure = "the disk is on fire";
    return 0;
  }
  if (std::exchange(just_saved, true)) {
    FAIL("state " << state.frame << " was saved twice in a row");
  }
  if (buffer.size() >= sizeof(state) + memory.size()) {
    std::memcpy(buffer.data(), &state, sizeof(state));
    std::ranges::copy(memory, buffer.subspan(sizeof(state)).begin());
  }
  return sizeof(state) + memory.size();
}

bool HashGame::is_valid(Bytes saved) const {
  return saved.size() == sizeof(state) + memory.size() && !refuses_states;
}

void HashGame::load(Bytes saved) {
  if (loads_to_fail > 0) {
    --loads_to_fail;
    state.hash = 666;
    just_saved = false;
    failure = "the cartridge is missing";
    return;
  }
  const std::int64_t present = state.frame;
  std::memcpy(&state, saved.data(), sizeof(state));
  ++loads;
  just_saved = false;
  if (saved.size() != sizeof(state) + memory.size() ||
      (state.frame == present && !takes_any_state)) {
    FAIL("loaded " << saved.size() << " bytes of frame " << state.frame << " at " << present);
  }
  std::ranges::copy(saved.subspan(sizeof(state)), memory.begin());
}

void HashGame::advance(const Step& step) {
  const UncountedAllocations bookkeeping;
  just_saved = false;
  if (step.frame != state.frame) {
    FAIL("frame " << step.frame << " was run on state " << state.frame);
  }
  for (const Input& input : step.inputs) {
    const std::uint64_t absent = input.status == InputStatus::disconnected ? 1 : 0;
    state.hash = detail::Random(state.hash + checksum_of(input.bytes).low + absent).next();
    predicted_steps += input.status == InputStatus::predicted ? 1 : 0;
  }
  state.hash += corrupt_from && step.frame >= *corrupt_from ? 1U : 0U;
  hidden_steps += step.hidden ? 1 : 0;
  if (!memory.empty() && step.frame % 8 == 0) {
    memory[static_cast<std::size_t>(state.hash % memory.size())] ^= std::byte{0x5A};
  }
  if (after_step) {
    after_step(state.hash);
  }
  hashes.resize(static_cast<std::size_t>(state.frame++));
  hashes.push_back(state.hash);
}

Script random_script(std::uint64_t seed, std::uint64_t hold) {
  return [=](int slot, Frame frame, std::span<std::byte> input) {
    const auto random_at = [&](Frame at) {
      return detail::Random((seed << 40U) + (static_cast<std::uint64_t>(slot) << 32U) +
                            static_cast<std::uint64_t>(at));
    };
    while (frame > 0 && random_at(frame).below(hold) != 0) {
      --frame;
    }
    detail::Random random(random_at(frame).next());
    std::ranges::generate(input, [&] { return static_cast<std::byte>(random.next()); });
  };
}

void Tap::send_to(const Address& to, Bytes datagram) noexcept {
  codec::Message message;
  {
    const UncountedAllocations bookkeeping;
    largest_sent = std::max(largest_sent, datagram.size());
    if (silent || (any_filter && !any_filter(to, datagram))) {
      return;
    }
    if (codec::native::is_data(datagram) || codec::native::is_control(datagram)) {
      note_native(to, datagram);
    } else {
      if (codec::decode(datagram, codec::HotJoin::on, message)) {
        FAIL_CHECK("a session sent a malformed datagram: " << to_hex(datagram));
      }
      conn_ids[to] = message.conn_id;
      if (filter && !filter(to, message, datagram)) {
        return;
      }
    }
  }
  inner_->send_to(to, datagram);
}

void Tap::note_native(const Address& to, Bytes datagram) {
  if (filter) {
    FAIL_CHECK("a filter of v2 messages met a native one; set Config::protocol, or use any_filter");
  }
  codec::native::SentData data;
  codec::native::Control control;
  const bool is_data = codec::native::is_data(datagram);
  if (is_data ? codec::native::decode(datagram, data) : codec::native::decode(datagram, control)) {
    FAIL_CHECK("a session sent a malformed datagram: " << to_hex(datagram));
  } else if (!is_data) {
    conn_ids[to] = control.conn_id;
  }
}

void Tap::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  inner_->receive(max_attempts, sink);
  for (const auto& [from, datagram] : injected_) {
    sink.deliver(from, datagram);
  }
  injected_.clear();
}

Duration Machine::now() const noexcept {
  return std::chrono::duration_cast<Duration>(network_clock_->now() * clock_rate);
}

void Machine::on_confirmed(const ConfirmedFrame& confirmed) noexcept {
  const UncountedAllocations bookkeeping;
  if ((joining || config.starting_player >= 0) && confirmed_inputs_.empty()) {
    first_observed = frames_observed = confirmed.frame;
  }
  observed_in_order = observed_in_order && confirmed.frame == frames_observed++;
  for (const Input& input : confirmed.inputs) {
    observed_in_order = observed_in_order && input.status != InputStatus::predicted;
    confirmed_inputs_.insert(confirmed_inputs_.end(), input.bytes.begin(), input.bytes.end());
    confirmed_absences_.push_back(input.status == InputStatus::disconnected);
  }
}

void Machine::forget_match() {
  session.reset();
  game = {};
  events.clear();
  first_observed = frames_observed = 0;
  confirmed_inputs_.clear();
  confirmed_absences_.clear();
}

void Machine::crash() {
  tap.silent = true;
  forget_match();
  tap.silent = false;
  tap.filter = nullptr;
  tap.any_filter = nullptr;
  mode = Mode::frozen;
}

void Machine::rejoin() {
  joining = true;
  mode = Mode::ticking;
}

int Machine::count(EventKind kind) const {
  return static_cast<int>(std::ranges::count(events, kind, &Event::kind));
}

const Event& Machine::first(EventKind kind) const {
  REQUIRE(count(kind) > 0);
  return *std::ranges::find(events, kind, &Event::kind);
}

Bytes Machine::input(Frame frame, std::size_t slot) const {
  const std::size_t cell =
      (static_cast<std::size_t>(frame - first_observed) * players.size()) + slot;
  return Bytes(confirmed_inputs_).subspan(cell * config.input_size, config.input_size);
}

bool Machine::absent(Frame frame, std::size_t slot) const {
  return confirmed_absences_.at(
      (static_cast<std::size_t>(frame - first_observed) * players.size()) + slot);
}

Match::Match(const MatchSetup& setup)
    : network(must(SimulatedNetwork::create(
          {.seed = setup.seed, .conditions = setup.link, .max_datagram_size = 2048}))),
      script(random_script(setup.seed)),
      owners_(setup.owners) {
  detail::Random random(setup.seed);
  for (std::size_t index = 0; index <= std::ranges::max(owners_); ++index) {
    const Address address = Address::from_id(index);
    Machine& machine = *machines_.emplace_back(
        std::make_unique<Machine>(network.clock(), *must(network.add_socket(address)), address));
    machine.config = in_tested_protocol(setup.config);
    machine.config.clock = &machine;
    machine.config.seed = random.next();
    machine.next_tick = Duration(random.below(16'666'667));
    for (const std::size_t owner : owners_) {
      machine.players.push_back(owner == index ? Player::local()
                                               : Player::remote(Address::from_id(owner)));
    }
  }
}

void Match::start(std::size_t machine) {
  Machine& started = *machines_[machine];
  started.session =
      must(started.joining ? P2PSession::join(started.config, started.players, started.tap)
                           : P2PSession::create(started.config, started.players, started.tap));
  must(started.session->add_observer(started));
}

void Match::run(Duration time) {
  run_until([] { return false; }, time);
}

bool Match::run_until(const std::function<bool()>& done, Duration limit) {
  const Duration deadline = now() + limit;
  for (;;) {
    const auto due = std::ranges::min_element(machines_, {}, &Machine::next_tick);
    Machine& machine = **due;
    network.advance(std::min(machine.next_tick, deadline) - now());
    if (machine.next_tick > deadline) {
      return false;
    }
    Duration period = 16ms;
    if (machine.mode != Machine::Mode::frozen) {
      if (!machine.session) {
        start(static_cast<std::size_t>(due - machines_.begin()));
      }
      for (int left = machine.refresh ? machine.session->ticks_due() : 1; left > 0; --left) {
        step(machine);
      }
      period =
          machine.refresh.value_or(machine.fixed_period.value_or(machine.session->frame_period()));
    }
    machine.next_tick = now() + std::chrono::duration_cast<Duration>(period / machine.clock_rate);
    const auto live = [](const auto& other) {
      return other->session || other->mode == Machine::Mode::frozen;
    };
    if (std::ranges::all_of(machines_, live) && done()) {
      return true;
    }
  }
}

bool Match::run_until_ended(Duration limit) {
  const auto over = [](const auto& machine) {
    return machine->mode == Machine::Mode::frozen || machine->session->end_reason();
  };
  return run_until([&] { return std::ranges::all_of(machines_, over); }, limit);
}

void Match::step(Machine& machine) {
  P2PSession& session = *machine.session;
  const Frame confirmed = session.confirmed_frame();
  ByteVector input(machine.config.input_size);
  const AllocationCounter counter;
  if (machine.mode == Machine::Mode::polling) {
    session.poll();
  } else {
    for (int slot = 0; std::cmp_less(slot, machine.players.size()); ++slot) {
      if (machine.players[static_cast<std::size_t>(slot)].is_local()) {
        script(slot, session.current_frame(), input);
        must(session.set_input(slot, input));
      }
    }
    machine.status = must(session.tick(machine.game));
    machine.advanced_ticks += machine.status == TickStatus::advanced ? 1 : 0;
    machine.waiting_ticks += machine.status == TickStatus::waiting ? 1 : 0;
  }
  allocations += counter.count();
  if (session.confirmed_frame() < confirmed) {
    FAIL("the confirmed frame fell");
  }
  while (const std::optional<Event> event = session.next_event()) {
    machine.events.push_back(*event);
  }
  if (machine.after_tick) {
    machine.after_tick(machine);
  }
}

void Match::skew() {
  machines_[1]->clock_rate = 1.005;
  machines_[0]->mode = Machine::Mode::polling;
  REQUIRE(run_until([&] { return machines_[1]->session->current_frame() == 5; }));
  machines_[0]->mode = Machine::Mode::ticking;
}

void Match::set_link(std::size_t from, std::size_t to, const LinkConditions& conditions) {
  must(network.set_conditions(machines_[from]->address, machines_[to]->address, conditions));
}

void Match::forge(std::size_t from, std::size_t to, const codec::Body& body) {
  const std::uint32_t conn_id = machines_[from]->tap.conn_ids.at(machines_[to]->address);
  machines_[to]->tap.inject(machines_[from]->address, encoded({conn_id, body}));
}

void Match::check_agreement() const {
  CHECK(allocations == 0);
  for (const auto& machine : machines_) {
    if (!machine->session) {
      continue;
    }
    INFO("machine " << machine->address.id());
    check_machine(*machine);
    CHECK(machine->count(EventKind::desync_detected) == 0);
    for (const auto& other : machines_) {
      check_pair(*machine, *other);
    }
  }
}

void Match::check_pair(const Machine& one, const Machine& other) const {
  // A machine that was dropped is no longer in the others' match, from its cut on.
  const auto has_dropped = [&](const Machine& dropper, const Machine& dropped, Frame frame) {
    const auto slot = std::ranges::find(owners_, dropped.address.id()) - owners_.begin();
    return dropper.absent(frame, static_cast<std::size_t>(slot));
  };
  const Frame first = std::max(one.first_observed, other.first_observed);
  for (Frame frame = std::min(one.frames_observed, other.frames_observed) - 1; frame >= first;
       --frame) {
    if (!has_dropped(one, other, frame) && !has_dropped(other, one, frame)) {
      const auto index = static_cast<std::size_t>(frame);
      CHECK(one.game.hashes.at(index) == other.game.hashes.at(index));
      return;
    }
  }
}

void Match::check_machine(const Machine& machine) const {
  REQUIRE(machine.observed_in_order);
  // A joiner has no beginning to run from. Its state is a hash of all before, so a peer's will do.
  if (machine.joining || machine.config.starting_player >= 0) {
    return;
  }
  REQUIRE(machine.frames_observed == machine.session->confirmed_frame() + 1);
  HashGame offline;
  std::vector<Input> inputs(owners_.size());
  ByteVector pressed(machine.config.input_size);
  for (Frame frame = 0; frame < machine.frames_observed; ++frame) {
    for (std::size_t slot = 0; slot < owners_.size(); ++slot) {
      const bool absent = machine.absent(frame, slot);
      inputs[slot] = {machine.input(frame, slot),
                      absent ? InputStatus::disconnected : InputStatus::confirmed};
      std::ranges::fill(pressed, std::byte{0});
      const Frame pressed_at = frame - machines_[owners_[slot]]->config.input_delay;
      if (absent && frame > 0) {
        std::ranges::copy(machine.input(frame - 1, slot), pressed.begin());
      } else if (!absent && pressed_at >= 0) {
        script(static_cast<int>(slot), pressed_at, pressed);
      }
      if ((inputs_follow_script || absent) && !std::ranges::equal(pressed, inputs[slot].bytes)) {
        FAIL("slot " << slot << " has a wrong input at frame " << frame);
      }
    }
    offline.advance({.frame = frame, .inputs = inputs});
    if (offline.state.hash != machine.game.hashes.at(static_cast<std::size_t>(frame))) {
      FAIL("the state after frame " << frame << " differs from an offline run");
    }
  }
}

MatchSetup mesh_setup(std::size_t machines, const LinkConditions& link, std::uint64_t seed) {
  MatchSetup setup{.owners = std::vector<std::size_t>(machines), .link = link, .seed = seed};
  std::iota(setup.owners.begin(), setup.owners.end(), std::size_t{0});
  return setup;
}

ByteVector encoded(const codec::Message& message) {
  ByteVector buffer(4096);
  buffer.resize(codec::encode(message, buffer).size());
  return buffer;
}

}  // namespace rollback::test
