#include "src/protocol/v2/sizes.hpp"

#include <algorithm>

#include "src/protocol/v2/link/link_context.hpp"

namespace rollback::detail {

std::size_t widest_row(const MatchParts& parts) noexcept {
  std::size_t most = parts.roster.local_slots.size();
  for (const Roster::Machine& machine : parts.roster.others()) {
    most = std::max(most, machine.slots.size());
  }
  return most * parts.config.input_size;
}

Result<void> check_row_sizes(const MatchParts& parts) noexcept {
  const Config& config = parts.config;
  const Roster& roster = parts.roster;
  for (const Roster::Machine& machine : roster.others()) {
    const std::size_t sharing = std::max(roster.local_slots.size(), machine.slots.size());
    const std::size_t row = datagram_size_for_row(roster.players, sharing * config.input_size);
    const std::size_t limit =
        std::min(parts.socket.max_datagram_size(machine.address), max_input_datagram);
    if (row > limit) {
      return Error(ErrorCode::invalid_config, "Config::input_size is ", config.input_size,
                   ", so a frame of ", sharing, " players on one machine needs a datagram of ", row,
                   " bytes; the socket carries ", limit);
    }
  }
  return {};
}

Result<void> check_v2_joins(const MatchParts& parts) noexcept {
  const Config& config = parts.config;
  const Roster& roster = parts.roster;
  const std::size_t snapshot =
      snapshot_size(roster.players, config.input_size, config.max_state_size);
  for (const Roster::Machine& machine : roster.others()) {
    if ((roster.joining && roster.local_slots.size() > 1) ||
        (machine.reserved && machine.slots.size() > 1)) {
      return Error(ErrorCode::invalid_config,
                   "in protocol v2 a machine that joins has one slot; use Protocol::native");
    }
    const std::size_t limit =
        std::max(std::min(parts.socket.max_datagram_size(machine.address), max_input_datagram),
                 parts.socket.max_bulk_size(machine.address));
    if (config.hot_join == HotJoinMode::on && snapshot > limit) {
      return Error(ErrorCode::invalid_config, "Config::max_state_size is ", config.max_state_size,
                   ", so a v2 snapshot needs a datagram of ", snapshot,
                   " bytes; the socket carries ", limit,
                   ". Use Protocol::native, or a ChannelSocket with that "
                   "ChannelConfig::max_state_size and every player's machine added");
    }
  }
  return {};
}

}  // namespace rollback::detail
