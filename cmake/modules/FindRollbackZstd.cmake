include("${CMAKE_CURRENT_LIST_DIR}/RollbackFindLibrary.cmake")
rollback_find_library(RollbackZstd HEADER zstd.h NAMES zstd zstd_static)
