#include "src/evidence/recorded_parts.hpp"

#include <map>

#include "src/evidence/terms.hpp"

namespace rollback::evidence {

// Machines whose states differ only outside the shared part each record their own at a repair.
bool RecordedPart::is(const Part& part) const noexcept {
  return part.cause == cause && part.first == first &&
         (!state || part.whole_state == whole_state ||
          (part.state != part.whole_state && part.state == signed_state));
}

std::vector<RecordedPart> parts_of(const Replay& replay, std::span<const Checkpoint> checkpoints,
                                   Frame interval) {
  const ReplayInfo& info = replay.info();
  std::map<Frame, RecordedPart> by_frame;
  const auto add_loaded = [&](Part::Cause cause, Frame frame, Bytes state) {
    by_frame[frame] = {cause, frame, state, hash_state(state, {})};
  };
  by_frame[info.first_frame] = {};
  if (info.start_state) {
    add_loaded(Part::Cause::start, info.first_frame, *info.start_state);
  }
  for (const ReplayState& repair : replay.repairs()) {
    add_loaded(Part::Cause::repair, repair.frame, repair.state);
  }
  for (const Checkpoint& checkpoint : checkpoints) {
    const Part& part = checkpoint.part;
    // Only the signers know that a join began a part: in protocol v2 none does.
    const bool joins = part.cause == Part::Cause::join && part.first % interval == 0;
    const auto found = by_frame.find(part.first);
    if (found == by_frame.end()) {
      for (std::size_t slot = 0; joins && slot < checkpoint.players; ++slot) {
        if (comes_back(replay, slot, part.first)) {
          by_frame[part.first] = {part.cause, part.first};
        }
      }
    } else if (RecordedPart& recorded = found->second; recorded.state && !recorded.signed_state &&
                                                       recorded.whole_state == part.whole_state) {
      recorded.signed_state = part.state;
      recorded.cause = joins && recorded.cause == Part::Cause::start ? part.cause : recorded.cause;
    }
  }
  std::vector<RecordedPart> parts;
  parts.reserve(by_frame.size());
  for (const auto& [frame, part] : by_frame) {
    parts.push_back(part);
  }
  return parts;
}

bool comes_back(const Replay& replay, std::size_t slot, Frame frame) noexcept {
  const std::optional<ReplayFrame> before = replay.frame(frame - 1);
  const std::optional<ReplayFrame> then = replay.frame(frame);
  return before && then && before->inputs()[slot].status == InputStatus::disconnected &&
         then->inputs()[slot].status != InputStatus::disconnected;
}

}  // namespace rollback::evidence
