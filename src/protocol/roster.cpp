#include "src/protocol/roster.hpp"

#include <algorithm>

#include "src/basics/checks.hpp"

namespace rollback::detail {
namespace {

Result<void> check_joins(const Roster& roster, const Config& config) noexcept {
  if (config.hot_join != HotJoinMode::on) {
    return roster.joining || std::ranges::any_of(roster.others(), &Roster::Machine::reserved)
               ? Error(ErrorCode::invalid_config,
                       "joining and reserved slots need Config::hot_join to be on")
               : Result<void>();
  }
  if (config.max_prediction == 0) {
    return Error(ErrorCode::invalid_config,
                 "hot-join needs a Config::max_prediction of at least 1");
  }
  if (roster.joining && roster.machine_count == 0) {
    return Error(ErrorCode::invalid_config, "a machine that joins needs a remote player");
  }
  return {};
}

Result<void> check_starting_player(const Roster& roster, const Config& config) noexcept {
  const std::optional<std::size_t> machine = roster.machine_of(config.starting_player);
  if (machine && roster.machines[*machine].reserved && !roster.joining) {
    return Error(ErrorCode::invalid_config, "Config::starting_player is a reserved slot");
  }
  return check_range("Config::starting_player", config.starting_player, -1,
                     static_cast<int>(roster.players) - 1);
}

}  // namespace

Result<Roster> Roster::create(const Config& config, std::span<const Player> players,
                              std::optional<int> join_through) noexcept {
  if (auto checked = check_range("the number of players", players.size(), 1, limits::max_players);
      !checked) {
    return checked.error();
  }
  Roster roster;
  roster.players = players.size();
  roster.joining = join_through.has_value();
  for (std::size_t slot = 0; slot < players.size(); ++slot) {
    const Address& address = players[slot].address();
    if (players[slot].is_local()) {
      roster.local_slots.insert(slot);
      continue;
    }
    if (address.kind() == Address::Kind::none || (!address.ip().empty() && address.port() == 0)) {
      return Error(ErrorCode::invalid_address, "remote player ", slot, " has no ",
                   address.ip().empty() ? "address" : "port");
    }
    const auto others = roster.others();
    const auto index = static_cast<std::size_t>(
        std::ranges::find(others, address, &Machine::address) - others.begin());
    roster.machine_count = std::max(roster.machine_count, index + 1);
    roster.machines[index].address = address;
    roster.machines[index].slots.insert(slot);
    roster.machines[index].reserved |= players[slot].is_reserved();
  }
  if (roster.local_slots.empty()) {
    return Error(ErrorCode::invalid_config, "none of the players is Player::local()");
  }
  if (const Result<void> checked =
          first_error({check_joins(roster, config), check_starting_player(roster, config)});
      !checked) {
    return checked.error();
  }
  if (const int player = join_through.value_or(-1); player != -1) {
    roster.coordinator = roster.machine_of(player);
    if (!roster.coordinator) {
      return Error(ErrorCode::invalid_argument, "the coordinator, player ", player,
                   ", is not a remote player");
    }
  }
  return roster;
}

std::optional<std::size_t> Roster::machine_of(int player) const noexcept {
  const auto slot = static_cast<std::size_t>(player);
  for (std::size_t machine = 0; machine < machine_count && slot < players; ++machine) {
    if (machines[machine].slots.contains(slot)) {
      return machine;
    }
  }
  return std::nullopt;
}

Event Roster::about(std::size_t machine, Event event) const noexcept {
  event.peer = machines[machine].address;
  event.player = static_cast<int>(machines[machine].slots.lowest());
  return event;
}

}  // namespace rollback::detail
