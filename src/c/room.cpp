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
          .ticket = nullptr};
}

rollback_relay_config default_relay_config() noexcept {
  const RelayConfig defaults;
  return {.struct_size = 0,
          .create = defaults.create,
          .relay = {},
          .room = defaults.room,
          .timeout_ns = defaults.timeout.count(),
          .clock = nullptr,
          .ticket = nullptr};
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

bool rests_on(const SocketState* upper, const SocketState* lower) noexcept {
  return upper != nullptr && (upper == lower || rests_on(upper->inner.get(), lower) ||
                              rests_on(upper->direct.get(), lower));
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
                         .settings = next->settings.data()},
                        start, "start");
  });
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

rollback_result ROLLBACK_CALL rollback_relay_config_init(rollback_relay_config* config,
                                                         uint32_t struct_size) {
  return init_struct(default_relay_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL rollback_relay_create(const rollback_relay_config* config,
                                                    rollback_socket* inner,
                                                    rollback_socket** socket) {
  return create(socket, [&] {
    ROLLBACK_C_NEED(inner);
    rollback_relay_config plain = default_relay_config();
    ROLLBACK_C_TRY(read_struct(config, plain, "config"));
    const auto state = wrap(*inner);
    ROLLBACK_C_NEED_MEMORY(state);
    state->clock = share(plain.clock);
    RelayConfig settings{.relay = {},
                         .room = plain.room,
                         .create = plain.create != 0,
                         .clock = state->clock.get(),
                         .timeout = Duration(plain.timeout_ns),
                         .ticket = optional_text(plain.ticket)};
    ROLLBACK_C_TRY(read_address(&plain.relay, settings.relay, "relay"));
    return adopt(RelaySocket::create(settings, *state->inner->base), state, socket);
  });
}

rollback_result ROLLBACK_CALL rollback_relay_get_creator(rollback_address* address) {
  ROLLBACK_C_NEED(address);
  *address = to_c(RelaySocket::creator());
  return ok;
}

rollback_result ROLLBACK_CALL rollback_relay_get_stats(const rollback_socket* socket,
                                                       rollback_relay_stats* stats) {
  return with<RelaySocket>(socket, [&](const RelaySocket& relay) {
    const RelayStats totals = relay.stats();
    return write_struct({.struct_size = 0,
                         .padding = 0,
                         .sent = totals.sent,
                         .received = totals.received,
                         .unread = totals.unread,
                         .rejected = totals.rejected,
                         .not_in_room = totals.not_in_room,
                         .bad_addresses = totals.bad_addresses,
                         .oversize = totals.oversize,
                         .address_changes = totals.address_changes},
                        stats, "stats");
  });
}
