include("${CMAKE_CURRENT_LIST_DIR}/RollbackFindLibrary.cmake")
rollback_find_library(RollbackMicrohttpd HEADER microhttpd.h NAMES microhttpd)
