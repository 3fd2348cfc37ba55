rollback_add_program(duel_tests bugs_test.cpp front_end_test.cpp rules_test.cpp)
target_link_libraries(duel_tests PRIVATE rollback_test_support duel_rules)
rollback_compile_quickly(duel_tests)
add_test(NAME duel COMMAND duel_tests --test-suite-exclude=window,window_lan)
set_tests_properties(duel PROPERTIES TIMEOUT 600)

if(TARGET duel_headless AND TARGET rollback_tool AND UNIX)
  add_test(NAME duel_rejoin COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/rejoin.sh"
    "$<TARGET_FILE:rollback_tool>" "$<TARGET_FILE:duel_headless>")
  set_tests_properties(duel_rejoin PROPERTIES TIMEOUT 120)
endif()

# This needs Xvfb and xdotool. Without them it reports a skip, unless ROLLBACK_REQUIRE_WINDOW is set.
if(TARGET duel AND TARGET rollback_tool AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_sources(duel_tests PRIVATE
    gamepad_test.cpp window_test.cpp "${PROJECT_SOURCE_DIR}/examples/duel/media/controls.cpp")
  find_package(SDL2 CONFIG REQUIRED)
  target_link_libraries(duel_tests PRIVATE SDL2::SDL2)
  target_compile_definitions(duel_tests PRIVATE
    "DUEL_PROGRAM=\"$<TARGET_FILE:duel>\"" "ROLLBACK_PROGRAM=\"$<TARGET_FILE:rollback_tool>\"")
  add_dependencies(duel_tests duel rollback_tool)
  # The second also needs network namespaces.
  foreach(suite window window_lan)
    add_test(NAME duel_${suite} COMMAND duel_tests --test-suite=${suite})
    set_tests_properties(duel_${suite} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
  endforeach()
endif()
