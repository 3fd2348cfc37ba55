// A winner-stays lobby of eight. Two bots play tug of war while the others watch, and then the next
// in line takes on the winner. Anyone may come or go, the host too.
//
//   lobby host RELAY:PORT    prints an invite
//   lobby join INVITE

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <optional>
#include <random>
#include <string_view>

#include <rollback/frame_limiter.hpp>
#include <rollback/plain_game.hpp>
#include <rollback/room.hpp>
#include <rollback/udp_socket.hpp>

#include "common/meeting.hpp"
#include "common/quit_signal.hpp"

namespace {

using rollback::Address;
using rollback::Result;
using rollback::Room;

constexpr rollback::Frame last_frame = 59;
constexpr int frames_between_matches = 45;

// The state is where the rope is, and an input is how hard its player pulls.
struct TugOfWar : rollback::PlainGame<std::int32_t, std::uint8_t> {
  void update(std::span<const std::uint8_t> pulls, const rollback::Step& /*step*/) override {
    state += pulls[1] - pulls[0];
  }
  [[nodiscard]] std::size_t winner() const { return state > 0 ? 1 : 0; }
};

class Lobby {
public:
  explicit Lobby(Room& room) : room_(room) {}

  Result<void> run_frame() {
    // The host may have moved on from a match that we came too late for.
    if (const std::optional<rollback::MatchStart> start = room_.next_match()) {
      return begin_match(*start);
    }
    if (session() != nullptr) {
      return run_match();
    }
    room_.poll();
    if (const auto status = room_.status(); !status) {
      return status.error();
    }
    // Every member follows the matches, so whichever becomes the host knows whose turn it is.
    if (room_.is_host() && room_.members().size() >= 2) {
      const Address champion = is_here(champion_) ? champion_ : next_after(challenger_, {});
      return room_.start_match(std::array{champion, next_after(challenger_, champion)});
    }
    return {};
  }

private:
  Result<void> begin_match(const rollback::MatchStart& start) {
    playing_.reset();
    watching_.reset();
    if (start.players.size() != 2) {  // It comes from another machine, so check it.
      return rollback::Error(rollback::ErrorCode::wrong_game, "the host is playing something else");
    }
    const auto address_of = [&](const rollback::Player& player) {
      return player.is_local() ? room_.local_address() : player.address();
    };
    champion_ = address_of(start.players[0]);
    challenger_ = address_of(start.players[1]);
    number_ = start.number;
    slot_ = start.local_player;
    game_.state = 0;
    frames_since_end_ = 0;
    if (slot_ < 0) {
      // It fails if both players have left already. Then there is nothing to watch.
      static_cast<void>(keep(room_.spectate(TugOfWar::config()), watching_));
      return {};
    }
    const Result<void> began = keep(room_.play(TugOfWar::config()), playing_);
    return began ? playing_->finish(last_frame) : began;
  }

  Result<void> run_match() {
    if (playing_ && !playing_->end_reason()) {
      const auto pull = static_cast<std::uint8_t>(bot_());
      if (const Result<void> set = playing_->set_input(slot_, rollback::bytes_of(pull)); !set) {
        return set;
      }
    }
    // Ticks go on for a while after the end, to give the spectators their last frames.
    if (const auto ticked = session()->tick(game_); !ticked) {
      return ticked.error();
    }
    const std::optional<rollback::EndReason> end = session()->end_reason();
    if (end && frames_since_end_++ == 0) {
      note_result(*end);
    }
    if (frames_since_end_ > frames_between_matches) {
      playing_.reset();
      watching_.reset();
    }
    return {};
  }

  void note_result(rollback::EndReason end) {
    std::cout << "match " << number_ << ": ";
    if (end == rollback::EndReason::finished) {
      const std::array players{champion_, challenger_};
      champion_ = players[game_.winner()];
      std::cout << players[0].to_string() << " against " << players[1].to_string() << ", won by "
                << champion_.to_string() << '\n';
    } else {
      std::cout << "no result, " << to_string(end) << '\n';
    }
  }

  // The line is the list of members, which has the same order for all.
  [[nodiscard]] Address next_after(const Address& last, const Address& except) const {
    const std::span<const rollback::RoomMember> members = room_.members();
    const auto found = std::ranges::find(members, last, &rollback::RoomMember::address);
    std::size_t next =
        found == members.end() ? 0 : static_cast<std::size_t>(found - members.begin()) + 1;
    next += members[next % members.size()].address == except ? 1U : 0U;
    return members[next % members.size()].address;
  }

  [[nodiscard]] bool is_here(const Address& member) const {
    return std::ranges::count(room_.members(), member, &rollback::RoomMember::address) > 0;
  }

  rollback::Session* session() {
    if (playing_) {
      return &*playing_;
    }
    return watching_ ? &*watching_ : nullptr;
  }

  template <class Session>
  static Result<void> keep(Result<Session> created, std::optional<Session>& place) {
    if (!created) {
      return created.error();
    }
    place = std::move(*created);
    return {};
  }

  Room& room_;
  TugOfWar game_;
  std::optional<rollback::P2PSession> playing_;
  std::optional<rollback::SpectatorSession> watching_;
  std::minstd_rand bot_{std::random_device()()};
  Address champion_;
  Address challenger_;
  std::uint32_t number_ = 0;
  int slot_ = -1;
  int frames_since_end_ = 0;
};

Result<void> run(bool hosts, const char* text) {
  const Result<rollback::Identity> identity = rollback::Identity::generate();
  const Result<Address> relay =
      identity ? common::find_relay(hosts ? text : "", text) : identity.error();
  Result<rollback::UdpSocket> udp = relay ? common::bind_towards(*relay) : relay.error();
  if (!udp) {
    return udp.error();
  }
  const rollback::RoomConfig config{
      .relay = *relay, .max_members = 8, .outlives_host = true, .build = "lobby 1"};
  Result<Room> room = hosts ? Room::host(config, *identity, *udp)
                            : common::join_room(config, *identity, text, *udp);
  if (!room) {
    return room.error();
  }
  Lobby lobby(*room);
  bool entered = false;
  for (rollback::FrameLimiter limiter; !common::is_asked_to_quit();
       limiter.wait(std::chrono::microseconds(16667))) {
    if (const Result<void> ran = lobby.run_frame(); !ran) {
      return ran;
    }
    if (!entered && !room->members().empty()) {
      entered = true;
      std::cout << "you are: " << room->local_address().to_string()
                << "\ninvite: " << room->invite().export_secret() << '\n';
    }
    std::cout << std::flush;
  }
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view verb = argc == 3 && argv[2][0] != '\0' ? argv[1] : "";
  if (verb != "host" && verb != "join") {
    std::cerr << "Usage: lobby host RELAY:PORT, or lobby join INVITE\n";
    return 2;
  }
  const Result<void> outcome = run(verb == "host", argv[2]);
  if (!outcome) {
    std::cerr << "lobby: " << outcome.error().message() << '\n';
  }
  return outcome ? 0 : 1;
}
