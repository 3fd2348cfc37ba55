#include "src/protocol/transfer/borrower.hpp"

#include <limits>

#include "src/basics/reject_access.hpp"

namespace rollback::detail {
namespace {

constexpr Duration patience_with_a_source = std::chrono::milliseconds(1500);

constexpr std::uint32_t largest_brisk_state = 512 << 10;

// Leaves room for frame arithmetic, also after the frames that a joiner catches up on.
constexpr Frame latest_state_frame = std::numeric_limits<Frame>::max() - (1 << 17);

}  // namespace

Borrower::Borrower(Arena& arena, Shelf& shelf, const Zstd* zstd, Duration frame_time,
                   SessionStats& stats) noexcept
    : shelf_(shelf), stats_(stats), download_(arena, shelf, zstd, frame_time) {}

std::optional<codec::native::Fetch> Borrower::pursue(const Offers& offers, std::size_t preferred,
                                                     Duration now) noexcept {
  const SlotSet sources = usable(offers);
  const std::optional<Label>& held = shelf_.label();
  bool wanted = false;
  for (const std::size_t source : sources) {
    const Label& label = offers[source].label;
    wanted = wanted || (phase_ == Phase::arrived ? held && held->names_same_state(label)
                                                 : chosen_.label.names_same_state(label));
  }
  const bool under_way = phase_ == Phase::seeding || phase_ == Phase::fetching;
  const bool still_offered = sources.contains(source_) && offers[source_].label == chosen_.label;
  if (wanted && (phase_ == Phase::arrived || phase_ == Phase::judging)) {
    return std::nullopt;
  }
  if (sources.empty()) {
    const bool any = std::ranges::any_of(offers, [](const Offer& offer) { return offer.port; });
    phase_ = any ? Phase::refused : Phase::idle;
    return std::nullopt;
  }
  if (!under_way || !still_offered || (phase_ == Phase::seeding && !shelf_.blank())) {
    const std::size_t source = sources.contains(preferred) ? preferred : sources.lowest();
    choose(source, offers[source], now);
  } else if (phase_ == Phase::fetching && sources.size() > 1 &&
             now - download_.progressed_at() >= patience_with_a_source) {
    const SlotSet later = sources - SlotSet::first(source_ + 1);
    const std::size_t source = (later.empty() ? sources : later).lowest();
    choose(source, offers[source], now);
  }
  return phase_ == Phase::fetching ? download_.next_fetch(now) : std::nullopt;
}

SlotSet Borrower::usable(const Offers& offers) noexcept {
  SlotSet sources;
  for (std::size_t source = 0; source < offers.size(); ++source) {
    const Offer& offer = offers[source];
    if (offer.port == nullptr) {
      continue;
    }
    if (offer.label.size > shelf_.capacity()) {
      refuse(source, offer, StateFault::too_large);
    } else if (offer.label.frame > latest_state_frame) {
      refuse(source, offer, StateFault::invalid);
    }
    sources.set(source, refused_[source] != offer.label);
  }
  return sources;
}

void Borrower::choose(std::size_t source, const Offer& offer, Duration now) noexcept {
  source_ = source;
  chosen_ = offer;
  if (shelf_.blank() && Image(offer.label.size).leaves > 0) {
    phase_ = Phase::seeding;
    return;
  }
  const bool fills_the_path =
      offer.haste == FetchRate::Haste::brisk && offer.label.size > largest_brisk_state;
  download_.begin(offer.label,
                  {offer.round_trip, fills_the_path ? FetchRate::Haste::gentle : offer.haste}, now);
  phase_ = download_.complete() ? Phase::judging : Phase::fetching;
}

void Borrower::refuse(std::size_t source, const Offer& offer, StateFault fault) noexcept {
  if (std::exchange(refused_[source], offer.label) != offer.label) {
    RejectAccess::add(stats_.rejected, RejectReason::bad_snapshot);
    offer.port->raise({.kind = EventKind::state_refused,
                       .frame = offer.label.frame,
                       .remote_checksum = offer.label.checksum,
                       .fault = fault});
  }
}

std::optional<RejectReason> Borrower::take(std::size_t source, const codec::native::Piece& piece,
                                           Duration now) noexcept {
  if (phase_ != Phase::fetching || source != source_) {
    return std::nullopt;
  }
  const std::size_t done = download_.done();
  const std::optional<RejectReason> rejection = download_.take(piece, now);
  progressed_at_ = download_.done() != done ? now : progressed_at_;
  phase_ = download_.complete() ? Phase::judging : phase_;
  return rejection;
}

std::optional<Errand> Borrower::errand() const noexcept {
  if (phase_ == Phase::seeding && shelf_.blank()) {
    return Errand{.kind = Errand::Kind::seed};
  }
  if (phase_ == Phase::judging) {
    return Errand{
        .kind = Errand::Kind::judge, .state = shelf_.state(), .checksum = chosen_.label.checksum};
  }
  return std::nullopt;
}

void Borrower::finish_errand(const Errand::Outcome& outcome) noexcept {
  if (phase_ == Phase::seeding) {
    shelf_.seed(outcome.state);
  } else if (outcome.fault == StateFault::none) {
    shelf_.seal(chosen_.label);
    phase_ = Phase::arrived;
  } else {
    refuse_chosen(outcome.fault);
  }
}

void Borrower::refuse_chosen(StateFault fault) noexcept {
  refuse(source_, chosen_, fault);
  phase_ = Phase::idle;
}

std::optional<Progress> Borrower::progress() const noexcept {
  if (phase_ != Phase::seeding && phase_ != Phase::fetching && phase_ != Phase::judging) {
    return std::nullopt;
  }
  return Progress{.activity = Activity::receiving_state,
                  .done = phase_ == Phase::seeding ? 0 : download_.done(),
                  .total = std::max<std::uint64_t>(chosen_.label.size, 1)};
}

}  // namespace rollback::detail
