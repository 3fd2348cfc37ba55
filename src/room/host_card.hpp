#pragma once

// How a newcomer learns who the host is. docs/room-protocol.md describes the format.

#include <array>
#include <cstddef>
#include <optional>

#include "src/crypto/signing.hpp"
#include "src/room/build_name.hpp"
#include "src/room/invite.hpp"

namespace rollback::detail {

inline constexpr std::byte inquiry_type{0xB4};
inline constexpr std::byte card_type{0xB5};

using Inquiry = std::array<std::byte, 1 + sizeof(InviteMac)>;
using SealedCard = std::array<std::byte, 393>;

// The founder's word for the room's own signing key. Members get that key's secret if the room
// outlives its host, so any heir has a proof of the same size, however many came before it.
struct Charter {
  PublicKey founder;
  VerifyingKey room_key{};
  Signature signature{};
};

struct HostCard {
  Charter charter;
  PublicKey host;
  BuildName build;
};

Inquiry make_inquiry(const Invite& invite) noexcept;

Charter make_charter(const Invite& invite, const Identity& founder,
                     const Secret& room_secret) noexcept;

// Only holders of the invite can read it.
SealedCard seal_card(const Invite& invite, const HostCard& card,
                     const Secret& room_secret) noexcept;

// Nothing unless the invite's founder vouches for it.
std::optional<HostCard> open_card(const Invite& invite, const SealedCard& sealed) noexcept;

}  // namespace rollback::detail
