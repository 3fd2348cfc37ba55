# Writes and installs a pkg-config file for each library, from what its CMake target links.

# The pkg-config names of our dependencies, or the linker flag of one that has no such file.
set(pc_RollbackEnet libenet)
set(pc_RollbackNgtcp2 libngtcp2_crypto_gnutls libngtcp2 gnutls)
set(pc_RollbackGns -lGameNetworkingSockets)
set(pc_RollbackNice nice gio-2.0)
set(pc_RollbackSodium libsodium)
set(pc_RollbackXxhash libxxhash)
set(pc_RollbackZstd libzstd)

function(rollback_pc_name variable name)
  string(REPLACE "_" "-" name "rollback-${name}")
  string(REPLACE "rollback-rollback" "rollback" name "${name}")
  set(${variable} "${name}" PARENT_SCOPE)
endfunction()

function(rollback_install_pc target)
  get_target_property(type ${target} TYPE)
  get_target_property(name ${target} EXPORT_NAME)
  rollback_pc_name(module ${name})
  set(requires "")
  set(libs "")
  if(NOT type STREQUAL "INTERFACE_LIBRARY")
    set(libs "-L\${libdir}" "-l$<TARGET_LINKER_FILE_BASE_NAME:${target}>")
  endif()

  # A static library lists its private dependencies here too, and a shared one does not.
  get_property(links TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  get_property(options TARGET ${target} PROPERTY INTERFACE_LINK_OPTIONS)
  foreach(link IN LISTS links)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" link "${link}")
    if(link MATCHES "^\\$<BUILD_INTERFACE:")
      continue()
    elseif(link MATCHES "^rollback(::|_)(.+)")
      rollback_pc_name(other ${CMAKE_MATCH_2})
      list(APPEND requires "${other} = ${PROJECT_VERSION}")
    elseif(link MATCHES "^[a-z0-9_+]+$")
      list(APPEND libs "-l${link}")
    else()
      string(REGEX REPLACE "::.*" "" package "${link}")
      if(NOT DEFINED pc_${package})
        message(FATAL_ERROR "${target} links ${link}: give its name in cmake/pkg-config.cmake")
      endif()
      if(pc_${package} MATCHES "^-l")
        list(APPEND libs ${pc_${package}})
      else()
        list(APPEND requires ${pc_${package}})
      endif()
    endif()
  endforeach()
  if(target STREQUAL "rollback_core" AND type STREQUAL "STATIC_LIBRARY")
    # For the C API: a C compiler does not link these, and they must come after all of ours.
    set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
    list(FILTER runtime INCLUDE REGEX "^((std)?c\\+\\+|m)$")
    list(TRANSFORM runtime PREPEND -l)
    list(APPEND options ${runtime})
  endif()
  list(JOIN requires ", " requires)
  string(JOIN " " libs ${libs} ${options})

  # Paths start from the file itself, so that the package can be moved.
  set(here "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
  file(RELATIVE_PATH to_headers "${here}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  set(file "${PROJECT_BINARY_DIR}/pkgconfig/$<CONFIG>/${module}.pc")
  file(GENERATE OUTPUT "${file}" CONTENT "\
libdir=\${pcfiledir}/..
includedir=\${pcfiledir}/${to_headers}

Name: ${module}
Description: ${PROJECT_DESCRIPTION} (rollback::${name})
Version: ${PROJECT_VERSION}
Requires: ${requires}
Cflags: -I\${includedir}
Libs: ${libs}
")
  install(FILES "${file}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()
