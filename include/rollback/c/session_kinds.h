#ifndef ROLLBACK_C_SESSION_KINDS_H
#define ROLLBACK_C_SESSION_KINDS_H

/// @file
/// P2P, spectator and synctest sessions. The conventions are in rollback.h.

#include <rollback/c/session.h>
#include <rollback/c/socket.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// Who plays a slot.
enum {
  ROLLBACK_PLAYER_LOCAL = 0,    ///< Someone on this machine.
  ROLLBACK_PLAYER_REMOTE = 1,   ///< Someone on the machine at `address`.
  ROLLBACK_PLAYER_RESERVED = 2  ///< Nobody, until the machine at `address` joins.
};

/// One slot. Its index in the list is the same on every machine. It never grows.
typedef struct rollback_player {
  int32_t kind;              ///< ROLLBACK_PLAYER_...
  uint32_t padding;          ///< Not used.
  rollback_address address;  ///< Players who share a machine share its address.
} rollback_player;

/// Makes a match, and takes all the memory that it will need. One session reads a socket at a time.
rollback_result ROLLBACK_CALL rollback_p2p_create(const rollback_config* config,
                                                  const rollback_player* players,
                                                  uint32_t player_count, rollback_socket* socket,
                                                  rollback_session** session);

/// Makes a match on this machine alone.
rollback_result ROLLBACK_CALL rollback_p2p_create_local(const rollback_config* config,
                                                        uint32_t player_count,
                                                        rollback_session** session);

/// Enters a match that is under way, in the local slots, which the others have reserved or
/// dropped. Protocol v2 takes only one. `coordinator` is a slot of the machine to ask; with -1, any
/// that answers.
rollback_result ROLLBACK_CALL rollback_p2p_join(const rollback_config* config,
                                                const rollback_player* players,
                                                uint32_t player_count, rollback_socket* socket,
                                                int32_t coordinator, rollback_session** session);

/// Ends the match after frame `last`, usually a confirmed knock-out. Tick on until it has ended.
rollback_result ROLLBACK_CALL rollback_p2p_finish(rollback_session* session, int32_t last);

/// Gives the first frame after `frame` whose state the machines compare. Finish on that instead of
/// on the knock-out, or a desync since the previous checksum goes unnoticed.
rollback_result ROLLBACK_CALL rollback_p2p_get_checksum_frame_after(const rollback_session* session,
                                                                    int32_t frame,
                                                                    int32_t* checksum_frame);

/// Says goodbye to every machine at once. The next tick ends the session.
rollback_result ROLLBACK_CALL rollback_p2p_leave(rollback_session* session);

/// Pauses the match on every machine, a few frames from now. The time counts against this machine's
/// `pause_budget_ns`, and the pause ends by itself when that is used up. Native protocol only.
rollback_result ROLLBACK_CALL rollback_p2p_pause(rollback_session* session);

/// Ends this machine's pause, if it has one. Another machine's pause goes on.
rollback_result ROLLBACK_CALL rollback_p2p_resume(rollback_session* session);

/// Gives what is left of this machine's `pause_budget_ns`.
rollback_result ROLLBACK_CALL rollback_p2p_get_pause_time_left(const rollback_session* session,
                                                               int64_t* left_ns);

/// Stops before `frame` until every machine is ready, for up to `load_timeout_ns`. Each game calls
/// it with the same frame, which it has not simulated yet. Native protocol only.
rollback_result ROLLBACK_CALL rollback_p2p_wait_at(rollback_session* session, int32_t frame);

/// This machine has loaded what it needs for the frame given to rollback_p2p_wait_at().
rollback_result ROLLBACK_CALL rollback_p2p_ready(rollback_session* session);

/// Removes the machine of a remote player. The others play on.
rollback_result ROLLBACK_CALL rollback_p2p_kick(rollback_session* session, int32_t player);

/// Kicks a remote player's machine if it is in the match, and never lets it join again. Call it on
/// every machine.
rollback_result ROLLBACK_CALL rollback_p2p_ban(rollback_session* session, int32_t player);

/// Changes a local player's input delay, 0 to 30, at the next tick.
rollback_result ROLLBACK_CALL rollback_p2p_set_input_delay(rollback_session* session,
                                                           int32_t player, int32_t frames);

/// Gives the least input delay that keeps rollbacks to about `tolerated_rollback` frames; 3 suits
/// most games. Returns ROLLBACK_NOTHING until every link has been measured.
rollback_result ROLLBACK_CALL rollback_p2p_get_recommended_input_delay(
    const rollback_session* session, int32_t tolerated_rollback, int32_t* frames);

/// Gives ROLLBACK_PROTOCOL_NATIVE or ROLLBACK_PROTOCOL_V2. Returns ROLLBACK_NOTHING until the
/// protocol is chosen, which is at the latest when the first frame is played.
rollback_result ROLLBACK_CALL rollback_p2p_get_protocol(const rollback_session* session,
                                                        int32_t* protocol);

/// Whether the machines that still play with this one are most of the match. If a network splits,
/// each part plays on, and at most one of them holds the majority. Without hot-join, machines that
/// left on purpose no longer count.
enum {
  ROLLBACK_MAJORITY_UNKNOWN = 0,  ///< The match has not started, or it is played in protocol v2.
  ROLLBACK_MAJORITY_HELD = 1,     ///< More than half of those that started the match.
  ROLLBACK_MAJORITY_LOST = 2      ///< Half or fewer.
};

/// Gives ROLLBACK_MAJORITY_... Ask it before you trust a result.
rollback_result ROLLBACK_CALL rollback_p2p_get_majority(const rollback_session* session,
                                                        int32_t* majority);

/// Gives the state of the link to the machine of a remote player.
rollback_result ROLLBACK_CALL rollback_p2p_get_peer_stats(const rollback_session* session,
                                                          int32_t player,
                                                          rollback_peer_stats* stats);

/// How a spectator plays what it receives.
typedef struct rollback_spectator_config {
  uint32_t struct_size;   ///< The size of this struct.
  int32_t buffer_frames;  ///< Frames held back against jitter and loss, 0 to 256 [6].
  int32_t max_steps;      ///< The most frames that one tick simulates, 1 to 128 [8].
  uint32_t padding;       ///< Leave it 0.
  int32_t start_live;     ///< Start from a recent state, even if a host has the whole match [0].
  uint32_t more_padding;  ///< Leave it 0.
} rollback_spectator_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_spectator_config_init(rollback_spectator_config* config,
                                                             uint32_t struct_size);

/// Watches a match, from its start or from a recent state. `config` has its shared settings.
/// `hosts` are 1 to 4 players or spectators that have added this machine. `options` may be null.
rollback_result ROLLBACK_CALL rollback_spectator_create(
    const rollback_config* config, uint32_t player_count, const rollback_address* hosts,
    uint32_t host_count, rollback_socket* socket, const rollback_spectator_config* options,
    rollback_session** session);

/// Gives the state of the link to one of the hosts.
rollback_result ROLLBACK_CALL rollback_spectator_get_host_stats(const rollback_session* session,
                                                                const rollback_address* host,
                                                                rollback_peer_stats* stats);

/// A part of a saved state. It never grows.
typedef struct rollback_range {
  uint32_t offset;  ///< Bytes from the start of the state.
  uint32_t size;    ///< Its length in bytes.
} rollback_range;

/// How a synctest checks.
typedef struct rollback_synctest_config {
  uint32_t struct_size;    ///< The size of this struct.
  int32_t check_distance;  ///< Frames to roll back on every tick, 1 to 32 [0: `max_prediction`].
  int32_t find_pointers;   ///< Fail if the state seems to hold an address [1].
  uint32_t padding;        ///< Not used.

  /// A second, fresh instance of the game that plays along without rolling back, or null. The
  /// struct is copied, and its callbacks are used until the session is destroyed.
  const rollback_game* twin;

  /// Parts of the state that are neither compared nor searched for pointers. They are copied.
  const rollback_range* ignored;
  const void* start_state;    ///< The game and its twin load it first. It is copied. May be null.
  uint32_t ignored_count;     ///< Up to 4,096 [0].
  uint32_t start_state_size;  ///< Bytes in `start_state` [0].
  int32_t first_frame;        ///< The first frame's number. Above 0, it needs a `start_state` [0].
  int32_t warm_up_frames;     ///< The first frames run once, with no save, load or check [0].
  int32_t use_checksum;       ///< States count as equal if rollback_game::checksum is [0].
  uint32_t more_padding;      ///< Leave it 0.
} rollback_synctest_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_synctest_config_init(rollback_synctest_config* config,
                                                            uint32_t struct_size);

/// Makes a session that finds desyncs without a network: every tick rolls back and compares, also
/// after running on the wrong guesses that a match would make. It ends as ROLLBACK_END_DESYNCED on
/// a difference. Every player is local. `options` may be null.
rollback_result ROLLBACK_CALL rollback_synctest_create(const rollback_config* config,
                                                       uint32_t player_count,
                                                       const rollback_synctest_config* options,
                                                       rollback_session** session);

/// Marks a player's inputs as ROLLBACK_INPUT_DISCONNECTED from the next one on, or stops doing so.
rollback_result ROLLBACK_CALL rollback_synctest_set_disconnected(rollback_session* session,
                                                                 int32_t player,
                                                                 int32_t disconnected);

/// Says what differed and the likely cause, or returns ROLLBACK_NOTHING. The report lives until
/// this is called again or the session is destroyed.
rollback_result ROLLBACK_CALL rollback_synctest_get_failure(rollback_session* session,
                                                            const rollback_game* game,
                                                            const char** report);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
