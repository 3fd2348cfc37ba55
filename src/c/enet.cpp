#include <rollback/enet_socket.hpp>

#include "src/c/handles.hpp"
using namespace rollback;
using namespace rollback::c;
template <>
inline constexpr std::string_view rollback::c::kind_name<EnetSocket> = "an ENet socket";

namespace {

rollback_enet_config default_enet_config() noexcept {
  const EnetConfig defaults;
  return {.struct_size = 0,
          .channel = defaults.channel,
          .max_queued = narrow(defaults.max_queued),
          .keep_throttle = defaults.keep_throttle};
}

}  // namespace

rollback_result ROLLBACK_CALL rollback_enet_config_init(rollback_enet_config* config,
                                                        uint32_t struct_size) {
  return init_struct(default_enet_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL rollback_enet_create(const rollback_enet_config* config, void* host,
                                                   rollback_socket** socket) {
  return create(socket, [&] {
    ROLLBACK_C_NEED(host);
    rollback_enet_config plain = default_enet_config();
    ROLLBACK_C_TRY(read_optional_struct(config, plain, "config"));
    const EnetConfig settings{.channel = plain.channel,
                              .max_queued = plain.max_queued,
                              .keep_throttle = plain.keep_throttle != 0};
    return adopt_boxed(EnetSocket::create(static_cast<_ENetHost*>(host), settings),
                       try_make_shared<SocketState>(), socket);
  });
}

rollback_result ROLLBACK_CALL rollback_enet_take(rollback_socket* socket, const void* event) {
  return with_boxed<EnetSocket>(socket, [&](EnetSocket& enet) {
    ROLLBACK_C_NEED(event);
    return enet.take(*static_cast<const _ENetEvent*>(event)) ? ok : nothing;
  });
}

rollback_result ROLLBACK_CALL rollback_enet_get_address(rollback_socket* socket, void* peer,
                                                        rollback_address* address) {
  return with_boxed<EnetSocket>(socket, [&](EnetSocket& enet) {
    ROLLBACK_C_NEED(peer);
    ROLLBACK_C_NEED(address);
    return give_address(enet.address_of(static_cast<_ENetPeer*>(peer)), *address);
  });
}

rollback_result ROLLBACK_CALL rollback_enet_get_peer(const rollback_socket* socket,
                                                     const rollback_address* address, void** peer) {
  return with_boxed<EnetSocket>(socket, [&](const EnetSocket& enet) {
    ROLLBACK_C_NEED(peer);
    Address place;
    ROLLBACK_C_TRY(read_address(address, place, "address"));
    *peer = enet.peer_at(place);
    return *peer != nullptr ? ok : nothing;
  });
}

rollback_result ROLLBACK_CALL rollback_enet_get_stats(const rollback_socket* socket,
                                                      rollback_enet_stats* stats) {
  return with_boxed<EnetSocket>(socket, [&](const EnetSocket& enet) {
    const EnetStats totals = enet.stats();
    return write_struct({.struct_size = 0,
                         .padding = 0,
                         .sent = totals.sent,
                         .received = totals.received,
                         .not_connected = totals.not_connected,
                         .oversize = totals.oversize,
                         .send_errors = totals.send_errors,
                         .unread = totals.unread},
                        stats, "stats");
  });
}
