# scripts/engines runs it. It is no test by itself.
rollback_add_program(engines_player EXCLUDE_FROM_ALL player.cpp)
target_link_libraries(engines_player PRIVATE rollback::rollback rollback::relay)
rollback_compile_quickly(engines_player)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  rollback_add_program(engines_cost EXCLUDE_FROM_ALL cost.cpp)
  target_link_libraries(engines_cost PRIVATE rollback::core)
endif()
