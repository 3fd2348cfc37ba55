#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <rollback/event.hpp>
#include <rollback/game.hpp>
#include <rollback/observer.hpp>
#include <rollback/result.hpp>
#include <rollback/stats.hpp>
#include <rollback/types.hpp>

namespace rollback {

namespace detail {
class SessionCore;
}  // namespace detail

/// What a tick did.
enum class TickStatus {
  connecting,  ///< Not every machine has answered yet.
  advanced,    ///< A new frame was simulated.
  waiting,     ///< No new frame was simulated, though earlier ones may have been corrected.
  ended,       ///< The session is over; see Session::end_reason.
};

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(TickStatus value) noexcept;

/// What keeps a session from its next frame.
enum class Activity {
  receiving_state,  ///< A state is on its way from another machine. It is counted in bytes.
  catching_up,      ///< The session plays the frames since that state. It is counted in frames.
  seeking,          ///< A replay runs to the frame that was sought. It is counted in frames.
};

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(Activity value) noexcept;

/// How far a session is with something that takes many ticks.
struct Progress {
  Activity activity = Activity::receiving_state;  ///< What it is doing.
  std::uint64_t done = 0;                         ///< It may fall, if the work starts again.
  std::uint64_t total = 0;                        ///< Above 0, and it may grow.
};

/// The settings of a recording.
struct RecordingConfig {
  /// Whatever the game needs to set the match up again, in up to 64 KiB. It is copied.
  Bytes metadata{};

  /// Bytes that may wait for Session::drain_recording, up to 1 GiB. A typical match records about
  /// 10 KB a minute. With 0 there is nothing to drain, and the recording serves incidents only.
  std::size_t buffer_size = 1ULL << 20U;

  /// Bytes of the replay that are kept for an incident file, drained or not, up to 256 MiB. The
  /// incident of a match that outgrew them begins at the oldest state kept.
  std::size_t history_size = 2ULL << 20U;

  /// The most bytes for the states of an incident file, up to 512 MiB. Only what is needed is
  /// taken: five times Config::max_state_size with the default settings.
  std::size_t state_memory = 128ULL << 20U;

  /// Frames between the states that the replay holds for quick seeks, or 0 for none. They are
  /// taken on checksum frames, so this needs a Config::checksum_interval, and is rounded up to it.
  int keyframe_interval = 0;
};

/// The base of every kind of session, so that one game loop drives any of them.
/// Use a session from one thread at a time. It never blocks, and allocates only at creation and in
/// start_recording(). One that has been moved from can only be assigned to or destroyed.
class Session {
public:
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  /// Sets a local player's input, of Config::input_size bytes. It holds until it is set again.
  /// An input that is replaced before a frame has taken it goes to InputRules::merge.
  Result<void> set_input(int player, Bytes input) noexcept;

  /// Receives, sends, rolls back if a guess was wrong, and simulates at most one new frame; only a
  /// spectator that is behind, or a fast replay, simulates more.
  /// When it first returns TickStatus::ended, `game` holds the state after confirmed_frame().
  /// If `game` throws, the exception passes through and every later tick is an error.
  Result<TickStatus> tick(Game& game);

  /// Runs the network alone. Call it on loading screens, or between ticks to see inputs sooner.
  void poll() noexcept;

  /// Takes the oldest unread event. The newest 128 are kept.
  std::optional<Event> next_event() noexcept;

  /// The time from this tick to the next, for a loop that paces itself: one frame of Config::fps or
  /// Config::exact_fps, stretched by up to 2% to keep machines level, and further for a machine
  /// that cannot keep up.
  [[nodiscard]] Duration frame_period() const noexcept;

  /// For a loop that the display paces: how many ticks to run now, by the session's clock. Call it
  /// once a refresh. It follows frame_period(), and makes up for at most 100 ms of a pause.
  [[nodiscard]] int ticks_due() noexcept;

  /// How far the last call to ticks_due() lay between its newest tick and the next, from 0 to 1.
  /// To interpolate, draw that share of the way from the state before that tick to the one after.
  [[nodiscard]] double frame_fraction() const noexcept;

  /// The next frame to simulate.
  [[nodiscard]] Frame current_frame() const noexcept;

  /// The newest frame simulated with final inputs, or -1. It only rises, and only in tick().
  [[nodiscard]] Frame confirmed_frame() const noexcept;

  /// Why the session ended, or nothing while it goes on.
  [[nodiscard]] std::optional<EndReason> end_reason() const noexcept;

  /// For a progress bar. Nothing while the session simply plays or waits.
  [[nodiscard]] std::optional<Progress> progress() const noexcept;

  /// Totals since creation.
  [[nodiscard]] SessionStats stats() const noexcept;

  /// Gives `observer` every frame confirmed from now on. It must live until it is removed, or
  /// until the last tick. A session takes up to 8.
  Result<void> add_observer(FrameObserver& observer) noexcept;

  /// Stops giving frames to `observer`.
  void remove_observer(FrameObserver& observer) noexcept;

  /// Starts to record a replay, and to keep what an incident file needs. Call it once, before the
  /// first frame is confirmed. It takes all its memory now.
  Result<void> start_recording(const RecordingConfig& config = {}) noexcept;

  /// Adds up to 1,024 bytes to the replay, for Replay::notes: a line of chat, say. It works after
  /// the end too, until the file is closed. Kinds from 2^30 up are the library's own.
  Result<void> add_note(std::uint32_t kind, Bytes bytes) noexcept;

  /// Moves the next bytes of the replay into `buffer`, and returns how many. More come about once
  /// a second, and when the session ends. Call it until it returns 0, or use a ReplayWriter.
  [[nodiscard]] std::size_t drain_recording(std::span<std::byte> buffer) noexcept;

  /// Closes the replay at the confirmed frame, for a game that stops before its session ends.
  /// The rest is then ready to drain. An incident file can still be written.
  void stop_recording() noexcept;

protected:
  /// @cond
  struct CoreDeleter {
    void operator()(detail::SessionCore* core) const noexcept;
  };
  using CorePointer = std::unique_ptr<detail::SessionCore, CoreDeleter>;

  explicit Session(CorePointer core) noexcept : core_(std::move(core)) {}
  Session(Session&&) noexcept = default;
  Session& operator=(Session&&) noexcept = default;

  [[nodiscard]] detail::SessionCore& core() const noexcept { return *core_; }
  /// @endcond

private:
  friend detail::SessionCore;

  CorePointer core_;
};

}  // namespace rollback
