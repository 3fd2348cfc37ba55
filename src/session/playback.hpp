#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include <rollback/spectator_session.hpp>

namespace rollback::detail {

// Decides how fast a spectator plays, from how many frames it holds.
class Playback {
public:
  Playback(const SpectatorConfig& config, Duration frame_time) noexcept
      : target_(config.buffer_frames),
        max_steps_(config.max_steps),
        frame_time_(frame_time),
        period_(frame_time) {}

  // Once a tick: the frames to simulate. `live` says that more may still arrive.
  int steps(int buffered, bool live) noexcept;

  // After those steps. `backlog` also counts the frames that a host has yet to send.
  void note_backlog(int steps, std::int64_t backlog) noexcept;
  [[nodiscard]] const std::optional<Progress>& progress() const noexcept { return progress_; }

  [[nodiscard]] Duration period() const noexcept { return period_; }

  // Whether the buffer is within a frame of its target.
  [[nodiscard]] bool level() const noexcept { return std::abs(surplus_) < 1; }

private:
  int target_;
  int max_steps_;
  Duration frame_time_;
  Duration period_;
  int refill_ticks_ = target_;  // How much longer an emptied buffer may take to fill.
  bool catching_up_ = false;
  double surplus_ = 0;  // Frames above the target, smoothed.
  std::optional<Progress> progress_;
};

}  // namespace rollback::detail
