// Where Godot enters the extension.

#include "script_browser.hpp"
#include "script_class.hpp"
#include "script_room.hpp"
#include "script_session.hpp"
#include "script_tools.hpp"

namespace rollback::godot {
namespace {

template <class... Classes>
void offer(GDExtensionInitialization& initialization) {
  initialization.minimum_initialization_level = GDEXTENSION_INITIALIZATION_SCENE;
  initialization.initialize = [](void* /*user*/, GDExtensionInitializationLevel level) {
    if (level == GDEXTENSION_INITIALIZATION_SCENE) {
      (Classes::register_class(), ...);
    }
  };
  initialization.deinitialize = [](void* /*user*/, GDExtensionInitializationLevel level) {
    if (level == GDEXTENSION_INITIALIZATION_SCENE) {
      (ScriptClass<Classes>::remove(), ...);
    }
  };
}

}  // namespace
}  // namespace rollback::godot

#ifdef _WIN32
#define ROLLBACK_GODOT_EXPORT __declspec(dllexport)
#else
#define ROLLBACK_GODOT_EXPORT __attribute__((visibility("default")))
#endif

extern "C" ROLLBACK_GODOT_EXPORT GDExtensionBool
rollback_godot_init(GDExtensionInterfaceGetProcAddress find, GDExtensionClassLibraryPtr library,
                    GDExtensionInitialization* initialization) {
  using namespace rollback::godot;
  if (!engine.load(find, library)) {
    return 0;
  }
  offer<ScriptTools, ScriptSession, ScriptRoom, ScriptBrowser>(*initialization);
  return 1;
}
