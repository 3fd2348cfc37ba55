// From a relay's name, an invite or the LAN to a Room, and the lobby between its matches. The
// datagrams go session -> Room -> ImpairedSocket -> UdpSocket.

#include <chrono>
#include <future>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include <rollback/simulator.hpp>
#include <rollback/udp_socket.hpp>

#include "common/meeting.hpp"
#include "media/hud.hpp"
#include "online/character_select.hpp"
#include "window/menus.hpp"
#include "window/modes.hpp"
#include "window/notices.hpp"
#include "window/online_match.hpp"

namespace duel {
namespace {

using rollback::Address;
using rollback::MatchStart;
using rollback::Result;
using rollback::Room;
using rollback::UdpSocket;

// A look-up can take seconds, so it has a thread of its own. Nothing if the player gives up.
std::optional<Result<Address>> find_relay(App& app, const Destination& where) {
  std::packaged_task<Result<Address>()> look_up(
      [where] { return common::find_relay(where.relay, where.invite); });
  std::future<Result<Address>> answer = look_up.get_future();
  std::thread(std::move(look_up)).detach();
  while (app.next_frame() && !app.press.goes_back()) {
    if (answer.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
      return answer.get();
    }
    draw_message(app.canvas, "Looking for the relay...", where.relay, "Esc: give up");
  }
  return std::nullopt;
}

rollback::RoomConfig room_config(const Address& relay) {
  return {
      .relay = relay, .max_members = room_size, .timeout = std::chrono::seconds(8), .build = build};
}

class Lobby {
public:
  // A host is shown `advice`, on how guests get in.
  Lobby(App& app, Room& room, Role role, Ticket ticket, std::string_view advice)
      : app_(app), room_(room), role_(role), ticket_(std::move(ticket)), advice_(advice) {}

  // Runs matches until the player leaves or the room fails.
  Result<void> run() {
    for (CharacterSelect select(room_, {.quick = app_.options.quick});;) {
      const Result<std::optional<MatchStart>> start = wait_for_match(select);
      if (!start || !*start) {
        return start ? Result<void>() : start.error();
      }
      const Result<bool> stays =
          run_online_match(app_, room_, **start, ticket_, OpponentTab::find(select, **start));
      if (!stays || !*stays) {
        return stays ? Result<void>() : stays.error();
      }
    }
  }

private:
  Result<std::optional<MatchStart>> wait_for_match(CharacterSelect& select) {
    ready_ = false;
    status_.clear();
    while (app_.next_frame() && !app_.press.goes_back()) {
      Result<std::optional<MatchStart>> announced = select.update();
      if (!announced) {
        return with_advice(announced.error());
      }
      if (*announced) {
        return announced;
      }
      // The others would wait for ever for us to start a match. Once we are out, one of them hosts.
      if (role_ == Role::spectator && room_.is_host()) {
        return rollback::Error(rollback::ErrorCode::room_gone,
                               "the host has left, and a spectator cannot take its place");
      }
      if (room_.members().empty()) {
        draw_message(app_.canvas, "Connecting...", "To " + ticket_.relay, "Esc: give up");
      } else {
        take_press(select);
        draw(select);
      }
    }
    return std::optional<MatchStart>();
  }

  void take_press(CharacterSelect& select) {
    if (const std::optional<rollback::Error> refusal = room_.next_refusal()) {
      advice_ = explain(*refusal);
      print(advice_);
    }
    if (role_ == Role::host && (invite_note_.empty() || app_.press.command == Command::copy)) {
      const std::string invite = room_.invite().export_secret();
      invite_note_ = SDL_SetClipboardText(invite.c_str()) == 0
                         ? "The invite is on your clipboard; Ctrl+C copies it again."
                         : "The invite is printed on the console.";
      print("invite: " + invite);
    }
    if (role_ != Role::spectator && !ready_) {
      character_ = after_press(character_, app_.press);
      ready_ = app_.press.accepts();
      if (ready_) {
        select.pick(character_);
      }
    }
  }

  void draw(const CharacterSelect& select) {
    const std::size_t members = room_.members().size();
    std::string title = "Choose your fighter";
    if (role_ == Role::spectator) {
      title = "Waiting for the next match";
    } else if (ready_) {
      title = room_.is_host() ? "Waiting for an opponent" : "Waiting for the host";
    }
    const std::string company =
        (members == 1 ? "Nobody else is here."
                      : std::to_string(members) + " people are in the room.") +
        (select.has_opponent() ? " Your opponent is ready." : "");
    if (std::string status = title + ". " + company; status != status_) {
      print(status_ = std::move(status));
    }
    if (role_ == Role::spectator) {
      draw_message(app_.canvas, title, company, "Esc: leave the room");
      return;
    }
    draw_characters(app_.canvas, title, character_, ready_);
    app_.canvas.text({Canvas::middle, 282}, company, {color::green});
    if (role_ == Role::host) {
      app_.canvas.paragraph({Canvas::middle, 302}, 100, invite_note_ + '\n' + advice_);
    }
  }

  [[nodiscard]] rollback::Error with_advice(const rollback::Error& error) const {
    if (error.code() != rollback::ErrorCode::no_answer || role_ != Role::host ||
        !room_.members().empty() || !room_.send_status(room_.local_address())) {
      return error;
    }
    return rollback::Error(error.code(), error.message(), ".\n\nThis starts a relay:\n",
                           relay_command);
  }

  App& app_;
  Room& room_;
  Role role_;
  Ticket ticket_;
  std::string advice_;
  Character character_ = Character::monk;
  bool ready_ = false;
  std::string invite_note_;
  std::string status_;
};

Result<void> stay_in_room(App& app, Role role, const rollback::Identity& identity,
                          const Address& relay, std::string_view invite,
                          rollback::NonBlockingSocket& socket) {
  Result<Room> room = role == Role::host
                          ? Room::host(room_config(relay), identity, socket)
                          : common::join_room(room_config(relay), identity, invite, socket);
  if (!room) {
    return room.error();
  }
  return Lobby(app, *room, role, {relay.to_string(), room->invite().export_secret(), identity},
               common::is_on_this_machine(relay)
                   ? "A guest on another machine also needs this one's address, as its relay."
                   : "Send it to your opponent and to any spectators.")
      .run();
}

Result<void> play_as(App& app, Role role, const rollback::Identity& identity,
                     const Destination& where) {
  const std::optional<Result<Address>> relay = find_relay(app, where);
  if (!relay || !*relay) {
    return relay ? relay->error() : Result<void>();
  }
  Result<UdpSocket> udp = common::bind_towards(**relay);
  if (!udp) {
    return udp.error();
  }
  if (app.options.link == common::BadLink()) {
    return stay_in_room(app, role, identity, **relay, where.invite, *udp);
  }
  auto lagging =
      rollback::ImpairedSocket::create({.conditions = app.options.link.conditions()}, *udp);
  if (!lagging) {
    return lagging.error();
  }
  const Result<void> outcome = stay_in_room(app, role, identity, **relay, where.invite, *lagging);
  common::send_the_rest(*lagging);
  return outcome;
}

}  // namespace

Result<void> play_online(App& app, Role role, const Destination& where) {
  // A game with accounts would keep the identity, so that players can recognise each other.
  const Result<rollback::Identity> identity = rollback::Identity::generate();
  return identity ? play_as(app, role, *identity, where) : identity.error();
}

Result<void> host_on_lan(App& app, const std::string& name, rollback::LanAccess access) {
  const Result<rollback::Identity> identity = rollback::Identity::generate();
  auto lan = identity ? rollback::LanHost::create({.game = "duel"}) : identity.error();
  Result<Room> room = lan ? lan->open_room(room_config({}), *identity) : lan.error();
  if (!room) {
    return room.error();
  }
  // During matches too, for spectators who come late. It fails only if the room has.
  app.each_frame = [&] { static_cast<void>(lan->announce(*room, name, access)); };
  const Result<void> outcome =
      Lobby(app, *room, Role::host, {"the LAN", "", *identity},
            access == rollback::LanAccess::open
                ? "Players on this LAN do not need it: they choose LAN play."
                : "Players on this LAN see your room, but need the invite to enter.")
          .run();
  app.each_frame = nullptr;
  return outcome;
}

// The room knows the identity, and announces the match as one that is under way.
Result<void> rejoin(App& app) {
  const std::optional<Ticket> ticket = Ticket::load();
  if (!ticket) {
    return rollback::Error(rollback::ErrorCode::file_not_found, "there is no match to rejoin");
  }
  const Result<void> outcome =
      play_as(app, Role::guest, ticket->identity, {ticket->relay, ticket->invite});
  if (!outcome && outcome.error().code() == rollback::ErrorCode::no_such_room) {
    Ticket::discard();
  }
  return outcome;
}

}  // namespace duel
