#include "src/c/handles.hpp"

using namespace rollback;
using namespace rollback::c;

namespace {

template <class Key>
rollback_result give_secret(const Result<Key>& key, char* text, uint32_t capacity) noexcept {
  ROLLBACK_C_TRY(report(key));
  return guard([&] { return write_secret(key->export_secret(), text, capacity); });
}

rollback_envelope_config default_envelope_config() noexcept {
  const EnvelopeConfig defaults;
  return {.struct_size = 0,
          .max_peers = narrow(defaults.max_peers),
          .max_datagram_size = narrow(defaults.max_datagram_size),
          .rekey_after = defaults.rekey_after,
          .local_id = defaults.local_id,
          .match_id = defaults.match_id,
          .clock = nullptr};
}

}  // namespace

rollback_result ROLLBACK_CALL rollback_identity_generate(char* text, uint32_t capacity) {
  return give_secret(Identity::generate(), text, capacity);
}

rollback_result ROLLBACK_CALL rollback_identity_get_public_key(const char* identity, char* text,
                                                               uint32_t capacity) {
  ROLLBACK_C_NEED(identity);
  const Result<Identity> ours = Identity::parse(identity);
  ROLLBACK_C_TRY(report(ours));
  return guard([&] { return write_text(ours->public_key().to_string(), text, capacity); });
}

rollback_result ROLLBACK_CALL rollback_public_key_from_bytes(const void* bytes, uint32_t size,
                                                             char* text, uint32_t capacity) {
  Bytes contents;
  ROLLBACK_C_TRY(read_bytes(bytes, size, contents, "bytes"));
  const Result<PublicKey> key = PublicKey::from_bytes(contents);
  ROLLBACK_C_TRY(report(key));
  return guard([&] { return write_text(key->to_string(), text, capacity); });
}

rollback_result ROLLBACK_CALL rollback_public_key_to_bytes(const char* public_key, void* bytes,
                                                           uint32_t size) {
  ROLLBACK_C_NEED(public_key);
  ROLLBACK_C_NEED(bytes);
  if (size != PublicKey::size) {
    return fail_argument("size is ", size, ", and a public key has ", PublicKey::size, " bytes");
  }
  const Result<PublicKey> key = PublicKey::parse(public_key);
  ROLLBACK_C_TRY(report(key));
  std::memcpy(bytes, key->bytes().data(), size);
  return ok;
}

rollback_result ROLLBACK_CALL rollback_pair_key_generate(char* text, uint32_t capacity) {
  return give_secret(PairKey::generate(), text, capacity);
}

rollback_result ROLLBACK_CALL rollback_pair_key_from_bytes(const void* bytes, uint32_t size,
                                                           char* text, uint32_t capacity) {
  Bytes random;
  ROLLBACK_C_TRY(read_bytes(bytes, size, random, "bytes"));
  return give_secret(PairKey::from_bytes(random), text, capacity);
}

rollback_result ROLLBACK_CALL rollback_pair_key_derive(const char* identity, const char* public_key,
                                                       char* text, uint32_t capacity) {
  ROLLBACK_C_NEED(identity);
  ROLLBACK_C_NEED(public_key);
  const Result<Identity> ours = Identity::parse(identity);
  ROLLBACK_C_TRY(report(ours));
  const Result<PublicKey> theirs = PublicKey::parse(public_key);
  ROLLBACK_C_TRY(report(theirs));
  return give_secret(ours->pair_key(*theirs), text, capacity);
}

rollback_result ROLLBACK_CALL rollback_envelope_config_init(rollback_envelope_config* config,
                                                            uint32_t struct_size) {
  return init_struct(default_envelope_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL rollback_envelope_create(const rollback_envelope_config* config,
                                                       rollback_socket* inner,
                                                       rollback_socket** socket) {
  return create(socket, [&] {
    ROLLBACK_C_NEED(inner);
    rollback_envelope_config plain = default_envelope_config();
    ROLLBACK_C_TRY(read_struct(config, plain, "config"));
    const auto state = wrap(*inner);
    ROLLBACK_C_NEED_MEMORY(state);
    state->clock = share(plain.clock);
    const EnvelopeConfig settings{.local_id = plain.local_id,
                                  .match_id = plain.match_id,
                                  .clock = state->clock.get(),
                                  .max_peers = plain.max_peers,
                                  .max_datagram_size = plain.max_datagram_size,
                                  .rekey_after = plain.rekey_after};
    return adopt(EnvelopeSocket::create(settings, *state->inner->base), state, socket);
  });
}

rollback_result ROLLBACK_CALL rollback_envelope_add_peer(rollback_socket* socket, uint64_t id,
                                                         const char* pair_key,
                                                         const rollback_address* address) {
  return with<EnvelopeSocket>(socket, [&](EnvelopeSocket& envelope) {
    ROLLBACK_C_NEED(pair_key);
    const Result<PairKey> key = PairKey::parse(pair_key);
    ROLLBACK_C_TRY(report(key));
    std::optional<Address> known;
    if (address != nullptr) {
      ROLLBACK_C_TRY(read_address(address, known.emplace(), "address"));
    }
    return report(envelope.add_peer(id, *key, known));
  });
}

rollback_result ROLLBACK_CALL rollback_envelope_remove_peer(rollback_socket* socket, uint64_t id) {
  return with<EnvelopeSocket>(
      socket, [&](EnvelopeSocket& envelope) { return report(envelope.remove_peer(id)); });
}

rollback_result ROLLBACK_CALL rollback_envelope_get_network_address(const rollback_socket* socket,
                                                                    uint64_t id,
                                                                    rollback_address* address) {
  return with<EnvelopeSocket>(socket, [&](const EnvelopeSocket& envelope) {
    ROLLBACK_C_NEED(address);
    const std::optional<Address> known = envelope.network_address(id);
    if (!known || !envelope.is_established(id)) {
      return nothing;
    }
    *address = to_c(*known);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_envelope_get_stats(const rollback_socket* socket,
                                                          rollback_envelope_stats* stats) {
  return with<EnvelopeSocket>(socket, [&](const EnvelopeSocket& envelope) {
    const EnvelopeStats totals = envelope.stats();
    return write_struct({.struct_size = 0,
                         .padding = 0,
                         .packets_sent = totals.packets_sent,
                         .packets_received = totals.packets_received,
                         .delivered = totals.delivered,
                         .handshakes = totals.handshakes,
                         .key_exchanges = totals.key_exchanges,
                         .challenges = totals.challenges,
                         .address_changes = totals.address_changes,
                         .rejected_malformed = totals.rejected.malformed,
                         .rejected_oversize = totals.rejected.oversize,
                         .rejected_wrong_receiver = totals.rejected.wrong_receiver,
                         .rejected_unknown_peer = totals.rejected.unknown_peer,
                         .rejected_wrong_key = totals.rejected.wrong_key,
                         .rejected_wrong_match = totals.rejected.wrong_match,
                         .rejected_forged = totals.rejected.forged,
                         .rejected_replayed = totals.rejected.replayed,
                         .rejected_stale = totals.rejected.stale,
                         .rejected_over_budget = totals.rejected.over_budget,
                         .dropped_unknown_peer = totals.dropped.unknown_peer,
                         .dropped_oversize = totals.dropped.oversize,
                         .dropped_superseded = totals.dropped.superseded,
                         .dropped_unread = totals.dropped.unread},
                        stats, "stats");
  });
}
