#include "support.h"

enum { frames = 150, match_id = 77 };

struct SignedMatch {
  struct World world;
  char identities[2][ROLLBACK_TEXT_SIZE];
  char key_texts[2][ROLLBACK_TEXT_SIZE];
  const char* keys[2];
  rollback_witness* witnesses[2];
  int doomed;  // The callback is to destroy the first witness.
};

static const void* ROLLBACK_CALL frames_only(void* user, const void* state, uint32_t size,
                                             uint32_t* part_size) {
  struct SignedMatch* match = user;
  CHECK(size == sizeof(struct State));
  if (match->doomed) {
    rollback_witness_destroy(match->witnesses[0]);
    match->witnesses[0] = NULL;
  }
  *part_size = 4;
  return state;
}

static rollback_witness_config options_of(struct SignedMatch* match) {
  SIZED(rollback_witness_config, options);
  options.channel = 1;
  options.match_id = match_id;
  options.match_seed = 5;
  options.keys = match->keys;
  options.key_count = 2;
  options.user = match;
  return options;
}

static rollback_result witness(struct SignedMatch* match, const rollback_witness_config* options,
                               int slot) {
  struct Machine* machine = &match->world.machines[slot];
  return rollback_witness_create(options, match->identities[slot], &match->world.config,
                                 machine->players, 2, machine->session, &machine->game,
                                 machine->socket, &match->witnesses[slot]);
}

static void open_match(struct SignedMatch* match) {
  memset(match, 0, sizeof *match);
  open_world(&match->world);
  DEFAULTS(rollback_channel_config, config);
  config.clock = match->world.clock;
  for (int slot = 0; slot < 2; ++slot) {
    OK(rollback_identity_generate(match->identities[slot], ROLLBACK_TEXT_SIZE));
    OK(rollback_identity_get_public_key(match->identities[slot], match->key_texts[slot],
                                        ROLLBACK_TEXT_SIZE));
    match->keys[slot] = match->key_texts[slot];
    const rollback_address other = id(slot == 0 ? 1 : 0);
    rollback_socket* channel = NULL;
    ++config.seed;
    OK(rollback_channel_create(&config, match->world.machines[slot].socket, &channel));
    OK(rollback_channel_add_peer(channel, &other));
    replace_socket(&match->world.machines[slot], channel);
  }
  start_match(&match->world, id(0), id(1), frames);
}

// Returns whether a witness awaits the other.
static int exchange(struct SignedMatch* match) {
  int waiting = 0;
  for (int slot = 0; slot < 2; ++slot) {
    SIZED(rollback_channel_message, message);
    while (rollback_channel_next_message(match->world.machines[slot].socket, &message) ==
           ROLLBACK_OK) {
      OK(rollback_witness_take(match->witnesses[slot], &message));
      message.channel = 0;
      NOTHING(rollback_witness_take(match->witnesses[slot], &message));
    }
    int32_t awaits = 0;
    OK(rollback_witness_update(match->witnesses[slot]));
    OK(rollback_witness_awaits_others(match->witnesses[slot], &awaits));
    waiting |= awaits;
  }
  return waiting;
}

static rollback_replay* play_signed(struct SignedMatch* match,
                                    const rollback_witness_config* options) {
  struct Machine* machines = match->world.machines;
  OK(witness(match, options, 0));
  OK(witness(match, options, 1));
  FAILS(rollback_witness_sign_end(match->witnesses[0], &machines[0].game, -1), INVALID_STATE, "");
  while (run_frame(&match->world)) {
    exchange(match);
  }
  OK(rollback_witness_sign_end(match->witnesses[0], &machines[0].game, frames - 1));
  OK(rollback_witness_sign_end(match->witnesses[1], &machines[1].game, frames - 1));
  CHECK(exchange(match));
  for (int polls = 0; exchange(match); ++polls) {
    CHECK(polls < 300);
    OK(rollback_network_advance(match->world.network, 16 * MS));
    OK(rollback_socket_poll(machines[0].socket));
    OK(rollback_socket_poll(machines[1].socket));
  }
  return take_replay(machines[0].session);
}

static void close_match(struct SignedMatch* match) {
  close_world(&match->world);  // The witnesses keep what they need.
  rollback_witness_destroy(match->witnesses[0]);
  rollback_witness_destroy(match->witnesses[1]);
}

static rollback_verify_config verifier_of(struct SignedMatch* match, struct Machine* judge) {
  init_machine(judge);
  SIZED(rollback_verify_config, config);
  config.keys = match->keys;
  config.key_count = 2;
  config.match_id = match_id;
  config.game = &judge->game;
  config.config = &match->world.config;
  config.user = match;
  return config;
}

// Gives the kind of the first finding, or -1.
static int32_t first_finding(const rollback_replay* replay, const rollback_verify_config* config) {
  rollback_verdict* verdict = NULL;
  SIZED(rollback_finding, finding);
  OK(rollback_replay_verify(replay, config, &verdict));
  const rollback_result found = rollback_verdict_get_finding(verdict, 0, &finding);
  rollback_verdict_destroy(verdict);
  return found == ROLLBACK_OK ? finding.kind : -1;
}

static void an_honest_match_is_vouched_for(void) {
  struct SignedMatch match;
  open_match(&match);
  const rollback_witness_config options = options_of(&match);
  rollback_replay* replay = play_signed(&match, &options);
  SIZED(rollback_finding, finding);
  NOTHING(rollback_witness_next_finding(match.witnesses[0], &finding));

  struct Machine judge;
  rollback_verify_config config = verifier_of(&match, &judge);
  rollback_verdict* verdict = NULL;
  OK(rollback_replay_verify(replay, &config, &verdict));
  SIZED(rollback_verdict_info, info);
  SIZED(rollback_gap, gap);
  OK(rollback_verdict_get_info(verdict, &info));
  CHECK(info.finished && info.vouched_frames == frames && info.finding_count == 0);
  CHECK(info.match_id == match_id && info.match_seed == 5 && info.repair_count == 0);
  CHECK(info.player_count == 2 && info.signed_frames[1] == frames);
  CHECK(judge.state.hash == match.world.machines[0].state.hash);
  NOTHING(rollback_verdict_get_gap(verdict, 0, &gap));
  rollback_verdict_destroy(verdict);

  config.game = NULL;
  config.has_match_seed = 1;
  CHECK(first_finding(replay, &config) == ROLLBACK_FINDING_OTHER_MATCH);
  config.has_match_seed = 0;
  CHECK(first_finding(replay, &config) == -1);
  config.match_id = match_id + 1;
  CHECK(first_finding(replay, &config) == ROLLBACK_FINDING_OTHER_MATCH);
  match.keys[1] = "rbpublic1-wrong";
  FAILS(rollback_replay_verify(replay, &config, &verdict), INVALID_KEY, "keys[1]");
  rollback_replay_destroy(replay);
  close_match(&match);
}

static void a_wrong_state_is_found_unless_it_is_not_shared(int shared_part) {
  struct SignedMatch match;
  open_match(&match);
  match.world.machines[1].bias = 1;
  rollback_witness_config options = options_of(&match);
  options.shared_part = shared_part ? frames_only : NULL;
  rollback_replay* replay = play_signed(&match, &options);
  struct Machine judge;
  rollback_verify_config config = verifier_of(&match, &judge);
  config.shared_part = options.shared_part;
  SIZED(rollback_finding, finding);
  if (shared_part) {
    NOTHING(rollback_witness_next_finding(match.witnesses[0], &finding));
    CHECK(first_finding(replay, &config) == -1);
  } else {
    char text[2 * ROLLBACK_TEXT_SIZE];
    OK(rollback_witness_next_finding(match.witnesses[0], &finding));
    CHECK(finding.kind == ROLLBACK_FINDING_STATE_DISPUTE && finding.player == 1);
    CHECK(finding.standing == ROLLBACK_STANDING_DISPUTE && finding.frame > 0);
    CHECK(first_finding(replay, &config) != -1);
    for (finding.kind = 0; finding.kind <= ROLLBACK_FINDING_REPAIRED; ++finding.kind) {
      OK(rollback_finding_to_text(&finding, text, sizeof text));
    }
    REFUSED(rollback_finding_to_text(&finding, text, sizeof text), "no ROLLBACK_FINDING_");
  }
  rollback_replay_destroy(replay);
  close_match(&match);
}

static void a_witness_survives_misuse(void) {
  struct SignedMatch match;
  open_match(&match);
  rollback_witness_config options = options_of(&match);
  options.key_count = 17;
  REFUSED(witness(&match, &options, 0), "17 keys");
  options.key_count = 1;
  CHECK(witness(&match, &options, 0) < 0);
  options.key_count = 2;
  rollback_socket* channel = match.world.machines[0].socket;
  match.world.machines[0].socket = plug(&match.world, id(9));
  REFUSED(witness(&match, &options, 0), "not a channel socket");
  replace_socket(&match.world.machines[0], channel);

  options.shared_part = frames_only;
  OK(witness(&match, &options, 0));
  match.doomed = 1;
  play_out(&match.world, frames);
  CHECK(match.witnesses[0] == NULL);
  close_match(&match);
}

void test_evidence(void) {
  an_honest_match_is_vouched_for();
  a_wrong_state_is_found_unless_it_is_not_shared(0);
  a_wrong_state_is_found_unless_it_is_not_shared(1);
  a_witness_survives_misuse();
}
