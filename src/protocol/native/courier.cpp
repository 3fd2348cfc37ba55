#include "src/protocol/native/courier.hpp"

#include "src/basics/inlining.hpp"

namespace rollback::detail::native {
namespace {

bool moves_states(const MatchParts& parts) noexcept {
  const Config& config = parts.config;
  return config.on_desync == OnDesync::repair ||
         (parts.roster.machine_count > 0 &&
          (config.hot_join == HotJoinMode::on || config.starting_player >= 0));
}

const Zstd* zstd_of(const MatchParts& parts) noexcept {
  return moves_states(parts) ? parts.config.zstd : nullptr;
}

}  // namespace

Courier::Courier(const MatchParts& parts, Group& group) noexcept
    : group_(group),
      shelf_(parts.arena, moves_states(parts) ? parts.config.max_state_size : 0),
      lender_(parts.arena, {&shelf_, 1}, group.layout.machines, zstd_of(parts)),
      borrower_(parts.arena, shelf_, zstd_of(parts), group.surroundings.frame_time, parts.stats) {}

Label Courier::shelve(Frame frame, const Errand::Outcome& outcome) noexcept {
  borrower_.stop();
  shelf_.put(frame, outcome.state, outcome.checksum);
  return shelf_.label().value_or(Label());
}

Borrower::Phase Courier::pursue(const Offers& offers, std::size_t preferred) noexcept {
  Borrower::Offers reachable{};
  for (const std::size_t machine : group_.connections.open()) {
    if (const std::optional<Label>& label = offers[machine]) {
      reachable[machine] = offer_of(machine, *label);
    }
  }
  if (const auto fetch = borrower_.pursue(reachable, preferred, group_.now())) {
    for (int copies = group_.repairing && borrower_.nearly_done() ? 2 : 1; copies > 0; --copies) {
      group_.connections.send(borrower_.source(), *fetch);
    }
  }
  return borrower_.phase();
}

void Courier::refuse(std::size_t machine, const Label& label, StateFault fault) noexcept {
  borrower_.refuse(machine, offer_of(machine, label), fault);
}

Borrower::Offer Courier::offer_of(std::size_t machine, const Label& label) const noexcept {
  return {label, &group_.connections[machine].port, group_.traffic.timing(machine).queue().base(),
          group_.stage == Stage::waiting ? FetchRate::Haste::gentle : FetchRate::Haste::free};
}

void Courier::take(std::size_t machine, const wire::Fetch& fetch) noexcept {
  lender_.take(machine, fetch, group_.connections.room(machine));
  group_.busy = true;
}

std::optional<RejectReason> Courier::take(std::size_t machine, const wire::Piece& piece) noexcept {
  return borrower_.take(machine, piece, group_.now());
}

bool Courier::congested() const noexcept {
  bool congested = false;
  for (const std::size_t member : group_.partners()) {
    congested = congested || group_.traffic.timing(member).queue().delay() > Duration();
  }
  return congested;
}

ROLLBACK_RARE void Courier::lend() noexcept {
  // The first Fetch should find the tree ready.
  if (shelf_.label() && !lending()) {
    shelf_.hash_some();
  }
  lender_.begin_turn(group_.now(), !group_.held() && congested());
  while (const std::optional<Lender::Parcel> parcel = lender_.next()) {
    if (group_.connections.open().contains(parcel->borrower)) {
      group_.connections.send(parcel->borrower, parcel->piece);
    } else {
      lender_.forget(parcel->borrower);
    }
  }
}

}  // namespace rollback::detail::native
