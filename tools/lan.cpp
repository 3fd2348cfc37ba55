#include <chrono>
#include <cstdio>
#include <thread>

#include <rollback/lan.hpp>

#include "tools/commands.hpp"
#include "tools/json.hpp"
#include "tools/printable.hpp"

namespace rollback::tool {
namespace {

Json json_of(const LanRoom& room) {
  return Json::object({{"id", std::to_string(room.id)},
                       {"name", printable(room.name)},
                       {"game", printable(room.game)},
                       {"version", printable(room.version)},
                       {"players", room.players},
                       {"max_players", room.max_players},
                       {"address", room.address.to_string()},
                       {"invite", room.invite.empty() ? Json() : Json(printable(room.invite))}});
}

// Each foreign text ends its line, so that none can pass for another field.
void print_room(const LanRoom& room) {
  std::printf("room: %s\n  game: %s\n  version: %s\n", printable(room.name).c_str(),
              printable(room.game).c_str(), printable(room.version).c_str());
  std::printf("  players: %u of %u\n  address: %s\n", static_cast<unsigned>(room.players),
              static_cast<unsigned>(room.max_players), room.address.to_string().c_str());
  std::puts(room.invite.empty() ? "  by invite only"
                                : ("  invite: " + printable(room.invite)).c_str());
}

}  // namespace

int list_lan_rooms(const LanOptions& options, Format format) {
  Result<LanBrowser> browser =
      LanBrowser::create({.game = options.game, .beacon_port = options.port});
  if (!browser) {
    return fail(browser.error().message());
  }
  const Duration end = steady_clock().now() + std::chrono::seconds(options.seconds);
  for (browser->poll(); steady_clock().now() < end; browser->poll()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  const LanStats stats = browser->stats();
  if (format == Format::json) {
    const auto convert = [](const LanRoom& room) { return json_of(room); };
    std::puts(one_line(Json::object({{"rooms", json_array(browser->rooms(), convert)},
                                     {"beacons", stats.beacons},
                                     {"malformed", stats.malformed},
                                     {"forged", stats.forged},
                                     {"over_limit", stats.over_limit}}))
                  .c_str());
    return exit_ok;
  }
  for (const LanRoom& room : browser->rooms()) {
    print_room(room);
  }
  if (browser->rooms().empty()) {
    std::printf("No room was heard. A firewall must let UDP port %u in.\n",
                static_cast<unsigned>(options.port));
  }
  return exit_ok;
}

}  // namespace rollback::tool
