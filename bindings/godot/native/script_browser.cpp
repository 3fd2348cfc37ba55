#include "script_browser.hpp"

#include "script_class.hpp"

namespace rollback::godot {
namespace {

Result<void> start_listening(ScriptBrowser& self, const Value& game) {
  const std::string name = game.text();
  Result<LanBrowser> created = LanBrowser::create({.game = name});
  if (!created) {
    return created.error();
  }
  self.browser.emplace(std::move(*created));
  return {};
}

Value poll_rooms(ScriptBrowser& self) {
  Value rooms = Value::array();
  if (self.browser) {
    self.browser->poll();
    for (const LanRoom& room : self.browser->rooms()) {
      rooms.append(Value::dictionary({{"id", room.id},
                                      {"name", room.name},
                                      {"version", room.version},
                                      {"members", room.players},
                                      {"max_members", room.max_players},
                                      {"needs_invite", room.invite.empty()}}));
    }
  }
  return rooms;
}

}  // namespace

void ScriptBrowser::register_class() {
  ScriptClass<ScriptBrowser>("RollbackNativeBrowser")
      .method<start_listening>("listen")
      .method<poll_rooms>("poll");
}

}  // namespace rollback::godot
