#pragma once

namespace rollback::godot {

/// The functions that need no session or room.
struct ScriptTools {
  static void register_class();
};

}  // namespace rollback::godot
