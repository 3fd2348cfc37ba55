#include "src/c/handles.hpp"

using namespace rollback;
using namespace rollback::c;

namespace {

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

}  // namespace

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
