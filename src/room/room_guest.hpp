#pragma once

#include <optional>

#include "src/room/entry.hpp"
#include "src/room/seed_draw.hpp"

namespace rollback::detail {

// Enters, follows what the host says, and follows its heir when it has gone.
class RoomGuest {
public:
  explicit RoomGuest(RoomLinks& room) noexcept : room_(&room), entry_(room) {}

  Result<void> begin() noexcept { return entry_.begin(); }
  void deliver(const Address& from, Bytes packet) noexcept;
  Result<void> tend() noexcept;
  void request_slot() noexcept;
  void leave() noexcept;

  // Once this machine is the host.
  [[nodiscard]] const Charter* inheritance() const noexcept {
    return has_inherited_ ? &entry_.card()->charter : nullptr;
  }

private:
  [[nodiscard]] const RoomMember* host() const noexcept;
  Result<void> obey(const RoomMessage& message) noexcept;
  Result<void> follow(const RosterMessage& roster) noexcept;
  Result<void> check(const RosterMessage& roster) const noexcept;
  void take(const TermsMessage& terms) noexcept;

  Result<void> watch_host() noexcept;
  [[nodiscard]] std::size_t first_live_member() const noexcept;
  void look_for_heir() noexcept;
  void succeed(std::size_t heir) noexcept;

  RoomLinks* room_;
  Entry entry_;
  SeedWitness witness_;
  bool host_has_left_ = false;
  bool has_inherited_ = false;
  std::optional<Duration> follow_due_;  // Until an heir has sent its roster.
};

}  // namespace rollback::detail
