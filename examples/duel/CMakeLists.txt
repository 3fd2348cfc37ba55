add_library(duel_rules STATIC
  rules/bot.cpp
  rules/buggy_game.cpp
  rules/combat.cpp
  rules/game.cpp
  rules/movement.cpp
  rules/rules.cpp)
rollback_set_options(duel_rules)
rollback_optimise_for_tests(duel_rules -O1)
target_include_directories(duel_rules PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/examples")
target_link_libraries(duel_rules PUBLIC rollback::core)

# The game in a page. scripts/duel-page builds this module, and the rest.
if(EMSCRIPTEN)
  add_executable(duel_page EXCLUDE_FROM_ALL
    media/canvas.cpp
    media/fighters.cpp
    media/hud.cpp
    media/sounds.cpp
    media/stage.cpp
    web/module/exports.cpp)
  rollback_set_options(duel_page)
  set_target_properties(duel_page PROPERTIES SUFFIX .wasm RUNTIME_OUTPUT_DIRECTORY web)
  target_link_libraries(duel_page PRIVATE duel_rules)
  # Its memory never grows, so the page may keep views of it.
  target_link_options(duel_page PRIVATE --no-entry -sMALLOC=emmalloc -sINITIAL_MEMORY=4MB)
  return()  # The other programs need UDP.
endif()

# The game in a window. scripts/demo builds without SDL, so ROLLBACK_REQUIRE_ALL does not ask for it.
find_package(SDL2 CONFIG QUIET)
if(TARGET SDL2::SDL2 AND TARGET rollback::rollback)
  find_package(Threads REQUIRED)
  rollback_add_program(duel
    media/canvas.cpp
    media/controls.cpp
    media/fighters.cpp
    media/hud.cpp
    media/mixer.cpp
    media/sounds.cpp
    media/stage.cpp
    media/window.cpp
    online/character_select.cpp
    window/app.cpp
    window/effects.cpp
    window/lan_menu.cpp
    window/local_play.cpp
    window/main.cpp
    window/match.cpp
    window/menus.cpp
    window/notices.cpp
    window/online_match.cpp
    window/online_room.cpp
    window/options.cpp
    window/overlay.cpp
    window/pause_menu.cpp
    window/recording.cpp
    window/replay_viewer.cpp
    window/ticket.cpp)
  rollback_optimise_lightly(duel)
  target_link_libraries(duel PRIVATE duel_rules rollback::rollback rollback::lan Threads::Threads
    $<TARGET_NAME_IF_EXISTS:SDL2::SDL2main> SDL2::SDL2)
  target_compile_definitions(duel PRIVATE $<$<BOOL:${MSVC}>:_CRT_SECURE_NO_WARNINGS>)
elseif(DEFINED ENV{ROLLBACK_REQUIRE_WINDOW})
  message(SEND_ERROR "Missing: SDL2, asio or libsodium. ROLLBACK_REQUIRE_WINDOW asks for duel.")
else()
  message(STATUS "The duel program is left out: SDL2, asio or libsodium was not found")
endif()

find_package(CLI11 CONFIG QUIET)
if(NOT CLI11_FOUND OR NOT TARGET rollback::rollback)
  rollback_leave_out("The duel_headless program" "CLI11, asio or libsodium")
  return()
endif()

rollback_add_program(duel_headless
  headless/direct.cpp
  headless/main.cpp
  headless/match.cpp
  headless/offline.cpp
  headless/options.cpp
  headless/room_series.cpp
  online/character_select.cpp)
rollback_optimise_lightly(duel_headless)
target_link_libraries(duel_headless
  PRIVATE duel_rules example_transports rollback::relay CLI11::CLI11)
