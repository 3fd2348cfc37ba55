#include "src/room/room_guest.hpp"

#include <algorithm>

#include "sockets/channel/control_stream.hpp"

namespace rollback::detail {
namespace {

Error explain(Parting reason) noexcept {
  switch (reason) {
    case Parting::removed:
      return Error(ErrorCode::room_gone, "the host has removed us from the room");
    case Parting::silent:
      return Error(ErrorCode::room_gone,
                   "the host has dropped us: it heard nothing from us for its RoomConfig::timeout");
    case Parting::left:
      break;
  }
  return Error(ErrorCode::room_gone, "the host has left the room");
}

std::size_t times_listed(const RosterMessage& roster, Bytes key) noexcept {
  return static_cast<std::size_t>(std::ranges::count_if(
      std::span(roster.entries).first(roster.count),
      [&](const RosterMessage::Entry& entry) { return std::ranges::equal(entry.key, key); }));
}

}  // namespace

const RoomMember* RoomGuest::host() const noexcept {
  if (!room_->members.empty()) {
    return &room_->members.items().front();
  }
  return entry_.host() ? &*entry_.host() : nullptr;
}

void RoomGuest::deliver(const Address& from, Bytes packet) noexcept {
  if (room_->members.empty()) {
    entry_.deliver(from, packet);
  }
}

Result<void> RoomGuest::tend() noexcept {
  Result<void> tended = room_->members.empty() ? entry_.tend() : Result<void>();
  if (tended && host() != nullptr && room_->envelope->network_address(host()->address.id())) {
    // It says if the host has other channels.
    const Result<ChannelPeerStats> link = room_->channel->peer_stats(host()->address);
    tended = link ? tended : link.error();
  }
  for (int count = 0; tended && host() != nullptr && count < max_messages_of_member_a_poll;
       ++count) {
    const std::optional<RoomMessage> message = room_->next_from(host()->address);
    if (!message) {
      break;
    }
    tended = obey(*message);
  }
  const bool has_left = RelayControl::view(*room_->relay).host.has_left;
  if (tended && has_left && !terms_of(room_->invite).outlives_host) {
    return explain(Parting::left);
  }
  if (!tended || room_->members.empty()) {
    return tended;
  }
  for (const RoomMember& guest : room_->members.items().subspan(1)) {
    room_->next_from(guest.address);  // Only its signals count.
  }
  return watch_host();
}

Result<void> RoomGuest::obey(const RoomMessage& message) noexcept {
  MatchBoard& board = room_->board;
  if (const auto* roster = std::get_if<RosterMessage>(&message)) {
    return follow(*roster);
  }
  if (const auto* reason = std::get_if<Parting>(&message)) {
    host_has_left_ = true;
    const bool has_heirs = terms_of(room_->invite).outlives_host && !room_->members.empty();
    return *reason == Parting::left && has_heirs ? Result<void>() : explain(*reason);
  }
  if (const auto* terms = std::get_if<TermsMessage>(&message)) {
    take(*terms);
  } else if (const auto* pledge = std::get_if<PledgeMessage>(&message)) {
    room_->send(host()->address, witness_.answer(*pledge, room_->identity));
  } else if (const auto* draw = std::get_if<DrawMessage>(&message)) {
    witness_.take(*draw);
  } else if (const auto* seats = std::get_if<SeatsMessage>(&message);
             seats != nullptr && seats->match >= board.announced().number) {
    board.set_seats(*seats);
  } else if (const auto* start = std::get_if<StartMessage>(&message);
             start != nullptr && start->number > board.announced().number) {
    board.announce(*start, witness_.judge(*start, board.seats_of(start->number),
                                          room_->local_address, room_->members.items()));
  }
  return {};
}

void RoomGuest::take(const TermsMessage& terms) noexcept {
  room_->terms = terms;
  for (const Address& relay : std::span(terms.relays).first(terms.relay_count)) {
    if (!room_->pins_relays) {
      RelayControl::add_relay(*room_->relay, relay);
    }
  }
}

void RoomGuest::request_slot() noexcept {
  if (control_of(*room_->channel).is_acknowledged(host()->address)) {
    room_->send(host()->address, SlotRequest{room_->board.announced().number});
  }
}

void RoomGuest::leave() noexcept {
  if (host() != nullptr) {
    room_->part_from(host()->address, Parting::left);
  }
}

Result<void> RoomGuest::check(const RosterMessage& roster) const noexcept {
  if (roster.count > room_->max_members) {
    return Error(ErrorCode::invalid_config, "the host lists ", roster.count,
                 " members, but its invite is for a room of ", room_->max_members);
  }
  const bool distinct = std::ranges::all_of(
      std::span(roster.entries).first(roster.count),
      [&](const RosterMessage::Entry& entry) { return times_listed(roster, entry.key) == 1; });
  if (!distinct || !std::ranges::equal(roster.entries[0].key, host()->key.bytes()) ||
      times_listed(roster, room_->identity.public_key().bytes()) == 0) {
    return Error(ErrorCode::invalid_key, "the host's roster lacks it or us, or repeats a member");
  }
  return {};
}

Result<void> RoomGuest::follow(const RosterMessage& roster) noexcept {
  if (Result<void> checked = check(roster); !checked) {
    return checked;
  }
  for (const RoomMember& member : room_->members.items()) {
    if (times_listed(roster, member.key.bytes()) == 0) {
      room_->disconnect_from(member.address);
    }
  }
  follow_due_.reset();
  room_->members.clear();
  for (const RosterMessage::Entry& entry : std::span(roster.entries).first(roster.count)) {
    const Result<PublicKey> key = PublicKey::from_bytes(entry.key);
    if (!key) {
      return key.error();
    }
    const Address address = member_address(room_->invite, *key);
    const Address relayed = Address::from_id(entry.relay_number);
    // It has restarted since the roster from which we added it.
    if (!room_->envelope->is_established(address.id()) &&
        room_->envelope->network_address(address.id()) != relayed) {
      room_->disconnect_from(address);
    }
    if (address != room_->local_address && !room_->envelope->network_address(address.id())) {
      const Result<PairKey> pair_key = room_->identity.pair_key(*key);
      if (Result<void> connected =
              pair_key ? room_->connect_to(address, *pair_key, relayed) : pair_key.error();
          !connected) {
        return connected;
      }
    }
    room_->members.push_back({address, *key});
  }
  return {};
}

}  // namespace rollback::detail
