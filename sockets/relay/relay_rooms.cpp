#include "sockets/relay/relay_rooms.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <limits>

#include "src/basics/assert.hpp"
#include "src/crypto/primitives.hpp"

namespace rollback::detail::relay {
namespace {

// A member that crashed looks like a stranger until the host has seen its key, so even a locked
// room lets a few wait.
constexpr int most_waiting_when_locked = 4;
constexpr int most_waiting_of_one_origin = 2;
// After this, one that waits gives way to a newcomer who needs the place.
constexpr Duration time_to_be_accepted = std::chrono::seconds(10);
// A member pings every second.
constexpr Duration longest_silence_of_live_member = std::chrono::milliseconds(1500);
// It leaves room to skip the numbers that are taken.
constexpr std::uint32_t last_usable_number =
    std::numeric_limits<std::uint32_t>::max() - largest_room;

// One subscriber has every port of an IPv4 address, and at least a /64 of IPv6.
Address ip_of(const Address& address) noexcept {
  const std::span<const std::uint8_t> ip = address.ip();
  if (address.kind() == Address::Kind::ipv4) {
    return Address::from_ipv4({ip[0], ip[1], ip[2], ip[3]}, 0);
  }
  // 6to4 gives an IPv4 address a whole /48.
  if (address.kind() == Address::Kind::ipv6 && ip[0] == 0x20 && ip[1] == 0x02) {
    return Address::from_ipv4({ip[2], ip[3], ip[4], ip[5]}, 0);
  }
  if (address.kind() == Address::Kind::ipv6) {
    std::array<std::uint8_t, 16> prefix{};
    std::ranges::copy(ip.first(8), prefix.begin());
    return Address::from_ipv6(prefix, 0);
  }
  return address;
}

std::span<const OpenRoom::Place> places_of(const OpenRoom& room) noexcept {
  return std::span(room.places).first(room.size);
}

}  // namespace

// Each member and each room can name an IP of its own, and a move briefly names one more.
Rooms::Rooms(Arena& arena, const RelayServerConfig& limits) noexcept
    : limits_(limits),
      rooms_(arena, limits.max_rooms),
      ips_(arena, std::size_t{limits.max_members} + limits.max_rooms + 1),
      seats_(arena.take<Member>(limits.max_members)),
      free_seats_(arena.take<std::uint32_t>(limits.max_members,
                                            [&](std::size_t index) {
                                              return limits.max_members - 1 -
                                                     static_cast<std::uint32_t>(index);
                                            })),
      free_count_(free_seats_.size()) {}

Member* Rooms::at_seat(std::uint32_t seat, std::uint64_t token) const noexcept {
  if (seat >= seats_.size()) {
    return nullptr;
  }
  Member& member = seats_[seat];
  return member.room != nullptr && member.token == token ? &member : nullptr;
}

Member* Rooms::in_room(std::uint64_t room_id, std::uint64_t token) const noexcept {
  if (const OpenRoom* room = rooms_.find(Address::from_id(room_id))) {
    for (const OpenRoom::Place& place : places_of(*room)) {
      if (Member* member = at_seat(place.seat, token)) {
        return member;
      }
    }
  }
  return nullptr;
}

Member* Rooms::numbered(const OpenRoom& room, std::uint32_t number) const noexcept {
  for (const OpenRoom::Place& place : places_of(room)) {
    if (place.number == number) {
      return &seats_[place.seat];
    }
  }
  return nullptr;
}

bool Rooms::is_hosted(std::uint64_t room_id, Duration now) const noexcept {
  const OpenRoom* room = rooms_.find(Address::from_id(room_id));
  const Member* host = room != nullptr ? numbered(*room, room->host.number) : nullptr;
  return host != nullptr && now - host->last_heard < longest_silence_of_live_member;
}

bool Rooms::is_heir(const Member& member, Duration now) const noexcept {
  const OpenRoom& room = *member.room;
  const Duration patience = std::chrono::seconds(room.rules.host_timeout);
  const auto is_there = [&](std::uint32_t number) {
    const Member* other = numbered(room, number);
    return other != nullptr && now - other->last_heard < patience;
  };
  if (patience == Duration::zero() || is_there(room.host.number)) {
    return false;
  }
  // The host went with the earlier relay, and its list of heirs too.
  if (room.rules_serial == 0) {
    return room.reopened_at && member.rejoined &&
           (room.host.has_left || now - *room.reopened_at >= patience);
  }
  const auto first = std::ranges::find_if(room.rules.guests, is_there);
  return first != room.rules.guests.end() && *first == member.number;
}

// Whether someone is there who can admit a newcomer, now or as the heir.
bool Rooms::has_a_future(const OpenRoom& room) const noexcept {
  return std::ranges::any_of(places_of(room), [&](const OpenRoom::Place& place) {
    const Member& member = seats_[place.seat];
    return member.number == room.host.number || (room.rules.host_timeout != 0 && member.accepted) ||
           (member.rejoined && room.rules_serial == 0 && !room.host.has_left);
  });
}

std::optional<Refusal> Rooms::objection_to_joining(const OpenRoom* room, const Address& origin,
                                                   Duration now) noexcept {
  if (room == nullptr || !has_a_future(*room)) {
    return Refusal::no_such_room;
  }
  if (room->size == limits_.room_size || !may_wait(*room, origin)) {
    put_out_stragglers(*room, now);
  }
  if (!may_wait(*room, origin)) {
    return Refusal::room_locked;
  }
  return room->last_number >= last_usable_number ? std::optional(Refusal::room_full) : std::nullopt;
}

std::optional<Refusal> Rooms::objection_to_claim(const OpenRoom& room, const Claim& claim,
                                                 Duration now) const noexcept {
  // Where there are heirs, a guest may have missed a succession, and may even have come first.
  const bool host_fits =
      claim.host == room.host.number ||
      (claim.host_timeout != 0 &&
       (claim.number != claim.host ||
        (room.rules_serial == 0 && numbered(room, room.host.number) == nullptr)));
  if (!room.reopened_at || !host_fits || claim.host_timeout != room.rules.host_timeout ||
      numbered(room, claim.number) != nullptr) {
    return Refusal::room_exists;
  }
  const bool expected = room.rules_serial == 0
                            ? now - *room.reopened_at < std::chrono::seconds(limits_.member_timeout)
                            : std::ranges::count(room.rules.guests, claim.number) > 0;
  return expected ? std::nullopt : std::optional(Refusal::room_gone);
}

// With no `room`, a new one is needed.
std::optional<Refusal> Rooms::lack_of_space(const OpenRoom* room,
                                            const IpUsage* ip) const noexcept {
  if (room != nullptr && room->size == limits_.room_size) {
    return Refusal::room_full;
  }
  if (ip != nullptr && (ip->members == limits_.members_per_ip ||
                        (room == nullptr && ip->rooms == limits_.rooms_per_ip))) {
    return Refusal::address_full;
  }
  if (free_count_ == 0 || (room == nullptr && rooms_.full())) {
    return Refusal::relay_full;
  }
  return std::nullopt;
}

bool Rooms::may_wait(const OpenRoom& room, const Address& origin) const noexcept {
  if (!room.rules.locked) {
    return true;
  }
  int waiting = 0;
  int of_origin = 0;
  for (const OpenRoom::Place& place : places_of(room)) {
    if (const Member& member = seats_[place.seat]; member.is_waiting()) {
      ++waiting;
      of_origin += member.origin == origin ? 1 : 0;
    }
  }
  return waiting < most_waiting_when_locked && of_origin < most_waiting_of_one_origin &&
         std::ranges::count(room.barred, origin) == 0;
}

// This loop and the next go backwards, as a removal moves the last place. An accepted member
// stays, so the room does too.
void Rooms::put_out_stragglers(const OpenRoom& room, Duration now) noexcept {
  for (std::size_t index = room.size; index-- > 0;) {
    Member& member = seats_[room.places[index].seat];
    if (member.is_waiting() && now - member.entered_at >= time_to_be_accepted) {
      remove(member);
      ++put_out_count_;
    }
  }
}

void Rooms::follow(OpenRoom& room, const Rules& rules) noexcept {
  ROLLBACK_ASSERT(numbered(room, room.host.number) != nullptr);
  room.rules = rules;
  for (std::size_t index = room.size; index-- > 0;) {
    Member& member = seats_[room.places[index].seat];
    if (member.number == room.host.number || std::ranges::count(rules.guests, member.number) > 0) {
      member.accepted = true;
    } else if (member.accepted || member.rejoined) {
      std::shift_right(room.barred.begin(), room.barred.end(), 1);
      room.barred.front() = member.origin;
      remove(member);
      ++put_out_count_;
    }
  }
  // Whoever shares an origin with a removed guest must still be able to come back after a crash.
  for (const OpenRoom::Place& place : places_of(room)) {
    if (const Member& member = seats_[place.seat]; member.accepted) {
      std::ranges::replace(room.barred, member.origin, Address());
    }
  }
}

OpenRoom& Rooms::open(const Packet& request, IpUsage& ip, Duration now) noexcept {
  OpenRoom& room = rooms_.find_or_add(Address::from_id(request.room));
  ROLLBACK_ASSERT(room.size == 0);
  room.created_from = &ip;
  room.last_used = now;
  ++ip.rooms;
  if (request.type == Type::rejoin) {
    room.reopened_at = now;
    room.host.number = request.claim.host;
    room.rules.host_timeout = request.claim.host_timeout;
    // Far from the numbers of the members that are still on their way.
    room.last_number = (1U << 30U) + randombytes_uniform(1U << 30U);
  }
  return room;
}

std::uint32_t Rooms::next_number(OpenRoom& room) const noexcept {
  do {
    ++room.last_number;
  } while (numbered(room, room.last_number) != nullptr);
  return room.last_number;
}

std::variant<Member*, Refusal> Rooms::admit(const Packet& request, const Address& from,
                                            std::optional<std::uint64_t> player,
                                            Duration now) noexcept {
  const bool rejoins = request.type == Type::rejoin;
  const Address origin = player ? Address::from_id(*player) : ip_of(from);
  OpenRoom* existing = rooms_.find(Address::from_id(request.room));
  std::optional<Refusal> refusal;
  if (request.type == Type::join) {
    refusal = objection_to_joining(existing, origin, now);
  } else if (existing != nullptr) {
    refusal = rejoins ? objection_to_claim(*existing, request.claim, now) : Refusal::room_exists;
  }
  refusal = refusal ? refusal : lack_of_space(existing, ips_.find(ip_of(from)));
  if (refusal) {
    const bool unknown_to_it = refusal == Refusal::room_locked && request.number == first_version;
    return unknown_to_it ? Refusal::room_full : *refusal;
  }
  IpUsage& ip = ips_.find_or_add(ip_of(from));
  OpenRoom& room = existing != nullptr ? *existing : open(request, ip, now);
  ROLLBACK_ASSERT(free_count_ > 0 && room.size < limits_.room_size &&
                  ip.members < limits_.members_per_ip);
  const std::uint32_t number = rejoins ? request.claim.number : next_number(room);
  if (rejoins && number == request.claim.host) {
    room.host = {number};
  }
  ++ip.members;
  const std::uint32_t seat = free_seats_[--free_count_];
  seats_ever_used_ = std::max(seats_ever_used_, std::size_t{seat} + 1);
  room.places[room.size++] = {number, seat};
  const auto lane = static_cast<std::uint8_t>(std::countr_one(room.lanes_taken));
  ROLLBACK_ASSERT(lane < largest_room);
  room.lanes_taken |= std::uint64_t{1} << lane;
  seats_[seat] = {.room = &room,
                  .ip = &ip,
                  .address = from,
                  .token = request.token,
                  .seat = seat,
                  .number = number,
                  .last_heard = now,
                  .accepted = number == room.host.number || (rejoins && room.rules_serial != 0),
                  .rejoined = rejoins,
                  .hears_host_news = request.number != first_version,
                  .lane = lane,
                  .sent_until = now,
                  .received_until = now,
                  .origin = origin,
                  .entered_at = now};
  seats_[seat].share_until.fill(now);
  return &seats_[seat];
}

bool Rooms::move(Member& member, const Address& to) noexcept {
  IpUsage& ip = ips_.find_or_add(ip_of(to));
  if (&ip != member.ip) {
    if (ip.members == limits_.members_per_ip) {
      return false;
    }
    ++ip.members;
    --member.ip->members;
    forget_if_unused(*member.ip);
    member.ip = &ip;
  }
  member.address = to;
  return true;
}

void Rooms::remove(Member& member) noexcept {
  ROLLBACK_ASSERT(member.room != nullptr && member.ip->members > 0);
  ROLLBACK_ASSERT(numbered(*member.room, member.number) == &member);
  OpenRoom& room = *member.room;
  const auto place = std::ranges::find(room.places, member.number, &OpenRoom::Place::number);
  *place = room.places[--room.size];
  room.lanes_taken &= ~(std::uint64_t{1} << member.lane);
  --member.ip->members;
  forget_if_unused(*member.ip);
  if (room.size == 0) {
    --room.created_from->rooms;
    forget_if_unused(*room.created_from);
    rooms_.remove(room);
  }
  free_seats_[free_count_++] = member.seat;
  member = {};
}

std::size_t Rooms::expire(Duration now) noexcept {
  const std::size_t before = member_count();
  for (Member& member : seats_.first(seats_ever_used_)) {
    if (member.room != nullptr &&
        (now - member.last_heard >= std::chrono::seconds(limits_.member_timeout) ||
         now - member.room->last_used >= std::chrono::seconds(limits_.room_timeout))) {
      remove(member);
    }
  }
  return before - member_count();
}

void Rooms::forget_if_unused(IpUsage& ip) noexcept {
  if (ip.members == 0 && ip.rooms == 0) {
    ips_.remove(ip);
  }
}

}  // namespace rollback::detail::relay
