#pragma once

// Whole matches on a simulated network and clock, checked against an offline run.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include <rollback/p2p_session.hpp>
#include <rollback/simulator.hpp>

#include "codec/native/datagram.hpp"
#include "codec/v2/datagram.hpp"
#include "tests/support/records.hpp"
#include "tests/support/results.hpp"

namespace rollback::test {

using namespace std::chrono_literals;

inline constexpr LinkConditions wifi_link{.delay = 50ms, .jitter = 10ms, .loss = 0.02};
inline constexpr LinkConditions bad_link{
    .delay = 100ms, .jitter = 30ms, .outage = 50ms, .outage_period = 997ms};
inline constexpr LinkConditions cut_link{.loss = 1};

// Mixes every input, and who is disconnected, into its state, and checks how it is driven.
class HashGame : public Game {
public:
  struct State {
    std::int64_t frame = 0;
    std::uint64_t hash = 0;

    friend bool operator==(const State&, const State&) = default;
  };

  std::size_t save(std::span<std::byte> buffer) override;
  void load(Bytes saved) override;
  void advance(const Step& step) override;
  [[nodiscard]] bool is_valid(Bytes saved) const override;
  std::string_view take_save_or_load_failure() override { return std::exchange(failure, {}); }

  State state;
  ByteVector memory;  // It is saved after `state`. Every 8th frame writes somewhere in it.
  std::function<void(std::uint64_t hash)> after_step;
  bool refuses_states = false;
  bool fails_saves = false;
  int loads_to_fail = 0;              // Each of them spoils the state.
  bool takes_any_state = false;       // Otherwise, a load of the present frame fails the test.
  std::optional<Frame> corrupt_from;  // From this frame on it computes something else.
  std::vector<std::uint64_t> hashes;  // After each frame, as last simulated.
  int loads = 0;
  int predicted_steps = 0;
  int hidden_steps = 0;
  bool just_saved = false;
  std::string_view failure;
};

// What a player presses while the session is at `frame`.
using Script = std::function<void(int slot, Frame frame, std::span<std::byte> input)>;

// Takes a new random value with a chance of 1 in `hold` a frame.
Script random_script(std::uint64_t seed, std::uint64_t hold = 6);

// A socket that lets a test drop what is sent, and deliver what was not.
class Tap final : public NonBlockingSocket {
public:
  explicit Tap(NonBlockingSocket& inner) : inner_(&inner) {}

  void send_to(const Address& to, Bytes datagram) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
  [[nodiscard]] std::size_t max_datagram_size(const Address& /*to*/) const noexcept override {
    return datagram_size;
  }
  void reject(const Address& /*from*/) noexcept override { ++rejections; }
  [[nodiscard]] bool is_own_address(const Address& address) const noexcept override {
    return knows_own_address && inner_->is_own_address(address);
  }

  // Injected datagrams ignore the receive budget, as a careless custom socket might.
  void inject(const Address& from, Bytes datagram) {
    injected_.emplace_back(from, ByteVector(datagram.begin(), datagram.end()));
  }

  // These return whether the datagram may pass. The second is for matches in protocol v2.
  std::function<bool(const Address& to, Bytes datagram)> any_filter;
  std::function<bool(const Address& to, const codec::Message&, Bytes datagram)> filter;
  std::size_t datagram_size = default_max_datagram_size;
  std::unordered_map<Address, std::uint32_t> conn_ids;  // As last sent to each address.
  std::size_t largest_sent = 0;
  int rejections = 0;
  bool knows_own_address = true;
  bool silent = false;

private:
  void note_native(const Address& to, Bytes datagram);

  NonBlockingSocket* inner_;
  std::vector<std::pair<Address, ByteVector>> injected_;
};

// One machine of a match. It is also the session's clock, and records the confirmed frames.
class Machine final : public Clock, public FrameObserver {
public:
  enum class Mode { ticking, polling, frozen };

  Machine(const Clock& network_clock, NonBlockingSocket& socket, const Address& own_address)
      : address(own_address), tap(socket), network_clock_(&network_clock) {}

  [[nodiscard]] Duration now() const noexcept override;
  void on_confirmed(const ConfirmedFrame& confirmed) noexcept override;

  // Destroys the session and its records. The next tick starts a new one.
  void forget_match();

  // Stops without a goodbye. After rejoin(), the next tick starts a session that joins.
  void crash();
  void rejoin();

  [[nodiscard]] int count(EventKind kind) const;
  [[nodiscard]] const Event& first(EventKind kind) const;
  [[nodiscard]] PeerStats peer(int player) const { return must(session->peer_stats(player)); }

  // The input that the slot had in a confirmed frame.
  [[nodiscard]] Bytes input(Frame frame, std::size_t slot) const;
  [[nodiscard]] bool absent(Frame frame, std::size_t slot) const;

  Address address;
  Tap tap;
  Config config;
  std::vector<Player> players;
  HashGame game;
  std::optional<P2PSession> session;

  Mode mode = Mode::ticking;
  double clock_rate = 1;
  std::optional<Duration> fixed_period;  // Set, it ignores frame_period().
  std::optional<Duration> refresh;       // Set, a display paces it, and it follows ticks_due().
  Duration next_tick{};
  std::function<void(Machine&)> after_tick;

  TickStatus status = TickStatus::connecting;
  std::vector<Event> events;
  int advanced_ticks = 0;
  int waiting_ticks = 0;
  bool joining = false;
  Frame first_observed = 0;
  Frame frames_observed = 0;  // One past the newest.
  bool observed_in_order = true;

private:
  const Clock* network_clock_;
  ByteVector confirmed_inputs_;
  std::vector<bool> confirmed_absences_;
};

struct MatchSetup {
  std::vector<std::size_t> owners{0, 1};  // The machine of each slot.
  LinkConditions link{.delay = 30ms};
  std::uint64_t seed = 1;
  Config config{.input_size = 4, .max_state_size = sizeof(HashGame::State)};
};

// Each machine ticks on its own schedule, from a random phase, at the pace that its session asks.
// A session is created on first use, so a test can adjust its machine before that.
class Match {
public:
  explicit Match(const MatchSetup& setup = {});

  Machine& operator[](std::size_t machine) { return *machines_[machine]; }
  [[nodiscard]] const std::vector<std::unique_ptr<Machine>>& machines() const { return machines_; }
  [[nodiscard]] Duration now() const { return network.clock().now(); }

  void start(std::size_t machine);
  void run(Duration time);

  // Returns whether `done` came true within `limit`.
  bool run_until(const std::function<bool()>& done, Duration limit = 30s);
  bool run_until_ended(Duration limit = 30s);

  // Gives machine 1 a clock that is 0.5% fast, and lets it play five frames before machine 0.
  void skew();

  void set_link(std::size_t from, std::size_t to, const LinkConditions& conditions);

  // Delivers a message to `to` as if `from` had sent it on their present connection.
  void forge(std::size_t from, std::size_t to, const codec::Body& body);

  // Fails the test unless, on every machine: the confirmed inputs are what the script pressed,
  // all machines have the same ones, and the confirmed states equal an offline run of them.
  void check_agreement() const;
  void check_machine(const Machine& machine) const;

  SimulatedNetwork network;
  Script script;
  bool inputs_follow_script = true;  // Clear it when the input delay is not constant.
  std::uint64_t allocations = 0;     // Inside the sessions, after creation.

private:
  void step(Machine& machine);
  void check_pair(const Machine& one, const Machine& other) const;

  std::vector<std::size_t> owners_;
  std::vector<std::unique_ptr<Machine>> machines_;
};

// One machine for each slot.
MatchSetup mesh_setup(std::size_t machines, const LinkConditions& link, std::uint64_t seed = 1);

ByteVector encoded(const codec::Message& message);

}  // namespace rollback::test
