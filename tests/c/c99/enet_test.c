#include "support.h"

#ifdef ROLLBACK_HAS_ENET

#include <enet/enet.h>

// Returns the peer that connected, if any did.
static ENetPeer* service(ENetHost* host, rollback_socket* socket) {
  ENetPeer* connected = NULL;
  ENetEvent event;
  while (enet_host_service(host, &event, 1) > 0) {
    CHECK(rollback_enet_take(socket, &event) ==
          (event.type == ENET_EVENT_TYPE_RECEIVE ? ROLLBACK_OK : ROLLBACK_NOTHING));
    connected = event.type == ENET_EVENT_TYPE_CONNECT ? event.peer : connected;
  }
  return connected;
}

void test_enet(void) {
  CHECK(enet_initialize() == 0);
  struct World world;
  open_world(&world);
  ENetAddress loopback = {0};
  CHECK(enet_address_set_host_ip(&loopback, "127.0.0.1") == 0);
  DEFAULTS(rollback_enet_config, config);
  ENetHost* hosts[2];
  rollback_socket* sockets[2];
  REFUSED(rollback_enet_take(world.machines[0].socket, &config), "not an ENet socket");
  for (int slot = 0; slot < 2; ++slot) {
    hosts[slot] = enet_host_create(&loopback, 1, 2, 0, 0);
    config.channel = 255;
    FAILS(rollback_enet_create(&config, hosts[slot], &sockets[slot]), INVALID_CONFIG, "channel");
    config.channel = 1;
    OK(rollback_enet_create(&config, hosts[slot], &sockets[slot]));
    replace_socket(&world.machines[slot], sockets[slot]);
  }
  CHECK(enet_host_connect(hosts[0], &hosts[1]->address, 2, 0) != NULL);
  rollback_address addresses[2];
  for (int polls = 0, connected = 0; connected < 2; ++polls) {
    CHECK(polls < 10000);
    ENetPeer* peer = service(hosts[polls % 2], sockets[polls % 2]);
    if (peer != NULL) {
      void* found = NULL;
      OK(rollback_enet_get_address(sockets[polls % 2], peer, &addresses[polls % 2]));
      OK(rollback_enet_get_peer(sockets[polls % 2], &addresses[polls % 2], &found));
      CHECK(found == peer);
      ++connected;
    }
  }
  start_match(&world, addresses[1], addresses[0], 30);
  while (run_frame(&world)) {
    service(hosts[0], sockets[0]);
    service(hosts[1], sockets[1]);
  }
  play_out(&world, 30);
  SIZED(rollback_enet_stats, stats);
  OK(rollback_enet_get_stats(sockets[0], &stats));
  CHECK(stats.sent > 0 && stats.received > 0);
  const rollback_address nobody = id(12345);
  void* found = NULL;
  NOTHING(rollback_enet_get_peer(sockets[0], &nobody, &found));
  close_world(&world);
  enet_host_destroy(hosts[0]);
  enet_host_destroy(hosts[1]);
  enet_deinitialize();
}

#else

void test_enet(void) {
  rollback_socket* socket = (rollback_socket*)&socket;
  FAILS(rollback_enet_create(NULL, NULL, &socket), SYSTEM_ERROR, "enet in ROLLBACK_C_TRANSPORTS");
  CHECK(socket == NULL);
}

#endif
