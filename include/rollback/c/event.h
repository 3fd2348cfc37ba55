#ifndef ROLLBACK_C_EVENT_H
#define ROLLBACK_C_EVENT_H

/// @file
/// What a session reports. The conventions are in rollback.h.

#include <rollback/c/basics.h>
#include <rollback/c/game.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// Why a session ended, or why a machine was lost.
enum {
  ROLLBACK_END_NONE = -1,            ///< It has not ended.
  ROLLBACK_END_FINISHED = 0,         ///< The match was played to its last frame.
  ROLLBACK_END_LEFT = 1,             ///< A machine, this one or another, left on purpose.
  ROLLBACK_END_TIMED_OUT = 2,        ///< A machine was silent for `disconnect_timeout_ns`.
  ROLLBACK_END_STALLED = 3,          ///< A machine was alive but held the match up for too long.
  ROLLBACK_END_INCOMPATIBLE = 4,     ///< The machines differ in their settings, content or slots.
  ROLLBACK_END_CONNECT_TIMEOUT = 5,  ///< A machine did not answer within `connect_timeout_ns`.
  ROLLBACK_END_FAILED = 6,           ///< A tick returned an error, on this machine or another.
  ROLLBACK_END_DESYNCED = 7,         ///< A synctest, a replay or two hosts differ.
  ROLLBACK_END_REMOVED = 8,          ///< A machine was kicked, or dropped by the others.
  ROLLBACK_END_NO_AGREEMENT = 9,     ///< In protocol v2, the survivors disagreed on a drop.
  ROLLBACK_END_JOIN_FAILED = 10      ///< We were not let in within `connect_timeout_ns`.
};

/// What two machines disagree about.
enum {
  ROLLBACK_MISMATCH_PROTOCOL_VERSION = 0,   ///< The oldest that each accepts; 3 is native.
  ROLLBACK_MISMATCH_PLAYER_COUNT = 1,       ///< The number of players.
  ROLLBACK_MISMATCH_INPUT_SIZE = 2,         ///< rollback_config::input_size.
  ROLLBACK_MISMATCH_FPS = 3,                ///< rollback_config::fps.
  ROLLBACK_MISMATCH_MAX_PREDICTION = 4,     ///< rollback_config::max_prediction.
  ROLLBACK_MISMATCH_CHECKSUM_INTERVAL = 5,  ///< rollback_config::checksum_interval.
  ROLLBACK_MISMATCH_FEATURES = 6,           ///< Protocol feature bits.
  ROLLBACK_MISMATCH_CONFIG_DIGEST = 7,      ///< The digest of the above, although they are equal.
  ROLLBACK_MISMATCH_CONTENT_ID = 8,         ///< rollback_config::content_id, as digests.
  ROLLBACK_MISMATCH_PLAYER_SLOT = 9,        ///< The slot that we gave it, and the one that it took.
  ROLLBACK_MISMATCH_NEUTRAL_INPUT = 10,     ///< rollback_config::neutral_input, as digests.
  ROLLBACK_MISMATCH_PLAYER_LIST = 11,       ///< Which machine plays the other slots, as digests.
  ROLLBACK_MISMATCH_MAX_REPAIRS = 12,       ///< The limit on repairs; 0 where they are off.
  ROLLBACK_MISMATCH_PAUSE_BUDGET = 13,      ///< The budget for pauses, in milliseconds.
  ROLLBACK_MISMATCH_STARTING_PLAYER = 14,   ///< Whose state the match begins from, plus 1.
  ROLLBACK_MISMATCH_EXACT_FPS = 15,         ///< The frame rate, in millionths.
  ROLLBACK_MISMATCH_MEMORY_SIZE = 16,       ///< The size of rollback_config::memory, or 0.
  ROLLBACK_MISMATCH_MEMORY_PORTABLE = 17    ///< Whether that memory is portable: 1 or 0.
};

/// What is wrong with a state that another machine offered.
enum {
  ROLLBACK_FAULT_NONE = 0,       ///< Nothing.
  ROLLBACK_FAULT_TOO_LARGE = 1,  ///< It is larger than our `max_state_size`.
  ROLLBACK_FAULT_CORRUPT = 2,    ///< It does not have the checksum that was promised.
  ROLLBACK_FAULT_INVALID = 3,    ///< rollback_game::is_valid refused it.
  ROLLBACK_FAULT_UNVOUCHED = 4   ///< No second machine has the same checksum.
};

/// What happened. Skip a kind that you do not know: later releases may add more.
enum {
  ROLLBACK_EVENT_CONNECTED = 0,             ///< The handshake with `peer` is complete.
  ROLLBACK_EVENT_INTERRUPTED = 1,           ///< `peer` has been silent for `interrupt_timeout_ns`.
  ROLLBACK_EVENT_RESUMED = 2,               ///< `peer` is back.
  ROLLBACK_EVENT_DISCONNECTED = 3,          ///< `peer` is lost after `frame`, for `reason`.
  ROLLBACK_EVENT_INCOMPATIBLE_SESSION = 4,  ///< `peer` differs from us in `mismatch_field`.
  ROLLBACK_EVENT_DESYNC_DETECTED = 5,       ///< `peer` has another checksum for `frame`.
  ROLLBACK_EVENT_DESYNC_WARNING = 6,        ///< `peer` has had ten mismatches.
  ROLLBACK_EVENT_WAITING_FOR_PEER = 7,    ///< `peer` is alive but has held `frame` up for a second.
  ROLLBACK_EVENT_LARGE_DATAGRAM = 8,      ///< A datagram of `count` bytes may be fragmented.
  ROLLBACK_EVENT_RECORDING_OVERFLOW = 9,  ///< The replay had no room, and stops before `frame`.
  ROLLBACK_EVENT_PLAYER_JOINED = 10,      ///< `peer` plays from `frame` on.
  ROLLBACK_EVENT_JOIN_ABORTED = 11,       ///< `peer` did not make it in at `frame`. Play goes on.
  ROLLBACK_EVENT_SNAPSHOT_LOADED = 12,    ///< We joined with the state before `frame`.
  ROLLBACK_EVENT_SPECTATOR_JOINED = 13,   ///< `peer` has begun to watch through this machine.
  ROLLBACK_EVENT_SPECTATOR_LEFT = 14,     ///< `peer` has lost its place, for `reason`.
  ROLLBACK_EVENT_TICKING_TOO_FAST = 15,   ///< This game ticks `count` times a second. Raised once.
  ROLLBACK_EVENT_STATE_REFUSED = 16,      ///< We did not load the state of `peer`, for `fault`.
  ROLLBACK_EVENT_REPAIRED = 17,           ///< All play on from one state before `frame`.
  ROLLBACK_EVENT_PAUSED = 18,             ///< `player` has paused the match before `frame`.
  ROLLBACK_EVENT_UNPAUSED = 19,           ///< That pause is over.
  ROLLBACK_EVENT_LOADING = 20,            ///< We wait before `frame` for `peer` to load.
  ROLLBACK_EVENT_LOADED = 21              ///< We no longer wait for `peer` to load.
};

/// Something that the game may want to show or log. Its kind says which fields apply.
typedef struct rollback_event {
  uint32_t struct_size;               ///< The size of this struct.
  int32_t kind;                       ///< ROLLBACK_EVENT_...
  rollback_address peer;              ///< The other machine.
  int32_t player;                     ///< Its lowest slot, or -1.
  int32_t frame;                      ///< The frame concerned, or -1.
  int32_t reason;                     ///< ROLLBACK_END_...
  int32_t mismatch_field;             ///< ROLLBACK_MISMATCH_...
  uint64_t mismatch_local;            ///< This machine's value.
  uint64_t mismatch_remote;           ///< The other machine's value.
  rollback_checksum local_checksum;   ///< Our checksum of the state before `frame`.
  rollback_checksum remote_checksum;  ///< Theirs.
  uint64_t count;                     ///< How many.

  /// Set with ROLLBACK_MISMATCH_CONTENT_ID, unless either machine has only protocol v2.
  int32_t has_remote_content_id;
  uint32_t remote_content_id_size;  ///< Up to 256 bytes, without the NUL.

  /// The other machine's content id, and a NUL. Its bytes may be anything;
  /// rollback_event_to_text() makes them safe to show.
  char remote_content_id[264];

  int32_t fault;     ///< ROLLBACK_FAULT_...
  uint32_t padding;  ///< Not used.
} rollback_event;

/// Writes a sentence that a player can read. It counts players from 1, and allocates.
rollback_result ROLLBACK_CALL rollback_event_to_text(const rollback_event* event, char* text,
                                                     uint32_t capacity);

/// Writes one line for a log, with the address, checksums and digests that a player is not shown.
/// Four times ROLLBACK_TEXT_SIZE holds any. It allocates.
rollback_result ROLLBACK_CALL rollback_event_to_log_text(const rollback_event* event, char* text,
                                                         uint32_t capacity);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
