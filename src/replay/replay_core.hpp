#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <rollback/replay_session.hpp>

#include "src/basics/frame_time.hpp"
#include "src/replay/keyframes.hpp"
#include "src/replay/recorded_states.hpp"
#include "src/session/session_core.hpp"

namespace rollback::detail {

// Moves a game through a replay.
class ReplayCore final : public SessionCore {
public:
  ReplayCore(const Config& terms, const Replay& replay, const PlaybackConfig& playback) noexcept;

  Result<void> set_input(int /*player*/, Bytes /*input*/) noexcept override { return {}; }
  Result<TickStatus> tick(Game& game) override;
  void poll() noexcept override {}
  [[nodiscard]] Duration frame_period() const noexcept override {
    return frame_time_at(match.rate);
  }
  [[nodiscard]] Frame current_frame() const noexcept override { return current_; }
  [[nodiscard]] Frame confirmed_frame() const noexcept override { return furthest_ - 1; }
  [[nodiscard]] std::optional<Progress> progress() const noexcept override;

  Result<void> seek(Frame frame) noexcept;
  void step(int frames) noexcept;

  bool paused = false;
  double speed = 1;

private:
  struct Seek {
    Frame target = 0;
    bool stepping = false;  // Its frames run as played ones do, and none is left out.
    Frame origin = 0;       // Where its frames begin.
    bool begun = false;     // The game has been put there.
  };

  // The nearest state to run to a target from. With neither pointer, it is the game's present one.
  struct Origin {
    Frame frame = 0;
    const SavedState* saved = nullptr;
    const ReplayState* recorded = nullptr;
  };

  void aim(Frame target, bool stepping) noexcept;
  [[nodiscard]] Origin origin_for(Frame target, bool stepping) const noexcept;
  bool load(Game& game, Frame frame, const RecordedStates::Checked& checked);
  void confirm_leapt_frames();
  void confirm(const ConfirmedFrame& confirmed) noexcept;
  void compare(const Checksum& own, const Checksum& recorded) noexcept;

  // These return false if the session cannot go on, for the reason in error_.
  bool succeeded(const Result<void>& result) noexcept;
  bool load_start_state(Game& game);
  bool go_to_origin(Game& game, Frame target, bool stepping);
  bool follow_repair(Game& game);
  bool play(Game& game);
  bool continue_seek(Game& game);
  bool run(Game& game, Frame count, Frame target, bool resimulating);
  bool run_frame(Game& game, bool resimulating, bool hidden);
  bool keep_keyframe(Game& game);
  bool save(Game& game, SavedState& state);

  Replay replay_;
  Frame first_;
  Frame end_;
  Frame current_;
  Frame furthest_;  // Observers have had the frames before it. Only a seek leaves it behind.
  std::optional<Seek> seek_;
  Frame slice_;
  double credit_ = 0;  // The part of a frame that slow or fast play has yet to run.

  Keyframes keyframes_;
  SavedState checked_;
  RecordedStates recorded_;              // It shares the buffer of checked_.
  const SavedState* present_ = nullptr;  // The state before current_, if it has been saved.
  std::optional<Error> error_;
  Frame last_mismatch_ = no_frame;
  std::uint64_t mismatches_ = 0;
  bool desynced_ = false;  // For good: no repair makes up for it.
};

}  // namespace rollback::detail
