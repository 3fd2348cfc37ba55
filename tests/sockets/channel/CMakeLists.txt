rollback_add_test(channel bulk_test.cpp deliveries_test.cpp matches_test.cpp messages_test.cpp transfers_test.cpp uplink_test.cpp)
rollback_test_v2_too(channel)
