rollback_add_program(fault_sim
  chatter.cpp
  checks.cpp
  faults.cpp
  history.cpp
  main.cpp
  plan.cpp
  signing.cpp
  state_checks.cpp
  state_faults.cpp
  waits.cpp
  world.cpp
  ../support/allocations.cpp)
set_source_files_properties(../support/allocations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
rollback_use_internals(fault_sim)
rollback_optimise_for_tests(fault_sim -O2)
target_link_libraries(fault_sim PRIVATE rollback::evidence RollbackSodium::RollbackSodium)
if(TARGET rollback::zstd)
  target_link_libraries(fault_sim PRIVATE rollback::zstd)
  target_compile_definitions(fault_sim PRIVATE ROLLBACK_HAS_ZSTD)
endif()

add_test(NAME faults COMMAND fault_sim native 0 150)
add_test(NAME faults_states COMMAND fault_sim states 0 150)
add_test(NAME faults_v2 COMMAND fault_sim v2 0 300)
add_test(NAME faults_mixed COMMAND fault_sim mixed 0 60)

# Rare seeds that a long run found: a hang without statuses, two majorities, and joins that collide.
foreach(seed 5052 22033 31631 36735)
  add_test(NAME faults_seed_${seed} COMMAND fault_sim native ${seed})
endforeach()
# A joiner on Protocol::automatic that did not sign.
add_test(NAME faults_states_seed_2155 COMMAND fault_sim states 2155)
# A deaf machine passed a pause, and the others took that for the end of their repair.
add_test(NAME faults_states_seed_5295 COMMAND fault_sim states 5295)
set_tests_properties(faults faults_states faults_v2 faults_mixed PROPERTIES TIMEOUT 600)
