#pragma once

// What is behind the handles. A handle is one owner of its object; whatever uses the object is
// another, and so is a call in progress, whose callback may destroy the handle.

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <rollback/channel_socket.hpp>
#include <rollback/envelope_socket.hpp>
#include <rollback/p2p_session.hpp>
#include <rollback/relay_socket.hpp>
#include <rollback/replay_session.hpp>
#include <rollback/replay_writer.hpp>
#include <rollback/room.hpp>
#include <rollback/spectator_session.hpp>
#include <rollback/synctest_session.hpp>
#include <rollback/tracked_memory.hpp>

#include "src/basics/allocated.hpp"
#include "src/basics/arena.hpp"
#include "src/basics/shared.hpp"
#include "src/c/boundary.hpp"
#include "src/c/callbacks.hpp"

namespace rollback::c {

using detail::try_make_shared;

// A socket that only one source calls into, since a build may lack it. A shared_ptr carries the
// destructor with it.
struct BoxedSocket {
  std::shared_ptr<NonBlockingSocket> socket;
  std::string_view kind;  // Its kind_name.
  void (*poll)(NonBlockingSocket&) = nullptr;
  Address (*local_address)(const NonBlockingSocket&) = nullptr;
};

// Members go in reverse order, so the socket can say goodbye through all that is above it here.
struct SocketState {
  detail::Arena arena;                 // Of a custom transport.
  std::shared_ptr<const Clock> clock;  // Of a simulated socket: the network that owns it.
  std::shared_ptr<SocketState> inner;
  std::shared_ptr<void> lan_host;                               // Of a room that it opened.
  std::shared_ptr<SocketState> direct;                          // Of a room.
  std::shared_ptr<SocketState> path_finder;                     // From a room's config.
  std::array<rollback_player, ROLLBACK_MAX_PLAYERS> players{};  // Of a room's latest match.
  std::variant<std::monostate, CallbackSocket, BoxedSocket, EnvelopeSocket, ChannelSocket,
               RelaySocket, Room>
      object;
  NonBlockingSocket* base = nullptr;
  DirectPaths* paths = nullptr;  // The same object, if it can find paths for a room.
};

struct SessionState {
  std::shared_ptr<const Clock> clock;
  std::shared_ptr<SocketState> socket;
  std::shared_ptr<TrackedMemory> memory;
  CallbackRules rules;
  CallbackGame twin;
  std::array<CallbackObserver, limits::max_observers> observers;
  std::weak_ptr<void> witness;  // A tick calls it, and so owns it too.
  std::optional<ReplayWriter> file;
  std::optional<detail::Arena> report;  // Holds the latest text of a sync test.
  std::variant<std::monostate, P2PSession, SpectatorSession, SyncTestSession, ReplaySession> object;
  Session* base = nullptr;
};

}  // namespace rollback::c

// NOLINTBEGIN(readability-identifier-naming): C names them.
struct rollback_clock : rollback::detail::Allocated {
  std::shared_ptr<const rollback::Clock> clock;
};

struct rollback_memory : rollback::detail::Allocated {
  std::shared_ptr<rollback::TrackedMemory> memory;
  std::uint32_t heap_offset;
};

struct rollback_socket : rollback::detail::Allocated {
  static constexpr std::string_view name = "socket";
  std::shared_ptr<rollback::c::SocketState> state;
};

struct rollback_session : rollback::detail::Allocated {
  static constexpr std::string_view name = "session";
  std::shared_ptr<rollback::c::SessionState> state;
};

struct rollback_replay : rollback::detail::Allocated {
  rollback::Replay replay;
  std::array<char, ROLLBACK_TEXT_SIZE> problem;
  std::vector<rollback_description> descriptions;  // Of the states of an incident.
};
// NOLINTEND(readability-identifier-naming)

namespace rollback::c {

template <class Kind>
inline constexpr std::string_view kind_name{};
template <>
inline constexpr std::string_view kind_name<EnvelopeSocket> = "an envelope";
template <>
inline constexpr std::string_view kind_name<ChannelSocket> = "a channel socket";
template <>
inline constexpr std::string_view kind_name<RelaySocket> = "a relay socket";
template <>
inline constexpr std::string_view kind_name<Room> = "a room";
template <>
inline constexpr std::string_view kind_name<P2PSession> = "a P2P session";
template <>
inline constexpr std::string_view kind_name<SpectatorSession> = "a spectator session";
template <>
inline constexpr std::string_view kind_name<SyncTestSession> = "a synctest session";
template <>
inline constexpr std::string_view kind_name<ReplaySession> = "a playback session";

// Runs `body` on the state of a socket or session.
template <class Handle, class Body>
rollback_result with_state(const Handle* handle, const Body& body) noexcept {
  if (handle == nullptr) {
    return fail_null(Handle::name);
  }
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it outlives the handle.
  const auto state = handle->state;
  return guard([&] { return body(*state); });
}

// Runs `body` on the C++ object, which must be a `Kind`.
template <class Kind, class Handle, class Body>
rollback_result with(const Handle* handle, const Body& body) noexcept {
  return with_state(handle, [&](auto& state) {
    Kind* object = std::get_if<Kind>(&state.object);
    return object != nullptr ? body(*object)
                             : fail_argument(Handle::name, " is not ", kind_name<Kind>);
  });
}

// The same for a `Kind` of socket that is boxed.
template <class Kind, class Body>
rollback_result with_boxed(const rollback_socket* socket, const Body& body) noexcept {
  return with_state(socket, [&](SocketState& state) {
    const auto* box = std::get_if<BoxedSocket>(&state.object);
    return box != nullptr && box->kind == kind_name<Kind>
               ? body(static_cast<Kind&>(*box->socket))
               : fail_argument("socket is not ", kind_name<Kind>);
  });
}

// For the calls that take a channel socket or a room.
template <class Body>
rollback_result with_messages(const rollback_socket* socket, const Body& body) noexcept {
  return with_state(socket, [&](SocketState& state) {
    Room* room = std::get_if<Room>(&state.object);
    ChannelSocket* channel =
        room != nullptr ? &room->channel() : std::get_if<ChannelSocket>(&state.object);
    return channel != nullptr ? body(*channel)
                              : fail_argument("socket is not a channel socket or a room");
  });
}

// Gives the caller a new handle with these members.
template <class Handle, class... Members>
rollback_result give_handle(Handle** handle, Members... members) noexcept {
  *handle = new (std::nothrow) Handle{{}, std::move(members)...};
  return *handle != nullptr ? ok : fail_for_memory();
}

// Moves what was `made` into `state`, and gives the caller a handle for that.
template <class Kind, class State, class Handle>
rollback_result adopt(Result<Kind> made, std::shared_ptr<State> state, Handle** handle) {
  ROLLBACK_C_TRY(report(made));
  state->base = &state->object.template emplace<Kind>(std::move(*made));
  return give_handle(handle, std::move(state));
}

// As adopt(), for a socket that is boxed.
template <class Kind>
rollback_result adopt_boxed(Result<Kind> made, std::shared_ptr<SocketState> state,
                            rollback_socket** socket) {
  static_assert(!kind_name<Kind>.empty());
  ROLLBACK_C_TRY(report(made));
  ROLLBACK_C_NEED_MEMORY(state);
  const auto object = try_make_shared<Kind>(std::move(*made));
  ROLLBACK_C_NEED_MEMORY(object);
  BoxedSocket box{object, kind_name<Kind>};
  if constexpr (requires { object->poll(); }) {
    box.poll = [](NonBlockingSocket& base) { static_cast<Kind&>(base).poll(); };
  }
  if constexpr (requires { object->local_address(); }) {
    box.local_address = [](const NonBlockingSocket& base) {
      return static_cast<const Kind&>(base).local_address();
    };
  }
  if constexpr (std::is_base_of_v<DirectPaths, Kind>) {
    state->paths = object.get();
  }
  state->base = object.get();
  state->object.emplace<BoxedSocket>(std::move(box));
  return give_handle(socket, std::move(state));
}

inline std::shared_ptr<const Clock> share(const rollback_clock* clock) noexcept {
  return clock != nullptr ? clock->clock : nullptr;
}

// Null without memory.
inline std::shared_ptr<SocketState> wrap(const rollback_socket& inner) {
  auto state = try_make_shared<SocketState>();
  if (state != nullptr) {
    state->inner = inner.state;
  }
  return state;
}

inline std::optional<std::uint64_t> seed_of(std::uint64_t seed) noexcept {
  return seed != 0 ? std::optional(seed) : std::nullopt;
}

inline std::int32_t to_c(const std::optional<EndReason>& reason) noexcept {
  return reason ? static_cast<std::int32_t>(*reason) : ROLLBACK_END_NONE;
}

rollback_config default_config() noexcept;

// `config` then points into `state`.
rollback_result read_config(const rollback_config* source, Config& config, SessionState& state);
rollback_result read_channel_config(const rollback_channel_config* source, ChannelConfig& config,
                                    SocketState& state);
rollback_result read_room_config(const rollback_room_config* source, RoomConfig& config,
                                 SocketState& state);
rollback_result read_recording_config(const rollback_recording_config* source,
                                      RecordingConfig& config) noexcept;
rollback_result read_spectator_config(const rollback_spectator_config* source,
                                      SpectatorConfig& config) noexcept;
rollback_result read_players(const rollback_player* source, std::uint32_t count,
                             std::span<Player> players) noexcept;
rollback_result read_ignored(const rollback_range* source, std::uint32_t count,
                             std::vector<Field>& ignored);
rollback_result read_path(const char* path, std::filesystem::path& native);

rollback_result give_stats(const SessionStats& totals, rollback_session_stats* stats) noexcept;
rollback_result give_peer_stats(const Result<PeerStats>& found,
                                rollback_peer_stats* stats) noexcept;

}  // namespace rollback::c
