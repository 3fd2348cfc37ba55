#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>

#include <rollback/address.hpp>
#include <rollback/relay_server.hpp>
#include <rollback/types.hpp>

#include "sockets/relay/keyed_table.hpp"
#include "sockets/relay/relay_packets.hpp"
#include "src/basics/arena.hpp"

namespace rollback::detail::relay {

// What one IP is using.
struct IpUsage {
  Address key{};
  IpUsage* next = nullptr;
  std::uint32_t rooms = 0;
  std::uint32_t members = 0;
};

struct OpenRoom {
  struct Place {
    std::uint32_t number = 0;
    std::uint32_t seat = 0;
  };

  Address key{};  // The room's id.
  OpenRoom* next = nullptr;
  IpUsage* created_from = nullptr;
  Duration last_used{};
  std::uint32_t last_number = 0;
  std::uint32_t size = 0;
  std::uint32_t rules_serial = 0;  // 0 until its host has sent rules.
  Rules rules{};
  HostNews host{creator_number};
  std::optional<Duration> reopened_at{};  // If members brought it from an earlier relay.
  std::uint64_t lanes_taken = 0;          // A bit for each Member::lane.
  std::array<Place, largest_room> places{};
  std::array<Address, 8> barred{};  // The origins of the guests that were put out last.
};

struct Member {
  // It may only ask the host to let it in.
  [[nodiscard]] bool is_waiting() const noexcept { return !accepted && room->rules_serial != 0; }

  OpenRoom* room = nullptr;  // Null: the seat is free.
  IpUsage* ip = nullptr;
  Address address{};  // Always one that has answered a challenge.
  std::uint64_t token = 0;
  std::uint32_t seat = 0;
  std::uint32_t number = 0;
  Duration last_heard{};
  bool accepted = false;         // The host, or a guest that its rules list.
  bool rejoined = false;         // It was a member at an earlier relay.
  bool hears_host_news = false;  // Version 1 has none.
  std::uint8_t lane = 0;         // Below largest_room, and unique in the room.
  // The budgets of Rates.
  Duration sent_until{};
  Duration received_until{};
  std::array<Duration, largest_room> share_until{};  // By the sender's lane.
  Address origin{};  // Its ticket's player, or else the IP that it entered from.
  Duration entered_at{};
};

// Who is in which room, within the limits. It knows nothing of the network.
class Rooms {
public:
  // It is usable only if the arena has not failed.
  Rooms(Arena& arena, const RelayServerConfig& limits) noexcept;

  [[nodiscard]] std::size_t room_count() const noexcept { return rooms_.size(); }
  [[nodiscard]] std::size_t member_count() const noexcept { return seats_.size() - free_count_; }

  [[nodiscard]] std::uint64_t put_out_count() const noexcept { return put_out_count_; }

  // These give null if there is no such member.
  [[nodiscard]] Member* at_seat(std::uint32_t seat, std::uint64_t token) const noexcept;
  [[nodiscard]] Member* in_room(std::uint64_t room_id, std::uint64_t token) const noexcept;
  [[nodiscard]] Member* numbered(const OpenRoom& room, std::uint32_t number) const noexcept;

  // `request` is a create, a join or a rejoin.
  std::variant<Member*, Refusal> admit(const Packet& request, const Address& from,
                                       std::optional<std::uint64_t> player, Duration now) noexcept;

  [[nodiscard]] bool exists(std::uint64_t room_id) const noexcept {
    return rooms_.find(Address::from_id(room_id)) != nullptr;
  }

  // Whether the room's host has been heard just now.
  [[nodiscard]] bool is_hosted(std::uint64_t room_id, Duration now) const noexcept;

  // Whether the host and all earlier heirs have gone, in a room that outlives its host.
  [[nodiscard]] bool is_heir(const Member& member, Duration now) const noexcept;

  // Accepts the guests that the host lists, and puts out those that it no longer does.
  void follow(OpenRoom& room, const Rules& rules) noexcept;

  // False if the new IP has too many members.
  [[nodiscard]] bool move(Member& member, const Address& to) noexcept;

  // A room closes with its last member.
  void remove(Member& member) noexcept;

  // Removes silent members and idle rooms, and returns how many members that was.
  std::size_t expire(Duration now) noexcept;

private:
  [[nodiscard]] std::optional<Refusal> objection_to_joining(const OpenRoom* room,
                                                            const Address& origin,
                                                            Duration now) noexcept;
  [[nodiscard]] std::optional<Refusal> objection_to_claim(const OpenRoom& room, const Claim& claim,
                                                          Duration now) const noexcept;
  [[nodiscard]] std::optional<Refusal> lack_of_space(const OpenRoom* room,
                                                     const IpUsage* ip) const noexcept;
  OpenRoom& open(const Packet& request, IpUsage& ip, Duration now) noexcept;
  [[nodiscard]] std::uint32_t next_number(OpenRoom& room) const noexcept;
  [[nodiscard]] bool has_a_future(const OpenRoom& room) const noexcept;
  [[nodiscard]] bool may_wait(const OpenRoom& room, const Address& origin) const noexcept;
  void put_out_stragglers(const OpenRoom& room, Duration now) noexcept;
  void forget_if_unused(IpUsage& ip) noexcept;

  RelayServerConfig limits_;
  KeyedTable<OpenRoom> rooms_;
  KeyedTable<IpUsage> ips_;
  std::span<Member> seats_;
  std::span<std::uint32_t> free_seats_;
  std::size_t free_count_;
  std::size_t seats_ever_used_ = 0;  // They are the first ones, and only they can expire.
  std::uint64_t put_out_count_ = 0;
};

}  // namespace rollback::detail::relay
