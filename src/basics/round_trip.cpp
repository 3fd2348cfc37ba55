#include "src/basics/round_trip.hpp"

#include <algorithm>
#include <cmath>

namespace rollback::detail {
namespace {

constexpr int time_memory = 16;   // Samples.
constexpr int loss_memory = 150;  // Pings.
constexpr Duration overdue_after = std::chrono::seconds(1);

// A longer gap is an interruption, and no player would pay for hiding it.
constexpr Duration longest_hidden_gap = std::chrono::milliseconds(400);

}  // namespace

Checksum RoundTrip::next_ping(Duration now) noexcept {
  // Otherwise an outage would show only once it was over.
  if (measured() && counted_through_ < last_ping_.high &&
      now - answered_at_ > mean_ + overdue_after) {
    ++counted_through_;
    count_ping(false);
  }
  worst_.age(now);
  last_ping_ = {.low = static_cast<std::uint64_t>((now - epoch_).count()),
                .high = last_ping_.high + 1};
  return last_ping_;
}

std::optional<Duration> RoundTrip::take_pong(const Checksum& pong, Duration now) noexcept {
  if (pong.high <= last_answered_ || pong.high > last_ping_.high || pong.low > last_ping_.low) {
    return std::nullopt;
  }
  // Pings before the first answer may have met a peer that was still connecting.
  const std::uint64_t missed =
      last_answered_ == 0 ? 0 : pong.high - 1 - std::min(counted_through_, pong.high - 1);
  for (std::uint64_t left = std::min<std::uint64_t>(missed, loss_memory); left > 0; --left) {
    count_ping(false);
  }
  count_ping(true);
  last_answered_ = pong.high;
  counted_through_ = std::max(counted_through_, pong.high);
  answered_at_ = now;

  // A pause at either end inflates a sample. Limit its effect, and recover at once if it came
  // first.
  const Duration taken = now - epoch_ - Duration(static_cast<Duration::rep>(pong.low));
  worst_.note(taken - frame_time_);
  Duration sample = taken;
  const Duration slack = 4 * frame_time_;
  if (mean_ > (2 * sample) + slack) {
    samples_ = 0;
  } else if (samples_ > 0) {
    sample = std::min(sample, (2 * mean_) + slack);
  }
  jitter_ = samples_ == 0 ? Duration()
                          : jitter_ + ((std::chrono::abs(sample - mean_) - jitter_) / samples_);
  samples_ = std::min(samples_ + 1, time_memory);
  mean_ += (sample - mean_) / samples_;
  return taken;
}

double RoundTrip::loss() const noexcept {
  return 1 - std::sqrt(answered_share_);
}

Duration RoundTrip::worst(Duration frame_time) const noexcept {
  // A trip that one tick found under way had ended by the next.
  const Duration seen = std::max(worst_.worst(mean_ + longest_hidden_gap) + frame_time_, mean_);
  if (knows_inputs_) {
    // The first seconds have yet to show the rarer mishaps.
    return seen + (worst_.young() ? frame_time / 2 : Duration());
  }
  // A few pings miss the worst jitter, and are not repeated. So add the run of lost inputs that
  // comes about once a minute.
  const double inputs_a_minute = 2.0 * std::chrono::minutes(1) / frame_time;
  // Single precision is plenty, and spares a page the 4 KB table of the other.
  const auto log = [](double value) { return double{std::log(static_cast<float>(value))}; };
  const double run = loss() > 0 ? log(inputs_a_minute) / -log(std::min(loss(), 0.5)) : 0;
  return std::max(seen, mean_ + (2 * jitter_)) + (static_cast<int>(run) * frame_time);
}

void RoundTrip::count_ping(bool answered) noexcept {
  pings_counted_ = std::min(pings_counted_ + 1, loss_memory);
  answered_share_ += ((answered ? 1 : 0) - answered_share_) / pings_counted_;
}

}  // namespace rollback::detail
