rollback_add_test(c_api boundary_test.cpp memory_test.cpp protocols_test.cpp sessions_test.cpp sockets_test.cpp
  states_test.cpp)
if(TARGET rollback::udp)
  target_sources(c_api_tests PRIVATE udp_test.cpp)
else()
  target_sources(c_api_tests PRIVATE no_udp_test.cpp)
endif()
find_package(Threads REQUIRED)
# Some of these tests run the relay's server from C++.
target_link_libraries(c_api_tests PRIVATE rollback::c rollback::relay Threads::Threads)
if(TARGET rollback::zstd)
  target_link_libraries(c_api_tests PRIVATE rollback::zstd)
  target_compile_definitions(c_api_tests PRIVATE ROLLBACK_HAS_ZSTD)
endif()

enable_language(C)
add_subdirectory(c99)

add_library(c_header OBJECT header.c)
target_include_directories(c_header PRIVATE "${PROJECT_SOURCE_DIR}/include")
set_target_properties(c_header PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF UNITY_BUILD OFF)
if(NOT MSVC)
  target_compile_options(c_header PRIVATE -pedantic-errors -Wall -Wextra -Wstrict-prototypes -Werror
    $<$<EQUAL:${CMAKE_SIZEOF_VOID_P},8>:-Wpadded>)
endif()

if(CMAKE_NM AND NOT MSVC)
  add_test(NAME c_exports COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}"
    "-DNM=${CMAKE_NM}" "-DOBJDUMP=${CMAKE_OBJDUMP}" "-DLIBRARY=$<TARGET_FILE:rollback_c_shared>"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/exports.cmake")
endif()

if(ROLLBACK_C_SELF_CONTAINED)
  foreach(check exports imports)
    add_test(NAME self_contained_${check} COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}"
      "-DNM=${CMAKE_NM}" "-DOBJDUMP=${CMAKE_OBJDUMP}" "-DLIBRARY=$<TARGET_FILE:rollback_c_self_contained>"
      -P "${CMAKE_CURRENT_SOURCE_DIR}/${check}.cmake")
  endforeach()
  # The plain shared library needs libsodium, which shows that this check can fail.
  if(NOT WIN32 AND NOT RollbackSodium_LIBRARY MATCHES "\\.a$")
    add_test(NAME shared_imports COMMAND "${CMAKE_COMMAND}" "-DOBJDUMP=${CMAKE_OBJDUMP}"
      "-DLIBRARY=$<TARGET_FILE:rollback_c_shared>" -P "${CMAKE_CURRENT_SOURCE_DIR}/imports.cmake")
    set_tests_properties(shared_imports PROPERTIES PASS_REGULAR_EXPRESSION "libsodium")
  endif()
endif()

if(WIN32 AND TARGET rollback::udp)
  add_executable(dll_loading dll_loading.c)
  add_dependencies(dll_loading rollback_c_shared)
  target_include_directories(dll_loading PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(dll_loading PRIVATE ws2_32)
  set_target_properties(dll_loading PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
  add_test(NAME dll_loading COMMAND dll_loading)
endif()

if(TARGET c_match)
  add_test(NAME c_example COMMAND c_match)
  set_tests_properties(c_example PROPERTIES TIMEOUT 120)
endif()

# Python cannot load a library that was built with a sanitizer, or for another system.
find_package(Python3 QUIET COMPONENTS Interpreter)
if(Python3_FOUND AND TARGET rollback::udp AND NOT CMAKE_CROSSCOMPILING
    AND NOT CMAKE_CXX_FLAGS MATCHES "fsanitize")
  add_test(NAME python_example COMMAND Python3::Interpreter
    "${PROJECT_SOURCE_DIR}/examples/python/match.py" "$<TARGET_FILE:rollback_c_shared>")
  set_tests_properties(python_example PROPERTIES TIMEOUT 120)
endif()
