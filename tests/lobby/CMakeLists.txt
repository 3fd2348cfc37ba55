add_test(NAME lobby COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/winner_stays.sh"
  "$<TARGET_FILE:rollback_tool>" "$<TARGET_FILE:lobby>")
set_tests_properties(lobby PROPERTIES TIMEOUT 120)
