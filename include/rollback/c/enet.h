#ifndef ROLLBACK_C_ENET_H
#define ROLLBACK_C_ENET_H

/// @file
/// Datagrams on the game's own ENet host. The conventions are in rollback.h.
/// Unless the library was built with `enet` in ROLLBACK_C_TRANSPORTS, every call here fails with
/// ROLLBACK_ERROR_SYSTEM_ERROR.

#include <rollback/c/socket.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// How an ENet socket shares the game's host.
typedef struct rollback_enet_config {
  uint32_t struct_size;   ///< The size of this struct.
  int32_t channel;        ///< 0 to 254, the same on every peer. The game must not send on it [0].
  uint32_t max_queued;    ///< Packets that wait to be read, for each peer, 1 to 1,024 [128].
  int32_t keep_throttle;  ///< Let ENet go on dropping packets when the round trip grows [0].
} rollback_enet_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_enet_config_init(rollback_enet_config* config,
                                                        uint32_t struct_size);

/// Makes a socket on `host`, an `ENetHost*` that must outlive the socket and all its users. The
/// game goes on servicing the host. `config` may be null.
rollback_result ROLLBACK_CALL rollback_enet_create(const rollback_enet_config* config, void* host,
                                                   rollback_socket** socket);

/// Call it first with every `ENetEvent*` of the host. After ROLLBACK_OK the socket owns the packet.
/// After ROLLBACK_NOTHING the event is the game's.
rollback_result ROLLBACK_CALL rollback_enet_take(rollback_socket* socket, const void* event);

/// Gives the address of a connected `ENetPeer*`, for this connection only.
rollback_result ROLLBACK_CALL rollback_enet_get_address(rollback_socket* socket, void* peer,
                                                        rollback_address* address);

/// Gives the `ENetPeer*` at an address, or returns ROLLBACK_NOTHING once that connection has ended.
rollback_result ROLLBACK_CALL rollback_enet_get_peer(const rollback_socket* socket,
                                                     const rollback_address* address, void** peer);

/// Totals for an ENet socket.
typedef struct rollback_enet_stats {
  uint32_t struct_size;    ///< The size of this struct.
  uint32_t padding;        ///< Not used.
  uint64_t sent;           ///< Datagrams that ENet accepted.
  uint64_t received;       ///< Datagrams handed on.
  uint64_t not_connected;  ///< Sends to an address whose peer is gone, or never was.
  uint64_t oversize;       ///< Sends that ENet would fragment, and packets above 4,096 bytes.
  uint64_t send_errors;    ///< Sends that ENet refused.
  uint64_t unread;         ///< Packets dropped from a full queue, or when their slot was reused.
} rollback_enet_stats;

/// Gives the totals since creation.
rollback_result ROLLBACK_CALL rollback_enet_get_stats(const rollback_socket* socket,
                                                      rollback_enet_stats* stats);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
