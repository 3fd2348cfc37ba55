#pragma once

#include <optional>
#include <span>
#include <vector>

#include <rollback/replay.hpp>

#include "src/evidence/checkpoint.hpp"

namespace rollback::evidence {

// A Part, as a replay has it.
struct RecordedPart {
  // Whether a signer that names `part` went on from the same place and state as the replay.
  [[nodiscard]] bool is(const Part& part) const noexcept;

  Part::Cause cause = Part::Cause::opening;
  Frame first = 0;
  std::optional<Bytes> state{};  // From the file. Without it, the frames before lead to the state.
  Hash whole_state{};
  std::optional<Hash> signed_state{};  // The shared part's hash, says one who signed these bytes.
};

// In order, and never empty. `checkpoints` are validly signed.
std::vector<RecordedPart> parts_of(const Replay& replay, std::span<const Checkpoint> checkpoints,
                                   Frame interval);

// Whether the slot is absent in the frame before `frame`, and present in that one.
bool comes_back(const Replay& replay, std::size_t slot, Frame frame) noexcept;

}  // namespace rollback::evidence
