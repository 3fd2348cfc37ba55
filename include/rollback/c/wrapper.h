#ifndef ROLLBACK_C_WRAPPER_H
#define ROLLBACK_C_WRAPPER_H

/// @file
/// For a transport or wrapper of your own: the calls that a session makes on a socket, and a check
/// of their rules. The conventions are in rollback.h.

#include <rollback/c/socket.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// Sends one datagram, or drops it.
rollback_result ROLLBACK_CALL rollback_socket_send_to(rollback_socket* socket,
                                                      const rollback_address* to,
                                                      const void* datagram, uint32_t size);

/// Sends bytes that may not fit a datagram, up to rollback_socket_get_max_bulk_size().
rollback_result ROLLBACK_CALL rollback_socket_send_bulk(rollback_socket* socket,
                                                        const rollback_address* to,
                                                        const void* bulk, uint32_t size);

/// Passes waiting datagrams to `deliver`, and runs the socket's timers. It reads at most
/// `max_attempts` times. `deliver` may send, flush and reject on the socket. `user` may be null.
rollback_result ROLLBACK_CALL rollback_socket_receive(rollback_socket* socket,
                                                      uint32_t max_attempts,
                                                      rollback_deliver_fn deliver, void* user);

/// Ends a batch of sends, for transports that queue.
rollback_result ROLLBACK_CALL rollback_socket_flush(rollback_socket* socket);

/// Reports that bad bytes came from an address. A stream closes; UDP does nothing.
rollback_result ROLLBACK_CALL rollback_socket_reject(rollback_socket* socket,
                                                     const rollback_address* from);

/// Gives the most bytes that one datagram to `to` should hold.
rollback_result ROLLBACK_CALL rollback_socket_get_max_datagram_size(const rollback_socket* socket,
                                                                    const rollback_address* to,
                                                                    uint32_t* size);

/// Gives the most bytes that rollback_socket_send_bulk() takes: 0, unless the socket can split
/// them.
rollback_result ROLLBACK_CALL rollback_socket_get_max_bulk_size(const rollback_socket* socket,
                                                                const rollback_address* to,
                                                                uint32_t* size);

/// Gives 1 if `address` is known to be this socket's own, and otherwise 0.
rollback_result ROLLBACK_CALL rollback_socket_is_own_address(const rollback_socket* socket,
                                                             const rollback_address* address,
                                                             int32_t* own);

/// Gives 1 if the socket lets the machine at `address` watch without being added, as a room does.
rollback_result ROLLBACK_CALL rollback_socket_may_watch(const rollback_socket* socket,
                                                        const rollback_address* address,
                                                        int32_t* may);

/// Makes a socket to put between a wrapper and `inner`, so that a check sees what is forwarded.
rollback_result ROLLBACK_CALL rollback_probe_create(rollback_socket* inner,
                                                    rollback_socket** socket);

/// How a socket is checked. The defaults suit real sockets on real time.
typedef struct rollback_socket_check_config {
  uint32_t struct_size;    ///< The size of this struct.
  int32_t max_waits;       ///< Waits after which a step has failed, 100 or more [10,000].
  int64_t slow_call_ns;    ///< A long run of calls that take this long breaks a rule [0.5 ms].
  uint32_t flood;          ///< Datagrams that are sent while nobody reads [4,096].
  uint32_t padding;        ///< Not used.
  rollback_socket* probe;  ///< If `a` is a wrapper, the probe below it. May be null.
  void* user;              ///< Passed to the two callbacks.

  /// Lets about a millisecond pass: advance a virtual clock here, or run a relay. It must not
  /// receive from, or poll, the two sockets. Null: sleeps.
  void(ROLLBACK_CALL* wait)(void* user);

  /// Is told each rule's name as it begins. May be null.
  void(ROLLBACK_CALL* on_rule)(void* user, const char* rule);
} rollback_socket_check_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL
rollback_socket_check_config_init(rollback_socket_check_config* config, uint32_t struct_size);

/// Checks that two sockets of one kind keep the rules. `a` must reach `b` at `address_of_b`, and
/// nobody else may send to either. A failure is ROLLBACK_ERROR_BROKEN_SOCKET, and its message
/// starts with the rule's name. The last step closes a stream. `config` may be null.
rollback_result ROLLBACK_CALL rollback_socket_check(rollback_socket* a, rollback_socket* b,
                                                    const rollback_address* address_of_b,
                                                    const rollback_socket_check_config* config);

/// Cuts a byte stream back into datagrams. The sender puts the size before each datagram, as 4
/// bytes in little-endian order. After an error it refuses all further bytes: close the connection.
typedef struct rollback_decoder rollback_decoder;

/// Takes room for one datagram of up to `max_datagram_size` bytes, 1 byte to 64 MiB.
rollback_result ROLLBACK_CALL rollback_decoder_create(uint32_t max_datagram_size,
                                                      rollback_decoder** decoder);

/// Gives up the handle, which may be null.
void ROLLBACK_CALL rollback_decoder_destroy(rollback_decoder* decoder);

/// Reads from `received` until a datagram is whole, or returns ROLLBACK_NOTHING at its end. `used`
/// gets how many bytes it read; call again with the rest. The datagram lives until the next call,
/// and no longer than `received`.
rollback_result ROLLBACK_CALL rollback_decoder_next(rollback_decoder* decoder, const void* received,
                                                    uint32_t size, uint32_t* used,
                                                    const void** datagram, uint32_t* datagram_size);

/// Call it at the end of the stream. It fails if that fell within a datagram.
rollback_result ROLLBACK_CALL rollback_decoder_finish(rollback_decoder* decoder);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
