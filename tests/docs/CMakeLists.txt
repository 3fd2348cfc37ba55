foreach(check links readme_code named_codes named_tests)
  add_test(NAME ${check} COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/${check}.cmake")
endforeach()

if(NOT TARGET rollback::rollback OR CMAKE_CROSSCOMPILING)
  return()
endif()

rollback_add_test(protocol_page native_protocol_test.cpp protocol_test.cpp)

file(GLOB pages "${PROJECT_SOURCE_DIR}/docs/*.md")
add_custom_command(OUTPUT snippets.cpp snippets.c tutorial.cpp
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DOUTPUT_DIR=${CMAKE_CURRENT_BINARY_DIR}"
    "-DHAS_ENET=$<TARGET_EXISTS:rollback::enet>" "-DHAS_GNS=$<TARGET_EXISTS:rollback::gns>"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/extract_code.cmake"
  DEPENDS extract_code.cmake ${pages})
add_custom_target(manual_code DEPENDS snippets.cpp snippets.c tutorial.cpp)

# Fragments leave their results unused, and reuse names, so they get no warnings.
enable_language(C)
add_library(manual_snippets OBJECT snippets.cpp snippets.c)
rollback_use_internals(manual_snippets)
target_link_libraries(manual_snippets PRIVATE rollback::core)
if(NOT MSVC)
  target_compile_options(manual_snippets PRIVATE
    $<IF:$<COMPILE_LANGUAGE:C>,-Werror=implicit-function-declaration,-w>)
endif()
if(TARGET rollback::enet)
  find_package(RollbackEnet)
  target_link_libraries(manual_snippets PRIVATE RollbackEnet::RollbackEnet)
endif()
if(TARGET rollback::gns)
  find_package(RollbackGns)
  target_link_libraries(manual_snippets PRIVATE RollbackGns::RollbackGns)
endif()

rollback_add_program(tutorial tutorial.cpp)
target_link_libraries(tutorial PRIVATE rollback::rollback rollback::relay)
add_test(NAME tutorial COMMAND tutorial)
set_tests_properties(tutorial PROPERTIES PASS_REGULAR_EXPRESSION "finished: ")

foreach(target manual_snippets tutorial)
  add_dependencies(${target} manual_code)
  rollback_optimise_lightly(${target})
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()
