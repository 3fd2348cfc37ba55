#ifndef ROLLBACK_C_SOCKET_H
#define ROLLBACK_C_SOCKET_H

/// @file
/// Custom, UDP and simulated sockets. The conventions are in rollback.h.

#include <rollback/c/basics.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// Any kind of socket. A session or wrapper keeps the socket below it alive.
typedef struct rollback_socket rollback_socket;

/// Gives up the handle, which may be null. The socket closes when its last user has gone too.
void ROLLBACK_CALL rollback_socket_destroy(rollback_socket* socket);

/// Runs a socket, and all below it, while no session is reading it. Call it every frame on the
/// outermost one. UDP, ENet and simulated sockets have nothing to do.
rollback_result ROLLBACK_CALL rollback_socket_poll(rollback_socket* socket);

/// For a relay socket or room: ROLLBACK_NOTHING while connecting, ROLLBACK_OK in the room, or an
/// error that is final.
rollback_result ROLLBACK_CALL rollback_socket_get_status(const rollback_socket* socket);

/// Fails, with the cause, if the last datagram to `to` did not leave this machine. Ask it to
/// explain a silence.
rollback_result ROLLBACK_CALL rollback_socket_get_send_status(const rollback_socket* socket,
                                                              const rollback_address* to);

/// Gives the address of a UDP socket or of one that listens, or ours in a room or at a relay.
/// Returns ROLLBACK_NOTHING while there is none.
rollback_result ROLLBACK_CALL rollback_socket_get_local_address(const rollback_socket* socket,
                                                                rollback_address* address);

/// What a transport's own library has measured on one connection. A figure that it does not know is
/// -1.
typedef struct rollback_transport_stats {
  uint32_t struct_size;   ///< The size of this struct.
  uint32_t padding;       ///< Not used.
  int64_t round_trip_ns;  ///< Smoothed.
  double loss;            ///< The share of our packets that was lost, 0 to 1.
  int64_t queued_bytes;   ///< Accepted for sending, but not yet sent.
} rollback_transport_stats;

/// Gives those figures for the connection that carries datagrams to `to`, through any wrappers.
rollback_result ROLLBACK_CALL rollback_socket_get_transport_stats(const rollback_socket* socket,
                                                                  const rollback_address* to,
                                                                  rollback_transport_stats* stats);

/// Takes one datagram or, if `bulk` is set, bulk data that a socket split and has put together.
typedef void(ROLLBACK_CALL* rollback_deliver_fn)(void* user, const rollback_address* from,
                                                 const void* bytes, uint32_t size, int32_t bulk);

/// A transport of your own, which moves whole datagrams and never blocks. It needs `send_to`, and
/// one of `receive` and `receive_batch`.
typedef struct rollback_transport {
  uint32_t struct_size;        ///< The size of this struct.
  uint32_t max_datagram_size;  ///< The most bytes to send at once, up to 65,535. With 0, 1,200.
  void* user;                  ///< Passed to each callback.

  /// Sends one datagram, or drops it. Loss, duplication and reordering are all tolerated.
  void(ROLLBACK_CALL* send_to)(void* user, const rollback_address* to, const void* datagram,
                               uint32_t size);

  /// Fills `from` and `buffer` with one datagram and returns its size, or -1 if none is waiting.
  /// One that is above `capacity`, or has no address, is skipped.
  int32_t(ROLLBACK_CALL* receive)(void* user, rollback_address* from, void* buffer,
                                  uint32_t capacity);

  /// Called after each batch of sends, for transports that queue.
  void(ROLLBACK_CALL* flush)(void* user);

  /// Reports that bad bytes came from an address.
  void(ROLLBACK_CALL* reject)(void* user, const rollback_address* from);

  /// Called last, once the handle and every user of the socket have been destroyed.
  rollback_release_fn release;

  /// Replaces `receive`, and suits a wrapper: reads at most `max_attempts` times, and passes each
  /// datagram to `deliver`, with `sink` as its first argument. Both live for this call only.
  void(ROLLBACK_CALL* receive_batch)(void* user, uint32_t max_attempts, rollback_deliver_fn deliver,
                                     void* sink);

  /// Replaces `max_datagram_size`, where that depends on the peer or changes.
  uint32_t(ROLLBACK_CALL* get_max_datagram_size)(void* user, const rollback_address* to);

  /// Returns 1 if `address` is known to be this socket's own.
  int32_t(ROLLBACK_CALL* is_own_address)(void* user, const rollback_address* address);

  /// Returns why the last datagram to `to` did not leave this machine, which is copied, or null.
  const char*(ROLLBACK_CALL* get_send_failure)(void* user, const rollback_address* to);

  /// Returns the most bytes that `send_bulk` takes. Null: 0, for a socket that cannot split them.
  uint32_t(ROLLBACK_CALL* get_max_bulk_size)(void* user, const rollback_address* to);

  /// Sends bytes that may not fit a datagram. The session repeats the call until it has an answer,
  /// so skip what is still on its way. Null: `send_to`.
  void(ROLLBACK_CALL* send_bulk)(void* user, const rollback_address* to, const void* bulk,
                                 uint32_t size);

  /// Sets the figures that it knows. `stats` comes with its `struct_size`, and each figure at -1.
  void(ROLLBACK_CALL* get_stats)(void* user, const rollback_address* to,
                                 rollback_transport_stats* stats);

  /// Called by rollback_socket_poll() on this socket. A wrapper polls the socket below it.
  void(ROLLBACK_CALL* poll)(void* user);

  /// Returns 1 if the machine at `address` may watch without being added as a spectator. Say so
  /// only for an address that is authenticated.
  int32_t(ROLLBACK_CALL* may_watch)(void* user, const rollback_address* address);

  /// For rollback_room_config::direct_paths, which needs this and the next three: starts to look
  /// for a path. `own` is our address, as `peer` knows it. Returns null, or why it cannot, which is
  /// copied.
  const char*(ROLLBACK_CALL* open_path)(void* user, const rollback_address* own,
                                        const rollback_address* peer);

  /// Forgets a peer.
  void(ROLLBACK_CALL* close_path)(void* user, const rollback_address* peer);

  /// Returns the next text to carry to `peer`, once, or null. It has up to 8 KiB, and lives until
  /// the next call.
  const char*(ROLLBACK_CALL* next_signal)(void* user, const rollback_address* peer);

  /// Takes a text from `peer`, with no NUL at its end. It may be anything, so check it.
  void(ROLLBACK_CALL* take_signal)(void* user, const rollback_address* peer, const void* signal,
                                   uint32_t size);
} rollback_transport;

/// Makes a socket of a transport. If this fails, `release` is not called.
rollback_result ROLLBACK_CALL rollback_socket_create(const rollback_transport* transport,
                                                     rollback_socket** socket);

/// Binds a UDP port on all interfaces, for IPv4 and IPv6. Port 0 picks a free one.
rollback_result ROLLBACK_CALL rollback_udp_bind(uint32_t port, rollback_socket** socket);

/// Binds one address, and reaches peers of its IP family only.
rollback_result ROLLBACK_CALL rollback_udp_bind_address(const rollback_address* local,
                                                        rollback_socket** socket);

/// The same, with large buffers, for a server with up to `max_peers` peers, 1 to 262,144. On Linux
/// it sends in batches: a datagram may wait for a flush, and a failure shows only in the totals.
rollback_result ROLLBACK_CALL rollback_udp_bind_server(const rollback_address* local,
                                                       uint32_t max_peers,
                                                       rollback_socket** socket);

/// For a server's loop: blocks until there is something to read, for `timeout_ns` or a minute at
/// most.
rollback_result ROLLBACK_CALL rollback_udp_wait(rollback_socket* socket, int64_t timeout_ns);

/// Gives the system's descriptor or SOCKET, for a server that waits in a loop of its own. Do not
/// read or close it. After a receive that used all of its attempts, receive again before waiting.
rollback_result ROLLBACK_CALL rollback_udp_get_native_handle(rollback_socket* socket,
                                                             int64_t* handle);

/// Totals for a UDP socket. None of these faults harms it.
typedef struct rollback_udp_stats {
  uint32_t struct_size;     ///< The size of this struct.
  uint32_t padding;         ///< Not used.
  uint64_t sent;            ///< Datagrams that the operating system accepted.
  uint64_t received;        ///< Datagrams handed on.
  uint64_t send_errors;     ///< Sends refused: a full buffer or no route, say.
  uint64_t receive_errors;  ///< Reads that failed, as with a connection reset.
  uint64_t oversize;        ///< Datagrams, in or out, above 4,096 bytes.
  uint64_t bad_addresses;   ///< Sends to an id, to port 0, or to the wrong IP family.
} rollback_udp_stats;

/// Gives the totals since it was bound.
rollback_result ROLLBACK_CALL rollback_udp_get_stats(const rollback_socket* socket,
                                                     rollback_udp_stats* stats);

/// An in-memory network with a virtual clock, for tests. Use all its sockets from one thread.
typedef struct rollback_network rollback_network;

/// The seed and the capacities of a simulated network.
typedef struct rollback_network_config {
  uint32_t struct_size;        ///< The size of this struct.
  uint32_t max_queued;         ///< Datagrams on their way, for each socket [1,024].
  uint32_t max_datagram_size;  ///< Larger ones are dropped [1,500].
  uint32_t padding;            ///< Not used.
  uint64_t seed;               ///< The same seed and calls give the same run [1].
} rollback_network_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_network_config_init(rollback_network_config* config,
                                                           uint32_t struct_size);

/// Makes a network with no sockets and perfect links, at time 0. `config` may be null.
rollback_result ROLLBACK_CALL rollback_network_create(const rollback_network_config* config,
                                                      rollback_network** network);

/// Gives up the handle, which may be null. Its sockets and clocks keep the network alive.
void ROLLBACK_CALL rollback_network_destroy(rollback_network* network);

/// Adds one of up to 256 sockets. The address stays taken for the life of the network.
rollback_result ROLLBACK_CALL rollback_network_create_socket(rollback_network* network,
                                                             const rollback_address* address,
                                                             rollback_socket** socket);

/// Makes a handle for the virtual clock.
rollback_result ROLLBACK_CALL rollback_network_create_clock(rollback_network* network,
                                                            rollback_clock** clock);

/// Moves the virtual clock forward.
rollback_result ROLLBACK_CALL rollback_network_advance(rollback_network* network, int64_t time_ns);

/// What happens to datagrams in one direction. Chances are from 0 to 1.
typedef struct rollback_link_conditions {
  uint32_t struct_size;      ///< The size of this struct.
  uint32_t mtu;              ///< Larger datagrams are lost; 0 means no such limit.
  int64_t delay_ns;          ///< One way: half the round trip.
  int64_t jitter_ns;         ///< Each delay is off by up to this, either way.
  double loss;               ///< The chance that a datagram is lost.
  double duplication;        ///< The chance that it arrives twice.
  double reordering;         ///< The chance that it takes `reorder_delay_ns` longer.
  int64_t reorder_delay_ns;  ///< See `reordering` [50 ms].
  int64_t outage_ns;         ///< The link goes dark for this long...
  int64_t outage_period_ns;  ///< ...once in every period.
  uint64_t bandwidth;        ///< Of the sender's uplink, in bits a second; 0 means no limit.
  int64_t queue_ns;          ///< The longest wait for the uplink, which its links share [1 s].
  int64_t spike_ns;          ///< The sender holds everything this long, then lets it all go...
  int64_t spike_period_ns;   ///< ...once in every period.
} rollback_link_conditions;

/// Sets a perfect link. `struct_size` is `sizeof *conditions`.
rollback_result ROLLBACK_CALL rollback_link_conditions_init(rollback_link_conditions* conditions,
                                                            uint32_t struct_size);

/// Sets the conditions from one socket to another or, if both are null, of every link.
rollback_result ROLLBACK_CALL rollback_network_set_conditions(
    rollback_network* network, const rollback_address* from, const rollback_address* to,
    const rollback_link_conditions* conditions);

/// Puts other traffic, which takes `time_ns` to send, in the uplink queue of the socket at `from`.
/// It delays only links that have a `bandwidth`.
rollback_result ROLLBACK_CALL rollback_network_add_traffic(rollback_network* network,
                                                           const rollback_address* from,
                                                           int64_t time_ns);

/// What a simulated network did with the datagrams that it was given.
typedef struct rollback_network_stats {
  uint32_t struct_size;  ///< The size of this struct.
  uint32_t padding;      ///< Not used.
  uint64_t sent;         ///< Given to it.
  uint64_t delivered;    ///< Passed on, duplicates included.
  uint64_t lost;         ///< To loss, an outage, the MTU, or an address with no socket.
  uint64_t duplicated;   ///< Extra copies made.
  uint64_t overflowed;   ///< Dropped for exceeding a capacity.
  uint64_t queue_drops;  ///< Dropped because the queue of an uplink was full.
} rollback_network_stats;

/// Gives the totals over all sockets.
rollback_result ROLLBACK_CALL rollback_network_get_stats(const rollback_network* network,
                                                         rollback_network_stats* stats);

/// Wraps `inner`, to give its outgoing datagrams a bad network. Wrap both ends for a round trip.
/// The link is perfect until it gets conditions. `config` and `clock` may be null.
rollback_result ROLLBACK_CALL rollback_impaired_create(const rollback_network_config* config,
                                                       rollback_socket* inner,
                                                       rollback_clock* clock,
                                                       rollback_socket** socket);

/// Sets the conditions for datagrams sent from now on.
rollback_result ROLLBACK_CALL rollback_impaired_set_conditions(
    rollback_socket* socket, const rollback_link_conditions* conditions);

/// Puts other traffic, which takes `time_ns` to send, in the uplink queue. It needs a `bandwidth`.
rollback_result ROLLBACK_CALL rollback_impaired_add_traffic(rollback_socket* socket,
                                                            int64_t time_ns);

/// Gives the totals since creation.
rollback_result ROLLBACK_CALL rollback_impaired_get_stats(const rollback_socket* socket,
                                                          rollback_network_stats* stats);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
