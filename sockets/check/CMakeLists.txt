target_sources(rollback_core PRIVATE socket_check.cpp socket_probe.cpp)
