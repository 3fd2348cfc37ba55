# rollback_c_stubs(<variable> <part> <message>) writes a source in which every function of
# <rollback/c/<part>.h> fails with the message, so that one binding loads every build.
function(rollback_c_stubs variable part message)
  set(header "${PROJECT_SOURCE_DIR}/include/rollback/c/${part}.h")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
  file(READ "${header}" text)
  string(REGEX MATCHALL "(rollback_result|void) ROLLBACK_CALL[ \r\n]+rollback_[^;]*" declared "${text}")
  set(source "#include \"src/c/missing.hpp\"\n#include <rollback/c/${part}.h>\n// NOLINTBEGIN\n")
  foreach(function IN LISTS declared)
    set(body "return rollback::c::fail_missing(\"${message}\");")
    if(function MATCHES "^void")
      set(body "")  # No handle was made, so there is none to destroy.
    elseif(function MATCHES "\\*\\* ([a-z_]+)\\)$")
      string(PREPEND body "if (${CMAKE_MATCH_1} != nullptr) { *${CMAKE_MATCH_1} = nullptr; } ")
    endif()
    string(REGEX REPLACE "([(,])" "\\1[[maybe_unused]] " function "${function}")
    string(APPEND source "${function} { ${body} }\n")
  endforeach()
  set(file "${CMAKE_CURRENT_BINARY_DIR}/no_${part}.cpp")
  file(CONFIGURE OUTPUT "${file}" CONTENT "${source}// NOLINTEND\n")
  # In an object of its own, the tests can replace it with the real functions.
  set_source_files_properties("${file}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
  set(${variable} "${file}" PARENT_SCOPE)
endfunction()
