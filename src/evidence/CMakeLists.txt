rollback_add_library(evidence
  checkpoint.cpp
  findings.cpp
  input_chains.cpp
  recorded_parts.cpp
  resimulation.cpp
  terms.cpp
  verify.cpp
  witness.cpp
  witness_checks.cpp)
target_link_libraries(rollback_evidence
  PUBLIC rollback::core rollback::envelope
  PRIVATE RollbackSodium::RollbackSodium)
