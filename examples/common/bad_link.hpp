#pragma once

#include <chrono>
#include <cstdint>
#include <thread>

#include <rollback/simulator.hpp>

namespace common {

/// A bad network for what this side sends, as the command line gives it.
struct BadLink {
  static constexpr int max_bandwidth_kbit = 1'000'000;
  static constexpr int max_spike_ms = 1000;

  int round_trip_ms = 0;  ///< Each side adds half.
  double loss_percent = 0;
  int bandwidth_kbit = 0;  ///< 0 means no limit.
  int spike_ms = 0;        ///< Every 3 seconds.

  [[nodiscard]] rollback::LinkConditions conditions() const {
    using std::chrono::milliseconds;
    return {.delay = rollback::Duration(milliseconds(round_trip_ms)) / 2,
            .loss = loss_percent / 100,
            .bandwidth = 1000 * static_cast<std::uint64_t>(bandwidth_kbit),
            .spike = milliseconds(spike_ms),
            .spike_period = std::chrono::seconds(3)};
  }

  friend bool operator==(const BadLink&, const BadLink&) = default;
};

/// Waits for the last datagrams, such as goodbyes, to come out of the simulated delay.
inline void send_the_rest(rollback::ImpairedSocket& socket) {
  const auto holds_more = [](const rollback::SimulatorStats& stats) {
    return stats.sent + stats.duplicated >
           stats.delivered + stats.lost + stats.overflowed + stats.queue_drops;
  };
  while (holds_more(socket.stats())) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    socket.poll();
  }
}

}  // namespace common
