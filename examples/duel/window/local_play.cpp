// The smallest integration: a session with no network. Playing through one even here means that
// local matches are recorded, and run the same code as online ones.

#include <array>
#include <chrono>
#include <optional>
#include <random>
#include <string>

#include <rollback/p2p_session.hpp>

#include "media/hud.hpp"
#include "rules/bot.hpp"
#include "window/match.hpp"
#include "window/menus.hpp"
#include "window/modes.hpp"
#include "window/pause_menu.hpp"

namespace duel {
namespace {

class LocalMode final : public Mode {
public:
  LocalMode(App& app, rollback::P2PSession& session, std::optional<std::size_t> bot_slot)
      : app_(app),
        session_(session),
        menu_(app, session, std::nullopt),
        bot_slot_(bot_slot),
        bot_(bot_slot.value_or(0), std::random_device()()) {}

  rollback::Result<void> take_press() override {
    const bool pauses = app_.press.command == Command::enter && !session_.end_reason();
    if (const auto toggled = pauses ? menu_.toggle() : rollback::Result<void>(); !toggled) {
      notices.add(explain(toggled.error()));
    }
    return {};
  }

  rollback::Result<void> before_tick(const State& state) override {
    std::array inputs{app_.controls.input(0), app_.controls.input(1)};
    if (bot_slot_) {
      inputs.fill(app_.controls.any_input());
      inputs.at(*bot_slot_) = bot_.play(state);
    }
    const rollback::Result<void> set = session_.set_input(0, rollback::bytes_of(inputs[0]));
    return set ? session_.set_input(1, rollback::bytes_of(inputs[1])) : set;
  }

  void note(const rollback::Event& event) override { menu_.note(event); }

  rollback::Result<void> finish(rollback::Frame last) override { return session_.finish(last); }

  bool moves_on(int /*frames_since_end*/) override { return app_.press.command == Command::enter; }

  void draw() override {
    const std::string_view keys = bot_slot_ ? solo_keys : versus_keys;
    draw_hint(app_.canvas, session_.end_reason() ? "Enter: rematch   Esc: leave" : keys);
    menu_.draw();
  }

private:
  App& app_;
  rollback::P2PSession& session_;
  PauseMenu menu_;
  std::optional<std::size_t> bot_slot_;
  Bot bot_;
};

// True if the player wants another.
rollback::Result<bool> play_once(App& app, MatchSetup setup, std::optional<std::size_t> bot_slot) {
  rollback::Config config = setup.terms.config();
  config.pause_budget = std::chrono::hours(24);
  if (setup.start) {
    // The session takes the game as it finds it, and the replay keeps that state.
    config.starting_player = 0;
    config.starting_frame = setup.start->frame;
  }
  auto session = rollback::P2PSession::create_local(config, 2);
  if (!session) {
    return session.error();
  }
  if (bot_slot) {
    setup.labels.fill("You");
    setup.labels.at(*bot_slot) = "Bot";
  }
  LocalMode mode(app, *session, bot_slot);
  return run_match(app, *session, mode, setup);
}

}  // namespace

rollback::Result<void> play_locally(App& app, bool against_bot) {
  MatchSetup setup{.terms = {.quick = app.options.quick, .input_delay = 0}};
  std::array<Character, 2>& characters = setup.terms.characters;
  while (
      choose_character(app, against_bot ? "Choose your fighter" : "Player 1, choose",
                       characters[0]) &&
      choose_character(app, against_bot ? "Choose the bot's" : "Player 2, choose", characters[1])) {
    const rollback::Result<bool> again =
        play_once(app, setup, against_bot ? std::optional<std::size_t>(1) : std::nullopt);
    if (!again || !*again) {
      return again ? rollback::Result<void>() : again.error();
    }
  }
  return {};
}

rollback::Result<void> take_over(App& app, Terms terms, const State& state, int own_slot) {
  terms.input_delay = 0;
  rollback::Result<bool> again = true;
  while (again && *again) {
    print("Taking over at frame " + std::to_string(state.frame));
    again =
        play_once(app, {.terms = terms, .start = state}, static_cast<std::size_t>(1 - own_slot));
  }
  return again ? rollback::Result<void>() : again.error();
}

}  // namespace duel
