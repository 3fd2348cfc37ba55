#pragma once

// Players and spectators of a game with a large state, on a simulated network.

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <utility>

#include <doctest/doctest.h>

#include <rollback/replay.hpp>
#include <rollback/replay_session.hpp>
#include <rollback/spectator_session.hpp>

#include "src/basics/random.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/filters.hpp"
#include "tests/support/match.hpp"

namespace rollback::test {

// Its first frame fills the state with noise, and every frame renews a part of that.
class NoisyGame final : public Game {
public:
  explicit NoisyGame(std::size_t size) : words(size / 8) {}

  std::size_t save(std::span<std::byte> buffer) override {
    if (std::exchange(just_saved_, true)) {
      FAIL("the state was saved twice in a row");
    }
    std::memcpy(buffer.data(), words.data(), std::min(buffer.size(), words.size() * 8));
    return words.size() * 8;
  }

  void load(Bytes state) override {
    std::memcpy(words.data(), state.data(), state.size());
    just_saved_ = false;
    ++loads;
    if (loads_to_fail > 0) {
      --loads_to_fail;
      std::ranges::fill(words, 666);
      failure_ = "the cartridge is missing";
    }
  }

  std::string_view take_save_or_load_failure() override { return std::exchange(failure_, {}); }

  void advance(const Step& step) override {
    just_saved_ = false;
    if (std::cmp_not_equal(words[0]++, step.frame) && !takes_any_frame) {
      FAIL("frame " << step.frame << " was run on state " << words[0] - 1);
    }
    std::uint64_t& hash = words[1];
    for (const Input& input : step.inputs) {
      const std::uint64_t absent = input.status == InputStatus::disconnected ? 1 : 0;
      hash = detail::Random(hash + checksum_of(input.bytes).low + absent).next();
    }
    hash += std::ranges::count(slips, step.frame) > 0 ? 1U : 0U;
    detail::Random random(hash);
    const auto noise = std::span(words).subspan(2);
    for (std::size_t index = 0; index < (step.frame == 0 ? noise.size() : 16); ++index) {
      noise[step.frame == 0 ? index : static_cast<std::size_t>(random.below(noise.size()))] =
          random.next();
    }
    const UncountedAllocations bookkeeping;
    hashes[step.frame] = hash;
    shown_steps += step.hidden ? 0 : 1;
  }

  [[nodiscard]] bool is_valid(Bytes state) const override {
    return !refuses_states && (state.size() == words.size() * 8 || accepts_empty);
  }

  std::vector<std::uint64_t> words;  // The frame, a hash of the inputs, and the noise.
  std::map<Frame, std::uint64_t> hashes;
  std::vector<Frame> slips;  // In these frames it computes something else.
  bool refuses_states = false;
  int loads_to_fail = 0;
  bool accepts_empty = false;
  bool takes_any_frame = false;
  int loads = 0;
  int shown_steps = 0;

private:
  bool just_saved_ = false;
  std::string_view failure_;
};

// A player or a spectator.
struct Node {
  Node(NonBlockingSocket& socket, const Address& own_address, const Config& shared)
      : address(own_address), tap(socket), config(shared), game(shared.max_state_size) {}

  Session& session() { return player ? static_cast<Session&>(*player) : *viewer; }
  Frame frame() { return session().current_frame(); }
  bool playing() { return session().stats().frames_advanced > 0; }

  [[nodiscard]] std::vector<Event> all(EventKind kind) const {
    std::vector<Event> found;
    std::ranges::copy_if(events, std::back_inserter(found),
                         [&](const Event& event) { return event.kind == kind; });
    return found;
  }
  [[nodiscard]] Event only(EventKind kind) const {
    REQUIRE(all(kind).size() == 1);
    return all(kind)[0];
  }

  Address address;
  Tap tap;
  Config config;
  NoisyGame game;
  std::optional<P2PSession> player;
  std::optional<SpectatorSession> viewer;
  int slot = -1;
  bool frozen = false;
  Duration next_tick{};
  int advanced_ticks = 0;
  std::vector<Event> events;
  std::vector<Progress> progress;
  ByteVector recording;
};

inline Config venue_config(std::size_t state_size = 40'000) {
  Config config{.input_size = 4, .max_state_size = state_size};
  config.max_spectators = 4;
  config.spectator_history = 2s;
  config.on_disconnect = OnDisconnect::continue_without;
  return config;
}

class Venue {
public:
  explicit Venue(const Config& shared = venue_config(), int players = 2,
                 const LinkConditions& link = {.delay = 30ms}, std::uint64_t seed = 1)
      : network(must(SimulatedNetwork::create({.seed = seed, .conditions = link}))),
        config(shared),
        players_(players),
        script_(random_script(seed)),
        random_(seed) {
    for (int slot = 0; slot < players; ++slot) {
      invite().slot = slot;
    }
  }

  Venue(const Venue&) = delete;
  Venue& operator=(const Venue&) = delete;

  // Sessions say goodbye as they go, which is after a test's filters have lost their captures.
  ~Venue() {
    for (Node& node : nodes_) {
      node.tap.any_filter = nullptr;
    }
  }

  Node& operator[](std::size_t index) { return nodes_[index]; }
  [[nodiscard]] Duration now() const { return network.clock().now(); }

  // A node with no session yet. A player's is created by the first run.
  Node& invite() {
    const Address address = Address::from_id(nodes_.size());
    Node& node = nodes_.emplace_back(*must(network.add_socket(address)), address, config);
    node.config.clock = &network.clock();
    node.config.seed = random_.next();
    node.next_tick = now() + Duration(random_.below(16'000'000));
    return node;
  }

  [[nodiscard]] std::vector<Player> players_for(const Node& node) const {
    std::vector<Player> players;
    for (const Node& other : nodes_) {
      if (other.slot >= 0) {
        players.push_back(&other == &node ? Player::local() : Player::remote(other.address));
      }
    }
    return players;
  }

  Node& watch(Node& node, std::initializer_list<Node*> hosts,
              const SpectatorConfig& playback = {}) {
    std::vector<Address> addresses;
    for (Node* host : hosts) {
      must(host->player ? host->player->add_spectator(node.address)
                        : host->viewer->add_spectator(node.address));
      addresses.push_back(host->address);
    }
    node.viewer =
        must(SpectatorSession::create(node.config, players_, addresses, node.tap, playback));
    return node;
  }
  Node& watch(std::initializer_list<Node*> hosts, const SpectatorConfig& playback = {}) {
    return watch(invite(), hosts, playback);
  }

  void run(Duration time) {
    run_until([] { return false; }, time);
  }

  bool run_until(const std::function<bool()>& done, Duration limit = 20s) {
    for (const Duration deadline = now() + limit; now() < deadline;) {
      Node& node = *std::ranges::min_element(nodes_, {}, &Node::next_tick);
      network.advance(std::max(node.next_tick - now(), Duration()));
      node.next_tick = now() + 16ms;
      if (node.slot >= 0 && !node.player && !node.frozen) {
        node.player = must(P2PSession::create(node.config, players_for(node), node.tap));
      }
      if (!node.frozen && (node.player || node.viewer)) {
        step(node);
      }
      if (done()) {
        return true;
      }
    }
    return false;
  }

  // Fails the test unless the viewer is live, and has had that player's states from `first` on.
  void check(Node& viewer, std::size_t player = 0, Frame first = 0) {
    REQUIRE(viewer.playing());
    CHECK(nodes_[player].frame() - viewer.frame() < 60 + (config.broadcast_delay / 16ms));
    const auto& truth = nodes_[player].game.hashes;
    CHECK(std::includes(truth.begin(), truth.end(), viewer.game.hashes.lower_bound(first),
                        viewer.game.hashes.end()));
    CHECK(viewer.game.shown_steps == viewer.advanced_ticks);
    CHECK(allocations_ == 0);
  }

  SimulatedNetwork network;
  Config config;  // For the next node.

private:
  void step(Node& node) {
    Session& session = node.session();
    std::array<std::byte, 4> input{};
    script_(std::max(node.slot, 0), node.frame(), input);
    const AllocationCounter counter;
    if (node.player) {
      must(session.set_input(node.slot, Bytes(input)));
    }
    node.advanced_ticks += must(session.tick(node.game)) == TickStatus::advanced ? 1 : 0;
    allocations_ += counter.count();
    while (const std::optional<Event> event = session.next_event()) {
      node.events.push_back(*event);
    }
    if (const std::optional<Progress> progress = session.progress()) {
      node.progress.push_back(*progress);
    }
    while (const std::size_t size = session.drain_recording(drained_)) {
      std::ranges::copy(std::span(drained_).first(size), std::back_inserter(node.recording));
    }
    node.next_tick = now() + session.frame_period();
  }

  int players_;
  Script script_;
  detail::Random random_;
  std::deque<Node> nodes_;
  std::uint64_t allocations_ = 0;
  ByteVector drained_ = ByteVector(4096);
};

// Sends the tap's messages of one kind as `edit` leaves them.
template <class Body, class Edit>
Filter editing(Tap& tap, const Edit& edit) {
  return [&tap, edit, resending = false](const Address& to, Bytes datagram) mutable {
    std::optional<Body> body = read_as<Body>(datagram);
    if (!body || std::exchange(resending, true)) {
      return true;
    }
    edit(*body);
    ByteVector buffer(4096);
    tap.send_to(to, native::encode(tap.conn_ids.at(to), *body, buffer));
    resending = false;
    return false;
  };
}

// Fails the test unless the node's recording plays back to the states that the node had.
inline Replay check_recording(Node& node) {
  node.session().stop_recording();
  ByteVector rest(1U << 20U);
  rest.resize(node.session().drain_recording(rest));
  node.recording.insert(node.recording.end(), rest.begin(), rest.end());
  Replay replay = must(Replay::parse(node.recording));
  CHECK(replay.info().condition == ReplayCondition::complete);
  NoisyGame game(node.config.max_state_size);
  game.slips = node.game.slips;
  ReplaySession session =
      must(ReplaySession::create(node.config, replay.info().player_count, replay));
  while (must(session.tick(game)) == TickStatus::advanced) {
  }
  CHECK(game.hashes == node.game.hashes);
  return replay;
}

}  // namespace rollback::test
