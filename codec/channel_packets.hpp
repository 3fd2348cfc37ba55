#pragma once

// The packets of the side channel. docs/channel.md describes the format.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>

#include <rollback/types.hpp>

namespace rollback::codec::channel {

inline constexpr std::size_t fragment_size = 1024;
inline constexpr std::size_t max_side_packet_size = fragment_size + 15;
inline constexpr std::size_t match_header_size = 5;

// Fragments beyond the first missing one that an Ack can describe.
inline constexpr std::size_t max_fragments_ahead = 512;

// A stream is one of the game's channels, or one of the two after them.
inline constexpr std::size_t max_channels = 8;
inline constexpr std::size_t bulk_stream = max_channels;
inline constexpr std::size_t control_stream = max_channels + 1;
inline constexpr std::size_t stream_count = max_channels + 2;

constexpr bool carries_sequenced(std::size_t stream) noexcept {
  return stream < max_channels || stream == control_stream;
}

// The largest message of each stream, or 0 where there is none.
using Capacities = std::array<std::uint32_t, stream_count>;

// Each side's random id for this pairing. A restart changes it.
struct Ids {
  std::uint32_t sender = 0;
  std::uint32_t receiver = 0;
};

struct MatchDatagram {
  std::uint32_t match = 0;
  Bytes bytes;
};

// Flags in the high half of a probe's stamp. The first release knows only two kinds of delivery,
// and closes a stream on any packet that it does not know. But it echoes a stamp untouched.
inline constexpr std::uint64_t asks_for_all_deliveries = std::uint64_t{1} << 63U;
inline constexpr std::uint64_t has_all_deliveries = std::uint64_t{1} << 62U;

// A request has no receiver's id. A reply has, and echoes the request's stamp.
struct Probe {
  Ids ids;
  Checksum stamp;
  std::uint32_t match = 0;
  Capacities capacities{};
};

struct Fragment {
  Ids ids;
  std::uint8_t stream = 0;
  std::uint32_t number = 0;
  bool last = false;  // Of its message. Any other is full.
  Bytes bytes;
  bool opens_unordered = false;  // It is the first of a message that waits for no other.
};

struct Ack {
  Ids ids;
  std::uint8_t stream = 0;
  std::uint32_t missing = 0;  // The first fragment that has not arrived.
  std::uint32_t room = 0;     // Fragments that fit, from that one on.
  Bytes arrived;              // Bit n is for fragment `missing` + n.
};

struct Sequenced {
  Ids ids;
  std::uint8_t stream = 0;
  std::uint32_t number = 0;
  Bytes bytes;
};

struct Unreliable {
  Ids ids;
  std::uint8_t stream = 0;
  Bytes bytes;
};

using Packet = std::variant<MatchDatagram, Probe, Fragment, Ack, Sequenced, Unreliable>;

// Views in the result point into `bytes`.
std::optional<Packet> decode(Bytes bytes) noexcept;

// The caller has made sure that `buffer` is large enough.
Bytes encode(const Packet& packet, std::span<std::byte> buffer) noexcept;

}  // namespace rollback::codec::channel
