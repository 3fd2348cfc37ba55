include("${CMAKE_CURRENT_LIST_DIR}/RollbackFindLibrary.cmake")
rollback_find_library(RollbackWebsockets HEADER libwebsockets.h NAMES websockets)
