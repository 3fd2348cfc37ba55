#include <rollback/stream_socket.hpp>

#include "src/c/handles.hpp"
using namespace rollback;
using namespace rollback::c;
template <>
inline constexpr std::string_view rollback::c::kind_name<StreamSocket> = "a stream socket";

namespace {

rollback_stream_config default_stream_config() noexcept {
  const StreamConfig defaults;
  return {.struct_size = 0,
          .max_connections = narrow(defaults.max_connections),
          .send_queue_size = narrow(defaults.send_queue_size),
          .padding = 0,
          .connect_timeout_ns = defaults.connect_timeout.count(),
          .reconnect_delay_ns = defaults.reconnect_delay.count(),
          .idle_after_ns = defaults.idle_after.count(),
          .clock = nullptr};
}

template <class Make>
rollback_result open_stream(const rollback_stream_config* config, rollback_socket** socket,
                            const Make& make) {
  rollback_stream_config plain = default_stream_config();
  ROLLBACK_C_TRY(read_optional_struct(config, plain, "config"));
  const auto state = try_make_shared<SocketState>();
  ROLLBACK_C_NEED_MEMORY(state);
  state->clock = share(plain.clock);
  const StreamConfig settings{.clock = state->clock.get(),
                              .max_connections = plain.max_connections,
                              .send_queue_size = plain.send_queue_size,
                              .connect_timeout = Duration(plain.connect_timeout_ns),
                              .reconnect_delay = Duration(plain.reconnect_delay_ns),
                              .idle_after = Duration(plain.idle_after_ns)};
  return adopt_boxed(make(settings), state, socket);
}

template <class Body>
rollback_result with_connection(const rollback_socket* socket, const rollback_address* remote,
                                const Body& body) noexcept {
  return with_boxed<StreamSocket>(socket, [&](StreamSocket& stream) {
    Address address;
    ROLLBACK_C_TRY(read_address(remote, address, "remote"));
    return body(stream, address);
  });
}

}  // namespace

rollback_result ROLLBACK_CALL rollback_stream_config_init(rollback_stream_config* config,
                                                          uint32_t struct_size) {
  return init_struct(default_stream_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL rollback_stream_create(const rollback_stream_config* config,
                                                     rollback_socket** socket) {
  return create(socket, [&] { return open_stream(config, socket, StreamSocket::create); });
}

rollback_result ROLLBACK_CALL rollback_stream_listen(const rollback_stream_config* config,
                                                     uint32_t port, rollback_socket** socket) {
  return create(socket, [&] {
    ROLLBACK_C_TRY(check_port(port));
    return open_stream(config, socket, [&](const StreamConfig& settings) {
      return StreamSocket::listen(static_cast<uint16_t>(port), settings);
    });
  });
}

rollback_result ROLLBACK_CALL rollback_stream_listen_address(const rollback_stream_config* config,
                                                             const rollback_address* local,
                                                             rollback_socket** socket) {
  return create(socket, [&] {
    Address address;
    ROLLBACK_C_TRY(read_address(local, address, "local"));
    return open_stream(config, socket, [&](const StreamConfig& settings) {
      return StreamSocket::listen(address, settings);
    });
  });
}

rollback_result ROLLBACK_CALL rollback_stream_connect(rollback_socket* socket,
                                                      const rollback_address* remote) {
  return with_connection(socket, remote, [](StreamSocket& stream, const Address& address) {
    return report(stream.connect(address));
  });
}

rollback_result ROLLBACK_CALL rollback_stream_close(rollback_socket* socket,
                                                    const rollback_address* remote) {
  return with_connection(socket, remote, [](StreamSocket& stream, const Address& address) {
    stream.close(address);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_stream_next_accepted(rollback_socket* socket,
                                                            rollback_address* address) {
  return with_boxed<StreamSocket>(socket, [&](StreamSocket& stream) {
    ROLLBACK_C_NEED(address);
    const std::optional<Address> next = stream.next_accepted();
    return next ? give_address(*next, *address) : nothing;
  });
}

rollback_result ROLLBACK_CALL rollback_stream_close_reason_to_text(int32_t reason, char* text,
                                                                   uint32_t capacity) {
  ROLLBACK_C_TRY(check_constant(reason, StreamCloseReason::rejected, "reason", "ROLLBACK_CLOSE_"));
  return write_text(describe(static_cast<StreamCloseReason>(reason)), text, capacity);
}

rollback_result ROLLBACK_CALL rollback_stream_get_status(const rollback_socket* socket,
                                                         const rollback_address* remote,
                                                         rollback_stream_status* status) {
  return with_connection(socket, remote, [&](const StreamSocket& stream, const Address& address) {
    const StreamStatus now = stream.status(address);
    return write_struct({.struct_size = 0,
                         .state = static_cast<int32_t>(now.state),
                         .last_close = static_cast<int32_t>(now.last_close),
                         .queued = narrow(now.queued)},
                        status, "status");
  });
}

rollback_result ROLLBACK_CALL rollback_stream_get_stats(const rollback_socket* socket,
                                                        rollback_stream_stats* stats) {
  return with_boxed<StreamSocket>(socket, [&](const StreamSocket& stream) {
    const StreamStats totals = stream.stats();
    return write_struct({.struct_size = 0,
                         .padding = 0,
                         .sent = totals.sent,
                         .received = totals.received,
                         .queue_full = totals.queue_full,
                         .not_connected = totals.not_connected,
                         .bad_sizes = totals.bad_sizes,
                         .opened = totals.opened,
                         .refused = totals.refused,
                         .evicted = totals.evicted,
                         .bad_frames = totals.bad_frames,
                         .rejected = totals.rejected},
                        stats, "stats");
  });
}
