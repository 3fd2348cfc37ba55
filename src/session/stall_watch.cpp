#include "src/session/stall_watch.hpp"

#include <algorithm>

#include "src/basics/frame_time.hpp"
#include "src/basics/inlining.hpp"

namespace rollback::detail {
namespace {

constexpr Duration stall_notice_after = std::chrono::seconds(1);

}  // namespace

StallWatch::StallWatch(const Config& config, const Roster& roster, const InputHistory& inputs,
                       EventQueue& events, SessionStats& stats) noexcept
    : roster_(roster),
      inputs_(inputs),
      events_(events),
      stats_(stats),
      longest_tick_(frame_time_of(config) + std::chrono::milliseconds(250)),
      disconnect_timeout_(config.disconnect_timeout),
      stall_timeout_(config.stall_timeout),
      load_timeout_(config.load_timeout) {}

bool StallWatch::wait_for(const MatchProtocol::Blame& blame, bool in_play, Duration now) noexcept {
  if (in_play) {
    stats_.stalls += stats_.waiting_for < 0 ? 1U : 0U;
    ++stats_.stalled_ticks;
    ++stalled_ticks_[blame.machine];
  }
  const std::size_t slot = roster_.machines[blame.machine].slots.lowest();
  stats_.waiting_for = static_cast<int>(slot);
  add_time(blame, now);

  // One that has sent its own input is itself waiting for a third; let it time that one out first.
  const Duration counted = (waited_ - excused_) / (inputs_.newest(slot) > blame.progress ? 2 : 1);
  if (counted >= (blame.loading ? load_timeout_ : stall_timeout_)) {
    return true;
  }
  if (blame.silent) {
    announced_.reset();
  } else if (waited_ >= stall_notice_after && !announced_) {
    announced_ = blame.machine;
    raise(EventKind::waiting_for_peer, blame.machine);
  }
  return false;
}

void StallWatch::add_time(const MatchProtocol::Blame& blame, Duration now) noexcept {
  if (blame_ && blame_->machine == blame.machine && blame_->progress == blame.progress) {
    // Silence has its own timeout. But one packet restarts that, so only one timeout's worth is
    // left out here. A long gap between two ticks is our own pause.
    (blame.silent && silence_ < disconnect_timeout_ ? silence_ : waited_) +=
        std::min(now - last_tick_at_, longest_tick_);
  } else {
    blame_ = blame;
    waited_ = silence_ = excused_ = Duration();
  }
  excused_ = std::max(excused_, blame.excused);
  last_tick_at_ = now;
}

ROLLBACK_RARE void StallWatch::end(SlotSet playing) noexcept {
  stats_.waiting_for = -1;
  if (announced_ && playing.contains(*announced_)) {
    raise(EventKind::resumed, *announced_);
  }
  announced_.reset();
}

void StallWatch::raise(EventKind kind, std::size_t machine) noexcept {
  events_.push(roster_.about(machine, {.kind = kind, .frame = inputs_.present()}));
}

}  // namespace rollback::detail
