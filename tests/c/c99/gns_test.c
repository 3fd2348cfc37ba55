#include "support.h"

#ifdef ROLLBACK_HAS_GNS

#include <stdbool.h>

// Valve's flat API, whose own header is C++.
// NOLINTBEGIN(readability-identifier-naming)
bool GameNetworkingSockets_Init(const void* identity, char* message);
void GameNetworkingSockets_Kill(void);
void* SteamAPI_SteamNetworkingSockets_v009(void);
bool SteamAPI_ISteamNetworkingSockets_CreateSocketPair(void* sockets, uint32_t* first,
                                                       uint32_t* second, bool through_network,
                                                       const void* first_identity,
                                                       const void* second_identity);
int SteamAPI_ISteamNetworkingSockets_ConfigureConnectionLanes(void* sockets, uint32_t connection,
                                                              int count, const int* priorities,
                                                              const uint16_t* weights);
int SteamAPI_ISteamNetworkingSockets_ReceiveMessagesOnConnection(void* sockets, uint32_t connection,
                                                                 void** messages, int capacity);
// NOLINTEND(readability-identifier-naming)

static void open_sockets(struct World* world, void* sockets) {
  open_world(world);
  DEFAULTS(rollback_gns_config, config);
  config.clock = world->clock;
  REFUSED(rollback_gns_listen_p2p(world->machines[0].socket), "not a GNS socket");
  for (int slot = 0; slot < 2; ++slot) {
    rollback_socket* socket = NULL;
    config.lane = 16;
    FAILS(rollback_gns_create(&config, sockets, &socket), INVALID_CONFIG, "lane");
    config.lane = 1;
    OK(rollback_gns_create(&config, sockets, &socket));
    replace_socket(&world->machines[slot], socket);
  }
}

static int32_t state_of(const rollback_socket* socket, const rollback_address* remote) {
  SIZED(rollback_gns_status, status);
  OK(rollback_gns_get_status(socket, remote, &status));
  CHECK(!status.authenticated);
  return status.state;
}

static void a_socket_connects_by_itself(void* sockets) {
  struct World world;
  open_sockets(&world, sockets);
  rollback_socket* server = world.machines[0].socket;
  rollback_socket* client = world.machines[1].socket;
  rollback_address address;
  rollback_address accepted;
  NOTHING(rollback_socket_get_local_address(server, &address));
  address = parsed("127.0.0.1:0");
  REFUSED(rollback_gns_listen(server, 65536), "port is 65536");
  OK(rollback_gns_listen_address(server, &address));
  FAILS(rollback_gns_listen(server, 0), INVALID_STATE, "");
  FAILS(rollback_gns_listen_p2p(server), INVALID_STATE, "");
  OK(rollback_socket_get_local_address(server, &address));
  NOTHING(rollback_gns_next_accepted(server, &accepted));
  OK(rollback_gns_connect(client, &address));
  for (int polls = 0, taken = 0; !taken || state_of(client, &address) != ROLLBACK_GNS_STATE_OPEN;
       ++polls) {
    CHECK(polls < 20000);
    sleep_briefly();
    OK(rollback_socket_poll(client));
    OK(rollback_socket_poll(server));
    taken = taken || rollback_gns_next_accepted(server, &accepted) == ROLLBACK_OK;
  }
  SIZED(rollback_gns_stats, stats);
  OK(rollback_gns_get_stats(server, &stats));
  CHECK(stats.opened == 1 && state_of(server, &accepted) == ROLLBACK_GNS_STATE_OPEN);
  OK(rollback_gns_close(client, &address));
  CHECK(state_of(client, &address) != ROLLBACK_GNS_STATE_OPEN);
  close_world(&world);
}

static void a_match_shares_the_connection_of_the_game(void* sockets) {
  struct World world;
  open_sockets(&world, sockets);
  uint32_t connections[2];
  CHECK(SteamAPI_ISteamNetworkingSockets_CreateSocketPair(sockets, &connections[0], &connections[1],
                                                          false, NULL, NULL));
  for (int slot = 0; slot < 2; ++slot) {
    const rollback_address other = id(slot == 0 ? 21 : 20);
    CHECK(rollback_gns_share(world.machines[slot].socket, 0, &other) < 0);
    CHECK(SteamAPI_ISteamNetworkingSockets_ConfigureConnectionLanes(sockets, connections[slot], 2,
                                                                    NULL, NULL) == 1);
    OK(rollback_gns_share(world.machines[slot].socket, connections[slot], &other));
  }
  start_match(&world, id(20), id(21), 30);
  while (run_frame(&world)) {
    for (int slot = 0; slot < 2; ++slot) {
      void* message = NULL;
      while (SteamAPI_ISteamNetworkingSockets_ReceiveMessagesOnConnection(
                 sockets, connections[slot], &message, 1) == 1) {
        OK(rollback_gns_take(world.machines[slot].socket, message));
      }
    }
  }
  play_out(&world, 30);
  REFUSED(rollback_gns_take(world.machines[0].socket, NULL), "message is null");
  close_world(&world);
}

void test_gns(void) {
  char message[1024];
  CHECK(GameNetworkingSockets_Init(NULL, message));
  a_socket_connects_by_itself(SteamAPI_SteamNetworkingSockets_v009());
  a_match_shares_the_connection_of_the_game(SteamAPI_SteamNetworkingSockets_v009());
  GameNetworkingSockets_Kill();
}

#else

void test_gns(void) {
  FAILS(rollback_gns_listen_p2p(NULL), SYSTEM_ERROR, "gns in ROLLBACK_C_TRANSPORTS");
}

#endif
