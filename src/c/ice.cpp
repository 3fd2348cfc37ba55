#include <rollback/ice_socket.hpp>

#include "src/c/handles.hpp"
using namespace rollback;
using namespace rollback::c;
template <>
inline constexpr std::string_view rollback::c::kind_name<IceSocket> = "an ICE socket";

namespace {

rollback_ice_config default_ice_config() noexcept {
  const IceConfig defaults;
  rollback_ice_config plain{};
  plain.max_peers = narrow(defaults.max_peers);
  plain.gather_timeout_ns = defaults.gather_timeout.count();
  plain.connect_timeout_ns = defaults.connect_timeout.count();
  return plain;
}

rollback_result read_ice_servers(const rollback_ice_config& plain, IceConfig& config) {
  constexpr uint32_t max_turn_servers = 4;
  if (plain.stun_server.kind != ROLLBACK_ADDRESS_NONE) {
    ROLLBACK_C_TRY(read_address(&plain.stun_server, config.stun_server.emplace(), "stun_server"));
  }
  if (plain.turn_server_count > max_turn_servers) {
    return fail_argument("there are ", plain.turn_server_count, " turn_servers, and the limit is ",
                         max_turn_servers);
  }
  for (uint32_t index = 0; index < plain.turn_server_count; ++index) {
    ROLLBACK_C_NEED(plain.turn_servers);
    const rollback_turn_server& given = plain.turn_servers[index];
    TurnServer& server = config.turn_servers.emplace_back();
    ROLLBACK_C_TRY(read_address(&given.address, server.address, "a TURN server's address"));
    server.username = optional_text(given.username);
    server.password = optional_text(given.password);
  }
  return ok;
}

}  // namespace

rollback_result ROLLBACK_CALL rollback_ice_config_init(rollback_ice_config* config,
                                                       uint32_t struct_size) {
  return init_struct(default_ice_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL rollback_ice_create(const rollback_ice_config* config,
                                                  rollback_socket** socket) {
  return create(socket, [&] {
    rollback_ice_config plain = default_ice_config();
    ROLLBACK_C_TRY(read_struct(config, plain, "config"));
    const auto state = try_make_shared<SocketState>();
    ROLLBACK_C_NEED_MEMORY(state);
    state->clock = share(plain.clock);
    IceConfig settings{.local_id = plain.local_id,
                       .relay_only = plain.relay_only != 0,
                       .max_peers = plain.max_peers,
                       .gather_timeout = Duration(plain.gather_timeout_ns),
                       .connect_timeout = Duration(plain.connect_timeout_ns),
                       .clock = state->clock.get()};
    ROLLBACK_C_TRY(read_ice_servers(plain, settings));
    std::array<Address, 8> locals;
    ROLLBACK_C_TRY(read_addresses(plain.local_addresses, plain.local_address_count, locals,
                                  "local_addresses"));
    settings.local_addresses.assign(locals.data(), locals.data() + plain.local_address_count);
    return adopt_boxed(IceSocket::create(settings), state, socket);
  });
}

rollback_result ROLLBACK_CALL rollback_ice_add_peer(rollback_socket* socket, uint64_t id) {
  return with_boxed<IceSocket>(socket, [&](IceSocket& ice) { return report(ice.add_peer(id)); });
}

rollback_result ROLLBACK_CALL rollback_ice_remove_peer(rollback_socket* socket, uint64_t id) {
  return with_boxed<IceSocket>(socket, [&](IceSocket& ice) { return report(ice.remove_peer(id)); });
}

rollback_result ROLLBACK_CALL rollback_ice_get_local_description(const rollback_socket* socket,
                                                                 uint64_t id, char* text,
                                                                 uint32_t capacity) {
  static_assert(ROLLBACK_ICE_DESCRIPTION_SIZE > IceSocket::max_description_size);
  return with_boxed<IceSocket>(socket, [&](const IceSocket& ice) {
    const Result<std::string> description = ice.local_description(id);
    ROLLBACK_C_TRY(report(description));
    return write_text(*description, text, capacity);
  });
}

rollback_result ROLLBACK_CALL rollback_ice_set_remote_description(rollback_socket* socket,
                                                                  uint64_t id,
                                                                  const char* description) {
  return with_boxed<IceSocket>(socket, [&](IceSocket& ice) {
    ROLLBACK_C_NEED(description);
    return report(ice.set_remote_description(id, description));
  });
}

rollback_result ROLLBACK_CALL rollback_ice_fault_to_text(int32_t fault, char* text,
                                                         uint32_t capacity) {
  ROLLBACK_C_TRY(check_constant(fault, IceFault::socket_failed, "fault", "ROLLBACK_ICE_FAULT_"));
  return write_text(describe(static_cast<IceFault>(fault)), text, capacity);
}

rollback_result ROLLBACK_CALL rollback_ice_get_status(const rollback_socket* socket, uint64_t id,
                                                      rollback_ice_status* status) {
  return with_boxed<IceSocket>(socket, [&](const IceSocket& ice) {
    const Result<IceStatus> path = ice.status(id);
    ROLLBACK_C_TRY(report(path));
    return write_struct({.struct_size = 0,
                         .state = static_cast<int32_t>(path->state),
                         .relayed = path->relayed,
                         .failure = static_cast<int32_t>(path->failure),
                         .turn_fault = static_cast<int32_t>(path->turn_fault),
                         .stun_failed = path->stun_failed},
                        status, "status");
  });
}

rollback_result ROLLBACK_CALL rollback_ice_get_stats(const rollback_socket* socket,
                                                     rollback_ice_stats* stats) {
  return with_boxed<IceSocket>(socket, [&](const IceSocket& ice) {
    const IceStats totals = ice.stats();
    return write_struct({.struct_size = 0,
                         .padding = 0,
                         .sent = totals.sent,
                         .received = totals.received,
                         .send_errors = totals.send_errors,
                         .not_connected = totals.not_connected,
                         .oversize = totals.oversize,
                         .malformed = totals.malformed,
                         .unread = totals.unread},
                        stats, "stats");
  });
}
