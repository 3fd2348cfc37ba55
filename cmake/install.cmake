# The installed package, and `cpack`, which puts the same files in an archive.
include(CMakePackageConfigHelpers)
include("${CMAKE_CURRENT_LIST_DIR}/pkg-config.cmake")

get_property(libraries GLOBAL PROPERTY ROLLBACK_LIBRARIES)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/rollback")

# Shared libraries are found from the file that needs them, wherever the package is put.
if(APPLE)
  set(origin "@loader_path")
else()
  set(origin "$ORIGIN")
endif()

foreach(library IN LISTS libraries)
  set_target_properties(${library} PROPERTIES INSTALL_RPATH "${origin}")
  rollback_install_pc(${library})
endforeach()
add_custom_target(rollback_package_contents)
add_dependencies(rollback_package_contents ${libraries})
install(TARGETS ${libraries} EXPORT rollback-targets)
install(DIRECTORY include/rollback TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(TARGET rollback_tool)
  file(RELATIVE_PATH to_libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(rollback_tool PROPERTIES INSTALL_RPATH "${origin}/${to_libraries}")
  install(TARGETS rollback_tool)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    install(FILES tools/relay/rollback-relay@.service DESTINATION "${CMAKE_INSTALL_DATADIR}/rollback")
  endif()
  add_dependencies(rollback_package_contents rollback_tool)
endif()

install(EXPORT rollback-targets NAMESPACE rollback:: DESTINATION "${package_dir}")
configure_package_config_file(cmake/rollback-config.cmake.in rollback-config.cmake
  INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(rollback-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/rollback-config.cmake"
  "${PROJECT_BINARY_DIR}/rollback-config-version.cmake"
  DESTINATION "${package_dir}")
install(DIRECTORY cmake/modules DESTINATION "${package_dir}")

# A game that includes this project may have a CPack setup of its own.
if(PROJECT_IS_TOP_LEVEL)
  if(WIN32)
    set(CPACK_GENERATOR ZIP)
  else()
    set(CPACK_GENERATOR TGZ)
  endif()
  set(CPACK_PACKAGE_FILE_NAME
    "rollback-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
