# The self-contained library needs nothing but what every such system has.
execute_process(COMMAND "${OBJDUMP}" -p "${LIBRARY}" OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "(NEEDED|DLL Name:) +[^\n]+" needed "${output}")
list(TRANSFORM needed REPLACE ".* " "")
list(TRANSFORM needed TOLOWER)

set(foreign ${needed})
list(FILTER foreign EXCLUDE REGEX "^(libc|libm|libpthread|ld-linux[-a-z0-9]*)\\.so\\.[0-9]+$")
list(FILTER foreign EXCLUDE REGEX "^(advapi32|iphlpapi|kernel32|msvcrt|mswsock|winmm|ws2_32)\\.dll$")
if(NOT needed OR foreign OR output MATCHES "RUNPATH|RPATH")
  message(FATAL_ERROR "${LIBRARY} has a search path, or also needs: ${foreign}")
endif()
message(STATUS "It needs ${needed}")
