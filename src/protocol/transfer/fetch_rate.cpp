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
constexpr double free_burst = 5'000;  // A block at once.

constexpr double slowdown = 0.8;

// Wifi loses some whatever is sent. A slow transfer is the less likely cause, so it bears more.
constexpr double loss_that_means_a_queue = 0.15;
constexpr double loss_that_means_a_narrow_queue = 0.5;

double seconds_in(Duration time) noexcept {
  return std::chrono::duration<double>(time).count();
}

}  // namespace

FetchRate::FetchRate(Duration frame_time, const Path& path, Duration now) noexcept
    : frame_time_(std::clamp<Duration>(frame_time, 8ms, 100ms)),
      haste_(path.haste),
      burst_(haste_ == Haste::free ? free_burst : first_burst),
      rate_(haste_ == Haste::free ? 2 * first_rate : first_rate),
      credit_(burst_),
      credited_at_(now),
      base_(path.round_trip > Duration() ? path.round_trip : Duration(200ms)),
      jitter_(frame_time_ / 2) {}

std::size_t FetchRate::allowance(std::size_t in_flight, Duration now) noexcept {
  const double burst = std::max(rate_ * seconds_in(2 * frame_time_), burst_);
  credit_ = std::min(credit_ + (rate_ * seconds_in(now - credited_at_)), burst);
  credited_at_ = now;
  // The window ends a queue's growth before any answer has shown it.
  const double window = std::max(rate_ * seconds_in(round()), burst_);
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
  if (samples_ > 0) {
    const Duration change = std::chrono::abs(round_trip - latest_[0]);
    jitter_ += (std::min(change, (2 * jitter_) + frame_time_) - jitter_) / (samples_ + 1);
  }
  base_ = samples_ > 0 ? std::min(base_, round_trip) : round_trip;
  latest_ = {round_trip, latest_[0], latest_[1]};
  samples_ = std::min(samples_ + 1, 32);
  silences_ = 0;
  delivery_ = static_cast<double>(delivered_ - asked.delivered) /
              seconds_in(std::max(round_trip, frame_time_));

  const Duration lasting = std::ranges::min(latest_);
  late_since_ = is_late(round_trip) ? std::min(late_since_, now) : Duration::max();
  // What a spike has held back comes all at once, and then drains by itself.
  const bool passing = is_late(lasting) && (now - late_since_ < 2 * frame_time_ ||
                                            round_trip + frame_time_ < latest_[2]);
  if (asked.at < recovers_at_ || passing) {
    return;
  }
  if (!is_late(lasting)) {
    slowdowns_ = 0;
  } else if (slowdowns_ >= 4 && std::chrono::abs(lasting - first_queue_) <= frame_time_) {
    // A delay that our rate does not change is a longer route.
    base_ = lasting;
    slowdowns_ = 0;
  } else {
    first_queue_ = slowdowns_ % 4 == 0 ? lasting : first_queue_;
    slow_down(now);
    // A pause lets the queue drain.
    credit_ = -rate_ * seconds_in(std::min(round_trip - base_, round()));
  }
}

// It grows by what was delivered, so not while there is little to ask for.
void FetchRate::note_delivered(std::size_t bytes) noexcept {
  delivered_ += bytes;
  if (!is_late(latest_[0])) {
    rate_ =
        std::min(rate_ + (gain() * static_cast<double>(bytes) / seconds_in(round())), highest_rate);
  }
}

// By how much the rate grows in a round: gently near the one that filled the path.
double FetchRate::gain() const noexcept {
  if (capacity_ == 0 && haste_ != Haste::gentle) {
    return rate_ < 2 * narrow_rate ? 1 : 0.5;
  }
  return rate_ < 0.7 * capacity_ || rate_ > 1.4 * capacity_ ? 0.15 : 0.04;
}

void FetchRate::note_outcome(const Stamp& asked, double lost, Duration now) noexcept {
  // A Fetch with no answer at all was probably lost itself, unless all of them are.
  silences_ = std::min(silences_ + (lost == 1 && delivered_ == asked.delivered ? 1 : 0), 8);
  if (lost == 1 && silences_ < 4) {
    return;
  }
  loss_ += (lost - loss_) / 16;
  if (loss_ > (narrow() ? loss_that_means_a_narrow_queue : loss_that_means_a_queue) &&
      asked.at >= recovers_at_ && rate_ > first_rate) {
    slow_down(now);
    loss_ /= 2;
  }
}

Duration FetchRate::round() const noexcept {
  return base_ + (2 * jitter_) + frame_time_;
}

// Both ends read their sockets once a frame, so a round trip can be a frame longer by chance.
bool FetchRate::is_late(Duration round_trip) const noexcept {
  return round_trip - base_ > frame_time_ + 2ms + (3 * jitter_);
}

// What got through is what the path has room for.
void FetchRate::slow_down(Duration now) noexcept {
  const double room = std::clamp(delivery_, rate_ * 0.6, rate_);
  // A lone sign of a queue may be chance, so it lowers the estimate only a little.
  capacity_ = std::max({room, delivery_, slowdowns_++ == 0 ? 0.9 * capacity_ : 0});
  rate_ = std::max(slowdown * room, lowest_rate);
  recovers_at_ = now + round();
}

}  // namespace rollback::detail
