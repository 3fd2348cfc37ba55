#ifndef ROLLBACK_C_GAME_H
#define ROLLBACK_C_GAME_H

/// @file
/// What a game gives to a session. The conventions are in rollback.h.

#include <rollback/c/basics.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// A 128-bit hash of a game state. It never grows.
typedef struct rollback_checksum {
  uint64_t low;   ///< Bits 0 to 63.
  uint64_t high;  ///< Bits 64 to 127.
} rollback_checksum;

/// The checksum that sessions use unless the game has its own: XXH3-128.
rollback_result ROLLBACK_CALL rollback_checksum_of(const void* state, uint32_t size,
                                                   rollback_checksum* checksum);

/// Writes 32 hex digits, most significant first.
rollback_result ROLLBACK_CALL rollback_checksum_to_text(const rollback_checksum* checksum,
                                                        char* text, uint32_t capacity);

/// Where a player's input for a frame came from.
enum {
  ROLLBACK_INPUT_CONFIRMED = 0,  ///< It is what the player pressed.
  ROLLBACK_INPUT_PREDICTED = 1,  ///< A guess. A right one is not run again: treat it as confirmed.
  ROLLBACK_INPUT_DISCONNECTED = 2  ///< The player is gone, and this repeats their last input.
};

/// One frame to simulate.
typedef struct rollback_step {
  uint32_t struct_size;     ///< As the library knows it. Read no further.
  int32_t frame;            ///< The frame's number, from 0.
  uint32_t player_count;    ///< Slots in the match.
  uint32_t input_size;      ///< Bytes in one input.
  int32_t resimulating;     ///< This frame is being corrected, sought or caught up on.
  int32_t speculative;      ///< This frame runs ahead only to be shown, and will be undone.
  const void* inputs;       ///< By slot, back to back, aligned to 8: an array of your inputs.
  const int32_t* statuses;  ///< By slot: ROLLBACK_INPUT_...
  int32_t hidden;    ///< This frame will not be shown. Skip drawing and sound, and nothing else.
  uint32_t padding;  ///< Not used.
} rollback_step;

/// The names of a state's fields. The one that rollback_game::describe gets lives for that call.
typedef struct rollback_description rollback_description;

/// How to read a field's bytes.
enum {
  ROLLBACK_FIELD_BYTES = 0,             ///< As hex.
  ROLLBACK_FIELD_UNSIGNED_INTEGER = 1,  ///< Of 1, 2, 4 or 8 bytes.
  ROLLBACK_FIELD_SIGNED_INTEGER = 2,    ///< Of 1, 2, 4 or 8 bytes.
  ROLLBACK_FIELD_FLOATING_POINT = 3,    ///< Of 4 or 8 bytes.
  ROLLBACK_FIELD_POINTER = 4            ///< An address, which has no place in a state.
};

/// Names `count` values of `size` bytes each at `offset`. `kind` is ROLLBACK_FIELD_...
rollback_result ROLLBACK_CALL rollback_description_add(rollback_description* description,
                                                       const char* name, uint32_t offset,
                                                       uint32_t size, int32_t kind, uint32_t count);

/// Says in which byte order the state's values are. Without this call, in that of this machine.
rollback_result ROLLBACK_CALL rollback_description_set_big_endian(rollback_description* description,
                                                                  int32_t big_endian);

/// The simulation that a session drives. The first three callbacks are required.
typedef struct rollback_game {
  uint32_t struct_size;  ///< The size of this struct.
  uint32_t padding;      ///< Not used.
  void* user;            ///< Passed to each callback.

  /// Writes the whole state and returns its size. If it does not fit, returns the size needed.
  /// Machines save on different frames, so it must not change what later frames compute.
  uint32_t(ROLLBACK_CALL* save)(void* user, void* buffer, uint32_t capacity);

  /// Replaces the whole state with one that `save` wrote.
  void(ROLLBACK_CALL* load)(void* user, const void* state, uint32_t size);

  /// Simulates one frame. The result must depend on the state and the inputs alone.
  void(ROLLBACK_CALL* advance)(void* user, const rollback_step* step);

  /// Hashes a saved state, to leave out parts that may differ. Null: rollback_checksum_of().
  void(ROLLBACK_CALL* checksum)(void* user, const void* state, uint32_t size,
                                rollback_checksum* checksum);

  /// Returns 0 to refuse a state from another machine or a file, whose bytes may be anything.
  int32_t(ROLLBACK_CALL* is_valid)(void* user, const void* state, uint32_t size);

  /// Names the fields of a saved state, so that reports can. It is never called within a tick.
  void(ROLLBACK_CALL* describe)(void* user, const void* state, uint32_t size,
                                rollback_description* description);

  /// Is called after each `save` and `load`. Returns null if that worked, or else the reason, which
  /// is copied. The tick then returns ROLLBACK_ERROR_GAME_FAILED. A state from another machine or a
  /// file is refused instead, if the session can do without it.
  const char*(ROLLBACK_CALL* get_failure)(void* user);

  /// As `is_valid`, for the bytes of rollback_config::memory.
  int32_t(ROLLBACK_CALL* is_valid_memory)(void* user, const void* memory, uint32_t size);

  /// As `describe`, for those bytes.
  void(ROLLBACK_CALL* describe_memory)(void* user, const void* memory, uint32_t size,
                                       rollback_description* description);
} rollback_game;

/// A frame that will never change.
typedef struct rollback_confirmed_frame {
  uint32_t struct_size;        ///< As the library knows it. Read no further.
  int32_t frame;               ///< The frame's number.
  uint32_t player_count;       ///< Slots in the match.
  uint32_t input_size;         ///< Bytes in one input.
  int32_t has_checksum;        ///< This is a checksum frame.
  uint32_t state_size;         ///< Bytes in `state`.
  rollback_checksum checksum;  ///< On checksum frames, that of `state`.
  const void* inputs;          ///< As in rollback_step.
  const int32_t* statuses;     ///< By slot. None is ROLLBACK_INPUT_PREDICTED.
  const void* state;           ///< On checksum frames, the state before these inputs.
} rollback_confirmed_frame;

/// Receives each confirmed frame once, in order, from inside a tick. It should not block.
typedef void(ROLLBACK_CALL* rollback_observer_fn)(void* user,
                                                  const rollback_confirmed_frame* confirmed);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
