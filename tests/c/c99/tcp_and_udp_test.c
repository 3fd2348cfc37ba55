#include "support.h"

#ifdef ROLLBACK_HAS_UDP

static void ROLLBACK_CALL count(void* user, const rollback_address* from, const void* bytes,
                                uint32_t size, int32_t bulk) {
  CHECK(from->kind == ROLLBACK_ADDRESS_IPV4 && size == 2 && memcmp(bytes, "hi", 2) == 0 && !bulk);
  ++*(int*)user;
}

static void a_datagram_crosses_tcp(void) {
  const rollback_address loopback = parsed("127.0.0.1:0");
  DEFAULTS(rollback_stream_config, config);
  config.max_connections = 2;
  rollback_socket* server = NULL;
  rollback_socket* client = NULL;
  rollback_address address;
  rollback_address accepted;
  REFUSED(rollback_stream_listen(&config, 65536, &server), "port is 65536");
  OK(rollback_stream_listen_address(&config, &loopback, &server));
  OK(rollback_socket_get_local_address(server, &address));
#ifdef __linux__
  FAILS(rollback_stream_listen(NULL, address.port, &client), ADDRESS_IN_USE, "");
#endif
  OK(rollback_stream_create(NULL, &client));
  NOTHING(rollback_socket_get_local_address(client, &accepted));
  NOTHING(rollback_stream_next_accepted(server, &accepted));
  OK(rollback_stream_connect(client, &address));
  OK(rollback_socket_send_to(client, &address, "hi", 2));
  for (int polls = 0, arrived = 0; arrived == 0; ++polls) {
    CHECK(polls < 20000);
    sleep_briefly();
    OK(rollback_socket_poll(client));
    OK(rollback_socket_receive(server, 8, count, &arrived));
  }
  OK(rollback_stream_next_accepted(server, &accepted));
  SIZED(rollback_stream_status, status);
  OK(rollback_stream_get_status(server, &accepted, &status));
  CHECK(status.state == ROLLBACK_STREAM_OPEN && status.last_close == ROLLBACK_CLOSE_NONE);
  OK(rollback_stream_close(client, &address));
  OK(rollback_stream_get_status(client, &address, &status));
  CHECK(status.state == ROLLBACK_STREAM_CLOSED && status.last_close == ROLLBACK_CLOSE_CLOSED_HERE);
  char text[ROLLBACK_TEXT_SIZE];
  OK(rollback_stream_close_reason_to_text(ROLLBACK_CLOSE_CLOSED_BY_PEER, text, sizeof text));
  CHECK(has(text, "other side"));
  REFUSED(rollback_stream_close_reason_to_text(99, text, sizeof text), "no ROLLBACK_CLOSE_");
  SIZED(rollback_stream_stats, stats);
  OK(rollback_stream_get_stats(server, &stats));
  CHECK(stats.opened == 1 && stats.received == 1);
  REFUSED(rollback_udp_wait(server, 0), "not a UDP socket");
  rollback_socket_destroy(server);
  rollback_socket_destroy(client);
}

static void a_server_waits_for_its_datagram(void) {
  const rollback_address loopback = parsed("127.0.0.1:0");
  rollback_socket* server = NULL;
  rollback_address address;
  CHECK(rollback_udp_bind_server(&loopback, 0, &server) < 0);
  OK(rollback_udp_bind_server(&loopback, 4, &server));
  OK(rollback_socket_get_local_address(server, &address));
  OK(rollback_socket_send_to(server, &address, "hi", 2));
  OK(rollback_socket_flush(server));
  OK(rollback_udp_wait(server, 20000 * MS));
  int arrived = 0;
  OK(rollback_socket_receive(server, 8, count, &arrived));
  CHECK(arrived == 1);
  int64_t handle = -1;
  OK(rollback_udp_get_native_handle(server, &handle));
  CHECK(handle >= 0);
  REFUSED(rollback_udp_get_native_handle(server, NULL), "handle is null");
  REFUSED(rollback_stream_connect(server, &address), "not a stream socket");
  rollback_socket_destroy(server);
}

void test_tcp_and_udp(void) {
  a_datagram_crosses_tcp();
  a_server_waits_for_its_datagram();
}

#else

void test_tcp_and_udp(void) {
  rollback_socket* socket = NULL;
  FAILS(rollback_stream_create(NULL, &socket), SYSTEM_ERROR, "without asio");
  FAILS(rollback_udp_bind_server(NULL, 1, &socket), SYSTEM_ERROR, "without asio");
  FAILS(rollback_udp_wait(NULL, 0), SYSTEM_ERROR, "without asio");
}

#endif
