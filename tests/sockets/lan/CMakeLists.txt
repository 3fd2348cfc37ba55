rollback_add_test(lan browser_test.cpp host_test.cpp)
target_link_libraries(lan_tests PRIVATE rollback::lan)
