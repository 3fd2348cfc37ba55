include(self_contained.cmake)
include(stubs.cmake)

set(sources
  basics.cpp
  boundary.cpp
  callback_socket.cpp
  callbacks.cpp
  channel.cpp
  config.cpp
  constants.cpp
  description.cpp
  diagnosis.cpp
  effects.cpp
  envelope.cpp
  evidence.cpp
  incident.cpp
  memory.cpp
  network.cpp
  relay.cpp
  relay_server.cpp
  room.cpp
  session.cpp
  session_kinds.cpp
  socket.cpp
  stats.cpp
  wrapper.cpp)
set(parts rollback_evidence rollback_relay rollback_envelope rollback_memory rollback_core)
if(TARGET rollback::udp)
  list(APPEND sources lan.cpp stream.cpp udp.cpp)
  list(PREPEND parts rollback_lan rollback_udp)
else()
  rollback_c_stubs(no_lan lan "this build of rollback has no LAN play, because it was made without asio")
  rollback_c_stubs(no_stream stream "this build of rollback has no TCP, because it was made without asio")
  list(APPEND sources no_udp.cpp "${no_lan}" "${no_stream}")
endif()

# Each of these has a dependency of its own, so it is in the C library only on request.
set(transports enet gns ice quic)
set_property(GLOBAL PROPERTY ROLLBACK_OPTIONAL_C_TRANSPORTS ${transports})
foreach(name IN LISTS ROLLBACK_C_TRANSPORTS)
  if(NOT name IN_LIST transports)
    message(FATAL_ERROR "ROLLBACK_C_TRANSPORTS has ${name}, and takes only: ${transports}")
  elseif(NOT TARGET rollback::${name})
    message(FATAL_ERROR "ROLLBACK_C_TRANSPORTS has ${name}, whose dependency was not found")
  endif()
endforeach()
foreach(name IN LISTS transports)
  if(name IN_LIST ROLLBACK_C_TRANSPORTS)
    list(APPEND sources ${name}.cpp)
    list(PREPEND parts rollback_${name})
  else()
    rollback_c_stubs(stubs ${name}
      "this build of rollback lacks that transport: build it with ${name} in ROLLBACK_C_TRANSPORTS")
    list(APPEND sources "${stubs}")
  endif()
endforeach()
if(NOT TARGET rollback::zstd)
  list(APPEND sources no_zstd.cpp)
endif()
list(APPEND sources replay.cpp)  # Last in the unit, as it includes <windows.h>.

# The sources are compiled once, by the target `compiled`.
if(BUILD_SHARED_LIBS)
  # The C++ libraries are shared too, so this one takes their objects and what those link.
  set(compiled rollback_c_shared)
  rollback_add_library(c_shared SHARED ${sources})
  foreach(part IN LISTS parts)
    target_sources(rollback_c_shared PRIVATE $<TARGET_OBJECTS:${part}>)
  endforeach()
  add_dependencies(rollback_c_shared ${parts})
  find_package(RollbackSodium REQUIRED)
  find_package(RollbackXxhash REQUIRED)
  target_link_libraries(rollback_c_shared
    PRIVATE RollbackSodium::RollbackSodium RollbackXxhash::RollbackXxhash)
  foreach(name IN LISTS ROLLBACK_C_TRANSPORTS)
    get_target_property(links rollback_${name} LINK_LIBRARIES)
    string(REGEX MATCHALL "::Rollback[A-Za-z0-9]+" packages "${links}")
    list(TRANSFORM packages REPLACE "::" "")
    foreach(package IN LISTS packages)
      find_package(${package} REQUIRED)
      target_link_libraries(rollback_c_shared PRIVATE ${package}::${package})
    endforeach()
  endforeach()
  if(WIN32)
    target_link_libraries(rollback_c_shared PRIVATE winmm ws2_32 mswsock iphlpapi)
  else()
    target_link_options(rollback_c_shared PRIVATE -pthread)
  endif()

  add_library(rollback_c INTERFACE)
  target_link_libraries(rollback_c INTERFACE rollback::c_shared)
  rollback_export(c)
else()
  set(compiled rollback_c)
  rollback_add_library(c STATIC ${sources})
  target_link_libraries(rollback_c PRIVATE ${parts})
  # On Windows, the DLL's import library has taken the plain name.
  set_target_properties(rollback_c PROPERTIES OUTPUT_NAME rollback_c_static)

  set(kind SHARED)
  if(EMSCRIPTEN)
    set(kind STATIC)  # CMake makes no shared libraries there.
  endif()
  rollback_add_library(c_shared ${kind} $<TARGET_OBJECTS:rollback_c>)
  add_dependencies(rollback_c_shared rollback_c)
  target_link_libraries(rollback_c_shared PRIVATE ${parts})
endif()

# The shared library takes the compression in. A user of the static one links it only if needed.
if(TARGET rollback::zstd)
  target_sources(rollback_zstd PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}/zstd.cpp")
  set_target_properties(rollback_zstd PROPERTIES CXX_VISIBILITY_PRESET default)
  target_sources(rollback_c_shared PRIVATE $<TARGET_OBJECTS:rollback_zstd>)
  add_dependencies(rollback_c_shared rollback_zstd)
  find_package(RollbackZstd REQUIRED)
  target_link_libraries(rollback_c_shared PRIVATE RollbackZstd::RollbackZstd)
endif()

math(EXPR version
  "${PROJECT_VERSION_MAJOR} * 10000 + ${PROJECT_VERSION_MINOR} * 100 + ${PROJECT_VERSION_PATCH}")
target_compile_definitions(${compiled} PRIVATE ROLLBACK_PROJECT_VERSION=${version})
set_target_properties(${compiled} PROPERTIES CXX_VISIBILITY_PRESET default)
# A user of the header needs no C++20.
set_target_properties(${compiled} rollback_c_shared PROPERTIES INTERFACE_COMPILE_FEATURES "")
set_target_properties(rollback_c_shared PROPERTIES
  OUTPUT_NAME rollback_c
  LINKER_LANGUAGE CXX
  SOVERSION 1  # The C API only grows.
  WINDOWS_EXPORT_ALL_SYMBOLS OFF)

# The linker is told what to export, so the objects need no dllexport and suit both libraries.
function(rollback_export_only_c target)
  set(exports "${CMAKE_CURRENT_BINARY_DIR}/exports")
  if(WIN32)
    file(GLOB headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/rollback/c/*.h")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
    set(names "")
    foreach(header IN LISTS headers)
      file(READ "${header}" text)
      string(REGEX MATCHALL "ROLLBACK_CALL[ \r\n]+rollback_[a-z0-9_]+" declared "${text}")
      list(TRANSFORM declared REPLACE "ROLLBACK_CALL[ \r\n]+" "")
      list(APPEND names ${declared})
    endforeach()
    list(JOIN names "\n" names)
    file(CONFIGURE OUTPUT "${exports}.def" CONTENT "EXPORTS\n${names}\n")
    target_sources(${target} PRIVATE "${exports}.def")
    set_target_properties(${target} PROPERTIES PREFIX "")
  elseif(APPLE)
    target_link_options(${target} PRIVATE "LINKER:-exported_symbol,_rollback_*")
  else()
    file(CONFIGURE OUTPUT "${exports}.map" CONTENT "{ global: rollback_*; local: *; };\n")
    target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}.map")
  endif()
endfunction()
rollback_export_only_c(rollback_c_shared)

rollback_add_self_contained_c()
