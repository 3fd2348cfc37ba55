#include "src/room/room_links.hpp"

#include <algorithm>
#include <utility>

#include "sockets/channel/control_stream.hpp"
#include "src/basics/checks.hpp"

namespace rollback::detail {
namespace {

static_assert(max_room_message_size <= ControlStream::max_message_size);
static_assert(max_room_members <= relay::largest_room);

template <class Socket>
Result<void> place(std::optional<Socket>& place, Result<Socket> created) noexcept {
  if (!created) {
    return created.error();
  }
  place = std::move(*created);
  return {};
}

Result<void> check_room_config(const RoomConfig& config, std::size_t invited) noexcept {
  const std::size_t limit = config.max_members.value_or(invited);
  if (Result<void> checked = first_error({
          check_range("RoomConfig::max_members", limit, 2, max_room_members),
          check_range("RoomConfig::timeout, in seconds,", config.timeout / std::chrono::seconds(1),
                      1, 86400),
          check_range("the number of RoomConfig::relays", config.relays.size(), 0,
                      relay::max_relays - (config.relay == Address() ? 0 : 1)),
      });
      !checked) {
    return checked;
  }
  if (limit < invited) {
    return Error(ErrorCode::invalid_config, "the invite is for a room of ", invited,
                 ", but RoomConfig::max_members is ", limit);
  }
  if (!std::ranges::all_of(config.relays, [](const Address& relay) {
        return relay.kind() == Address::Kind::id || relay.port() != 0;
      })) {
    return Error(ErrorCode::invalid_config,
                 "each of RoomConfig::relays needs an address and a port");
  }
  if (!BuildName::from(config.build)) {
    return Error(ErrorCode::invalid_config, "RoomConfig::build must be at most ",
                 Room::max_build_size, " printable ASCII characters");
  }
  return {};
}

Result<Address> first_relay(const RoomConfig& config, const Address& invited) {
  if (config.relay != Address()) {
    return config.relay;
  }
  if (config.relays.empty()) {
    return invited != Address()
               ? Result<Address>(invited)
               : Error(ErrorCode::invalid_config,
                       "RoomConfig::relay is not set, and no invite names a relay");
  }
  if (invited != Address() && std::ranges::count(config.relays, invited) == 0) {
    return Error(ErrorCode::invalid_address, "the invite names the relay ", invited.to_string(),
                 ", which this game does not use");
  }
  return invited != Address() ? invited : config.relays.front();
}

}  // namespace

RoomLinks::RoomLinks(const RoomConfig& config, const Identity& own,
                     const Invite& room_invite) noexcept
    : invite(room_invite),
      identity(own),
      local_address(member_address(invite, own.public_key())),
      clock(config.channel.clock != nullptr ? *config.channel.clock : steady_clock()),
      timeout(config.timeout),
      max_members(terms_of(invite).max_members),
      board(local_address),
      members(arena, max_room_members, {local_address, own.public_key()}) {}

Result<void> RoomLinks::open_relay(const RoomConfig& config, bool creates,
                                   NonBlockingSocket& inner) {
  const Result<Address> first = first_relay(config, invite.relay());
  if (!first) {
    return first.error();
  }
  if (Result<void> opened = place(
          relay,
          RelaySocket::create(
              {*first, terms_of(invite).room, creates, &clock, timeout, config.ticket}, inner));
      !opened) {
    return opened;
  }
  pins_relays = config.relay != Address() || !config.relays.empty();
  InviteAccess::set_relay(invite, terms_of(invite).is_long ? Address() : *first);
  terms.relays[terms.relay_count++] = *first;
  for (const Address& other : config.relays) {
    if (other != *first) {
      terms.relays[terms.relay_count++] = other;
      RelayControl::add_relay(*relay, other);
    }
  }
  return {};
}

Result<void> RoomLinks::open_sockets(const RoomConfig& config, bool creates,
                                     NonBlockingSocket& inner, DatagramSink& admission) {
  Result<void> opened = check_room_config(config, max_members);
  opened = opened ? open_relay(config, creates, inner) : opened;
  if (opened) {
    build = *BuildName::from(config.build);
    paths.emplace(*relay, admission, clock);
    opened = place(envelope, EnvelopeSocket::create({.local_id = local_address.id(),
                                                     .match_id = terms_of(invite).room,
                                                     .clock = &clock,
                                                     .max_peers = max_members - 1},
                                                    *paths));
  }
  if (!opened) {
    return opened;
  }
  paths->serve(*envelope);
  if (config.direct_paths != nullptr) {
    signalling_.emplace(*config.direct_paths, *paths, local_address);
  }
  ChannelConfig channels = config.channel;
  channels.max_peers = max_members - 1;
  return place(channel, ChannelSocket::create(channels, *envelope));
}

Result<void> RoomLinks::check_member(const Address& address) const noexcept {
  // One that was removed is listed until the next poll.
  const bool linked = address == local_address || envelope->network_address(address.id());
  if (!linked || std::ranges::count(members.items(), address, &RoomMember::address) == 0) {
    return Error(ErrorCode::invalid_address, "no member of the room has that address");
  }
  return {};
}

std::uint32_t RoomLinks::relay_number_of(const Address& member) const noexcept {
  const Address relayed = member == local_address
                              ? relay->local_address()
                              : envelope->network_address(member.id()).value_or(Address());
  return static_cast<std::uint32_t>(relayed.id());
}

relay::Rules RoomLinks::rules() const noexcept {
  relay::Rules rules{.locked = terms.locked, .host_timeout = terms.host_timeout};
  std::size_t count = 0;
  bool is_after_us = false;
  for (const RoomMember& member : members.items()) {
    if (is_after_us) {
      rules.guests[count++] = relay_number_of(member.address);
    }
    is_after_us = is_after_us || member.address == local_address;
  }
  return rules;
}

Result<void> RoomLinks::connect_to(const Address& member, const PairKey& key,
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

void RoomLinks::disconnect_from(const Address& member) noexcept {
  // Either may not have it, which is as good.
  static_cast<void>(channel->remove_peer(member));
  static_cast<void>(envelope->remove_peer(member.id()));
  if (signalling_) {
    signalling_->forget(member);
  }
  paths->remove_direct(member);
}

// There is no later poll for it, so it goes as a sequenced message, which waits neither for pacing
// nor for an earlier one that was lost.
void RoomLinks::part_from(const Address& member, Parting reason) noexcept {
  channel->flush();  // The game's last messages go first.
  for (int copy = 0; copy < 3; ++copy) {
    // It fails for one that never connected, and so has nothing to be told.
    send(member, reason, Delivery::sequenced);
  }
  envelope->flush();
  disconnect_from(member);
}

bool RoomLinks::send(const Address& member, const RoomMessage& message,
                     Delivery delivery) noexcept {
  return static_cast<bool>(
      control_of(*channel).send(member, write_room_message(message, message_buffer_), delivery));
}

// One that cannot be read is skipped, as it may be of a kind that a later release adds.
std::optional<RoomMessage> RoomLinks::next_from(const Address& member) noexcept {
  const std::optional<Bytes> bytes = control_of(*channel).next_from(member);
  const std::optional<RoomMessage> message = bytes ? read_room_message(*bytes) : std::nullopt;
  const auto* signal = message ? std::get_if<SignalMessage>(&*message) : nullptr;
  if (signal != nullptr && signalling_) {
    if (const Result<ChannelPeerStats> link = channel->peer_stats(member)) {
      signalling_->take_signal(member, link->restarts, signal->text);
    }
  }
  return message;
}

void RoomLinks::send_signals() noexcept {
  if (!signalling_) {
    return;
  }
  for (const RoomMember& member : members.items()) {
    // A signal is given once, so it waits for an empty queue, which cannot refuse it.
    const Result<ChannelPeerStats> link = channel->peer_stats(member.address);
    if (link && link->connected && control_of(*channel).is_acknowledged(member.address)) {
      const std::string_view signal = signalling_->next_signal(member.address, link->restarts);
      if (!signal.empty()) {
        send(member.address, SignalMessage{bytes_of(signal)});
      }
    }
  }
}

}  // namespace rollback::detail
