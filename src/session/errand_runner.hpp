#pragma once

#include "src/protocol/match_protocol.hpp"
#include "src/session/session_core.hpp"
#include "src/timeline/timeline.hpp"

namespace rollback::detail {

// Does with a player's game and timeline what the protocol asks, and tells the recording, the
// audience and the game of each state that does not follow from the frames before it.
class ErrandRunner {
public:
  ErrandRunner(SessionCore& session, const Roster& roster, Timeline& timeline) noexcept
      : session_(session), roster_(roster), timeline_(timeline) {}

  // Once a tick at most, with every wrong guess corrected. It fails if a save or a load does.
  Result<void> run(Game& game, MatchProtocol& protocol);

  // Before frame 0, unless the match began with a state: so that a desync can be traced to there.
  Result<void> note_first_state(Game& game, MatchProtocol& protocol);

private:
  Result<Errand::Outcome> run_one(Game& game, const Errand& errand);
  Result<void> start_from(Game& game, const Errand& errand);
  Result<void> follow_repair(Game& game, const Errand& errand);
  Error failed_load(const Errand& errand) noexcept;
  void raise(const Errand& errand, const Event& event) noexcept;

  SessionCore& session_;
  const Roster& roster_;
  Timeline& timeline_;
};

}  // namespace rollback::detail
