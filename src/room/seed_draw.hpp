#pragma once

// A match's seed, by commit and reveal: the host pledges its part before it sees the guests'.

#include <cstdint>
#include <optional>
#include <span>

#include "src/room/room_messages.hpp"

namespace rollback::detail {

Digest pledge_of(const Digest& revealed) noexcept;
bool is_signed_share(const Share& share, const Digest& pledge, const PublicKey& key) noexcept;

// It does not depend on the order of the shares, which the host chooses last.
std::uint64_t seed_of(const DrawMessage& draw) noexcept;

// A guest's side.
class SeedWitness {
public:
  ShareMessage answer(const PledgeMessage& pledge, const Identity& own) noexcept;
  void take(const DrawMessage& draw) noexcept { draw_ = draw; }

  // Whether the seed of `start` follows from the pledge and has our share in it, and no share
  // that the host made up. An open slot takes none. The first of `members` is the host.
  bool judge(const StartMessage& start, const SeatsMessage& seats, const Address& own,
             std::span<const RoomMember> members) noexcept;

private:
  std::optional<ShareMessage> given_;
  bool redrawn_ = false;  // The host has seen a share of ours, and pledged anew without using it.
  DrawMessage draw_;
};

}  // namespace rollback::detail
