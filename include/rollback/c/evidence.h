#ifndef ROLLBACK_C_EVIDENCE_H
#define ROLLBACK_C_EVIDENCE_H

/// @file
/// Signed match records. The conventions are in rollback.h.

#include <rollback/c/channel.h>
#include <rollback/c/replay.h>
#include <rollback/c/session_kinds.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// What a finding is worth.
enum {
  ROLLBACK_STANDING_PROVED = 0,  ///< The player's own signatures show it to anyone.
  ROLLBACK_STANDING_LOCAL = 1,   ///< This machine saw it, but cannot show it to others.
  ROLLBACK_STANDING_DISPUTE = 2  ///< Something does not add up, and it may be nobody's fault.
};

/// What was found about a player. Later releases may add more.
enum {
  ROLLBACK_FINDING_CONFLICTING_STATEMENTS = 0,  ///< It signed two checkpoints that conflict.
  ROLLBACK_FINDING_WRONG_STATE = 1,   ///< Its signed state does not follow from its signed inputs.
  ROLLBACK_FINDING_OTHER_INPUTS = 2,  ///< It signed other inputs than passed between us.
  ROLLBACK_FINDING_STOPPED_SIGNING = 3,  ///< It has not signed for ten checkpoints.
  ROLLBACK_FINDING_INPUT_DISPUTE = 4,    ///< It and another signer differ on the inputs of `slot`.
  ROLLBACK_FINDING_STATE_DISPUTE = 5,    ///< It and another signer differ on the state alone.
  ROLLBACK_FINDING_INVALID_CHECKPOINT = 6,  ///< One in its name is not signed for this match.
  ROLLBACK_FINDING_SECOND_RUN = 7,          ///< It has signed for two runs of this match.
  ROLLBACK_FINDING_RECORD_DIFFERS = 8,  ///< The replay has other inputs for `slot` than it signed.
  ROLLBACK_FINDING_OTHER_MATCH = 9,     ///< The replay is not of the match that was asked about.
  ROLLBACK_FINDING_OTHER_STATE = 10,    ///< It went on from another state than the replay.
  ROLLBACK_FINDING_REPAIRED = 11        ///< The result does not follow from the inputs alone.
};

/// Something for the game, or a server, to judge. Nobody is ejected for it.
typedef struct rollback_finding {
  uint32_t struct_size;  ///< The size of this struct.
  int32_t kind;          ///< ROLLBACK_FINDING_...
  int32_t standing;      ///< ROLLBACK_STANDING_...
  int32_t player;        ///< The lowest slot of the signer, or -1.
  int32_t frame;  ///< Of the checkpoint that shows it, or -1. The cause lies before that frame.
  int32_t slot;   ///< The lowest slot whose inputs differ, or -1.
} rollback_finding;

/// Writes a sentence that says no more than is known. It counts players from 1, and allocates.
/// Twice ROLLBACK_TEXT_SIZE holds any.
rollback_result ROLLBACK_CALL rollback_finding_to_text(const rollback_finding* finding, char* text,
                                                       uint32_t capacity);

/// For a game with its own rollback_game::checksum: returns the bytes of a state that must be equal
/// on all machines, and sets `part_size`. They need only live until the next call.
typedef const void*(ROLLBACK_CALL* rollback_shared_part_fn)(void* user, const void* state,
                                                            uint32_t size, uint32_t* part_size);

/// What a witness signs, besides the match itself. Start it with zeros. All machines must give the
/// same values.
typedef struct rollback_witness_config {
  uint32_t struct_size;  ///< The size of this struct.
  int32_t channel;       ///< One of the channel socket's, for checkpoints alone.

  /// A random number that your server drew for this one match and gave to this machine itself.
  /// Never take it from another player or a room. 0 for a match that no server will count.
  uint64_t match_id;
  uint64_t match_seed;      ///< The game's seed.
  uint32_t key_count;       ///< One for each slot.
  uint32_t padding;         ///< Not used.
  const char* const* keys;  ///< Public keys, by slot. Slots on one machine have the same key.
  const rollback_recording_config* recording;  ///< Its metadata is signed. May be null.
  rollback_shared_part_fn shared_part;         ///< Required if the game has its own checksum.
  void* user;                                  ///< Passed to it, until the witness is destroyed.
} rollback_witness_config;

/// Signs one match on one machine, checks what the others sign, and puts it all in the replay. It
/// keeps its session and socket alive, and allocates nothing after creation.
typedef struct rollback_witness rollback_witness;

/// Call it before the first tick, with `game` as the match begins, and the `config` and `players`
/// of the P2P `session`. It starts the session's recording. `socket` is a channel socket or a room.
rollback_result ROLLBACK_CALL rollback_witness_create(
    const rollback_witness_config* options, const char* identity, const rollback_config* config,
    const rollback_player* players, uint32_t player_count, rollback_session* session,
    const rollback_game* game, rollback_socket* socket, rollback_witness** witness);

/// Gives up the handle, which may be null.
void ROLLBACK_CALL rollback_witness_destroy(rollback_witness* witness);

/// Call it first with every message of the socket. After ROLLBACK_NOTHING the message is the
/// game's.
rollback_result ROLLBACK_CALL rollback_witness_take(rollback_witness* witness,
                                                    const rollback_channel_message* message);

/// Signs, sends and records what is due. Call it after every tick, and while it awaits others.
rollback_result ROLLBACK_CALL rollback_witness_update(rollback_witness* witness);

/// Call it once, right after the session has ended, before `game` changes. If the match was
/// finished, `last` is the frame that every machine gave to rollback_p2p_finish(). Otherwise pass
/// -1.
rollback_result ROLLBACK_CALL rollback_witness_sign_end(rollback_witness* witness,
                                                        const rollback_game* game, int32_t last);

/// Gives 1 if a signature on the end has yet to arrive, here or there. Poll the socket for a few
/// seconds before closing the replay; a poor loser may never send it.
rollback_result ROLLBACK_CALL rollback_witness_awaits_others(const rollback_witness* witness,
                                                             int32_t* awaits);

/// Takes the oldest unread finding, or returns ROLLBACK_NOTHING.
rollback_result ROLLBACK_CALL rollback_witness_next_finding(rollback_witness* witness,
                                                            rollback_finding* finding);

/// What the verifier knows for itself. Start it with zeros. Nothing here should come from the
/// replay or its sender.
typedef struct rollback_verify_config {
  uint32_t struct_size;    ///< The size of this struct.
  uint32_t key_count;      ///< One for each slot.
  int32_t has_match_id;    ///< Without it, any match that these players ever signed can pass.
  int32_t has_match_seed;  ///< Set it if you chose the seed.
  uint64_t match_id;       ///< The id that you issued. If it is not 0, `has_match_id` is implied.
  uint64_t match_seed;     ///< Likewise.

  /// Accepts the states that players took from other machines, at the start or when they joined.
  /// The record does not show that such a state is fair.
  int32_t accept_given_states;
  uint32_t padding;         ///< Not used.
  const char* const* keys;  ///< Public keys, by slot.

  /// To resimulate: the game as the match began, or null. It is left in the state after the vouched
  /// frames, from which the result can be read.
  const rollback_game* game;
  const rollback_config* config;        ///< Required with `game`: its settings.
  rollback_shared_part_fn shared_part;  ///< With `game`: as the witnesses had it.
  void* user;                           ///< Passed to it.
} rollback_verify_config;

/// What a replay shows.
typedef struct rollback_verdict rollback_verdict;

/// Checks a replay's signatures against the verifier's keys. It fails only if there is nothing to
/// judge: the replay is not signed, the keys or the game do not fit it, or it is over the limits.
rollback_result ROLLBACK_CALL rollback_replay_verify(const rollback_replay* replay,
                                                     const rollback_verify_config* config,
                                                     rollback_verdict** verdict);

/// Gives up the handle, which may be null.
void ROLLBACK_CALL rollback_verdict_destroy(rollback_verdict* verdict);

/// The figures of a verdict. The pointers live as long as the verdict.
typedef struct rollback_verdict_info {
  uint32_t struct_size;    ///< The size of this struct.
  int32_t vouched_frames;  ///< Every player signed the inputs for this many frames, but for gaps.
  uint64_t match_id;       ///< As the replay has it. Only signatures make it true.
  uint64_t match_seed;     ///< Likewise.
  int32_t finished;        ///< Every player also signed that the match ended there.
  uint32_t finding_count;  ///< Each kind comes at most once for each player.
  uint32_t player_count;   ///< Entries in `signed_frames`.
  uint32_t repair_count;   ///< Entries in `repairs`.
  const int32_t* signed_frames;  ///< By slot: how many of the frames that player signed.
  const int32_t* repairs;        ///< The frames at which the replay has a repair.
} rollback_verdict_info;

/// Fills `info`.
rollback_result ROLLBACK_CALL rollback_verdict_get_info(const rollback_verdict* verdict,
                                                        rollback_verdict_info* info);

/// Gives a finding. `index` counts from 0. Returns ROLLBACK_NOTHING after the last.
rollback_result ROLLBACK_CALL rollback_verdict_get_finding(const rollback_verdict* verdict,
                                                           uint32_t index,
                                                           rollback_finding* finding);

/// Frames that a player did not sign, before it joined. Only the other players vouch for them.
typedef struct rollback_gap {
  uint32_t struct_size;  ///< The size of this struct.
  int32_t player;        ///< The lowest slot of the signer.
  int32_t first;         ///< The first such frame.
  int32_t joined;        ///< The frame after the last.
} rollback_gap;

/// Gives a gap, or returns ROLLBACK_NOTHING after the last. There is none without
/// `accept_given_states`.
rollback_result ROLLBACK_CALL rollback_verdict_get_gap(const rollback_verdict* verdict,
                                                       uint32_t index, rollback_gap* gap);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
