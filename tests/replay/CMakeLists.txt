rollback_add_test(replay
  playback_test.cpp
  reading_test.cpp
  recording_test.cpp
  states_test.cpp)
rollback_test_v2_too(replay)
target_link_libraries(replay_tests PRIVATE rollback_match_support)
target_compile_definitions(replay_tests
  PRIVATE "ROLLBACK_REPLAY_FIXTURES=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
