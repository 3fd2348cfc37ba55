#pragma once

#include <algorithm>

#include <rollback/types.hpp>

#include "src/protocol/path_delay.hpp"

namespace rollback::detail {

// How often a link's inputs go out: once a tick, twice against loss, or less often while a queue
// builds. Datagrams that are sent into a queue only make the next ones later.
class SendRate {
public:
  // The gap between Inputs, as a share of the acknowledgements' lateness. The gaps at both ends add
  // to that lateness, so a half would keep itself up.
  struct Backoff {
    int numerator = 1;
    int denominator = 3;
  };

  SendRate(Duration frame_time, Backoff backoff) noexcept
      : frame_time_(frame_time), backoff_(backoff) {}

  // The least time between two Inputs.
  [[nodiscard]] Duration gap(Duration now) const noexcept {
    return now < halved_until_ ? std::max(gap_, 3 * frame_time_ / 2) : gap_;
  }

  [[nodiscard]] bool doubled(Duration now) const noexcept {
    return now < doubled_until_ && gap_ < frame_time_;
  }

  // With how late the acknowledgements are.
  void note_lateness(Duration lateness) noexcept {
    gap_ = lateness > harmless_delay
               ? std::min(lateness * backoff_.numerator / backoff_.denominator, longest_gap)
               : Duration();
  }

  void note_near_stall(Duration now) noexcept {
    if (now >= single_until_) {
      doubled_until_ = now + doubling_lasts;
    }
  }

  // With each ping. If our own rate built a queue, the next try at that rate comes later.
  void note_path(const PathDelay& path, Duration now) noexcept;

private:
  // A steady one as short as this is more likely another route, and fewer Inputs would only add to
  // it.
  static constexpr Duration harmless_delay = std::chrono::milliseconds(100);
  static constexpr Duration doubling_lasts = std::chrono::seconds(10);
  static constexpr Duration longest_gap = std::chrono::milliseconds(100);

  Duration frame_time_;
  Backoff backoff_;
  Duration gap_{};
  Duration doubled_until_ = Duration::min();
  Duration single_until_ = Duration::min();
  Duration single_for_ = std::chrono::seconds(8);
  Duration halved_until_ = Duration::min();
  Duration halved_for_{};
};

}  // namespace rollback::detail
