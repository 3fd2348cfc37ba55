if(TARGET rollback::rollback)
  add_subdirectory(transports)
endif()
add_subdirectory(duel)
add_subdirectory(retro)

rollback_add_program(custom_transport custom_transport/main.cpp)
target_link_libraries(custom_transport PRIVATE rollback::core)

if(TARGET rollback::udp)
  rollback_add_program(minimal minimal/main.cpp)
  target_link_libraries(minimal PRIVATE rollback::udp)
endif()

if(TARGET rollback::udp AND TARGET rollback::relay)
  rollback_add_program(lobby lobby/main.cpp)
  target_include_directories(lobby PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(lobby PRIVATE rollback::relay rollback::udp)
endif()

if(TARGET rollback::c_shared AND TARGET rollback::udp)
  add_subdirectory(c)
endif()
