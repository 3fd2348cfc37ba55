#include "support.h"

#ifdef ROLLBACK_HAS_ICE

static void wait_until(rollback_socket** sockets, int32_t state) {
  for (int polls = 0, there = 0; there < 2; ++polls) {
    CHECK(polls < 20000);
    sleep_briefly();
    there = 0;
    for (uint64_t slot = 0; slot < 2; ++slot) {
      SIZED(rollback_ice_status, status);
      OK(rollback_socket_poll(sockets[slot]));
      OK(rollback_ice_get_status(sockets[slot], 1 - slot, &status));
      CHECK(status.failure == ROLLBACK_ICE_FAULT_NONE && !status.relayed);
      there += status.state == state;
    }
  }
}

static void bad_settings_are_refused(rollback_ice_config config) {
  rollback_socket* socket = NULL;
  const rollback_turn_server server = {parsed("127.0.0.1:9"), "name", NULL};
  config.turn_server_count = 5;
  REFUSED(rollback_ice_create(&config, &socket), "5 turn_servers");
  config.turn_server_count = 1;
  REFUSED(rollback_ice_create(&config, &socket), "turn_servers is null");
  config.turn_servers = &server;
  FAILS(rollback_ice_create(&config, &socket), INVALID_CONFIG, "password");
  char text[ROLLBACK_TEXT_SIZE];
  for (int32_t fault = 0; fault <= ROLLBACK_ICE_FAULT_SOCKET_FAILED; ++fault) {
    OK(rollback_ice_fault_to_text(fault, text, sizeof text));
  }
  REFUSED(rollback_ice_fault_to_text(-1, text, sizeof text), "no ROLLBACK_ICE_FAULT_");
}

static void a_room_takes_it_for_direct_paths(const rollback_ice_config* ice,
                                             rollback_socket* inner) {
  char identity[ROLLBACK_TEXT_SIZE];
  OK(rollback_identity_generate(identity, sizeof identity));
  DEFAULTS(rollback_room_config, config);
  config.relay = id(100);
  OK(rollback_ice_create(ice, &config.direct_paths));
  rollback_socket* room = NULL;
  OK(rollback_room_host(&config, identity, inner, &room));
  rollback_socket_destroy(config.direct_paths);
  OK(rollback_socket_poll(room));
  rollback_socket_destroy(room);
}

void test_ice(void) {
  struct World world;
  open_world(&world);
  const rollback_address loopback = parsed("127.0.0.1:0");
  DEFAULTS(rollback_ice_config, config);
  config.local_addresses = &loopback;
  config.local_address_count = 1;
  config.clock = world.clock;
  bad_settings_are_refused(config);
  a_room_takes_it_for_direct_paths(&config, world.machines[0].socket);
  REFUSED(rollback_ice_add_peer(world.machines[0].socket, 1), "not an ICE socket");
  rollback_socket* sockets[2];
  for (uint64_t slot = 0; slot < 2; ++slot) {
    config.local_id = slot;
    OK(rollback_ice_create(&config, &sockets[slot]));
    OK(rollback_ice_add_peer(sockets[slot], 1 - slot));
    replace_socket(&world.machines[slot], sockets[slot]);
  }
  wait_until(sockets, ROLLBACK_ICE_STATE_CONNECTING);
  for (uint64_t slot = 0; slot < 2; ++slot) {
    char description[ROLLBACK_ICE_DESCRIPTION_SIZE];
    OK(rollback_ice_get_local_description(sockets[slot], 1 - slot, description,
                                          sizeof description));
    CHECK(rollback_ice_set_remote_description(sockets[1 - slot], slot, "nonsense") < 0);
    OK(rollback_ice_set_remote_description(sockets[1 - slot], slot, description));
  }
  wait_until(sockets, ROLLBACK_ICE_STATE_CONNECTED);
  start_match(&world, id(0), id(1), 30);
  play_out(&world, 30);
  SIZED(rollback_ice_stats, stats);
  OK(rollback_ice_get_stats(sockets[0], &stats));
  CHECK(stats.sent > 0 && stats.received > 0);
  OK(rollback_ice_remove_peer(sockets[0], 1));
  CHECK(rollback_ice_remove_peer(sockets[0], 1) < 0);
  close_world(&world);
}

#else

void test_ice(void) {
  FAILS(rollback_ice_add_peer(NULL, 1), SYSTEM_ERROR, "ice in ROLLBACK_C_TRANSPORTS");
}

#endif
