// The C constants are the C++ enumerators, so values cross with a cast. Each check is a switch, so
// that the compiler reports an enumerator that has no constant yet.

#include "src/c/handles.hpp"

namespace rollback::c {
namespace {

template <class Enum>
constexpr std::int32_t constant_of(Enum value) noexcept {
  return static_cast<std::int32_t>(value);
}

constexpr std::int32_t constant_of(ErrorCode code) noexcept {
  return result_of(code);
}

#define ROLLBACK_C_SAME(name, constant)                              \
  case decltype(value)::name:                                        \
    static_assert(constant_of(decltype(value)::name) == (constant)); \
    return (constant)

[[maybe_unused]] std::int32_t check_constants(ErrorCode value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(invalid_config, ROLLBACK_ERROR_INVALID_CONFIG);
    ROLLBACK_C_SAME(invalid_argument, ROLLBACK_ERROR_INVALID_ARGUMENT);
    ROLLBACK_C_SAME(invalid_state, ROLLBACK_ERROR_INVALID_STATE);
    ROLLBACK_C_SAME(invalid_address, ROLLBACK_ERROR_INVALID_ADDRESS);
    ROLLBACK_C_SAME(invalid_key, ROLLBACK_ERROR_INVALID_KEY);
    ROLLBACK_C_SAME(address_in_use, ROLLBACK_ERROR_ADDRESS_IN_USE);
    ROLLBACK_C_SAME(system_error, ROLLBACK_ERROR_SYSTEM_ERROR);
    ROLLBACK_C_SAME(out_of_memory, ROLLBACK_ERROR_OUT_OF_MEMORY);
    ROLLBACK_C_SAME(state_too_large, ROLLBACK_ERROR_STATE_TOO_LARGE);
    ROLLBACK_C_SAME(file_not_found, ROLLBACK_ERROR_FILE_NOT_FOUND);
    ROLLBACK_C_SAME(file_exists, ROLLBACK_ERROR_FILE_EXISTS);
    ROLLBACK_C_SAME(file_too_large, ROLLBACK_ERROR_FILE_TOO_LARGE);
    ROLLBACK_C_SAME(not_a_replay, ROLLBACK_ERROR_NOT_A_REPLAY);
    ROLLBACK_C_SAME(damaged_replay, ROLLBACK_ERROR_DAMAGED_REPLAY);
    ROLLBACK_C_SAME(newer_replay, ROLLBACK_ERROR_NEWER_REPLAY);
    ROLLBACK_C_SAME(wrong_game, ROLLBACK_ERROR_WRONG_GAME);
    ROLLBACK_C_SAME(bad_stream, ROLLBACK_ERROR_BAD_STREAM);
    ROLLBACK_C_SAME(broken_socket, ROLLBACK_ERROR_BROKEN_SOCKET);
    ROLLBACK_C_SAME(queue_full, ROLLBACK_ERROR_QUEUE_FULL);
    ROLLBACK_C_SAME(no_answer, ROLLBACK_ERROR_NO_ANSWER);
    ROLLBACK_C_SAME(no_such_room, ROLLBACK_ERROR_NO_SUCH_ROOM);
    ROLLBACK_C_SAME(room_exists, ROLLBACK_ERROR_ROOM_EXISTS);
    ROLLBACK_C_SAME(room_full, ROLLBACK_ERROR_ROOM_FULL);
    ROLLBACK_C_SAME(relay_full, ROLLBACK_ERROR_RELAY_FULL);
    ROLLBACK_C_SAME(other_version, ROLLBACK_ERROR_OTHER_VERSION);
    ROLLBACK_C_SAME(room_gone, ROLLBACK_ERROR_ROOM_GONE);
    ROLLBACK_C_SAME(not_signed, ROLLBACK_ERROR_NOT_SIGNED);
    ROLLBACK_C_SAME(game_failed, ROLLBACK_ERROR_GAME_FAILED);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(Address::Kind value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(none, ROLLBACK_ADDRESS_NONE);
    ROLLBACK_C_SAME(id, ROLLBACK_ADDRESS_ID);
    ROLLBACK_C_SAME(ipv4, ROLLBACK_ADDRESS_IPV4);
    ROLLBACK_C_SAME(ipv6, ROLLBACK_ADDRESS_IPV6);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(InputStatus value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(confirmed, ROLLBACK_INPUT_CONFIRMED);
    ROLLBACK_C_SAME(predicted, ROLLBACK_INPUT_PREDICTED);
    ROLLBACK_C_SAME(disconnected, ROLLBACK_INPUT_DISCONNECTED);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(FieldKind value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(bytes, ROLLBACK_FIELD_BYTES);
    ROLLBACK_C_SAME(unsigned_integer, ROLLBACK_FIELD_UNSIGNED_INTEGER);
    ROLLBACK_C_SAME(signed_integer, ROLLBACK_FIELD_SIGNED_INTEGER);
    ROLLBACK_C_SAME(floating_point, ROLLBACK_FIELD_FLOATING_POINT);
    ROLLBACK_C_SAME(pointer, ROLLBACK_FIELD_POINTER);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(EndReason value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(finished, ROLLBACK_END_FINISHED);
    ROLLBACK_C_SAME(left, ROLLBACK_END_LEFT);
    ROLLBACK_C_SAME(timed_out, ROLLBACK_END_TIMED_OUT);
    ROLLBACK_C_SAME(stalled, ROLLBACK_END_STALLED);
    ROLLBACK_C_SAME(incompatible, ROLLBACK_END_INCOMPATIBLE);
    ROLLBACK_C_SAME(connect_timeout, ROLLBACK_END_CONNECT_TIMEOUT);
    ROLLBACK_C_SAME(failed, ROLLBACK_END_FAILED);
    ROLLBACK_C_SAME(desynced, ROLLBACK_END_DESYNCED);
    ROLLBACK_C_SAME(removed, ROLLBACK_END_REMOVED);
    ROLLBACK_C_SAME(no_agreement, ROLLBACK_END_NO_AGREEMENT);
    ROLLBACK_C_SAME(join_failed, ROLLBACK_END_JOIN_FAILED);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(MismatchField value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(protocol_version, ROLLBACK_MISMATCH_PROTOCOL_VERSION);
    ROLLBACK_C_SAME(player_count, ROLLBACK_MISMATCH_PLAYER_COUNT);
    ROLLBACK_C_SAME(input_size, ROLLBACK_MISMATCH_INPUT_SIZE);
    ROLLBACK_C_SAME(fps, ROLLBACK_MISMATCH_FPS);
    ROLLBACK_C_SAME(max_prediction, ROLLBACK_MISMATCH_MAX_PREDICTION);
    ROLLBACK_C_SAME(checksum_interval, ROLLBACK_MISMATCH_CHECKSUM_INTERVAL);
    ROLLBACK_C_SAME(features, ROLLBACK_MISMATCH_FEATURES);
    ROLLBACK_C_SAME(config_digest, ROLLBACK_MISMATCH_CONFIG_DIGEST);
    ROLLBACK_C_SAME(content_id, ROLLBACK_MISMATCH_CONTENT_ID);
    ROLLBACK_C_SAME(player_slot, ROLLBACK_MISMATCH_PLAYER_SLOT);
    ROLLBACK_C_SAME(neutral_input, ROLLBACK_MISMATCH_NEUTRAL_INPUT);
    ROLLBACK_C_SAME(player_list, ROLLBACK_MISMATCH_PLAYER_LIST);
    ROLLBACK_C_SAME(max_repairs, ROLLBACK_MISMATCH_MAX_REPAIRS);
    ROLLBACK_C_SAME(pause_budget, ROLLBACK_MISMATCH_PAUSE_BUDGET);
    ROLLBACK_C_SAME(starting_player, ROLLBACK_MISMATCH_STARTING_PLAYER);
    ROLLBACK_C_SAME(exact_fps, ROLLBACK_MISMATCH_EXACT_FPS);
    ROLLBACK_C_SAME(memory_size, ROLLBACK_MISMATCH_MEMORY_SIZE);
    ROLLBACK_C_SAME(memory_portable, ROLLBACK_MISMATCH_MEMORY_PORTABLE);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(EventKind value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(connected, ROLLBACK_EVENT_CONNECTED);
    ROLLBACK_C_SAME(interrupted, ROLLBACK_EVENT_INTERRUPTED);
    ROLLBACK_C_SAME(resumed, ROLLBACK_EVENT_RESUMED);
    ROLLBACK_C_SAME(disconnected, ROLLBACK_EVENT_DISCONNECTED);
    ROLLBACK_C_SAME(incompatible_session, ROLLBACK_EVENT_INCOMPATIBLE_SESSION);
    ROLLBACK_C_SAME(desync_detected, ROLLBACK_EVENT_DESYNC_DETECTED);
    ROLLBACK_C_SAME(desync_warning, ROLLBACK_EVENT_DESYNC_WARNING);
    ROLLBACK_C_SAME(waiting_for_peer, ROLLBACK_EVENT_WAITING_FOR_PEER);
    ROLLBACK_C_SAME(large_datagram, ROLLBACK_EVENT_LARGE_DATAGRAM);
    ROLLBACK_C_SAME(recording_overflow, ROLLBACK_EVENT_RECORDING_OVERFLOW);
    ROLLBACK_C_SAME(player_joined, ROLLBACK_EVENT_PLAYER_JOINED);
    ROLLBACK_C_SAME(join_aborted, ROLLBACK_EVENT_JOIN_ABORTED);
    ROLLBACK_C_SAME(snapshot_loaded, ROLLBACK_EVENT_SNAPSHOT_LOADED);
    ROLLBACK_C_SAME(spectator_joined, ROLLBACK_EVENT_SPECTATOR_JOINED);
    ROLLBACK_C_SAME(spectator_left, ROLLBACK_EVENT_SPECTATOR_LEFT);
    ROLLBACK_C_SAME(ticking_too_fast, ROLLBACK_EVENT_TICKING_TOO_FAST);
    ROLLBACK_C_SAME(state_refused, ROLLBACK_EVENT_STATE_REFUSED);
    ROLLBACK_C_SAME(repaired, ROLLBACK_EVENT_REPAIRED);
    ROLLBACK_C_SAME(paused, ROLLBACK_EVENT_PAUSED);
    ROLLBACK_C_SAME(unpaused, ROLLBACK_EVENT_UNPAUSED);
    ROLLBACK_C_SAME(loading, ROLLBACK_EVENT_LOADING);
    ROLLBACK_C_SAME(loaded, ROLLBACK_EVENT_LOADED);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(RejectReason value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(legacy_packet, ROLLBACK_REJECT_LEGACY_PACKET);
    ROLLBACK_C_SAME(bad_sentinel, ROLLBACK_REJECT_BAD_SENTINEL);
    ROLLBACK_C_SAME(unsupported_version, ROLLBACK_REJECT_UNSUPPORTED_VERSION);
    ROLLBACK_C_SAME(unknown_flags, ROLLBACK_REJECT_UNKNOWN_FLAGS);
    ROLLBACK_C_SAME(unknown_tag, ROLLBACK_REJECT_UNKNOWN_TAG);
    ROLLBACK_C_SAME(hot_join_disabled, ROLLBACK_REJECT_HOT_JOIN_DISABLED);
    ROLLBACK_C_SAME(truncated, ROLLBACK_REJECT_TRUNCATED);
    ROLLBACK_C_SAME(bad_value, ROLLBACK_REJECT_BAD_VALUE);
    ROLLBACK_C_SAME(bad_length, ROLLBACK_REJECT_BAD_LENGTH);
    ROLLBACK_C_SAME(trailing_bytes, ROLLBACK_REJECT_TRAILING_BYTES);
    ROLLBACK_C_SAME(payload_truncated, ROLLBACK_REJECT_PAYLOAD_TRUNCATED);
    ROLLBACK_C_SAME(payload_too_large, ROLLBACK_REJECT_PAYLOAD_TOO_LARGE);
    ROLLBACK_C_SAME(payload_partial_row, ROLLBACK_REJECT_PAYLOAD_PARTIAL_ROW);
    ROLLBACK_C_SAME(bad_frame, ROLLBACK_REJECT_BAD_FRAME);
    ROLLBACK_C_SAME(bad_statuses, ROLLBACK_REJECT_BAD_STATUSES);
    ROLLBACK_C_SAME(unknown_source, ROLLBACK_REJECT_UNKNOWN_SOURCE);
    ROLLBACK_C_SAME(wrong_connection, ROLLBACK_REJECT_WRONG_CONNECTION);
    ROLLBACK_C_SAME(unknown_token, ROLLBACK_REJECT_UNKNOWN_TOKEN);
    ROLLBACK_C_SAME(unexpected_message, ROLLBACK_REJECT_UNEXPECTED_MESSAGE);
    ROLLBACK_C_SAME(over_budget, ROLLBACK_REJECT_OVER_BUDGET);
    ROLLBACK_C_SAME(bad_snapshot, ROLLBACK_REJECT_BAD_SNAPSHOT);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(OnDisconnect value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(halt, ROLLBACK_ON_DISCONNECT_HALT);
    ROLLBACK_C_SAME(continue_without, ROLLBACK_ON_DISCONNECT_CONTINUE_WITHOUT);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(OnDesync value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(report, ROLLBACK_ON_DESYNC_REPORT);
    ROLLBACK_C_SAME(repair, ROLLBACK_ON_DESYNC_REPAIR);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(StateFault value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(none, ROLLBACK_FAULT_NONE);
    ROLLBACK_C_SAME(too_large, ROLLBACK_FAULT_TOO_LARGE);
    ROLLBACK_C_SAME(corrupt, ROLLBACK_FAULT_CORRUPT);
    ROLLBACK_C_SAME(invalid, ROLLBACK_FAULT_INVALID);
    ROLLBACK_C_SAME(unvouched, ROLLBACK_FAULT_UNVOUCHED);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(Activity value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(receiving_state, ROLLBACK_ACTIVITY_RECEIVING_STATE);
    ROLLBACK_C_SAME(catching_up, ROLLBACK_ACTIVITY_CATCHING_UP);
    ROLLBACK_C_SAME(seeking, ROLLBACK_ACTIVITY_SEEKING);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(HotJoinMode value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(off, ROLLBACK_HOT_JOIN_OFF);
    ROLLBACK_C_SAME(on, ROLLBACK_HOT_JOIN_ON);
    ROLLBACK_C_SAME(announce_only, ROLLBACK_HOT_JOIN_ANNOUNCE_ONLY);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(Protocol value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(automatic, ROLLBACK_PROTOCOL_AUTOMATIC);
    ROLLBACK_C_SAME(v2, ROLLBACK_PROTOCOL_V2);
    ROLLBACK_C_SAME(native, ROLLBACK_PROTOCOL_NATIVE);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(Tracking value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(automatic, ROLLBACK_TRACKING_AUTOMATIC);
    ROLLBACK_C_SAME(userfaultfd, ROLLBACK_TRACKING_USERFAULTFD);
    ROLLBACK_C_SAME(write_watch, ROLLBACK_TRACKING_WRITE_WATCH);
    ROLLBACK_C_SAME(mprotect, ROLLBACK_TRACKING_MPROTECT);
    ROLLBACK_C_SAME(comparing, ROLLBACK_TRACKING_COMPARING);
    ROLLBACK_C_SAME(marks, ROLLBACK_TRACKING_MARKS);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(Majority value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(unknown, ROLLBACK_MAJORITY_UNKNOWN);
    ROLLBACK_C_SAME(held, ROLLBACK_MAJORITY_HELD);
    ROLLBACK_C_SAME(lost, ROLLBACK_MAJORITY_LOST);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(TickStatus value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(connecting, ROLLBACK_TICK_CONNECTING);
    ROLLBACK_C_SAME(advanced, ROLLBACK_TICK_ADVANCED);
    ROLLBACK_C_SAME(waiting, ROLLBACK_TICK_WAITING);
    ROLLBACK_C_SAME(ended, ROLLBACK_TICK_ENDED);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(ReplayCondition value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(complete, ROLLBACK_REPLAY_COMPLETE);
    ROLLBACK_C_SAME(unclosed, ROLLBACK_REPLAY_UNCLOSED);
    ROLLBACK_C_SAME(truncated, ROLLBACK_REPLAY_TRUNCATED);
    ROLLBACK_C_SAME(damaged, ROLLBACK_REPLAY_DAMAGED);
    ROLLBACK_C_SAME(overflowed, ROLLBACK_REPLAY_OVERFLOWED);
  }
  return 0;
}

[[maybe_unused]] std::int32_t check_constants(Delivery value) noexcept {
  switch (value) {
    ROLLBACK_C_SAME(reliable, ROLLBACK_DELIVERY_RELIABLE);
    ROLLBACK_C_SAME(sequenced, ROLLBACK_DELIVERY_SEQUENCED);
    ROLLBACK_C_SAME(reliable_unordered, ROLLBACK_DELIVERY_RELIABLE_UNORDERED);
    ROLLBACK_C_SAME(unreliable, ROLLBACK_DELIVERY_UNRELIABLE);
  }
  return 0;
}

static_assert(ROLLBACK_MAX_PLAYERS == limits::max_players);
static_assert(sizeof(rollback_event::remote_content_id) > limits::max_content_id_size);

// The structs without a size tag are nested in others, or passed in arrays, so they never change.
static_assert(sizeof(rollback_address) == 32);
static_assert(sizeof(rollback_checksum) == 16);
static_assert(sizeof(rollback_player) == 40);

// A struct grows from a multiple of 8 bytes, so no new field lies in an older program's padding.
static_assert(offsetof(rollback_config, protocol) == 112 + (6 * sizeof(void*)));
static_assert(offsetof(rollback_event, has_remote_content_id) == 112);
static_assert(offsetof(rollback_peer_stats, detoured) == 144);
static_assert(sizeof(rollback_config) % 8 == 0);

}  // namespace
}  // namespace rollback::c
