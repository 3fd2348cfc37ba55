#include "support.h"

enum { member_count = 3 };

// A direct path, which is a socket of the simulated network that is made once its address is known.
struct Path {
  struct World* world;
  rollback_socket* socket;
  int greeting_due;
  int greeted;
  int closed;
  int refuses;
  int released;
};

struct Party {
  struct World world;
  rollback_relay_server* server;
  struct Machine members[member_count];
  rollback_address addresses[member_count];
  rollback_address relay;
  rollback_channel_config channel;
  rollback_room_config config;
  char identity[ROLLBACK_TEXT_SIZE];  // The newest member's.
  char invite[ROLLBACK_TEXT_SIZE];
  uint64_t next_place;
};

static void ROLLBACK_CALL send_on_path(void* user, const rollback_address* to, const void* bytes,
                                       uint32_t size) {
  OK(rollback_socket_send_to(((struct Path*)user)->socket, to, bytes, size));
}

static void ROLLBACK_CALL read_path(void* user, uint32_t max_attempts, rollback_deliver_fn deliver,
                                    void* sink) {
  const struct Path* path = user;
  if (path->socket != NULL) {
    OK(rollback_socket_receive(path->socket, max_attempts, deliver, sink));
  }
}

static const char* ROLLBACK_CALL open_path(void* user, const rollback_address* own,
                                           const rollback_address* peer) {
  struct Path* path = user;
  CHECK(!same(own, peer));
  if (path->refuses) {
    return "there is no path";
  }
  path->socket = plug(path->world, *own);
  path->greeting_due = 1;
  return NULL;
}

static void ROLLBACK_CALL close_path(void* user, const rollback_address* peer) {
  ((struct Path*)user)->closed += peer->kind == ROLLBACK_ADDRESS_ID;
}

static const char* ROLLBACK_CALL next_signal(void* user, const rollback_address* peer) {
  struct Path* path = user;
  const int due = path->greeting_due && peer != NULL;
  path->greeting_due = 0;
  return due ? "hello" : NULL;
}

static void ROLLBACK_CALL take_signal(void* user, const rollback_address* peer, const void* signal,
                                      uint32_t size) {
  CHECK(peer != NULL && size == 5 && memcmp(signal, "hello", 5) == 0);
  ++((struct Path*)user)->greeted;
}

static void ROLLBACK_CALL release_path(void* user) {
  struct Path* path = user;
  rollback_socket_destroy(path->socket);
  path->released = 1;
}

static void open_party(struct Party* party) {
  memset(party, 0, sizeof *party);
  open_world(&party->world);
  party->relay = parsed("192.0.2.9:7000");
  party->next_place = 10;
  DEFAULTS(rollback_relay_server_config, config);
  config.max_rooms = 4;
  config.max_members = 16;
  config.clock = party->world.clock;
  rollback_socket* socket = plug(&party->world, party->relay);
  OK(rollback_relay_server_create(&config, socket, &party->server));
  rollback_socket_destroy(socket);
  OK(rollback_channel_config_init(&party->channel, sizeof party->channel));
  party->channel.clock = party->world.clock;
  OK(rollback_room_config_init(&party->config, sizeof party->config));
  party->config.channel = &party->channel;
  party->config.max_members = member_count;
  party->config.relays = &party->relay;
  party->config.relay_count = 1;
  party->config.build = "1.0";
}

static void leave(struct Machine* member) {
  rollback_session_destroy(member->session);
  rollback_socket_destroy(member->socket);
  init_machine(member);
}

static void close_party(struct Party* party) {
  for (int index = 0; index < member_count; ++index) {
    leave(&party->members[index]);
  }
  rollback_relay_server_destroy(party->server);
  close_world(&party->world);
}

static void run_party(struct Party* party, int frames) {
  for (int frame = 0; frame < frames; ++frame) {
    OK(rollback_network_advance(party->world.network, 1000 * MS / 60));
    OK(rollback_relay_server_poll(party->server, 1024));
    for (int index = 0; index < member_count; ++index) {
      struct Machine* member = &party->members[index];
      int32_t status = 0;
      if (member->session != NULL) {
        OK(rollback_session_tick(member->session, &member->game, &status));
      } else if (member->socket != NULL) {
        OK(rollback_socket_poll(member->socket));
      }
    }
  }
}

// Member 0 hosts. Returns the room's status three seconds later.
static rollback_result enter(struct Party* party, int index) {
  struct Machine* member = &party->members[index];
  init_machine(member);
  rollback_socket* inner = plug(&party->world, id(party->next_place++));
  OK(rollback_identity_generate(party->identity, sizeof party->identity));
  const rollback_result opened =
      index == 0 ? rollback_room_host(&party->config, party->identity, inner, &member->socket)
                 : rollback_room_join(&party->config, party->identity, party->invite, inner,
                                      &member->socket);
  rollback_socket_destroy(inner);
  if (opened < 0) {
    return opened;
  }
  run_party(party, 180);
  if (index == 0) {
    OK(rollback_room_get_invite(member->socket, party->invite, sizeof party->invite));
  }
  rollback_socket_get_local_address(member->socket, &party->addresses[index]);
  return rollback_socket_get_status(member->socket);
}

static rollback_match_start match_of(struct Party* party, int index) {
  SIZED(rollback_match_start, start);
  OK(rollback_room_next_match(party->members[index].socket, &start));
  return start;
}

static void an_invite_names_its_relay_and_host(void) {
  struct Party party;
  open_party(&party);
  party.config.relay_count = 9;
  REFUSED(enter(&party, 0), "9 relays");
  party.config.relay_count = 1;
  OK(enter(&party, 0));
  rollback_address relay;
  OK(rollback_invite_get_relay(party.invite, &relay));
  CHECK(same(&relay, &party.relay));
  FAILS(rollback_invite_get_relay("rbinvite2-wrong", &relay), INVALID_KEY, "");
  char key[ROLLBACK_TEXT_SIZE];
  for (int is_hosts = 1; is_hosts >= 0; --is_hosts) {
    int32_t matches = -1;
    OK(rollback_identity_get_public_key(party.identity, key, sizeof key));
    OK(rollback_invite_has_host(party.invite, key, &matches));
    CHECK(matches == is_hosts);
    OK(rollback_identity_generate(party.identity, sizeof party.identity));
  }
  close_party(&party);
}

static void another_build_is_refused_and_an_heir_takes_over(void) {
  struct Party party;
  open_party(&party);
  party.config.outlives_host = 1;
  OK(enter(&party, 0));
  party.config.relay_count = 0;  // The invite has it.
  OK(enter(&party, 1));
  SIZED(rollback_room_refusal, refusal);
  NOTHING(rollback_room_next_refusal(party.members[0].socket, &refusal));
  party.config.build = "1.1";
  CHECK(enter(&party, 2) < 0);
  OK(rollback_room_next_refusal(party.members[0].socket, &refusal));
  CHECK(refusal.code < 0 && has(refusal.message, "1.1"));

  int32_t is_host = 1;
  OK(rollback_room_is_host(party.members[1].socket, &is_host));
  CHECK(!is_host);
  leave(&party.members[0]);
  run_party(&party, 1200);
  OK(rollback_room_is_host(party.members[1].socket, &is_host));
  CHECK(is_host);
  close_party(&party);
}

static void members_play_watch_and_take_a_slot(void) {
  struct Party party;
  open_party(&party);
  struct Machine* members = party.members;
  const rollback_config* config = &party.world.config;
  for (int index = 0; index < member_count; ++index) {
    OK(enter(&party, index));
  }
  FAILS(rollback_room_play(members[0].socket, config, &members[0].session), INVALID_STATE, "");
  const rollback_address slots[2] = {party.addresses[0], {0}};
  OK(rollback_room_start_match(members[0].socket, slots, 2, NULL, 0));
  run_party(&party, 60);
  const rollback_match_start start = match_of(&party, 0);
  CHECK(start.local_player == 0 && start.seed_is_fair);
  OK(rollback_room_play(members[0].socket, config, &members[0].session));
  CHECK(match_of(&party, 1).local_player == -1 && match_of(&party, 2).local_player == -1);
  int32_t may = 0;
  OK(rollback_socket_may_watch(members[0].socket, &party.addresses[2], &may));
  CHECK(may);
  OK(rollback_room_spectate(members[2].socket, config, NULL, &members[2].session));
  OK(rollback_room_take_slot(members[1].socket));
  run_party(&party, 60);
  CHECK(match_of(&party, 1).local_player == 1);
  OK(rollback_room_play(members[1].socket, config, &members[1].session));
  run_party(&party, 240);
  for (int index = 0; index < member_count; ++index) {
    CHECK(members[index].state.frames > 200);
  }
  close_party(&party);
}

// The room becomes the only owner of the transport.
static void enter_with_path(struct Party* party, int index, struct Path* path) {
  const rollback_transport transport = {.struct_size = sizeof transport,
                                        .user = path,
                                        .send_to = send_on_path,
                                        .release = release_path,
                                        .receive_batch = read_path,
                                        .open_path = open_path,
                                        .close_path = close_path,
                                        .next_signal = next_signal,
                                        .take_signal = take_signal};
  OK(rollback_socket_create(&transport, &party->config.direct_paths));
  OK(enter(party, index));
  rollback_socket_destroy(party->config.direct_paths);
  party->config.direct_paths = NULL;
}

static void a_transport_finds_direct_paths(void) {
  struct Party party;
  open_party(&party);
  party.config.direct_paths = party.world.machines[0].socket;
  REFUSED(enter(&party, 0), "direct_paths is not");
  struct Path paths[2] = {{.world = &party.world}, {.world = &party.world}};
  for (int index = 0; index < 2; ++index) {
    enter_with_path(&party, index, &paths[index]);
  }
  run_party(&party, 120);
  SIZED(rollback_room_member, member);
  OK(rollback_room_get_member(party.members[0].socket, 1, &member));
  CHECK(member.direct && paths[0].greeted == 1 && paths[1].greeted == 1);
  leave(&party.members[1]);
  run_party(&party, 1200);
  CHECK(paths[0].closed == 1);
  close_party(&party);
}

static void a_room_keeps_its_path_finder_beside_another_path(void) {
  struct Party party;
  open_party(&party);
  struct Path path = {.world = &party.world, .refuses = 1};
  enter_with_path(&party, 0, &path);
  OK(enter(&party, 1));
  rollback_socket* other = plug(&party.world, party.addresses[0]);
  OK(rollback_room_set_direct_path(party.members[0].socket, &party.addresses[1], other));
  rollback_socket_destroy(other);
  CHECK(!path.released);
  OK(enter(&party, 2));
  close_party(&party);
  CHECK(path.released);
}

void test_rooms(void) {
  an_invite_names_its_relay_and_host();
  another_build_is_refused_and_an_heir_takes_over();
  members_play_watch_and_take_a_slot();
  a_transport_finds_direct_paths();
  a_room_keeps_its_path_finder_beside_another_path();
}
