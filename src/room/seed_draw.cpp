#include "src/room/seed_draw.hpp"

#include <algorithm>
#include <utility>

#include "codec/endian.hpp"
#include "src/crypto/signing.hpp"

namespace rollback::detail {
namespace {

constexpr std::size_t share_random_size = sizeof(Share) - sizeof(Signature);

Digest share_statement(const Digest& pledge, const Share& share) noexcept {
  return sha256({bytes_of("rollback share 2"), pledge, Bytes(share).first(share_random_size)});
}

// Without this, a host could steer the seed by telling each guest other shares of the rest.
bool is_share_of(std::uint64_t player, std::span<const RoomMember> members, const Digest& pledge,
                 const Share& share) noexcept {
  const auto member = std::ranges::find(members, Address::from_id(player), &RoomMember::address);
  return member != members.end() && is_signed_share(share, pledge, member->key);
}

}  // namespace

bool is_signed_share(const Share& share, const Digest& pledge, const PublicKey& key) noexcept {
  Signature signature{};
  std::ranges::copy(Bytes(share).last(signature.size()), signature.begin());
  return verify_signature(signature, share_statement(pledge, share), key);
}

Digest pledge_of(const Digest& revealed) noexcept {
  return sha256({bytes_of("rollback pledge 2"), revealed});
}

std::uint64_t seed_of(const DrawMessage& draw) noexcept {
  auto sorted = draw.shares;
  std::ranges::sort(sorted);
  const Digest digest =
      sha256({bytes_of("rollback seed 2"), draw.revealed, std::as_bytes(std::span(sorted))});
  return codec::load_le<std::uint64_t>(digest.data());
}

ShareMessage SeedWitness::answer(const PledgeMessage& pledge, const Identity& own) noexcept {
  redrawn_ = redrawn_ || given_.has_value();
  given_ = ShareMessage{pledge.pledge};
  Share& share = given_->share;
  fill_random(std::span(share).first(share_random_size));
  std::ranges::copy(SigningKey(own).sign(share_statement(pledge.pledge, share)),
                    std::span(share).last(sizeof(Signature)).begin());
  return *given_;
}

bool SeedWitness::judge(const StartMessage& start, const SeatsMessage& seats, const Address& own,
                        std::span<const RoomMember> members) noexcept {
  // The pledge may be for the match after this one, if this one began before we came.
  if (members.empty() || !given_ || given_->pledge != pledge_of(draw_.revealed)) {
    return false;
  }
  const ShareMessage ours = *std::exchange(given_, std::nullopt);
  bool fair = !std::exchange(redrawn_, false) && start.seed == seed_of(draw_);
  bool has_ours = false;
  for (std::size_t slot = 0; slot < draw_.shares.size(); ++slot) {
    const std::uint64_t player = start.slots[slot];
    const bool is_guests_first =
        slot < start.slot_count && !seats.is_open(slot) && player != members.front().address.id() &&
        std::ranges::count(std::span(start.slots).first(slot), player) == 0;
    if (!is_guests_first) {
      fair = fair && draw_.shares[slot] == Share{};  // Or the host could steer the seed with it.
    } else if (player == own.id()) {
      has_ours = draw_.shares[slot] == ours.share;
    } else if (draw_.shares[slot] != Share{}) {
      fair = fair && is_share_of(player, members, ours.pledge, draw_.shares[slot]);
    }
  }
  return fair && has_ours;
}

}  // namespace rollback::detail
