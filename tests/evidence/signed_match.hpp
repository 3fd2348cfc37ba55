#pragma once

// A match in which every machine has a Witness. The fuzzer and the benchmark use it too.

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include <rollback/evidence.hpp>
#include <rollback/simulator.hpp>

#include "src/basics/random.hpp"
#include "src/crypto/key_text.hpp"
#include "src/evidence/terms.hpp"
#include "tests/support/protocol.hpp"
#include "tests/support/results.hpp"

namespace rollback::test {

using namespace std::chrono_literals;

inline Identity identity_number(std::size_t number) {
  const std::vector<std::byte> secret(32, static_cast<std::byte>(number + 1));
  return must(Identity::parse(write_key_text(detail::KeyKind::identity, secret)));
}

// Its first eight bytes cover every input so far.
struct TallyGame final : Game {
  explicit TallyGame(std::size_t size = 64) : words(size / 8) {}

  std::size_t save(std::span<std::byte> buffer) override {
    repeated_saves += std::exchange(just_saved, true) ? 1 : 0;
    std::ranges::copy(std::as_bytes(std::span(words)), buffer.begin());
    return words.size() * 8;
  }
  void load(Bytes state) override {
    just_saved = false;
    std::ranges::copy(state, std::as_writable_bytes(std::span(words)).begin());
  }
  void advance(const Step& step) override {
    just_saved = false;
    for (const Input& input : step.inputs) {
      words[0] = (words[0] * 31) + std::to_integer<std::uint64_t>(input.bytes[0]) + 1;
    }
    words[0] += step.frame == drifts_at ? 1U : 0U;
    words[1] = cheats_from && step.frame >= *cheats_from ? 1 : words[1];
    words[1] = step.frame == mends_at ? 0 : words[1];
  }
  [[nodiscard]] bool is_valid(Bytes state) const override {
    return !refuses_states && state.size() == words.size() * 8;
  }
  [[nodiscard]] Checksum checksum(Bytes state) const override {
    return checksum_of(has_own_checksum ? state.first(8) : state);
  }

  std::vector<std::uint64_t> words;
  bool has_own_checksum = false;
  bool refuses_states = false;
  bool just_saved = false;
  int repeated_saves = 0;
  std::optional<Frame> cheats_from;
  std::optional<Frame> mends_at;
  std::optional<Frame> drifts_at;
};

// Lies below a machine's ChannelSocket, and may alter or drop what it sends.
struct EditedWire final : NonBlockingSocket {
  void send_to(const Address& to, Bytes datagram) noexcept override {
    const std::span<std::byte> copy = std::span(buffer).first(datagram.size());
    std::ranges::copy(datagram, copy.begin());
    if (!edit || edit(to.id(), copy)) {
      network->send_to(to, copy);
    }
  }
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override {
    network->receive(max_attempts, sink);
  }

  NonBlockingSocket* network = nullptr;
  std::function<bool(std::uint64_t to, std::span<std::byte> packet)> edit;
  std::array<std::byte, 1200> buffer{};
};

struct SignedSetup {
  std::vector<std::size_t> owners{0, 1};  // The machine of each slot.
  LinkConditions link{.delay = 30ms};
  Config config{.input_size = 1, .max_state_size = 64};
  evidence::WitnessConfig witness{.match_id = 7, .match_seed = 99};
  std::uint64_t input_seed = 1;  // With 0, nobody presses anything.
  bool witnessed = true;
  std::function<TrackedMemory*()> memory_for_each{};
  std::size_t last_max_rate = ChannelConfig().max_rate;  // Of the last machine's channel.
  bool last_joins = false;       // The last machine has been told that the match is under way.
  bool last_is_awaited = false;  // The others keep its slots, until join() is called for it.
};

class SignedMatch {
public:
  struct Machine {
    EditedWire wire;
    std::optional<ChannelSocket> channel;
    std::vector<Player> players;
    TallyGame game;
    std::optional<P2PSession> session;
    std::optional<evidence::Witness> witness;
    std::vector<std::byte> file;
    bool signed_end = false;
    bool frozen = false;
  };

  explicit SignedMatch(SignedSetup match_setup = {})
      : setup(std::move(match_setup)),
        network(must(SimulatedNetwork::create({.conditions = setup.link, .max_queued = 256}))),
        machines(std::ranges::max(setup.owners) + 1) {
    for (const std::size_t owner : setup.owners) {
      keys.push_back(identity_number(owner).public_key());
    }
    setup.config = in_tested_protocol(setup.config);
    setup.config.clock = &network.clock();
    setup.config.seed = 1;
    setup.witness.keys = keys;
    for (std::size_t index = 0; index < machines.size(); ++index) {
      machines[index].wire.network = must(network.add_socket(Address::from_id(index)));
      machines[index].frozen = setup.last_is_awaited && index + 1 == machines.size();
      start(index, setup.last_joins && index + 1 == machines.size());
    }
  }

  Machine& operator[](std::size_t index) { return machines[index]; }

  // The machine starts afresh, as after a crash.
  void join(std::size_t index) {
    Machine& machine = machines[index];
    machine.witness.reset();
    machine.session.reset();
    machine.players.clear();
    machine.file.clear();
    machine.frozen = machine.signed_end = false;
    ++restarts_;
    start(index, true);
  }

  void run(int ticks) {
    for (; ticks > 0; --ticks) {
      network.advance(Duration(16'666'667));
      for (Machine& machine : machines) {
        if (!machine.frozen) {
          step(machine);
        }
      }
    }
  }

  // Plays on to a knock-out that each machine learns of by itself, and then rests.
  void finish_at(Frame frame) {
    last = frame;
    for (int ticks = 0; ticks < 2 * frame + 2000 && !machines[0].signed_end; ++ticks) {
      run(1);
    }
    run(120);
  }

  // The replay of one machine, as far as it goes.
  const std::vector<std::byte>& file_of(std::size_t index) {
    Machine& machine = machines[index];
    std::array<std::byte, 4096> buffer{};
    while (const std::size_t size = machine.session->drain_recording(buffer)) {
      machine.file.insert(machine.file.end(), buffer.data(), buffer.data() + size);
    }
    return machine.file;
  }

  SignedSetup setup;
  SimulatedNetwork network;
  std::vector<PublicKey> keys;
  std::deque<Machine> machines;
  std::optional<Frame> last;

private:
  void start(std::size_t index, bool joins) {
    Machine& machine = machines[index];
    machine.game = TallyGame(setup.config.max_state_size);
    const std::size_t max_rate =
        index + 1 == machines.size() ? setup.last_max_rate : ChannelConfig().max_rate;
    machine.channel = must(ChannelSocket::create({.channels = {1024, 16},
                                                  .max_peers = machines.size() - 1,
                                                  .max_rate = max_rate,
                                                  .clock = setup.config.clock,
                                                  .seed = index + (100 * restarts_)},
                                                 machine.wire));
    for (std::size_t other = 0; other < machines.size(); ++other) {
      if (other != index) {
        must(machine.channel->add_peer(Address::from_id(other)));
      }
    }
    for (const std::size_t owner : setup.owners) {
      const Address address = Address::from_id(owner);
      const bool kept = setup.last_is_awaited && !joins && owner + 1 == machines.size();
      const Player other = kept ? Player::reserved(address) : Player::remote(address);
      machine.players.push_back(owner == index ? Player::local() : other);
    }
    Config config = setup.config;
    config.seed = 1 + restarts_;
    config.memory = setup.memory_for_each ? setup.memory_for_each() : nullptr;
    machine.session = must(joins ? P2PSession::join(config, machine.players, *machine.channel)
                                 : P2PSession::create(config, machine.players, *machine.channel));
    if (setup.witnessed) {
      machine.witness = must(evidence::Witness::create(
          setup.witness, identity_number(index), setup.config, machine.players, *machine.session,
          machine.game, *machine.channel));
    }
  }

  void step(Machine& machine) const {
    P2PSession& session = *machine.session;
    for (std::size_t slot = 0; slot < machine.players.size(); ++slot) {
      const auto beat = static_cast<std::uint64_t>(session.current_frame() / 6);
      const auto input = static_cast<std::byte>(
          setup.input_seed * detail::Random((beat * limits::max_players) + slot).next());
      if (machine.players[slot].is_local()) {
        must(session.set_input(static_cast<int>(slot), {&input, 1}));
      }
    }
    must(session.tick(machine.game));
    if (last && session.confirmed_frame() >= *last) {
      must(session.finish(*last));
    }
    while (const auto message = machine.witness ? machine.channel->next_message() : std::nullopt) {
      static_cast<void>(machine.witness->take(*message));
    }
    if (machine.witness && session.end_reason() && !std::exchange(machine.signed_end, true)) {
      must(machine.witness->sign_end(machine.game, last));
    }
    if (machine.witness) {
      machine.witness->update();
    }
  }

  std::uint64_t restarts_ = 0;
};

// What its signatures are bound to, if the games began as they were made.
inline evidence::Digests digests_of(const SignedMatch& match) {
  const SignedSetup& setup = match.setup;
  const std::vector<std::byte> state(setup.config.max_state_size);
  return {{setup.witness.match_id, setup.witness.match_seed, evidence::hash_state(state, {})},
          setup.config,
          match.keys,
          {}};
}

}  // namespace rollback::test
