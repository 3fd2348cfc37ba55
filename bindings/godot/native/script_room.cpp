#include "script_room.hpp"

#include "script_browser.hpp"
#include "script_class.hpp"

namespace rollback::godot {
namespace {

Address address_from(const Value& member) {
  return Address::from_id(static_cast<std::uint64_t>(member.integer()));
}

Result<NonBlockingSocket*> open_socket(RoomLink& link, const Value& settings) {
  const std::string local = settings["bind_address"].text();
  const Result<Address> address = Address::parse(local);
  if (!local.empty() && !address) {
    return address.error();
  }
  Result<UdpSocket> udp = local.empty() ? UdpSocket::bind(0) : UdpSocket::bind(*address);
  if (!udp) {
    return udp.error();
  }
  link.udp.emplace(std::move(*udp));
  const LinkConditions conditions{.delay = settings["delay"].seconds(),
                                  .jitter = settings["jitter"].seconds(),
                                  .loss = settings["loss"].real()};
  if (conditions.delay == Duration() && conditions.jitter == Duration() && conditions.loss == 0) {
    return &*link.udp;
  }
  Result<ImpairedSocket> impaired = ImpairedSocket::create({.conditions = conditions}, *link.udp);
  if (!impaired) {
    return impaired.error();
  }
  return &link.impaired.emplace(std::move(*impaired));
}

// A guest with one relay goes there even if its name has another address than the invite's.
Result<void> resolve_relays(const Value& names, RoomConfig& config) {
  const Value list = names.converted(GDEXTENSION_VARIANT_TYPE_ARRAY);
  for (std::size_t index = 0; index < list.size(); ++index) {
    const Result<Address> address = UdpSocket::resolve(list.element(index).text());
    if (!address) {
      return address.error();
    }
    (list.size() == 1 ? config.relay : config.relays.emplace_back()) = *address;
  }
  return {};
}

// True once we are in the room.
Result<Value> poll_room(RoomLink& link) {
  if (link.reader == nullptr) {
    link.room->poll();
  }
  const Result<RoomState> state = link.room->status();
  if (!state) {
    return state.error();
  }
  if (link.lan_access) {
    if (const Result<void> announced =
            link.lan->announce(*link.room, link.lan_name, *link.lan_access);
        !announced) {
      return announced.error();
    }
  }
  return Value(*state == RoomState::entered);
}

Result<void> stop_announcing(RoomLink& link) {
  if (!link.lan) {
    return Error(ErrorCode::invalid_state, "This needs a room that we host on the LAN.");
  }
  link.lan_access.reset();
  link.lan->withdraw();
  return {};
}

Result<Value> invite_of(RoomLink& link) {
  return Value(link.room->invite().export_secret());
}

Result<Value> own_id(RoomLink& link) {
  return Value(link.room->local_address().id());
}

Result<Value> is_host(RoomLink& link) {
  return Value(link.room->is_host());
}

Result<Value> next_refusal(RoomLink& link) {
  const std::optional<Error> refusal = link.room->next_refusal();
  return Value(refusal ? refusal->message() : "");
}

Result<Value> members_of(RoomLink& link) {
  Value members = Value::array();
  for (const RoomMember& member : link.room->members()) {
    members.append(member.address.id());
  }
  return members;
}

Result<Value> round_trip_to(RoomLink& link, const Value& member) {
  const Result<ChannelPeerStats> stats = link.room->channel().peer_stats(address_from(member));
  return stats ? Result<Value>(stats->round_trip) : stats.error();
}

Result<void> send_message(RoomLink& link, const Value& member, const Value& bytes) {
  return link.room->channel().send(address_from(member), 0, bytes.bytes());
}

Result<Value> next_message(RoomLink& link) {
  const std::optional<ChannelMessage> message = link.room->channel().next_message();
  return message ? Value::dictionary({{"from", message->from.id()}, {"bytes", message->bytes}})
                 : Value(false);
}

Result<void> start_match(RoomLink& link, const Value& members, const Value& settings) {
  const Value list = members.converted(GDEXTENSION_VARIANT_TYPE_ARRAY);
  std::vector<Address> slots(list.size());
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    slots[slot] = address_from(list.element(slot));
  }
  return link.room->start_match(slots, settings.bytes());
}

Result<Value> next_match(RoomLink& link) {
  const bool playing = link.reader != nullptr && !link.reader->end_reason();
  const std::optional<MatchStart> start = playing ? std::nullopt : link.room->next_match();
  if (!start) {
    return Value(false);
  }
  link.match = start;
  link.reader = nullptr;
  const Value members = Value::array();
  for (const Player& player : start->players) {
    members.append((player.is_local() ? link.room->local_address() : player.address()).id());
  }
  return Value::dictionary(
      {{"members", members}, {"seed", start->seed}, {"settings", start->settings}});
}

Result<void> end_match(RoomLink& link) {
  return link.room->end_match();
}

Result<void> remove_member(RoomLink& link, const Value& member) {
  return link.room->remove_member(address_from(member));
}

Result<void> set_locked(RoomLink& link, const Value& locked) {
  return link.room->set_locked(locked.is_true());
}

}  // namespace

template <class Enter>
Result<void> ScriptRoom::open(const Value& settings, const Enter& enter) {
  auto link = std::make_shared<RoomLink>();
  const std::string secret = settings["identity"].text();
  const Result<Identity> identity = secret.empty() ? Identity::generate() : Identity::parse(secret);
  if (!identity) {
    return identity.error();
  }
  const Result<NonBlockingSocket*> socket = open_socket(*link, settings);
  if (!socket) {
    return socket.error();
  }
  const std::string ticket = settings["ticket"].text();
  const std::string build = settings["build"].text();
  RoomConfig config;  // With calls in an initialiser list, GCC 12 warns wrongly at -O3.
  config.timeout = settings["timeout"].seconds();
  config.ticket = ticket;
  config.outlives_host = settings["outlives_host"].is_true();
  config.build = build;
  if (const Value size = settings["max_members"]; !size.is_nil()) {
    config.max_members = static_cast<std::size_t>(std::max(size.small_integer(), 0));
  }
  if (const Result<void> resolved = resolve_relays(settings["relays"], config); !resolved) {
    return resolved;
  }
  Result<Room> room = enter(*link, config, *identity, **socket);
  if (!room) {
    return room.error();
  }
  link->room.emplace(std::move(*room));
  link_ = std::move(link);
  return {};
}

Result<void> ScriptRoom::host(const Value& settings) {
  return open(settings,
              [](RoomLink& /*link*/, const RoomConfig& config, const Identity& identity,
                 NonBlockingSocket& socket) { return Room::host(config, identity, socket); });
}

Result<void> ScriptRoom::join(const Value& settings, const Value& invite) {
  const Result<Invite> parsed = Invite::parse(invite.text());
  if (!parsed) {
    return parsed.error();
  }
  return open(settings, [&](RoomLink& /*link*/, const RoomConfig& config, const Identity& identity,
                            NonBlockingSocket& socket) {
    return Room::join(config, identity, *parsed, socket);
  });
}

Result<void> ScriptRoom::host_lan(const Value& settings, const Value& name,
                                  const Value& open_to_all) {
  const std::string game = settings["lan_game"].text();
  Result<LanHost> lan = LanHost::create({.game = game});
  if (!lan) {
    return lan.error();
  }
  return open(settings, [&](RoomLink& link, const RoomConfig& config, const Identity& identity,
                            NonBlockingSocket& /*socket*/) {
    link.lan_name = name.text();
    link.lan_access = open_to_all.is_true() ? LanAccess::open : LanAccess::invite_only;
    link.impaired.reset();  // A LanHost has a socket of its own.
    link.udp.reset();
    return link.lan.emplace(std::move(*lan)).open_room(config, identity);
  });
}

Result<void> ScriptRoom::join_lan(const Value& settings, const Value& browser, const Value& id,
                                  const Value& invite) {
  const ScriptBrowser* found = ScriptClass<ScriptBrowser>::find(browser);
  if (found == nullptr || !found->browser) {
    return Error(ErrorCode::invalid_state, "The browser is not listening.");
  }
  return open(settings, [&](RoomLink& /*link*/, const RoomConfig& config, const Identity& identity,
                            NonBlockingSocket& socket) {
    return found->browser->join(static_cast<std::uint64_t>(id.integer()), config, identity, socket,
                                invite.text());
  });
}

template <auto Function, class... Values>
auto ScriptRoom::with_link(const Values&... values)
    -> decltype(Function(std::declval<RoomLink&>(), values...)) {
  if (!link_) {
    return Error(ErrorCode::invalid_state, "The room is not open.");
  }
  return Function(*link_, values...);
}

void ScriptRoom::register_class() {
  using Self = ScriptRoom;
  ScriptClass<Self>("RollbackNativeRoom")
      .method<&Self::host>("host")
      .method<&Self::join>("join")
      .method<&Self::host_lan>("host_lan")
      .method<&Self::join_lan>("join_lan")
      .method<&Self::with_link<stop_announcing>>("stop_announcing")
      .method<&Self::with_link<poll_room>>("poll")
      .method<&Self::with_link<invite_of>>("invite")
      .method<&Self::with_link<own_id>>("own_id")
      .method<&Self::with_link<is_host>>("is_host")
      .method<&Self::with_link<next_refusal>>("next_refusal")
      .method<&Self::with_link<members_of>>("members")
      .method<&Self::with_link<round_trip_to, Value>>("round_trip")
      .method<&Self::with_link<send_message, Value, Value>>("send")
      .method<&Self::with_link<next_message>>("next_message")
      .method<&Self::with_link<start_match, Value, Value>>("start_match")
      .method<&Self::with_link<next_match>>("next_match")
      .method<&Self::with_link<end_match>>("end_match")
      .method<&Self::with_link<remove_member, Value>>("remove_member")
      .method<&Self::with_link<set_locked, Value>>("set_locked");
}

}  // namespace rollback::godot
