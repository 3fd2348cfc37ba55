# rollback_find_library(<package> HEADER <file> [NAMES <library>...]) is the body of a find module.
# It defines the target <package>::<package>. Debian, Homebrew and vcpkg ship different package
# files for our dependencies, or none, but all of them ship the header and the library.
include(FindPackageHandleStandardArgs)

# vcpkg keeps a second copy of each library in debug/ below this folder. Under a multi-config
# generator it has every search look there first, so each configuration needs a search of its own.
set(_rollback_vcpkg "")
if(VCPKG_INSTALLED_DIR AND VCPKG_TARGET_TRIPLET)
  get_filename_component(_rollback_vcpkg "${VCPKG_INSTALLED_DIR}/${VCPKG_TARGET_TRIPLET}" ABSOLUTE)
endif()

# Sets <package>_LIBRARY, unless the user has. If that is vcpkg's, sets <package>_LIBRARY_DEBUG too.
function(_rollback_find_configurations package)
  if(_rollback_vcpkg)
    set(only_there NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    find_library(${package}_LIBRARY NAMES ${ARGN} PATHS "${_rollback_vcpkg}/lib" ${only_there})
    get_filename_component(folder "${${package}_LIBRARY}" DIRECTORY)
    if(folder STREQUAL "${_rollback_vcpkg}/lib")
      find_library(${package}_LIBRARY_DEBUG NAMES ${ARGN} PATHS "${_rollback_vcpkg}/debug/lib"
        ${only_there})
      mark_as_advanced(${package}_LIBRARY_DEBUG)
    endif()
  endif()
  find_library(${package}_LIBRARY NAMES ${ARGN})
endfunction()

# Makes `target` link what _rollback_find_configurations has found for `package`.
function(_rollback_link_found target package)
  if(${package}_LIBRARY_DEBUG)
    target_link_libraries(${target} INTERFACE
      debug "${${package}_LIBRARY_DEBUG}" optimized "${${package}_LIBRARY}")
  else()
    target_link_libraries(${target} INTERFACE "${${package}_LIBRARY}")
  endif()
endfunction()

macro(rollback_find_library package)
  cmake_parse_arguments(_rollback "" "HEADER" "NAMES" ${ARGN})
  find_path(${package}_INCLUDE_DIR ${_rollback_HEADER})
  set(_rollback_required ${package}_INCLUDE_DIR)
  if(_rollback_NAMES)
    _rollback_find_configurations(${package} ${_rollback_NAMES})
    list(PREPEND _rollback_required ${package}_LIBRARY)
  endif()
  mark_as_advanced(${_rollback_required})
  find_package_handle_standard_args(${package} REQUIRED_VARS ${_rollback_required})
  if(${package}_FOUND AND NOT TARGET ${package}::${package})
    add_library(${package}::${package} INTERFACE IMPORTED)
    target_include_directories(${package}::${package} INTERFACE "${${package}_INCLUDE_DIR}")
    if(_rollback_NAMES)
      _rollback_link_found(${package}::${package} ${package})
    endif()
  endif()
endmacro()
