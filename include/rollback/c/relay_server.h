#ifndef ROLLBACK_C_RELAY_SERVER_H
#define ROLLBACK_C_RELAY_SERVER_H

/// @file
/// The server that rooms talk to, and its tickets. The conventions are in rollback.h.

#include <rollback/c/socket.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// The settings of a relay server. An IP is an IPv4 address, an IPv6 /64, or an id.
typedef struct rollback_relay_server_config {
  uint32_t struct_size;        ///< The size of this struct.
  uint32_t max_rooms;          ///< Rooms in all, 1 to 65,536 [4,096].
  uint32_t max_members;        ///< Members in all, 2 to 262,144 [16,384].
  uint32_t room_size;          ///< Members in one room, 2 to 48 [48].
  uint32_t rooms_per_ip;       ///< Open rooms created from one IP, 1 to 65,536 [16].
  uint32_t members_per_ip;     ///< Members at one IP, 1 to 262,144 [128].
  uint32_t packet_rate;        ///< Datagrams a second from or to a member, 1 to 10^6 [6,000].
  uint32_t byte_rate;          ///< Bytes a second from or to a member, 1,200 to 10^9 [4,000,000].
  uint32_t member_timeout_s;   ///< Seconds of silence that remove a member, 3 to 86,400 [30].
  uint32_t room_timeout_s;     ///< Idle seconds that close a room, 1 to 86,400 [1,800].
  uint32_t ticket_key_size;    ///< 32 to 256 bytes, or 0 to admit without tickets [0].
  uint32_t padding;            ///< Not used.
  const void* ticket_key;      ///< A random secret, shared with whoever issues tickets.
  rollback_clock* clock;       ///< May be null.
  rollback_clock* unix_clock;  ///< The time since 1970, for tickets. Null: the system's.
} rollback_relay_server_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL
rollback_relay_server_config_init(rollback_relay_server_config* config, uint32_t struct_size);

/// What `rollback relay` runs. It works on any socket, and starts no thread.
typedef struct rollback_relay_server rollback_relay_server;

/// Makes a server. Nothing else may read `socket`. `config` may be null.
rollback_result ROLLBACK_CALL
rollback_relay_server_create(const rollback_relay_server_config* config, rollback_socket* socket,
                             rollback_relay_server** server);

/// Gives up the handle, which may be null.
void ROLLBACK_CALL rollback_relay_server_destroy(rollback_relay_server* server);

/// Serves up to `max_attempts` waiting packets; 1,024 suits most. Call it often.
rollback_result ROLLBACK_CALL rollback_relay_server_poll(rollback_relay_server* server,
                                                         uint32_t max_attempts);

/// Refuses new rooms from now on. Open rooms go on, and still admit members.
rollback_result ROLLBACK_CALL rollback_relay_server_drain(rollback_relay_server* server);

/// What a relay server holds now, and its totals.
typedef struct rollback_relay_server_stats {
  uint32_t struct_size;       ///< The size of this struct.
  uint32_t padding;           ///< Not used.
  uint64_t rooms;             ///< Open now.
  uint64_t members;           ///< In those rooms now.
  uint64_t rooms_created;     ///< Rooms that were opened.
  uint64_t members_admitted;  ///< Members that entered, creators included.
  uint64_t members_moved;     ///< Times that a member proved a new address.
  uint64_t members_expired;   ///< Removed for silence, or with an idle room.
  uint64_t members_removed;   ///< Put out by their host, or while waiting for it.
  uint64_t challenges;        ///< Times that an address was asked to prove itself.
  uint64_t refusals;          ///< Requests that were refused, for any reason.
  uint64_t bad_tickets;       ///< Refusals for a missing, false or expired ticket.
  uint64_t forwarded;         ///< Datagrams passed from one member to another.
  uint64_t forwarded_bytes;   ///< Their bytes, with the relay's headers.
  uint64_t malformed;         ///< Dropped: not a packet for a relay.
  uint64_t unproven;          ///< Dropped: the wrong token, or an unproven address.
  uint64_t no_recipient;      ///< Dropped: for nobody that the sender may reach.
  uint64_t over_rate;         ///< Dropped: above the sender's rate or share.
} rollback_relay_server_stats;

/// Gives what it holds now, and its totals since creation.
rollback_result ROLLBACK_CALL rollback_relay_server_get_stats(const rollback_relay_server* server,
                                                              rollback_relay_server_stats* stats);

/// Writes a ticket that relays with this key accept until `expires_s`, in seconds since 1970.
/// `player` is your own number for its holder. Call it in your backend: a game must never hold the
/// key.
rollback_result ROLLBACK_CALL rollback_relay_server_issue_ticket(const void* ticket_key,
                                                                 uint32_t ticket_key_size,
                                                                 uint64_t player,
                                                                 uint64_t expires_s, char* text,
                                                                 uint32_t capacity);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
