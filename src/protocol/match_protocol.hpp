#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include <rollback/config.hpp>
#include <rollback/session.hpp>
#include <rollback/socket.hpp>
#include <rollback/stats.hpp>

#include "src/basics/allocated.hpp"
#include "src/basics/event_queue.hpp"
#include "src/protocol/decisions.hpp"
#include "src/protocol/errand.hpp"
#include "src/protocol/leads.hpp"
#include "src/protocol/roster.hpp"
#include "src/timeline/input_history.hpp"

namespace rollback::detail {

// What a protocol is made with. All but `config` outlive it. They are plain data, so a protocol
// never calls back into its session.
struct MatchParts {
  const Config& config;
  const Roster& roster;
  NonBlockingSocket& socket;
  DatagramSink* strangers;  // Gets what comes from outside the roster, unless it is null.
  Arena& arena;
  InputHistory& inputs;  // It reads the local inputs here, and writes the remote ones.
  EventQueue& events;
  SessionStats& stats;
  std::size_t memory_size =
      0;  // Of the tracked region, or 0. `config` counts it as part of a state.
  bool memory_portable = false;
};

// Everything that a player's session needs from the other players. Their machines are numbered as
// in the Roster.
class MatchProtocol : public Allocated {
public:
  // How far the session may go.
  struct Horizon {
    Frame settled;  // No input up to this frame can change any more.
    Frame pause;    // It must not simulate this frame yet.
  };

  // Who keeps the settled frame from rising.
  struct Blame {
    std::size_t machine;
    Frame progress;    // The newest frame that it has made final.
    bool silent;       // Nothing comes from it, which has a timeout of its own.
    bool loading;      // Its game may be loading, which has one too.
    Duration excused;  // How long the wait may last through nobody's fault.
  };

  // What a game can ask about stopping the match for a while.
  enum class Hold : std::uint8_t { pause, resume, wait_at, ready };

  static Result<std::unique_ptr<MatchProtocol>> create(const MatchParts& parts) noexcept;

  // Says goodbye, unless it has done so.
  virtual ~MatchProtocol() = default;

  // Nothing until the protocol is chosen.
  [[nodiscard]] virtual std::optional<Protocol> kind() const noexcept = 0;

  // What receive(), the requests and the errands have decided, in order.
  [[nodiscard]] Decisions& decisions() noexcept { return decisions_; }

  // Each tick and poll begins here. It reads the socket, runs the timers, and adds the remote
  // inputs that have come to the history.
  virtual void receive(Duration now) noexcept = 0;

  // Once a tick, while the match runs. The local inputs through `newest` are fixed now.
  virtual Horizon send(Frame newest) noexcept = 0;

  // Instead of send(), when there is no frame to play.
  virtual void resend() noexcept = 0;

  // For the state before a confirmed frame. The native protocol also takes that of frame 0.
  virtual void send_checksum(Frame frame, const Checksum& checksum) noexcept = 0;

  // Requests. The first two are for a machine that is in the match.
  virtual void kick(std::size_t machine) noexcept = 0;
  virtual void drop_stalled(std::size_t machine) noexcept = 0;
  virtual void ban(std::size_t machine) noexcept = 0;
  virtual void leave(Duration now) noexcept = 0;

  // The end, in three steps. No frame after `last` is played. Once that one is confirmed, each tick
  // calls deliver_last(), which returns whether the others have it all, and also the checksum for
  // `compared`, if given. Then the links close.
  virtual void end_after(Frame last) noexcept = 0;
  virtual bool deliver_last(std::optional<Frame> compared) noexcept = 0;
  virtual void close(EndReason reason) noexcept = 0;

  // Each tick runs the errands until there is none. One that advances need not ask unless the
  // protocol is busy().
  [[nodiscard]] bool busy() const noexcept { return busy_; }
  [[nodiscard]] virtual std::optional<Errand> errand() noexcept = 0;
  virtual void finish_errand(const Errand::Outcome& outcome) noexcept = 0;
  [[nodiscard]] virtual std::optional<Progress> progress() const noexcept = 0;

  // For a joiner: its first frame is to be a multiple of this.
  virtual void align_join(int frames) noexcept = 0;

  // `frame` is for Hold::wait_at.
  virtual Result<void> hold(Hold request, Frame frame) noexcept = 0;
  [[nodiscard]] virtual Duration pause_time_left() const noexcept = 0;

  // Whether the match stands still on purpose.
  [[nodiscard]] virtual bool held() const noexcept = 0;

  // Whether inputs are queueing on some link, so that a state must not add to that.
  [[nodiscard]] virtual bool congested() const noexcept = 0;

  // The machines that are in the match, and those of them that we exchange inputs with.
  [[nodiscard]] virtual SlotSet members() const noexcept = 0;
  [[nodiscard]] virtual SlotSet playing() const noexcept = 0;

  [[nodiscard]] virtual Majority majority() const noexcept = 0;

  // Nothing while the wait is for a drop or a join that has a deadline of its own.
  [[nodiscard]] virtual std::optional<Blame> blame() const noexcept = 0;

  [[nodiscard]] virtual Leads leads() const noexcept = 0;
  [[nodiscard]] virtual std::optional<int> advise_delay(int tolerated_rollback) const noexcept = 0;
  [[nodiscard]] virtual PeerStats stats(std::size_t machine) const noexcept = 0;

protected:
  [[nodiscard]] bool& busy_flag() noexcept { return busy_; }

private:
  bool busy_ = false;
  Decisions decisions_;
};

}  // namespace rollback::detail
