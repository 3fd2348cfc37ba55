#include "support.h"

// A wrapper that forwards everything to the socket that is its `user`.
static void ROLLBACK_CALL send_to(void* user, const rollback_address* to, const void* bytes,
                                  uint32_t size) {
  OK(rollback_socket_send_to(user, to, bytes, size));
}

static void ROLLBACK_CALL send_bulk(void* user, const rollback_address* to, const void* bytes,
                                    uint32_t size) {
  OK(rollback_socket_send_bulk(user, to, bytes, size));
}

static void ROLLBACK_CALL receive_batch(void* user, uint32_t max_attempts,
                                        rollback_deliver_fn deliver, void* sink) {
  OK(rollback_socket_receive(user, max_attempts, deliver, sink));
}

static void ROLLBACK_CALL flush(void* user) {
  OK(rollback_socket_flush(user));
}

static void ROLLBACK_CALL poll_below(void* user) {
  OK(rollback_socket_poll(user));
}

static void ROLLBACK_CALL reject(void* user, const rollback_address* from) {
  OK(rollback_socket_reject(user, from));
}

static uint32_t ROLLBACK_CALL get_max_datagram_size(void* user, const rollback_address* to) {
  uint32_t size = 0;
  OK(rollback_socket_get_max_datagram_size(user, to, &size));
  return size;
}

static uint32_t ROLLBACK_CALL get_max_bulk_size(void* user, const rollback_address* to) {
  uint32_t size = 0;
  OK(rollback_socket_get_max_bulk_size(user, to, &size));
  return size;
}

static int32_t ROLLBACK_CALL is_own_address(void* user, const rollback_address* address) {
  int32_t own = 0;
  OK(rollback_socket_is_own_address(user, address, &own));
  return own;
}

static int32_t ROLLBACK_CALL may_watch(void* user, const rollback_address* address) {
  return user != NULL && address->id == 404;
}

static const char* ROLLBACK_CALL get_send_failure(void* user, const rollback_address* to) {
  return user != NULL && to->id == 404 ? "no cable" : NULL;
}

static void ROLLBACK_CALL get_stats(void* user, const rollback_address* to,
                                    rollback_transport_stats* stats) {
  OK(rollback_socket_get_transport_stats(user, to, stats));
  stats->round_trip_ns = 30 * MS;
}

static void ROLLBACK_CALL release(void* user) {
  rollback_socket_destroy(user);
}

// It takes over the handle of `inner`.
static rollback_socket* wrap(rollback_socket* inner, int flushes) {
  const rollback_transport transport = {.struct_size = sizeof transport,
                                        .user = inner,
                                        .send_to = send_to,
                                        .flush = flushes ? flush : NULL,
                                        .reject = reject,
                                        .release = release,
                                        .receive_batch = receive_batch,
                                        .get_max_datagram_size = get_max_datagram_size,
                                        .is_own_address = is_own_address,
                                        .get_send_failure = get_send_failure,
                                        .get_max_bulk_size = get_max_bulk_size,
                                        .send_bulk = send_bulk,
                                        .get_stats = get_stats,
                                        .poll = poll_below,
                                        .may_watch = may_watch};
  rollback_socket* socket = NULL;
  OK(rollback_socket_create(&transport, &socket));
  return socket;
}

struct Checking {
  rollback_network* network;
  int rules;
};

static void ROLLBACK_CALL let_time_pass(void* user) {
  OK(rollback_network_advance(((struct Checking*)user)->network, 10 * MS));
}

static void ROLLBACK_CALL count_rule(void* user, const char* rule) {
  ((struct Checking*)user)->rules += *rule != '\0';
}

static void the_check_finds_a_wrapper_that_does_not_flush(int flushes) {
  struct World world;
  open_world(&world);
  struct Checking checking = {world.network, 0};
  DEFAULTS(rollback_socket_check_config, config);
  config.flood = 100;
  config.user = &checking;
  config.wait = let_time_pass;
  config.on_rule = count_rule;
  OK(rollback_probe_create(world.machines[0].socket, &config.probe));
  rollback_socket* a = wrap(config.probe, flushes);
  rollback_socket* b = world.machines[1].socket;
  const rollback_address address = id(1);
  if (flushes) {
    OK(rollback_socket_check(a, b, &address, &config));
    CHECK(checking.rules > 3);
  } else {
    FAILS(rollback_socket_check(a, b, &address, &config), BROKEN_SOCKET, "did not flush");
  }
  REFUSED(rollback_socket_check(b, b, &address, NULL), "two different sockets");
  config.probe = b;
  REFUSED(rollback_socket_check(a, b, &address, &config), "not a probe");
  rollback_socket_destroy(a);
  close_world(&world);
}

static void ROLLBACK_CALL note_bulk(void* user, const rollback_address* from, const void* bytes,
                                    uint32_t size, int32_t bulk) {
  CHECK(from->id == 0 && bulk && ((const uint8_t*)bytes)[size - 1] == 9);
  *(uint32_t*)user = size;
}

static void a_wrapper_forwards_bulk_and_figures(void) {
  struct World world;
  open_world(&world);
  DEFAULTS(rollback_channel_config, config);
  config.clock = world.clock;
  config.max_state_size = 8000;
  rollback_socket* sockets[2];
  const rollback_address peers[] = {id(1), id(0)};
  uint32_t number = 0;
  for (int slot = 0; slot < 2; ++slot) {
    OK(rollback_channel_create(&config, world.machines[slot].socket, &sockets[slot]));
    OK(rollback_channel_add_peer(sockets[slot], &peers[slot]));
    OK(rollback_channel_set_match(sockets[slot], 3));
    OK(rollback_channel_get_match(sockets[slot], &number));
    CHECK(number == 3);
    OK(rollback_channel_get_max_message_size(sockets[slot], 0, &number));
    CHECK(number == 16384);
    sockets[slot] = wrap(sockets[slot], 1);
  }
  REFUSED(rollback_channel_get_match(sockets[0], &number), "not a channel socket");
  CHECK(get_max_bulk_size(sockets[0], &peers[0]) >= 8000);
  CHECK(is_own_address(sockets[0], &peers[1]) && !is_own_address(sockets[0], &peers[0]));
  const uint8_t bulk[5000] = {[4999] = 9};
  uint32_t arrived = 0;
  for (int polls = 0; arrived != sizeof bulk; ++polls) {
    CHECK(polls < 300);
    OK(rollback_network_advance(world.network, 16 * MS));
    OK(rollback_socket_send_bulk(sockets[0], &peers[0], bulk, sizeof bulk));
    OK(rollback_socket_poll(sockets[0]));
    OK(rollback_socket_receive(sockets[1], 64, note_bulk, &arrived));
    OK(rollback_socket_flush(sockets[1]));
  }
  const rollback_address unreachable = id(404);
  OK(rollback_socket_get_send_status(sockets[0], &peers[0]));
  FAILS(rollback_socket_get_send_status(sockets[0], &unreachable), SYSTEM_ERROR, "no cable");
  int32_t may = 0;
  OK(rollback_socket_may_watch(sockets[0], &unreachable, &may));
  CHECK(may);
  SIZED(rollback_transport_stats, stats);
  OK(rollback_socket_get_transport_stats(sockets[0], &peers[0], &stats));
  CHECK(stats.round_trip_ns == 30 * MS && stats.loss < 0 && stats.queued_bytes == -1);
  REFUSED(rollback_socket_send_to(sockets[0], &peers[0], NULL, 1), "datagram is null");
  REFUSED(rollback_socket_receive(sockets[0], 1, NULL, NULL), "deliver is null");
  rollback_socket_destroy(sockets[0]);
  rollback_socket_destroy(sockets[1]);
  close_world(&world);
}

static void a_match_survives_an_impaired_socket(void) {
  struct World world;
  open_world(&world);
  DEFAULTS(rollback_link_conditions, conditions);
  rollback_socket* impaired = NULL;
  REFUSED(rollback_impaired_add_traffic(world.machines[0].socket, MS), "not an impaired socket");
  OK(rollback_impaired_create(NULL, world.machines[0].socket, world.clock, &impaired));
  replace_socket(&world.machines[0], impaired);
  conditions.loss = 2;
  CHECK(rollback_impaired_set_conditions(impaired, &conditions) < 0);
  conditions.loss = 0.2;
  conditions.bandwidth = 1000000;
  OK(rollback_impaired_set_conditions(impaired, &conditions));

  const rollback_address peer = id(1);
  SIZED(rollback_network_stats, stats);
  OK(rollback_impaired_add_traffic(impaired, 100 * MS));
  for (int count = 0; count < 10; ++count) {
    OK(rollback_socket_send_to(impaired, &peer, "x", 1));
  }
  OK(rollback_impaired_get_stats(impaired, &stats));
  CHECK(stats.sent == 10 && stats.delivered == 0);
  OK(rollback_network_advance(world.network, 200 * MS));
  OK(rollback_socket_poll(impaired));
  OK(rollback_impaired_get_stats(impaired, &stats));
  CHECK(stats.delivered > 0);

  start_match(&world, id(0), id(1), 100);
  play_out(&world, 100);
  OK(rollback_impaired_get_stats(impaired, &stats));
  CHECK(stats.lost > 10 && stats.delivered > stats.lost);
  close_world(&world);
}

static void a_stream_is_cut_into_datagrams(void) {
  const uint8_t stream[] = {2, 0, 0, 0, 'h', 'i', 1, 0, 0, 0, '!', 9, 0, 0, 0};
  rollback_decoder* decoder = NULL;
  const void* datagram = NULL;
  uint32_t used = 0;
  uint32_t size = 0;
  CHECK(rollback_decoder_create(0, &decoder) < 0);
  OK(rollback_decoder_create(8, &decoder));
  NOTHING(rollback_decoder_next(decoder, stream, 5, &used, &datagram, &size));
  CHECK(used == 5 && size == 0);
  OK(rollback_decoder_next(decoder, stream + 5, 10, &used, &datagram, &size));
  CHECK(used == 1 && size == 2 && memcmp(datagram, "hi", 2) == 0);
  OK(rollback_decoder_next(decoder, stream + 6, 9, &used, &datagram, &size));
  CHECK(used == 5 && size == 1);
  OK(rollback_decoder_finish(decoder));
  FAILS(rollback_decoder_next(decoder, stream + 11, 4, &used, &datagram, &size), BAD_STREAM, "");
  FAILS(rollback_decoder_finish(decoder), BAD_STREAM, "");
  rollback_decoder_destroy(decoder);
}

void test_wrappers(void) {
  the_check_finds_a_wrapper_that_does_not_flush(1);
  the_check_finds_a_wrapper_that_does_not_flush(0);
  a_wrapper_forwards_bulk_and_figures();
  a_match_survives_an_impaired_socket();
  a_stream_is_cut_into_datagrams();
}
