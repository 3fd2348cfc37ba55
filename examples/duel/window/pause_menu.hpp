#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include <rollback/p2p_session.hpp>

#include "window/app.hpp"

namespace duel {

/// Enter pauses the match on every machine, and Enter again resumes it. The menu follows the
/// session's events, so it also shows the opponent's pause, and closes when a budget runs out.
class PauseMenu {
public:
  /// `own_slot` is nothing if both players are at this machine.
  PauseMenu(App& app, rollback::P2PSession& session, std::optional<std::size_t> own_slot)
      : app_(app), session_(session), own_slot_(own_slot) {}

  /// Pauses or resumes, or says why it cannot.
  rollback::Result<void> toggle();

  void note(const rollback::Event& event);
  void draw();

private:
  App& app_;
  rollback::P2PSession& session_;
  std::optional<std::size_t> own_slot_;
  std::array<bool, 2> pausing_{};  // By slot. A machine counts as its lowest.
};

}  // namespace duel
