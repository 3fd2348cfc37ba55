find_package(CLI11 CONFIG QUIET)
find_package(RollbackUtfcpp)
find_package(nlohmann_json 3.11 CONFIG QUIET)
if(NOT CLI11_FOUND OR NOT RollbackUtfcpp_FOUND OR NOT nlohmann_json_FOUND
   OR NOT TARGET rollback::envelope)
  rollback_leave_out("The rollback command" "CLI11, utfcpp, nlohmann/json or libsodium")
  return()
endif()

rollback_add_program(rollback_tool
  arguments.cpp
  decode.cpp
  divergence.cpp
  json.cpp
  keygen.cpp
  main.cpp
  replay_diff.cpp
  replay_info.cpp
  replay_verify.cpp
  sim/figures.cpp
  sim/html_report.cpp
  sim/json_report.cpp
  sim/match.cpp
  sim/options.cpp
  sim/plots.cpp
  sim/sim.cpp
  sim/text_report.cpp
  sim/trace.cpp
  sim/values.cpp
  sim/verdict.cpp
  text_input.cpp)
set_target_properties(rollback_tool PROPERTIES OUTPUT_NAME rollback)
rollback_use_internals(rollback_tool)
rollback_optimise_lightly(rollback_tool)
target_link_libraries(rollback_tool
  PRIVATE rollback::evidence CLI11::CLI11 nlohmann_json::nlohmann_json RollbackUtfcpp::RollbackUtfcpp)
target_compile_definitions(rollback_tool PRIVATE "ROLLBACK_VERSION=\"${PROJECT_VERSION}\"")

if(TARGET rollback::udp)
  target_sources(rollback_tool PRIVATE lan.cpp relay/relay.cpp relay/reports.cpp relay/ticket.cpp
    relay/websocket_rules.cpp)
  target_compile_definitions(rollback_tool PRIVATE ROLLBACK_HAS_RELAY)
  target_link_libraries(rollback_tool PRIVATE rollback::lan)
  if(UNIX AND NOT CMAKE_CROSSCOMPILING)
    find_package(RollbackMicrohttpd QUIET)
    find_package(RollbackWebsockets QUIET)
  endif()
  if(RollbackMicrohttpd_FOUND)
    target_sources(rollback_tool PRIVATE relay/http_server.cpp)
    target_link_libraries(rollback_tool PRIVATE RollbackMicrohttpd::RollbackMicrohttpd)
    set_target_properties(rollback_tool PROPERTIES ROLLBACK_HAS_METRICS ON)
  else()
    # Not an error under ROLLBACK_REQUIRE_ALL, so that a build that worked without it still does.
    message(STATUS "`rollback relay --metrics` is left out: it needs Unix and libmicrohttpd")
    target_sources(rollback_tool PRIVATE relay/no_http_server.cpp)
  endif()
  if(RollbackWebsockets_FOUND)
    target_sources(rollback_tool PRIVATE relay/websocket_server.cpp)
    target_link_libraries(rollback_tool PRIVATE RollbackWebsockets::RollbackWebsockets)
    set_target_properties(rollback_tool PROPERTIES ROLLBACK_HAS_WEBSOCKET ON)
  else()
    message(STATUS "`rollback relay --websocket` is left out: it needs Unix and libwebsockets")
    target_sources(rollback_tool PRIVATE relay/no_websocket_server.cpp)
  endif()
else()
  rollback_leave_out("`rollback relay` (with `rollback lan`)" "standalone asio")
endif()
