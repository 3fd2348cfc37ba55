#include "src/c/handles.hpp"

using namespace rollback;
using namespace rollback::c;

namespace {

rollback_room_config default_room_config() {
  const RoomConfig defaults;
  return {.struct_size = 0,
          .max_members = 0,
          .relay = {},
          .timeout_ns = defaults.timeout.count(),
          .channel = nullptr,
          .ticket = nullptr,
          .relays = nullptr,
          .build = nullptr,
          .direct_paths = nullptr,
          .relay_count = 0,
          .outlives_host = defaults.outlives_host};
}

// Without an invite, it hosts.
rollback_result open_room(const rollback_room_config* config, const char* identity,
                          const Invite* invite, const rollback_socket* inner,
                          rollback_socket** socket) {
  ROLLBACK_C_NEED(identity);
  ROLLBACK_C_NEED(inner);
  ROLLBACK_C_NEED(config);
  const Result<Identity> ours = Identity::parse(identity);
  ROLLBACK_C_TRY(report(ours));
  const auto state = wrap(*inner);
  ROLLBACK_C_NEED_MEMORY(state);
  RoomConfig settings;
  ROLLBACK_C_TRY(read_room_config(config, settings, *state));
  NonBlockingSocket& base = *state->inner->base;
  return adopt(invite != nullptr ? Room::join(settings, *ours, *invite, base)
                                 : Room::host(settings, *ours, base),
               state, socket);
}

template <class Make>
rollback_result open_session(const rollback_socket* socket, const rollback_config* config,
                             rollback_session** session, const Make& make) {
  return with<Room>(socket, [&](Room& room) {
    const auto state = try_make_shared<SessionState>();
    ROLLBACK_C_NEED_MEMORY(state);
    state->socket = socket->state;
    Config settings;
    ROLLBACK_C_TRY(read_config(config, settings, *state));
    return adopt(make(room, settings), state, session);
  });
}

bool rests_on(const SocketState* upper, const SocketState* lower) noexcept {
  return upper != nullptr &&
         (upper == lower || rests_on(upper->inner.get(), lower) ||
          rests_on(upper->direct.get(), lower) || rests_on(upper->path_finder.get(), lower));
}

}  // namespace

rollback_result rollback::c::read_room_config(const rollback_room_config* source,
                                              RoomConfig& config, SocketState& state) {
  rollback_room_config plain = default_room_config();
  ROLLBACK_C_TRY(read_optional_struct(source, plain, "config"));
  config.timeout = Duration(plain.timeout_ns);
  config.ticket = optional_text(plain.ticket);
  if (plain.max_members != 0) {
    config.max_members = plain.max_members;
  }
  ROLLBACK_C_TRY(read_address(&plain.relay, config.relay, "relay"));
  std::array<Address, 8> relays;
  ROLLBACK_C_TRY(read_addresses(plain.relays, plain.relay_count, relays, "relays"));
  config.relays.assign(relays.data(), relays.data() + plain.relay_count);
  config.build = optional_text(plain.build);
  config.outlives_host = plain.outlives_host != 0;
  if (plain.direct_paths != nullptr) {
    state.path_finder = plain.direct_paths->state;
    config.direct_paths = state.path_finder->paths;
    if (config.direct_paths == nullptr) {
      return fail_argument(
          "direct_paths is not an ICE socket, nor a transport with open_path, close_path, "
          "next_signal and take_signal");
    }
  }
  return read_channel_config(plain.channel, config.channel, state);
}

rollback_result ROLLBACK_CALL rollback_room_config_init(rollback_room_config* config,
                                                        uint32_t struct_size) {
  return guard([&] { return init_struct(default_room_config(), config, struct_size); });
}

rollback_result ROLLBACK_CALL rollback_room_host(const rollback_room_config* config,
                                                 const char* identity, rollback_socket* inner,
                                                 rollback_socket** socket) {
  return create(socket, [&] { return open_room(config, identity, nullptr, inner, socket); });
}

rollback_result ROLLBACK_CALL rollback_room_join(const rollback_room_config* config,
                                                 const char* identity, const char* invite,
                                                 rollback_socket* inner, rollback_socket** socket) {
  return create(socket, [&] {
    ROLLBACK_C_NEED(invite);
    const Result<Invite> parsed = Invite::parse(invite);
    ROLLBACK_C_TRY(report(parsed));
    return open_room(config, identity, &*parsed, inner, socket);
  });
}

rollback_result ROLLBACK_CALL rollback_room_get_invite(const rollback_socket* socket, char* text,
                                                       uint32_t capacity) {
  return with<Room>(socket, [&](const Room& room) {
    return write_secret(room.invite().export_secret(), text, capacity);
  });
}

rollback_result ROLLBACK_CALL rollback_invite_get_relay(const char* invite,
                                                        rollback_address* relay) {
  ROLLBACK_C_NEED(invite);
  ROLLBACK_C_NEED(relay);
  const Result<Invite> parsed = Invite::parse(invite);
  ROLLBACK_C_TRY(report(parsed));
  *relay = to_c(parsed->relay());
  return relay->kind != ROLLBACK_ADDRESS_NONE ? ok : nothing;
}

rollback_result ROLLBACK_CALL rollback_invite_has_host(const char* invite, const char* public_key,
                                                       int32_t* matches) {
  ROLLBACK_C_NEED(invite);
  ROLLBACK_C_NEED(public_key);
  ROLLBACK_C_NEED(matches);
  const Result<Invite> parsed = Invite::parse(invite);
  ROLLBACK_C_TRY(report(parsed));
  const Result<PublicKey> key = PublicKey::parse(public_key);
  ROLLBACK_C_TRY(report(key));
  *matches = parsed->host() == *key;
  return ok;
}

rollback_result ROLLBACK_CALL rollback_room_is_host(const rollback_socket* socket,
                                                    int32_t* is_host) {
  return with<Room>(socket, [&](const Room& room) {
    ROLLBACK_C_NEED(is_host);
    *is_host = room.is_host();
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_room_next_refusal(rollback_socket* socket,
                                                         rollback_room_refusal* refusal) {
  return with<Room>(socket, [&](Room& room) {
    ROLLBACK_C_TRY(check_struct(refusal, "refusal"));  // Before a refusal is taken, and lost.
    const std::optional<Error> next = room.next_refusal();
    if (!next) {
      return nothing;
    }
    rollback_room_refusal plain{.struct_size = 0, .code = result_of(next->code()), .message = {}};
    ROLLBACK_C_TRY(write_text(next->message(), plain.message, sizeof plain.message));
    return write_struct(plain, refusal, "refusal");
  });
}

rollback_result ROLLBACK_CALL rollback_room_get_member(const rollback_socket* socket,
                                                       uint32_t index,
                                                       rollback_room_member* member) {
  return with<Room>(socket, [&](const Room& room) {
    ROLLBACK_C_TRY(check_struct(member, "member"));
    if (index >= room.members().size()) {
      return nothing;
    }
    const RoomMember& found = room.members()[index];
    rollback_room_member plain{};
    plain.direct = found.direct;
    plain.address = to_c(found.address);
    ROLLBACK_C_TRY(write_text(found.key.to_string(), plain.public_key, sizeof plain.public_key));
    return write_struct(plain, member, "member");
  });
}

rollback_result ROLLBACK_CALL rollback_room_start_match(rollback_socket* socket,
                                                        const rollback_address* slots,
                                                        uint32_t slot_count, const void* settings,
                                                        uint32_t settings_size) {
  return with<Room>(socket, [&](Room& room) {
    std::array<Address, ROLLBACK_MAX_PLAYERS> members;
    Bytes bytes;
    ROLLBACK_C_TRY(read_addresses(slots, slot_count, members, "slots"));
    ROLLBACK_C_TRY(read_bytes(settings, settings_size, bytes, "settings"));
    return report(room.start_match(std::span(members).first(slot_count), bytes));
  });
}

rollback_result ROLLBACK_CALL rollback_room_next_match(rollback_socket* socket,
                                                       rollback_match_start* start) {
  ROLLBACK_C_NEED(socket);
  auto& players = socket->state->players;
  return with<Room>(socket, [&](Room& room) {
    ROLLBACK_C_TRY(check_struct(start, "start"));  // Before a match is taken, and lost.
    const std::optional<MatchStart> next = room.next_match();
    if (!next) {
      return nothing;
    }
    std::ranges::transform(next->players, players.begin(), [](const Player& player) {
      const int32_t elsewhere =
          player.is_reserved() ? ROLLBACK_PLAYER_RESERVED : ROLLBACK_PLAYER_REMOTE;
      return rollback_player{.kind = player.is_local() ? ROLLBACK_PLAYER_LOCAL : elsewhere,
                             .padding = 0,
                             .address = to_c(player.address())};
    });
    return write_struct({.struct_size = 0,
                         .number = next->number,
                         .seed = next->seed,
                         .local_player = next->local_player,
                         .under_way = next->under_way,
                         .player_count = narrow(next->players.size()),
                         .settings_size = narrow(next->settings.size()),
                         .players = players.data(),
                         .settings = next->settings.data(),
                         .seed_is_fair = next->seed_is_fair,
                         .padding = 0},
                        start, "start");
  });
}

rollback_result ROLLBACK_CALL rollback_room_play(rollback_socket* socket,
                                                 const rollback_config* config,
                                                 rollback_session** session) {
  return create(session, [&] {
    return open_session(socket, config, session,
                        [](Room& room, const Config& settings) { return room.play(settings); });
  });
}

rollback_result ROLLBACK_CALL rollback_room_spectate(rollback_socket* socket,
                                                     const rollback_config* config,
                                                     const rollback_spectator_config* options,
                                                     rollback_session** session) {
  return create(session, [&] {
    SpectatorConfig playback;
    ROLLBACK_C_TRY(read_spectator_config(options, playback));
    return open_session(socket, config, session, [&](Room& room, const Config& settings) {
      return room.spectate(settings, playback);
    });
  });
}

rollback_result ROLLBACK_CALL rollback_room_take_slot(rollback_socket* socket) {
  return with<Room>(socket, [](Room& room) { return report(room.take_slot()); });
}

rollback_result ROLLBACK_CALL rollback_room_end_match(rollback_socket* socket) {
  return with<Room>(socket, [](Room& room) { return report(room.end_match()); });
}

rollback_result ROLLBACK_CALL rollback_room_remove_member(rollback_socket* socket,
                                                          const rollback_address* member) {
  return with<Room>(socket, [&](Room& room) {
    Address address;
    ROLLBACK_C_TRY(read_address(member, address, "member"));
    return report(room.remove_member(address));
  });
}

rollback_result ROLLBACK_CALL rollback_room_set_locked(rollback_socket* socket, int32_t locked) {
  return with<Room>(socket, [&](Room& room) { return report(room.set_locked(locked != 0)); });
}

rollback_result ROLLBACK_CALL rollback_room_set_direct_path(rollback_socket* socket,
                                                            const rollback_address* member,
                                                            rollback_socket* direct) {
  ROLLBACK_C_NEED(socket);
  ROLLBACK_C_NEED(direct);
  SocketState& state = *socket->state;
  return with<Room>(socket, [&](Room& room) {
    Address address;
    ROLLBACK_C_TRY(read_address(member, address, "member"));
    std::shared_ptr<SocketState> path = direct->state;
    if (rests_on(path.get(), &state)) {
      return fail_argument("direct is the room itself, or sends through it");
    }
    ROLLBACK_C_TRY(report(room.set_direct_path(address, *path->base)));
    state.direct = std::move(path);
    return ok;
  });
}
