include("${CMAKE_CURRENT_LIST_DIR}/RollbackFindLibrary.cmake")
# Valve installs the headers one folder down. For Steamworks, set both variables yourself.
find_path(RollbackGns_INCLUDE_DIR steam/isteamnetworkingsockets.h PATH_SUFFIXES GameNetworkingSockets)
rollback_find_library(RollbackGns HEADER steam/isteamnetworkingsockets.h NAMES GameNetworkingSockets)
