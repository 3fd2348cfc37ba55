#ifndef ROLLBACK_C_ICE_H
#define ROLLBACK_C_ICE_H

/// @file
/// UDP through NATs, by STUN and TURN. The conventions are in rollback.h.
/// Unless the library was built with `ice` in ROLLBACK_C_TRANSPORTS, every call here fails with
/// ROLLBACK_ERROR_SYSTEM_ERROR.

#include <rollback/c/socket.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// A standard TURN server, reached over UDP. It never grows.
typedef struct rollback_turn_server {
  rollback_address address;  ///< An IP address and port.
  const char* username;      ///< 1 to 256 bytes.
  const char* password;      ///< 1 to 256 bytes.
} rollback_turn_server;

/// Who we are, and which servers an ICE socket may use. None is built in.
typedef struct rollback_ice_config {
  uint32_t struct_size;          ///< The size of this struct.
  uint32_t max_peers;            ///< 1 to 256 [48].
  uint64_t local_id;             ///< What the other peers add us as.
  rollback_address stun_server;  ///< Tells us our public address, as TURN does too [none].
  int64_t gather_timeout_ns;     ///< How long to wait for the servers, 0.1 to 10 s [3 s].
  int64_t connect_timeout_ns;    ///< How long to look for a path, 0.1 to 120 s [10 s].
  int32_t relay_only;            ///< Use TURN alone, so that peers never learn our address [0].
  uint32_t turn_server_count;    ///< Up to 4 [0].
  uint32_t local_address_count;  ///< Up to 8. With 0, any but loopback and link-local ones [0].
  uint32_t padding;              ///< Not used.
  const rollback_turn_server* turn_servers;  ///< For when no direct path works.
  const rollback_address* local_addresses;   ///< Of this machine, with port 0.
  rollback_clock* clock;                     ///< For the two timeouts. May be null.
} rollback_ice_config;

/// Sets the defaults. `struct_size` is `sizeof *config`.
rollback_result ROLLBACK_CALL rollback_ice_config_init(rollback_ice_config* config,
                                                       uint32_t struct_size);

/// Makes a socket with no peers. Above it, a peer's address is its id. It does not encrypt, so put
/// an envelope on top. libnice allocates on every call.
rollback_result ROLLBACK_CALL rollback_ice_create(const rollback_ice_config* config,
                                                  rollback_socket** socket);

/// Opens ports for a peer and starts gathering.
rollback_result ROLLBACK_CALL rollback_ice_add_peer(rollback_socket* socket, uint64_t id);

/// Forgets a peer.
rollback_result ROLLBACK_CALL rollback_ice_remove_peer(rollback_socket* socket, uint64_t id);

/// Sizes to declare arrays with.
enum {
  ROLLBACK_ICE_DESCRIPTION_SIZE = 1201  ///< Holds any description, with its NUL.
};

/// Writes one line of text to carry to that peer, and to nobody else. Fails until gathering is
/// done.
rollback_result ROLLBACK_CALL rollback_ice_get_local_description(const rollback_socket* socket,
                                                                 uint64_t id, char* text,
                                                                 uint32_t capacity);

/// Takes the description that the peer made for us, once. The text need not be trusted.
rollback_result ROLLBACK_CALL rollback_ice_set_remote_description(rollback_socket* socket,
                                                                  uint64_t id,
                                                                  const char* description);

/// How far the search for a path to one peer has come.
enum {
  ROLLBACK_ICE_STATE_GATHERING = 0,   ///< Asking the servers for our addresses.
  ROLLBACK_ICE_STATE_CONNECTING = 1,  ///< Our description is ready. Paths are being tried.
  ROLLBACK_ICE_STATE_CONNECTED = 2,   ///< Datagrams flow. Later silence does not undo that.
  ROLLBACK_ICE_STATE_FAILED = 3       ///< Final. To try again, both sides add the peer anew.
};

/// What went wrong with one peer.
enum {
  ROLLBACK_ICE_FAULT_NONE = 0,                ///< Nothing.
  ROLLBACK_ICE_FAULT_TURN_REFUSED = 1,        ///< Most likely the username or password is wrong.
  ROLLBACK_ICE_FAULT_TURN_TIMED_OUT = 2,      ///< TURN gave no relay within `gather_timeout_ns`.
  ROLLBACK_ICE_FAULT_NO_PATH = 3,             ///< Nothing worked within `connect_timeout_ns`.
  ROLLBACK_ICE_FAULT_TOO_MANY_ADDRESSES = 4,  ///< Checks came from over 64 unnamed addresses.
  ROLLBACK_ICE_FAULT_SOCKET_FAILED = 5        ///< The operating system took a socket away.
};

/// Writes a sentence that names a ROLLBACK_ICE_FAULT_... and what to check.
rollback_result ROLLBACK_CALL rollback_ice_fault_to_text(int32_t fault, char* text,
                                                         uint32_t capacity);

/// The path to one peer.
typedef struct rollback_ice_status {
  uint32_t struct_size;  ///< The size of this struct.
  int32_t state;         ///< ROLLBACK_ICE_STATE_...
  int32_t relayed;       ///< A connected path runs through TURN.
  int32_t failure;       ///< ROLLBACK_ICE_FAULT_...: why it has failed.
  int32_t turn_fault;    ///< ROLLBACK_ICE_FAULT_...: why we have no relay, even if none was needed.
  int32_t stun_failed;   ///< The STUN server was asked, and told us no address.
} rollback_ice_status;

/// Gives the state of the path to a peer that was added.
rollback_result ROLLBACK_CALL rollback_ice_get_status(const rollback_socket* socket, uint64_t id,
                                                      rollback_ice_status* status);

/// Totals for an ICE socket.
typedef struct rollback_ice_stats {
  uint32_t struct_size;    ///< The size of this struct.
  uint32_t padding;        ///< Not used.
  uint64_t sent;           ///< Datagrams that libnice accepted.
  uint64_t received;       ///< Datagrams handed on.
  uint64_t send_errors;    ///< Sends refused: a full buffer or no route, say.
  uint64_t not_connected;  ///< Sends to anything but a connected peer.
  uint64_t oversize;       ///< Datagrams, in or out, above 4,096 bytes.
  uint64_t malformed;      ///< Packets from a peer that no ICE socket would send.
  uint64_t unread;         ///< Arrived during rollback_socket_poll().
} rollback_ice_stats;

/// Gives the totals since creation.
rollback_result ROLLBACK_CALL rollback_ice_get_stats(const rollback_socket* socket,
                                                     rollback_ice_stats* stats);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
