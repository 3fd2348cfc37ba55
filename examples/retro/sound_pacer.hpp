#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace retro {

/// A session runs a little fast or slow to stay level with the other machine, and a sound card has
/// a clock of its own. Sound that is queued as it comes would run dry or lag more and more. This
/// stretches it to the session's tempo, and steers the card's queue to a steady length.
class SoundPacer {
public:
  static constexpr double queue_seconds = 0.08;

  explicit SoundPacer(double sample_rate) : target_(sample_rate * queue_seconds), level_(target_) {}

  /// Turns a tick's stereo `sound` into what to queue, which lives until the next call. The card
  /// has `queued` pairs left, and `slowness` is Session::frame_period over the console's own.
  std::span<const std::int16_t> pace(std::span<const std::int16_t> sound, std::size_t queued,
                                     double slowness) {
    out_.clear();
    if (sound.empty()) {
      return out_;
    }
    const auto left = static_cast<double>(queued);
    if (left > 3 * target_) {
      ++skips_;
      return out_;
    }
    if (queued == 0) {
      // One longer silence is better than a crackle on every frame.
      gaps_ += has_begun_ ? 1 : 0;
      has_begun_ = true;
      out_.resize(2 * static_cast<std::size_t>(target_));
      level_ = target_;
      previous_ = {};
    } else {
      level_ += (left - level_) / 16;  // The card takes sound in blocks, so one reading is rough.
    }
    const double steering = 0.02 * std::clamp(1 - (level_ / target_), -1.0, 1.0);
    stretch_ += (std::clamp(slowness, 0.5, 2.0) + steering - stretch_) / 16;
    resample(sound);
    return out_;
  }

  [[nodiscard]] int gaps() const { return gaps_; }    ///< Times that the queue ran dry.
  [[nodiscard]] int skips() const { return skips_; }  ///< Ticks whose sound found it too full.
  [[nodiscard]] double stretch() const { return stretch_; }

private:
  // Straight lines are enough for a few percent. SDL converts to the card's own rate.
  void resample(std::span<const std::int16_t> sound) {
    for (std::size_t index = 0; index + 1 < sound.size(); index += 2) {
      while (position_ < 1) {
        for (std::size_t side = 0; side < 2; ++side) {
          const double step = sound[index + side] - previous_[side];
          out_.push_back(static_cast<std::int16_t>(previous_[side] + (step * position_)));
        }
        position_ += 1 / stretch_;
      }
      position_ -= 1;
      previous_ = {sound[index], sound[index + 1]};
    }
  }

  double target_;
  double level_;
  double stretch_ = 1;
  double position_ = 0;
  std::array<std::int16_t, 2> previous_{};
  std::vector<std::int16_t> out_;
  bool has_begun_ = false;
  int gaps_ = 0;
  int skips_ = 0;
};

}  // namespace retro
