#include "support.h"

static void effects_follow_the_frames_that_stand(void) {
  enum { frames = 200 };
  struct World world;
  open_world(&world);
  DEFAULTS(rollback_ledger_config, config);
  config.tolerance = 0;
  rollback_ledger* ledger = NULL;
  OK(rollback_ledger_create(&config, &ledger));
  world.machines[0].ledger = ledger;
  start_match(&world, id(0), id(1), frames);

  int playing[frames] = {0};
  int cancels = 0;
  int late = 0;
  SIZED(rollback_effect, effect);
  for (int running = 1; running;) {
    running = run_frame(&world);
    OK(rollback_ledger_settle(ledger, world.machines[0].session));
    rollback_effect unsized = {0};
    REFUSED(rollback_ledger_next_effect(ledger, &unsized), "struct_size");
    while (rollback_ledger_next_effect(ledger, &effect) == ROLLBACK_OK) {
      CHECK(effect.handle != 0 && effect.cue.kind == 5 && effect.cue.source == 1);
      CHECK(effect.frame < frames && effect.cue.payload[0] == effect.frame &&
            effect.cue.payload[3] == 4);
      playing[effect.frame] += effect.action == ROLLBACK_EFFECT_CANCEL ? -1 : 1;
      cancels += effect.action == ROLLBACK_EFFECT_CANCEL;
      late += effect.action == ROLLBACK_EFFECT_START && effect.age > 0;
    }
  }
  for (int32_t frame = 0; frame < frames; ++frame) {
    CHECK(playing[frame] == (input_of(1, frame) == 1));
  }
  CHECK(cancels > 0 && late > 0);
  rollback_ledger_destroy(ledger);
  close_world(&world);
}

static void a_ledger_refuses_or_counts_misuse(void) {
  rollback_ledger* ledger = NULL;
  DEFAULTS(rollback_ledger_config, config);
  config.capacity = 0;
  FAILS(rollback_ledger_create(&config, &ledger), INVALID_CONFIG, "capacity");
  OK(rollback_ledger_create(NULL, &ledger));
  const rollback_cue cue = {0};
  uint64_t dropped = 0;
  OK(rollback_ledger_raise(ledger, &cue));
  OK(rollback_ledger_get_dropped(ledger, &dropped));
  CHECK(dropped == 1);
  SIZED(rollback_step, step);
  step.frame = -2;
  REFUSED(rollback_ledger_begin(ledger, &step), "frame is -2");
  REFUSED(rollback_ledger_raise(ledger, NULL), "cue is null");
  REFUSED(rollback_ledger_settle(ledger, NULL), "session is null");
  rollback_ledger_destroy(ledger);
}

void test_effects(void) {
  effects_follow_the_frames_that_stand();
  a_ledger_refuses_or_counts_misuse();
}
