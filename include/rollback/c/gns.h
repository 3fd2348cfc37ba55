#ifndef ROLLBACK_C_GNS_H
#define ROLLBACK_C_GNS_H

/// @file
/// Datagrams over Valve's GameNetworkingSockets or Steamworks. The conventions are in rollback.h.
/// Unless the library was built with `gns` in ROLLBACK_C_TRANSPORTS, every call here fails with
/// ROLLBACK_ERROR_SYSTEM_ERROR.

#include <rollback/c/socket.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// The capacities and timers of a GNS socket.
typedef struct rollback_gns_config {
  uint32_t struct_size;      ///< The size of this struct.
  uint32_t max_connections;  ///< Made, accepted and shared together, 1 to 256 [64].
  int32_t lane;              ///< 0 to 15, the same on every peer. The game must not send on it [1].
  uint32_t send_queue_size;  ///< Bytes for each connection, 4,096 to 256 KiB [16 KiB].
  uint32_t max_queued;       ///< Unread messages of each shared connection, 1 to 1,024 [128].
  int32_t virtual_port;      ///< For connections by Steam id, 0 to 999, the same on every peer [0].
  int64_t reconnect_delay_ns;  ///< From a close to the next attempt; 0 means never [0.5 s].
  int32_t run_callbacks;       ///< Clear it if the game calls RunCallbacks every frame [1].
  uint32_t padding;            ///< Not used.
  rollback_clock* clock;       ///< May be null.
} rollback_gns_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_gns_config_init(rollback_gns_config* config,
                                                       uint32_t struct_size);

/// Makes a socket with no connections on `sockets`, an `ISteamNetworkingSockets*`. Destroy the
/// socket and all its users before you shut Valve's library down. `config` may be null.
rollback_result ROLLBACK_CALL rollback_gns_create(const rollback_gns_config* config, void* sockets,
                                                  rollback_socket** socket);

/// Accepts connections on all interfaces, IPv4 and IPv6. Port 0 picks a free one. A socket listens
/// only once.
rollback_result ROLLBACK_CALL rollback_gns_listen(rollback_socket* socket, uint32_t port);

/// Accepts connections at one IP address.
rollback_result ROLLBACK_CALL rollback_gns_listen_address(rollback_socket* socket,
                                                          const rollback_address* local);

/// Accepts connections to our Steam id, on `virtual_port`.
rollback_result ROLLBACK_CALL rollback_gns_listen_p2p(rollback_socket* socket);

/// Starts to connect to an IP address or a Steam id, unless that is under way or done.
rollback_result ROLLBACK_CALL rollback_gns_connect(rollback_socket* socket,
                                                   const rollback_address* remote);

/// Takes the address of an accepted connection, once, or returns ROLLBACK_NOTHING. It is the
/// guest's Steam id if that is proven.
rollback_result ROLLBACK_CALL rollback_gns_next_accepted(rollback_socket* socket,
                                                         rollback_address* address);

/// Uses an HSteamNetConnection of the game's, under any address that the game chooses. The game
/// goes on reading the connection, and closes it.
rollback_result ROLLBACK_CALL rollback_gns_share(rollback_socket* socket, uint32_t connection,
                                                 const rollback_address* address);

/// Call it first with every `SteamNetworkingMessage_t*` from a player's connection. After
/// ROLLBACK_OK the socket releases the message. After ROLLBACK_NOTHING it is the game's.
rollback_result ROLLBACK_CALL rollback_gns_take(rollback_socket* socket, void* message);

/// Closes a connection of our own once its queue is sent, and stops reconnecting. A shared one is
/// only given back.
rollback_result ROLLBACK_CALL rollback_gns_close(rollback_socket* socket,
                                                 const rollback_address* remote);

/// Where a connection stands.
enum {
  ROLLBACK_GNS_STATE_UNKNOWN = 0,     ///< There is none, or a newcomer took its place.
  ROLLBACK_GNS_STATE_CONNECTING = 1,  ///< Datagrams are dropped meanwhile.
  ROLLBACK_GNS_STATE_OPEN = 2,        ///< Datagrams flow.
  ROLLBACK_GNS_STATE_CLOSED = 3       ///< Datagrams are dropped. A reconnection may follow.
};

/// One connection of a GNS socket.
typedef struct rollback_gns_status {
  uint32_t struct_size;   ///< The size of this struct.
  int32_t state;          ///< ROLLBACK_GNS_STATE_...
  int32_t end_reason;     ///< The ESteamNetConnectionEnd of the last close, or 0.
  int32_t authenticated;  ///< A trusted certificate proves who it is. Otherwise use the envelope.
} rollback_gns_status;

/// Gives the state of the connection to `remote`, as of the last tick or poll.
rollback_result ROLLBACK_CALL rollback_gns_get_status(const rollback_socket* socket,
                                                      const rollback_address* remote,
                                                      rollback_gns_status* status);

/// Totals for a GNS socket.
typedef struct rollback_gns_stats {
  uint32_t struct_size;    ///< The size of this struct.
  uint32_t padding;        ///< Not used.
  uint64_t sent;           ///< Datagrams that Valve's library accepted.
  uint64_t received;       ///< Datagrams read.
  uint64_t queue_full;     ///< Sends dropped for want of room.
  uint64_t not_connected;  ///< Sends dropped for want of an open connection.
  uint64_t bad_sizes;      ///< Empty sends, and datagrams above 4,096 bytes.
  uint64_t unread;         ///< Taken, but from a connection not shared or with a full queue.
  uint64_t opened;         ///< Connections that became open.
  uint64_t refused;        ///< Newcomers turned away.
  uint64_t evicted;        ///< Unanswered connections closed to make room.
} rollback_gns_stats;

/// Gives the totals since creation.
rollback_result ROLLBACK_CALL rollback_gns_get_stats(const rollback_socket* socket,
                                                     rollback_gns_stats* stats);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
