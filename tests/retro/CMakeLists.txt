if(NOT TARGET retro)
  return()
endif()

add_library(retro_test_core MODULE test_core.cpp)
rollback_set_options(retro_test_core)
target_include_directories(retro_test_core SYSTEM PRIVATE "${LIBRETRO_INCLUDE_DIR}")

rollback_add_test(retro emulator_test.cpp sound_test.cpp)
target_link_libraries(retro_tests PRIVATE retro_emulator)
target_compile_definitions(retro_tests PRIVATE "TEST_CORE=\"$<TARGET_FILE:retro_test_core>\"")
add_dependencies(retro_tests retro_test_core)

if(TARGET rollback_tool AND UNIX)
  add_test(NAME retro_program COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/program.sh"
    "$<TARGET_FILE:rollback_tool>" "$<TARGET_FILE:retro>" "$<TARGET_FILE:retro_test_core>")
  set_tests_properties(retro_program PROPERTIES TIMEOUT 120)
endif()
