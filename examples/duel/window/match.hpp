#pragma once

#include <array>
#include <optional>
#include <string_view>

#include <rollback/session.hpp>

#include "online/terms.hpp"
#include "window/app.hpp"
#include "window/notices.hpp"
#include "window/overlay.hpp"

namespace duel {

/// All that differs between playing here, playing online, spectating and watching a replay.
class Mode {
public:
  virtual ~Mode() = default;

  /// Acts on App::press. Called on every refresh, which may have no tick or several.
  virtual rollback::Result<void> take_press() { return {}; }

  /// Gives the session its input.
  virtual rollback::Result<void> before_tick(const State& /*state*/) { return {}; }

  virtual void note(const rollback::Event& /*event*/) {}

  /// The match was decided on frame `last`, which is confirmed.
  virtual rollback::Result<void> finish(rollback::Frame /*last*/) { return {}; }

  /// Asked on every frame once the session has ended: whether to go on to the next match.
  virtual bool moves_on(int frames_since_end) = 0;

  /// Whether to go on to something else at once.
  [[nodiscard]] virtual bool breaks_off() const { return false; }

  [[nodiscard]] virtual LinkFigures figures() const { return {}; }

  /// Draws on top of the match.
  virtual void draw() = 0;

  Notices notices;
};

struct MatchSetup {
  Terms terms;
  std::array<std::string_view, 2> labels{"Player 1", "Player 2"};
  bool record = true;
  bool overlay = false;  ///< Whether it shows at first.
  bool rejoining = false;
  std::optional<State> start{};  ///< Instead of a new match.
};

/// Runs any session. True if the mode moves on, and false if the player leaves.
rollback::Result<bool> run_match(App& app, rollback::Session& session, Mode& mode,
                                 const MatchSetup& setup);

}  // namespace duel
