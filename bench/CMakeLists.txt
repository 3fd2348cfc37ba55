rollback_add_program(cost_driver cost_driver.cpp)
rollback_use_internals(cost_driver)
target_link_libraries(cost_driver PRIVATE rollback::core)

if(TARGET example_transports AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  rollback_add_program(transport_bench EXCLUDE_FROM_ALL transport_bench.cpp)
  rollback_use_internals(transport_bench)
  target_link_libraries(transport_bench PRIVATE example_transports)
endif()

find_package(benchmark CONFIG QUIET)
if(NOT benchmark_FOUND OR NOT TARGET rollback::envelope)
  rollback_leave_out("The rollback_bench program" "Google Benchmark or libsodium")
  return()
endif()

rollback_add_program(rollback_bench
  session_bench.cpp
  codec_bench.cpp
  evidence_bench.cpp
  limiter_bench.cpp)
rollback_use_internals(rollback_bench)
rollback_optimise_lightly(rollback_bench)
target_link_libraries(rollback_bench
  PRIVATE rollback::evidence benchmark::benchmark_main)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_sources(rollback_bench PRIVATE memory_bench.cpp)
  target_link_libraries(rollback_bench PRIVATE rollback::memory)
endif()
if(TARGET duel_rules)
  target_sources(rollback_bench PRIVATE replay_bench.cpp)
  target_link_libraries(rollback_bench PRIVATE duel_rules)
else()
  message(STATUS "The replay benchmarks are left out: they need ROLLBACK_BUILD_EXAMPLES")
endif()
if(UNIX AND TARGET rollback_tool AND TARGET rollback::udp)
  target_sources(rollback_bench PRIVATE relay_bench.cpp)
  add_dependencies(rollback_bench rollback_tool)
  target_link_libraries(rollback_bench PRIVATE rollback::relay rollback::udp)
  target_compile_definitions(rollback_bench PRIVATE "ROLLBACK_TOOL=\"$<TARGET_FILE:rollback_tool>\"")
endif()
