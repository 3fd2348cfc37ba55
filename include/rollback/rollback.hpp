#pragma once

/// @file
/// The whole C++ API. The sockets and keys also need their own libraries to be linked.

/// @namespace rollback
/// The C++ API. Start at P2PSession and Game.

#include <rollback/address.hpp>
#include <rollback/channel_socket.hpp>
#include <rollback/clock.hpp>
#include <rollback/config.hpp>
#include <rollback/direct_paths.hpp>
#include <rollback/effect_ledger.hpp>
#include <rollback/enet_socket.hpp>
#include <rollback/envelope_socket.hpp>
#include <rollback/event.hpp>
#include <rollback/evidence.hpp>
#include <rollback/frame_limiter.hpp>
#include <rollback/game.hpp>
#include <rollback/gns_socket.hpp>
#include <rollback/hooks.hpp>
#include <rollback/ice_socket.hpp>
#include <rollback/input_rules.hpp>
#include <rollback/keys.hpp>
#include <rollback/lan.hpp>
#include <rollback/observer.hpp>
#include <rollback/p2p_session.hpp>
#include <rollback/plain_game.hpp>
#include <rollback/quic_socket.hpp>
#include <rollback/relay_server.hpp>
#include <rollback/relay_socket.hpp>
#include <rollback/replay.hpp>
#include <rollback/replay_session.hpp>
#include <rollback/replay_writer.hpp>
#include <rollback/result.hpp>
#include <rollback/room.hpp>
#include <rollback/session.hpp>
#include <rollback/simulator.hpp>
#include <rollback/socket.hpp>
#include <rollback/socket_check.hpp>
#include <rollback/spectator_session.hpp>
#include <rollback/state_description.hpp>
#include <rollback/stats.hpp>
#include <rollback/stream_decoder.hpp>
#include <rollback/stream_socket.hpp>
#include <rollback/synctest.hpp>
#include <rollback/synctest_session.hpp>
#include <rollback/tracked_heap.hpp>
#include <rollback/tracked_memory.hpp>
#include <rollback/types.hpp>
#include <rollback/udp_socket.hpp>
#include <rollback/zstd.hpp>
