#include <stdio.h>

#include "support.h"

static void a_replay_keeps_notes_checksums_and_its_start(void) {
  struct World world;
  open_world(&world);
  world.config.starting_player = 0;
  world.config.checksum_interval = 20;
  start_match(&world, id(0), id(1), 50);
  rollback_session* session = world.machines[1].session;
  FAILS(rollback_recording_add_note(session, 7, "gg", 2), INVALID_STATE, "");
  OK(rollback_recording_start(session, NULL));
  play_out(&world, 50);
  OK(rollback_recording_add_note(session, 7, "gg", 2));
  REFUSED(rollback_recording_add_note(session, 7, NULL, 2), "bytes is null");
  rollback_replay* replay = take_replay(session);

  SIZED(rollback_replay_note, note);
  OK(rollback_replay_get_note(replay, 0, &note));
  CHECK(note.kind == 7 && note.size == 2 && memcmp(note.bytes, "gg", 2) == 0);
  NOTHING(rollback_replay_get_note(replay, 1, &note));
  SIZED(rollback_replay_info, info);
  OK(rollback_replay_get_info(replay, &info));
  CHECK(info.format_version > 0 && info.checksum_interval == 20 && info.max_prediction == 8);
  CHECK(info.input_delay == 0 && info.file_size > 0 && info.readable_size == info.file_size);
  SIZED(rollback_replay_state, start);
  OK(rollback_replay_get_start_state(replay, &start));
  CHECK(start.frame == 0 && start.state_size == sizeof(struct State));
  int32_t frame = -1;
  rollback_checksum checksum;
  OK(rollback_replay_get_checksum(replay, 1, &frame, &checksum));
  CHECK(frame > 0 && frame % 20 == 0 && checksum.low != 0);
  NOTHING(rollback_replay_get_checksum(replay, 3, &frame, &checksum));
  OK(rollback_replay_check_game(replay, &world.config, 2));
  FAILS(rollback_replay_check_game(replay, &world.config, 3), WRONG_GAME, "");
  SIZED(rollback_incident, incident);
  NOTHING(rollback_replay_get_incident(replay, &incident));
  rollback_replay_destroy(replay);
  close_world(&world);
}

static rollback_replay* incident_of(struct Machine* machine) {
  const char* path = "c99-incident.rbk";
  rollback_replay* replay = NULL;
  OK(rollback_recording_write_incident(machine->session, &machine->game, path, 1));
  OK(rollback_replay_open(path, &replay));
  CHECK(remove(path) == 0);
  return replay;
}

static rollback_incident_state disputed_state(const rollback_replay* replay) {
  SIZED(rollback_incident, incident);
  SIZED(rollback_incident_state, state);
  OK(rollback_replay_get_incident(replay, &incident));
  NOTHING(rollback_replay_get_incident_state(replay, incident.state_count, &state));
  for (uint32_t index = 0; state.state == NULL || state.frame != incident.frame; ++index) {
    OK(rollback_replay_get_incident_state(replay, index, &state));
  }
  CHECK(state.checksum.low == incident.local_checksum.low);
  CHECK(state.checksum.low != incident.remote_checksum.low && incident.player >= 0);
  return state;
}

static void two_incident_files_name_the_field(void) {
  struct World world;
  open_world(&world);
  world.machines[1].bias = 1;
  start_match(&world, id(0), id(1), 150);
  OK(rollback_recording_start(world.machines[0].session, NULL));
  OK(rollback_recording_start(world.machines[1].session, NULL));
  while (run_frame(&world)) {
  }
  rollback_replay* ours = incident_of(&world.machines[0]);
  rollback_replay* theirs = incident_of(&world.machines[1]);
  close_world(&world);

  const rollback_incident_state first = disputed_state(ours);
  const rollback_incident_state second = disputed_state(theirs);
  rollback_report* report = NULL;
  OK(rollback_states_compare(first.state, first.state_size, first.description, second.state,
                             second.state_size, second.description, 8, &report));
  SIZED(rollback_difference, difference);
  OK(rollback_report_get_difference(report, 0, &difference));
  CHECK(strcmp(difference.name, "hash") == 0);
  REFUSED(rollback_description_set_big_endian((rollback_description*)first.description, 1),
          "belongs to a replay");
  SIZED(rollback_session_stats, totals);
  SIZED(rollback_peer_stats, link);
  SIZED(rollback_replay_state, start);
  OK(rollback_replay_get_incident_session_stats(ours, &totals));
  OK(rollback_replay_get_incident_peer_stats(ours, &link));
  CHECK(totals.frames_advanced == 150 && link.checksum_mismatches > 0);
  NOTHING(rollback_replay_get_start_state(ours, &start));
  rollback_report_destroy(report);
  rollback_replay_destroy(ours);
  rollback_replay_destroy(theirs);
}

void test_records(void) {
  a_replay_keeps_notes_checksums_and_its_start();
  two_incident_files_name_the_field();
}
