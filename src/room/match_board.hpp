#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "src/room/room_messages.hpp"

namespace rollback::detail {

// The match that the host has announced, and the one that the game has taken. Sessions know an open
// slot by an address of its own, which stands for whoever holds the slot at present.
class MatchBoard {
public:
  explicit MatchBoard(const Address& own) noexcept : own_(own) {}

  [[nodiscard]] const StartMessage& announced() const noexcept { return announced_; }
  [[nodiscard]] const SeatsMessage& seats() const noexcept { return seats_; }
  [[nodiscard]] const std::optional<MatchStart>& taken() const noexcept { return taken_; }

  // Copies it. Its seats, if it has open slots, came just before.
  void announce(const StartMessage& start, bool seed_is_fair) noexcept;
  void set_seats(const SeatsMessage& seats) noexcept;
  [[nodiscard]] SeatsMessage seats_of(std::uint32_t match) const noexcept;

  // In the announced match.
  [[nodiscard]] bool plays(const Address& member) const noexcept;
  [[nodiscard]] std::optional<std::size_t> free_slot() const noexcept;

  // Each match once, and again when this machine gets one of its open slots.
  std::optional<MatchStart> take() noexcept;

  // In the taken match.
  [[nodiscard]] bool has_open_slots() const noexcept { return taken_seats_.open != 0; }
  [[nodiscard]] Address member_behind(const Address& player) const noexcept;
  [[nodiscard]] Address player_of(const Address& member) const noexcept;

private:
  Address own_;
  StartMessage announced_;
  SeatsMessage seats_;
  bool is_new_ = false;
  bool seed_is_fair_ = false;
  std::array<std::byte, Room::max_settings_size> announced_settings_{};

  std::optional<MatchStart> taken_;
  SeatsMessage taken_seats_;
  std::array<std::uint64_t, limits::max_players> taken_slots_{};
  std::array<std::byte, Room::max_settings_size> taken_settings_{};
  std::array<Player, limits::max_players> taken_players_{};
};

}  // namespace rollback::detail
