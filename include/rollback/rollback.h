#ifndef ROLLBACK_ROLLBACK_H
#define ROLLBACK_ROLLBACK_H

/// @file
/// The whole C API, in C99. Link rollback::c or rollback::c_shared.
///
/// - A call returns a rollback_result. Below 0 is an error, and rollback_last_error() explains it.
/// - A null pointer is an error unless the comment allows it, or it points to 0 bytes.
/// - Set `struct_size` to `sizeof` in each struct that has one, also in those that a call fills.
///   Start a struct that has an `_init` function with that, and any other with zeros.
/// - Calls copy what they are given. What a callback is given lives until it returns.
/// - Destroy each handle once, in any order: what is still in use lives until its last user goes.
/// - Use a session, and the sockets below it, from one thread at a time. Callbacks run on that
///   thread, and must return normally.
/// - Text and paths are UTF-8, with a NUL at the end. Times are nanoseconds. Flags are 0 or 1.

#include <rollback/c/basics.h>
#include <rollback/c/channel.h>
#include <rollback/c/diagnosis.h>
#include <rollback/c/effects.h>
#include <rollback/c/enet.h>
#include <rollback/c/envelope.h>
#include <rollback/c/event.h>
#include <rollback/c/evidence.h>
#include <rollback/c/game.h>
#include <rollback/c/gns.h>
#include <rollback/c/hooks.h>
#include <rollback/c/ice.h>
#include <rollback/c/lan.h>
#include <rollback/c/memory.h>
#include <rollback/c/quic.h>
#include <rollback/c/relay_server.h>
#include <rollback/c/replay.h>
#include <rollback/c/room.h>
#include <rollback/c/session.h>
#include <rollback/c/session_kinds.h>
#include <rollback/c/socket.h>
#include <rollback/c/stats.h>
#include <rollback/c/stream.h>
#include <rollback/c/wrapper.h>

#endif
