#pragma once

#include <span>

#include "src/basics/arena.hpp"
#include "src/evidence/findings.hpp"
#include "src/evidence/recorded_parts.hpp"
#include "src/evidence/terms.hpp"
#include "src/timeline/tracked_game.hpp"

namespace rollback::evidence {

// Plays a replay on the verifier's game, and holds the signed states against it.
class Resimulation {
public:
  // `config` has a game. `parts` are those of `replay`.
  Resimulation(const Replay& replay, const VerifyConfig& config,
               std::span<const RecordedPart> parts, Frame interval) noexcept;

  // `checkpoints` fit the replay's inputs and parts, and are in order of frame. The game is left in
  // the state before `vouched`, which is the first frame or that of a checkpoint.
  Result<void> run(const Terms& terms, std::span<const Checkpoint> checkpoints, Frame vouched,
                   Findings& findings);

private:
  Result<void> begin(const Terms& terms);
  Result<void> enter_next_part();
  Result<void> play_towards(Frame frame);
  Result<void> save();
  Bytes set_state_aside() noexcept;
  void judge(const Checkpoint& checkpoint, Findings& findings) const noexcept;

  const Replay& replay_;
  const VerifyConfig& config_;
  detail::TrackedGame tracked_;  // Used only with Config::memory.
  Game& game_;
  std::span<const RecordedPart> coming_parts_;
  Frame interval_;
  detail::Arena arena_;
  std::span<std::byte> buffer_;
  detail::StateLayout loadable_;  // Of the state that is set aside in `spare_buffer_`.
  std::span<std::byte> spare_buffer_;

  Frame frame_;
  Bytes state_;     // Before `frame_`.
  Part part_;       // With the hashes of our own state.
  Hash regular_{};  // The state chain at the last regular frame, or where the part began.
  Hash newest_{};
};

}  // namespace rollback::evidence
