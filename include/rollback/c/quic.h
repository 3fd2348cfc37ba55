#ifndef ROLLBACK_C_QUIC_H
#define ROLLBACK_C_QUIC_H

/// @file
/// QUIC datagrams over another socket. The conventions are in rollback.h.
/// Unless the library was built with `quic` in ROLLBACK_C_TRANSPORTS, every call here fails with
/// ROLLBACK_ERROR_SYSTEM_ERROR.

#include <rollback/c/socket.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// Who we are, and the limits of a QUIC socket. Give either `identity`, or `certificate` and
/// `private_key`.
typedef struct rollback_quic_config {
  uint32_t struct_size;  ///< The size of this struct.
  uint32_t max_peers;    ///< 1 to 256 [48].
  uint32_t
      max_handshakes;    ///< Callers that may be proving who they are at one time, 2 to 256 [16].
  uint32_t padding;      ///< Not used.
  int64_t timeout_ns;    ///< A connection ends after this much silence, 1 s to 10 minutes [10 s].
  const char* identity;  ///< "rbsecret1-...". Peers pin its public key.
  const char* certificate;  ///< PEM: ours first, then any intermediate ones.
  const char* private_key;  ///< PEM, not encrypted.
  const char* authorities;  ///< PEM certificates of those who may vouch for a name, or null.
  rollback_clock* clock;    ///< May be null.
} rollback_quic_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_quic_config_init(rollback_quic_config* config,
                                                        uint32_t struct_size);

/// Wraps `inner`, usually a UDP socket. It encrypts, and both sides prove who they are, so it takes
/// the place of the envelope. Above it, a peer's address is its id. ngtcp2 and GnuTLS allocate.
rollback_result ROLLBACK_CALL rollback_quic_create(const rollback_quic_config* config,
                                                   rollback_socket* inner,
                                                   rollback_socket** socket);

/// Writes the SHA-256 of our public key, as 64 hex digits. It is not secret.
rollback_result ROLLBACK_CALL rollback_quic_get_fingerprint(const rollback_socket* socket,
                                                            char* text, uint32_t capacity);

/// How a peer proves who it is. Start it with zeros, and give one of `key`, `fingerprint` and
/// `name`.
typedef struct rollback_quic_peer {
  uint32_t struct_size;  ///< The size of this struct.
  uint32_t padding;      ///< Not used.
  rollback_address
      address;      ///< Where we call it, on the inner socket. With zeros, we wait for its call.
  const char* key;  ///< The public key of its identity.
  const char* fingerprint;  ///< What rollback_quic_get_fingerprint() gives there.
  const char*
      name;  ///< A DNS name or IP address in its certificate, which an authority has signed.
} rollback_quic_peer;

/// Admits a peer, under an id of your choice. Each needs a key or name of its own.
rollback_result ROLLBACK_CALL rollback_quic_add_peer(rollback_socket* socket, uint64_t id,
                                                     const rollback_quic_peer* peer);

/// Closes the connection to a peer, and forgets the peer.
rollback_result ROLLBACK_CALL rollback_quic_remove_peer(rollback_socket* socket, uint64_t id);

/// Gives 1 if there is a connection to the peer now. If not, rollback_socket_get_send_status() says
/// why.
rollback_result ROLLBACK_CALL rollback_quic_is_established(const rollback_socket* socket,
                                                           uint64_t id, int32_t* established);

/// Gives a peer's address on the inner socket, or returns ROLLBACK_NOTHING if that is not known.
rollback_result ROLLBACK_CALL rollback_quic_get_network_address(const rollback_socket* socket,
                                                                uint64_t id,
                                                                rollback_address* address);

/// Totals for a QUIC socket.
typedef struct rollback_quic_stats {
  uint32_t struct_size;      ///< The size of this struct.
  uint32_t padding;          ///< Not used.
  uint64_t sent;             ///< Datagrams that left.
  uint64_t received;         ///< Datagrams handed on.
  uint64_t handshakes;       ///< Connections that were established.
  uint64_t address_changes;  ///< Times that a peer left one known address for another.
  uint64_t not_connected;    ///< Sends to a peer that is not connected, or was not added.
  uint64_t oversize;         ///< Sends that were too large.
  uint64_t congested;        ///< Sends that were dropped because QUIC held them back.
  uint64_t unread;           ///< Arrived during rollback_socket_poll(), or found no room.
  uint64_t stray;            ///< Packets of no connection that we have, or not QUIC.
  uint64_t challenges;       ///< Calls that were asked to prove their address.
  uint64_t busy;             ///< Calls that were ignored for now, because of a limit on handshakes.
  uint64_t refused;          ///< Calls whose handshake either side refused.
} rollback_quic_stats;

/// Gives the totals since creation.
rollback_result ROLLBACK_CALL rollback_quic_get_stats(const rollback_socket* socket,
                                                      rollback_quic_stats* stats);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
