rollback_add_library(lan
  beacon.cpp
  embedded_relay.cpp
  interfaces.cpp
  lan_announcer.cpp
  lan_browser.cpp
  lan_host.cpp
  lan_socket.cpp
  room_list.cpp)
target_link_libraries(rollback_lan
  PUBLIC rollback::relay rollback::udp
  PRIVATE RollbackSodium::RollbackSodium)

# The system's headers define many short names.
set_source_files_properties(interfaces.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(WIN32)
  target_link_libraries(rollback_lan PRIVATE iphlpapi)
endif()
