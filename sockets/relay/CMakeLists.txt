rollback_add_library(relay
  relay_client.cpp
  relay_packets.cpp
  relay_rooms.cpp
  relay_server.cpp
  relay_socket.cpp
  relay_tickets.cpp)
target_link_libraries(rollback_relay
  PUBLIC rollback::core rollback::envelope
  PRIVATE RollbackSodium::RollbackSodium)
