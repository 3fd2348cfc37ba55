#ifndef ROLLBACK_C_SESSION_H
#define ROLLBACK_C_SESSION_H

/// @file
/// What every kind of session has. The conventions are in rollback.h.

#include <rollback/c/basics.h>
#include <rollback/c/event.h>
#include <rollback/c/game.h>
#include <rollback/c/memory.h>
#include <rollback/c/stats.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// What this machine does when it loses another.
enum {
  ROLLBACK_ON_DISCONNECT_HALT = 0,             ///< End the match.
  ROLLBACK_ON_DISCONNECT_CONTINUE_WITHOUT = 1  ///< Play on.
};

/// Whether players may enter a match that is under way.
enum {
  ROLLBACK_HOT_JOIN_OFF = 0,           ///< They may not.
  ROLLBACK_HOT_JOIN_ON = 1,            ///< They may take a reserved slot, or take theirs back.
  ROLLBACK_HOT_JOIN_ANNOUNCE_ONLY = 2  ///< They may not, but we meet peers that have it on.
};

/// How the players' machines talk to each other.
enum {
  ROLLBACK_PROTOCOL_AUTOMATIC = 0,  ///< Native if every machine that starts has it, or else v2.
  ROLLBACK_PROTOCOL_V2 = 1,         ///< The protocol of Fortress Rollback.
  ROLLBACK_PROTOCOL_NATIVE = 2      ///< Ours. A machine that has only v2 is incompatible.
};

/// What the machines do when their states differ.
enum {
  ROLLBACK_ON_DESYNC_REPORT = 0,  ///< They raise an event, and play on apart.
  ROLLBACK_ON_DESYNC_REPAIR = 1  ///< They raise it, and return to the state that most of them have.
};

/// Compression for states that travel. A game only passes it on, and never destroys it.
typedef struct rollback_zstd rollback_zstd;

/// For rollback_config::zstd. It is null if the library was built without zstd. To call it with the
/// static library of a build that has zstd, also link rollback::zstd.
const rollback_zstd* ROLLBACK_CALL rollback_get_zstd(void);

/// The settings of a session, with their defaults in brackets. Those marked "shared" must be equal
/// on all machines. A timeout of INT64_MAX never expires.
typedef struct rollback_config {
  uint32_t struct_size;       ///< The size of this struct.
  uint32_t input_size;        ///< Bytes in one player's input, 1 to 256. Required; shared.
  uint32_t max_state_size;    ///< The most bytes that a save writes, up to 64 MiB. Required, but it
                              ///< may be 0 with `memory`.
  int32_t fps;                ///< Frames a second, 1 to 1,000 [60]. Shared.
  int32_t max_prediction;     ///< Frames that may run on a guess, 0 to 32 [8]. Shared.
  int32_t input_delay;        ///< Frames before a local input takes effect, 0 to 30 [2].
  int32_t checksum_interval;  ///< Frames between checksums; 0 turns them off [60]. Shared.
  int32_t run_ahead;          ///< Frames simulated beyond the present, to be shown, 0 to 8 [0].
  int32_t save_interval;      ///< Frames between saves, 1 to 32 [1].
  int32_t on_disconnect;      ///< ROLLBACK_ON_DISCONNECT_... [halt].
  int32_t hot_join;           ///< ROLLBACK_HOT_JOIN_... [off]. Shared, as off or not.
  int32_t max_spectators;     ///< Places for spectators of this machine, 0 to 32 [0].
  int64_t connect_timeout_ns;     ///< How long to wait for every machine to answer [20 s].
  int64_t disconnect_timeout_ns;  ///< How much silence loses a machine [5 s].
  int64_t stall_timeout_ns;       ///< How long a live machine may hold the match up [15 s].
  int64_t interrupt_timeout_ns;   ///< How much silence raises an event [0.5 s].
  int64_t load_timeout_ns;        ///< How long a machine may only poll at the start [3 min].
  int64_t spectator_history_ns;   ///< How much of the match is kept for spectators [30 min].
  int64_t broadcast_delay_ns;     ///< How long each frame is kept from spectators [0].
  uint64_t seed;                  ///< Of connection ids, for tests. With 0, the system's.
  rollback_clock* clock;          ///< May be null.
  const char* content_id;         ///< Names the game's build, in up to 256 bytes, or null. Shared.
  const void* neutral_input;      ///< The `input_size` bytes for no buttons. Null: zeros. Shared.
  void* user;                     ///< Passed to the two callbacks, until the session is destroyed.

  /// Edits `guess`, which starts as the player's newest real input, `age` frames old. May be null.
  void(ROLLBACK_CALL* predict)(void* user, int32_t player, int32_t age, void* guess, uint32_t size);

  /// Folds a local input that no frame took into the `later` one. May be null.
  void(ROLLBACK_CALL* merge)(void* user, int32_t player, const void* earlier, void* later,
                             uint32_t size);

  int32_t protocol;  ///< ROLLBACK_PROTOCOL_... [automatic].

  /// ROLLBACK_ON_DESYNC_... [report]. With repairs, a tie goes to the lowest slot, so a player can
  /// impose a state: never use them for ranked play. Shared.
  int32_t on_desync;
  int32_t max_repairs;  ///< Repairs in one match, 1 to 1,000 [3]. The next desync ends it. Shared.

  /// The match begins from the state that this player's game has at its first tick. With -1, each
  /// game begins as it is [-1]. Shared.
  int32_t starting_player;
  int32_t starting_frame;  ///< The first frame [0]. Only the machine of `starting_player` reads it.
  uint32_t padding;        ///< Leave it 0.
  int64_t pause_budget_ns;  ///< How long each machine may pause in all, up to 24 hours [0]. Shared.
  const rollback_zstd* zstd;  ///< Compresses the states for machines that set it too, or null.
  rollback_memory* memory;    ///< A region that the session rolls back by itself, or null.

  /// Frames a second, if that is no whole number. `fps` must be the nearest whole one [0]. Shared.
  double exact_fps;
} rollback_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_config_init(rollback_config* config, uint32_t struct_size);

/// A P2P, spectator, synctest or playback session. One game loop drives any of them.
typedef struct rollback_session rollback_session;

/// Leaves the match, which sends on its socket. The handle may be null.
void ROLLBACK_CALL rollback_session_destroy(rollback_session* session);

/// Sets a local player's input, of `input_size` bytes. It holds until it is set again.
rollback_result ROLLBACK_CALL rollback_session_set_input(rollback_session* session, int32_t player,
                                                         const void* input, uint32_t size);

/// What a tick did.
enum {
  ROLLBACK_TICK_CONNECTING = 0,  ///< Not every machine has answered yet.
  ROLLBACK_TICK_ADVANCED = 1,    ///< A new frame was simulated.
  ROLLBACK_TICK_WAITING = 2,     ///< None was, though earlier ones may have been corrected.
  ROLLBACK_TICK_ENDED = 3        ///< The session is over; see rollback_session_info::end_reason.
};

/// Receives, sends, rolls back if a guess was wrong, and simulates. It never blocks or allocates,
/// and does not keep `game`. `status` gets ROLLBACK_TICK_...
rollback_result ROLLBACK_CALL rollback_session_tick(rollback_session* session,
                                                    const rollback_game* game, int32_t* status);

/// Runs the network alone. Call it on loading screens, or between ticks to see inputs sooner.
rollback_result ROLLBACK_CALL rollback_session_poll(rollback_session* session);

/// Takes the oldest unread event, or returns ROLLBACK_NOTHING. The newest 128 are kept.
rollback_result ROLLBACK_CALL rollback_session_next_event(rollback_session* session,
                                                          rollback_event* event);

/// Where a session stands. The fields for other kinds of session are 0.
typedef struct rollback_session_info {
  uint32_t struct_size;     ///< The size of this struct.
  int32_t current_frame;    ///< The next frame to simulate.
  int32_t confirmed_frame;  ///< The newest frame simulated with final inputs, or -1.
  int32_t end_reason;       ///< ROLLBACK_END_...
  int64_t frame_period_ns;  ///< The time from this tick to the next.
  int32_t spectator_count;  ///< Places that are taken. After the end, poll until this is 0.
  int32_t buffered_frames;  ///< Of a spectator: frames that have yet to be played.
  double speed;             ///< Of a playback: frames a tick.
  int32_t paused;           ///< Of a playback.
  uint32_t padding;         ///< Not used.
} rollback_session_info;

/// For a loop that the display paces: gives how many ticks to run now. Call it once a refresh.
/// `fraction` may be null. It gets how far the present lies towards the next tick, from 0 to 1.
rollback_result ROLLBACK_CALL rollback_session_ticks_due(rollback_session* session, int32_t* ticks,
                                                         double* fraction);

/// Tells where the session stands.
rollback_result ROLLBACK_CALL rollback_session_get_info(const rollback_session* session,
                                                        rollback_session_info* info);

/// What keeps a session from its next frame.
enum {
  ROLLBACK_ACTIVITY_RECEIVING_STATE = 0,  ///< A state is on its way. It is counted in bytes.
  ROLLBACK_ACTIVITY_CATCHING_UP = 1,      ///< The frames since that state are played, and counted.
  ROLLBACK_ACTIVITY_SEEKING = 2  ///< A playback runs to the frame that was sought, in frames.
};

/// How far a session is with something that takes many ticks.
typedef struct rollback_progress {
  uint32_t struct_size;  ///< The size of this struct.
  int32_t activity;      ///< ROLLBACK_ACTIVITY_...
  uint64_t done;         ///< It may fall, if the work starts again.
  uint64_t total;        ///< Above 0, and it may grow.
} rollback_progress;

/// For a progress bar. Returns ROLLBACK_NOTHING while the session simply plays or waits.
rollback_result ROLLBACK_CALL rollback_session_get_progress(const rollback_session* session,
                                                            rollback_progress* progress);

/// Gives the totals since creation.
rollback_result ROLLBACK_CALL rollback_session_get_stats(const rollback_session* session,
                                                         rollback_session_stats* stats);

/// Gives `observer` every frame confirmed from now on. A session takes up to 8.
rollback_result ROLLBACK_CALL rollback_session_add_observer(rollback_session* session,
                                                            rollback_observer_fn observer,
                                                            void* user);

/// Removes the observer that was added with the same two values.
rollback_result ROLLBACK_CALL rollback_session_remove_observer(rollback_session* session,
                                                               rollback_observer_fn observer,
                                                               void* user);

/// Gives a place to the machine at `address`, at any time. For P2P and spectator sessions.
rollback_result ROLLBACK_CALL rollback_session_add_spectator(rollback_session* session,
                                                             const rollback_address* address);

/// Says goodbye to a spectator and frees its place.
rollback_result ROLLBACK_CALL rollback_session_remove_spectator(rollback_session* session,
                                                                const rollback_address* address);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
