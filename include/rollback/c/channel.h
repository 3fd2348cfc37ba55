#ifndef ROLLBACK_C_CHANNEL_H
#define ROLLBACK_C_CHANNEL_H

/// @file
/// The game's own messages. The conventions are in rollback.h.

#include <rollback/c/session.h>
#include <rollback/c/socket.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// The capacities of a channel socket. Those marked "shared" must be equal on all peers.
typedef struct rollback_channel_config {
  uint32_t struct_size;    ///< The size of this struct.
  uint32_t channel_count;  ///< Up to 8 [4]. Shared.

  /// The largest reliable message on each channel, up to 16 MiB [16 KiB]. Shared.
  uint32_t max_message_sizes[ROLLBACK_MAX_CHANNELS];

  uint32_t max_state_size;  ///< For hot-join with a state above one datagram [0]. Shared.
  uint32_t max_peers;       ///< 1 to 256 [15].
  uint32_t max_rate;        ///< Bytes a second of reliable data to one peer [1 MiB].
  uint32_t padding;         ///< Not used.
  uint64_t seed;            ///< Of connection ids, for tests. With 0, the system's.
  rollback_clock* clock;    ///< May be null.
} rollback_channel_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_channel_config_init(rollback_channel_config* config,
                                                           uint32_t struct_size);

/// Wraps `inner`, usually an envelope, to carry messages beside a session's datagrams. Every peer
/// must do so. `config` may be null.
rollback_result ROLLBACK_CALL rollback_channel_create(const rollback_channel_config* config,
                                                      rollback_socket* inner,
                                                      rollback_socket** socket);

/// Opens the channels to `peer`, who must add us too.
rollback_result ROLLBACK_CALL rollback_channel_add_peer(rollback_socket* socket,
                                                        const rollback_address* peer);

/// Forgets a peer, and the messages that it has yet to get.
rollback_result ROLLBACK_CALL rollback_channel_remove_peer(rollback_socket* socket,
                                                           const rollback_address* peer);

/// From now on only a session's datagrams with this number pass. Call it with the same new number
/// on every peer before creating the next session.
rollback_result ROLLBACK_CALL rollback_channel_set_match(rollback_socket* socket, uint32_t number);

/// What is promised about a message.
enum {
  ROLLBACK_DELIVERY_RELIABLE = 0,  ///< It arrives once, in order on its channel.
  /// Up to 1,024 bytes. It may be lost, but is never out of order.
  ROLLBACK_DELIVERY_SEQUENCED = 1,
  ROLLBACK_DELIVERY_RELIABLE_UNORDERED = 2,  ///< It arrives once, and waits for no earlier one.
  ROLLBACK_DELIVERY_UNRELIABLE = 3  ///< Up to 1,024 bytes. It may be lost, late or repeated.
};

/// Queues a message. `delivery` is ROLLBACK_DELIVERY_... After ROLLBACK_ERROR_QUEUE_FULL, try again
/// later. This and the functions below also take a room.
rollback_result ROLLBACK_CALL rollback_channel_send(rollback_socket* socket,
                                                    const rollback_address* to, int32_t channel,
                                                    const void* bytes, uint32_t size,
                                                    int32_t delivery);

/// Gives the largest reliable message on `channel`, or 0 if there is no such channel.
rollback_result ROLLBACK_CALL rollback_channel_get_max_message_size(const rollback_socket* socket,
                                                                    int32_t channel,
                                                                    uint32_t* size);

/// Gives the present match number.
rollback_result ROLLBACK_CALL rollback_channel_get_match(const rollback_socket* socket,
                                                         uint32_t* number);

/// A message that has arrived.
typedef struct rollback_channel_message {
  uint32_t struct_size;   ///< The size of this struct.
  int32_t channel;        ///< From 0.
  int32_t delivery;       ///< ROLLBACK_DELIVERY_...
  uint32_t size;          ///< Of `bytes`.
  rollback_address from;  ///< The peer that sent it.
  const void* bytes;      ///< They live until the next call for a message, or the socket's end.
} rollback_channel_message;

/// Takes a message, or returns ROLLBACK_NOTHING. Unread reliable ones hold their sender back.
rollback_result ROLLBACK_CALL rollback_channel_next_message(rollback_socket* socket,
                                                            rollback_channel_message* message);

/// As rollback_p2p_get_recommended_input_delay(), before the match exists. Those of the `players`,
/// up to 16, that are peers count. It returns ROLLBACK_NOTHING if none is.
rollback_result ROLLBACK_CALL rollback_channel_get_recommended_input_delay(
    const rollback_socket* socket, const rollback_config* config, const rollback_address* players,
    uint32_t player_count, int32_t tolerated_rollback, int32_t* frames);

/// The state of the side channel to one peer.
typedef struct rollback_channel_peer_stats {
  uint32_t struct_size;   ///< The size of this struct.
  int32_t connected;      ///< It has answered. Later silence does not undo that.
  uint32_t match;         ///< Its match number, as last heard.
  uint32_t queued_bytes;  ///< Of reliable messages that it has not wholly acknowledged.
  int64_t silence_ns;     ///< Since it was last heard, or added.
  int64_t round_trip_ns;  ///< Smoothed. It includes the wait for each side's next poll.
  int64_t jitter_ns;      ///< How far a round trip typically is from that.
  double loss;            ///< The share of datagrams lost one way.
  uint64_t restarts;      ///< Times that it came back as a new socket.
  uint64_t bytes_sent;    ///< Of reliable messages and snapshots, repeats included.
  uint64_t bytes_resent;  ///< The repeats among those.
} rollback_channel_peer_stats;

/// Gives the state of the side channel to a peer. An error also says if its settings differ.
rollback_result ROLLBACK_CALL rollback_channel_get_peer_stats(const rollback_socket* socket,
                                                              const rollback_address* peer,
                                                              rollback_channel_peer_stats* stats);

/// Datagrams that a channel socket discarded, by reason.
typedef struct rollback_channel_stats {
  uint32_t struct_size;   ///< The size of this struct.
  uint32_t padding;       ///< Not used.
  uint64_t malformed;     ///< Not a channel packet: is the sender using one?
  uint64_t other_match;   ///< A session's datagram with another match number.
  uint64_t unknown_peer;  ///< From an address that was not added.
  uint64_t stale;         ///< From before a restart, or from a peer with other channels.
  uint64_t unread;        ///< A session's datagram that arrived during rollback_socket_poll().
  uint64_t overwritten;   ///< A sequenced or unreliable message that 16 newer ones pushed out.
  uint64_t oversize;      ///< A session's datagram that was too large to carry.
  uint64_t over_budget;   ///< Beyond the work that one poll may do.
} rollback_channel_stats;

/// Gives the totals since creation.
rollback_result ROLLBACK_CALL rollback_channel_get_stats(const rollback_socket* socket,
                                                         rollback_channel_stats* stats);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
