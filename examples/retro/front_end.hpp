#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <rollback/session.hpp>

#include "retro/bot.hpp"
#include "retro/options.hpp"
#include "retro/terms.hpp"
#include "retro/window.hpp"

namespace retro {

/// How one session is played.
struct Mode {
  static constexpr int both = 2;
  static constexpr int nobody = -1;

  int slot = both;          ///< Who is played from here.
  bool is_online = false;   ///< It keeps to the clock, even without a window.
  bool is_warm_up = false;  ///< It is neither recorded nor reported.

  /// Runs before each tick. False stops the session where it is.
  std::function<rollback::Result<bool>()> before_tick{};
};

/// The one loop, which drives every kind of session.
class FrontEnd {
public:
  /// `window` may be null.
  FrontEnd(const Options& given, Core& core, Emulator& game, Terms ours, Window* window);

  /// False if the session ended badly, or with a desync that was not repaired.
  rollback::Result<bool> play(rollback::Session& session, const Mode& mode);

  /// Reads the window's events. It stays true.
  [[nodiscard]] bool wants_to_quit();

  /// Prints a line, and puts it in the window's title.
  void say(const std::string& text);

  const Options& options;
  Emulator& emulator;
  const Terms terms;

private:
  struct Tally {
    rollback::Duration ticks{};
    rollback::Duration polls{};
    bool is_desynced = false;
    bool had_desync = false;
    rollback::Frame next_report = 0;
    std::string progress{};
  };

  rollback::Result<bool> run_due_ticks(rollback::Session& session, const Mode& mode);
  rollback::Result<void> tick(rollback::Session& session, const Mode& mode);
  void report(rollback::Session& session);
  void conclude(const rollback::Session& session);

  Core& core_;
  Window* window_;
  std::optional<Bot> bot_;
  Tally tally_;
  bool quits_ = false;
};

/// A session for two players on this machine, which never rolls back.
rollback::Result<bool> play_locally(FrontEnd& front, const Mode& mode);

rollback::Result<bool> play_offline(FrontEnd& front);
rollback::Result<bool> play_online(FrontEnd& front);

}  // namespace retro
