// The calls of udp.cpp in a build without asio. They exist so that one binding loads every build.

#include "src/c/boundary.hpp"

using namespace rollback;
using namespace rollback::c;

namespace {

rollback_result fail_without_udp() noexcept {
  return fail(ROLLBACK_ERROR_SYSTEM_ERROR,
              "this build of rollback has no UDP, because it was made without asio; give "
              "rollback_socket_create a transport of your own");
}

}  // namespace

rollback_result ROLLBACK_CALL rollback_address_resolve(const char* text,
                                                       rollback_address* address) {
  ROLLBACK_C_NEED(text);
  ROLLBACK_C_NEED(address);
  const Result<Address> parsed = Address::parse(text);
  if (!parsed) {
    return fail(Error(ErrorCode::invalid_address,
                      "this build of rollback cannot look up names, because it was made without "
                      "asio, and ",
                      parsed.error().message()));
  }
  return give_address(parsed, *address);
}

rollback_result ROLLBACK_CALL rollback_udp_bind(uint32_t /*port*/, rollback_socket** socket) {
  return create(socket, fail_without_udp);
}

rollback_result ROLLBACK_CALL rollback_udp_bind_address(const rollback_address* /*local*/,
                                                        rollback_socket** socket) {
  return create(socket, fail_without_udp);
}

rollback_result ROLLBACK_CALL rollback_udp_bind_server(const rollback_address* /*local*/,
                                                       uint32_t /*max_peers*/,
                                                       rollback_socket** socket) {
  return create(socket, fail_without_udp);
}

rollback_result ROLLBACK_CALL rollback_udp_wait(rollback_socket* /*socket*/,
                                                int64_t /*timeout_ns*/) {
  return fail_without_udp();
}

rollback_result ROLLBACK_CALL rollback_udp_get_native_handle(rollback_socket* /*socket*/,
                                                             int64_t* /*handle*/) {
  return fail_without_udp();
}

rollback_result ROLLBACK_CALL rollback_udp_get_stats(const rollback_socket* /*socket*/,
                                                     rollback_udp_stats* /*stats*/) {
  return fail_without_udp();
}
