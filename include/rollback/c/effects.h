#ifndef ROLLBACK_C_EFFECTS_H
#define ROLLBACK_C_EFFECTS_H

/// @file
/// Sounds and sparks that start at once, and only once. The conventions are in rollback.h.

#include <rollback/c/session.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// The settings of an effect ledger.
typedef struct rollback_ledger_config {
  uint32_t struct_size;  ///< The size of this struct.
  uint32_t
      capacity;  ///< The most cues in unconfirmed frames, and new ones a tick: 1 to 4,096 [256].
  int32_t tolerance;  ///< Frames by which a cue may move and stay the same effect, 0 to 32 [2].
  uint32_t padding;   ///< Not used.
} rollback_ledger_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_ledger_config_init(rollback_ledger_config* config,
                                                          uint32_t struct_size);

/// Turns the cues of a simulation that rolls back into effects. It is no part of the game's state.
/// It follows one session at a time, and allocates only at creation.
typedef struct rollback_ledger rollback_ledger;

/// Makes an empty ledger. `config` may be null.
rollback_result ROLLBACK_CALL rollback_ledger_create(const rollback_ledger_config* config,
                                                     rollback_ledger** ledger);

/// Gives up the handle, which may be null.
void ROLLBACK_CALL rollback_ledger_destroy(rollback_ledger* ledger);

/// Call it first in every rollback_game::advance, also for a frame that will raise nothing.
rollback_result ROLLBACK_CALL rollback_ledger_begin(rollback_ledger* ledger,
                                                    const rollback_step* step);

/// Something in the simulation that deserves a sound, a spark or a rumble. It never grows.
typedef struct rollback_cue {
  int32_t kind;        ///< What happened, in the game's own numbering.
  int32_t source;      ///< To whom: a player or an entity.
  int32_t payload[4];  ///< What a rollback may correct, such as a position.
} rollback_cue;

/// Adds a cue to the frame that was begun. Raising one twice makes two effects.
rollback_result ROLLBACK_CALL rollback_ledger_raise(rollback_ledger* ledger,
                                                    const rollback_cue* cue);

/// Call it after every tick, whatever that returned, and then take the effects. Those that were not
/// taken since the last call are lost.
rollback_result ROLLBACK_CALL rollback_ledger_settle(rollback_ledger* ledger,
                                                     const rollback_session* session);

/// What to do about an effect. A game may ignore all but the first.
enum {
  ROLLBACK_EFFECT_START = 0,   ///< Play it. This comes first, and once for each handle.
  ROLLBACK_EFFECT_CANCEL = 1,  ///< Stop it: it did not happen after all.
  ROLLBACK_EFFECT_UPDATE = 2,  ///< It happened on another frame, or with another payload.
  ROLLBACK_EFFECT_RESUME = 3   ///< It was cancelled, but did happen.
};

/// One instruction for the game's sound and picture.
typedef struct rollback_effect {
  uint32_t struct_size;  ///< The size of this struct.
  int32_t action;        ///< ROLLBACK_EFFECT_...
  uint64_t handle;       ///< Names the effect. Never 0, and a ledger never uses it for another.
  rollback_cue cue;      ///< As it was last raised.
  int32_t frame;         ///< The frame that last raised it.
  int32_t age;           ///< Frames from `frame` to the one now shown; skip that far into it.
} rollback_effect;

/// Takes the next effect that was settled, or returns ROLLBACK_NOTHING.
rollback_result ROLLBACK_CALL rollback_ledger_next_effect(rollback_ledger* ledger,
                                                          rollback_effect* effect);

/// Gives how often a cue was not played because the ledger was full, or no frame was begun.
rollback_result ROLLBACK_CALL rollback_ledger_get_dropped(const rollback_ledger* ledger,
                                                          uint64_t* dropped);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
