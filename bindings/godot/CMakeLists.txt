# The addon's native library. It is built only on request: bindings/godot/package does that.
if(NOT TARGET rollback::lan OR NOT TARGET rollback_c_self_contained)
  message(FATAL_ERROR "The Godot addon needs asio, a static libsodium and xxHash, and Linux or MinGW")
endif()

add_library(rollback_godot MODULE EXCLUDE_FROM_ALL
  native/engine.cpp
  native/extension.cpp
  native/records.cpp
  native/scene_game.cpp
  native/script_browser.cpp
  native/script_room.cpp
  native/script_session.cpp
  native/script_tools.cpp
  native/value.cpp
  native/value_reader.cpp
  native/value_writer.cpp)
rollback_set_options(rollback_godot)
target_include_directories(rollback_godot SYSTEM PRIVATE "${ROLLBACK_GODOT_HEADERS}")
target_include_directories(rollback_godot PRIVATE "${PROJECT_SOURCE_DIR}/include")
rollback_link_inside(rollback_godot
  "rollback_lan;rollback_udp;rollback_relay;rollback_envelope;rollback_core"
  "${RollbackSodium_ARCHIVE};${RollbackXxhash_ARCHIVE}")
if(NOT WIN32)
  # Or our C++ runtime could be mixed with Godot's.
  set(exports "${CMAKE_CURRENT_BINARY_DIR}/exports.map")
  file(CONFIGURE OUTPUT "${exports}" CONTENT "{ global: rollback_godot_init; local: *; };\n")
  target_link_options(rollback_godot PRIVATE "LINKER:--version-script=${exports}")
endif()
set_target_properties(rollback_godot PROPERTIES
  PREFIX ""
  CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
