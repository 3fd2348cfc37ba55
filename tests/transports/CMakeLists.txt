# For scripts/transports alone, since it needs the right to make a network namespace.
rollback_add_program(bad_network EXCLUDE_FROM_ALL bad_network.cpp)
target_link_libraries(bad_network PRIVATE rollback::core)
