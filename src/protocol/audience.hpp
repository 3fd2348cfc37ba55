#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include <rollback/config.hpp>
#include <rollback/observer.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>
#include <rollback/stats.hpp>

#include "src/basics/allocated.hpp"
#include "src/basics/event_queue.hpp"

namespace rollback::detail {

// The state before `frame`, which no rollback will change.
struct FinalState {
  Frame frame = 0;
  Bytes bytes{};
  Checksum checksum{};
};

// What an audience uses of its session. All but `config` and `others` outlive it.
struct AudienceParts {
  const Config& config;
  std::size_t players;
  std::span<const Address> others;  // The machines that the session itself talks to.
  NonBlockingSocket& socket;
  EventQueue& events;
  SessionStats& stats;
  bool may_begin_with_state;  // The first frame is not known yet.
  bool relays;                // The session is a spectator, so its checksums are not the players'.
};

// The spectators of one machine, be it a player or a spectator itself. It takes that session's
// confirmed frames and the datagrams of strangers, and nothing in the session waits for it.
class Audience : public FrameObserver, public DatagramSink, public Allocated {
public:
  // Null if the configuration has no places.
  static Result<std::unique_ptr<Audience>> create(const AudienceParts& parts) noexcept;

  virtual Result<void> add(const Address& address) noexcept = 0;

  // False if there is no spectator at that address.
  virtual bool remove(const Address& address) noexcept = 0;
  [[nodiscard]] virtual int count() const noexcept = 0;

  // After each tick and poll, with the session's end reason. `congested` says that the session's
  // own inputs are queueing.
  virtual void serve(std::optional<EndReason> ending, bool congested) noexcept = 0;

  // Protocol v2 has no use for the rest.

  // Whether it wants the states of checksum frames.
  [[nodiscard]] virtual bool keeps_states() const noexcept { return false; }

  // Whether it wants a recent state now, because checksum frames are too rare. It then gets one,
  // or nothing if the session has none to give.
  [[nodiscard]] virtual bool lacks_state() const noexcept { return false; }
  virtual void keep(const std::optional<FinalState>& /*state*/) noexcept {}

  // Before the first frame, if the match itself began from that state.
  virtual void begin_with(const FinalState& /*origin*/) noexcept {}

  // Between two frames: the match goes on from this state.
  virtual void repair(const FinalState& /*state*/) noexcept {}

  // For one that relays: a checksum of the players', of the state before `frame`.
  virtual void pass_on(Frame /*frame*/, const Checksum& /*checksum*/) noexcept {}
};

}  // namespace rollback::detail
