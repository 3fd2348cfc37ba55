#include "src/room/seed_draw.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "codec/endian.hpp"

namespace rollback::detail {

Digest pledge_of(const Digest& revealed) noexcept {
  return sha256({bytes_of("rollback pledge 2"), revealed});
}

std::uint64_t seed_of(const DrawMessage& draw) noexcept {
  Share mixed{};
  for (const Share& share : draw.shares) {
    std::ranges::transform(mixed, share, mixed.begin(), std::bit_xor());
  }
  const Digest digest = sha256({bytes_of("rollback seed 2"), draw.revealed, mixed});
  return codec::load_le<std::uint64_t>(digest.data());
}

ShareMessage SeedWitness::answer(const PledgeMessage& pledge) noexcept {
  redrawn_ = redrawn_ || given_.has_value();
  given_ = ShareMessage{pledge.pledge};
  fill_random(given_->share);
  return *given_;
}

bool SeedWitness::judge(const StartMessage& start, const SeatsMessage& seats, const Address& own,
                        const Address& host) noexcept {
  // The pledge may be for the match after this one, if this one began before we came.
  if (!given_ || given_->pledge != pledge_of(draw_.revealed)) {
    return false;
  }
  const Share ours = std::exchange(given_, std::nullopt)->share;
  bool fair = !std::exchange(redrawn_, false) && start.seed == seed_of(draw_);
  bool has_ours = false;
  for (std::size_t slot = 0; slot < draw_.shares.size(); ++slot) {
    const std::uint64_t player = start.slots[slot];
    const bool is_guests_first =
        slot < start.slot_count && !seats.is_open(slot) && player != host.id() &&
        std::ranges::count(std::span(start.slots).first(slot), player) == 0;
    if (!is_guests_first) {
      fair = fair && draw_.shares[slot] == Share{};  // Or the host could steer the seed with it.
    } else if (player == own.id()) {
      has_ours = draw_.shares[slot] == ours;
    }
  }
  return fair && has_ours;
}

}  // namespace rollback::detail
