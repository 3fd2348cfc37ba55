#pragma once

// The screens around a match. Nothing here concerns the netcode.

#include <optional>
#include <string>
#include <string_view>

#include "rules/state.hpp"
#include "window/app.hpp"
#include "window/modes.hpp"

namespace duel {

inline constexpr std::string_view solo_keys =
    "WASD, arrows: move  F: punch  G: sweep  H: fireball  Space: guard  Enter: pause  F1: overlay  "
    "Esc: leave";
inline constexpr std::string_view versus_keys =
    "Move, punch, sweep, fireball, guard    Player 1: WASD F G H Space    Player 2: arrows , . / M";
inline constexpr std::string_view relay_command = "rollback relay --listen 0.0.0.0:7500";

/// The main menu, from the entry of `last_mode`. Gives a mode as on the command line, or "" to
/// quit.
std::string choose_mode(App& app, std::string_view last_mode);

/// Asks a host for the relay, and a guest for the invite. False if the player goes back.
bool ask_for_room(App& app, Role role, Destination& where);

/// Lists the recorded matches, and gives the path of one.
std::optional<std::string> choose_replay(App& app);

/// False if the player goes back.
bool choose_character(App& app, std::string_view title, Character& character);

/// The parts of that screen, for a lobby that has to keep its room running.
Character after_press(Character character, const Press& press);
void draw_characters(Canvas& canvas, std::string_view title, Character chosen, bool locked);

/// The parts of a list.
std::size_t moved_vertically(std::size_t index, std::size_t count, const Press& press);
void draw_page(Canvas& canvas, std::string_view title, std::string_view hint);
void draw_entry(Canvas& canvas, int y, int width, std::string_view text, bool chosen);

/// Waits until the player has read it. False if they go back rather than on.
bool show_message(App& app, std::string_view title, std::string_view text);
void draw_message(Canvas& canvas, std::string_view title, std::string_view text,
                  std::string_view hint);

}  // namespace duel
