#pragma once

// The machines of one match, on one simulated network.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <rollback/channel_socket.hpp>
#include <rollback/envelope_socket.hpp>
#include <rollback/evidence.hpp>
#include <rollback/p2p_session.hpp>
#include <rollback/spectator_session.hpp>

#include "codec/native/datagram.hpp"
#include "codec/v2/datagram.hpp"
#include "tests/faults/chatter.hpp"
#include "tests/faults/history.hpp"
#include "tests/faults/plan.hpp"
#include "tests/faults/waits.hpp"

namespace rollback::test::faults {

// What happened in all matches so far, to show that the faults reach what they are meant to.
struct Tally {
  std::uint64_t frames = 0;
  std::uint64_t drops = 0;
  std::uint64_t joins = 0;
  std::uint64_t late_spectators = 0;
  std::uint64_t repairs = 0;
  std::uint64_t pauses = 0;
  std::uint64_t loads = 0;
  std::uint64_t replays = 0;
  std::uint64_t detoured_frames = 0;
  std::uint64_t spectated_frames = 0;
  std::uint64_t signed_replays = 0;
  std::uint64_t queue_drops = 0;
  std::uint64_t finishes = 0;
  std::uint64_t other_ends = 0;
};

// One computer. It is its own clock, and a socket that a crash can silence.
class Machine final : public Clock, public NonBlockingSocket {
public:
  Machine(std::size_t own_index, MachinePlan own_plan, const Clock& time, NonBlockingSocket& wire)
      : index(own_index), plan(std::move(own_plan)), time_(&time), wire_(&wire) {}

  [[nodiscard]] Duration now() const noexcept override {
    return plan.clock_offset + std::chrono::duration_cast<Duration>(time_->now() * plan.clock_rate);
  }
  void send_to(const Address& to, Bytes datagram) noexcept override {
    if (!down && !filters_out(datagram)) {
      wire_->send_to(to, datagram);
    }
  }
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override {
    wire_->receive(max_attempts, sink);
  }

  [[nodiscard]] Session* session() {
    return player ? static_cast<Session*>(&*player) : (spectator ? &*spectator : nullptr);
  }
  [[nodiscard]] bool running() { return session() != nullptr && !session()->end_reason(); }
  [[nodiscard]] std::string name() const { return "machine " + std::to_string(index); }

  // These do nothing unless it records.
  void drain_recording();
  void close_recording();

  std::size_t index;
  MachinePlan plan;
  bool down = false;     // Otherwise its next tick starts a session, if it has none.
  bool joining = false;  // That session joins a match under way.
  int coordinator = -1;  // The slot that it then asks.
  Duration next_tick{};
  Duration loading_until{};  // It only polls until then.
  std::optional<std::size_t>
      lost_kind;  // The tag or first byte of the messages that never get out.
  std::optional<Duration> resume_at;
  std::optional<Loader> loader;
  WaitLog waits;
  History* history = nullptr;
  Chatter chatter;
  std::optional<EnvelopeSocket> envelope;
  std::optional<ChannelSocket> channel;
  std::optional<P2PSession> player;
  std::optional<SpectatorSession> spectator;
  std::optional<evidence::Witness> witness;

private:
  [[nodiscard]] bool filters_out(Bytes datagram) const noexcept {
    if (lost_kind && codec::native::is_control(datagram)) {
      return std::to_integer<std::size_t>(datagram[0]) == *lost_kind;
    }
    codec::Message message;
    return lost_kind && !codec::decode(datagram, codec::HotJoin::on, message) &&
           message.body.index() == *lost_kind;
  }

  const Clock* time_;
  NonBlockingSocket* wire_;
};

// Its methods throw Violation when a machine breaks a rule.
class World {
public:
  using Violation = std::runtime_error;

  World(std::uint64_t seed, Protocols protocols, bool verbose, Tally& tally);

  [[nodiscard]] Duration now() const { return network.clock().now(); }
  void run(Duration time);
  void crash(Machine& machine);
  [[nodiscard]] bool could_join(Machine& machine) const;
  void join(Machine& machine, int coordinator = -1);
  void set_link(const Machine& from, const Machine& to, const LinkConditions& conditions);
  void log(const std::string& what) const;

  Random random;
  Plan plan;
  SimulatedNetwork network;
  Script script;
  std::deque<History> histories;  // Of every session that there has been.
  std::deque<Machine> machines;
  bool a_join_was_aborted = false;
  bool an_uplink_was_narrow = false;
  std::optional<Frame> first_upset;
  std::optional<Frame> last_frame;

private:
  void start(Machine& machine);
  NonBlockingSocket& open_socket(Machine& machine);
  [[nodiscard]] State first_state(const Machine& machine) const;
  void invite_spectators(Machine& machine) const;
  void press_buttons(const Machine& machine, Session& session) const;
  void tick(Machine& machine, Session& session);
  [[nodiscard]] bool others_hold_confirmed_inputs(const Machine& machine) const;
  void check_protocol(Machine& machine, Frame confirmed_before) const;
  void note_partners(Machine& machine, Frame confirmed_before) const;
  void use_channel(Machine& machine) const;
  void note(Machine& machine, const Event& event);
  void judge_alarm(Machine& machine, const Event& event) const;
  void note_repair(Machine& machine, const Event& event);

  bool verbose_;
  Tally* tally_;
};

}  // namespace rollback::test::faults
