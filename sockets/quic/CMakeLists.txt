rollback_add_library(quic
  connection.cpp
  credentials.cpp
  failures.cpp
  gate.cpp
  peers.cpp
  quic_socket.cpp
  switchboard.cpp)
target_link_libraries(rollback_quic
  PUBLIC rollback::core rollback::envelope
  PRIVATE RollbackNgtcp2::RollbackNgtcp2 RollbackSodium::RollbackSodium)
if(WIN32)
  target_link_libraries(rollback_quic PRIVATE ws2_32)
endif()
