find_package(RollbackXxhash)
if(NOT RollbackXxhash_FOUND)
  message(FATAL_ERROR "rollback needs xxHash: libxxhash-dev (apt), or xxhash (Homebrew, vcpkg)")
endif()

rollback_add_library(core
  basics/address.cpp
  basics/allocated.cpp
  basics/assert.cpp
  basics/checksum.cpp
  basics/clock.cpp
  basics/event_log_text.cpp
  basics/event_text.cpp
  basics/game_calls.cpp
  basics/names.cpp
  basics/pasted_text.cpp
  basics/printable.cpp
  basics/result.cpp
  basics/round_trip.cpp
  basics/worst_trips.cpp
  diagnosis/compare_states.cpp
  diagnosis/field_lister.cpp
  diagnosis/field_values.cpp
  diagnosis/input_script.cpp
  diagnosis/pointer_finder.cpp
  diagnosis/shrink.cpp
  diagnosis/stack_filler.cpp
  diagnosis/state_comparer.cpp
  diagnosis/synctest.cpp
  diagnosis/synctest_core.cpp
  diagnosis/synctest_session.cpp
  presentation/effect_ledger.cpp
  presentation/frame_limiter.cpp
  protocol/desync_detector.cpp
  protocol/fallback.cpp
  protocol/feed_window.cpp
  protocol/native/agreement.cpp
  protocol/native/connections.cpp
  protocol/native/courier.cpp
  protocol/native/departures.cpp
  protocol/native/greeter.cpp
  protocol/native/hold/holds.cpp
  protocol/native/hold/load_wait.cpp
  protocol/native/hold/pauses.cpp
  protocol/native/hold/repairs.cpp
  protocol/native/inbox.cpp
  protocol/native/join/admissions.cpp
  protocol/native/join/backlog.cpp
  protocol/native/join/catch_up.cpp
  protocol/native/join/keeper.cpp
  protocol/native/join/newcomer.cpp
  protocol/native/match.cpp
  protocol/native/notes.cpp
  protocol/native/opening.cpp
  protocol/native/reporter.cpp
  protocol/native/streams.cpp
  protocol/native/suspicion.cpp
  protocol/native/traffic.cpp
  protocol/native/watch/archive.cpp
  protocol/native/watch/audience.cpp
  protocol/native/watch/spectator.cpp
  protocol/native/watch/spectator_states.cpp
  protocol/peer_port.cpp
  protocol/protocols.cpp
  protocol/roster.cpp
  protocol/send_rate.cpp
  protocol/timing.cpp
  protocol/transfer/borrower.cpp
  protocol/transfer/download.cpp
  protocol/transfer/fetch_rate.cpp
  protocol/transfer/lender.cpp
  protocol/transfer/shelf.cpp
  protocol/v2/departures.cpp
  protocol/v2/link/handshake.cpp
  protocol/v2/link/inbox.cpp
  protocol/v2/link/input_receiver.cpp
  protocol/v2/link/input_sender.cpp
  protocol/v2/link/link.cpp
  protocol/v2/machines.cpp
  protocol/v2/match.cpp
  protocol/v2/mesh/coordinated_drop.cpp
  protocol/v2/mesh/drop_operation.cpp
  protocol/v2/mesh/floor_rounds.cpp
  protocol/v2/mesh/gossip.cpp
  protocol/v2/mesh/gossip_drop.cpp
  protocol/v2/mesh/join_coordinator.cpp
  protocol/v2/mesh/join_survivor.cpp
  protocol/v2/mesh/joiner.cpp
  protocol/v2/mesh/membership.cpp
  protocol/v2/mesh/mesh.cpp
  protocol/v2/sizes.cpp
  protocol/v2/spectate/audience.cpp
  protocol/v2/spectate/audience_serve.cpp
  protocol/v2/spectate/feed.cpp
  protocol/v2/spectate/spectator.cpp
  protocol/v2/spectate/stream_merger.cpp
  protocol/v2/spectate/terms.cpp
  replay/file.cpp
  replay/incident.cpp
  replay/recorder.cpp
  replay/replay.cpp
  replay/replay_contents.cpp
  replay/replay_core.cpp
  replay/replay_session.cpp
  replay/replay_writer.cpp
  replay/session_recording.cpp
  session/config_check.cpp
  session/errand_runner.cpp
  session/p2p_core.cpp
  session/p2p_session.cpp
  session/pacer.cpp
  session/playback.cpp
  session/session.cpp
  session/spectator_core.cpp
  session/spectator_session.cpp
  session/stall_watch.cpp
  session/tick_schedule.cpp
  timeline/copied_states.cpp
  timeline/input_history.cpp
  timeline/input_sampler.cpp
  timeline/local_inputs.cpp
  timeline/timeline.cpp
  timeline/tracked_game.cpp
  timeline/tracked_states.cpp)
# Its loops run over a few players or frames, where setting up vectors costs more than it saves.
target_compile_options(rollback_core PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-tree-vectorize>)
target_link_libraries(rollback_core PRIVATE RollbackXxhash::RollbackXxhash)
if(WIN32)
  target_link_libraries(rollback_core PRIVATE winmm ws2_32)
  # Keeps the macros of windows.h away from the other sources.
  set_source_files_properties(basics/address.cpp presentation/frame_limiter.cpp
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# Only some builds of xxHash can pick the vector unit at run time.
include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_LIBRARIES RollbackXxhash::RollbackXxhash)
check_cxx_source_compiles([[
  #include <xxh_x86dispatch.h>
  int main() { return static_cast<int>(XXH3_128bits_dispatch("", 0).low64); }
]] ROLLBACK_XXHASH_DISPATCH)
if(ROLLBACK_XXHASH_DISPATCH)
  target_compile_definitions(rollback_core PRIVATE ROLLBACK_XXHASH_DISPATCH)
endif()

find_package(RollbackZstd)
if(RollbackZstd_FOUND)
  rollback_add_library(zstd protocol/transfer/zstd.cpp)
  target_link_libraries(rollback_zstd PUBLIC rollback::core PRIVATE RollbackZstd::RollbackZstd)
else()
  rollback_leave_out(rollback::zstd zstd)
endif()
