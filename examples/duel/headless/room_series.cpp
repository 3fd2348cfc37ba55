#include "headless/room_series.hpp"

#include <algorithm>
#include <iostream>

#include <rollback/frame_limiter.hpp>
#include <rollback/udp_socket.hpp>

#include "common/meeting.hpp"
#include "common/quit_signal.hpp"
#include "headless/match.hpp"
#include "online/character_select.hpp"

namespace duel {
namespace {

using rollback::Result;
using rollback::Room;

Result<Room> enter_room(const Options& options, const std::optional<rollback::Identity>& own,
                        rollback::NonBlockingSocket& socket) {
  const Result<rollback::Address> relay = rollback::UdpSocket::resolve(options.relay);
  if (!relay) {
    return relay.error();
  }
  const Result<rollback::Identity> identity = own ? *own : rollback::Identity::generate();
  if (!identity) {
    return identity.error();
  }
  if (options.invite.empty()) {
    // The relay keeps a crashed guest's place for a while, so coming back takes a spare one.
    return Room::host(
        {.relay = *relay, .max_members = options.rejoin_wait > 0 ? 3U : 2U, .build = build},
        *identity, socket);
  }
  return common::join_room({.relay = *relay, .build = build}, *identity, options.invite, socket);
}

Result<rollback::MatchStart> wait_for_match(const Options& options, Room& room,
                                            CharacterSelect& select, bool is_rematch) {
  select.pick(options.character);
  bool owes_invite = options.invite.empty() && !is_rematch;
  for (rollback::FrameLimiter limiter;; limiter.wait(std::chrono::milliseconds(4))) {
    const auto start = select.update();
    if (!start) {
      return start.error();
    }
    if (*start) {
      return **start;
    }
    if (owes_invite && !room.members().empty()) {
      owes_invite = false;
      std::cout << "invite: " << room.invite().export_secret() << '\n' << std::flush;
    }
    if (common::is_asked_to_quit() || (is_rematch && room.members().size() < 2)) {
      return rollback::Error(rollback::ErrorCode::room_gone, "a player left before the match");
    }
  }
}

}  // namespace

Result<bool> play_in_room(const Options& options, const std::optional<rollback::Identity>& identity,
                          rollback::NonBlockingSocket& socket) {
  Result<Room> room = enter_room(options, identity, socket);
  if (!room) {
    return room.error();
  }
  CharacterSelect select(*room, options.terms);
  for (int played = 0; played < options.matches; ++played) {
    const Result<rollback::MatchStart> start = wait_for_match(options, *room, select, played > 0);
    if (!start) {
      return start.error();
    }
    const std::optional<Terms> terms = Terms::read(start->settings);
    if (!terms || start->players.size() != 2) {
      return rollback::Error(rollback::ErrorCode::wrong_game, "the host is playing something else");
    }
    if (start->local_player < 0) {
      return rollback::Error(rollback::ErrorCode::wrong_game, "the host is playing another guest");
    }
    std::cout << "match " << start->number << ": " << traits_of(terms->characters[0]).name
              << " against " << traits_of(terms->characters[1]).name << ", with a delay of "
              << terms->input_delay << '\n';
    Options match = options;
    match.terms = *terms;
    match.slot = start->local_player;
    match.seed = start->seed;
    match.rejoins = start->under_way;
    if (match.rejoins) {
      played = static_cast<int>(std::clamp<std::uint32_t>(start->number, 1, 1000)) - 1;
    }
    const std::optional<OpponentTab> tab = OpponentTab::find(select, *start);
    if (!options.invite.empty() && !tab) {
      match.rejoin_wait = 0;  // A native game's room ends with it.
    }
    const auto opponent = static_cast<std::size_t>(1 - match.slot);
    if (Result<bool> finished = play_match(match, *room, start->players[opponent].address(), tab);
        !finished || !*finished) {
      return finished;
    }
  }
  return true;
}

}  // namespace duel
