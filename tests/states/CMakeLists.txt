rollback_add_test(states
  failing_game_test.cpp
  frame_rate_test.cpp
  joining_test.cpp
  pausing_test.cpp
  repair_test.cpp
  starting_test.cpp
  transfer_test.cpp)
target_link_libraries(states_tests PRIVATE rollback_match_support)
if(TARGET rollback::zstd)
  target_link_libraries(states_tests PRIVATE rollback::zstd)
  target_compile_definitions(states_tests PRIVATE ROLLBACK_HAS_ZSTD)
endif()
