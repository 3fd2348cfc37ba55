#pragma once

#include <algorithm>
#include <cstddef>

#include <rollback/types.hpp>

#include "src/protocol/path_delay.hpp"

namespace rollback::detail {

// How many rows may be on their way to a spectator. The host's own inputs wait in the same queue,
// so the window shrinks as soon as a round of rows comes back late.
class FeedWindow {
public:
  FeedWindow(std::size_t row_size, Duration frame_time) noexcept;

  [[nodiscard]] Frame rows() const noexcept { return rows_; }

  // The least that it shrinks to, which is enough to gain on the match.
  [[nodiscard]] Frame live_rows(const PathDelay& path) const noexcept;

  // The share of the window that `time` earns, since a burst would be a queue of its own.
  [[nodiscard]] Frame rows_in(Duration time, const PathDelay& path) const noexcept;

  // Whether the path has lately been too narrow to spend much on repeats.
  [[nodiscard]] bool frugal(Duration now) const noexcept { return now < frugal_until_; }

  void note_full() noexcept { was_full_ = true; }
  void note_round(Duration round, const PathDelay& path, Duration now) noexcept;
  void note_timeout(const PathDelay& path) noexcept;
  void open_to(Frame rows) noexcept { rows_ = std::clamp(rows, rows_, widest); }
  void open_fully() noexcept { rows_ = widest; }

private:
  static constexpr Frame widest = 512;

  Duration frame_time_;
  Frame rows_;
  bool was_full_ = false;
  bool met_queue_ = false;
  int very_late_rounds_ = 0;  // In a row.
  Duration frugal_until_ = Duration::min();
};

}  // namespace rollback::detail
