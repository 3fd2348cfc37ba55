# Big-endian IBM Z Linux.
set(CMAKE_SYSTEM_PROCESSOR s390x)
include("${CMAKE_CURRENT_LIST_DIR}/emulated-linux.cmake")
