# The tests that are written in C.

# zeros_test.c calls every function with nothing but zeros and nulls, which it must refuse.
set(accept_zeros "check_api_level|set_allocator")
file(GLOB headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/rollback/c/*.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(calls "")
foreach(header IN LISTS headers)
  file(READ "${header}" text)
  string(REGEX MATCHALL "(rollback_result|void) ROLLBACK_CALL[ \r\n]+rollback_[^;]*" declared "${text}")
  foreach(function IN LISTS declared)
    string(REGEX MATCH "(rollback_[a-z0-9_]+)\\((.*)\\)" call "${function}")
    set(name "${CMAKE_MATCH_1}")
    string(REGEX REPLACE "[^,]+" "0" zeros "${CMAKE_MATCH_2}")
    if(function MATCHES "^void" OR name MATCHES "${accept_zeros}")
      string(APPEND calls "  ${name}(${zeros});\n")
    else()
      string(APPEND calls "  CHECK(${name}(${zeros}) < 0);\n")
    endif()
  endforeach()
endforeach()
file(CONFIGURE OUTPUT zeros_test.c CONTENT "#include \"support.h\"\nvoid test_zeros(void) {\n${calls}}\n")

function(rollback_set_c_options target)
  target_include_directories(${target} PRIVATE . "${PROJECT_SOURCE_DIR}/include")
  target_compile_definitions(${target} PRIVATE $<$<TARGET_EXISTS:rollback::udp>:ROLLBACK_HAS_UDP>)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 99
    C_EXTENSIONS OFF
    COMPILE_WARNING_AS_ERROR ${ROLLBACK_WARNINGS_AS_ERRORS})
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE -O0 -Wall -Wextra -Wpedantic -Wconversion -Wshadow)
  endif()
endfunction()

add_library(c99_cases OBJECT
  basics_test.c
  diagnosis_test.c
  effects_test.c
  evidence_test.c
  lan_test.c
  main.c
  records_test.c
  relay_test.c
  rooms_test.c
  support.c
  tcp_and_udp_test.c
  wrappers_test.c
  "${CMAKE_CURRENT_BINARY_DIR}/zeros_test.c")
rollback_set_c_options(c99_cases)
get_property(transports GLOBAL PROPERTY ROLLBACK_OPTIONAL_C_TRANSPORTS)
list(TRANSFORM transports APPEND _test.c OUTPUT_VARIABLE transport_cases)

# It runs in `folder`, where it writes its files. On Windows its DLL must be there.
function(rollback_add_c99_test name library folder)
  add_executable(${name}_tests $<TARGET_OBJECTS:c99_cases> ${transport_cases})
  rollback_set_c_options(${name}_tests)
  target_link_libraries(${name}_tests PRIVATE ${library})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${folder}>")
  add_test(NAME ${name} COMMAND ${name}_tests WORKING_DIRECTORY "${folder}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endfunction()

if(ROLLBACK_C_SELF_CONTAINED)
  rollback_add_c99_test(self_contained rollback_c_self_contained "${PROJECT_BINARY_DIR}/self-contained")
endif()
rollback_add_c99_test(c99 rollback::c "${PROJECT_BINARY_DIR}/bin")
set_target_properties(c99_tests PROPERTIES LINKER_LANGUAGE CXX)

# The transports that the static library was built without are tested too: their objects take the
# place of its stubs.
set(added "")
foreach(name IN LISTS transports)
  if(NOT name IN_LIST ROLLBACK_C_TRANSPORTS)
    if(BUILD_SHARED_LIBS OR NOT TARGET rollback::${name})
      continue()
    endif()
    list(APPEND added "${PROJECT_SOURCE_DIR}/src/c/${name}.cpp")
    target_link_libraries(c99_tests PRIVATE rollback::${name})
  endif()
  string(TOUPPER ${name} upper)
  target_compile_definitions(c99_tests PRIVATE ROLLBACK_HAS_${upper})
endforeach()
if(added)
  add_library(c_transports OBJECT ${added})
  rollback_set_options(c_transports)
  rollback_use_internals(c_transports)
  if(ROLLBACK_NO_EXCEPTIONS AND NOT MSVC)
    target_compile_options(c_transports PRIVATE -fno-exceptions -fno-rtti)
  endif()
  rollback_compile_quickly(c_transports)
  target_link_libraries(c_transports PRIVATE rollback::core)
  target_sources(c99_tests PRIVATE $<TARGET_OBJECTS:c_transports>)
endif()
if(TARGET rollback::enet)
  find_package(RollbackEnet REQUIRED)
  target_link_libraries(c99_tests PRIVATE RollbackEnet::RollbackEnet)
endif()
if(TARGET rollback::gns)
  find_package(RollbackGns REQUIRED)
  target_link_libraries(c99_tests PRIVATE RollbackGns::RollbackGns)
endif()
