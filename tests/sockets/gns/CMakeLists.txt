find_package(RollbackGns)
rollback_add_test(gns own_connections_test.cpp shared_connections_test.cpp)
target_link_libraries(gns_tests PRIVATE rollback::gns RollbackGns::RollbackGns)
