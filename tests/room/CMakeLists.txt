rollback_add_test(room admission_test.cpp lobby_test.cpp matches_test.cpp parting_test.cpp
  relay_loss_test.cpp relay_rules_test.cpp succession_test.cpp)
rollback_test_v2_too(room)
target_link_libraries(room_tests PRIVATE rollback::relay RollbackSodium::RollbackSodium)
if(TARGET rollback::evidence)
  target_sources(room_tests PRIVATE ranked_test.cpp)
  target_link_libraries(room_tests PRIVATE rollback::evidence)
endif()

if(TARGET duel_headless AND TARGET rollback_tool AND UNIX)
  add_test(NAME duel_rematch COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/duel_rematch.sh"
    "$<TARGET_FILE:rollback_tool>" "$<TARGET_FILE:duel_headless>")
  set_tests_properties(duel_rematch PROPERTIES TIMEOUT 120)
endif()
