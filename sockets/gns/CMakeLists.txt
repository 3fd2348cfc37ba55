rollback_add_library(gns
  gns_connection.cpp
  gns_listener.cpp
  gns_socket.cpp)
target_link_libraries(rollback_gns
  PUBLIC rollback::core
  PRIVATE RollbackGns::RollbackGns)
