#ifndef ROLLBACK_C_BASICS_H
#define ROLLBACK_C_BASICS_H

/// @file
/// Results, addresses and time. The conventions are in rollback.h.

#include <stdint.h>

/// The version of this header: major * 10000 + minor * 100 + patch.
#define ROLLBACK_VERSION 100

/// Rises when the C API gains anything. Release 0.1.0 is level 1.
#define ROLLBACK_API_LEVEL 2

/// The calling convention of every function and callback.
#ifdef _WIN32
#define ROLLBACK_CALL __cdecl
#else
#define ROLLBACK_CALL
#endif

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// ROLLBACK_OK, ROLLBACK_NOTHING or, below 0, an error.
typedef int32_t rollback_result;

/// The values of a rollback_result. Later releases may add errors.
enum {
  ROLLBACK_OK = 0,                       ///< Success.
  ROLLBACK_NOTHING = 1,                  ///< No error, but there is nothing to give at present.
  ROLLBACK_ERROR_INVALID_CONFIG = -1,    ///< A setting is missing or out of range.
  ROLLBACK_ERROR_INVALID_ARGUMENT = -2,  ///< Null, out of range, or the wrong kind of handle.
  ROLLBACK_ERROR_INVALID_STATE = -3,     ///< The call is not allowed at this point.
  ROLLBACK_ERROR_INVALID_ADDRESS = -4,   ///< An address cannot be parsed, resolved or used here.
  ROLLBACK_ERROR_INVALID_KEY = -5,       ///< A key cannot be parsed or is unsafe.
  ROLLBACK_ERROR_ADDRESS_IN_USE = -6,    ///< Another socket has that port.
  ROLLBACK_ERROR_SYSTEM_ERROR = -7,      ///< The operating system or a dependency refused.
  ROLLBACK_ERROR_OUT_OF_MEMORY = -8,     ///< The memory that was needed is not available.
  ROLLBACK_ERROR_STATE_TOO_LARGE = -9,   ///< A save needed more than `max_state_size`.
  ROLLBACK_ERROR_FILE_NOT_FOUND = -10,   ///< A file, or the folder for a new one, is missing.
  ROLLBACK_ERROR_FILE_EXISTS = -11,      ///< A file is there, and `replace` was 0.
  ROLLBACK_ERROR_FILE_TOO_LARGE = -12,   ///< A file is above 1 GiB.
  ROLLBACK_ERROR_NOT_A_REPLAY = -13,     ///< A file is empty, a folder, or of another kind.
  ROLLBACK_ERROR_DAMAGED_REPLAY = -14,   ///< No part of a replay can be used.
  ROLLBACK_ERROR_NEWER_REPLAY = -15,     ///< A replay needs a later release of this library.
  ROLLBACK_ERROR_WRONG_GAME = -16,       ///< A replay is from another game or version.
  ROLLBACK_ERROR_BAD_STREAM = -17,       ///< A byte stream is not made of whole datagrams.
  ROLLBACK_ERROR_BROKEN_SOCKET = -18,    ///< A socket breaks a rule.
  ROLLBACK_ERROR_QUEUE_FULL = -19,       ///< There is no room for a message at present.
  ROLLBACK_ERROR_NO_ANSWER = -20,        ///< The other end was silent for the whole timeout.
  ROLLBACK_ERROR_NO_SUCH_ROOM = -21,     ///< The relay has no such room, or its creator has left.
  ROLLBACK_ERROR_ROOM_EXISTS = -22,      ///< The relay already has a room with that id.
  ROLLBACK_ERROR_ROOM_FULL = -23,        ///< The room is full or locked.
  ROLLBACK_ERROR_RELAY_FULL = -24,       ///< The relay takes no more rooms or members.
  ROLLBACK_ERROR_OTHER_VERSION = -25,    ///< The other end speaks another protocol version.
  ROLLBACK_ERROR_ROOM_GONE = -26,        ///< The room was closed, or we were put out.
  ROLLBACK_ERROR_NOT_SIGNED = -27,       ///< A replay has no signed record.
  ROLLBACK_ERROR_GAME_FAILED = -28,      ///< rollback_game::get_failure gave a reason.
  ROLLBACK_ERROR_EXCEPTION = -1000       ///< A C++ exception was stopped at the boundary.
};

/// Sizes to declare arrays with.
enum {
  ROLLBACK_MAX_PLAYERS = 16,  ///< Slots in a match.
  ROLLBACK_MAX_CHANNELS = 8,  ///< Channels of a channel socket.
  ROLLBACK_TEXT_SIZE = 256    ///< Holds any address, event, key or invite as text, with its NUL.
};

/// What a session accepts. Anything above is refused with an error.
enum {
  ROLLBACK_MAX_INPUT_SIZE = 256,             ///< Bytes a player a frame.
  ROLLBACK_MAX_STATE_SIZE = 67108864,        ///< Bytes in one saved state.
  ROLLBACK_MAX_PREDICTION = 32,              ///< Frames that run on a guess.
  ROLLBACK_MAX_INPUT_DELAY = 30,             ///< Frames.
  ROLLBACK_MAX_RUN_AHEAD = 8,                ///< Frames.
  ROLLBACK_MAX_SAVE_INTERVAL = 32,           ///< Frames.
  ROLLBACK_MAX_FPS = 1000,                   ///< Frames a second.
  ROLLBACK_MAX_CONTENT_ID_SIZE = 256,        ///< Bytes.
  ROLLBACK_MAX_OBSERVERS = 8,                ///< Observers of one session.
  ROLLBACK_MAX_SPECTATORS = 32,              ///< Spectators of one host.
  ROLLBACK_MAX_HOSTS = 4,                    ///< Hosts of one spectator.
  ROLLBACK_MAX_STARTING_FRAME = 2000000000,  ///< For rollback_config::starting_frame.
  ROLLBACK_MAX_MEMORY_SIZE = 1073741824,     ///< Bytes in a rollback_memory.
  ROLLBACK_MAX_REPLAY_SIZE = 1073741824      ///< Bytes in a replay or incident file.
};

/// The ROLLBACK_VERSION of the library that is running.
uint32_t ROLLBACK_CALL rollback_version(void);

/// Pass ROLLBACK_API_LEVEL. Fails with ROLLBACK_ERROR_OTHER_VERSION if the running library is
/// older. Release 0.1.0 lacks this function, so a binding that cannot find it has met an older one
/// too.
rollback_result ROLLBACK_CALL rollback_check_api_level(uint32_t level);

/// The cause of this thread's latest error, in English, or "". It lives until the next error.
const char* ROLLBACK_CALL rollback_last_error(void);

/// Tells the owner of `user` that no callback will get it again.
typedef void(ROLLBACK_CALL* rollback_release_fn)(void* user);

/// What a rollback_address holds.
enum {
  ROLLBACK_ADDRESS_NONE = 0,  ///< Nothing.
  ROLLBACK_ADDRESS_ID = 1,    ///< A 64-bit id whose meaning is up to the socket.
  ROLLBACK_ADDRESS_IPV4 = 2,  ///< An IPv4 address and port.
  ROLLBACK_ADDRESS_IPV6 = 3   ///< An IPv6 address, port and scope.
};

/// Where a datagram comes from or goes to. It never grows. The library ignores the fields that do
/// not apply and writes them as 0, so the addresses that it gives can be compared byte for byte.
typedef struct rollback_address {
  uint16_t kind;   ///< ROLLBACK_ADDRESS_...
  uint16_t port;   ///< In host order.
  uint32_t scope;  ///< The interface index of a link-local IPv6 address.
  uint64_t id;     ///< A Steam id, say.
  uint8_t ip[16];  ///< In network order. IPv4 takes the first 4.
} rollback_address;

/// Reads "127.0.0.1:7000", "[::1]:7000" or "id:42", also as pasted from chat or mail.
rollback_result ROLLBACK_CALL rollback_address_parse(const char* text, rollback_address* address);

/// Looks up "host:port" or "[fe80::1%eth0]:7000", preferring IPv4 if it has a route. It may block
/// for seconds.
rollback_result ROLLBACK_CALL rollback_address_resolve(const char* text, rollback_address* address);

/// Writes the form that rollback_address_parse() reads.
rollback_result ROLLBACK_CALL rollback_address_to_text(const rollback_address* address, char* text,
                                                       uint32_t capacity);

/// A source of time. Wherever one may be null, that means the system's steady clock.
typedef struct rollback_clock rollback_clock;

/// Returns the time since any fixed moment. It never goes back.
typedef int64_t(ROLLBACK_CALL* rollback_now_fn)(void* user);

/// Makes a clock of your own. `release` may be null, and is not called if this fails.
rollback_result ROLLBACK_CALL rollback_clock_create(rollback_now_fn now,
                                                    rollback_release_fn release, void* user,
                                                    rollback_clock** clock);

/// Gives up the handle, which may be null.
void ROLLBACK_CALL rollback_clock_destroy(rollback_clock* clock);

/// Reads a clock. `clock` may be null.
rollback_result ROLLBACK_CALL rollback_clock_get_now(const rollback_clock* clock, int64_t* now_ns);

/// Paces a game loop that vsync does not.
typedef struct rollback_limiter rollback_limiter;

/// Starts a schedule now.
rollback_result ROLLBACK_CALL rollback_limiter_create(rollback_limiter** limiter);

/// Blocks until `period_ns`, up to a minute, after the last wait was due. `late_ns` may be null.
rollback_result ROLLBACK_CALL rollback_limiter_wait(rollback_limiter* limiter, int64_t period_ns,
                                                    int64_t* late_ns);

/// Gives up the handle, which may be null.
void ROLLBACK_CALL rollback_limiter_destroy(rollback_limiter* limiter);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
