// What the page calls: the rules, the terms, the bot, the picture and the sounds of the native
// game. src/rules.ts is the other side. Bytes go both ways through one buffer.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "media/fighters.hpp"
#include "media/sounds.hpp"
#include "online/terms.hpp"
#include "rules/bot.hpp"
#include "web/module/page_game.hpp"
#include "web/module/pixels.hpp"

namespace duel {
namespace {

struct Module {
  std::array<std::byte, 1024> buffer{};
  Pixels pixels;
  Sounds sounds = synthesise_sounds();
  std::unique_ptr<PageGame> game;
  Bot bot{1, 0};
};

Module& self() {
  static Module instance;
  return instance;
}

rollback::Bytes given(std::size_t size) {
  return std::span(self().buffer).first(std::min(size, self().buffer.size()));
}

std::size_t give(rollback::Bytes bytes) {
  std::ranges::copy(bytes, self().buffer.begin());
  return bytes.size();
}

// A JSON object. Its texts are the game's own, and need no escapes.
class Json {
public:
  Json& number(std::string_view name, std::int64_t value) {
    return add(name, std::to_string(value));
  }

  Json& text(std::string_view name, std::string_view value) {
    return add(name, '"' + std::string(value) + '"');
  }

  std::size_t give_all() {
    json_.back() = '}';
    return give(std::as_bytes(std::span(json_)));
  }

private:
  Json& add(std::string_view name, const std::string& value) {
    json_ += '"' + std::string(name) + "\":" + value + ',';
    return *this;
  }

  std::string json_ = "{";
};

}  // namespace

// Emscripten exports whatever is marked as used.
extern "C" {

[[gnu::used]] std::byte* duel_buffer() {
  return self().buffer.data();
}

[[gnu::used]] std::size_t duel_constants() {
  return Json()
      .text("build", build)
      .number("roomSize", room_size)
      .number("pickChannel", pick_channel)
      .number("secondsForReload", seconds_for_reload)
      .number("characters", roster.size())
      .number("inputDelay", Terms().input_delay)
      .number("sounds", std::ssize(self().sounds))
      .number("sampleRate", sample_rate)
      .give_all();
}

[[gnu::used]] std::size_t duel_buttons() {
  return Json()
      .number("left", button::left)
      .number("right", button::right)
      .number("down", button::down)
      .number("up", button::up)
      .number("punch", button::punch)
      .number("sweep", button::sweep)
      .number("fireball", button::fireball)
      .number("guard", button::guard)
      .give_all();
}

[[gnu::used]] std::size_t duel_traits(Character character) {
  const Traits& traits = traits_of(character);
  return Json()
      .text("name", traits.name)
      .number("speed", traits.speed)
      .number("damage", traits.damage)
      .give_all();
}

[[gnu::used]] std::size_t duel_announcement(Character left, Character right, bool quick,
                                            int input_delay) {
  return give(Terms{{left, right}, quick, input_delay, true}.announcement());
}

// Takes an announcement, and gives the session's settings, or nothing if it is not duel's.
[[gnu::used]] std::size_t duel_config(std::size_t size) {
  const std::optional<Terms> terms = Terms::read(given(size));
  if (!terms) {
    return 0;
  }
  const rollback::Config config = terms->config();
  return Json()
      .number("inputSize", static_cast<std::int64_t>(config.input_size))
      .number("maxStateSize", static_cast<std::int64_t>(config.max_state_size))
      .number("fps", config.fps)
      .number("inputDelay", config.input_delay)
      .text("contentId", config.content_id)
      .text("hotJoin", terms->allows_breaks ? "on" : "off")
      .number("pauseBudgetMs", config.pause_budget / std::chrono::milliseconds(1))
      .give_all();
}

// Takes an announcement that duel_config() accepts, and gives the metadata for a replay.
[[gnu::used]] std::size_t duel_begin(std::size_t size, int own_slot, bool against_bot,
                                     std::uint32_t bot_seed) {
  const Terms terms = Terms::read(given(size)).value_or(Terms());
  const std::string_view second = against_bot ? "Bot" : "Player 2";
  self().game = std::make_unique<PageGame>(
      terms.settings(), std::array<std::string_view, 2>{own_slot == 0 ? "You" : "Player 1",
                                                        own_slot == 1 ? "You" : second});
  self().bot = Bot(1, bot_seed);
  return give(terms.bytes());
}

[[gnu::used]] std::size_t duel_save() {
  return self().game->save(self().buffer);
}

[[gnu::used]] void duel_load(std::size_t size) {
  self().game->load(given(size));
}

[[gnu::used]] bool duel_is_valid(std::size_t size) {
  return self().game->is_valid(given(size));
}

[[gnu::used]] void duel_advance(rollback::Frame frame, std::uint32_t left, std::uint32_t right,
                                bool left_is_away, bool right_is_away) {
  const auto with_status = [](const Input& input, bool is_away) {
    return rollback::Input{rollback::bytes_of(input), is_away ? rollback::InputStatus::disconnected
                                                              : rollback::InputStatus::confirmed};
  };
  const std::array pads{Input::from_word(left), Input::from_word(right)};
  const std::array inputs{with_status(pads[0], left_is_away), with_status(pads[1], right_is_away)};
  self().game->update(pads, {.frame = frame, .inputs = inputs});
}

[[gnu::used]] std::size_t duel_input(std::uint32_t buttons) {
  const Input input = Input::from_buttons(buttons);
  return give(rollback::bytes_of(input));
}

[[gnu::used]] std::uint32_t duel_bot_buttons() {
  return self().bot.play(self().game->state).buttons();
}

[[gnu::used]] std::uint32_t duel_after_tick() {
  return self().game->after_tick();
}

// Nothing until confirmed frames have decided the match.
[[gnu::used]] std::size_t duel_result(rollback::Frame confirmed_frame) {
  const State& state = self().game->state;
  return !self().game->is_decided(confirmed_frame) ? 0
                                                   : Json()
                                                         .number("winner", state.winner)
                                                         .number("leftRounds", state.rounds_won[0])
                                                         .number("rightRounds", state.rounds_won[1])
                                                         .number("frame", state.end_frame)
                                                         .give_all();
}

[[gnu::used]] const Color* duel_draw_match(rollback::Frame confirmed_frame, double fraction) {
  self().game->draw(self().pixels, confirmed_frame, fraction);
  return self().pixels.data();
}

[[gnu::used]] const Color* duel_draw_title(Character chosen, int frame) {
  Canvas& canvas = self().pixels;
  draw_scenery(canvas);
  canvas.text({Canvas::middle, 52}, "DUEL", {color::gold, 10});
  for (std::size_t index = 0; index < roster.size(); ++index) {
    const auto character = static_cast<Character>(index);
    const bool lit = character == chosen;
    const int x = 190 + (130 * static_cast<int>(index));
    canvas.stroke({x - 26, floor_row}, {x + 26, floor_row}, 4,
                  lit ? color::gold : Color{72, 50, 56});
    Fighter fighter;
    fighter.action_frame = lit ? frame : 0;
    draw_fighter(canvas, {x, floor_row}, fighter, character);
    canvas.text({x, 320}, title_of(character), {lit ? color::gold : color::white, 2});
  }
  return self().pixels.data();
}

[[gnu::used]] const float* duel_sound(std::size_t kind) {
  return self().sounds.at(kind).data();
}

[[gnu::used]] std::size_t duel_sound_length(std::size_t kind) {
  return self().sounds.at(kind).size();
}

}  // extern "C"

}  // namespace duel
