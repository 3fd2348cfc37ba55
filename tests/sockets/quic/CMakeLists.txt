rollback_add_test(quic connection_test.cpp datagrams_test.cpp strangers_test.cpp)
find_package(RollbackNgtcp2 QUIET)
target_link_libraries(quic_tests PRIVATE rollback::quic rollback::udp RollbackNgtcp2::RollbackNgtcp2)

rollback_add_program(quic_echo echo.cpp)
rollback_use_internals(quic_echo)
target_link_libraries(quic_echo PRIVATE rollback::quic rollback::udp)
add_dependencies(quic_tests quic_echo)

# Without aioquic, CTest skips it. scripts/transports runs it directly, so there that is a failure.
find_package(Python3 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME quic_aioquic
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/aioquic_test.py" $<TARGET_FILE:quic_echo>)
  set_tests_properties(quic_aioquic PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
endif()
