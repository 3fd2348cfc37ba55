#pragma once

#include <optional>

#include <rollback/lan.hpp>

namespace rollback::godot {

/// For rollback_lan_browser.gd.
struct ScriptBrowser {
  static void register_class();

  std::optional<LanBrowser> browser;
};

}  // namespace rollback::godot
