#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <rollback/room.hpp>

namespace rollback::detail {

inline constexpr std::size_t max_room_members = 48;

using InviteMac = std::array<std::byte, 16>;

// What a room needs of an invite. The secret stays inside.
struct InviteAccess {
  static Invite generate(const RoomConfig& config, const PublicKey& host) noexcept;

  static const InviteTerms& terms(const Invite& invite) noexcept { return invite.terms_; }

  // It covers the terms, so that no guest gets in that has other terms than the host.
  static void derive(const Invite& invite, std::string_view label, Bytes bytes,
                     std::span<std::byte> out) noexcept;

  static void set_relay(Invite& invite, const Address& relay) noexcept { invite.relay_ = relay; }

  // `host` equals the key that the invite has, and is whole.
  static void complete(Invite& invite, const PublicKey& host) noexcept { invite.host_ = host; }
};

inline const InviteTerms& terms_of(const Invite& invite) noexcept {
  return InviteAccess::terms(invite);
}

inline InviteMac invite_mac(const Invite& invite, std::string_view label, Bytes bytes) noexcept {
  InviteMac mac{};
  InviteAccess::derive(invite, label, bytes, mac);
  return mac;
}

// A member's id in the envelope. It is keyed, so that a relay cannot follow a player across rooms.
Address member_address(const Invite& invite, const PublicKey& key) noexcept;

}  // namespace rollback::detail
