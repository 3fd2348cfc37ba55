// A ReplaySession in the usual loop. The keys steer the session instead of a fighter.

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include <rollback/replay_session.hpp>

#include "media/hud.hpp"
#include "window/match.hpp"
#include "window/menus.hpp"
#include "window/modes.hpp"
#include "window/recording.hpp"

namespace duel {
namespace {

class ReplayMode final : public Mode {
public:
  ReplayMode(App& app, rollback::ReplaySession& session, const rollback::ReplayInfo& info)
      : app_(app), session_(session), first_(info.first_frame), length_(info.frame_count) {}

  rollback::Result<void> take_press() override {
    constexpr int leap = 3 * frames_per_second;
    const bool was_steered = std::exchange(steered_, true);
    switch (app_.press.command) {
      case Command::pause:
      case Command::pad_a:
        session_.set_paused(!session_.paused());
        return {};
      case Command::step_back:
        session_.step(-1);
        return {};
      case Command::step_forward:
        session_.step(1);
        return {};
      case Command::left:
        return seek(position() - leap);
      case Command::right:
        return seek(position() + leap);
      case Command::rewind:
        return seek(0);
      case Command::up:
        return session_.set_speed(std::min(session_.speed() * 2, 8.0));
      case Command::down:
        return session_.set_speed(std::max(session_.speed() / 2, 0.125));
      case Command::enter:
        session_.set_paused(true);
        wants_over_ = true;
        return {};
      default:
        steered_ = was_steered;
        return {};
    }
  }

  // A seek must arrive first.
  rollback::Result<void> before_tick(const State& state) override {
    if (wants_over_ && !session_.progress() && state.frame == session_.current_frame()) {
      wants_over_ = false;
      if (state.phase == Phase::match_over) {
        notices.add("The match is over here. Seek back to take over.");
      } else {
        taken = state;
      }
    }
    return {};
  }

  [[nodiscard]] bool breaks_off() const override { return taken.has_value(); }

  bool moves_on(int /*frames_since_end*/) override { return false; }

  void draw() override {
    const double speed = session_.speed();
    const std::string status = (session_.paused() ? "Paused" : "Replay") + std::string(", frame ") +
                               std::to_string(position()) + " of " + std::to_string(length_) +
                               ", speed " + (speed < 1 ? "1/" : "") +
                               std::to_string(static_cast<int>(speed < 1 ? 1 / speed : speed));
    if (!session_.progress() && std::exchange(steered_, false)) {
      print(status);
    }
    Canvas& canvas = app_.canvas;
    canvas.fill({0, 322, Canvas::width, 22}, color::ink);
    canvas.text({Canvas::middle, 332}, status);
    canvas.fill({0, 322, Canvas::width, 4}, color::panel);
    canvas.fill({0, 322, Canvas::width * position() / length_, 4}, color::gold);
    draw_hint(canvas,
              "Space: pause  , .: step  Left, Right: seek  Up, Down: speed  Home: restart  "
              "Enter: take over  Esc: leave");
  }

  std::optional<State> taken;  // Where the player wants to take over.

private:
  [[nodiscard]] int position() const { return session_.current_frame() - first_; }

  rollback::Result<void> seek(int frames_in) {
    return session_.seek(first_ + std::clamp(frames_in, 0, length_));
  }

  App& app_;
  rollback::ReplaySession& session_;
  rollback::Frame first_;
  rollback::Frame length_;
  bool steered_ = false;
  bool wants_over_ = false;
};

// A file may hold anything. ReplaySession checks its content id and input size, and asks
// Game::is_valid about a state that it begins with. The rest is up to the game.
rollback::Result<Terms> terms_of(const rollback::ReplayInfo& info) {
  const auto refuse = [](std::string_view cause) {
    return rollback::Error(rollback::ErrorCode::wrong_game, "this replay cannot be shown: ", cause);
  };
  const std::optional<Terms> terms = Terms::read(info.metadata);
  if (!terms || info.player_count != 2) {
    return refuse("it is from another game, or another version of duel");
  }
  if (info.config.fps != frames_per_second) {
    return refuse("it was not played at 60 frames a second");
  }
  // The frames go on while the fight waits for a player to rejoin.
  const int longest = longest_match(terms->settings()) + (3600 * frames_per_second);
  if (info.frame_count == 0 || info.frame_count > longest - info.first_frame) {
    return refuse(info.frame_count == 0 ? "it has no frames" : "it is longer than a match can be");
  }
  return *terms;
}

}  // namespace

rollback::Result<void> watch_replay(App& app, const std::string& file) {
  const rollback::Result<rollback::Replay> replay = rollback::Replay::open(path_of(file));
  if (!replay) {
    return replay.error();
  }
  const rollback::Result<Terms> terms = terms_of(replay->info());
  if (!terms) {
    return terms.error();
  }
  auto session = rollback::ReplaySession::create(terms->config(), 2, *replay, {.seek_slice = 600});
  if (!session) {
    return session.error();
  }
  if (!replay->problem().empty() &&
      !show_message(app, "Part of this replay is missing", replay->problem())) {
    return {};
  }
  // The player takes over the side that recorded the match.
  const auto& recorders = replay->info().local_players;
  const int own_slot = recorders.empty() ? 0 : recorders.front();
  for (MatchSetup setup{.terms = *terms, .record = false};;) {
    ReplayMode mode(app, *session, replay->info());
    const rollback::Result<bool> takes_over = run_match(app, *session, mode, setup);
    if (!takes_over || !mode.taken) {
      return takes_over ? rollback::Result<void>() : takes_over.error();
    }
    if (const auto played = take_over(app, *terms, *mode.taken, own_slot); !played) {
      return played;
    }
    setup.start = mode.taken;  // The replay goes on from where it was left.
  }
}

}  // namespace duel
