#include "support.h"

#include <stdio.h>
#include <stdlib.h>

void check(int holds, const char* condition, const char* file, int line) {
  if (!holds) {
    fprintf(stderr, "%s:%d: failed: %s\nThe last error: %s\n", file, line, condition,
            rollback_last_error());
    exit(1);
  }
}

int has(const char* text, const char* words) {
  return strstr(text, words) != NULL;
}

int same(const rollback_address* left, const rollback_address* right) {
  return memcmp(left, right, sizeof *left) == 0;
}

rollback_address id(uint64_t number) {
  const rollback_address address = {.kind = ROLLBACK_ADDRESS_ID, .id = number};
  return address;
}

rollback_address parsed(const char* text) {
  rollback_address address;
  OK(rollback_address_parse(text, &address));
  return address;
}

void sleep_briefly(void) {
  rollback_limiter* limiter = NULL;
  OK(rollback_limiter_create(&limiter));
  OK(rollback_limiter_wait(limiter, MS, NULL));
  rollback_limiter_destroy(limiter);
}

static uint32_t ROLLBACK_CALL save(void* user, void* buffer, uint32_t capacity) {
  CHECK(capacity >= sizeof(struct State));
  memcpy(buffer, &((struct Machine*)user)->state, sizeof(struct State));
  return sizeof(struct State);
}

static void ROLLBACK_CALL load(void* user, const void* state, uint32_t size) {
  CHECK(size == sizeof(struct State));
  memcpy(&((struct Machine*)user)->state, state, size);
}

static void ROLLBACK_CALL advance(void* user, const rollback_step* step) {
  struct Machine* machine = user;
  const uint8_t* inputs = step->inputs;
  ++machine->state.frames;
  machine->state.hash = (machine->state.hash * 31) + (inputs[0] * 7U) + inputs[1] + machine->bias;
  if (machine->ledger != NULL) {
    const rollback_cue cue = {.kind = 5, .source = 1, .payload = {step->frame, 2, 3, 4}};
    OK(rollback_ledger_begin(machine->ledger, step));
    if (inputs[1] == 1) {
      OK(rollback_ledger_raise(machine->ledger, &cue));
    }
  }
}

static void ROLLBACK_CALL describe(void* user, const void* state, uint32_t size,
                                   rollback_description* description) {
  CHECK(user != NULL && state != NULL && size == sizeof(struct State));
  OK(rollback_description_add(description, "frames", 0, 4, ROLLBACK_FIELD_UNSIGNED_INTEGER, 1));
  OK(rollback_description_add(description, "hash", 4, 4, ROLLBACK_FIELD_UNSIGNED_INTEGER, 1));
  rollback_description_destroy(description);  // It is not ours, so nothing happens.
}

void init_machine(struct Machine* machine) {
  const struct Machine fresh = {.game = {.struct_size = sizeof(rollback_game),
                                         .user = machine,
                                         .save = save,
                                         .load = load,
                                         .advance = advance,
                                         .describe = describe}};
  *machine = fresh;
}

uint8_t input_of(int32_t slot, int32_t frame) {
  return (uint8_t)(frame / (9 + slot) % 3);
}

rollback_session_info info_of(const rollback_session* session) {
  SIZED(rollback_session_info, info);
  OK(rollback_session_get_info(session, &info));
  return info;
}

rollback_socket* plug(struct World* world, rollback_address address) {
  rollback_socket* socket = NULL;
  OK(rollback_network_create_socket(world->network, &address, &socket));
  return socket;
}

void open_world(struct World* world) {
  OK(rollback_network_create(NULL, &world->network));
  OK(rollback_network_create_clock(world->network, &world->clock));
  DEFAULTS(rollback_link_conditions, conditions);
  conditions.delay_ns = 40 * MS;
  OK(rollback_network_set_conditions(world->network, NULL, NULL, &conditions));
  OK(rollback_config_init(&world->config, sizeof world->config));
  world->config.input_size = 1;
  world->config.max_state_size = sizeof(struct State);
  world->config.input_delay = 0;
  world->config.clock = world->clock;
  for (int32_t slot = 0; slot < 2; ++slot) {
    init_machine(&world->machines[slot]);
    world->machines[slot].slot = slot;
    world->machines[slot].socket = plug(world, id((uint64_t)slot));
  }
}

void close_world(struct World* world) {
  rollback_network_destroy(world->network);
  rollback_clock_destroy(world->clock);
  for (int slot = 0; slot < 2; ++slot) {
    rollback_socket_destroy(world->machines[slot].socket);
    rollback_session_destroy(world->machines[slot].session);
  }
}

void replace_socket(struct Machine* machine, rollback_socket* outer) {
  rollback_socket_destroy(machine->socket);
  machine->socket = outer;
}

void start_match(struct World* world, rollback_address first, rollback_address second,
                 int32_t frames) {
  for (int slot = 0; slot < 2; ++slot) {
    struct Machine* machine = &world->machines[slot];
    machine->players[1 - slot].kind = ROLLBACK_PLAYER_REMOTE;
    machine->players[1 - slot].address = slot == 0 ? second : first;
    ++world->config.seed;
    OK(rollback_p2p_create(&world->config, machine->players, 2, machine->socket,
                           &machine->session));
    OK(rollback_p2p_finish(machine->session, frames - 1));
  }
}

int run_frame(struct World* world) {
  int running = 0;
  int64_t now = 0;
  OK(rollback_network_advance(world->network, 1000 * MS / 60));
  OK(rollback_clock_get_now(world->clock, &now));
  CHECK(now < 60000 * MS);
  for (int32_t slot = 0; slot < 2; ++slot) {
    struct Machine* machine = &world->machines[slot];
    const uint8_t input = input_of(slot, info_of(machine->session).current_frame);
    int32_t status = 0;
    OK(rollback_session_set_input(machine->session, slot, &input, 1));
    OK(rollback_session_tick(machine->session, &machine->game, &status));
    running |= status != ROLLBACK_TICK_ENDED;
  }
  return running;
}

void play_out(struct World* world, int32_t frames) {
  while (run_frame(world)) {
  }
  uint32_t hash = 0;
  for (int32_t frame = 0; frame < frames; ++frame) {
    hash = (hash * 31) + (input_of(0, frame) * 7U) + input_of(1, frame);
  }
  for (int slot = 0; slot < 2; ++slot) {
    CHECK(info_of(world->machines[slot].session).end_reason == ROLLBACK_END_FINISHED);
    CHECK(world->machines[slot].state.hash == hash);
  }
}

rollback_replay* take_replay(rollback_session* session) {
  static uint8_t bytes[1 << 16];
  uint32_t size = 0;
  OK(rollback_recording_stop(session));
  for (uint32_t more = 1; more > 0; size += more) {
    OK(rollback_recording_drain(session, bytes + size, (uint32_t)sizeof bytes - size, &more));
  }
  rollback_replay* replay = NULL;
  OK(rollback_replay_parse(bytes, size, &replay));
  return replay;
}
