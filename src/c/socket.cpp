#include "src/c/handles.hpp"

using namespace rollback;
using namespace rollback::c;

void ROLLBACK_CALL rollback_socket_destroy(rollback_socket* socket) {
  delete socket;
}

rollback_result ROLLBACK_CALL rollback_socket_poll(rollback_socket* socket) {
  return with_state(socket, [](SocketState& state) {
    if (auto* envelope = std::get_if<EnvelopeSocket>(&state.object)) {
      envelope->poll();
    } else if (auto* channel = std::get_if<ChannelSocket>(&state.object)) {
      channel->poll();
    } else if (auto* relay = std::get_if<RelaySocket>(&state.object)) {
      relay->poll();
    } else if (auto* room = std::get_if<Room>(&state.object)) {
      room->poll();
    } else if (auto* custom = std::get_if<CallbackSocket>(&state.object)) {
      custom->poll();
    } else if (auto* box = std::get_if<BoxedSocket>(&state.object);
               box != nullptr && box->poll != nullptr) {
      box->poll(*box->socket);
    }
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_socket_get_status(const rollback_socket* socket) {
  ROLLBACK_C_NEED(socket);
  const auto* relay = std::get_if<RelaySocket>(&socket->state->object);
  const auto* room = std::get_if<Room>(&socket->state->object);
  if (relay == nullptr && room == nullptr) {
    return fail_argument("socket is not a relay socket or a room");
  }
  const Result<RoomState> is_in = relay != nullptr ? relay->status() : room->status();
  ROLLBACK_C_TRY(report(is_in));
  return *is_in == RoomState::entered ? ok : nothing;
}

rollback_result ROLLBACK_CALL rollback_socket_get_send_status(const rollback_socket* socket,
                                                              const rollback_address* to) {
  return with_state(socket, [&](const SocketState& state) {
    Address address;
    ROLLBACK_C_TRY(read_address(to, address, "to"));
    return report(state.base->send_status(address));
  });
}

rollback_result ROLLBACK_CALL rollback_socket_get_transport_stats(const rollback_socket* socket,
                                                                  const rollback_address* to,
                                                                  rollback_transport_stats* stats) {
  return with_state(socket, [&](const SocketState& state) {
    Address address;
    ROLLBACK_C_TRY(read_address(to, address, "to"));
    const TransportStats known = state.base->transport_stats(address);
    return write_struct(
        {.struct_size = 0,
         .padding = 0,
         .round_trip_ns = known.round_trip.value_or(Duration(-1)).count(),
         .loss = known.loss.value_or(-1),
         .queued_bytes = known.queued_bytes ? static_cast<int64_t>(*known.queued_bytes) : -1},
        stats, "stats");
  });
}

rollback_result ROLLBACK_CALL rollback_socket_get_local_address(const rollback_socket* socket,
                                                                rollback_address* address) {
  ROLLBACK_C_NEED(socket);
  ROLLBACK_C_NEED(address);
  const SocketState& state = *socket->state;
  if (const auto* box = std::get_if<BoxedSocket>(&state.object);
      box != nullptr && box->local_address != nullptr) {
    *address = to_c(box->local_address(*box->socket));
  } else if (const auto* relay = std::get_if<RelaySocket>(&state.object)) {
    *address = to_c(relay->local_address());
  } else if (const auto* room = std::get_if<Room>(&state.object)) {
    *address = to_c(room->local_address());
  } else {
    return fail_argument(
        "socket is not a UDP socket, a relay socket or a room, nor a kind that listens");
  }
  return address->kind != ROLLBACK_ADDRESS_NONE ? ok : nothing;
}

rollback_result ROLLBACK_CALL rollback_socket_create(const rollback_transport* transport,
                                                     rollback_socket** socket) {
  return create(socket, [&] {
    rollback_transport plain{};
    ROLLBACK_C_TRY(read_struct(transport, plain, "transport"));
    if (plain.send_to == nullptr || (plain.receive == nullptr && plain.receive_batch == nullptr)) {
      return fail_argument(
          "transport needs both send_to and receive, or receive_batch in its place");
    }
    if (plain.max_datagram_size > CallbackSocket::capacity) {
      return fail_argument("the transport's max_datagram_size is ", plain.max_datagram_size,
                           ", and the limit is ", CallbackSocket::capacity);
    }
    // The socket comes last: once it exists, a failure would call `release`.
    std::unique_ptr<rollback_socket> handle(new (std::nothrow) rollback_socket);
    ROLLBACK_C_NEED_MEMORY(handle);
    handle->state = try_make_shared<SocketState>();
    ROLLBACK_C_NEED_MEMORY(handle->state);
    const std::span<std::byte> buffer =
        handle->state->arena.take<std::byte>(CallbackSocket::capacity);
    ROLLBACK_C_NEED_MEMORY(buffer.data());
    auto& custom = handle->state->object.emplace<CallbackSocket>(plain, buffer);
    handle->state->base = &custom;
    if (plain.open_path != nullptr && plain.close_path != nullptr && plain.next_signal != nullptr &&
        plain.take_signal != nullptr) {
      handle->state->paths = &custom;
    }
    *socket = handle.release();
    return ok;
  });
}
