#ifndef ROLLBACK_C_ROOM_H
#define ROLLBACK_C_ROOM_H

/// @file
/// Clients of `rollback relay`. The conventions are in rollback.h.

#include <rollback/c/channel.h>
#include <rollback/c/session_kinds.h>
#include <rollback/c/socket.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// The settings of a room.
typedef struct rollback_room_config {
  uint32_t struct_size;  ///< The size of this struct.
  /// Machines, the host and any spectators included: 2 to 48, or 0 [0]. With 0, a host takes 2. A
  /// guest takes the host's number from the invite; if this is not 0 and lower, joining fails.
  uint32_t max_members;
  /// Where the relay listens, on the inner socket. A host needs this or `relays`. A guest that sets
  /// it goes there, whatever relay the invite names.
  rollback_address relay;
  /// How long the relay or a member may be silent [15 s]. It holds during a match too, and cuts a
  /// member off before a longer `disconnect_timeout_ns`.
  int64_t timeout_ns;
  const rollback_channel_config* channel;  ///< May be null. Its clock serves the whole room.
  const char* ticket;  ///< "rbticket1-...", for a relay that asks for one, or null.

  /// The game's relays. A host takes the nearest, and moves the room if that one dies. A guest that
  /// has a list uses no other relay.
  const rollback_address* relays;

  /// The game's version, in up to 64 printable ASCII characters, or null. A guest with another one
  /// is refused.
  const char* build;

  /// An ICE socket, or a transport with `open_path`, or null. Members that both have one bypass the
  /// relay whenever they can, and so learn each other's IP addresses. Nothing else may use it.
  rollback_socket* direct_paths;
  uint32_t relay_count;   ///< In `relays`: up to 8 with `relay` [0].
  int32_t outlives_host;  ///< For the host: if it goes, the member that came first takes over [0].
} rollback_room_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_room_config_init(rollback_room_config* config,
                                                        uint32_t struct_size);

/// Opens a room: a relay socket, an envelope and a channel in one, and the socket for every match
/// in it. Poll it until rollback_socket_get_status() returns ROLLBACK_OK. Destroying it discards
/// queued messages, so if a last one matters, first poll until the peer's `queued_bytes` is 0.
rollback_result ROLLBACK_CALL rollback_room_host(const rollback_room_config* config,
                                                 const char* identity, rollback_socket* inner,
                                                 rollback_socket** socket);

/// Enters the room of `invite`. Every machine needs an identity of its own.
rollback_result ROLLBACK_CALL rollback_room_join(const rollback_room_config* config,
                                                 const char* identity, const char* invite,
                                                 rollback_socket* inner, rollback_socket** socket);

/// Writes what lets others in, "rbinvite2-...". Give it to the guests alone, once we are in.
rollback_result ROLLBACK_CALL rollback_room_get_invite(const rollback_socket* socket, char* text,
                                                       uint32_t capacity);

/// Gives the relay that an invite names, or returns ROLLBACK_NOTHING for "rbinvite1-...", which
/// names none.
rollback_result ROLLBACK_CALL rollback_invite_get_relay(const char* invite,
                                                        rollback_address* relay);

/// Gives 1 if the owner of `public_key` opened the invite's room, and otherwise 0.
rollback_result ROLLBACK_CALL rollback_invite_has_host(const char* invite, const char* public_key,
                                                       int32_t* matches);

/// Gives 1 if this machine is the host. With `outlives_host`, a guest can become it.
rollback_result ROLLBACK_CALL rollback_room_is_host(const rollback_socket* socket,
                                                    int32_t* is_host);

/// Why a guest was refused: it has another `build`, or an identity that a member has.
typedef struct rollback_room_refusal {
  uint32_t struct_size;  ///< The size of this struct.
  int32_t code;          ///< ROLLBACK_ERROR_...
  char message[504];     ///< The cause, in English.
} rollback_room_refusal;

/// For the host: takes the newest refusal, once, or returns ROLLBACK_NOTHING.
rollback_result ROLLBACK_CALL rollback_room_next_refusal(rollback_socket* socket,
                                                         rollback_room_refusal* refusal);

/// One machine in a room.
typedef struct rollback_room_member {
  uint32_t struct_size;                 ///< The size of this struct.
  int32_t direct;                       ///< Datagrams to it bypass the relay at present.
  rollback_address address;             ///< Its address in the room.
  char public_key[ROLLBACK_TEXT_SIZE];  ///< Who it is, on the host's word.
} rollback_room_member;

/// Gives a member, or returns ROLLBACK_NOTHING past the last. The order is the same for all, and
/// includes us: the host, then by arrival. It allocates.
rollback_result ROLLBACK_CALL rollback_room_get_member(const rollback_socket* socket,
                                                       uint32_t index,
                                                       rollback_room_member* member);

/// For the host: announces the next match. `slots` has the member that plays each slot, or
/// zeros for an open one, and `settings` up to 8 KiB of the game's own. The host too takes it from
/// rollback_room_next_match().
rollback_result ROLLBACK_CALL rollback_room_start_match(rollback_socket* socket,
                                                        const rollback_address* slots,
                                                        uint32_t slot_count, const void* settings,
                                                        uint32_t settings_size);

/// What the host has decided. The pointers live until the next match is taken, or the room's end.
typedef struct rollback_match_start {
  uint32_t struct_size;            ///< The size of this struct.
  uint32_t number;                 ///< 1 for the room's first match, and so on.
  uint64_t seed;                   ///< For the game's own dice. It mixes every player's randomness.
  int32_t local_player;            ///< Our lowest slot, or -1 if we only watch.
  int32_t under_way;               ///< It began before we came in, so use rollback_p2p_join().
  uint32_t player_count;           ///< Slots in `players`.
  uint32_t settings_size;          ///< Bytes in `settings`.
  const rollback_player* players;  ///< Ready for rollback_p2p_create() on this room.
  const void* settings;            ///< Check them, as any bytes from a peer.

  /// This machine saw its own randomness go into `seed`. If every player did, nobody chose it
  /// alone. The host and a player together can.
  int32_t seed_is_fair;
  uint32_t padding;  ///< Not used.
} rollback_match_start;

/// Takes the newest match that was announced, once, or returns ROLLBACK_NOTHING. From then on no
/// datagram of an earlier one passes, so call it only when the last session is over.
rollback_result ROLLBACK_CALL rollback_room_next_match(rollback_socket* socket,
                                                       rollback_match_start* start);

/// Creates or joins the P2P session of the match that was taken last, and lets every other member
/// watch it. It raises `max_spectators` for them, and turns hot-join on for open slots.
rollback_result ROLLBACK_CALL rollback_room_play(rollback_socket* socket,
                                                 const rollback_config* config,
                                                 rollback_session** session);

/// Watches the match that was taken last, whose players have called rollback_room_play() with the
/// same `config`. `options` may be null.
rollback_result ROLLBACK_CALL rollback_room_spectate(rollback_socket* socket,
                                                     const rollback_config* config,
                                                     const rollback_spectator_config* options,
                                                     rollback_session** session);

/// Asks for an open slot of the present match. Call it every frame until rollback_room_next_match()
/// gives the match again, now with a slot, or until it fails with ROLLBACK_ERROR_ROOM_FULL.
rollback_result ROLLBACK_CALL rollback_room_take_slot(rollback_socket* socket);

/// For the host: says that the match is over, so that later arrivals are not sent to it.
rollback_result ROLLBACK_CALL rollback_room_end_match(rollback_socket* socket);

/// For the host: puts a guest out, though it is listed until the next poll or tick. Lock the room
/// to keep it from coming back.
rollback_result ROLLBACK_CALL rollback_room_remove_member(rollback_socket* socket,
                                                          const rollback_address* member);

/// For the host: refuses, or again admits, everyone who is not in the room now.
rollback_result ROLLBACK_CALL rollback_room_set_locked(rollback_socket* socket, int32_t locked);

/// Offers a way around the relay: a socket on which the member has the same address. It is used
/// whenever it works, once both sides have offered it. All members share one such socket, and
/// nothing else may read it.
rollback_result ROLLBACK_CALL rollback_room_set_direct_path(rollback_socket* socket,
                                                            const rollback_address* member,
                                                            rollback_socket* direct);

/// Which room of which relay a bare relay socket enters.
typedef struct rollback_relay_config {
  uint32_t struct_size;    ///< The size of this struct.
  int32_t create;          ///< Make the room, rather than enter one that exists.
  rollback_address relay;  ///< Where the relay listens, on the inner socket. Required.
  uint64_t room;           ///< Whoever knows it can enter, so pick it at random.
  int64_t timeout_ns;      ///< How long the relay may fail to answer [10 s].
  rollback_clock* clock;   ///< May be null.
  const char* ticket;      ///< "rbticket1-...", for a relay that asks for one, or null.
} rollback_relay_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_relay_config_init(rollback_relay_config* config,
                                                         uint32_t struct_size);

/// Makes a bare relay socket, for games with their own matchmaking. A member's address is an id
/// that the relay picks. The relay can read and alter datagrams, so put an envelope on top.
rollback_result ROLLBACK_CALL rollback_relay_create(const rollback_relay_config* config,
                                                    rollback_socket* inner,
                                                    rollback_socket** socket);

/// Gives the address that the creator of any room has on a relay socket.
rollback_result ROLLBACK_CALL rollback_relay_get_creator(rollback_address* address);

/// Totals for a relay socket.
typedef struct rollback_relay_stats {
  uint32_t struct_size;      ///< The size of this struct.
  uint32_t padding;          ///< Not used.
  uint64_t sent;             ///< Datagrams for other members.
  uint64_t received;         ///< Datagrams from other members, handed on.
  uint64_t unread;           ///< Arrived during rollback_socket_poll().
  uint64_t rejected;         ///< Packets that were not the relay's, or not meant for us.
  uint64_t not_in_room;      ///< Sends dropped while we were not in the room.
  uint64_t bad_addresses;    ///< Sends to anything but a member.
  uint64_t oversize;         ///< Sends that were too large.
  uint64_t address_changes;  ///< Times that we proved a new address of ours to the relay.
} rollback_relay_stats;

/// Gives the totals since creation.
rollback_result ROLLBACK_CALL rollback_relay_get_stats(const rollback_socket* socket,
                                                       rollback_relay_stats* stats);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
