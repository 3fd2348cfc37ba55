#include <rollback/gns_socket.hpp>

#include "src/c/handles.hpp"
using namespace rollback;
using namespace rollback::c;
template <>
inline constexpr std::string_view rollback::c::kind_name<GnsSocket> = "a GNS socket";

namespace {

rollback_gns_config default_gns_config() noexcept {
  const GnsConfig defaults;
  return {.struct_size = 0,
          .max_connections = narrow(defaults.max_connections),
          .lane = defaults.lane,
          .send_queue_size = narrow(defaults.send_queue_size),
          .max_queued = narrow(defaults.max_queued),
          .virtual_port = defaults.virtual_port,
          .reconnect_delay_ns = defaults.reconnect_delay.count(),
          .run_callbacks = defaults.run_callbacks,
          .padding = 0,
          .clock = nullptr};
}

template <class Body>
rollback_result with_gns_address(const rollback_socket* socket, const rollback_address* plain,
                                 std::string_view name, const Body& body) noexcept {
  Address address;
  ROLLBACK_C_TRY(read_address(plain, address, name));
  return with_boxed<GnsSocket>(socket, [&](GnsSocket& gns) { return body(gns, address); });
}

}  // namespace

rollback_result ROLLBACK_CALL rollback_gns_config_init(rollback_gns_config* config,
                                                       uint32_t struct_size) {
  return init_struct(default_gns_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL rollback_gns_create(const rollback_gns_config* config, void* sockets,
                                                  rollback_socket** socket) {
  return create(socket, [&] {
    ROLLBACK_C_NEED(sockets);
    rollback_gns_config plain = default_gns_config();
    ROLLBACK_C_TRY(read_optional_struct(config, plain, "config"));
    const auto state = try_make_shared<SocketState>();
    ROLLBACK_C_NEED_MEMORY(state);
    state->clock = share(plain.clock);
    const GnsConfig settings{.clock = state->clock.get(),
                             .max_connections = plain.max_connections,
                             .lane = plain.lane,
                             .send_queue_size = plain.send_queue_size,
                             .max_queued = plain.max_queued,
                             .reconnect_delay = Duration(plain.reconnect_delay_ns),
                             .virtual_port = plain.virtual_port,
                             .run_callbacks = plain.run_callbacks != 0};
    return adopt_boxed(GnsSocket::create(static_cast<ISteamNetworkingSockets*>(sockets), settings),
                       state, socket);
  });
}

rollback_result ROLLBACK_CALL rollback_gns_listen(rollback_socket* socket, uint32_t port) {
  ROLLBACK_C_TRY(check_port(port));
  return with_boxed<GnsSocket>(
      socket, [&](GnsSocket& gns) { return report(gns.listen(static_cast<uint16_t>(port))); });
}

rollback_result ROLLBACK_CALL rollback_gns_listen_address(rollback_socket* socket,
                                                          const rollback_address* local) {
  return with_gns_address(socket, local, "local", [](GnsSocket& gns, const Address& address) {
    return report(gns.listen(address));
  });
}

rollback_result ROLLBACK_CALL rollback_gns_listen_p2p(rollback_socket* socket) {
  return with_boxed<GnsSocket>(socket, [](GnsSocket& gns) { return report(gns.listen_p2p()); });
}

rollback_result ROLLBACK_CALL rollback_gns_connect(rollback_socket* socket,
                                                   const rollback_address* remote) {
  return with_gns_address(socket, remote, "remote", [](GnsSocket& gns, const Address& address) {
    return report(gns.connect(address));
  });
}

rollback_result ROLLBACK_CALL rollback_gns_next_accepted(rollback_socket* socket,
                                                         rollback_address* address) {
  return with_boxed<GnsSocket>(socket, [&](GnsSocket& gns) {
    ROLLBACK_C_NEED(address);
    const std::optional<Address> next = gns.next_accepted();
    return next ? give_address(*next, *address) : nothing;
  });
}

rollback_result ROLLBACK_CALL rollback_gns_share(rollback_socket* socket, uint32_t connection,
                                                 const rollback_address* address) {
  return with_gns_address(socket, address, "address", [&](GnsSocket& gns, const Address& place) {
    return report(gns.share(connection, place));
  });
}

rollback_result ROLLBACK_CALL rollback_gns_take(rollback_socket* socket, void* message) {
  return with_boxed<GnsSocket>(socket, [&](GnsSocket& gns) {
    ROLLBACK_C_NEED(message);
    return gns.take(static_cast<SteamNetworkingMessage_t*>(message)) ? ok : nothing;
  });
}

rollback_result ROLLBACK_CALL rollback_gns_close(rollback_socket* socket,
                                                 const rollback_address* remote) {
  return with_gns_address(socket, remote, "remote", [](GnsSocket& gns, const Address& address) {
    gns.close(address);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_gns_get_status(const rollback_socket* socket,
                                                      const rollback_address* remote,
                                                      rollback_gns_status* status) {
  return with_gns_address(socket, remote, "remote",
                          [&](const GnsSocket& gns, const Address& address) {
                            const GnsStatus now = gns.status(address);
                            return write_struct({.struct_size = 0,
                                                 .state = static_cast<int32_t>(now.state),
                                                 .end_reason = now.end_reason,
                                                 .authenticated = now.authenticated},
                                                status, "status");
                          });
}

rollback_result ROLLBACK_CALL rollback_gns_get_stats(const rollback_socket* socket,
                                                     rollback_gns_stats* stats) {
  return with_boxed<GnsSocket>(socket, [&](const GnsSocket& gns) {
    const GnsStats totals = gns.stats();
    return write_struct({.struct_size = 0,
                         .padding = 0,
                         .sent = totals.sent,
                         .received = totals.received,
                         .queue_full = totals.queue_full,
                         .not_connected = totals.not_connected,
                         .bad_sizes = totals.bad_sizes,
                         .unread = totals.unread,
                         .opened = totals.opened,
                         .refused = totals.refused,
                         .evicted = totals.evicted},
                        stats, "stats");
  });
}
