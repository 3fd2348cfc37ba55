#ifndef ROLLBACK_C_REPLAY_H
#define ROLLBACK_C_REPLAY_H

/// @file
/// Recording, incident files and playback. The conventions are in rollback.h.

#include <rollback/c/session.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// The settings of a recording.
typedef struct rollback_recording_config {
  uint32_t struct_size;    ///< The size of this struct.
  uint32_t buffer_size;    ///< Bytes that may wait to be drained; 0 serves incidents only [1 MiB].
  uint32_t history_size;   ///< Bytes of the replay that are kept for an incident file [2 MiB].
  uint32_t state_memory;   ///< The most bytes for the states of an incident file [128 MiB].
  uint32_t metadata_size;  ///< Up to 64 KiB.
  uint32_t padding;        ///< Not used.
  const void* metadata;    ///< Whatever the game needs to set the match up again.

  /// Frames between the states that the replay holds for quick seeks, or 0 for none [0]. It is
  /// rounded up to the session's `checksum_interval`, which must not be 0.
  int32_t keyframe_interval;
  uint32_t more_padding;  ///< Leave it 0.
} rollback_recording_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_recording_config_init(rollback_recording_config* config,
                                                             uint32_t struct_size);

/// Starts to record. Call it once, before the first frame is confirmed. `config` may be null.
rollback_result ROLLBACK_CALL rollback_recording_start(rollback_session* session,
                                                       const rollback_recording_config* config);

/// Adds up to 1,024 bytes to the replay: a line of chat, say. It works after the end too, until the
/// file is closed. Kinds from 2^30 up are the library's own.
rollback_result ROLLBACK_CALL rollback_recording_add_note(rollback_session* session, uint32_t kind,
                                                          const void* bytes, uint32_t size);

/// Moves the next bytes of the replay into `buffer`. Call it until `size` is 0, or use a file.
rollback_result ROLLBACK_CALL rollback_recording_drain(rollback_session* session, void* buffer,
                                                       uint32_t capacity, uint32_t* size);

/// Closes the replay at the confirmed frame, for a game that stops before its session ends.
rollback_result ROLLBACK_CALL rollback_recording_stop(rollback_session* session);

/// Creates the one file that the session's replay goes to. Its folder must exist.
rollback_result ROLLBACK_CALL rollback_recording_open_file(rollback_session* session,
                                                           const char* path, int32_t replace);

/// Appends what has been recorded since the last call. Call it between ticks: it waits for the
/// disk.
rollback_result ROLLBACK_CALL rollback_recording_write_file(rollback_session* session);

/// Stops the recording, writes the rest and closes the file. Without it the replay is unclosed.
rollback_result ROLLBACK_CALL rollback_recording_close_file(rollback_session* session);

/// Writes an incident file for `rollback replay diff`. Call it outside the tick, at any time after
/// ROLLBACK_EVENT_DESYNC_DETECTED.
rollback_result ROLLBACK_CALL rollback_recording_write_incident(const rollback_session* session,
                                                                const rollback_game* game,
                                                                const char* path, int32_t replace);

/// A replay or incident file, in memory.
typedef struct rollback_replay rollback_replay;

/// Reads a file, up to its last whole chunk.
rollback_result ROLLBACK_CALL rollback_replay_open(const char* path, rollback_replay** replay);

/// The same, for bytes in memory.
rollback_result ROLLBACK_CALL rollback_replay_parse(const void* bytes, uint32_t size,
                                                    rollback_replay** replay);

/// Gives up the handle, which may be null.
void ROLLBACK_CALL rollback_replay_destroy(rollback_replay* replay);

/// Whether a replay is whole. In every case, the frames that it has can be played.
enum {
  ROLLBACK_REPLAY_COMPLETE = 0,   ///< The recording was closed, and nothing is missing.
  ROLLBACK_REPLAY_UNCLOSED = 1,   ///< The game crashed, or is still recording.
  ROLLBACK_REPLAY_TRUNCATED = 2,  ///< It stops within a chunk.
  ROLLBACK_REPLAY_DAMAGED = 3,    ///< Its later bytes fail their check.
  ROLLBACK_REPLAY_OVERFLOWED = 4  ///< The recording's buffer or the file was full.
};

/// What a replay says about itself. The pointers live as long as the replay's handle.
typedef struct rollback_replay_info {
  uint32_t struct_size;       ///< The size of this struct.
  uint32_t player_count;      ///< Slots in the match.
  uint32_t local_players;     ///< A bit for each slot of the machine that recorded it.
  uint32_t input_size;        ///< As recorded.
  uint32_t max_state_size;    ///< As recorded.
  int32_t fps;                ///< As recorded.
  int32_t first_frame;        ///< Above 0 if it begins in mid-match.
  int32_t frame_count;        ///< Readable frames, from `first_frame` on.
  int32_t condition;          ///< ROLLBACK_REPLAY_...
  int32_t end_reason;         ///< ROLLBACK_END_...
  int32_t incident_frame;     ///< In an incident file, the first disputed frame; otherwise -1.
  uint32_t metadata_size;     ///< Bytes in `metadata`.
  const void* metadata;       ///< As recorded: whatever bytes the file held.
  const char* content_id;     ///< Likewise, up to the first NUL, so it may not be UTF-8.
  const char* problem;        ///< A sentence that says what is missing and why, or "".
  const void* reserved;       ///< Null.
  double exact_fps;           ///< As recorded: 0 if the rate is `fps`.
  int32_t format_version;     ///< Of the file.
  int32_t max_prediction;     ///< As recorded.
  int32_t input_delay;        ///< As recorded.
  int32_t checksum_interval;  ///< As recorded.
  uint32_t file_size;         ///< In bytes.
  uint32_t readable_size;     ///< The offset at which the last good chunk ends.
} rollback_replay_info;

/// Gives the terms of the match, and the extent and condition of the recording.
rollback_result ROLLBACK_CALL rollback_replay_get_info(const rollback_replay* replay,
                                                       rollback_replay_info* info);

/// Fails with ROLLBACK_ERROR_WRONG_GAME unless the replay has `player_count` players, and the
/// content id and input size of `config`.
rollback_result ROLLBACK_CALL rollback_replay_check_game(const rollback_replay* replay,
                                                         const rollback_config* config,
                                                         uint32_t player_count);

/// Copies one recorded input of `size` bytes. `status` gets ROLLBACK_INPUT_..., and may be null.
rollback_result ROLLBACK_CALL rollback_replay_get_input(const rollback_replay* replay,
                                                        int32_t frame, int32_t player, void* input,
                                                        uint32_t size, int32_t* status);

/// A starting state, a repair or a keyframe. The pointer lives as long as the replay's handle.
typedef struct rollback_replay_state {
  uint32_t struct_size;  ///< The size of this struct.
  int32_t frame;         ///< This is the state before that frame.
  uint32_t state_size;   ///< Bytes in `state`.
  uint32_t padding;      ///< Not used.
  const void* state;     ///< Whatever the file held, with any alignment. Check it before use.
} rollback_replay_state;

/// Gives a state that the match went on from after a desync. `index` counts from 0, in order of
/// frame. Returns ROLLBACK_NOTHING after the last.
rollback_result ROLLBACK_CALL rollback_replay_get_repair(const rollback_replay* replay,
                                                         uint32_t index,
                                                         rollback_replay_state* state);

/// The same, for the states that seeks can start from.
rollback_result ROLLBACK_CALL rollback_replay_get_keyframe(const rollback_replay* replay,
                                                           uint32_t index,
                                                           rollback_replay_state* state);

/// Gives the state before the first frame, or returns ROLLBACK_NOTHING if the file has none.
rollback_result ROLLBACK_CALL rollback_replay_get_start_state(const rollback_replay* replay,
                                                              rollback_replay_state* state);

/// Gives a recorded checksum, and the frame whose state it is of. `index` counts from 0, in order
/// of frame. Returns ROLLBACK_NOTHING after the last.
rollback_result ROLLBACK_CALL rollback_replay_get_checksum(const rollback_replay* replay,
                                                           uint32_t index, int32_t* frame,
                                                           rollback_checksum* checksum);

/// What rollback_recording_add_note() was given. The pointer lives as long as the replay's handle.
typedef struct rollback_replay_note {
  uint32_t struct_size;  ///< The size of this struct.
  uint32_t kind;         ///< What it is, in the game's own numbering.
  uint32_t size;         ///< Of `bytes`.
  uint32_t padding;      ///< Not used.
  const void* bytes;     ///< Whatever the file held.
} rollback_replay_note;

/// Gives a note, in the order in which they were added. Returns ROLLBACK_NOTHING after the last.
rollback_result ROLLBACK_CALL rollback_replay_get_note(const rollback_replay* replay,
                                                       uint32_t index, rollback_replay_note* note);

/// What one machine knew about a desync.
typedef struct rollback_incident {
  uint32_t struct_size;               ///< The size of this struct.
  int32_t frame;                      ///< The first frame whose checksums differed.
  int32_t player;                     ///< The lowest slot of the machine that disagreed, or -1.
  uint32_t state_count;               ///< States at `frame` and the checksum frames near it.
  rollback_checksum local_checksum;   ///< The recording machine's.
  rollback_checksum remote_checksum;  ///< The other one.
} rollback_incident;

/// Gives the desync of an incident file. For a plain replay, this and the next three calls return
/// ROLLBACK_NOTHING.
rollback_result ROLLBACK_CALL rollback_replay_get_incident(const rollback_replay* replay,
                                                           rollback_incident* incident);

/// A state that the recording machine had. The pointers live as long as the replay's handle.
typedef struct rollback_incident_state {
  uint32_t struct_size;                     ///< The size of this struct.
  int32_t frame;                            ///< This is the state before that frame.
  uint32_t state_size;                      ///< Bytes in `state`.
  uint32_t padding;                         ///< Not used.
  rollback_checksum checksum;               ///< As the game gave it.
  const void* state;                        ///< Whatever the file held, with any alignment.
  const rollback_description* description;  ///< As rollback_game::describe gave it.
} rollback_incident_state;

/// Gives one of those states, in order of frame. Returns ROLLBACK_NOTHING after the last.
rollback_result ROLLBACK_CALL rollback_replay_get_incident_state(const rollback_replay* replay,
                                                                 uint32_t index,
                                                                 rollback_incident_state* state);

/// Gives the session's totals when the incident file was written.
rollback_result ROLLBACK_CALL rollback_replay_get_incident_session_stats(
    const rollback_replay* replay, rollback_session_stats* stats);

/// Gives the state of the link to the machine that disagreed, or returns ROLLBACK_NOTHING.
rollback_result ROLLBACK_CALL rollback_replay_get_incident_peer_stats(const rollback_replay* replay,
                                                                      rollback_peer_stats* stats);

/// The settings of a playback.
typedef struct rollback_playback_config {
  uint32_t struct_size;      ///< The size of this struct.
  uint32_t keyframe_memory;  ///< The most bytes for the states that seeks start from [64 MiB].
  int32_t seek_slice;  ///< The most frames that one tick of a seek simulates, or 0 for all [0].
  uint32_t padding;    ///< Leave it 0.
} rollback_playback_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_playback_config_init(rollback_playback_config* config,
                                                            uint32_t struct_size);

/// Makes a session that plays a replay. `config` is the game's own, and `options` may be null. At
/// the first tick the game must be as it was when the match began. A replay of another game, or one
/// without `player_count` players, is refused with ROLLBACK_ERROR_WRONG_GAME.
rollback_result ROLLBACK_CALL rollback_playback_create(const rollback_config* config,
                                                       uint32_t player_count,
                                                       const rollback_replay* replay,
                                                       const rollback_playback_config* options,
                                                       rollback_session** session);

/// Makes the next tick move to the state before `frame`. With a `seek_slice` it may take several:
/// see rollback_session_get_progress(). A seek back revives an ended session.
rollback_result ROLLBACK_CALL rollback_playback_seek(rollback_session* session, int32_t frame);

/// Pauses, and moves by `frames`, either way, as a seek does.
rollback_result ROLLBACK_CALL rollback_playback_step(rollback_session* session, int32_t frames);

/// While paused, ticks wait unless they seek or step.
rollback_result ROLLBACK_CALL rollback_playback_set_paused(rollback_session* session,
                                                           int32_t paused);

/// Sets the frames a tick, from 1/64 to 64.
rollback_result ROLLBACK_CALL rollback_playback_set_speed(rollback_session* session, double speed);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
