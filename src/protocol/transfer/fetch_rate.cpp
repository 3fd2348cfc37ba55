#include "src/protocol/transfer/fetch_rate.hpp"

#include <algorithm>

namespace rollback::detail {
namespace {

using namespace std::chrono_literals;

// Bytes a second.
constexpr double lowest_rate = 1'000;
constexpr double first_rate = 12'000;
constexpr double narrow_rate = 64'000;
constexpr double highest_rate = 4'000'000;

constexpr double first_burst = 1'200;

constexpr double first_gain = 0.5;
constexpr double careful_gain = 0.05;
constexpr double bolder_gain = 0.2;
constexpr int rounds_of_care = 12;

constexpr double slowdown = 0.75;
constexpr double loss_that_means_a_queue = 0.3;

double seconds_in(Duration time) noexcept {
  return std::chrono::duration<double>(time).count();
}

}  // namespace

FetchRate::FetchRate(Duration frame_time, Duration round_trip, Duration now) noexcept
    : frame_time_(std::clamp<Duration>(frame_time, 8ms, 100ms)),
      rate_(first_rate),
      credit_(first_burst),
      gain_(first_gain),
      credited_at_(now),
      base_(round_trip > Duration() ? round_trip : Duration(200ms)) {}

std::size_t FetchRate::allowance(std::size_t in_flight, Duration now) noexcept {
  const double burst = std::max(rate_ * seconds_in(2 * frame_time_), first_burst);
  credit_ = std::min(credit_ + (rate_ * seconds_in(now - credited_at_)), burst);
  credited_at_ = now;
  // The window ends a queue's growth before any answer has shown it.
  const double window = std::max(1.25 * rate_ * seconds_in(round()), first_burst);
  return static_cast<std::size_t>(
      std::max(std::min(credit_, window - static_cast<double>(in_flight)), 0.0));
}

FetchRate::Stamp FetchRate::spend(std::size_t bytes, Duration now) noexcept {
  credit_ -= static_cast<double>(bytes);
  return {now, delivered_};
}

bool FetchRate::narrow() const noexcept {
  return rate_ < narrow_rate;
}

Duration FetchRate::spacing() const noexcept {
  return std::max<Duration>(4ms, round() / 16);
}

Duration FetchRate::timeout() const noexcept {
  const Duration usual = std::max(std::ranges::max(latest_), base_) + (2 * jitter_);
  return std::min<Duration>((usual * 5 / 4 + (3 * frame_time_)) * (1 + (silences_ / 2)), 3s);
}

void FetchRate::note_answer(const Stamp& asked, Duration now) noexcept {
  const Duration round_trip = now - asked.at;
  if (measured_) {
    const Duration change = std::chrono::abs(round_trip - latest_[0]);
    jitter_ += (std::min(change, (2 * jitter_) + frame_time_) - jitter_) / 16;
  }
  base_ = measured_ ? std::min(base_, round_trip) : round_trip;
  latest_ = {round_trip, latest_[0], latest_[1]};
  measured_ = true;
  silences_ = 0;

  const Duration lasting = std::ranges::min(latest_);
  if (asked.at < recovers_at_) {
    return;
  }
  if (!is_queue(lasting)) {
    slowdowns_ = 0;
    gain_ = gain_ == careful_gain && now - (rounds_of_care * round()) > slowed_at_ ? bolder_gain
                                                                                   : gain_;
  } else if (slowdowns_ >= 2 && lasting >= first_queue_ && lasting <= first_queue_ + frame_time_) {
    // A delay that our rate does not change is a longer route, or the phase of the two ticks.
    base_ = lasting;
    slowdowns_ = 0;
    gain_ = bolder_gain;
  } else {
    first_queue_ = slowdowns_++ % 2 == 0 ? lasting : first_queue_;
    const double delivery = static_cast<double>(delivered_ - asked.delivered) /
                            seconds_in(std::max(round_trip, frame_time_));
    slow_down(std::clamp(delivery, rate_ / 2, rate_), now);
  }
}

// It grows by what was delivered, so not while there is little to ask for.
void FetchRate::note_delivered(std::size_t bytes) noexcept {
  delivered_ += bytes;
  if (!is_queue(latest_[0])) {
    const double gain = gain_ == first_gain && rate_ < 2 * narrow_rate ? 2 * gain_ : gain_;
    rate_ =
        std::min(rate_ + (gain * static_cast<double>(bytes) / seconds_in(round())), highest_rate);
  }
}

void FetchRate::note_outcome(const Stamp& asked, double lost, Duration now) noexcept {
  if (lost == 1) {
    // While others are answered, the Fetch itself was probably lost, and took no room on the way.
    silences_ = std::min(silences_ + (delivered_ == asked.delivered ? 1 : 0), 8);
    if (delivered_ != asked.delivered) {
      return;
    }
  }
  loss_ += (lost - loss_) / 8;
  if (loss_ > loss_that_means_a_queue && asked.at >= recovers_at_ && rate_ > first_rate) {
    slow_down(rate_, now);
  }
}

Duration FetchRate::round() const noexcept {
  return base_ + jitter_ + frame_time_;
}

bool FetchRate::is_queue(Duration round_trip) const noexcept {
  return round_trip - base_ > 8ms + (2 * jitter_);
}

void FetchRate::slow_down(double rate, Duration now) noexcept {
  rate_ = std::max(slowdown * rate, lowest_rate);
  gain_ = careful_gain;
  slowed_at_ = now;
  recovers_at_ = now + round();
}

}  // namespace rollback::detail
