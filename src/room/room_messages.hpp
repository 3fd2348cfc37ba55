#pragma once

// What members tell each other on the control stream. docs/room-protocol.md describes the format.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>

#include "sockets/relay/relay_packets.hpp"
#include "src/crypto/primitives.hpp"
#include "src/room/invite.hpp"

namespace rollback::detail {

using Share = std::array<std::byte, 80>;  // A guest's part of a seed, and its signature.

struct RosterMessage {
  struct Entry {
    std::array<std::byte, PublicKey::size> key{};
    std::uint64_t relay_number = 0;
  };

  std::size_t count = 0;
  std::array<Entry, max_room_members> entries{};
};

struct StartMessage {
  std::uint32_t number = 0;
  std::uint64_t seed = 0;
  bool under_way = false;
  std::size_t slot_count = 0;
  std::array<std::uint64_t, limits::max_players> slots{};  // The ids by which sessions know them.
  Bytes settings{};
};

// Why a guest is no longer in the room.
enum class Parting : std::uint8_t { removed = 2, left, silent };

// What an heir must know besides the roster and the match.
struct TermsMessage {
  bool locked = false;
  std::uint32_t last_match = 0;
  std::uint32_t ended_match = 0;
  std::uint32_t host_timeout = 0;  // As in relay::Rules.
  Secret room_secret{};            // Zeros unless the room outlives its host.
  std::size_t relay_count = 0;
  std::array<Address, relay::max_relays> relays{};
};

// Who has taken the open slots of a match. It comes before its start, and after each change.
struct SeatsMessage {
  [[nodiscard]] bool is_open(std::size_t slot) const noexcept { return ((open >> slot) & 1) != 0; }

  std::uint32_t match = 0;
  std::uint16_t open = 0;                                    // A bit for each slot.
  std::array<std::uint64_t, limits::max_players> holders{};  // Members' ids. 0 is nobody.
};

// The hash of the host's part of the next seed.
struct PledgeMessage {
  Digest pledge{};
};

struct ShareMessage {
  Digest pledge{};
  Share share{};
};

// What went into the seed of the start that follows.
struct DrawMessage {
  Digest revealed{};
  std::array<Share, limits::max_players> shares{};  // By slot.
};

// To an heir: the sender has seen the succession, and takes its word from now on.
struct FollowMessage {
  std::uint32_t last_match = 0;
};

struct SlotRequest {
  std::uint32_t match = 0;
};

// From one member's DirectPaths to another's.
struct SignalMessage {
  Bytes text{};
};

// The index is the type on the wire.
using RoomMessage =
    std::variant<RosterMessage, StartMessage, Parting, TermsMessage, SeatsMessage, PledgeMessage,
                 ShareMessage, DrawMessage, FollowMessage, SlotRequest, SignalMessage>;

inline constexpr std::size_t max_room_message_size = Room::max_settings_size + 256;

// A view in the result points into `bytes`.
std::optional<RoomMessage> read_room_message(Bytes bytes) noexcept;

// `buffer` has max_room_message_size bytes.
Bytes write_room_message(const RoomMessage& message, std::span<std::byte> buffer) noexcept;

}  // namespace rollback::detail
