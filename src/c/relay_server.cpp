#include <rollback/relay_server.hpp>

#include "src/c/handles.hpp"
using namespace rollback;
using namespace rollback::c;
namespace rollback::c {

struct RelayServerState {
  std::shared_ptr<const Clock> clock;
  std::shared_ptr<const Clock> unix_clock;
  std::shared_ptr<SocketState> socket;
  std::optional<RelayServer> server;
};

}  // namespace rollback::c

// NOLINTNEXTLINE(readability-identifier-naming): C names it.
struct rollback_relay_server : detail::Allocated {
  static constexpr std::string_view name = "server";
  std::shared_ptr<RelayServerState> state;
};

namespace {

rollback_relay_server_config default_relay_server_config() noexcept {
  const RelayServerConfig defaults;
  return {.struct_size = 0,
          .max_rooms = defaults.max_rooms,
          .max_members = defaults.max_members,
          .room_size = defaults.room_size,
          .rooms_per_ip = defaults.rooms_per_ip,
          .members_per_ip = defaults.members_per_ip,
          .packet_rate = defaults.packet_rate,
          .byte_rate = defaults.byte_rate,
          .member_timeout_s = defaults.member_timeout,
          .room_timeout_s = defaults.room_timeout,
          .ticket_key_size = 0,
          .padding = 0,
          .ticket_key = nullptr,
          .clock = nullptr,
          .unix_clock = nullptr};
}

rollback_result read_ticket_key(const void* ticket_key, uint32_t size,
                                std::string_view& key) noexcept {
  if (size > 0) {
    ROLLBACK_C_NEED(ticket_key);
    key = {static_cast<const char*>(ticket_key), size};
  }
  return ok;
}

}  // namespace

rollback_result ROLLBACK_CALL
rollback_relay_server_config_init(rollback_relay_server_config* config, uint32_t struct_size) {
  return init_struct(default_relay_server_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL
rollback_relay_server_create(const rollback_relay_server_config* config, rollback_socket* socket,
                             rollback_relay_server** server) {
  return create(server, [&] {
    ROLLBACK_C_NEED(socket);
    rollback_relay_server_config plain = default_relay_server_config();
    ROLLBACK_C_TRY(read_optional_struct(config, plain, "config"));
    if (plain.ticket_key != nullptr && plain.ticket_key_size == 0) {  // Or it would admit anyone.
      return fail_argument("config has a ticket_key, and its ticket_key_size is 0");
    }
    const auto state = try_make_shared<RelayServerState>();
    ROLLBACK_C_NEED_MEMORY(state);
    state->clock = share(plain.clock);
    state->unix_clock = share(plain.unix_clock);
    state->socket = socket->state;
    RelayServerConfig settings{.max_rooms = plain.max_rooms,
                               .max_members = plain.max_members,
                               .room_size = plain.room_size,
                               .rooms_per_ip = plain.rooms_per_ip,
                               .members_per_ip = plain.members_per_ip,
                               .packet_rate = plain.packet_rate,
                               .byte_rate = plain.byte_rate,
                               .member_timeout = plain.member_timeout_s,
                               .room_timeout = plain.room_timeout_s,
                               .clock = state->clock.get(),
                               .unix_clock = state->unix_clock.get()};
    ROLLBACK_C_TRY(read_ticket_key(plain.ticket_key, plain.ticket_key_size, settings.ticket_key));
    Result<RelayServer> made = RelayServer::create(settings, *state->socket->base);
    ROLLBACK_C_TRY(report(made));
    state->server.emplace(std::move(*made));
    return give_handle(server, state);
  });
}

void ROLLBACK_CALL rollback_relay_server_destroy(rollback_relay_server* server) {
  delete server;
}

rollback_result ROLLBACK_CALL rollback_relay_server_poll(rollback_relay_server* server,
                                                         uint32_t max_attempts) {
  return with_state(server, [&](RelayServerState& state) {
    state.server->poll(max_attempts);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_relay_server_drain(rollback_relay_server* server) {
  return with_state(server, [](RelayServerState& state) {
    state.server->drain();
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_relay_server_get_stats(const rollback_relay_server* server,
                                                              rollback_relay_server_stats* stats) {
  return with_state(server, [&](const RelayServerState& state) {
    const RelayServerStats totals = state.server->stats();
    return write_struct({.struct_size = 0,
                         .padding = 0,
                         .rooms = totals.rooms,
                         .members = totals.members,
                         .rooms_created = totals.rooms_created,
                         .members_admitted = totals.members_admitted,
                         .members_moved = totals.members_moved,
                         .members_expired = totals.members_expired,
                         .members_removed = totals.members_removed,
                         .challenges = totals.challenges,
                         .refusals = totals.refusals,
                         .bad_tickets = totals.bad_tickets,
                         .forwarded = totals.forwarded,
                         .forwarded_bytes = totals.forwarded_bytes,
                         .malformed = totals.malformed,
                         .unproven = totals.unproven,
                         .no_recipient = totals.no_recipient,
                         .over_rate = totals.over_rate},
                        stats, "stats");
  });
}

rollback_result ROLLBACK_CALL rollback_relay_server_issue_ticket(const void* ticket_key,
                                                                 uint32_t ticket_key_size,
                                                                 uint64_t player,
                                                                 uint64_t expires_s, char* text,
                                                                 uint32_t capacity) {
  std::string_view key;
  ROLLBACK_C_TRY(read_ticket_key(ticket_key, ticket_key_size, key));
  return guard([&] {
    Result<std::string> ticket = RelayServer::issue_ticket(key, player, expires_s);
    ROLLBACK_C_TRY(report(ticket));
    return write_secret(std::move(*ticket), text, capacity);
  });
}
