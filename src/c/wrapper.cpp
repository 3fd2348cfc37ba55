#include <rollback/socket_check.hpp>
#include <rollback/stream_decoder.hpp>

#include "src/c/handles.hpp"
using namespace rollback;
using namespace rollback::c;
struct rollback_decoder : detail::Allocated {  // NOLINT(readability-identifier-naming): C names it.
  StreamDecoder decoder;
};

template <>
inline constexpr std::string_view rollback::c::kind_name<SocketProbe> = "a probe";

namespace {

class CallbackSink final : public DatagramSink {
public:
  CallbackSink(rollback_deliver_fn callback, void* user) noexcept
      : callback_(callback), user_(user) {}

  void deliver(const Address& from, Bytes datagram) noexcept override { pass(from, datagram, 0); }
  void deliver_bulk(const Address& from, Bytes bulk) noexcept override { pass(from, bulk, 1); }

private:
  void pass(const Address& from, Bytes bytes, int32_t bulk) const noexcept {
    const rollback_address plain = to_c(from);
    callback_(user_, &plain, bytes.data(), narrow(bytes.size()), bulk);
  }

  rollback_deliver_fn callback_;
  void* user_;
};

template <class Body>
rollback_result with_address(const rollback_socket* socket, const rollback_address* peer,
                             std::string_view name, const Body& body) noexcept {
  return with_state(socket, [&](SocketState& state) {
    Address address;
    ROLLBACK_C_TRY(read_address(peer, address, name));
    return body(*state.base, address);
  });
}

rollback_socket_check_config default_socket_check_config() {
  const SocketCheckConfig defaults;
  rollback_socket_check_config plain{};
  plain.max_waits = defaults.max_waits;
  plain.slow_call_ns = defaults.slow_call.count();
  plain.flood = narrow(defaults.flood);
  return plain;
}

}  // namespace

rollback_result ROLLBACK_CALL rollback_socket_send_to(rollback_socket* socket,
                                                      const rollback_address* to,
                                                      const void* datagram, uint32_t size) {
  return with_address(socket, to, "to", [&](NonBlockingSocket& base, const Address& address) {
    Bytes bytes;
    ROLLBACK_C_TRY(read_bytes(datagram, size, bytes, "datagram"));
    base.send_to(address, bytes);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_socket_send_bulk(rollback_socket* socket,
                                                        const rollback_address* to,
                                                        const void* bulk, uint32_t size) {
  return with_address(socket, to, "to", [&](NonBlockingSocket& base, const Address& address) {
    Bytes bytes;
    ROLLBACK_C_TRY(read_bytes(bulk, size, bytes, "bulk"));
    base.send_bulk(address, bytes);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_socket_receive(rollback_socket* socket,
                                                      uint32_t max_attempts,
                                                      rollback_deliver_fn deliver, void* user) {
  return with_state(socket, [&](SocketState& state) {
    ROLLBACK_C_NEED(deliver);
    CallbackSink sink(deliver, user);
    state.base->receive(max_attempts, sink);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_socket_flush(rollback_socket* socket) {
  return with_state(socket, [](SocketState& state) {
    state.base->flush();
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_socket_reject(rollback_socket* socket,
                                                     const rollback_address* from) {
  return with_address(socket, from, "from", [](NonBlockingSocket& base, const Address& address) {
    base.reject(address);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_socket_get_max_datagram_size(const rollback_socket* socket,
                                                                    const rollback_address* to,
                                                                    uint32_t* size) {
  return with_address(socket, to, "to", [&](const NonBlockingSocket& base, const Address& address) {
    ROLLBACK_C_NEED(size);
    *size = saturate(base.max_datagram_size(address));
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_socket_get_max_bulk_size(const rollback_socket* socket,
                                                                const rollback_address* to,
                                                                uint32_t* size) {
  return with_address(socket, to, "to", [&](const NonBlockingSocket& base, const Address& address) {
    ROLLBACK_C_NEED(size);
    *size = saturate(base.max_bulk_size(address));
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_socket_is_own_address(const rollback_socket* socket,
                                                             const rollback_address* address,
                                                             int32_t* own) {
  return with_address(socket, address, "address",
                      [&](const NonBlockingSocket& base, const Address& place) {
                        ROLLBACK_C_NEED(own);
                        *own = base.is_own_address(place);
                        return ok;
                      });
}

rollback_result ROLLBACK_CALL rollback_socket_may_watch(const rollback_socket* socket,
                                                        const rollback_address* address,
                                                        int32_t* may) {
  return with_address(socket, address, "address",
                      [&](const NonBlockingSocket& base, const Address& place) {
                        ROLLBACK_C_NEED(may);
                        *may = base.may_watch(place);
                        return ok;
                      });
}

rollback_result ROLLBACK_CALL rollback_probe_create(rollback_socket* inner,
                                                    rollback_socket** socket) {
  return create(socket, [&] {
    ROLLBACK_C_NEED(inner);
    return adopt_boxed<SocketProbe>(SocketProbe(*inner->state->base), wrap(*inner), socket);
  });
}

rollback_result ROLLBACK_CALL
rollback_socket_check_config_init(rollback_socket_check_config* config, uint32_t struct_size) {
  return guard([&] { return init_struct(default_socket_check_config(), config, struct_size); });
}

rollback_result ROLLBACK_CALL rollback_socket_check(rollback_socket* a, rollback_socket* b,
                                                    const rollback_address* address_of_b,
                                                    const rollback_socket_check_config* config) {
  ROLLBACK_C_NEED(b);
  const std::shared_ptr<SocketState> second = b->state;
  return with_address(a, address_of_b, "address_of_b",
                      [&](NonBlockingSocket& first, const Address& address) {
                        rollback_socket_check_config plain = default_socket_check_config();
                        ROLLBACK_C_TRY(read_optional_struct(config, plain, "config"));
                        SocketCheckConfig settings{.max_waits = plain.max_waits,
                                                   .slow_call = Duration(plain.slow_call_ns),
                                                   .flood = plain.flood};
                        if (plain.wait != nullptr) {
                          settings.wait = [&] { plain.wait(plain.user); };
                        }
                        if (plain.on_rule != nullptr) {
                          settings.on_rule = [&](std::string_view rule) {
                            plain.on_rule(plain.user, std::string(rule).c_str());
                          };
                        }
                        const auto check = [&] {
                          return report(check_socket(first, *second->base, address, settings));
                        };
                        return plain.probe == nullptr
                                   ? check()
                                   : with_boxed<SocketProbe>(plain.probe, [&](SocketProbe& probe) {
                                       settings.probe = &probe;
                                       return check();
                                     });
                      });
}

rollback_result ROLLBACK_CALL rollback_decoder_create(uint32_t max_datagram_size,
                                                      rollback_decoder** decoder) {
  return create(decoder, [&] {
    Result<StreamDecoder> made = StreamDecoder::create(max_datagram_size);
    ROLLBACK_C_TRY(report(made));
    return give_handle(decoder, std::move(*made));
  });
}

void ROLLBACK_CALL rollback_decoder_destroy(rollback_decoder* decoder) {
  delete decoder;
}

rollback_result ROLLBACK_CALL rollback_decoder_next(rollback_decoder* decoder, const void* received,
                                                    uint32_t size, uint32_t* used,
                                                    const void** datagram,
                                                    uint32_t* datagram_size) {
  ROLLBACK_C_NEED(decoder);
  ROLLBACK_C_NEED(used);
  ROLLBACK_C_NEED(datagram);
  ROLLBACK_C_NEED(datagram_size);
  Bytes rest;
  ROLLBACK_C_TRY(read_bytes(received, size, rest, "received"));
  const Result<std::optional<Bytes>> next = decoder->decoder.next(rest);
  *used = size - narrow(rest.size());
  ROLLBACK_C_TRY(report(next));
  const Bytes whole = next->value_or(Bytes());
  *datagram = whole.data();
  *datagram_size = narrow(whole.size());
  return next->has_value() ? ok : nothing;
}

rollback_result ROLLBACK_CALL rollback_decoder_finish(rollback_decoder* decoder) {
  ROLLBACK_C_NEED(decoder);
  return report(decoder->decoder.finish());
}
