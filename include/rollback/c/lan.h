#ifndef ROLLBACK_C_LAN_H
#define ROLLBACK_C_LAN_H

/// @file
/// Rooms on a LAN, with no server. The conventions are in rollback.h. In a build without asio,
/// every call here fails with ROLLBACK_ERROR_SYSTEM_ERROR.

#include <rollback/c/room.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// The settings of a LAN host, browser or announcer.
typedef struct rollback_lan_config {
  uint32_t struct_size;  ///< The size of this struct.
  uint32_t beacon_port;  ///< The UDP port that beacons go to. Games can share it [29,282].

  /// Your game's name: up to 64 bytes with no control characters. Only a browser may leave it null,
  /// and then lists the rooms of every game.
  const char* game;
  rollback_clock* clock;  ///< May be null.

  /// Null: every network of this machine. A test can give a socket instead. Beacons are sent on it
  /// to 255.255.255.255, and a host serves its guests on it too.
  rollback_socket* socket;
} rollback_lan_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_lan_config_init(rollback_lan_config* config,
                                                       uint32_t struct_size);

/// Hosts a room by running its relay inside the game. The room's polls and ticks run the relay.
typedef struct rollback_lan_host rollback_lan_host;

/// Binds `port` for the guests, or any free port if it is 0. Nothing is announced yet.
rollback_result ROLLBACK_CALL rollback_lan_host_create(const rollback_lan_config* config,
                                                       uint32_t port, rollback_lan_host** host);

/// Takes the room off the lists, and gives up the handle, which may be null. The room goes on.
void ROLLBACK_CALL rollback_lan_host_destroy(rollback_lan_host* host);

/// Opens its one room, as rollback_room_host() does. Leave `relay` unset in `config`, which may be
/// null.
rollback_result ROLLBACK_CALL rollback_lan_host_open_room(rollback_lan_host* host,
                                                          const rollback_room_config* config,
                                                          const char* identity,
                                                          rollback_socket** socket);

/// Who can enter an announced room.
enum {
  ROLLBACK_LAN_ACCESS_INVITE_ONLY = 0,  ///< Those who got the invite some other way.
  ROLLBACK_LAN_ACCESS_OPEN = 1          ///< Everyone on the LAN: the beacon carries the invite.
};

/// Lists that room in the LAN's browsers. Call it every frame for as long as the room should be
/// listed. `access` is ROLLBACK_LAN_ACCESS_...
rollback_result ROLLBACK_CALL rollback_lan_host_announce(rollback_lan_host* host,
                                                         const rollback_socket* room,
                                                         const char* name, int32_t access);

/// Takes the room off the lists at once. It stays open.
rollback_result ROLLBACK_CALL rollback_lan_host_withdraw(rollback_lan_host* host);

/// Lists up to 256 rooms that are announced on the LAN. It sends nothing.
typedef struct rollback_lan_browser rollback_lan_browser;

/// Starts to listen. Rooms appear within about half a second.
rollback_result ROLLBACK_CALL rollback_lan_browser_create(const rollback_lan_config* config,
                                                          rollback_lan_browser** browser);

/// Gives up the handle, which may be null.
void ROLLBACK_CALL rollback_lan_browser_destroy(rollback_lan_browser* browser);

/// Reads beacons, and drops rooms that were silent for 3 seconds. Call it every frame.
rollback_result ROLLBACK_CALL rollback_lan_browser_poll(rollback_lan_browser* browser);

/// A room that a browser hears. Anyone on the LAN can announce anything. The texts are valid UTF-8
/// with no control characters, and live until the next poll or the browser's end.
typedef struct rollback_lan_room {
  uint32_t struct_size;      ///< The size of this struct.
  uint32_t players;          ///< Machines in it now.
  uint32_t max_players;      ///< The most that it takes.
  uint32_t padding;          ///< Not used.
  uint64_t id;               ///< The same for as long as its announcer lives.
  rollback_address address;  ///< Where it listens.
  const char* game;          ///< Its rollback_lan_config::game.
  const char* version;       ///< Up to 64 bytes. Rooms of every version are listed.
  const char* name;          ///< Up to 64 bytes. Show it as plain text, never as markup.
  const char* invite;        ///< "" if the room is by invite only.
} rollback_lan_room;

/// Gives a room, the first heard first. `index` counts from 0. Returns ROLLBACK_NOTHING after the
/// last.
rollback_result ROLLBACK_CALL rollback_lan_browser_get_room(const rollback_lan_browser* browser,
                                                            uint32_t index,
                                                            rollback_lan_room* room);

/// Enters the listed room that has this `id`, as rollback_room_join() does. `config` may be null,
/// and so may `invite` if the room is open. The room does not need the browser afterwards.
rollback_result ROLLBACK_CALL rollback_lan_browser_join(
    const rollback_lan_browser* browser, uint64_t id, const rollback_room_config* config,
    const char* identity, const char* invite, rollback_socket* inner, rollback_socket** socket);

/// Totals for a browser.
typedef struct rollback_lan_stats {
  uint32_t struct_size;  ///< The size of this struct.
  uint32_t padding;      ///< Not used.
  uint64_t beacons;      ///< Well-formed beacons, of any game.
  uint64_t malformed;    ///< Dropped: not a beacon of a format that this release reads.
  uint64_t forged;       ///< Dropped: a false signature.
  uint64_t over_limit;   ///< Put off: the list, the sender's share or the poll was full.
} rollback_lan_stats;

/// Gives the totals since creation.
rollback_result ROLLBACK_CALL rollback_lan_browser_get_stats(const rollback_lan_browser* browser,
                                                             rollback_lan_stats* stats);

/// Sends the beacon alone, for a game that listens for guests in its own way.
typedef struct rollback_lan_announcer rollback_lan_announcer;

/// Nothing is announced yet.
rollback_result ROLLBACK_CALL rollback_lan_announcer_create(const rollback_lan_config* config,
                                                            rollback_lan_announcer** announcer);

/// Takes the room off the lists, and gives up the handle, which may be null.
void ROLLBACK_CALL rollback_lan_announcer_destroy(rollback_lan_announcer* announcer);

/// What an announcer says. Start it with zeros. The texts may be null.
typedef struct rollback_lan_beacon {
  uint32_t struct_size;  ///< The size of this struct.
  uint32_t players;      ///< 0 to `max_players`.
  uint32_t max_players;  ///< 1 to 255. Required.
  uint32_t port;         ///< Where this machine listens for guests. Required.
  const char* name;      ///< For people to read. It is cut to 64 bytes.
  const char* version;   ///< Up to 64 bytes with no control characters.
  const char* invite;    ///< Up to 255 bytes of such text, which the whole LAN can read.
} rollback_lan_beacon;

/// Call it every frame for as long as the room should be listed. It sends twice a second.
rollback_result ROLLBACK_CALL rollback_lan_announcer_announce(rollback_lan_announcer* announcer,
                                                              const rollback_lan_beacon* beacon);

/// Takes the room off the lists at once, until it is announced again.
rollback_result ROLLBACK_CALL rollback_lan_announcer_withdraw(rollback_lan_announcer* announcer);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
