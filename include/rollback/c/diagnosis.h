#ifndef ROLLBACK_C_DIAGNOSIS_H
#define ROLLBACK_C_DIAGNOSIS_H

/// @file
/// The synctest in one call, and what differs between states. The conventions are in rollback.h.

#include <rollback/c/replay.h>
#include <rollback/c/session_kinds.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// What a synctest or a comparison found.
typedef struct rollback_report rollback_report;

/// Gives up the handle, which may be null.
void ROLLBACK_CALL rollback_report_destroy(rollback_report* report);

/// What rollback_synctest_run() plays, and how it makes games.
typedef struct rollback_synctest_plan {
  uint32_t struct_size;    ///< The size of this struct.
  uint32_t player_count;   ///< 1 to 16 [2].
  uint64_t seed;           ///< Of the inputs, which mash, hold and rest as players do [1].
  int32_t frames;          ///< At each check distance, up to 10 million [1,200].
  int32_t warm_up_frames;  ///< They come before `frames`, and run once with no check [0].
  int32_t first_frame;     ///< The first frame's number. Above 0, it needs a `start_state` [0].
  int32_t find_pointers;   ///< Fail if the state seems to hold an address [1].
  int32_t use_twin;        ///< Clear it if two games cannot live at once, as with globals [1].
  int32_t use_checksum;    ///< States count as equal if rollback_game::checksum is [0].
  uint32_t ignored_count;  ///< Up to 4,096 [0].
  uint32_t ignored_name_count;       ///< Up to 4,096 [0].
  uint32_t start_state_size;         ///< Bytes in `start_state` [0].
  uint32_t game_size;                ///< Bytes in the `memory` of `create_game`, up to 1 GiB [0].
  const rollback_range* ignored;     ///< Parts of the state that are not checked.
  const char* const* ignored_names;  ///< The same, as fields of rollback_game::describe.
  const void* start_state;           ///< Each game loads it first. May be null.
  const rollback_replay* replay;     ///< Play its inputs instead of seeded ones. May be null.
  const char* failure_path;  ///< Where a failure is saved, or null ["synctest-failure.rbk"].
  void* user;                ///< Passed to the three callbacks.

  /// Makes a fresh game, fills `game`, which comes with its `struct_size` set, and returns 1. With
  /// 0, the test fails with ROLLBACK_ERROR_GAME_FAILED. Required. `memory` is aligned to 64 and
  /// full of junk: put the game there, and the test finds the members that you forgot to set.
  int32_t(ROLLBACK_CALL* create_game)(void* user, void* memory, rollback_game* game);

  /// Ends a game for which `create_game` returned 1. It gets that rollback_game::user. May be null.
  void(ROLLBACK_CALL* destroy_game)(void* user, void* game_user);

  /// Turns one player's random bytes into an input that the game accepts. Null: any will do.
  void(ROLLBACK_CALL* constrain_input)(void* user, void* input, uint32_t size);
} rollback_synctest_plan;

/// Sets the defaults. `struct_size` is `sizeof *plan`.
rollback_result ROLLBACK_CALL rollback_synctest_plan_init(rollback_synctest_plan* plan,
                                                          uint32_t struct_size);

/// Tests a game for determinism at each check distance, on fresh games, and shrinks a failure to a
/// few inputs. An error means that the test could not run. Otherwise read
/// rollback_report_info::failed.
rollback_result ROLLBACK_CALL rollback_synctest_run(const rollback_config* config,
                                                    const rollback_synctest_plan* plan,
                                                    rollback_report** report);

/// As rollback_synctest_get_failure(), with the details. After ROLLBACK_NOTHING, `report` is null.
rollback_result ROLLBACK_CALL rollback_synctest_get_report(const rollback_session* session,
                                                           const rollback_game* game,
                                                           rollback_report** report);

/// The check that a game failed.
enum {
  ROLLBACK_SYNC_NONE = -1,              ///< It failed none, or the report is of a comparison.
  ROLLBACK_SYNC_RESIMULATION = 0,       ///< Running frames again gave another state.
  ROLLBACK_SYNC_RESTORE = 1,            ///< Loading a state and saving it again gave another state.
  ROLLBACK_SYNC_UNWRITTEN_BYTES = 2,    ///< `save` left bytes of the state unwritten.
  ROLLBACK_SYNC_OTHER_INSTANCE = 3,     ///< A second instance of the game reached another state.
  ROLLBACK_SYNC_POINTER = 4,            ///< The state holds an address.
  ROLLBACK_SYNC_SAVE_CHANGES_STATE = 5  ///< The same frames gave another state without saves.
};

/// What a report says. The pointers live as long as the report.
typedef struct rollback_report_info {
  uint32_t struct_size;      ///< The size of this struct.
  int32_t failed;            ///< The game failed a check, or the states differ.
  int32_t fault;             ///< ROLLBACK_SYNC_...
  int32_t frame;             ///< The state in question is the one before this frame; or -1.
  int32_t checksums_agree;   ///< rollback_game::checksum leaves the differing bytes out.
  int32_t check_distance;    ///< Of rollback_synctest_run(): the smallest at which it failed.
  int32_t frame_count;       ///< Likewise: the frames of the shortest failing inputs that it found.
  int32_t has_disconnected;  ///< Some of those inputs are ROLLBACK_INPUT_DISCONNECTED.
  uint32_t inputs_size;      ///< Bytes in `inputs`.
  uint32_t padding;          ///< Not used.
  const void* inputs;        ///< Those inputs, by frame and then by player.
  const char* replay_path;   ///< Where they were saved, or "".
  const char* error;         ///< Why they could not be saved, or "".
  const char* text;          ///< The outcome in a few lines.
} rollback_report_info;

/// Fills `info`.
rollback_result ROLLBACK_CALL rollback_report_get_info(const rollback_report* report,
                                                       rollback_report_info* info);

/// One place where two states differ. The pointers live as long as the report.
typedef struct rollback_difference {
  uint32_t struct_size;  ///< The size of this struct.
  uint32_t padding;      ///< Not used.
  const char* name;      ///< "fighters[1].velocity.x", or "bytes 12 to 15" where nothing is named.
  const char* first;     ///< Its value in the first state, or "absent".
  const char* second;    ///< Its value in the second. For a pointer, "".
} rollback_difference;

/// Gives a difference, in order of position. Returns ROLLBACK_NOTHING after the last.
rollback_result ROLLBACK_CALL rollback_report_get_difference(const rollback_report* report,
                                                             uint32_t index,
                                                             rollback_difference* difference);

/// For a synctest: gives one of up to 64 ranges that together hold every differing byte, and that
/// suit `ignored`. Returns ROLLBACK_NOTHING after the last.
rollback_result ROLLBACK_CALL rollback_report_get_range(const rollback_report* report,
                                                        uint32_t index, rollback_range* range);

/// Makes an empty description, to fill as rollback_game::describe does.
rollback_result ROLLBACK_CALL rollback_description_create(rollback_description** description);

/// Gives up a handle from rollback_description_create(). Null, or any other, is ignored.
void ROLLBACK_CALL rollback_description_destroy(rollback_description* description);

/// A named value, or array of values, within a state.
typedef struct rollback_field {
  uint32_t struct_size;  ///< The size of this struct.
  uint32_t offset;       ///< Bytes from the start of the state. From a file, it may not fit.
  uint32_t size;         ///< Bytes in one value.
  int32_t kind;          ///< ROLLBACK_FIELD_...
  uint32_t count;        ///< Values in a row.
  int32_t big_endian;    ///< The byte order of the state's values.
  const char* name;      ///< It lives until the description changes or ends.
} rollback_field;

/// Gives a field, in the order in which they were added. Returns ROLLBACK_NOTHING after the last.
rollback_result ROLLBACK_CALL rollback_description_get_field(
    const rollback_description* description, uint32_t index, rollback_field* field);

/// Finds the first `max_count` differences between two states. Fields are paired by name, so the
/// states may differ in length. Either description may be null.
rollback_result ROLLBACK_CALL rollback_states_compare(
    const void* first, uint32_t first_size, const rollback_description* first_description,
    const void* second, uint32_t second_size, const rollback_description* second_description,
    uint32_t max_count, rollback_report** report);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
