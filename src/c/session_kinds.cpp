#include "src/c/handles.hpp"
#include "src/diagnosis/state_comparer.hpp"

using namespace rollback;
using namespace rollback::c;

namespace {

rollback_result read_player(const rollback_player& plain, Player& player) noexcept {
  if (plain.kind == ROLLBACK_PLAYER_LOCAL) {
    player = Player::local();
    return ok;
  }
  if (plain.kind != ROLLBACK_PLAYER_REMOTE && plain.kind != ROLLBACK_PLAYER_RESERVED) {
    return fail_argument("a player's kind is ", plain.kind, ", which is no ROLLBACK_PLAYER_ value");
  }
  Address address;
  ROLLBACK_C_TRY(read_address(&plain.address, address, "a player's address"));
  player =
      plain.kind == ROLLBACK_PLAYER_REMOTE ? Player::remote(address) : Player::reserved(address);
  return ok;
}

// With a coordinator, it joins.
rollback_result create_match(const rollback_config* config, const rollback_player* players,
                             uint32_t player_count, const rollback_socket* socket,
                             std::optional<int> coordinator, rollback_session** session) noexcept {
  return create(session, [&] {
    ROLLBACK_C_NEED(socket);
    std::array<Player, ROLLBACK_MAX_PLAYERS> slots;
    ROLLBACK_C_TRY(read_players(players, player_count, slots));
    const std::span<const Player> roster(slots.data(), player_count);
    const auto state = try_make_shared<SessionState>();
    ROLLBACK_C_NEED_MEMORY(state);
    state->socket = socket->state;
    Config settings;
    ROLLBACK_C_TRY(read_config(config, settings, *state));
    NonBlockingSocket& base = *state->socket->base;
    return adopt(coordinator ? P2PSession::join(settings, roster, base, *coordinator)
                             : P2PSession::create(settings, roster, base),
                 state, session);
  });
}

rollback_spectator_config default_spectator_config() noexcept {
  const SpectatorConfig defaults;
  return {.struct_size = 0,
          .buffer_frames = defaults.buffer_frames,
          .max_steps = defaults.max_steps,
          .padding = 0,
          .start_live = defaults.start_live,
          .more_padding = 0};
}

rollback_synctest_config default_synctest_config() noexcept {
  const SyncTestConfig defaults;
  return {.struct_size = 0,
          .check_distance = defaults.check_distance,
          .find_pointers = defaults.find_pointers,
          .padding = 0,
          .twin = nullptr,
          .ignored = nullptr,
          .start_state = nullptr,
          .ignored_count = 0,
          .start_state_size = 0,
          .first_frame = defaults.first_frame,
          .warm_up_frames = defaults.warm_up_frames,
          .use_checksum = defaults.use_checksum,
          .more_padding = 0};
}

}  // namespace

rollback_result rollback::c::read_spectator_config(const rollback_spectator_config* source,
                                                   SpectatorConfig& config) noexcept {
  rollback_spectator_config plain = default_spectator_config();
  ROLLBACK_C_TRY(read_optional_struct(source, plain, "options"));
  config = {.buffer_frames = plain.buffer_frames,
            .max_steps = plain.max_steps,
            .start_live = plain.start_live != 0};
  return ok;
}

rollback_result rollback::c::read_players(const rollback_player* source, uint32_t count,
                                          std::span<Player> players) noexcept {
  if (source == nullptr) {
    return fail_null("players");
  }
  if (count > players.size()) {
    return fail_argument("there are ", count, " players, and the limit is ", players.size());
  }
  for (std::size_t slot = 0; slot < count; ++slot) {
    ROLLBACK_C_TRY(read_player(source[slot], players[slot]));
  }
  return ok;
}

rollback_result rollback::c::read_ignored(const rollback_range* source, uint32_t count,
                                          std::vector<Field>& ignored) {
  ROLLBACK_C_TRY(report(detail::StateComparer::check_count(count)));
  if (source == nullptr && count > 0) {
    return fail_null("ignored");
  }
  for (const rollback_range& range : std::span(source, count)) {
    ignored.push_back({{}, range.offset, range.size});
  }
  return ok;
}

rollback_result ROLLBACK_CALL rollback_p2p_create(const rollback_config* config,
                                                  const rollback_player* players,
                                                  uint32_t player_count, rollback_socket* socket,
                                                  rollback_session** session) {
  return create_match(config, players, player_count, socket, std::nullopt, session);
}

rollback_result ROLLBACK_CALL rollback_p2p_join(const rollback_config* config,
                                                const rollback_player* players,
                                                uint32_t player_count, rollback_socket* socket,
                                                int32_t coordinator, rollback_session** session) {
  return create_match(config, players, player_count, socket, coordinator, session);
}

rollback_result ROLLBACK_CALL rollback_p2p_create_local(const rollback_config* config,
                                                        uint32_t player_count,
                                                        rollback_session** session) {
  return create(session, [&] {
    const auto state = try_make_shared<SessionState>();
    ROLLBACK_C_NEED_MEMORY(state);
    Config settings;
    ROLLBACK_C_TRY(read_config(config, settings, *state));
    return adopt(P2PSession::create_local(settings, clamp_count(player_count)), state, session);
  });
}

rollback_result ROLLBACK_CALL rollback_p2p_finish(rollback_session* session, int32_t last) {
  return with<P2PSession>(session, [&](P2PSession& match) { return report(match.finish(last)); });
}

rollback_result ROLLBACK_CALL rollback_p2p_get_checksum_frame_after(const rollback_session* session,
                                                                    int32_t frame,
                                                                    int32_t* checksum_frame) {
  return with<P2PSession>(session, [&](const P2PSession& match) {
    ROLLBACK_C_NEED(checksum_frame);
    *checksum_frame = match.checksum_frame_after(frame);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_p2p_leave(rollback_session* session) {
  return with<P2PSession>(session, [](P2PSession& match) {
    match.leave();
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_p2p_pause(rollback_session* session) {
  return with<P2PSession>(session, [](P2PSession& match) { return report(match.pause()); });
}

rollback_result ROLLBACK_CALL rollback_p2p_resume(rollback_session* session) {
  return with<P2PSession>(session, [](P2PSession& match) { return report(match.resume()); });
}

rollback_result ROLLBACK_CALL rollback_p2p_get_pause_time_left(const rollback_session* session,
                                                               int64_t* left_ns) {
  return with<P2PSession>(session, [&](const P2PSession& match) {
    ROLLBACK_C_NEED(left_ns);
    *left_ns = match.pause_time_left().count();
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_p2p_wait_at(rollback_session* session, int32_t frame) {
  return with<P2PSession>(session, [&](P2PSession& match) { return report(match.wait_at(frame)); });
}

rollback_result ROLLBACK_CALL rollback_p2p_ready(rollback_session* session) {
  return with<P2PSession>(session, [](P2PSession& match) { return report(match.ready()); });
}

rollback_result ROLLBACK_CALL rollback_p2p_kick(rollback_session* session, int32_t player) {
  return with<P2PSession>(session, [&](P2PSession& match) { return report(match.kick(player)); });
}

rollback_result ROLLBACK_CALL rollback_p2p_ban(rollback_session* session, int32_t player) {
  return with<P2PSession>(session, [&](P2PSession& match) { return report(match.ban(player)); });
}

rollback_result ROLLBACK_CALL rollback_p2p_set_input_delay(rollback_session* session,
                                                           int32_t player, int32_t frames) {
  return with<P2PSession>(
      session, [&](P2PSession& match) { return report(match.set_input_delay(player, frames)); });
}

rollback_result ROLLBACK_CALL rollback_p2p_get_recommended_input_delay(
    const rollback_session* session, int32_t tolerated_rollback, int32_t* frames) {
  return with<P2PSession>(session, [&](const P2PSession& match) {
    ROLLBACK_C_NEED(frames);
    const std::optional<int> delay = match.recommended_input_delay(tolerated_rollback);
    if (!delay) {
      return nothing;
    }
    *frames = *delay;
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_p2p_get_protocol(const rollback_session* session,
                                                        int32_t* protocol) {
  return with<P2PSession>(session, [&](const P2PSession& match) {
    ROLLBACK_C_NEED(protocol);
    const std::optional<Protocol> chosen = match.protocol();
    if (!chosen) {
      return nothing;
    }
    *protocol = static_cast<int32_t>(*chosen);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_p2p_get_majority(const rollback_session* session,
                                                        int32_t* majority) {
  return with<P2PSession>(session, [&](const P2PSession& match) {
    ROLLBACK_C_NEED(majority);
    *majority = static_cast<int32_t>(match.majority());
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_p2p_get_peer_stats(const rollback_session* session,
                                                          int32_t player,
                                                          rollback_peer_stats* stats) {
  return with<P2PSession>(session, [&](const P2PSession& match) {
    return give_peer_stats(match.peer_stats(player), stats);
  });
}

rollback_result ROLLBACK_CALL rollback_spectator_config_init(rollback_spectator_config* config,
                                                             uint32_t struct_size) {
  return init_struct(default_spectator_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL rollback_spectator_create(
    const rollback_config* config, uint32_t player_count, const rollback_address* hosts,
    uint32_t host_count, rollback_socket* socket, const rollback_spectator_config* options,
    rollback_session** session) {
  return create(session, [&] {
    ROLLBACK_C_NEED(socket);
    std::array<Address, limits::max_hosts> addresses;
    ROLLBACK_C_TRY(read_addresses(hosts, host_count, addresses, "hosts"));
    SpectatorConfig playback;
    ROLLBACK_C_TRY(read_spectator_config(options, playback));
    const auto state = try_make_shared<SessionState>();
    ROLLBACK_C_NEED_MEMORY(state);
    state->socket = socket->state;
    Config settings;
    ROLLBACK_C_TRY(read_config(config, settings, *state));
    return adopt(SpectatorSession::create(settings, clamp_count(player_count),
                                          std::span(addresses).first(host_count),
                                          *state->socket->base, playback),
                 state, session);
  });
}

rollback_result ROLLBACK_CALL rollback_spectator_get_host_stats(const rollback_session* session,
                                                                const rollback_address* host,
                                                                rollback_peer_stats* stats) {
  return with<SpectatorSession>(session, [&](const SpectatorSession& show) {
    Address address;
    ROLLBACK_C_TRY(read_address(host, address, "host"));
    return give_peer_stats(show.host_stats(address), stats);
  });
}

rollback_result ROLLBACK_CALL rollback_synctest_config_init(rollback_synctest_config* config,
                                                            uint32_t struct_size) {
  return init_struct(default_synctest_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL rollback_synctest_create(const rollback_config* config,
                                                       uint32_t player_count,
                                                       const rollback_synctest_config* options,
                                                       rollback_session** session) {
  return create(session, [&] {
    rollback_synctest_config plain = default_synctest_config();
    ROLLBACK_C_TRY(read_optional_struct(options, plain, "options"));
    const auto state = try_make_shared<SessionState>();
    ROLLBACK_C_NEED_MEMORY(state);
    Config settings;
    ROLLBACK_C_TRY(read_config(config, settings, *state));
    SyncTestConfig checks{.check_distance = plain.check_distance,
                          .find_pointers = plain.find_pointers != 0,
                          .use_checksum = plain.use_checksum != 0,
                          .warm_up_frames = plain.warm_up_frames,
                          .first_frame = plain.first_frame};
    ROLLBACK_C_TRY(
        read_bytes(plain.start_state, plain.start_state_size, checks.start_state, "start_state"));
    std::vector<Field> ignored;
    ROLLBACK_C_TRY(read_ignored(plain.ignored, plain.ignored_count, ignored));
    checks.ignored = ignored;
    if (plain.twin != nullptr) {
      ROLLBACK_C_TRY(state->twin.read(plain.twin, "twin"));
      checks.twin = &state->twin;
    }
    return adopt(SyncTestSession::create(settings, clamp_count(player_count), checks), state,
                 session);
  });
}

rollback_result ROLLBACK_CALL rollback_synctest_set_disconnected(rollback_session* session,
                                                                 int32_t player,
                                                                 int32_t disconnected) {
  return with<SyncTestSession>(session, [&](SyncTestSession& test) {
    return report(test.set_disconnected(player, disconnected != 0));
  });
}

rollback_result ROLLBACK_CALL rollback_synctest_get_failure(rollback_session* session,
                                                            const rollback_game* game,
                                                            const char** report) {
  ROLLBACK_C_NEED(session);
  ROLLBACK_C_NEED(report);
  std::optional<detail::Arena>& memory = session->state->report;
  return with<SyncTestSession>(session, [&](const SyncTestSession& test) {
    CallbackGame callbacks;
    ROLLBACK_C_TRY(callbacks.read(game, "game"));
    const std::optional<SyncFailure> failure = test.failure(callbacks);
    *report = "";
    if (!failure) {
      return nothing;
    }
    const std::string text = failure->to_string();
    char* const kept = memory.emplace().take<char>(text.size() + 1).data();
    ROLLBACK_C_NEED_MEMORY(kept);
    text.copy(kept, text.size());
    *report = kept;
    return ok;
  });
}
