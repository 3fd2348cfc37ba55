#ifndef ROLLBACK_TESTS_C99_SUPPORT_H
#define ROLLBACK_TESTS_C99_SUPPORT_H

// Checks, a game and a network for the tests that are written in C. The first failure ends the run.

#include <stddef.h>
#include <string.h>

#include <rollback/rollback.h>

#define CHECK(condition) check((condition) != 0, #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == ROLLBACK_OK)
#define NOTHING(call) CHECK((call) == ROLLBACK_NOTHING)
#define FAILS(call, error, words) \
  CHECK((call) == ROLLBACK_ERROR_##error && has(rollback_last_error(), words))
#define REFUSED(call, words) FAILS(call, INVALID_ARGUMENT, words)

// Declare a struct that starts with zeros, or with its defaults.
#define SIZED(type, name) type name = {.struct_size = sizeof(type)}
#define DEFAULTS(type, name) \
  type name;                 \
  OK(type##_init(&(name), sizeof(name)))

#define MS INT64_C(1000000)

void check(int holds, const char* condition, const char* file, int line);
int has(const char* text, const char* words);
int same(const rollback_address* left, const rollback_address* right);
rollback_address id(uint64_t number);
rollback_address parsed(const char* text);
void sleep_briefly(void);

struct State {
  uint32_t frames;
  uint32_t hash;
};

struct Machine {
  struct State state;
  uint32_t bias;  // Added to each frame's hash, though it is no part of the state.
  rollback_game game;
  rollback_ledger* ledger;  // If set, a player's button raises a cue.
  rollback_socket* socket;
  rollback_session* session;
  rollback_player players[2];
  int32_t slot;
};

// Two machines on a simulated network with an 80 ms round trip.
struct World {
  rollback_network* network;
  rollback_clock* clock;
  rollback_config config;
  struct Machine machines[2];
};

void init_machine(struct Machine* machine);
uint8_t input_of(int32_t slot, int32_t frame);
rollback_session_info info_of(const rollback_session* session);

void open_world(struct World* world);
void close_world(struct World* world);
rollback_socket* plug(struct World* world, rollback_address address);

// Puts `outer` in the place of the socket that it wraps.
void replace_socket(struct Machine* machine, rollback_socket* outer);

// The machines are at `first` and `second`.
void start_match(struct World* world, rollback_address first, rollback_address second,
                 int32_t frames);

// Runs a frame, and returns 0 once both sessions have ended.
int run_frame(struct World* world);
void play_out(struct World* world, int32_t frames);

rollback_replay* take_replay(rollback_session* session);

void test_basics(void);
void test_diagnosis(void);
void test_effects(void);
void test_enet(void);
void test_evidence(void);
void test_gns(void);
void test_ice(void);
void test_lan(void);
void test_quic(void);
void test_records(void);
void test_relay(void);
void test_rooms(void);
void test_tcp_and_udp(void);
void test_wrappers(void);
void test_zeros(void);

#endif
