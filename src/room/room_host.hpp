#pragma once

#include <cstdint>
#include <optional>

#include "src/room/doorman.hpp"

namespace rollback::detail {

// Keeps each guest up to date with the roster and the match. The room's members, if it has any yet,
// are those that this machine has inherited.
class RoomHost {
public:
  RoomHost(RoomLinks& room, const Charter& charter) noexcept;

  Result<void> tend() noexcept;
  Result<void> start_match(std::span<const Address> slots, Bytes settings) noexcept;
  void give_slot(const Address& member) noexcept;
  Result<void> remove(const Address& member) noexcept;
  void end_match() noexcept;
  void set_locked(bool locked) noexcept;
  void leave() noexcept;

  Doorman doorman;

private:
  [[nodiscard]] bool tend(GuestPlace& guest) noexcept;  // Returns whether it stays.
  [[nodiscard]] bool hear(GuestPlace& guest, const RoomMessage& message) noexcept;  // The same.
  void update(GuestPlace& guest) noexcept;
  [[nodiscard]] bool send_news(GuestPlace& guest) noexcept;
  [[nodiscard]] bool send_match(GuestPlace& guest) noexcept;
  void reopen_slots() noexcept;  // Those whose holders have left.
  void tell_relay() noexcept;
  void drop(std::optional<GuestPlace>& guest) noexcept;
  void draw_anew() noexcept;
  [[nodiscard]] std::uint32_t next_match_number() noexcept;
  [[nodiscard]] RosterMessage roster() const noexcept;

  RoomLinks* room_;
  std::uint64_t news_ = 1;  // Counts changes of the terms, the roster and the seats.
  DrawMessage draw_;        // Of the announced match.
  Digest hidden_{};         // Our part of the next seed.
  Digest pledge_{};
  std::uint32_t inherited_match_ = 0;  // The last that we knew of when we became the host.
  relay::Rules relay_rules_;
  bool has_removed_ = false;  // Since the rules last changed.
};

}  // namespace rollback::detail
