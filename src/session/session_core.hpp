#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include <rollback/config.hpp>
#include <rollback/session.hpp>
#include <rollback/socket.hpp>

#include "src/basics/allocated.hpp"
#include "src/basics/arena.hpp"
#include "src/basics/event_queue.hpp"
#include "src/basics/slot_set.hpp"
#include "src/session/recording.hpp"
#include "src/session/tick_schedule.hpp"
#include "src/timeline/tracked_game.hpp"

namespace rollback::detail {

class Audience;
struct FinalState;

// Observers may add and remove themselves and each other while they are being called.
class Observers {
public:
  Result<void> add(FrameObserver& observer) noexcept;
  void remove(FrameObserver& observer) noexcept;
  void notify(const ConfirmedFrame& confirmed) const noexcept;
  [[nodiscard]] bool empty() const noexcept { return count_ == 0 && !built_in_; }

  // It takes none of the game's places, and comes first, so that an observer can stop it.
  void set_recorder(FrameObserver& recorder) noexcept {
    recorder_ = &recorder;
    built_in_ = true;
  }
  void set_audience(FrameObserver& audience) noexcept {
    audience_ = &audience;
    built_in_ = true;
  }

private:
  bool built_in_ = false;
  FrameObserver* recorder_ = nullptr;
  FrameObserver* audience_ = nullptr;
  std::array<FrameObserver*, limits::max_observers> observers_{};
  std::size_t count_ = 0;
};

// Hears of each state of a player's session that does not follow from the frames before it.
class StateObserver {
public:
  virtual ~StateObserver() = default;

  // Before the first confirmed frame.
  virtual void on_start(Frame frame, Bytes state, bool joined) noexcept = 0;
  // Between frames `frame` - 1 and `frame`. `own` is the state that our frames led to.
  virtual void on_repair(Frame frame, Bytes own, Bytes state) noexcept = 0;
};

// The terms of a match, kept without allocating.
struct MatchInfo {
  std::size_t players;
  SlotSet local_slots;
  std::size_t input_size;
  std::size_t max_state_size;
  int fps;
  std::uint32_t rate;  // In millionths of a frame a second.
  int max_prediction;
  int input_delay;
  int checksum_interval;
  std::size_t content_id_size;
  std::array<char, limits::max_content_id_size> content_id;
  bool may_begin_with_state = false;  // Recording::begin_with may be called.
  int max_repairs = 0;                // And Recording::repair, this often.
};

// What every kind of session has behind its public handle. It never moves.
class SessionCore : public Allocated {
public:
  SessionCore(const Config& config, std::size_t players, SlotSet local_slots) noexcept;
  SessionCore(const SessionCore&) = delete;
  SessionCore& operator=(const SessionCore&) = delete;
  virtual ~SessionCore();

  static SessionCore& of(const Session& session) noexcept { return session.core(); }

  virtual Result<void> set_input(int player, Bytes input) noexcept = 0;
  virtual Result<TickStatus> tick(Game& game) = 0;
  virtual void poll() noexcept = 0;
  [[nodiscard]] virtual Duration frame_period() const noexcept = 0;
  // Whether frame_period() differs from 1 / fps only to fine-tune.
  [[nodiscard]] virtual bool level() const noexcept { return false; }
  [[nodiscard]] virtual Frame current_frame() const noexcept = 0;
  [[nodiscard]] virtual Frame confirmed_frame() const noexcept = 0;
  [[nodiscard]] virtual std::optional<PeerStats> link_stats(int /*player*/) const noexcept {
    return std::nullopt;
  }
  [[nodiscard]] virtual std::optional<Progress> progress() const noexcept { return std::nullopt; }
  // For a machine that joins a native match: its first frame is to be a multiple of this.
  virtual void align_join(int /*frames*/) noexcept {}
  // The state before current_frame(), before the first frame or after the end. The session keeps
  // it, so that it is not saved twice.
  virtual Result<Bytes> present_state(Game& game);

  // At creation. Without a region it does nothing.
  void track(const StateLayout& layout) noexcept;

  // The game whose states this session keeps, until the next call.
  Game& whole(Game& game) const noexcept { return tracked ? tracked->around(game) : game; }
  const Game& whole(const Game& game) const noexcept {
    return whole(const_cast<Game&>(game));  // NOLINT(*-const-cast): it goes out as it came.
  }

  // A tick of a session that has an audience or a region.
  Result<TickStatus> tick_with_extras(Game& game);

  // For the kinds of session that can have spectators. `others` are the machines that it talks to.
  Result<void> open_to_spectators(const Config& config, std::span<const Address> others,
                                  NonBlockingSocket& socket) noexcept;
  Result<void> add_spectator(const Address& address) const noexcept;
  Result<void> remove_spectator(const Address& address) const noexcept;
  [[nodiscard]] int spectator_count() const noexcept;

  // After a poll, or after a tick, whose `status` a failed save turns into an error.
  void serve_audience();
  void serve_audience(Game& game, Result<TickStatus>& status);

  // Ends the session for `error`, and returns that.
  virtual Error fail(Game& game, const Error& error);

  // For the audience: some recent state, and whether our own inputs are queueing.
  virtual Result<FinalState> final_state(Game& game);
  [[nodiscard]] virtual bool congested() const noexcept { return false; }

  MatchInfo match;
  const Clock* clock;
  TickSchedule schedule;
  Arena arena;
  enum class Call : std::uint8_t { none, tick, poll };
  Call call = Call::none;  // The one in progress.
  bool began_with_state = false;
  bool has_extras = false;
  mutable std::optional<TrackedGame> tracked;
  RegionClaim region_claim;
  std::optional<EndReason> end_reason;
  std::optional<EndReason> coming_end;  // Certain, but it awaits a tick.
  Observers observers;
  StateObserver* state_observer = nullptr;
  SessionStats stats;
  EventQueue events{stats};
  std::unique_ptr<Recording> recording;
  std::unique_ptr<Audience> audience;
};

}  // namespace rollback::detail
