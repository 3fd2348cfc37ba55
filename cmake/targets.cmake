# How every target of the project is declared.

# The language level and warnings, for all of our own code.
function(rollback_set_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    UNITY_BUILD ${ROLLBACK_UNITY_BUILD}
    UNITY_BUILD_BATCH_SIZE 0
    COMPILE_WARNING_AS_ERROR ${ROLLBACK_WARNINGS_AS_ERRORS})
  target_compile_definitions(${target} PRIVATE
    $<$<OR:$<CONFIG:Debug>,$<BOOL:${ROLLBACK_ASSERTIONS}>,$<BOOL:${ROLLBACK_BUILD_FUZZ}>>:ROLLBACK_ASSERTIONS>)
  # Windows looks for a DLL beside the program, so a game's own choice of folder stands.
  if(PROJECT_IS_TOP_LEVEL)
    # For the scripts, the expression keeps Visual Studio from adding a folder for each configuration.
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
  elseif(NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY)
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  endif()
  if(MSVC)
    target_compile_options(${target} PRIVATE /W4 /permissive- /utf-8 /bigobj)
    # The standard C functions that MSVC would have us replace with its own.
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
  else()
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wold-style-cast
      -Wnon-virtual-dtor -Woverloaded-virtual -Wimplicit-fallthrough -Wformat=2)
  endif()
  # GCC takes the sources of a unity build for headers, and so warns of their unnamed namespaces.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  if(MINGW)
    target_compile_options(${target} PRIVATE -Wa,-mbig-obj)
  endif()
  if(WIN32)
    target_compile_definitions(${target} PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00)
  endif()
endfunction()

# Lets a target include private headers, by their path from the root.
function(rollback_use_internals target)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
endfunction()

# Makes rollback_<name> known as rollback::<name>, here and in the installed package.
function(rollback_export name)
  add_library(rollback::${name} ALIAS rollback_${name})
  set_target_properties(rollback_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY ROLLBACK_LIBRARIES rollback_${name})
endfunction()

# rollback_add_library(<name> <sources>...) declares the public library rollback::<name>.
function(rollback_add_library name)
  set(target rollback_${name})
  add_library(${target} ${ARGN})
  rollback_set_options(${target})
  rollback_use_internals(${target})
  rollback_optimise_for_tests(${target} -O2)
  target_include_directories(${target} PUBLIC
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  set_target_properties(${target} PROPERTIES
    VISIBILITY_INLINES_HIDDEN ON
    WINDOWS_EXPORT_ALL_SYMBOLS ON
    VERSION ${PROJECT_VERSION})
  # WebAssembly has no shared libraries, and such code is larger there.
  if(NOT EMSCRIPTEN)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
  # Or position-independent code would keep GCC from inlining our functions into each other.
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-semantic-interposition>)
  if(NOT ROLLBACK_UNITY_BUILD)
    # Or each source would spend most of its time on these.
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <chrono> <filesystem> <memory>
      <optional> <span> <string> <variant> <vector>)
  endif()
  if(ROLLBACK_NO_EXCEPTIONS AND MSVC)
    target_compile_options(${target} PRIVATE /EHs-c- /GR-)
  elseif(ROLLBACK_NO_EXCEPTIONS)
    target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti)
  endif()
  rollback_export(${name})
endfunction()

# The scripts' build, for the demo and the tests, has assertions. It is not the one to ship, and
# most of its time goes into the optimiser.
function(rollback_optimise_for_tests target level)
  if(PROJECT_IS_TOP_LEVEL AND ROLLBACK_ASSERTIONS AND NOT MSVC)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${level}>)
  endif()
endfunction()

# For code that does too little of the work to earn back the optimiser's time. Under the sanitizers,
# that is two thirds of the compiler's.
function(rollback_optimise_lightly target)
  rollback_optimise_for_tests(${target} -O1)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Sanitize>:-O0>)
endfunction()

# rollback_add_program(<target> <sources>...) declares an executable in <build>/bin. It is compiled
# as one unit, since most of the time goes into headers that its sources share.
function(rollback_add_program target)
  add_executable(${target} ${ARGN})
  rollback_set_options(${target})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
endfunction()

# Reports that `what` cannot be built without `dependency`.
function(rollback_leave_out what dependency)
  if(ROLLBACK_REQUIRE_ALL)
    message(SEND_ERROR "Missing: ${dependency}. ${what} needs it.")
  else()
    message(STATUS "${what} is left out: ${dependency} was not found")
  endif()
endfunction()
