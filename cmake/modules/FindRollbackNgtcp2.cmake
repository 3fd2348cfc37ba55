# Defines RollbackNgtcp2::RollbackNgtcp2: ngtcp2 1.x, its helper for GnuTLS, and GnuTLS. Debian 12
# has ngtcp2 0.12, whose API is different.
include("${CMAKE_CURRENT_LIST_DIR}/RollbackFindLibrary.cmake")

find_path(RollbackNgtcp2_INCLUDE_DIR ngtcp2/ngtcp2_crypto_gnutls.h)
mark_as_advanced(RollbackNgtcp2_INCLUDE_DIR)
set(RollbackNgtcp2_VERSION "")
if(EXISTS "${RollbackNgtcp2_INCLUDE_DIR}/ngtcp2/version.h")
  file(STRINGS "${RollbackNgtcp2_INCLUDE_DIR}/ngtcp2/version.h" RollbackNgtcp2_VERSION
    REGEX "define NGTCP2_VERSION \"")
  string(REGEX MATCH "[0-9]+\\.[0-9.]+" RollbackNgtcp2_VERSION "${RollbackNgtcp2_VERSION}")
endif()
set(_rollback_ngtcp2_1_x "")
set(_rollback_reason "")
if(RollbackNgtcp2_VERSION MATCHES "^1\\.")
  set(_rollback_ngtcp2_1_x TRUE)
elseif(RollbackNgtcp2_VERSION)
  set(_rollback_reason "ngtcp2 ${RollbackNgtcp2_VERSION} was found, but 1.x is needed")
endif()

find_path(RollbackGnutls_INCLUDE_DIR gnutls/gnutls.h)
_rollback_find_configurations(RollbackNgtcp2Crypto ngtcp2_crypto_gnutls)
_rollback_find_configurations(RollbackNgtcp2 ngtcp2)
_rollback_find_configurations(RollbackGnutls gnutls)
set(_rollback_required RollbackNgtcp2_LIBRARY RollbackNgtcp2Crypto_LIBRARY RollbackGnutls_LIBRARY
  RollbackGnutls_INCLUDE_DIR)
mark_as_advanced(${_rollback_required})
find_package_handle_standard_args(RollbackNgtcp2
  REQUIRED_VARS ${_rollback_required} _rollback_ngtcp2_1_x
  REASON_FAILURE_MESSAGE "${_rollback_reason}")

if(RollbackNgtcp2_FOUND AND NOT TARGET RollbackNgtcp2::RollbackNgtcp2)
  add_library(RollbackNgtcp2::RollbackNgtcp2 INTERFACE IMPORTED)
  target_include_directories(RollbackNgtcp2::RollbackNgtcp2 INTERFACE
    "${RollbackNgtcp2_INCLUDE_DIR}" "${RollbackGnutls_INCLUDE_DIR}")
  foreach(_rollback_part RollbackNgtcp2Crypto RollbackNgtcp2 RollbackGnutls)
    _rollback_link_found(RollbackNgtcp2::RollbackNgtcp2 ${_rollback_part})
  endforeach()
endif()
