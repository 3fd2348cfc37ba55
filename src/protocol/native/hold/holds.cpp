#include "src/protocol/native/hold/holds.hpp"

#include <algorithm>

namespace rollback::detail::native {

Result<void> Holds::request(MatchProtocol::Hold request, Frame frame) noexcept {
  Result<void> result;
  switch (request) {
    case MatchProtocol::Hold::pause:
      result = pauses.pause();
      break;
    case MatchProtocol::Hold::resume:
      pauses.resume();
      break;
    case MatchProtocol::Hold::wait_at:
      result = load_wait.wait_at(frame);
      group_.hold_frame = std::min(group_.hold_frame, load_wait.stop_frame());
      break;
    case MatchProtocol::Hold::ready:
      result = load_wait.ready();
      break;
  }
  group_.stirred = true;
  return result;
}

bool Holds::review(SlotSet present, Duration elapsed) noexcept {
  group_.awaited = group_.overdue = SlotSet();
  watch_those_ahead(present, elapsed);
  const bool repairs_pending = repairs.review(present, elapsed);
  const bool loads_pending = load_wait.review(present, elapsed);
  pauses.review(present, elapsed);
  group_.hold_frame = std::min(pauses.stop_frame(), load_wait.stop_frame());
  // It needs no more rows to get there.
  group_.waits.holding = group_.repairing || group_.hold_frame - window_ - 1 <= group_.settled;
  return repairs_pending || loads_pending || pauses.active();
}

// A liar could hold this machine alone, which the others would then remove for stalling.
void Holds::watch_those_ahead(SlotSet present, Duration elapsed) noexcept {
  const Frame frame = group_.at_repair() ? group_.barrier + 1 : group_.hold_frame;
  bool behind = false;
  for (const std::size_t member : group_.held() ? present : SlotSet()) {
    const wire::Waits waits = group_.waits_of(member);
    // One that has not yet heard of a repair can pass a later pause on guesses.
    const bool passed = group_.at_repair() ? waits.passed == frame : waits.passed >= frame;
    behind = behind || (!waits.holding && (passed || awaits_our_next_row(member)));
  }
  behind_for_ = behind ? behind_for_ + elapsed : Duration();
  group_.left_behind = behind_for_ >= group_.surroundings.stall_timeout / 4;
}

bool Holds::awaits_our_next_row(std::size_t member) const noexcept {
  const std::size_t self = group_.layout.self;
  const wire::Status& report = group_.agreement.report(member);
  return SlotSet::from_bits(report.wanted).contains(self) &&
         report.seats.items[self].holds >= group_.streams.newest(self);
}

void Holds::raise_waits() noexcept {
  const Frame frame = group_.at_repair() ? group_.barrier + 1 : group_.inputs.present();
  for (const std::size_t machine : announced_ - group_.awaited) {
    group_.raise(machine, {.kind = EventKind::loaded, .frame = frame});
  }
  for (const std::size_t machine : group_.awaited - announced_) {
    group_.raise(machine, {.kind = EventKind::loading, .frame = frame});
  }
  announced_ = group_.awaited;
}

}  // namespace rollback::detail::native
