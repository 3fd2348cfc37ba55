#pragma once

// The relay's wire format; docs/relay-protocol.md describes it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <rollback/types.hpp>

namespace rollback::detail::relay {

inline constexpr std::uint32_t first_version = 1;
inline constexpr std::uint32_t protocol_version = 2;  // It adds tickets and rules.
inline constexpr std::size_t header_size = 16;
inline constexpr std::size_t max_packet_size = 1200;
inline constexpr std::size_t max_payload_size = max_packet_size - header_size;
inline constexpr std::uint32_t creator_number = 1;
inline constexpr std::uint32_t largest_room = 48;

// The relay answers nothing that a relay sends, so two of them cannot be set on each other.
enum class Type : std::uint8_t {
  none = 0,  // Never on the wire.
  // To the relay.
  create = 0xA1,
  join = 0xA2,
  ping = 0xA3,
  send = 0xA4,
  leave = 0xA5,
  rules = 0xA6,
  // From the relay.
  challenge = 0xB1,
  welcome = 0xB2,
  refusal = 0xB3,
  forward = 0xB4,
  rules_taken = 0xB5,
};

enum class Refusal : std::uint32_t {
  other_version = 1,
  no_such_room = 2,
  room_exists = 3,
  room_full = 4,
  relay_full = 5,
  address_full = 6,
  room_gone = 7,
  no_ticket = 8,
  false_ticket = 9,
  untimely_ticket = 10,
  room_locked = 11,  // Version 1 calls it room_full.
};

using Ticket = std::array<std::byte, 48>;

// What a room's creator has decided.
struct Rules {
  friend bool operator==(const Rules&, const Rules&) = default;

  bool locked = false;
  std::array<std::uint32_t, largest_room - 1> guests{};  // Their numbers. 0 is nobody.
};

using RulesBuffer = std::array<std::byte, 1 + sizeof(Rules::guests)>;

struct Packet {
  Type type = Type::none;
  std::uint32_t seat = 0;    // 24 bits: where the relay keeps the member.
  std::uint32_t number = 0;  // By type: a version, a member's number, a Refusal or a serial.
  std::uint64_t token = 0;   // The member's secret, in both directions.
  std::uint64_t room = 0;    // In create, join and leave.
  std::uint64_t cookie = 0;  // In create, join, ping and challenge.
  Bytes payload{};  // In send, forward and rules. In a request of version 2, a ticket or none.
};

using PacketBuffer = std::array<std::byte, max_packet_size>;

// Of a request in an unknown version, only the header is read.
std::optional<Packet> read_packet(Bytes bytes) noexcept;

inline bool is_known_version(std::uint32_t version) noexcept {
  return version >= first_version && version <= protocol_version;
}

std::size_t size_of(const Packet& packet) noexcept;

// The payload is at most max_payload_size.
Bytes write_packet(const Packet& packet, PacketBuffer& buffer) noexcept;

std::optional<Rules> read_rules(Bytes payload) noexcept;
Bytes write_rules(const Rules& rules, RulesBuffer& buffer) noexcept;

}  // namespace rollback::detail::relay
