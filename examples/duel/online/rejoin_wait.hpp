#pragma once

#include <limits>
#include <optional>

#include <rollback/p2p_session.hpp>

#include "rules/state.hpp"

namespace duel {

/// For a player who comes back to a match without Terms::allows_breaks.
inline rollback::Error no_way_back() {
  return rollback::Error(rollback::ErrorCode::wrong_game,
                         "this match cannot be rejoined, because someone has an older duel");
}

/// Gives an opponent who has crashed some time to come back, and then leaves the match. The session
/// plays on meanwhile, since nobody can join a paused match. Game::update holds the fight still.
class RejoinWait {
public:
  /// Both times are in frames. The second is for a web page, whose goodbye may be a reload.
  RejoinWait(rollback::P2PSession& session, int patience, int patience_after_goodbye = 0)
      : session_(session), patience_(patience), patience_after_goodbye_(patience_after_goodbye) {}

  void note(const rollback::Event& event) {
    if (event.kind == rollback::EventKind::player_joined) {
      deadline_ = never;
    } else if (event.kind == rollback::EventKind::disconnected && deadline_ == never &&
               patience_ > 0) {
      int frames = event.reason == rollback::EndReason::left ? patience_after_goodbye_ : 0;
      if (event.reason == rollback::EndReason::timed_out ||
          event.reason == rollback::EndReason::stalled) {
        frames = patience_;
      }
      expects_return_ = frames > 0;
      deadline_ = session_.current_frame() + frames;
      static_cast<void>(session_.resume());  // It fails only where nothing can be paused.
    }
  }

  /// Call it before each tick. True when it gives up on someone who was expected back.
  bool update(const State& state) {
    if (state.phase == Phase::match_over || session_.end_reason()) {
      deadline_ = never;
    }
    if (session_.current_frame() < deadline_) {
      return false;
    }
    deadline_ = never;
    session_.leave();
    return expects_return_;
  }

  /// Nothing unless we are waiting.
  [[nodiscard]] std::optional<int> seconds_left() const {
    if (deadline_ == never || !expects_return_) {
      return std::nullopt;
    }
    return (deadline_ - session_.current_frame() + frames_per_second - 1) / frames_per_second;
  }

private:
  static constexpr rollback::Frame never = std::numeric_limits<rollback::Frame>::max();

  rollback::P2PSession& session_;
  int patience_;
  int patience_after_goodbye_;
  rollback::Frame deadline_ = never;
  bool expects_return_ = false;
};

}  // namespace duel
