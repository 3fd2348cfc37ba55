// The LAN here is a simulated network: no beacon leaves the test.

#include "support.h"

#ifdef ROLLBACK_HAS_UDP

struct Lan {
  struct World world;
  rollback_lan_config config;  // With the socket of whoever announces.
  rollback_lan_browser* browser;
};

static void open_lan(struct Lan* lan) {
  open_world(&lan->world);
  OK(rollback_lan_config_init(&lan->config, sizeof lan->config));
  lan->config.game = "test";
  lan->config.clock = lan->world.clock;
  lan->config.socket = plug(&lan->world, parsed("255.255.255.255:29282"));
  OK(rollback_lan_browser_create(&lan->config, &lan->browser));
  rollback_socket_destroy(lan->config.socket);
  lan->config.socket = plug(&lan->world, parsed("192.0.2.1:7000"));
}

static void close_lan(struct Lan* lan) {
  rollback_socket_destroy(lan->config.socket);
  rollback_lan_browser_destroy(lan->browser);
  close_world(&lan->world);
}

static rollback_result listed(struct Lan* lan, rollback_lan_room* room) {
  OK(rollback_network_advance(lan->world.network, 100 * MS));
  OK(rollback_lan_browser_poll(lan->browser));
  return rollback_lan_browser_get_room(lan->browser, 0, room);
}

static void a_room_is_found_and_played_in(void) {
  struct Lan lan;
  open_lan(&lan);
  struct Machine* machines = lan.world.machines;
  char identity[ROLLBACK_TEXT_SIZE];
  DEFAULTS(rollback_channel_config, channel);
  channel.clock = lan.world.clock;
  DEFAULTS(rollback_room_config, config);
  config.channel = &channel;
  rollback_lan_host* host = NULL;
  rollback_socket* room = NULL;
  REFUSED(rollback_lan_host_create(&lan.config, 70000, &host), "port is 70000");
  OK(rollback_lan_host_create(&lan.config, 7000, &host));
  OK(rollback_identity_generate(identity, sizeof identity));
  OK(rollback_lan_host_open_room(host, &config, identity, &room));
  REFUSED(rollback_lan_host_announce(host, machines[0].socket, "Ann", 1), "not a room");
  REFUSED(rollback_lan_host_announce(host, room, "Ann", 2), "no ROLLBACK_LAN_ACCESS_");
  replace_socket(&machines[0], room);
  FAILS(rollback_lan_host_open_room(host, NULL, identity, &room), INVALID_STATE, "one room");

  SIZED(rollback_lan_room, heard);
  for (int polls = 0; listed(&lan, &heard) == ROLLBACK_NOTHING; ++polls) {
    CHECK(polls < 50);
    OK(rollback_socket_poll(machines[0].socket));
    OK(rollback_lan_host_announce(host, machines[0].socket, "Ann", ROLLBACK_LAN_ACCESS_OPEN));
  }
  CHECK(strcmp(heard.name, "Ann") == 0 && strcmp(heard.game, "test") == 0 && *heard.invite != '\0');
  CHECK(heard.players == 1 && heard.max_players == 2 && heard.address.port == 7000);
  replace_socket(&machines[1], plug(&lan.world, parsed("192.0.2.2:7000")));
  OK(rollback_identity_generate(identity, sizeof identity));
  FAILS(rollback_lan_browser_join(lan.browser, heard.id + 1, &config, identity, NULL,
                                  machines[1].socket, &room),
        NO_SUCH_ROOM, "");
  OK(rollback_lan_browser_join(lan.browser, heard.id, &config, identity, NULL, machines[1].socket,
                               &room));
  replace_socket(&machines[1], room);
  OK(rollback_lan_host_withdraw(host));
  NOTHING(listed(&lan, &heard));
  rollback_lan_host_destroy(host);  // The room keeps its relay.

  SIZED(rollback_room_member, member);
  for (int polls = 0; rollback_room_get_member(room, 1, &member) == ROLLBACK_NOTHING; ++polls) {
    CHECK(polls < 300);
    OK(rollback_network_advance(lan.world.network, 16 * MS));
    OK(rollback_socket_poll(machines[0].socket));
    OK(rollback_socket_poll(machines[1].socket));
  }
  rollback_address first;
  OK(rollback_socket_get_local_address(machines[0].socket, &first));
  start_match(&lan.world, first, member.address, 60);
  play_out(&lan.world, 60);
  close_lan(&lan);
}

static void a_beacon_alone_is_heard(void) {
  struct Lan lan;
  open_lan(&lan);
  rollback_lan_announcer* announcer = NULL;
  OK(rollback_lan_announcer_create(&lan.config, &announcer));
  rollback_lan_beacon beacon = {.struct_size = sizeof beacon,
                                .players = 1,
                                .max_players = 4,
                                .port = 65536,
                                .version = "1.2"};
  REFUSED(rollback_lan_announcer_announce(announcer, &beacon), "port is 65536");
  beacon.port = 9000;
  OK(rollback_lan_announcer_announce(announcer, &beacon));
  SIZED(rollback_lan_room, heard);
  OK(listed(&lan, &heard));
  CHECK(strcmp(heard.version, "1.2") == 0 && *heard.name == '\0' && *heard.invite == '\0');
  CHECK(heard.max_players == 4 && heard.address.port == 9000);
  OK(rollback_lan_announcer_withdraw(announcer));
  NOTHING(listed(&lan, &heard));
  SIZED(rollback_lan_stats, stats);
  OK(rollback_lan_browser_get_stats(lan.browser, &stats));
  CHECK(stats.beacons >= 2 && stats.malformed == 0);
  rollback_lan_announcer_destroy(announcer);
  lan.config.game = NULL;
  FAILS(rollback_lan_announcer_create(&lan.config, &announcer), INVALID_CONFIG, "game");
  close_lan(&lan);
}

void test_lan(void) {
  a_room_is_found_and_played_in();
  a_beacon_alone_is_heard();
}

#else

void test_lan(void) {
  rollback_lan_config config;
  FAILS(rollback_lan_config_init(&config, sizeof config), SYSTEM_ERROR, "without asio");
}

#endif
