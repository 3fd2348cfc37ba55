#include "src/room/room_core.hpp"

#include <algorithm>
#include <utility>

#include "sockets/channel/control_stream.hpp"
#include "sockets/relay/relay_control.hpp"
#include "src/basics/assert.hpp"
#include "src/basics/checks.hpp"
#include "src/room/invite.hpp"

namespace rollback::detail {
namespace {

static_assert(max_room_message_size <= ControlStream::max_message_size);

template <class Socket>
Result<void> place(std::optional<Socket>& place, Result<Socket> created) noexcept {
  if (!created) {
    return created.error();
  }
  place = std::move(*created);
  return {};
}

}  // namespace

RoomCore::RoomCore(const RoomConfig& config, const Identity& identity,
                   const Invite& room_invite) noexcept
    : invite(room_invite),
      local_address(member_address(invite, identity.public_key())),
      members(arena, max_room_members, {local_address, identity.public_key()}),
      host_(member_address(invite, invite.host())),
      identity_(identity),
      clock_(config.channel.clock != nullptr ? config.channel.clock : &steady_clock()),
      timeout_(config.timeout),
      max_members_(terms_of(invite).max_members) {}

RoomCore::~RoomCore() {
  for (const RoomMember& member : members.items()) {
    // That socket needed our address, so it was probably made later, and is gone already.
    paths->remove_direct(member.address);
  }
  if (channel) {
    leave();
    channel->flush();
  }
}

Result<void> RoomCore::open(const RoomConfig& config, NonBlockingSocket& inner) {
  const std::uint64_t room = terms_of(invite).room;
  const std::size_t limit = config.max_members.value_or(max_members_);
  Result<void> opened = first_error({
      check_range("RoomConfig::max_members", limit, 2, max_room_members),
      check_range("RoomConfig::timeout, in seconds,", timeout_ / std::chrono::seconds(1), 1, 86400),
  });
  if (opened && limit < max_members_) {
    return Error(ErrorCode::invalid_config, "the invite is for a room of ", max_members_,
                 ", but RoomConfig::max_members is ", limit);
  }
  if (opened && config.relay.kind() == Address::Kind::none) {
    return Error(ErrorCode::invalid_config, "RoomConfig::relay is not set");
  }
  if (opened) {
    opened =
        place(relay, RelaySocket::create(
                         {config.relay, room, is_host(), clock_, timeout_, config.ticket}, inner));
  }
  if (opened) {
    paths.emplace(*relay, static_cast<DatagramSink&>(*this), *clock_);
    opened = place(envelope, EnvelopeSocket::create({.local_id = local_address.id(),
                                                     .match_id = room,
                                                     .clock = clock_,
                                                     .max_peers = max_members_ - 1},
                                                    *paths));
  }
  if (!opened) {
    return opened;
  }
  paths->serve(*envelope);
  ChannelConfig channels = config.channel;
  channels.max_peers = max_members_ - 1;
  return place(channel, ChannelSocket::create(channels, *envelope));
}

void RoomCore::run() noexcept {
  if (const Result<RoomState> in_room = relay->status(); !in_room) {
    failure_ = failure_.value_or(in_room.error());
  } else if (*in_room == RoomState::entered && !failure_) {
    tend_members();
  }
  for (RoomMember& member : members.items()) {
    member.direct = paths->is_direct(member.address);
  }
}

void RoomCore::leave_if_failed() noexcept {
  if (failure_) {
    leave();
    RelayControl::leave(*relay);
  }
}

void RoomCore::leave() noexcept {
  if (std::exchange(has_left_, true)) {
    return;
  }
  if (!is_host()) {
    part_from(host_, Parting::left);
    return;
  }
  for (const RoomMember& member : members.items()) {
    part_from(member.address, Parting::left);
  }
}

Result<RoomState> RoomCore::status() const noexcept {
  if (failure_) {
    return *failure_;
  }
  return members.empty() ? RoomState::connecting : RoomState::entered;
}

Result<void> RoomCore::check_member(const Address& address) const noexcept {
  // One that was removed is listed until the next poll.
  const bool linked = address == local_address || envelope->network_address(address.id());
  if (!linked || std::ranges::count(members.items(), address, &RoomMember::address) == 0) {
    return Error(ErrorCode::invalid_address, "no member of the room has that address");
  }
  return {};
}

std::optional<MatchStart> RoomCore::next_match() noexcept {
  if (std::exchange(taken_number_, announced_.number) == announced_.number) {
    return std::nullopt;
  }
  channel->set_match(announced_.number);
  std::ranges::copy(announced_.settings, taken_settings_.begin());
  MatchStart start{.number = announced_.number,
                   .seed = announced_.seed,
                   .players = std::span(taken_players_).first(announced_.slot_count),
                   .settings = Bytes(taken_settings_).first(announced_.settings.size()),
                   .under_way = announced_.under_way};
  for (std::size_t slot = announced_.slot_count; slot-- > 0;) {
    const Address address = Address::from_id(announced_.slots[slot]);
    taken_players_[slot] = address == local_address ? Player::local() : Player::remote(address);
    start.local_player = address == local_address ? static_cast<int>(slot) : start.local_player;
  }
  return start;
}

Result<void> RoomCore::connect_to(const Address& member, const PairKey& key,
                                  const std::optional<Address>& relay_address) noexcept {
  if (Result<void> added = envelope->add_peer(member.id(), key, relay_address); !added) {
    return added;
  }
  Result<void> added = channel->add_peer(member);
  if (!added) {
    disconnect_from(member);
  }
  return added;
}

void RoomCore::disconnect_from(const Address& member) noexcept {
  // Either may not have it, which is as good.
  static_cast<void>(channel->remove_peer(member));
  static_cast<void>(envelope->remove_peer(member.id()));
  paths->remove_direct(member);
}

// There is no later poll for it, so it goes as a sequenced message, which waits neither for pacing
// nor for an earlier one that was lost.
void RoomCore::part_from(const Address& member, Parting reason) noexcept {
  channel->flush();  // The game's last messages go first.
  // It fails for one that never connected, and so has nothing to be told.
  static_cast<void>(control_of(*channel).send(member, write_room_message(reason, message_buffer_),
                                              Delivery::sequenced));
  envelope->flush();
  disconnect_from(member);
}

bool RoomCore::send(const Address& member, const RoomMessage& message) noexcept {
  return static_cast<bool>(control_of(*channel).send(
      member, write_room_message(message, message_buffer_), Delivery::reliable));
}

// One that cannot be read is skipped, as it may be of a kind that a later release adds.
std::optional<RoomMessage> RoomCore::next_from(const Address& member) noexcept {
  const std::optional<Bytes> bytes = control_of(*channel).next_from(member);
  return bytes ? read_room_message(*bytes) : std::nullopt;
}

void RoomCore::announce(const StartMessage& start) noexcept {
  ROLLBACK_ASSERT(start.settings.size() <= announced_settings_.size());
  ROLLBACK_ASSERT(start.slot_count > 0 && start.slot_count <= taken_players_.size());
  std::ranges::copy(start.settings, announced_settings_.begin());
  announced_ = start;
  announced_.settings = Bytes(announced_settings_).first(start.settings.size());
}

}  // namespace rollback::detail
