// From a relay's name or an invite to a match in a Room. Each guest greets the host with its terms,
// and the host answers with its own. The first who wants to play, and has the same terms, gets the
// second pad.

#include <chrono>
#include <iostream>
#include <thread>

#include <rollback/spectator_session.hpp>
#include <rollback/zstd.hpp>

#include "common/key_file.hpp"
#include "common/meeting.hpp"
#include "retro/files.hpp"
#include "retro/front_end.hpp"

namespace retro {
namespace {

using rollback::Address;
using rollback::MatchStart;
using rollback::Result;
using rollback::Room;

constexpr int max_spectators = 6;
constexpr int player_channel = 0;
constexpr int spectator_channel = 1;

// While a session waits, no frame takes our input. This carries a press into the next frame.
class PressKeeper final : public rollback::InputRules {
public:
  void merge(int /*player*/, rollback::Bytes earlier,
             std::span<std::byte> later) const noexcept override {
    later[0] |= earlier[0] & std::byte{0x0F};  // Not the D-pad, or left and right could meet.
    later[1] |= earlier[1];
  }
};

class Online {
public:
  Online(FrontEnd& front, Room& room)
      : front_(front),
        options_(front.options),
        room_(room),
        announcement_(front.terms.announcement(options_.check)) {}

  Result<bool> host() {
    front_.emulator.takes_foreign_states = false;  // The host's state always wins.
    if (const Result<bool> entered = enter(); !entered || !*entered) {
      return entered ? Result<bool>(true) : entered;
    }
    std::cout << "invite: " << room_.invite().export_secret() << '\n';
    front_.say("Play on. The match starts from here when a guest comes.");
    const Result<bool> waited = play_locally(
        front_, {.is_online = true, .is_warm_up = true, .before_tick = [&]() -> Result<bool> {
                   const Result<void> polled = poll_room();
                   return polled ? Result<bool>(!start_) : polled.error();
                 }});
    return waited && start_ ? play() : waited;
  }

  Result<bool> join() {
    if (const Result<bool> entered = enter(); !entered || !*entered) {
      return entered ? Result<bool>(true) : entered;
    }
    if (const auto sent = room_.channel().send(room_.members()[0].address,
                                               options_.watch ? spectator_channel : player_channel,
                                               announcement());
        !sent) {
      return sent.error();
    }
    front_.say("Waiting for the match.");
    if (const Result<bool> began = wait_for([&] { return start_.has_value(); });
        !began || !*began) {
      return began ? Result<bool>(true) : began;
    }
    // The announcement comes from another machine, so check it.
    const Result<Check> check = front_.terms.accept(start_->settings, "the host");
    if (!check) {
      return check.error();
    }
    if (start_->players.size() != 2 || start_->players[0].is_local()) {
      return rollback::Error(rollback::ErrorCode::wrong_game, "the host is playing something else");
    }
    front_.emulator.check = *check;
    return start_->local_player < 0 || options_.watch ? watch() : play();
  }

private:
  [[nodiscard]] rollback::Bytes announcement() const {
    return std::as_bytes(std::span(announcement_));
  }

  // False if the player gives up.
  Result<bool> wait_for(const std::function<bool()>& is_done) {
    for (; !front_.wants_to_quit(); std::this_thread::sleep_for(std::chrono::milliseconds(4))) {
      if (const Result<void> polled = poll_room(); !polled) {
        return polled.error();
      }
      if (is_done()) {
        return true;
      }
    }
    return false;
  }

  Result<bool> enter() {
    return wait_for([&] { return !room_.members().empty(); });
  }

  Result<void> poll_room() {
    room_.poll();
    if (const auto status = room_.status(); !status) {
      return status.error();
    }
    const Result<void> read = options_.invite ? read_answers() : answer_guests();
    start_ = start_ ? start_ : room_.next_match();
    return read;
  }

  Result<void> read_answers() {
    while (const auto answer = room_.channel().next_message()) {
      if (!room_.members().empty() && answer->from == room_.members()[0].address) {
        if (const auto same = front_.terms.accept(answer->bytes, "the host"); !same) {
          return same.error();
        }
      }
    }
    return {};
  }

  Result<void> answer_guests() {
    if (const std::optional<rollback::Error> refusal = room_.next_refusal()) {
      front_.say("Cannot play together: " + std::string(refusal->message()) + '.');
    }
    while (const auto greeting = room_.channel().next_message()) {
      if (const auto same = front_.terms.accept(greeting->bytes, "a guest"); !same) {
        front_.say("Cannot play together, since " + std::string(same.error().message()) + '.');
        static_cast<void>(
            room_.channel().send(greeting->from, 0, announcement()));  // It may be gone.
      } else if (greeting->channel == player_channel && !start_) {
        const std::array slots{room_.local_address(), greeting->from};
        if (room_.start_match(slots, announcement())) {  // It fails if that guest has left again.
          start_ = room_.next_match();
        }
      } else if (room_.members().size() > max_spectators + 2 &&
                 (!start_ || greeting->from != start_->players[1].address())) {
        static_cast<void>(room_.remove_member(greeting->from));  // It has the spare place.
      }
    }
    return {};
  }

  [[nodiscard]] rollback::Config config() const {
    const Check check = front_.emulator.check;
    rollback::Config config = front_.terms.config(check);
    config.input_delay = options_.input_delay;
    config.input_rules = &press_keeper_;
    config.hot_join = rollback::HotJoinMode::on;
    config.on_desync =
        check == Check::off ? rollback::OnDesync::report : rollback::OnDesync::repair;
    config.max_repairs = 20;
    config.zstd = rollback::zstd();
    if (!options_.invite) {
      config.on_disconnect = rollback::OnDisconnect::continue_without;
    }
    return config;
  }

  Result<bool> play() {
    auto session = room_.play(config());
    if (!session) {
      return session.error();
    }
    const auto before_tick = [&]() -> Result<bool> {
      Result<void> done = options_.invite ? Result<void>() : answer_guests();
      if (options_.frames > 0 && session->current_frame() >= options_.frames - 30) {
        done = session->finish(options_.frames - 1);
      }
      return done ? Result<bool>(true) : done.error();
    };
    const Result<bool> outcome = front_.play(
        *session, {.slot = start_->local_player, .is_online = true, .before_tick = before_tick});
    while (session->end_reason() && session->spectator_count() > 0 && !front_.wants_to_quit()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(4));
      session->poll();  // Delivers the last frames.
    }
    return outcome;
  }

  Result<bool> watch() {
    if (!options_.watch) {
      front_.say("The second pad is taken, so you watch. To rejoin, use the same --identity.");
    }
    // Room::spectate would take states from the guest too, and a state can attack the core.
    auto session = rollback::SpectatorSession::create(config(), 2, {start_->players[0].address()},
                                                      room_, {.start_live = true});
    return session ? front_.play(*session, {.slot = Mode::nobody, .is_online = true})
                   : session.error();
  }

  FrontEnd& front_;
  const Options& options_;
  Room& room_;
  std::string announcement_;
  PressKeeper press_keeper_;
  std::optional<MatchStart> start_;
};

Result<bool> stay_in_room(FrontEnd& front, const Address& relay,
                          rollback::NonBlockingSocket& socket) {
  const Options& options = front.options;
  const auto identity = options.identity_file.empty()
                            ? rollback::Identity::generate()
                            : common::read_key<rollback::Identity>(path_of(options.identity_file),
                                                                   "--identity", "identity");
  if (!identity) {
    return identity.error();
  }
  // The relay keeps a crashed guest's place for a while, so coming back takes a spare one.
  const rollback::RoomConfig config{
      .relay = relay, .max_members = max_spectators + 3, .build = "retro 1"};
  Result<Room> room = options.invite ? common::join_room(config, *identity, *options.invite, socket)
                                     : Room::host(config, *identity, socket);
  if (!room) {
    return room.error();
  }
  Online online(front, *room);
  return options.invite ? online.join() : online.host();
}

}  // namespace

Result<bool> play_online(FrontEnd& front) {
  const Result<Address> relay =
      common::find_relay(front.options.relay, front.options.invite.value_or(""));
  auto udp = relay ? common::bind_towards(*relay) : relay.error();
  if (!udp) {
    return udp.error();
  }
  if (front.options.link == common::BadLink()) {
    return stay_in_room(front, *relay, *udp);
  }
  auto impaired = rollback::ImpairedSocket::create(
      {.seed = front.options.bot.value_or(0), .conditions = front.options.link.conditions()}, *udp);
  if (!impaired) {
    return impaired.error();
  }
  const Result<bool> outcome = stay_in_room(front, *relay, *impaired);
  common::send_the_rest(*impaired);
  return outcome;
}

}  // namespace retro
