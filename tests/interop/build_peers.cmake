# Builds the Rust peer with and without hot-join, and copies both programs to OUTPUT_DIR.
# Takes TARGET_DIR, OUTPUT_DIR and SUFFIX, the ending of a program's name.
cmake_minimum_required(VERSION 3.21)

file(REMOVE_RECURSE "${OUTPUT_DIR}")

# It downloads crates, and takes most of a minute to compile them.
if(NOT DEFINED ENV{ROLLBACK_REQUIRE_INTEROP})
  message("Skipping the interop tests: ROLLBACK_REQUIRE_INTEROP is not set.")
  return()
endif()

find_program(cargo cargo)
if(cargo)
  execute_process(COMMAND "${cargo}" --version OUTPUT_VARIABLE banner ERROR_QUIET)
  string(REGEX MATCH "[0-9]+\\.[0-9]+" version "${banner}")
endif()
if(NOT version OR version VERSION_LESS 1.86)
  message(FATAL_ERROR "ROLLBACK_REQUIRE_INTEROP is set, and cargo 1.86 or later was not found.")
endif()

# Both builds write the same file, and other build trees use the folder too.
file(LOCK "${TARGET_DIR}" DIRECTORY)
file(MAKE_DIRECTORY "${OUTPUT_DIR}")
function(build_peer name)
  execute_process(COMMAND "${cargo}" build --locked --quiet --target-dir "${TARGET_DIR}" ${ARGN}
    WORKING_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}/peer" COMMAND_ERROR_IS_FATAL ANY)
  file(COPY_FILE "${TARGET_DIR}/debug/fortress_peer${SUFFIX}" "${OUTPUT_DIR}/${name}${SUFFIX}")
endfunction()
build_peer(plain)
build_peer(hot_join --features hot-join)
