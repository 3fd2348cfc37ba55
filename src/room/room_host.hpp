#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "sockets/relay/relay_packets.hpp"
#include "src/room/room_core.hpp"

namespace rollback::detail {

// Admits guests, and keeps each up to date with the roster and the match.
class RoomHost final : public RoomCore {
public:
  using RoomCore::RoomCore;

  Result<void> start_match(std::span<const Address> slots, Bytes settings) noexcept;
  Result<void> remove(const Address& member) noexcept;
  void end_match() noexcept { match_ended_ = announced_.number; }
  void set_locked(bool locked) noexcept;

private:
  // A guest is a member once it has shown, through the envelope, that the key is its own.
  struct Guest {
    RoomMember member;
    Knock knock;
    bool admitted = false;
    std::uint64_t restarts = 0;
    std::uint64_t roster_sent = 0;
    std::uint32_t match_sent = 0;
    std::uint32_t match_acknowledged = 0;
    std::uint32_t match_on_arrival = 0;  // The one that is under way for it.
    Duration knocked_at{};
  };

  void deliver(const Address& from, Bytes packet) noexcept override;
  void tend_members() noexcept override;
  [[nodiscard]] bool tend(Guest& guest) noexcept;  // Returns whether it stays.
  void update(Guest& guest) noexcept;
  void tell_relay() noexcept;
  void drop(std::optional<Guest>& guest) noexcept;
  [[nodiscard]] RosterMessage roster() const noexcept;
  [[nodiscard]] std::span<std::optional<Guest>> places() noexcept {
    return std::span(guests_).first(max_members_ - 1);
  }

  std::array<std::optional<Guest>, max_room_members - 1> guests_;
  std::uint64_t roster_version_ = 1;
  std::uint32_t match_ended_ = 0;
  bool locked_ = false;
  relay::Rules relay_rules_;
  bool has_removed_ = false;  // Since the rules last changed.
  int knocks_opened_ = 0;     // In this poll.
};

}  // namespace rollback::detail
