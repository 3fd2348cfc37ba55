#include "window/menus.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <vector>

#include <rollback/room.hpp>

#include "common/meeting.hpp"
#include "media/fighters.hpp"
#include "media/hud.hpp"
#include "media/stage.hpp"
#include "rules/characters.hpp"
#include "window/recording.hpp"
#include "window/ticket.hpp"

namespace duel {
namespace {

// Moves through `count` entries, and round their ends.
std::size_t moved(std::size_t index, std::size_t count, bool back, bool forth) {
  return (index + (back ? count - 1 : 0) + (forth ? 1 : 0)) % count;
}

Fighter idling(int facing) {
  Fighter fighter;
  fighter.facing = facing;
  fighter.action_frame = static_cast<std::int32_t>(SDL_GetTicks() / 16);
  return fighter;
}

// Far above any address or invite, with all that chat and mail add to them.
constexpr std::size_t longest_field = 2048;

// As it was copied: the SDK skips what it safely can, and names the rest.
std::string clipboard_text() {
  const std::unique_ptr<char, decltype(&SDL_free)> raw(SDL_GetClipboardText(), SDL_free);
  const std::string_view text = std::string_view(raw ? raw.get() : "").substr(0, longest_field);
  return std::string(
      text.substr(0, text.find_last_not_of(" \r\n") + 1));  // So that typing can go on.
}

void erase_last_character(std::string& field) {
  const auto continues = [](char byte) { return (static_cast<unsigned char>(byte) >> 6U) == 2; };
  while (field.size() > 1 && continues(field.back())) {
    field.pop_back();
  }
  field.pop_back();
}

void edit(Destination& where, bool on_invite, bool has_invite, const Press& press) {
  std::string& field = on_invite ? where.invite : where.relay;
  if (press.command == Command::type && field.size() < longest_field) {
    field += press.text;
  } else if (press.command == Command::erase && on_invite) {
    field.clear();
  } else if (press.command == Command::erase && !field.empty()) {
    erase_last_character(field);
  } else if (press.command == Command::paste) {
    const std::string text = clipboard_text();
    // An invite is a secret, so it must never go to a name server as the relay's name.
    if (text.find("rbinvite") == std::string::npos && !common::parse_invite(text)) {
      field = text;
    } else if (has_invite) {
      where.invite = text;
    }
  }
}

void draw_field(Canvas& canvas, int y, std::string_view label, const std::string& text,
                bool focused) {
  constexpr std::size_t columns = 40;
  canvas.text({64, y}, label, {focused ? color::gold : color::grey, 1, Align::left});
  canvas.fill({63, y + 12, 514, 28}, focused ? color::gold : color::panel);
  canvas.fill({64, y + 13, 512, 26}, color::ink);
  const std::string shown =
      text.size() > columns ? text.substr(0, 18) + "..." + text.substr(text.size() - 19) : text;
  canvas.text({72, y + 18}, shown + (focused ? "_" : ""), {color::white, 2, Align::left});
}

void draw_room_form(Canvas& canvas, Role role, const Destination& where, bool on_invite) {
  if (role != Role::host) {
    draw_page(canvas, role == Role::guest ? "Join a match" : "Spectate",
              "Enter: connect   Ctrl+V: paste   Tab: other field   Esc: back");
    draw_field(canvas, 100, "Invite: copy the one that the host sent you, and press Ctrl+V",
               where.invite, on_invite);
    draw_field(canvas, 170, "Relay: leave it empty, unless the host gave you an address too",
               where.relay, !on_invite);
    return;
  }
  draw_page(canvas, "Host a match", "Enter: connect   Ctrl+V: paste   Esc: back");
  draw_field(canvas, 100, "Relay: a name or an IP address, with :PORT unless that is 7500",
             where.relay, true);
  canvas.text({Canvas::middle, 192},
              "Players meet at a relay. Run this where everyone can reach UDP port 7500:");
  draw_entry(canvas, 210, 460, relay_command, true);
  canvas.text({Canvas::middle, 248}, "On one LAN you need none: go back, and choose LAN play.");
}

}  // namespace

std::size_t moved_vertically(std::size_t index, std::size_t count, const Press& press) {
  return moved(index, count, press.command == Command::up, press.command == Command::down);
}

void draw_page(Canvas& canvas, std::string_view title, std::string_view hint) {
  canvas.fill({0, 0, Canvas::width, Canvas::height}, color::night);
  canvas.text({Canvas::middle, 28}, title, {color::gold, 3});
  draw_hint(canvas, hint);
}

void draw_entry(Canvas& canvas, int y, int width, std::string_view text, bool chosen) {
  canvas.fill({Canvas::middle - (width / 2), y, width, 24}, chosen ? color::panel : color::ink);
  canvas.text({Canvas::middle, y + 4}, text, {chosen ? color::gold : color::grey, 2});
}

std::string choose_mode(App& app, std::string_view last_mode) {
  struct Entry {
    std::string_view mode;
    std::string_view label;
  };
  std::vector<Entry> entries{{"bot", "Fight the bot"},     {"versus", "Local versus"},
                             {"lan", "LAN play"},          {"host", "Host a match"},
                             {"join", "Join a match"},     {"watch", "Spectate"},
                             {"replay", "Watch a replay"}, {"", "Quit"}};
  if (Ticket::load()) {
    entries.insert(entries.begin(), {"rejoin", "Rejoin the match"});
  }
  const auto last = std::ranges::find(entries, last_mode, &Entry::mode);
  std::size_t chosen = last_mode.empty() || last == entries.end()
                           ? 0
                           : static_cast<std::size_t>(last - entries.begin());
  print("Main menu");
  while (app.next_frame()) {
    chosen = app.press.goes_back() ? entries.size() - 1
                                   : moved_vertically(chosen, entries.size(), app.press);
    if (app.press.accepts()) {
      return std::string(entries[chosen].mode);
    }
    Canvas& canvas = app.canvas;
    draw_scenery(canvas);
    draw_fighter(canvas, {150, floor_row}, idling(1), Character::monk);
    draw_fighter(canvas, {490, floor_row}, idling(-1), Character::brawler);
    canvas.text({Canvas::middle, 28}, "DUEL", {color::gold, 8});
    canvas.text({Canvas::middle, 96}, "the sample game of the rollback SDK");
    for (std::size_t index = 0; index < entries.size(); ++index) {
      draw_entry(canvas, 112 + (25 * static_cast<int>(index)), 208, entries[index].label,
                 index == chosen);
    }
    draw_hint(canvas, "Up, Down: choose   Enter: go   F11: full screen   Gamepads: " +
                          std::to_string(app.controls.pad_count()));
  }
  return "";
}

bool ask_for_room(App& app, Role role, Destination& where) {
  const bool has_invite = role != Role::host;
  if (!has_invite && where.relay.empty()) {
    where.relay = "localhost";
  }
  if (const std::string copied = has_invite ? clipboard_text() : ""; common::parse_invite(copied)) {
    where.invite = copied;
  }
  bool on_invite = has_invite;
  bool filled_in = false;
  SDL_StartTextInput();
  print("Which room?");
  while (!filled_in && app.next_frame() && !app.press.goes_back()) {
    edit(where, on_invite, has_invite, app.press);
    on_invite = has_invite && moved_vertically(on_invite ? 1 : 0, 2, app.press) == 1;
    if (app.press.accepts()) {
      on_invite = has_invite;
      filled_in = !(has_invite ? where.invite : where.relay).empty();
    }
    draw_room_form(app.canvas, role, where, on_invite);
  }
  SDL_StopTextInput();
  return filled_in;
}

std::optional<std::string> choose_replay(App& app) {
  const std::filesystem::path folder = replay_folder(app.options);
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().extension() == ".rbk") {
      files.push_back(entry->path());
    }
  }
  if (files.empty()) {
    show_message(app, "No replays yet", "Matches are recorded in " + utf8_of(folder));
    return std::nullopt;
  }
  std::ranges::sort(files, std::greater());  // Their names are dates, so the newest comes first.
  constexpr std::size_t page = 9;
  print("Which replay?");
  for (std::size_t chosen = 0; app.next_frame() && !app.press.goes_back();) {
    chosen = moved_vertically(chosen, files.size(), app.press);
    if (app.press.accepts()) {
      return utf8_of(files[chosen]);
    }
    draw_page(app.canvas, "Replays", "Up, Down: choose   Enter: watch   Esc: back");
    const std::size_t first = chosen / page * page;
    for (std::size_t index = first; index < std::min(first + page, files.size()); ++index) {
      draw_entry(app.canvas, 68 + (27 * static_cast<int>(index - first)), 512,
                 utf8_of(files[index].stem()).substr(0, 40), index == chosen);
    }
    app.canvas.paragraph({Canvas::middle, 318}, 100,
                         std::to_string(chosen + 1) + " of " + std::to_string(files.size()) +
                             " in " + utf8_of(folder),
                         {color::grey});
  }
  return std::nullopt;
}

Character after_press(Character character, const Press& press) {
  return static_cast<Character>(moved(static_cast<std::size_t>(character), roster.size(),
                                      press.command == Command::left,
                                      press.command == Command::right));
}

void draw_characters(Canvas& canvas, std::string_view title, Character chosen, bool locked) {
  draw_page(canvas, title,
            locked ? "Esc: leave" : "Left, Right: choose   Enter: ready   Esc: leave");
  for (std::size_t index = 0; index < roster.size(); ++index) {
    const auto character = static_cast<Character>(index);
    const int x = 160 * (static_cast<int>(index) + 1);
    const bool lit = character == chosen;
    if (lit) {
      canvas.fill({x - 73, 73, 146, 194}, locked ? color::green : color::gold);
    }
    canvas.fill({x - 70, 76, 140, 188}, lit ? Color{84, 70, 124} : color::panel);
    draw_fighter(canvas, {x, 190}, lit ? idling(1) : Fighter(), character);
    canvas.text({x, 202}, title_of(character), {lit ? color::gold : color::white, 2});
    const auto trait = [&](int y, std::string_view name, int percent) {
      canvas.text({x - 60, y}, name, {color::white, 1, Align::left});
      canvas.fill({x - 20, y, 80, 7}, color::ink);
      canvas.fill({x - 20, y, percent / 2, 7}, color::blue);
    };
    trait(228, "Speed", roster[index].speed);
    trait(244, "Power", roster[index].damage);
  }
}

bool choose_character(App& app, std::string_view title, Character& character) {
  print(title);
  while (app.next_frame() && !app.press.goes_back()) {
    character = after_press(character, app.press);
    draw_characters(app.canvas, title, character, false);
    if (app.press.accepts()) {
      return true;
    }
  }
  return false;
}

void draw_message(Canvas& canvas, std::string_view title, std::string_view text,
                  std::string_view hint) {
  draw_page(canvas, title, hint);
  canvas.paragraph({Canvas::middle, 110}, 50, text, {color::white, 2});
}

bool show_message(App& app, std::string_view title, std::string_view text) {
  print(std::string(title) + ": " + std::string(text));
  while (app.next_frame() && !app.press.goes_back()) {
    draw_message(app.canvas, title, text, "Enter: go on");
    if (app.press.accepts()) {
      return true;
    }
  }
  return false;
}

}  // namespace duel
