#include "src/c/handles.hpp"

using namespace rollback;
using namespace rollback::c;

namespace {

rollback_channel_config default_channel_config() {
  const ChannelConfig defaults;
  rollback_channel_config plain{};
  plain.channel_count = narrow(defaults.channels.size());
  // The unused ones too, so that raising the count is enough.
  std::ranges::fill(plain.max_message_sizes, narrow(defaults.channels.front()));
  plain.max_state_size = narrow(defaults.max_state_size);
  plain.max_peers = narrow(defaults.max_peers);
  plain.max_rate = narrow(defaults.max_rate);
  return plain;
}

}  // namespace

rollback_result rollback::c::read_channel_config(const rollback_channel_config* source,
                                                 ChannelConfig& config, SocketState& state) {
  rollback_channel_config plain = default_channel_config();
  ROLLBACK_C_TRY(read_optional_struct(source, plain, "the channel's config"));
  if (plain.channel_count > std::size(plain.max_message_sizes)) {
    return fail(Error(ErrorCode::invalid_config, "channel_count is ", plain.channel_count,
                      ", and the limit is ", std::size(plain.max_message_sizes)));
  }
  state.clock = share(plain.clock);
  config.channels.assign(plain.max_message_sizes, plain.max_message_sizes + plain.channel_count);
  config.max_state_size = plain.max_state_size;
  config.max_peers = plain.max_peers;
  config.max_rate = plain.max_rate;
  config.clock = state.clock.get();
  config.seed = seed_of(plain.seed);
  return ok;
}

rollback_result ROLLBACK_CALL rollback_channel_config_init(rollback_channel_config* config,
                                                           uint32_t struct_size) {
  return guard([&] { return init_struct(default_channel_config(), config, struct_size); });
}

rollback_result ROLLBACK_CALL rollback_channel_create(const rollback_channel_config* config,
                                                      rollback_socket* inner,
                                                      rollback_socket** socket) {
  return create(socket, [&] {
    ROLLBACK_C_NEED(inner);
    const auto state = wrap(*inner);
    ROLLBACK_C_NEED_MEMORY(state);
    ChannelConfig settings;
    ROLLBACK_C_TRY(read_channel_config(config, settings, *state));
    return adopt(ChannelSocket::create(settings, *state->inner->base), state, socket);
  });
}

rollback_result ROLLBACK_CALL rollback_channel_add_peer(rollback_socket* socket,
                                                        const rollback_address* peer) {
  return with<ChannelSocket>(socket, [&](ChannelSocket& channel) {
    Address address;
    ROLLBACK_C_TRY(read_address(peer, address, "peer"));
    return report(channel.add_peer(address));
  });
}

rollback_result ROLLBACK_CALL rollback_channel_remove_peer(rollback_socket* socket,
                                                           const rollback_address* peer) {
  return with<ChannelSocket>(socket, [&](ChannelSocket& channel) {
    Address address;
    ROLLBACK_C_TRY(read_address(peer, address, "peer"));
    return report(channel.remove_peer(address));
  });
}

rollback_result ROLLBACK_CALL rollback_channel_set_match(rollback_socket* socket, uint32_t number) {
  return with<ChannelSocket>(socket, [&](ChannelSocket& channel) {
    channel.set_match(number);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_channel_send(rollback_socket* socket,
                                                    const rollback_address* to, int32_t channel,
                                                    const void* bytes, uint32_t size,
                                                    int32_t delivery) {
  return with_messages(socket, [&](ChannelSocket& messages) {
    Address address;
    Bytes message;
    ROLLBACK_C_TRY(read_address(to, address, "to"));
    ROLLBACK_C_TRY(read_bytes(bytes, size, message, "bytes"));
    if (delivery < ROLLBACK_DELIVERY_RELIABLE || delivery > ROLLBACK_DELIVERY_UNRELIABLE) {
      return fail_argument("delivery is ", delivery, ", which is no ROLLBACK_DELIVERY_ value");
    }
    return report(messages.send(address, channel, message, static_cast<Delivery>(delivery)));
  });
}

rollback_result ROLLBACK_CALL rollback_channel_get_max_message_size(const rollback_socket* socket,
                                                                    int32_t channel,
                                                                    uint32_t* size) {
  return with_messages(socket, [&](const ChannelSocket& messages) {
    ROLLBACK_C_NEED(size);
    *size = narrow(messages.max_message_size(channel));
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_channel_get_match(const rollback_socket* socket,
                                                         uint32_t* number) {
  return with_messages(socket, [&](const ChannelSocket& messages) {
    ROLLBACK_C_NEED(number);
    *number = messages.match();
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_channel_next_message(rollback_socket* socket,
                                                            rollback_channel_message* message) {
  return with_messages(socket, [&](ChannelSocket& messages) {
    ROLLBACK_C_TRY(check_struct(message, "message"));  // Before a message is taken, and lost.
    const std::optional<ChannelMessage> next = messages.next_message();
    if (!next) {
      return nothing;
    }
    return write_struct({.struct_size = 0,
                         .channel = next->channel,
                         .delivery = static_cast<int32_t>(next->delivery),
                         .size = narrow(next->bytes.size()),
                         .from = to_c(next->from),
                         .bytes = next->bytes.data()},
                        message, "message");
  });
}

rollback_result ROLLBACK_CALL rollback_channel_get_recommended_input_delay(
    const rollback_socket* socket, const rollback_config* config, const rollback_address* players,
    uint32_t player_count, int32_t tolerated_rollback, int32_t* frames) {
  return with_messages(socket, [&](const ChannelSocket& messages) {
    ROLLBACK_C_NEED(frames);
    SessionState state;
    Config settings;
    ROLLBACK_C_TRY(read_config(config, settings, state));
    std::array<Address, ROLLBACK_MAX_PLAYERS> addresses;
    ROLLBACK_C_TRY(read_addresses(players, player_count, addresses, "players"));
    const std::optional<int> delay = messages.recommended_input_delay(
        settings, std::span(addresses).first(player_count), tolerated_rollback);
    if (!delay) {
      return nothing;
    }
    *frames = *delay;
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_channel_get_peer_stats(const rollback_socket* socket,
                                                              const rollback_address* peer,
                                                              rollback_channel_peer_stats* stats) {
  return with_messages(socket, [&](const ChannelSocket& messages) {
    Address address;
    ROLLBACK_C_TRY(read_address(peer, address, "peer"));
    const Result<ChannelPeerStats> found = messages.peer_stats(address);
    ROLLBACK_C_TRY(report(found));
    const ChannelPeerStats& link = *found;
    return write_struct({.struct_size = 0,
                         .connected = link.connected,
                         .match = link.match,
                         .queued_bytes = narrow(link.queued_bytes),
                         .silence_ns = link.silence.count(),
                         .round_trip_ns = link.round_trip.count(),
                         .jitter_ns = link.jitter.count(),
                         .loss = link.loss,
                         .restarts = link.restarts,
                         .bytes_sent = link.bytes_sent,
                         .bytes_resent = link.bytes_resent},
                        stats, "stats");
  });
}

rollback_result ROLLBACK_CALL rollback_channel_get_stats(const rollback_socket* socket,
                                                         rollback_channel_stats* stats) {
  return with_messages(socket, [&](const ChannelSocket& messages) {
    const ChannelStats totals = messages.stats();
    return write_struct({.struct_size = 0,
                         .padding = 0,
                         .malformed = totals.malformed,
                         .other_match = totals.other_match,
                         .unknown_peer = totals.unknown_peer,
                         .stale = totals.stale,
                         .unread = totals.unread,
                         .overwritten = totals.overwritten,
                         .oversize = totals.oversize,
                         .over_budget = totals.over_budget},
                        stats, "stats");
  });
}
