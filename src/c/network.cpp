#include <rollback/simulator.hpp>

#include "src/c/handles.hpp"

using namespace rollback;
using namespace rollback::c;

struct rollback_network : detail::Allocated {  // NOLINT(readability-identifier-naming): C names it.
  // It keeps the whole network alive.
  [[nodiscard]] std::shared_ptr<const Clock> clock() const noexcept {
    return {state, &state->clock()};
  }

  std::shared_ptr<SimulatedNetwork> state;
};

template <>
inline constexpr std::string_view rollback::c::kind_name<ImpairedSocket> = "an impaired socket";

namespace {

rollback_network_config default_network_config() noexcept {
  const SimulatorConfig defaults;
  return {.struct_size = 0,
          .max_queued = narrow(defaults.max_queued),
          .max_datagram_size = narrow(defaults.max_datagram_size),
          .padding = 0,
          .seed = defaults.seed};
}

rollback_link_conditions default_conditions() noexcept {
  const LinkConditions defaults;
  return {.struct_size = 0,
          .mtu = narrow(defaults.mtu),
          .delay_ns = defaults.delay.count(),
          .jitter_ns = defaults.jitter.count(),
          .loss = defaults.loss,
          .duplication = defaults.duplication,
          .reordering = defaults.reordering,
          .reorder_delay_ns = defaults.reorder_delay.count(),
          .outage_ns = defaults.outage.count(),
          .outage_period_ns = defaults.outage_period.count(),
          .bandwidth = defaults.bandwidth,
          .queue_ns = defaults.queue.count(),
          .spike_ns = defaults.spike.count(),
          .spike_period_ns = defaults.spike_period.count()};
}

rollback_result read_network_config(const rollback_network_config* config,
                                    SimulatorConfig& settings) noexcept {
  rollback_network_config plain = default_network_config();
  ROLLBACK_C_TRY(read_optional_struct(config, plain, "config"));
  settings = {.seed = plain.seed,
              .max_queued = plain.max_queued,
              .max_datagram_size = plain.max_datagram_size};
  return ok;
}

rollback_result read_conditions(const rollback_link_conditions* conditions,
                                LinkConditions& link) noexcept {
  rollback_link_conditions plain = default_conditions();
  ROLLBACK_C_TRY(read_struct(conditions, plain, "conditions"));
  link = {.delay = Duration(plain.delay_ns),
          .jitter = Duration(plain.jitter_ns),
          .loss = plain.loss,
          .duplication = plain.duplication,
          .reordering = plain.reordering,
          .reorder_delay = Duration(plain.reorder_delay_ns),
          .outage = Duration(plain.outage_ns),
          .outage_period = Duration(plain.outage_period_ns),
          .mtu = plain.mtu,
          .bandwidth = plain.bandwidth,
          .queue = Duration(plain.queue_ns),
          .spike = Duration(plain.spike_ns),
          .spike_period = Duration(plain.spike_period_ns)};
  return ok;
}

rollback_result give_network_stats(const SimulatorStats& totals,
                                   rollback_network_stats* stats) noexcept {
  return write_struct({.struct_size = 0,
                       .padding = 0,
                       .sent = totals.sent,
                       .delivered = totals.delivered,
                       .lost = totals.lost,
                       .duplicated = totals.duplicated,
                       .overflowed = totals.overflowed,
                       .queue_drops = totals.queue_drops},
                      stats, "stats");
}

}  // namespace

rollback_result ROLLBACK_CALL rollback_network_config_init(rollback_network_config* config,
                                                           uint32_t struct_size) {
  return init_struct(default_network_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL rollback_network_create(const rollback_network_config* config,
                                                      rollback_network** network) {
  return create(network, [&] {
    SimulatorConfig settings;
    ROLLBACK_C_TRY(read_network_config(config, settings));
    Result<SimulatedNetwork> made = SimulatedNetwork::create(settings);
    ROLLBACK_C_TRY(report(made));
    const auto state = try_make_shared<SimulatedNetwork>(std::move(*made));
    ROLLBACK_C_NEED_MEMORY(state);
    return give_handle(network, state);
  });
}

void ROLLBACK_CALL rollback_network_destroy(rollback_network* network) {
  delete network;
}

rollback_result ROLLBACK_CALL rollback_network_create_socket(rollback_network* network,
                                                             const rollback_address* address,
                                                             rollback_socket** socket) {
  return create(socket, [&] {
    ROLLBACK_C_NEED(network);
    Address local;
    ROLLBACK_C_TRY(read_address(address, local, "address"));
    // The socket comes last: once it exists, its address is taken for good.
    std::unique_ptr<rollback_socket> handle(new (std::nothrow) rollback_socket);
    ROLLBACK_C_NEED_MEMORY(handle);
    handle->state = try_make_shared<SocketState>();
    ROLLBACK_C_NEED_MEMORY(handle->state);
    const Result<NonBlockingSocket*> added = network->state->add_socket(local);
    ROLLBACK_C_TRY(report(added));
    handle->state->clock = network->clock();
    handle->state->base = *added;
    *socket = handle.release();
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_network_create_clock(rollback_network* network,
                                                            rollback_clock** clock) {
  return create(clock, [&] {
    ROLLBACK_C_NEED(network);
    return give_handle(clock, network->clock());
  });
}

rollback_result ROLLBACK_CALL rollback_network_advance(rollback_network* network, int64_t time_ns) {
  ROLLBACK_C_NEED(network);
  network->state->advance(Duration(time_ns));
  return ok;
}

rollback_result ROLLBACK_CALL rollback_link_conditions_init(rollback_link_conditions* conditions,
                                                            uint32_t struct_size) {
  return init_struct(default_conditions(), conditions, struct_size);
}

rollback_result ROLLBACK_CALL rollback_network_set_conditions(
    rollback_network* network, const rollback_address* from, const rollback_address* to,
    const rollback_link_conditions* conditions) {
  ROLLBACK_C_NEED(network);
  LinkConditions link;
  ROLLBACK_C_TRY(read_conditions(conditions, link));
  if (from == nullptr && to == nullptr) {
    return report(network->state->set_conditions(link));
  }
  Address sender;
  Address receiver;
  ROLLBACK_C_TRY(read_address(from, sender, "from"));
  ROLLBACK_C_TRY(read_address(to, receiver, "to"));
  return report(network->state->set_conditions(sender, receiver, link));
}

rollback_result ROLLBACK_CALL rollback_network_add_traffic(rollback_network* network,
                                                           const rollback_address* from,
                                                           int64_t time_ns) {
  ROLLBACK_C_NEED(network);
  Address sender;
  ROLLBACK_C_TRY(read_address(from, sender, "from"));
  return report(network->state->add_traffic(sender, Duration(time_ns)));
}

rollback_result ROLLBACK_CALL rollback_network_get_stats(const rollback_network* network,
                                                         rollback_network_stats* stats) {
  ROLLBACK_C_NEED(network);
  return give_network_stats(network->state->stats(), stats);
}

rollback_result ROLLBACK_CALL rollback_impaired_create(const rollback_network_config* config,
                                                       rollback_socket* inner,
                                                       rollback_clock* clock,
                                                       rollback_socket** socket) {
  return create(socket, [&] {
    ROLLBACK_C_NEED(inner);
    SimulatorConfig settings;
    ROLLBACK_C_TRY(read_network_config(config, settings));
    const auto state = wrap(*inner);
    ROLLBACK_C_NEED_MEMORY(state);
    state->clock = share(clock);
    return adopt_boxed(ImpairedSocket::create(settings, *state->inner->base, state->clock.get()),
                       state, socket);
  });
}

rollback_result ROLLBACK_CALL rollback_impaired_set_conditions(
    rollback_socket* socket, const rollback_link_conditions* conditions) {
  return with_boxed<ImpairedSocket>(socket, [&](ImpairedSocket& impaired) {
    LinkConditions link;
    ROLLBACK_C_TRY(read_conditions(conditions, link));
    return report(impaired.set_conditions(link));
  });
}

rollback_result ROLLBACK_CALL rollback_impaired_add_traffic(rollback_socket* socket,
                                                            int64_t time_ns) {
  return with_boxed<ImpairedSocket>(socket, [&](ImpairedSocket& impaired) {
    return report(impaired.add_traffic(Duration(time_ns)));
  });
}

rollback_result ROLLBACK_CALL rollback_impaired_get_stats(const rollback_socket* socket,
                                                          rollback_network_stats* stats) {
  return with_boxed<ImpairedSocket>(socket, [&](const ImpairedSocket& impaired) {
    return give_network_stats(impaired.stats(), stats);
  });
}
