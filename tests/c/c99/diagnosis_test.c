#include <stdio.h>

#include "support.h"

struct Factory {
  int made;
  int ended;
  int limit;         // Of the games that it will make.
  int forgets_bias;  // It leaves that member as the memory had it.
  int omits_load;
};

static int32_t ROLLBACK_CALL create_game(void* user, void* memory, rollback_game* game) {
  struct Factory* factory = user;
  struct Machine* machine = memory;
  CHECK((uintptr_t)memory % 64 == 0 && game->struct_size == sizeof *game);
  if (factory->made == factory->limit) {
    return 0;
  }
  ++factory->made;
  const uint32_t junk = machine->bias;
  init_machine(machine);
  machine->bias = factory->forgets_bias ? junk : 0;
  *game = machine->game;
  game->load = factory->omits_load ? NULL : game->load;
  return 1;
}

static void ROLLBACK_CALL destroy_game(void* user, void* game_user) {
  CHECK(((struct Machine*)game_user)->game.user == game_user);
  ++((struct Factory*)user)->ended;
}

static void ROLLBACK_CALL constrain_input(void* user, void* input, uint32_t size) {
  CHECK(user != NULL && size == 1);
  *(uint8_t*)input = 0x40;
}

static rollback_config small_config(void) {
  DEFAULTS(rollback_config, config);
  config.input_size = 1;
  config.max_state_size = sizeof(struct State);
  config.max_prediction = 3;
  return config;
}

static rollback_synctest_plan plan_for(struct Factory* factory) {
  DEFAULTS(rollback_synctest_plan, plan);
  CHECK(plan.frames == 1200 && has(plan.failure_path, ".rbk"));
  plan.frames = 40;
  plan.failure_path = NULL;
  plan.game_size = sizeof(struct Machine);
  plan.user = factory;
  plan.create_game = create_game;
  plan.destroy_game = destroy_game;
  return plan;
}

static rollback_report_info report_info(const rollback_report* report) {
  SIZED(rollback_report_info, info);
  OK(rollback_report_get_info(report, &info));
  return info;
}

static int passes(const rollback_synctest_plan* plan) {
  const rollback_config config = small_config();
  rollback_report* report = NULL;
  OK(rollback_synctest_run(&config, plan, &report));
  const rollback_report_info info = report_info(report);
  CHECK(info.failed == (info.fault != ROLLBACK_SYNC_NONE));
  CHECK(info.failed == !has(info.text, "no fault"));
  rollback_report_destroy(report);
  return !info.failed;
}

static void a_sound_game_passes(void) {
  struct Factory factory = {.limit = -1};
  const rollback_synctest_plan plan = plan_for(&factory);
  CHECK(passes(&plan));
  CHECK(factory.made >= 6 && factory.ended == factory.made);
}

static void a_forgotten_member_is_named_and_saved(void) {
  const rollback_config config = small_config();
  struct Factory factory = {.limit = -1, .forgets_bias = 1};
  rollback_synctest_plan plan = plan_for(&factory);
  plan.failure_path = "c99-synctest.rbk";
  plan.constrain_input = constrain_input;
  rollback_report* report = NULL;
  OK(rollback_synctest_run(&config, &plan, &report));
  const rollback_report_info info = report_info(report);
  CHECK(info.failed && info.fault == ROLLBACK_SYNC_OTHER_INSTANCE && info.check_distance == 1);
  CHECK(info.frame_count > 0 && info.inputs_size == 2U * (uint32_t)info.frame_count);
  CHECK(*(const uint8_t*)info.inputs == 0x40 && has(info.text, "hash") && *info.error == '\0');
  SIZED(rollback_difference, difference);
  OK(rollback_report_get_difference(report, 0, &difference));
  CHECK(strcmp(difference.name, "hash") == 0 && strcmp(difference.first, difference.second) != 0);
  NOTHING(rollback_report_get_difference(report, 1, &difference));
  rollback_range range;
  OK(rollback_report_get_range(report, 0, &range));
  CHECK(range.offset == 4 && range.size == 4);
  NOTHING(rollback_report_get_range(report, 1, &range));

  rollback_replay* replay = NULL;
  OK(rollback_replay_open(info.replay_path, &replay));
  CHECK(remove(info.replay_path) == 0);
  rollback_report_destroy(report);
  plan.replay = replay;
  plan.failure_path = "no-such-folder/failure.rbk";
  OK(rollback_synctest_run(&config, &plan, &report));
  CHECK(report_info(report).failed && has(report_info(report).error, "no-such-folder"));
  rollback_report_destroy(report);
  rollback_replay_destroy(replay);

  const char* names[] = {"hash"};
  plan = plan_for(&factory);
  plan.ignored = &range;
  plan.ignored_count = 1;
  CHECK(passes(&plan));
  plan.ignored_count = 0;
  CHECK(!passes(&plan));
  plan.ignored_names = names;
  plan.ignored_name_count = 1;
  CHECK(passes(&plan));
  CHECK(factory.ended == factory.made);
}

static void a_synctest_that_cannot_run_says_why(void) {
  const rollback_config config = small_config();
  rollback_report* report = NULL;
  for (int limit = 0; limit < 6; ++limit) {
    struct Factory few = {.limit = limit};
    const rollback_synctest_plan plan = plan_for(&few);
    FAILS(rollback_synctest_run(&config, &plan, &report), GAME_FAILED, "create_game returned 0");
    CHECK(report == NULL && few.ended == limit);
  }
  struct Factory factory = {.limit = -1, .omits_load = 1};
  rollback_synctest_plan plan = plan_for(&factory);
  REFUSED(rollback_synctest_run(&config, &plan, &report), "needs all of save, load");
  CHECK(factory.ended == factory.made);
  factory.omits_load = 0;
  const char* names[] = {"hush", NULL};
  plan.ignored_names = names;
  plan.ignored_name_count = 1;
  FAILS(rollback_synctest_run(&config, &plan, &report), INVALID_CONFIG, "hush");
  plan.ignored_name_count = 2;
  REFUSED(rollback_synctest_run(&config, &plan, &report), "is null");
  plan = plan_for(&factory);
  plan.game_size = UINT32_MAX;
  REFUSED(rollback_synctest_run(&config, &plan, &report), "game_size");
  plan.create_game = NULL;
  REFUSED(rollback_synctest_run(&config, &plan, &report), "create_game is null");
}

static void a_synctest_session_gives_its_details(void) {
  const rollback_config config = small_config();
  struct Machine machine;
  init_machine(&machine);
  rollback_session* session = NULL;
  rollback_report* report = NULL;
  OK(rollback_synctest_create(&config, 2, NULL, &session));
  NOTHING(rollback_synctest_get_report(session, &machine.game, &report));
  CHECK(report == NULL);
  for (int32_t status = 0; status != ROLLBACK_TICK_ENDED;) {
    CHECK(++machine.bias < 20);
    OK(rollback_session_tick(session, &machine.game, &status));
  }
  OK(rollback_synctest_get_report(session, &machine.game, &report));
  rollback_session_destroy(session);
  CHECK(report_info(report).fault == ROLLBACK_SYNC_RESIMULATION && report_info(report).frame > 0);
  rollback_report_destroy(report);
}

static void states_are_compared_by_field(void) {
  const uint8_t first[] = {1, 0, 9};
  const uint8_t second[] = {1, 2, 8};
  rollback_description* description = NULL;
  OK(rollback_description_create(&description));
  OK(rollback_description_add(description, "x", 0, 2, ROLLBACK_FIELD_UNSIGNED_INTEGER, 1));
  OK(rollback_description_set_big_endian(description, 1));
  SIZED(rollback_field, field);
  OK(rollback_description_get_field(description, 0, &field));
  CHECK(*field.name == 'x' && field.size == 2 && field.count == 1 && field.big_endian);
  NOTHING(rollback_description_get_field(description, 1, &field));

  rollback_report* report = NULL;
  SIZED(rollback_difference, difference);
  OK(rollback_states_compare(first, 3, description, second, 3, description, 1, &report));
  CHECK(report_info(report).failed && report_info(report).fault == ROLLBACK_SYNC_NONE);
  CHECK(strcmp(report_info(report).text, "x: 256 and 258") == 0);
  NOTHING(rollback_report_get_difference(report, 1, &difference));
  rollback_report_destroy(report);
  OK(rollback_states_compare(first, 3, NULL, first, 3, NULL, 32, &report));
  CHECK(!report_info(report).failed);
  rollback_report_destroy(report);
  REFUSED(rollback_states_compare(first, 3, NULL, NULL, 3, NULL, 1, &report), "second is null");
  REFUSED(rollback_states_compare(first, 3, NULL, second, 3, NULL, 0, &report), "max_count");
  rollback_description_destroy(description);
}

void test_diagnosis(void) {
  a_sound_game_passes();
  a_forgotten_member_is_named_and_saved();
  a_synctest_that_cannot_run_says_why();
  a_synctest_session_gives_its_details();
  states_are_compared_by_field();
}
