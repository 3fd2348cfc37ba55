#pragma once

#include <optional>

#include "src/room/admission.hpp"
#include "src/room/host_card.hpp"
#include "src/room/room_links.hpp"

namespace rollback::detail {

// A guest's way to a link with the host: it asks for the host's card, knocks, and connects once it
// is told to come in. A long invite has the host's key, and its host only ever refuses.
class Entry {
public:
  explicit Entry(RoomLinks& room) noexcept : room_(&room) {}

  Result<void> begin() noexcept;
  void deliver(const Address& from, Bytes packet) noexcept;

  // Until the guest has a roster.
  Result<void> tend() noexcept;

  [[nodiscard]] const std::optional<RoomMember>& host() const noexcept { return host_; }
  [[nodiscard]] const std::optional<HostCard>& card() const noexcept { return card_; }

private:
  Result<void> address_to(const PublicKey& host) noexcept;
  Result<void> read_card() noexcept;
  Result<void> follow_verdict() noexcept;

  RoomLinks* room_;
  std::optional<SealedCard> unread_card_;
  SealedCard read_card_{};
  std::optional<HostCard> card_;
  std::optional<RoomMember> host_;
  std::optional<PairKey> host_key_;
  std::optional<Knock> knock_;
  std::optional<Verdict> verdict_;
  Address verdict_from_;
  std::optional<Duration> began_at_;
  Duration knock_due_ = Duration::min();
};

// Why nothing has come from the host for `silence`.
Error silence_of_host(const RoomLinks& room, Duration silence) noexcept;

}  // namespace rollback::detail
