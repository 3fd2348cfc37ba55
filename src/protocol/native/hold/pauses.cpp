#include "src/protocol/native/hold/pauses.hpp"

#include <algorithm>

namespace rollback::detail::native {
namespace {

// The machine that pauses should be the first to find its budget used up.
constexpr Duration grace_for_others = std::chrono::seconds(1);

}  // namespace

Pauses::Pauses(const Config& config, Group& group) noexcept
    : group_(group), budget_(config.pause_budget), notice_(std::max(config.max_prediction, 1)) {}

Result<void> Pauses::pause() noexcept {
  if (group_.stage != Stage::playing) {
    return Error(ErrorCode::invalid_state, "a match can be paused only while it is under way");
  }
  if (!has_time(group_.layout.self)) {
    return Error(ErrorCode::invalid_state,
                 budget_ == Duration() ? "pausing needs a Config::pause_budget"
                                       : "this machine has used up its Config::pause_budget");
  }
  wanted_ = true;
  announce();
  return {};
}

void Pauses::announce() noexcept {
  if (wanted_ && !announced_) {
    announced_ = group_.streams.announce({.kind = wire::Note::Kind::pause});
  }
}

void Pauses::resume() noexcept {
  group_.waits.resumed = announced_.value_or(group_.waits.resumed);
  announced_.reset();
  wanted_ = false;
}

Duration Pauses::time_left() const noexcept {
  return std::max(budget_ - used_[group_.layout.self], Duration());
}

bool Pauses::has_time(std::size_t machine) const noexcept {
  return budget_ > Duration() &&
         used_[machine] < budget_ + (machine == group_.layout.self ? Duration() : grace_for_others);
}

void Pauses::apply(std::size_t machine, Frame frame) noexcept {
  if (budget_ == Duration()) {
    return;
  }
  const Frame stop = frame + notice_;
  group_.ledger.pause_stop = stop;
  if (pausers_.contains(machine)) {
    end(machine);
  }
  if (has_time(machine)) {
    pausers_.insert(machine);
    rows_[machine] = frame;
    group_.hold_frame = std::min(group_.hold_frame, stop);
    group_.raise(machine, {.kind = EventKind::paused, .frame = stop});
  }
}

void Pauses::review(SlotSet present, Duration elapsed) noexcept {
  const std::size_t self = group_.layout.self;
  // An admission on the same frame has voided it.
  if (announced_ && *announced_ <= group_.settled && !pausers_.contains(self)) {
    announced_.reset();
  }
  for (const std::size_t machine : pausers_) {
    const bool reached = group_.inputs.present() >= rows_[machine] + notice_;
    used_[machine] += reached ? elapsed : Duration();
    const wire::Waits waits = machine == self ? group_.waits : group_.waits_of(machine);
    if (waits.resumed >= rows_[machine] || !has_time(machine) ||
        (machine != self && !present.contains(machine)) || (reached && group_.left_behind) ||
        group_.stop_frame != Streams::never) {
      end(machine);
    }
  }
  if (!has_time(self) || group_.stop_frame != Streams::never) {
    resume();
  }
  announce();
}

void Pauses::end(std::size_t machine) noexcept {
  const Frame stop = rows_[machine] + notice_;
  if (machine == group_.layout.self && announced_ == rows_[machine]) {
    resume();
  }
  pausers_.erase(machine);
  group_.waits.passed = std::max(group_.waits.passed, stop);
  group_.raise(machine, {.kind = EventKind::unpaused, .frame = stop});
}

Frame Pauses::stop_frame() const noexcept {
  Frame stop = Streams::never;
  for (const std::size_t machine : pausers_) {
    stop = std::min(stop, rows_[machine] + notice_);
  }
  return stop;
}

}  // namespace rollback::detail::native
