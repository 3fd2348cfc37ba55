rollback_add_library(memory heap.cpp page_versions.cpp tracked_memory.cpp)
target_link_libraries(rollback_memory PUBLIC rollback::core)
if(WIN32)
  target_sources(rollback_memory PRIVATE mapping_windows.cpp windows_watch.cpp)
  # Keeps the macros of windows.h away from the other sources.
  set_source_files_properties(mapping_windows.cpp windows_watch.cpp
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
  target_sources(rollback_memory PRIVATE mapping_posix.cpp)
endif()
if(CMAKE_SYSTEM_NAME MATCHES "Linux|Android")
  target_sources(rollback_memory PRIVATE mprotect_watch.cpp userfaultfd_watch.cpp)
endif()
