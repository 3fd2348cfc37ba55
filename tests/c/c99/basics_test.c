#include "support.h"

static void a_newer_program_is_told_that_the_library_is_old(void) {
  OK(rollback_check_api_level(1));
  OK(rollback_check_api_level(ROLLBACK_API_LEVEL));
  FAILS(rollback_check_api_level(ROLLBACK_API_LEVEL + 1), OTHER_VERSION, "a newer one");
}

static void checksums_and_keys_change_form(void) {
  char text[ROLLBACK_TEXT_SIZE];
  const rollback_checksum checksum = {.low = 0xAB, .high = 1};
  OK(rollback_checksum_to_text(&checksum, text, sizeof text));
  CHECK(strcmp(text, "000000000000000100000000000000ab") == 0);
  REFUSED(rollback_checksum_to_text(&checksum, text, 32), "needs 33 bytes");

  char identity[ROLLBACK_TEXT_SIZE];
  char key[ROLLBACK_TEXT_SIZE];
  uint8_t bytes[64];
  OK(rollback_identity_generate(identity, sizeof identity));
  OK(rollback_identity_get_public_key(identity, key, sizeof key));
  OK(rollback_public_key_to_bytes(key, bytes, sizeof bytes));
  OK(rollback_public_key_from_bytes(bytes, sizeof bytes, text, sizeof text));
  CHECK(strcmp(text, key) == 0);
  REFUSED(rollback_public_key_to_bytes(key, bytes, 32), "64 bytes");
  FAILS(rollback_public_key_to_bytes(identity, bytes, sizeof bytes), INVALID_KEY, "");
  CHECK(rollback_public_key_from_bytes(bytes, 32, text, sizeof text) < 0);
}

// Long enough for the vector unit. The value is what libxxhash 0.8.1 gives by itself.
static void a_long_state_has_the_checksum_of_xxhash(void) {
  uint8_t state[5000];
  for (size_t index = 0; index < sizeof state; ++index) {
    state[index] = (uint8_t)(index * 7);
  }
  rollback_checksum checksum;
  char text[ROLLBACK_TEXT_SIZE];
  OK(rollback_checksum_of(state, sizeof state, &checksum));
  OK(rollback_checksum_to_text(&checksum, text, sizeof text));
  CHECK(strcmp(text, "a4ba2a60fb07e0166abe8be5abcb2760") == 0);
}

static void the_steady_clock_runs(void) {
  int64_t before = 0;
  int64_t after = 0;
  OK(rollback_clock_get_now(NULL, &before));
  sleep_briefly();
  OK(rollback_clock_get_now(NULL, &after));
  CHECK(after > before);
}

static void the_heap_counts_its_blocks(void) {
  SIZED(rollback_memory_config, config);
  config.size = 65536;
  config.tracking = ROLLBACK_TRACKING_COMPARING;
  rollback_memory* memory = NULL;
  uint32_t used = 1;
  OK(rollback_memory_create(&config, &memory));
  OK(rollback_memory_get_heap_used(memory, &used));
  CHECK(used == 0);
  CHECK(rollback_memory_reallocate(memory, NULL, 1000) != NULL);
  OK(rollback_memory_get_heap_used(memory, &used));
  CHECK(used >= 1008 && used <= 1023);
  REFUSED(rollback_memory_get_heap_used(memory, NULL), "size is null");
  rollback_memory_destroy(memory);
}

void test_basics(void) {
  a_newer_program_is_told_that_the_library_is_old();
  checksums_and_keys_change_form();
  a_long_state_has_the_checksum_of_xxhash();
  the_steady_clock_runs();
  the_heap_counts_its_blocks();
}
