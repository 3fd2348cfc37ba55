#include "src/session/playback.hpp"

#include <algorithm>

namespace rollback::detail {
namespace {

constexpr int tolerated_surplus = 12;  // Frames. A smaller one is worked off unseen, by the period.
constexpr double surplus_weight = 1.0 / 32;
constexpr double stretch_per_frame = 0.01;
constexpr double max_stretch = 0.02;

}  // namespace

int Playback::steps(int buffered, bool live) noexcept {
  period_ = frame_time_;
  // The end of a match is what people came for, so it is never rushed.
  if (!live) {
    return std::min(buffered, 1);
  }
  if (buffered == 0) {
    refill_ticks_ = target_;
    return 0;
  }
  const int surplus = buffered - 1 - target_;
  if (surplus < 0 && refill_ticks_ > 0) {
    --refill_ticks_;
    return 0;
  }
  refill_ticks_ = 0;

  catching_up_ = surplus > (catching_up_ ? 0 : tolerated_surplus);
  const int extra = catching_up_ ? std::min(surplus, max_steps_ - 1) : 0;
  surplus_ += surplus_weight * (std::min(surplus - extra, tolerated_surplus) - surplus_);
  const double stretch = std::clamp(-surplus_ * stretch_per_frame, -max_stretch, max_stretch);
  period_ = std::chrono::duration_cast<Duration>(frame_time_ * (1 + stretch));
  return 1 + extra;
}

void Playback::note_backlog(int steps, std::int64_t backlog) noexcept {
  const std::int64_t surplus = backlog - target_;
  if (max_steps_ == 1 || surplus <= (catching_up_ ? 0 : tolerated_surplus)) {
    progress_.reset();
    return;
  }
  const std::uint64_t done = (progress_ ? progress_->done : 0) + static_cast<std::uint64_t>(steps);
  progress_ = {Activity::catching_up, done, done + static_cast<std::uint64_t>(surplus)};
}

}  // namespace rollback::detail
