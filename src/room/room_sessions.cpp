// The calls of Room that take a member into a match.

#include <algorithm>
#include <array>

#include <rollback/room.hpp>

#include "src/room/room_core.hpp"

namespace rollback {
namespace {

constexpr std::size_t most_spectator_hosts = 4;

Error no_match_taken() noexcept {
  return Error(ErrorCode::invalid_state, "take a match from next_match() first");
}

// What players and spectators must have alike.
Config for_room(Config config, const detail::RoomCore& room) noexcept {
  config.clock = config.clock != nullptr ? config.clock : &room.clock;
  if (room.board.has_open_slots()) {
    config.hot_join = HotJoinMode::on;
  }
  return config;
}

}  // namespace

std::optional<MatchStart> Room::next_match() noexcept {
  const std::optional<MatchStart> start = core_->board.take();
  if (start) {
    core_->channel->set_match(start->number);
    core_->admits_spectators = false;
  }
  return start;
}

Result<P2PSession> Room::play(const Config& config) {
  const std::optional<MatchStart>& start = core_->board.taken();
  if (!start || start->local_player < 0) {
    return start ? Error(ErrorCode::invalid_state,
                         "this machine has no slot in the match; call spectate() or take_slot()")
                 : no_match_taken();
  }
  Config settings = for_room(config, *core_);
  // All but this machine and an opponent may want to watch.
  const int others = static_cast<int>(core_->max_members) - (start->players.size() > 1 ? 2 : 1);
  settings.max_spectators =
      std::max(config.max_spectators, std::min(others, limits::max_spectators));
  core_->admits_spectators = true;
  return start->under_way ? P2PSession::join(settings, start->players, *this)
                          : P2PSession::create(settings, start->players, *this);
}

Result<SpectatorSession> Room::spectate(const Config& config, const SpectatorConfig& playback) {
  const std::optional<MatchStart>& start = core_->board.taken();
  if (!start || start->local_player >= 0) {
    return start ? Error(ErrorCode::invalid_state,
                         "this machine has a slot in the match; call play()")
                 : no_match_taken();
  }
  std::array<Address, most_spectator_hosts> hosts{};
  std::size_t count = 0;
  for (const Player& player : start->players) {
    if (count < hosts.size() && core_->check_member(core_->board.member_behind(player.address())) &&
        std::ranges::count(hosts, player.address()) == 0) {
      hosts[count++] = player.address();
    }
  }
  if (count == 0) {
    return Error(ErrorCode::invalid_state, "no player of the match is in the room any more");
  }
  return SpectatorSession::create(for_room(config, *core_), static_cast<int>(start->players.size()),
                                  std::span(hosts).first(count), *this, playback);
}

Result<void> Room::take_slot() noexcept {
  const detail::MatchBoard& board = core_->board;
  if (core_->failure) {
    return *core_->failure;
  }
  if (core_->members.empty() || !core_->has_match()) {
    return Error(ErrorCode::invalid_state, "no match is under way");
  }
  if (board.plays(core_->local_address)) {
    return {};
  }
  if (!board.free_slot()) {
    return Error(ErrorCode::room_full, "the match has no open slot");
  }
  if (core_->host) {
    core_->host->give_slot(core_->local_address);
  } else {
    core_->guest->request_slot();
  }
  return {};
}

bool Room::may_watch(const Address& address) const noexcept {
  return core_->admits_spectators && core_->check_member(address);
}

}  // namespace rollback
