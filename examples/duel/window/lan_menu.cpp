// The list of the LAN's rooms. To see how one is hosted, read host_on_lan in online_room.cpp.

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <span>
#include <string>

#include <rollback/lan.hpp>

#include "common/plain_text.hpp"
#include "window/menus.hpp"
#include "window/modes.hpp"

namespace duel {
namespace {

using rollback::LanRoom;

std::string own_room_name(const Options& options) {
  for (const char* variable : {"USER", "USERNAME"}) {
    if (const char* user = std::getenv(variable); user != nullptr && options.room_name.empty()) {
      return std::string(user) + "'s room";
    }
  }
  return options.room_name.empty() ? "A duel room" : options.room_name;
}

// The font has only ASCII.
std::string shortened(std::string_view text, std::size_t columns) {
  return common::plain_text(std::string(text.substr(0, columns)));
}

std::string note_on(const LanRoom& room) {
  if (room.version != build) {
    return "other version";
  }
  return room.invite.empty() ? "by invite" : "";
}

// Row 0 hosts, and the rooms follow.
class LanMenu {
public:
  explicit LanMenu(App& app) : app_(app), name_(own_room_name(app.options)) {}

  // False if the player goes back.
  bool choose(rollback::LanBrowser& browser) {
    while (app_.next_frame() && !app_.press.goes_back()) {
      browser.poll();
      rooms_ = browser.rooms();
      if (said_ != rooms_.size()) {
        said_ = rooms_.size();
        print("Rooms on the LAN: " + std::to_string(rooms_.size()));
      }
      // The choice follows its room while others come and go.
      const auto same = std::ranges::find(rooms_, id_, &LanRoom::id);
      const bool is_gone = row_ > 0 && same == rooms_.end();
      row_ = row_ == 0 || is_gone ? 0 : static_cast<std::size_t>(same - rooms_.begin()) + 1;
      if (app_.press.accepts() && !is_gone) {
        return true;
      }
      row_ = moved_vertically(row_, rooms_.size() + 1, app_.press);
      id_ = row_ > 0 ? rooms_[row_ - 1].id : 0;
      if (app_.press.command == Command::left || app_.press.command == Command::right) {
        bool& setting = row_ == 0 ? by_invite_ : watches_;
        setting = !setting;
      }
      draw();
    }
    return false;
  }

  rollback::Result<void> enter() {
    if (row_ == 0) {
      return host_on_lan(app_, name_,
                         by_invite_ ? rollback::LanAccess::invite_only : rollback::LanAccess::open);
    }
    // LanBrowser::join would do, but this way a guest can rejoin, and simulate a bad link.
    const LanRoom& room = rooms_[row_ - 1];
    Destination where{room.address.to_string(), std::string(room.invite)};
    const Role role = watches_ ? Role::spectator : Role::guest;
    return !where.invite.empty() || ask_for_room(app_, role, where) ? play_online(app_, role, where)
                                                                    : rollback::Result<void>();
  }

private:
  void draw() {
    Canvas& canvas = app_.canvas;
    draw_page(canvas, "LAN play", "Up, Down: choose   Left, Right: change   Enter: go   Esc: back");
    draw_entry(canvas, 68, 560,
               by_invite_ ? "< Host a room: by invite only >" : "< Host a room: open to the LAN >",
               row_ == 0);
    canvas.text({Canvas::middle, 97}, "Others will see it as " + shortened(name_, 64),
                {color::grey});
    if (rooms_.empty()) {
      canvas.text({Canvas::middle, 190}, "Listening for rooms...", {color::white, 2});
      return;
    }
    constexpr std::size_t page = 7;
    const std::size_t first = row_ == 0 ? 0 : (row_ - 1) / page * page;
    for (std::size_t index = first; index < std::min(first + page, rooms_.size()); ++index) {
      draw_room(rooms_[index], 122 + (27 * static_cast<int>(index - first)), index + 1 == row_);
    }
    if (row_ > 0) {
      canvas.text({Canvas::middle, 318},
                  "Room " + std::to_string(row_) + " of " + std::to_string(rooms_.size()) +
                      ", at " + rooms_[row_ - 1].address.to_string(),
                  {color::grey});
    }
  }

  void draw_room(const LanRoom& room, int y, bool chosen) {
    Canvas& canvas = app_.canvas;
    const Color ink = chosen ? color::gold : color::grey;
    draw_entry(canvas, y, 560, "", chosen);
    canvas.text({48, y + 4}, shortened(room.name, 24), {ink, 2, Align::left});
    canvas.text({424, y + 8}, note_on(room), {color::blue, 1, Align::right});
    canvas.text({472, y + 4}, std::to_string(room.players) + "/" + std::to_string(room.max_players),
                {ink, 2, Align::right});
    if (chosen) {
      canvas.text({592, y + 4}, watches_ ? "< Watch >" : "< Play >", {ink, 2, Align::right});
    }
  }

  App& app_;
  std::string name_;
  std::span<const LanRoom> rooms_;
  std::optional<std::size_t> said_;
  std::size_t row_ = 0;
  std::uint64_t id_ = 0;
  bool by_invite_ = false;
  bool watches_ = false;
};

}  // namespace

rollback::Result<void> play_on_lan(App& app) {
  rollback::Result<rollback::LanBrowser> browser = rollback::LanBrowser::create({.game = "duel"});
  if (!browser) {
    return browser.error();
  }
  LanMenu menu(app);
  return menu.choose(*browser) ? menu.enter() : rollback::Result<void>();
}

}  // namespace duel
