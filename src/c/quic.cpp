#include <rollback/quic_socket.hpp>

#include "src/c/handles.hpp"
using namespace rollback;
using namespace rollback::c;
template <>
inline constexpr std::string_view rollback::c::kind_name<QuicSocket> = "a QUIC socket";

namespace {

rollback_quic_config default_quic_config() noexcept {
  const QuicConfig defaults;
  rollback_quic_config plain{};
  plain.max_peers = narrow(defaults.max_peers);
  plain.max_handshakes = narrow(defaults.max_handshakes);
  plain.timeout_ns = defaults.timeout.count();
  return plain;
}

template <class Key>
rollback_result read_optional_key(const char* text, std::optional<Key>& key) noexcept {
  if (text != nullptr) {
    const Result<Key> parsed = Key::parse(text);
    ROLLBACK_C_TRY(report(parsed));
    key = *parsed;
  }
  return ok;
}

}  // namespace

rollback_result ROLLBACK_CALL rollback_quic_config_init(rollback_quic_config* config,
                                                        uint32_t struct_size) {
  return init_struct(default_quic_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL rollback_quic_create(const rollback_quic_config* config,
                                                   rollback_socket* inner,
                                                   rollback_socket** socket) {
  return create(socket, [&] {
    ROLLBACK_C_NEED(inner);
    rollback_quic_config plain = default_quic_config();
    ROLLBACK_C_TRY(read_struct(config, plain, "config"));
    std::optional<Identity> ours;
    ROLLBACK_C_TRY(read_optional_key(plain.identity, ours));
    const auto state = wrap(*inner);
    ROLLBACK_C_NEED_MEMORY(state);
    state->clock = share(plain.clock);
    const QuicConfig settings{.identity = ours ? &*ours : nullptr,
                              .certificate = optional_text(plain.certificate),
                              .private_key = optional_text(plain.private_key),
                              .authorities = optional_text(plain.authorities),
                              .clock = state->clock.get(),
                              .max_peers = plain.max_peers,
                              .max_handshakes = plain.max_handshakes,
                              .timeout = Duration(plain.timeout_ns)};
    return adopt_boxed(QuicSocket::create(settings, *state->inner->base), state, socket);
  });
}

rollback_result ROLLBACK_CALL rollback_quic_get_fingerprint(const rollback_socket* socket,
                                                            char* text, uint32_t capacity) {
  return with_boxed<QuicSocket>(socket, [&](const QuicSocket& quic) {
    return write_text(quic.fingerprint(), text, capacity);
  });
}

rollback_result ROLLBACK_CALL rollback_quic_add_peer(rollback_socket* socket, uint64_t id,
                                                     const rollback_quic_peer* peer) {
  return with_boxed<QuicSocket>(socket, [&](QuicSocket& quic) {
    rollback_quic_peer plain{};
    ROLLBACK_C_TRY(read_struct(peer, plain, "peer"));
    QuicPeer proof{.fingerprint = optional_text(plain.fingerprint),
                   .name = optional_text(plain.name)};
    ROLLBACK_C_TRY(read_optional_key(plain.key, proof.key));
    if (plain.address.kind != ROLLBACK_ADDRESS_NONE) {
      ROLLBACK_C_TRY(read_address(&plain.address, proof.address.emplace(), "the peer's address"));
    }
    return report(quic.add_peer(id, proof));
  });
}

rollback_result ROLLBACK_CALL rollback_quic_remove_peer(rollback_socket* socket, uint64_t id) {
  return with_boxed<QuicSocket>(socket,
                                [&](QuicSocket& quic) { return report(quic.remove_peer(id)); });
}

rollback_result ROLLBACK_CALL rollback_quic_is_established(const rollback_socket* socket,
                                                           uint64_t id, int32_t* established) {
  return with_boxed<QuicSocket>(socket, [&](const QuicSocket& quic) {
    ROLLBACK_C_NEED(established);
    *established = quic.is_established(id);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_quic_get_network_address(const rollback_socket* socket,
                                                                uint64_t id,
                                                                rollback_address* address) {
  return with_boxed<QuicSocket>(socket, [&](const QuicSocket& quic) {
    ROLLBACK_C_NEED(address);
    const std::optional<Address> known = quic.network_address(id);
    return known ? give_address(*known, *address) : nothing;
  });
}

rollback_result ROLLBACK_CALL rollback_quic_get_stats(const rollback_socket* socket,
                                                      rollback_quic_stats* stats) {
  return with_boxed<QuicSocket>(socket, [&](const QuicSocket& quic) {
    const QuicStats totals = quic.stats();
    return write_struct({.struct_size = 0,
                         .padding = 0,
                         .sent = totals.sent,
                         .received = totals.received,
                         .handshakes = totals.handshakes,
                         .address_changes = totals.address_changes,
                         .not_connected = totals.not_connected,
                         .oversize = totals.oversize,
                         .congested = totals.congested,
                         .unread = totals.unread,
                         .stray = totals.stray,
                         .challenges = totals.challenges,
                         .busy = totals.busy,
                         .refused = totals.refused},
                        stats, "stats");
  });
}
