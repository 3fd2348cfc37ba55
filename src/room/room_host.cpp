#include "src/room/room_host.hpp"

#include <algorithm>
#include <utility>

#include "sockets/channel/control_stream.hpp"
#include "src/basics/assert.hpp"
#include "src/basics/checks.hpp"
#include "src/room/seed_draw.hpp"

namespace rollback::detail {
namespace {

constexpr Duration time_to_prove_key = std::chrono::seconds(5);
// A guest may have heard of a few matches that its host's heir has not.
constexpr std::uint32_t most_matches_missed = 16;
// Each earlier heir may have skipped that many numbers, unheard by this one.
constexpr std::uint32_t most_numbers_missed = 64 * most_matches_missed;

// Or zeros. The other players would take a bad signature for our cheating.
Share usable_share(const GuestPlace& guest, const Digest& pledge) noexcept {
  return guest.share && is_signed_share(*guest.share, pledge, guest.member.key) ? *guest.share
                                                                                : Share{};
}

}  // namespace

RoomHost::RoomHost(RoomLinks& room, const Charter& charter) noexcept
    : doorman(room, charter), room_(&room) {
  draw_anew();
  room.terms.last_match = std::max(room.terms.last_match, room.board.announced().number);
  inherited_match_ = room.terms.last_match;
  auto place = doorman.places().begin();
  for (const RoomMember& member : room.members.items()) {
    if (const Result<ChannelPeerStats> link = room.channel->peer_stats(member.address);
        member.address != room.local_address) {
      // One that restarts before it says what it knows was most likely in the match.
      *place++ = GuestPlace{.member = member,
                            .admitted = true,
                            .knows_us = false,
                            .restarts = link ? link->restarts : 0,
                            .match_acknowledged = room.board.announced().number};
    }
  }
}

void RoomHost::draw_anew() noexcept {
  fill_random(hidden_);
  pledge_ = pledge_of(hidden_);
  for (std::optional<GuestPlace>& guest : doorman.places()) {
    if (guest) {
      guest->share.reset();
    }
  }
}

// Until a guest follows this heir, it may know matches that we missed, and would ignore their
// numbers.
std::uint32_t RoomHost::next_match_number() noexcept {
  const bool all_follow = std::ranges::all_of(
      doorman.places(), [](const auto& guest) { return !guest || guest->knows_us; });
  return std::max(room_->terms.last_match,
                  all_follow ? 0 : inherited_match_ + most_matches_missed) +
         1;
}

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
  if (room_->failure) {
    return *room_->failure;
  }
  StartMessage start{.number = next_match_number(), .settings = settings};
  SeatsMessage seats{.match = start.number};
  DrawMessage draw{.revealed = hidden_};
  for (const Address& member : slots) {
    const std::size_t slot = start.slot_count++;
    if (member == Address()) {
      seats.open |= static_cast<std::uint16_t>(1U << slot);
      fill_random(std::as_writable_bytes(std::span(start.slots).subspan(slot, 1)));
      continue;
    }
    if (!room_->check_member(member)) {
      return Error(ErrorCode::invalid_address, "slot ", slot,
                   " is given to an address that is not in the room");
    }
    start.slots[slot] = member.id();
    for (const std::optional<GuestPlace>& guest : doorman.places()) {
      if (guest && guest->member.address == member &&
          std::ranges::count(slots.first(slot), member) == 0) {
        draw.shares[slot] = usable_share(*guest, pledge_);
      }
    }
  }
  if (std::cmp_equal(std::ranges::count(slots, Address()), slots.size())) {
    return Error(ErrorCode::invalid_address, "at least one slot needs a member of the room");
  }
  draw_ = draw;
  start.seed = seed_of(draw);
  room_->terms.last_match = start.number;
  room_->board.set_seats(seats);
  room_->board.announce(start, true);
  ++news_;
  draw_anew();
  return {};
}

void RoomHost::give_slot(const Address& member) noexcept {
  MatchBoard& board = room_->board;
  const std::optional<std::size_t> slot = board.free_slot();
  if (slot && !board.plays(member) && room_->has_match()) {
    SeatsMessage seats = board.seats();
    seats.holders[*slot] = member.id();
    board.set_seats(seats);
    ++news_;
  }
}

void RoomHost::reopen_slots() noexcept {
  SeatsMessage seats = room_->board.seats();
  for (std::uint64_t& holder : seats.holders) {
    if (holder != 0 && !room_->check_member(Address::from_id(holder))) {
      holder = 0;
      room_->board.set_seats(seats);
      ++news_;
    }
  }
}

void RoomHost::end_match() noexcept {
  room_->terms.ended_match = room_->terms.last_match;
  ++news_;
}

Result<void> RoomHost::remove(const Address& member) noexcept {
  if (member == room_->local_address || !room_->check_member(member)) {
    return Error(ErrorCode::invalid_address, "no guest of the room has that address");
  }
  // The next poll finds it without a link and drops it, as the game may be looping over `members`.
  room_->part_from(member, Parting::removed);
  has_removed_ = true;
  return {};
}

void RoomHost::set_locked(bool locked) noexcept {
  news_ += std::exchange(room_->terms.locked, locked) != locked ? 1U : 0U;
  for (std::optional<GuestPlace>& guest : doorman.places()) {
    if (locked && guest && !guest->admitted) {
      drop(guest);
    }
  }
}

void RoomHost::leave() noexcept {
  for (const RoomMember& member : room_->members.items()) {
    room_->part_from(member.address, Parting::left);
  }
}

Result<void> RoomHost::tend() noexcept {
  if (room_->terms.host_timeout != 0 &&
      RelayControl::view(*room_->relay).version == relay::first_version) {
    return Error(ErrorCode::other_version,
                 "the relay is too old for RoomConfig::outlives_host; update the relay");
  }
  doorman.end_poll();
  if (room_->members.empty()) {
    room_->members.push_back({room_->local_address, room_->identity.public_key()});
  }
  for (std::optional<GuestPlace>& guest : doorman.places()) {
    if (guest && !tend(*guest)) {
      drop(guest);
    }
  }
  reopen_slots();
  tell_relay();  // Before any guest hears of a new one, and calls it.
  for (std::optional<GuestPlace>& guest : doorman.places()) {
    if (guest && guest->knows_us) {
      update(*guest);
    }
  }
  return {};
}

// That a guest left or fell silent is no reason for new rules: if it was we who paused, the guests
// may still be in a match with each other. Heirs, though, must be known exactly.
void RoomHost::tell_relay() noexcept {
  const relay::Rules rules = room_->rules();
  const bool has_newcomer = std::ranges::any_of(rules.guests, [&](std::uint32_t number) {
    return number != 0 && std::ranges::count(relay_rules_.guests, number) == 0;
  });
  if (std::exchange(has_removed_, false) || has_newcomer || rules.locked != relay_rules_.locked ||
      rules.host_timeout != 0) {
    relay_rules_ = rules;
  }
  RelayControl::set_rules(*room_->relay, relay_rules_);
  RelayControl::set_host(*room_->relay, {.number = room_->relay_number_of(room_->local_address),
                                         .timeout = rules.host_timeout});
}

bool RoomHost::tend(GuestPlace& guest) noexcept {
  const Address& address = guest.member.address;
  const std::uint32_t match = room_->board.announced().number;
  const Duration waited = room_->clock.now() - guest.knocked_at;
  const Result<ChannelPeerStats> link = room_->channel->peer_stats(address);
  // One with other channels stays for a while too, so that it learns what differs. An heir may
  // still be shaking hands with the last guest that came.
  if (!link || !link->connected) {
    return guest.admitted ? link && link->silence < room_->timeout : waited < time_to_prove_key;
  }
  if (std::exchange(guest.restarts, link->restarts) != link->restarts) {
    guest.listens = false;
    guest.knows_us = true;
    guest.pledge_sent = {};
    guest.share.reset();
    guest.match_sent = 0;
    // If it crashed before it heard of the match, the others are still waiting for it to begin.
    guest.match_on_arrival = guest.match_acknowledged == match ? match : guest.match_on_arrival;
    ++news_;  // It has a new number at the relay.
  }
  if (control_of(*room_->channel).is_acknowledged(address)) {
    guest.match_acknowledged = std::max(guest.match_acknowledged, guest.match_sent);
  }
  if (link->silence >= room_->timeout) {
    room_->part_from(address, Parting::silent);  // It may only have paused.
    return false;
  }
  const std::optional<RoomMessage> message = room_->next_from(address);
  return (!message || hear(guest, *message)) &&
         (guest.admitted || waited < std::max(time_to_prove_key, room_->timeout));
}

bool RoomHost::hear(GuestPlace& guest, const RoomMessage& message) noexcept {
  const std::uint32_t match = room_->board.announced().number;
  if (const auto* share = std::get_if<ShareMessage>(&message)) {
    guest.share = share->pledge == pledge_ ? share->share : guest.share;
    guest.listens = true;
    if (!std::exchange(guest.admitted, true)) {
      guest.match_on_arrival = match;
      room_->members.push_back(guest.member);
      ++news_;
    }
  } else if (const auto* follow = std::get_if<FollowMessage>(&message);
             follow != nullptr && !guest.knows_us) {
    guest.knows_us = guest.listens = true;
    guest.match_sent = guest.match_acknowledged = std::min(follow->last_match, match);
    if (follow->last_match - room_->terms.last_match <= most_numbers_missed) {
      room_->terms.last_match = follow->last_match;
    }
  } else if (const auto* request = std::get_if<SlotRequest>(&message);
             request != nullptr && request->match == match && guest.admitted) {
    give_slot(guest.member.address);
  }
  return !std::holds_alternative<Parting>(message);
}

// What finds the queue full is tried again in the next poll. The roster goes before the match, so
// that the guest can reach every player, and the next pledge after it.
void RoomHost::update(GuestPlace& guest) noexcept {
  const Result<ChannelPeerStats> link = room_->channel->peer_stats(guest.member.address);
  if (link && link->connected && (!guest.listens || (send_news(guest) && send_match(guest))) &&
      guest.pledge_sent != pledge_ && room_->send(guest.member.address, PledgeMessage{pledge_})) {
    guest.pledge_sent = pledge_;
  }
}

bool RoomHost::send_news(GuestPlace& guest) noexcept {
  const Address& to = guest.member.address;
  if (guest.news_sent == news_) {
    return true;
  }
  TermsMessage terms = room_->terms;
  terms.room_secret = terms.host_timeout != 0 ? terms.room_secret : Secret();
  const SeatsMessage& seats = room_->board.seats();
  if (room_->send(to, terms) && room_->send(to, roster()) &&
      (seats.open == 0 || room_->send(to, seats))) {
    guest.news_sent = news_;
  }
  return guest.news_sent == news_;
}

bool RoomHost::send_match(GuestPlace& guest) noexcept {
  StartMessage start = room_->board.announced();
  if (guest.match_sent == start.number || !room_->has_match()) {
    return true;
  }
  start.under_way = guest.match_on_arrival == start.number;
  if (room_->send(guest.member.address, draw_) && room_->send(guest.member.address, start)) {
    guest.match_sent = start.number;
  }
  return guest.match_sent == start.number;
}

void RoomHost::drop(std::optional<GuestPlace>& guest) noexcept {
  const Address address = guest->member.address;
  room_->disconnect_from(address);
  news_ +=
      room_->members.erase_if([&](const RoomMember& member) { return member.address == address; });
  guest.reset();
}

RosterMessage RoomHost::roster() const noexcept {
  const std::span<const RoomMember> members = room_->members.items();
  ROLLBACK_ASSERT(!members.empty() && members.front().address == room_->local_address);
  ROLLBACK_ASSERT(members.size() <= room_->max_members);
  RosterMessage roster;
  for (const RoomMember& member : members) {
    RosterMessage::Entry& entry = roster.entries[roster.count++];
    std::ranges::copy(member.key.bytes(), entry.key.begin());
    entry.relay_number = room_->relay_number_of(member.address);
  }
  return roster;
}

}  // namespace rollback::detail
