#include "support.h"

static const char ticket_key[] = "0123456789abcdef0123456789abcdef";

struct Lobby {
  struct World world;
  rollback_relay_server* server;
};

static void open_lobby(struct Lobby* lobby, int asks_for_tickets) {
  open_world(&lobby->world);
  DEFAULTS(rollback_relay_server_config, config);
  config.max_rooms = 4;
  config.max_members = 16;
  config.clock = lobby->world.clock;
  config.unix_clock = lobby->world.clock;
  rollback_socket* socket = plug(&lobby->world, id(100));
  if (asks_for_tickets) {
    config.ticket_key = ticket_key;
    REFUSED(rollback_relay_server_create(&config, socket, &lobby->server), "ticket_key_size is 0");
    config.ticket_key_size = 8;
    FAILS(rollback_relay_server_create(&config, socket, &lobby->server), INVALID_KEY, "ticket key");
    config.ticket_key_size = 32;
  }
  OK(rollback_relay_server_create(&config, socket, &lobby->server));
  rollback_socket_destroy(socket);
}

static void close_lobby(struct Lobby* lobby) {
  close_world(&lobby->world);
  rollback_relay_server_destroy(lobby->server);
}

static rollback_result outcome_of(struct Lobby* lobby, rollback_socket* socket) {
  for (int polls = 0; rollback_socket_get_status(socket) == ROLLBACK_NOTHING; ++polls) {
    CHECK(polls < 2000);
    OK(rollback_network_advance(lobby->world.network, 16 * MS));
    OK(rollback_relay_server_poll(lobby->server, 1024));
    OK(rollback_socket_poll(socket));
  }
  return rollback_socket_get_status(socket);
}

static rollback_result host_with(struct Lobby* lobby, const char* ticket) {
  char identity[ROLLBACK_TEXT_SIZE];
  OK(rollback_identity_generate(identity, sizeof identity));
  DEFAULTS(rollback_channel_config, channel);
  channel.clock = lobby->world.clock;
  DEFAULTS(rollback_room_config, config);
  config.relay = id(100);
  config.channel = &channel;
  config.ticket = ticket;
  rollback_socket* room = NULL;
  OK(rollback_room_host(&config, identity, lobby->world.machines[0].socket, &room));
  const rollback_result outcome = outcome_of(lobby, room);
  rollback_socket_destroy(room);
  return outcome;
}

static void a_relay_asks_for_tickets(void) {
  struct Lobby lobby;
  open_lobby(&lobby, 1);
  char ticket[ROLLBACK_TEXT_SIZE];
  CHECK(rollback_relay_server_issue_ticket(ticket_key, 8, 1, 100, ticket, sizeof ticket) < 0);
  OK(rollback_relay_server_issue_ticket(ticket_key, 32, 1, 100, ticket, sizeof ticket));
  FAILS(host_with(&lobby, NULL), INVALID_KEY, "ticket");
  OK(host_with(&lobby, ticket));

  DEFAULTS(rollback_relay_config, config);
  config.create = 1;
  config.relay = id(100);
  config.clock = lobby.world.clock;
  config.ticket = ticket;
  rollback_socket* bare = NULL;
  OK(rollback_relay_create(&config, lobby.world.machines[1].socket, &bare));
  OK(outcome_of(&lobby, bare));
  rollback_socket_destroy(bare);

  OK(rollback_network_advance(lobby.world.network, 101000 * MS));
  FAILS(host_with(&lobby, ticket), INVALID_KEY, "ticket");
  SIZED(rollback_relay_server_stats, stats);
  OK(rollback_relay_server_get_stats(lobby.server, &stats));
  CHECK(stats.rooms_created == 2 && stats.bad_tickets >= 2);
  close_lobby(&lobby);
}

static void a_drained_relay_opens_no_room(void) {
  struct Lobby lobby;
  open_lobby(&lobby, 0);
  OK(host_with(&lobby, NULL));
  OK(rollback_relay_server_drain(lobby.server));
  CHECK(host_with(&lobby, NULL) == ROLLBACK_ERROR_RELAY_FULL);
  close_lobby(&lobby);
}

void test_relay(void) {
  a_relay_asks_for_tickets();
  a_drained_relay_opens_no_room();
}
