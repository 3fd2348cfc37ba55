set(sources
  basics.cpp
  boundary.cpp
  callbacks.cpp
  channel.cpp
  config.cpp
  constants.cpp
  envelope.cpp
  memory.cpp
  network.cpp
  room.cpp
  session.cpp
  session_kinds.cpp
  socket.cpp)
set(parts rollback_relay rollback_envelope rollback_memory rollback_core)
if(TARGET rollback::udp)
  list(APPEND sources udp.cpp)
  list(PREPEND parts rollback_udp)
else()
  list(APPEND sources no_udp.cpp)
endif()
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
  if(WIN32)
    target_link_libraries(rollback_c_shared PRIVATE winmm ws2_32 mswsock)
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

  rollback_add_library(c_shared SHARED $<TARGET_OBJECTS:rollback_c>)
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
  target_sources(rollback_c_shared PRIVATE "${exports}.def")
  set_target_properties(rollback_c_shared PROPERTIES PREFIX "")
elseif(APPLE)
  target_link_options(rollback_c_shared PRIVATE "LINKER:-exported_symbol,_rollback_*")
else()
  file(CONFIGURE OUTPUT "${exports}.map" CONTENT "{ global: rollback_*; local: *; };\n")
  target_link_options(rollback_c_shared PRIVATE "LINKER:--version-script=${exports}.map")
endif()
