# No part of the SDK needs libretro.h, so ROLLBACK_REQUIRE_ALL does not ask for it.
find_path(LIBRETRO_INCLUDE_DIR libretro.h PATH_SUFFIXES libretro-common libretro)
find_package(SDL2 CONFIG QUIET)
find_package(CLI11 CONFIG QUIET)
if(NOT LIBRETRO_INCLUDE_DIR)
  message(STATUS "The retro program is left out: libretro.h was not found. See docs/retro.md")
  return()
elseif(NOT TARGET SDL2::SDL2 OR NOT CLI11_FOUND OR NOT TARGET rollback::rollback
    OR NOT TARGET rollback::zstd)
  message(STATUS "The retro program is left out: SDL2, CLI11, zstd, asio or libsodium was not found")
  return()
endif()

add_library(retro_emulator STATIC core.cpp emulator.cpp terms.cpp)
rollback_set_options(retro_emulator)
rollback_optimise_for_tests(retro_emulator -O1)
target_include_directories(retro_emulator PUBLIC "${PROJECT_SOURCE_DIR}/examples")
target_include_directories(retro_emulator SYSTEM PUBLIC "${LIBRETRO_INCLUDE_DIR}")
target_link_libraries(retro_emulator PUBLIC rollback::core SDL2::SDL2)

rollback_add_program(retro front_end.cpp main.cpp offline.cpp online.cpp options.cpp window.cpp)
rollback_optimise_lightly(retro)
target_link_libraries(retro PRIVATE $<TARGET_NAME_IF_EXISTS:SDL2::SDL2main> retro_emulator
  rollback::rollback rollback::relay rollback::zstd CLI11::CLI11)
