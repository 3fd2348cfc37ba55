#include "tests/faults/waits.hpp"

#include <algorithm>

#include "src/protocol/join_times.hpp"

namespace rollback::test::faults {

void WaitLog::note(const Event& event) {
  const int player = event.player;
  if (event.kind == EventKind::paused) {
    require(pauses_.emplace(player, event.frame).second, "was paused twice by", player);
  } else if (event.kind == EventKind::unpaused) {
    require(pauses_.erase(player) == 1, "ended a pause that never began, by", player);
  } else if (event.kind == EventKind::loading) {
    require(loads_.emplace(player, Duration()).second, "began to wait twice for", player);
  } else if (event.kind == EventKind::loaded) {
    require(loads_.erase(player) == 1, "ended a wait that never began, for", player);
  }
}

void WaitLog::check(const Config& config, Frame present, Duration now) {
  using namespace std::chrono_literals;
  // A machine that was frozen has not waited for anybody meanwhile.
  const Duration elapsed = std::min<Duration>(now - checked_at_.value_or(now), 40ms);
  checked_at_ = now;
  for (const auto& [player, stop] : pauses_) {
    require(present <= stop, "played through a pause by", player);
    paused_[player] += present == stop ? elapsed : Duration();
    require(paused_[player] <= config.pause_budget + 1500ms, "waited beyond the budget of", player);
  }
  // After its own timeout, a machine may have to time out those that object, one after another.
  const Duration longest = config.connect_timeout + config.load_timeout +
                           detail::transfer_time_of(config.max_state_size) +
                           (3 * config.stall_timeout);
  for (auto& [player, time] : loads_) {
    time += elapsed;
    require(time <= longest, "waited too long for the loading of", player);
  }
}

void WaitLog::require(bool holds, const char* complaint, int player) {
  if (!holds && violation.empty()) {
    violation = complaint + (" player " + std::to_string(player));
  }
}

}  // namespace rollback::test::faults
