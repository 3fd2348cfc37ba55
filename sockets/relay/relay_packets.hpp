#pragma once

// The relay's wire format; docs/relay-protocol.md describes it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <rollback/types.hpp>

namespace rollback::detail::relay {

inline constexpr std::uint32_t first_version = 1;
inline constexpr std::uint32_t protocol_version = 2;  // It adds tickets, rules and rejoining.
inline constexpr std::size_t header_size = 16;
inline constexpr std::size_t max_packet_size = 1200;
inline constexpr std::size_t max_payload_size = max_packet_size - header_size;
inline constexpr std::uint32_t creator_number = 1;
inline constexpr std::uint32_t largest_room = 48;
inline constexpr std::size_t max_relays = 8;  // That one client knows.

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
  rejoin = 0xA7,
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

// What a room's host has decided.
struct Rules {
  friend bool operator==(const Rules&, const Rules&) = default;

  bool locked = false;
  // Seconds of the host's silence after which a guest may take its place. 0: none ever may.
  std::uint32_t host_timeout = 0;
  std::array<std::uint32_t, largest_room - 1> guests{};  // Numbers, first heir first. 0 is nobody.
};

using RulesBuffer = std::array<std::byte, 5 + sizeof(Rules::guests)>;

// What a member of a room says to a relay that does not know it.
struct Claim {
  std::uint32_t number = 0;
  std::uint32_t host = 0;
  std::uint32_t host_timeout = 0;
  bool may_open = false;  // Otherwise it wants a seat only where its host is.
};

// Who has the host's place at the relay.
struct HostNews {
  std::uint32_t number = 0;
  bool has_left = false;
};

struct Packet {
  Type type = Type::none;
  std::uint32_t seat = 0;    // 24 bits: where the relay keeps the member, or the relay's boot id.
  std::uint32_t number = 0;  // By type: a version, a member's number, a Refusal or a serial.
  std::uint64_t token = 0;   // The member's secret, in both directions.
  std::uint64_t room = 0;    // In a request, which is a create, join or rejoin, and in leave.
  std::uint64_t cookie = 0;  // In a request, ping and challenge.
  Claim claim{};             // In rejoin.
  std::optional<HostNews> host{};  // In a welcome of version 2.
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
