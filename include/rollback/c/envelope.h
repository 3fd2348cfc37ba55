#ifndef ROLLBACK_C_ENVELOPE_H
#define ROLLBACK_C_ENVELOPE_H

/// @file
/// Keys, which are passed as text, and encryption. The conventions are in rollback.h.

#include <rollback/c/socket.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// Writes a new identity, "rbsecret1-...": one player's long-lived secret. Keep it out of logs.
rollback_result ROLLBACK_CALL rollback_identity_generate(char* text, uint32_t capacity);

/// Writes the half of an identity that anyone may see, "rbpublic1-...".
rollback_result ROLLBACK_CALL rollback_identity_get_public_key(const char* identity, char* text,
                                                               uint32_t capacity);

/// Writes the public key for the 64 bytes that rollback_public_key_to_bytes() gave.
rollback_result ROLLBACK_CALL rollback_public_key_from_bytes(const void* bytes, uint32_t size,
                                                             char* text, uint32_t capacity);

/// Writes the X25519 key, then the Ed25519 key. `size` must be 64.
rollback_result ROLLBACK_CALL rollback_public_key_to_bytes(const char* public_key, void* bytes,
                                                           uint32_t size);

/// Writes a new pair key, "rbpair1-...": the secret that two peers share. Keep it out of logs.
rollback_result ROLLBACK_CALL rollback_pair_key_generate(char* text, uint32_t capacity);

/// Writes the pair key for 32 uniformly random bytes, as from a matchmaker. Never pass a password.
rollback_result ROLLBACK_CALL rollback_pair_key_from_bytes(const void* bytes, uint32_t size,
                                                           char* text, uint32_t capacity);

/// Writes the pair key shared with the owner of `public_key`, who gets the same one from ours.
rollback_result ROLLBACK_CALL rollback_pair_key_derive(const char* identity, const char* public_key,
                                                       char* text, uint32_t capacity);

/// Who we are, and the capacities of an envelope.
typedef struct rollback_envelope_config {
  uint32_t struct_size;        ///< The size of this struct.
  uint32_t max_peers;          ///< 1 to 256 [48].
  uint32_t max_datagram_size;  ///< Bytes before sealing, either way [2,048].
  uint32_t rekey_after;        ///< Packets after which keys are renewed, 256 to 2^31 [2^31].
  uint64_t local_id;           ///< What the other peers add us as. Not secret.
  uint64_t match_id;           ///< The same on every peer: one lobby, rematches included.
  rollback_clock* clock;       ///< May be null.
} rollback_envelope_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_envelope_config_init(rollback_envelope_config* config,
                                                            uint32_t struct_size);

/// Wraps `inner`, to encrypt and authenticate its datagrams. Above it, a peer's address is its id.
rollback_result ROLLBACK_CALL rollback_envelope_create(const rollback_envelope_config* config,
                                                       rollback_socket* inner,
                                                       rollback_socket** socket);

/// Admits a peer; each needs a key of its own. `address` is on the inner socket. If it is null, we
/// wait for the peer to start the handshake.
rollback_result ROLLBACK_CALL rollback_envelope_add_peer(rollback_socket* socket, uint64_t id,
                                                         const char* pair_key,
                                                         const rollback_address* address);

/// Forgets a peer and wipes its keys.
rollback_result ROLLBACK_CALL rollback_envelope_remove_peer(rollback_socket* socket, uint64_t id);

/// Gives a peer's present address on the inner socket. Returns ROLLBACK_NOTHING until the peer has
/// been added and has proved that it holds the key.
rollback_result ROLLBACK_CALL rollback_envelope_get_network_address(const rollback_socket* socket,
                                                                    uint64_t id,
                                                                    rollback_address* address);

/// Totals for an envelope. A handshake with the wrong key, match or id gets no reply, so if nothing
/// is received, look at what the other side rejected.
typedef struct rollback_envelope_stats {
  uint32_t struct_size;              ///< The size of this struct.
  uint32_t padding;                  ///< Not used.
  uint64_t packets_sent;             ///< Handshakes and keepalives included.
  uint64_t packets_received;         ///< Rejected ones included.
  uint64_t delivered;                ///< Datagrams opened and handed on.
  uint64_t handshakes;               ///< Times that new keys came into use.
  uint64_t key_exchanges;            ///< Diffie-Hellman exchanges that received packets caused.
  uint64_t challenges;               ///< Initiations that were asked to prove they are fresh.
  uint64_t address_changes;          ///< Times that a peer left one known address for another.
  uint64_t rejected_malformed;       ///< Not an envelope packet: is the sender using one?
  uint64_t rejected_oversize;        ///< Larger than `max_datagram_size` allows.
  uint64_t rejected_wrong_receiver;  ///< A handshake for another id than our `local_id`.
  uint64_t rejected_unknown_peer;    ///< A handshake from an id that was not added.
  uint64_t rejected_wrong_key;       ///< A handshake under another pair key, or an altered one.
  uint64_t rejected_wrong_match;     ///< A handshake with another `match_id`.
  uint64_t rejected_forged;          ///< A sealed packet that failed authentication.
  uint64_t rejected_replayed;        ///< Seen before, or too old to tell.
  uint64_t rejected_stale;           ///< For keys or a handshake that we do not have.
  uint64_t rejected_over_budget;     ///< Beyond the work that one poll may do.
  uint64_t dropped_unknown_peer;     ///< Sent to anything but the id of an added peer.
  uint64_t dropped_oversize;         ///< Sent with more than `max_datagram_size`.
  uint64_t dropped_superseded;       ///< Held until keys were ready, and replaced by a newer one.
  uint64_t dropped_unread;           ///< Arrived during rollback_socket_poll().
} rollback_envelope_stats;

/// Gives the totals since creation.
rollback_result ROLLBACK_CALL rollback_envelope_get_stats(const rollback_socket* socket,
                                                          rollback_envelope_stats* stats);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
