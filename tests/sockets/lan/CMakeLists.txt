rollback_add_test(lan browser_test.cpp host_test.cpp)
target_link_libraries(lan_tests PRIVATE rollback::lan)

# Real beacons go out only in network namespaces. Without those it reports a skip.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND TARGET rollback_tool AND NOT CMAKE_CROSSCOMPILING)
  target_sources(lan_tests PRIVATE networks_test.cpp)
  add_dependencies(lan_tests rollback_tool)
  target_compile_definitions(lan_tests PRIVATE "ROLLBACK_TOOL=\"$<TARGET_FILE:rollback_tool>\"")
  add_test(NAME lan_networks COMMAND lan_tests --test-suite=networks --no-skip)
  set_tests_properties(lan_networks PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
endif()
