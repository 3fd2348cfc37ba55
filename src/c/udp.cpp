// The calls that need asio, with stream.cpp. A build without it has no_udp.cpp instead.

#include <rollback/udp_socket.hpp>

#include "src/c/handles.hpp"
using namespace rollback;
using namespace rollback::c;
template <>
inline constexpr std::string_view rollback::c::kind_name<UdpSocket> = "a UDP socket";

rollback_result ROLLBACK_CALL rollback_address_resolve(const char* text,
                                                       rollback_address* address) {
  ROLLBACK_C_NEED(text);
  ROLLBACK_C_NEED(address);
  return guard([&] { return give_address(UdpSocket::resolve(text), *address); });
}

rollback_result ROLLBACK_CALL rollback_udp_bind(uint32_t port, rollback_socket** socket) {
  return create(socket, [&] {
    ROLLBACK_C_TRY(check_port(port));
    return adopt_boxed(UdpSocket::bind(static_cast<uint16_t>(port)), try_make_shared<SocketState>(),
                       socket);
  });
}

rollback_result ROLLBACK_CALL rollback_udp_bind_address(const rollback_address* local,
                                                        rollback_socket** socket) {
  return create(socket, [&] {
    Address address;
    ROLLBACK_C_TRY(read_address(local, address, "local"));
    return adopt_boxed(UdpSocket::bind(address), try_make_shared<SocketState>(), socket);
  });
}

rollback_result ROLLBACK_CALL rollback_udp_bind_server(const rollback_address* local,
                                                       uint32_t max_peers,
                                                       rollback_socket** socket) {
  return create(socket, [&] {
    Address address;
    ROLLBACK_C_TRY(read_address(local, address, "local"));
    return adopt_boxed(UdpSocket::bind_server(address, max_peers), try_make_shared<SocketState>(),
                       socket);
  });
}

rollback_result ROLLBACK_CALL rollback_udp_wait(rollback_socket* socket, int64_t timeout_ns) {
  return with_boxed<UdpSocket>(socket, [&](UdpSocket& udp) {
    udp.wait(Duration(timeout_ns));
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_udp_get_native_handle(rollback_socket* socket,
                                                             int64_t* handle) {
  return with_boxed<UdpSocket>(socket, [&](UdpSocket& udp) {
    ROLLBACK_C_NEED(handle);
    *handle = udp.native_handle();
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_udp_get_stats(const rollback_socket* socket,
                                                     rollback_udp_stats* stats) {
  return with_boxed<UdpSocket>(socket, [&](const UdpSocket& udp) {
    const UdpStats totals = udp.stats();
    return write_struct({.struct_size = 0,
                         .padding = 0,
                         .sent = totals.sent,
                         .received = totals.received,
                         .send_errors = totals.send_errors,
                         .receive_errors = totals.receive_errors,
                         .oversize = totals.oversize,
                         .bad_addresses = totals.bad_addresses},
                        stats, "stats");
  });
}
