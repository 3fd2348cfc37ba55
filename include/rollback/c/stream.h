#ifndef ROLLBACK_C_STREAM_H
#define ROLLBACK_C_STREAM_H

/// @file
/// Datagrams over TCP, for networks that block UDP. The conventions are in rollback.h.

#include <rollback/c/socket.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// The capacities and timers of a stream socket.
typedef struct rollback_stream_config {
  uint32_t struct_size;        ///< The size of this struct.
  uint32_t max_connections;    ///< Made and accepted together, 1 to 256 [64].
  uint32_t send_queue_size;    ///< Bytes for each connection, 4,100 to 16 MiB [32 KiB].
  uint32_t padding;            ///< Not used.
  int64_t connect_timeout_ns;  ///< For one attempt [5 s].
  int64_t reconnect_delay_ns;  ///< From a close to the next attempt; 0 means never [0.5 s].
  int64_t idle_after_ns;       ///< A newcomer may replace an accepted connection this idle [10 s].
  rollback_clock* clock;       ///< May be null.
} rollback_stream_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_stream_config_init(rollback_stream_config* config,
                                                          uint32_t struct_size);

/// Makes a socket that only connects. Here and below, `config` may be null.
rollback_result ROLLBACK_CALL rollback_stream_create(const rollback_stream_config* config,
                                                     rollback_socket** socket);

/// Makes one that also accepts, on all interfaces, IPv4 and IPv6. Port 0 picks a free one.
rollback_result ROLLBACK_CALL rollback_stream_listen(const rollback_stream_config* config,
                                                     uint32_t port, rollback_socket** socket);

/// Makes one that also accepts, at one address.
rollback_result ROLLBACK_CALL rollback_stream_listen_address(const rollback_stream_config* config,
                                                             const rollback_address* local,
                                                             rollback_socket** socket);

/// Starts to connect, unless that is under way or done. `remote` stays the peer's address.
rollback_result ROLLBACK_CALL rollback_stream_connect(rollback_socket* socket,
                                                      const rollback_address* remote);

/// Hands what is queued to the operating system, closes the connection, and stops reconnecting.
rollback_result ROLLBACK_CALL rollback_stream_close(rollback_socket* socket,
                                                    const rollback_address* remote);

/// Takes the address of an accepted connection, once, or returns ROLLBACK_NOTHING.
rollback_result ROLLBACK_CALL rollback_stream_next_accepted(rollback_socket* socket,
                                                            rollback_address* address);

/// Where a connection stands.
enum {
  ROLLBACK_STREAM_UNKNOWN = 0,     ///< There is none, or a newcomer took its place.
  ROLLBACK_STREAM_CONNECTING = 1,  ///< Datagrams are queued meanwhile.
  ROLLBACK_STREAM_OPEN = 2,        ///< Datagrams flow.
  ROLLBACK_STREAM_CLOSED = 3       ///< Datagrams are dropped. A reconnection may follow.
};

/// Why a connection closed.
enum {
  ROLLBACK_CLOSE_NONE = 0,            ///< It has not.
  ROLLBACK_CLOSE_CLOSED_HERE = 1,     ///< By rollback_stream_close().
  ROLLBACK_CLOSE_CLOSED_BY_PEER = 2,  ///< The other side closed or reset it.
  ROLLBACK_CLOSE_CONNECT_FAILED = 3,  ///< Nobody listens there, or there is no route.
  ROLLBACK_CLOSE_TIMED_OUT = 4,       ///< No answer came within `connect_timeout_ns`.
  ROLLBACK_CLOSE_NETWORK_ERROR = 5,   ///< The operating system gave up on it.
  ROLLBACK_CLOSE_BAD_FRAME = 6,       ///< The stream is not made of whole datagrams.
  ROLLBACK_CLOSE_REJECTED = 7         ///< A session or the envelope refused its bytes.
};

/// Writes a phrase for a log. `reason` is ROLLBACK_CLOSE_...
rollback_result ROLLBACK_CALL rollback_stream_close_reason_to_text(int32_t reason, char* text,
                                                                   uint32_t capacity);

/// One connection of a stream socket.
typedef struct rollback_stream_status {
  uint32_t struct_size;  ///< The size of this struct.
  int32_t state;         ///< ROLLBACK_STREAM_...
  int32_t last_close;    ///< ROLLBACK_CLOSE_... It is kept through a reconnection.
  uint32_t queued;       ///< Bytes that the operating system has not taken yet.
} rollback_stream_status;

/// Gives the state of the connection to `remote`.
rollback_result ROLLBACK_CALL rollback_stream_get_status(const rollback_socket* socket,
                                                         const rollback_address* remote,
                                                         rollback_stream_status* status);

/// Totals for a stream socket.
typedef struct rollback_stream_stats {
  uint32_t struct_size;    ///< The size of this struct.
  uint32_t padding;        ///< Not used.
  uint64_t sent;           ///< Datagrams queued.
  uint64_t received;       ///< Datagrams read.
  uint64_t queue_full;     ///< Sends dropped, whole, for want of room.
  uint64_t not_connected;  ///< Sends dropped for want of a connection.
  uint64_t bad_sizes;      ///< Sends dropped as empty or above 4,096 bytes.
  uint64_t opened;         ///< Connections made or accepted.
  uint64_t refused;        ///< Newcomers turned away.
  uint64_t evicted;        ///< Idle connections closed to make room.
  uint64_t bad_frames;     ///< Connections closed for a framing error.
  uint64_t rejected;       ///< Connections closed because their bytes were refused.
} rollback_stream_stats;

/// Gives the totals since creation.
rollback_result ROLLBACK_CALL rollback_stream_get_stats(const rollback_socket* socket,
                                                        rollback_stream_stats* stats);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
