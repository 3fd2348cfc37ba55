#include "src/room/room_host.hpp"

#include <algorithm>
#include <utility>

#include "sockets/channel/control_stream.hpp"
#include "sockets/relay/relay_control.hpp"
#include "src/basics/assert.hpp"
#include "src/basics/checks.hpp"
#include "src/crypto/primitives.hpp"

namespace rollback::detail {
namespace {

constexpr int max_knocks_opened_a_poll = 2;
constexpr Duration time_to_prove_key = std::chrono::seconds(5);

}  // namespace

Result<void> RoomHost::start_match(std::span<const Address> slots, Bytes settings) noexcept {
  constexpr ErrorCode code = ErrorCode::invalid_argument;
  if (Result<void> checked = first_error({
          check_range("the number of slots", slots.size(), 1, limits::max_players, code),
          check_range("the size of the settings", settings.size(), 0, Room::max_settings_size,
                      code),
      });
      !checked) {
    return checked;
  }
  if (failure_) {
    return *failure_;
  }
  StartMessage start{.number = announced_.number + 1, .settings = settings};
  for (const Address& member : slots) {
    if (!check_member(member)) {
      return Error(ErrorCode::invalid_address, "slot ", start.slot_count,
                   " is given to an address that is not in the room");
    }
    start.slots[start.slot_count++] = member.id();
  }
  fill_random(std::as_writable_bytes(std::span(&start.seed, 1)));
  announce(start);
  return {};
}

Result<void> RoomHost::remove(const Address& member) noexcept {
  if (member == local_address || !check_member(member)) {
    return Error(ErrorCode::invalid_address, "no guest of the room has that address");
  }
  // The next poll finds it without a link and drops it, as the game may be looping over `members`.
  part_from(member, Parting::removed);
  has_removed_ = true;
  return {};
}

void RoomHost::set_locked(bool locked) noexcept {
  locked_ = locked;
  for (std::optional<Guest>& guest : places()) {
    if (locked && guest && !guest->admitted) {
      drop(guest);
    }
  }
}

void RoomHost::deliver(const Address& from, Bytes packet) noexcept {
  const std::optional<Knock> knock = check_knock(invite, packet);
  const auto knocked_so = [&](const auto& guest) { return guest && guest->knock == *knock; };
  if (!knock || std::ranges::any_of(places(), knocked_so) ||
      knocks_opened_ == max_knocks_opened_a_poll) {
    return;
  }
  ++knocks_opened_;
  const std::optional<PublicKey> key = open_knock(*knock, identity_);
  const auto has_key = [&](const auto& guest) { return guest && guest->member.key == *key; };
  // One that has restarted only needs a new handshake, which it starts itself.
  if (!key || std::ranges::any_of(places(), has_key)) {
    return;
  }
  const Result<PairKey> pair_key = identity_.pair_key(*key);
  if (!pair_key) {
    return;
  }
  const auto place = std::ranges::find_if(places(), [](const auto& guest) { return !guest; });
  const Address address = member_address(invite, *key);
  if (locked_ || place == places().end()) {
    relay->send_to(from,
                   make_refusal(*pair_key, *knock, locked_ ? Parting::locked : Parting::full));
  } else if (connect_to(address, *pair_key, std::nullopt)) {
    *place = Guest{.member = {address, *key}, .knock = *knock, .knocked_at = clock_->now()};
  }
}

void RoomHost::tend_members() noexcept {
  knocks_opened_ = 0;
  if (members.empty()) {
    members.push_back({local_address, identity_.public_key()});
  }
  for (std::optional<Guest>& guest : places()) {
    if (guest && !tend(*guest)) {
      drop(guest);
    }
  }
  tell_relay();  // Before any guest hears of a new one, and calls it.
  for (std::optional<Guest>& guest : places()) {
    if (guest && guest->admitted) {
      update(*guest);
    }
  }
}

// That a guest left or fell silent is no reason for new rules: if it was we who paused, the guests
// may still be in a match with each other.
void RoomHost::tell_relay() noexcept {
  relay::Rules rules{.locked = locked_};
  static_assert(max_room_members <= relay::largest_room);
  bool changed = std::exchange(has_removed_, false) || locked_ != relay_rules_.locked;
  std::size_t count = 0;
  for (const RoomMember& guest : members.items().subspan(1)) {
    const Address relayed = envelope->network_address(guest.address.id()).value_or(Address());
    const auto number = static_cast<std::uint32_t>(relayed.id());
    rules.guests[count++] = number;
    changed =
        changed || std::ranges::find(relay_rules_.guests, number) == relay_rules_.guests.end();
  }
  if (changed) {
    relay_rules_ = rules;
  }
  RelayControl::set_rules(*relay, relay_rules_);
}

bool RoomHost::tend(Guest& guest) noexcept {
  const Result<ChannelPeerStats> link = channel->peer_stats(guest.member.address);
  // One with other channels stays for a while too, so that it learns what differs.
  if (!link || !link->connected) {
    return !guest.admitted && clock_->now() - guest.knocked_at < time_to_prove_key;
  }
  if (!guest.admitted || link->restarts != guest.restarts) {
    guest.restarts = link->restarts;
    guest.match_sent = 0;
    // If it crashed before it heard of the match, the others are still waiting for it to begin.
    if (!guest.admitted || guest.match_acknowledged == announced_.number) {
      guest.match_on_arrival = announced_.number;
    }
    ++roster_version_;  // It has a new number at the relay.
  }
  if (control_of(*channel).is_acknowledged(guest.member.address)) {
    guest.match_acknowledged = std::max(guest.match_acknowledged, guest.match_sent);
  }
  if (!std::exchange(guest.admitted, true)) {
    members.push_back(guest.member);
  }
  if (link->silence >= timeout_) {
    part_from(guest.member.address, Parting::silent);  // It may only have paused.
    return false;
  }
  const std::optional<RoomMessage> message = next_from(guest.member.address);
  return !(message && std::holds_alternative<Parting>(*message));
}

// What finds the queue full is tried again in the next poll. The roster goes first, so that the
// guest can reach every player of the match.
void RoomHost::update(Guest& guest) noexcept {
  if (guest.roster_sent != roster_version_ && send(guest.member.address, roster())) {
    guest.roster_sent = roster_version_;
  }
  if (guest.roster_sent == roster_version_ && guest.match_sent != announced_.number &&
      match_ended_ != announced_.number) {
    StartMessage start = announced_;
    start.under_way = guest.match_on_arrival == start.number;
    guest.match_sent = send(guest.member.address, start) ? start.number : guest.match_sent;
  }
}

void RoomHost::drop(std::optional<Guest>& guest) noexcept {
  const Address address = guest->member.address;
  disconnect_from(address);
  roster_version_ +=
      members.erase_if([&](const RoomMember& member) { return member.address == address; });
  guest.reset();
}

RosterMessage RoomHost::roster() const noexcept {
  ROLLBACK_ASSERT(!members.empty() && members.items().front().key == identity_.public_key());
  ROLLBACK_ASSERT(members.items().size() <= max_members_);
  RosterMessage roster;
  for (const RoomMember& member : members.items()) {
    RosterMessage::Entry& entry = roster.entries[roster.count++];
    std::ranges::copy(member.key.bytes(), entry.key.begin());
    entry.relay_number =
        envelope->network_address(member.address.id()).value_or(RelaySocket::creator()).id();
  }
  return roster;
}

}  // namespace rollback::detail
