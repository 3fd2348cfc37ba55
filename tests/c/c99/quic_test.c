#include "support.h"

#ifdef ROLLBACK_HAS_QUIC

static void bad_settings_are_refused(rollback_quic_config config, rollback_socket* inner) {
  rollback_socket* socket = NULL;
  FAILS(rollback_quic_create(&config, inner, &socket), INVALID_CONFIG, "identity");
  config.certificate = "no PEM";
  config.private_key = "no PEM";
  CHECK(rollback_quic_create(&config, inner, &socket) < 0);
  config.identity = "rbsecret1-wrong";
  FAILS(rollback_quic_create(&config, inner, &socket), INVALID_KEY, "");
  REFUSED(rollback_quic_remove_peer(inner, 1), "not a QUIC socket");
}

void test_quic(void) {
  struct World world;
  open_world(&world);
  DEFAULTS(rollback_quic_config, config);
  config.clock = world.clock;
  bad_settings_are_refused(config, world.machines[0].socket);
  char identity[ROLLBACK_TEXT_SIZE];
  rollback_socket* sockets[2];
  for (int slot = 0; slot < 2; ++slot) {
    OK(rollback_identity_generate(identity, sizeof identity));
    config.identity = identity;
    OK(rollback_quic_create(&config, world.machines[slot].socket, &sockets[slot]));
    replace_socket(&world.machines[slot], sockets[slot]);
  }

  char proof[ROLLBACK_TEXT_SIZE];
  SIZED(rollback_quic_peer, called);
  CHECK(rollback_quic_add_peer(sockets[0], 11, &called) < 0);
  OK(rollback_identity_get_public_key(identity, proof, sizeof proof));
  called.key = proof;
  called.address = id(1);
  OK(rollback_quic_add_peer(sockets[0], 11, &called));
  SIZED(rollback_quic_peer, caller);
  OK(rollback_quic_get_fingerprint(sockets[0], proof, sizeof proof));
  caller.fingerprint = proof;
  OK(rollback_quic_add_peer(sockets[1], 10, &caller));
  rollback_address address;
  int32_t established = 1;
  NOTHING(rollback_quic_get_network_address(sockets[1], 10, &address));
  OK(rollback_quic_is_established(sockets[1], 10, &established));
  CHECK(!established);

  start_match(&world, id(10), id(11), 60);
  play_out(&world, 60);
  OK(rollback_quic_is_established(sockets[1], 10, &established));
  OK(rollback_quic_get_network_address(sockets[1], 10, &address));
  CHECK(established && address.kind == ROLLBACK_ADDRESS_ID && address.id == 0);
  SIZED(rollback_quic_stats, stats);
  OK(rollback_quic_get_stats(sockets[0], &stats));
  CHECK(stats.handshakes == 1 && stats.received > 0);
  SIZED(rollback_transport_stats, link);
  address = id(11);
  OK(rollback_socket_get_transport_stats(sockets[0], &address, &link));
  CHECK(link.round_trip_ns >= 80 * MS);
  OK(rollback_quic_remove_peer(sockets[0], 11));
  CHECK(rollback_quic_remove_peer(sockets[0], 11) < 0);
  close_world(&world);
}

#else

void test_quic(void) {
  FAILS(rollback_quic_remove_peer(NULL, 1), SYSTEM_ERROR, "quic in ROLLBACK_C_TRANSPORTS");
}

#endif
