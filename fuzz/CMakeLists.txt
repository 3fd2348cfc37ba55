find_package(RollbackUtfcpp)
if(NOT TARGET rollback::envelope OR NOT RollbackUtfcpp_FOUND)
  rollback_leave_out("Fuzzing" "libsodium or utfcpp")
  return()
endif()

# Any compiler builds the targets, so that the tests can replay the corpus. Whoever links them
# supplies tests/support/allocations.cpp.
file(GLOB sources CONFIGURE_DEPENDS support/*.cpp targets/*.cpp)
# The command's trace parser needs only the core and utfcpp, so it is here without the command.
add_library(rollback_fuzz_targets STATIC ${sources} ../tools/sim/trace.cpp ../tools/text_input.cpp)
rollback_set_options(rollback_fuzz_targets)
if(NOT MSVC)
  # A release build only replays the corpus.
  target_compile_options(rollback_fuzz_targets PRIVATE $<$<CONFIG:Release>:-O1>)
endif()
target_include_directories(rollback_fuzz_targets PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(rollback_fuzz_targets
  PUBLIC rollback::core
  PRIVATE rollback::evidence rollback::relay RollbackSodium::RollbackSodium
    RollbackUtfcpp::RollbackUtfcpp)
if(TARGET rollback::lan)
  target_link_libraries(rollback_fuzz_targets PRIVATE rollback::lan)
else()
  target_sources(rollback_fuzz_targets PRIVATE ../sockets/lan/beacon.cpp ../sockets/lan/room_list.cpp)
endif()
if(TARGET rollback::zstd)
  target_link_libraries(rollback_fuzz_targets PRIVATE rollback::zstd)
  target_compile_definitions(rollback_fuzz_targets PRIVATE ROLLBACK_HAS_ZSTD)
endif()

if(NOT ROLLBACK_BUILD_FUZZ)
  return()
endif()
# The sanitizer's runtime is what lets programs without libFuzzer link the instrumented libraries.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  message(FATAL_ERROR "ROLLBACK_BUILD_FUZZ needs Clang and a sanitizer: use the sanitize preset")
endif()

get_property(libraries GLOBAL PROPERTY ROLLBACK_LIBRARIES)
foreach(library IN LISTS libraries ITEMS rollback_fuzz_targets)
  get_target_property(type ${library} TYPE)
  if(NOT type STREQUAL "INTERFACE_LIBRARY")
    target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
    if(NOT ROLLBACK_FUZZ_TRACE_CMP)
      target_compile_options(${library} PRIVATE -fno-sanitize-coverage=trace-cmp)
    endif()
  endif()
endforeach()

rollback_add_program(rollback_fuzz main.cpp ../tests/support/allocations.cpp)
target_link_libraries(rollback_fuzz PRIVATE rollback_fuzz_targets)
target_link_options(rollback_fuzz PRIVATE -fsanitize=fuzzer)
