// The names of the public enumerators.

#include <rollback/config.hpp>
#include <rollback/event.hpp>
#include <rollback/result.hpp>
#include <rollback/session.hpp>
#include <rollback/stats.hpp>

namespace rollback {

// A switch, so that the compiler reports a missing name.
#define ROLLBACK_NAME(name)   \
  case decltype(value)::name: \
    return #name

std::string_view to_string(EndReason value) noexcept {
  switch (value) {
    ROLLBACK_NAME(finished);
    ROLLBACK_NAME(left);
    ROLLBACK_NAME(timed_out);
    ROLLBACK_NAME(stalled);
    ROLLBACK_NAME(incompatible);
    ROLLBACK_NAME(connect_timeout);
    ROLLBACK_NAME(failed);
    ROLLBACK_NAME(desynced);
    ROLLBACK_NAME(removed);
    ROLLBACK_NAME(no_agreement);
    ROLLBACK_NAME(join_failed);
  }
  return "unknown";
}

std::string_view to_string(EventKind value) noexcept {
  switch (value) {
    ROLLBACK_NAME(connected);
    ROLLBACK_NAME(interrupted);
    ROLLBACK_NAME(resumed);
    ROLLBACK_NAME(disconnected);
    ROLLBACK_NAME(incompatible_session);
    ROLLBACK_NAME(desync_detected);
    ROLLBACK_NAME(desync_warning);
    ROLLBACK_NAME(waiting_for_peer);
    ROLLBACK_NAME(large_datagram);
    ROLLBACK_NAME(recording_overflow);
    ROLLBACK_NAME(player_joined);
    ROLLBACK_NAME(join_aborted);
    ROLLBACK_NAME(snapshot_loaded);
    ROLLBACK_NAME(spectator_joined);
    ROLLBACK_NAME(spectator_left);
    ROLLBACK_NAME(ticking_too_fast);
    ROLLBACK_NAME(state_refused);
    ROLLBACK_NAME(repaired);
    ROLLBACK_NAME(paused);
    ROLLBACK_NAME(unpaused);
    ROLLBACK_NAME(loading);
    ROLLBACK_NAME(loaded);
  }
  return "unknown";
}

std::string_view to_string(ErrorCode value) noexcept {
  switch (value) {
    ROLLBACK_NAME(invalid_config);
    ROLLBACK_NAME(invalid_argument);
    ROLLBACK_NAME(invalid_state);
    ROLLBACK_NAME(invalid_address);
    ROLLBACK_NAME(invalid_key);
    ROLLBACK_NAME(address_in_use);
    ROLLBACK_NAME(system_error);
    ROLLBACK_NAME(out_of_memory);
    ROLLBACK_NAME(state_too_large);
    ROLLBACK_NAME(file_not_found);
    ROLLBACK_NAME(file_exists);
    ROLLBACK_NAME(file_too_large);
    ROLLBACK_NAME(not_a_replay);
    ROLLBACK_NAME(damaged_replay);
    ROLLBACK_NAME(newer_replay);
    ROLLBACK_NAME(wrong_game);
    ROLLBACK_NAME(bad_stream);
    ROLLBACK_NAME(broken_socket);
    ROLLBACK_NAME(queue_full);
    ROLLBACK_NAME(no_answer);
    ROLLBACK_NAME(no_such_room);
    ROLLBACK_NAME(room_exists);
    ROLLBACK_NAME(room_full);
    ROLLBACK_NAME(relay_full);
    ROLLBACK_NAME(other_version);
    ROLLBACK_NAME(room_gone);
    ROLLBACK_NAME(not_signed);
    ROLLBACK_NAME(game_failed);
  }
  return "unknown";
}

std::string_view to_string(StateFault value) noexcept {
  switch (value) {
    ROLLBACK_NAME(none);
    ROLLBACK_NAME(too_large);
    ROLLBACK_NAME(corrupt);
    ROLLBACK_NAME(invalid);
    ROLLBACK_NAME(unvouched);
  }
  return "unknown";
}

std::string_view to_string(Activity value) noexcept {
  switch (value) {
    ROLLBACK_NAME(receiving_state);
    ROLLBACK_NAME(catching_up);
    ROLLBACK_NAME(seeking);
  }
  return "unknown";
}

std::string_view to_string(TickStatus value) noexcept {
  switch (value) {
    ROLLBACK_NAME(connecting);
    ROLLBACK_NAME(advanced);
    ROLLBACK_NAME(waiting);
    ROLLBACK_NAME(ended);
  }
  return "unknown";
}

std::string_view to_string(MismatchField value) noexcept {
  switch (value) {
    ROLLBACK_NAME(protocol_version);
    ROLLBACK_NAME(player_count);
    ROLLBACK_NAME(input_size);
    ROLLBACK_NAME(fps);
    ROLLBACK_NAME(max_prediction);
    ROLLBACK_NAME(checksum_interval);
    ROLLBACK_NAME(features);
    ROLLBACK_NAME(config_digest);
    ROLLBACK_NAME(content_id);
    ROLLBACK_NAME(player_slot);
    ROLLBACK_NAME(neutral_input);
    ROLLBACK_NAME(player_list);
    ROLLBACK_NAME(max_repairs);
    ROLLBACK_NAME(pause_budget);
    ROLLBACK_NAME(starting_player);
    ROLLBACK_NAME(exact_fps);
    ROLLBACK_NAME(memory_size);
    ROLLBACK_NAME(memory_portable);
  }
  return "unknown";
}

std::string_view to_string(Protocol value) noexcept {
  switch (value) {
    ROLLBACK_NAME(automatic);
    ROLLBACK_NAME(v2);
    ROLLBACK_NAME(native);
  }
  return "unknown";
}

std::string_view to_string(Majority value) noexcept {
  switch (value) {
    ROLLBACK_NAME(unknown);
    ROLLBACK_NAME(held);
    ROLLBACK_NAME(lost);
  }
  return "unknown";
}

std::string_view to_string(RejectReason value) noexcept {
  switch (value) {
    ROLLBACK_NAME(legacy_packet);
    ROLLBACK_NAME(bad_sentinel);
    ROLLBACK_NAME(unsupported_version);
    ROLLBACK_NAME(unknown_flags);
    ROLLBACK_NAME(unknown_tag);
    ROLLBACK_NAME(hot_join_disabled);
    ROLLBACK_NAME(truncated);
    ROLLBACK_NAME(bad_value);
    ROLLBACK_NAME(bad_length);
    ROLLBACK_NAME(trailing_bytes);
    ROLLBACK_NAME(payload_truncated);
    ROLLBACK_NAME(payload_too_large);
    ROLLBACK_NAME(payload_partial_row);
    ROLLBACK_NAME(bad_frame);
    ROLLBACK_NAME(bad_statuses);
    ROLLBACK_NAME(unknown_source);
    ROLLBACK_NAME(wrong_connection);
    ROLLBACK_NAME(unknown_token);
    ROLLBACK_NAME(unexpected_message);
    ROLLBACK_NAME(over_budget);
    ROLLBACK_NAME(bad_snapshot);
  }
  return "unknown";
}

}  // namespace rollback
