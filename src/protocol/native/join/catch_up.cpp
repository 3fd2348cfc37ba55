#include "src/protocol/native/join/catch_up.hpp"

#include <algorithm>

namespace rollback::detail::native {
namespace {

constexpr Frame most_frames_unplayed = 256;
constexpr Frame frames_behind_when_level = 4;

constexpr Duration recap_retry = std::chrono::milliseconds(200);
constexpr Duration recap_period_when_level = std::chrono::milliseconds(12);

}  // namespace

void CatchUp::review(std::size_t sponsor, SlotSet members, const Courier::Offers& kept) noexcept {
  const std::optional<Label>& sponsors = kept[sponsor];
  if (frame_ && sponsors && sponsors->frame == in_use_ && will_do_for(members)) {
    return;
  }
  restart();
  if (!sponsors) {
    return;
  }
  states_tried_ += std::exchange(last_tried_, sponsors->frame) != sponsors->frame ? 1 : 0;
  const Borrower::Phase phase =
      courier_.pursue(vouched(sponsor, *sponsors, members, kept), sponsor);
  if (phase != Borrower::Phase::idle && phase != Borrower::Phase::refused) {
    in_use_ = sponsors->frame;
    arrived_ = phase == Borrower::Phase::arrived;
    vouched_ = members.size() > 1;
  }
}

// Where the match has no checksums, honest machines' states may differ.
Courier::Offers CatchUp::vouched(std::size_t sponsor, const Label& sponsors, SlotSet members,
                                 const Courier::Offers& kept) noexcept {
  const auto holders_of = [&](const Label& state) {
    SlotSet holders;
    for (const std::size_t member : members) {
      const std::optional<Label>& label = kept[member];
      holders.set(member, label && label->names_same_state(state));
    }
    return holders;
  };
  SlotSet best = holders_of(sponsors);
  SlotSet answered;
  for (const std::size_t member : compares_states_ ? members : SlotSet()) {
    if (const std::optional<Label>& label = kept[member]; label && label->frame == sponsors.frame) {
      answered.insert(member);
      best = holders_of(*label).size() > best.size() ? holders_of(*label) : best;
    }
  }
  if (compares_states_ && members.size() > 1 && best.size() < 2) {
    best = SlotSet();
  }
  if (answered == members && !best.contains(sponsor)) {
    courier_.refuse(sponsor, sponsors, StateFault::unvouched);
  }
  Courier::Offers offers{};
  for (const std::size_t member : best) {
    offers[member] = kept[member];
  }
  return offers;
}

void CatchUp::restart() noexcept {
  in_use_ = no_frame;
  arrived_ = level_ = false;
  frame_.reset();
}

wire::Join::Wish CatchUp::wish() const noexcept {
  if (in_use_ == no_frame) {
    return wire::Join::Wish::state;
  }
  return level_ ? wire::Join::Wish::entry : wire::Join::Wish::nothing;
}

// Once level, the others will soon wait for us, so we ask without waiting for the answers.
bool CatchUp::ask_for_recap() noexcept {
  if (!frame_ || group_.now() < ask_at_ || backlog_.end() - *frame_ > most_frames_unplayed) {
    return false;
  }
  ask_at_ = group_.now() + (level_ ? recap_period_when_level : recap_retry);
  return true;
}

std::optional<RejectReason> CatchUp::take(const wire::Recap& recap) noexcept {
  if (!frame_ || recap.kept != in_use_) {
    return std::nullopt;
  }
  const std::uint32_t before = backlog_.inputs();
  if (const auto rejection = backlog_.take(recap, *frame_ - 1)) {
    return rejection;
  }
  sponsors_end_ = std::max(sponsors_end_, backlog_.frame_of(recap.total));
  if (!level_ && backlog_.inputs() > before) {
    ask_at_ = gained_at_ = group_.now();
  }
  level_ = level_ || sponsors_end_ - *frame_ <= frames_behind_when_level;
  return std::nullopt;
}

std::optional<Errand> CatchUp::errand(Frame end) noexcept {
  if (!frame_) {
    return arrived_ ? std::optional(Errand{.kind = Errand::Kind::load,
                                           .frame = in_use_,
                                           .state = courier_.shelf().state(),
                                           .may_refuse = true})
                    : std::nullopt;
  }
  if (*frame_ >= std::min(end, backlog_.end())) {
    return std::nullopt;
  }
  return Errand{.kind = Errand::Kind::advance, .frame = *frame_, .inputs = backlog_.row(*frame_)};
}

void CatchUp::finish_errand(const Errand::Outcome& outcome) noexcept {
  if (outcome.fault != StateFault::none) {
    courier_.refuse_arrived(outcome.fault);
    restart();
    return;
  }
  if (frame_) {
    level_ = ++*frame_ >= sponsors_end_ || level_;
    return;
  }
  frame_ = sponsors_end_ = in_use_;
  backlog_.restart(in_use_);
  ask_at_ = group_.now();
}

Duration CatchUp::progressed_at() const noexcept {
  return std::max(gained_at_, courier_.borrower().progressed_at());
}

std::optional<Progress> CatchUp::progress() const noexcept {
  if (!frame_) {
    return in_use_ == no_frame ? std::nullopt : courier_.borrower().progress();
  }
  return Progress{.activity = Activity::catching_up,
                  .done = static_cast<std::uint64_t>(*frame_ - in_use_),
                  .total = static_cast<std::uint64_t>(
                      std::max({sponsors_end_, *frame_, in_use_ + 1}) - in_use_)};
}

}  // namespace rollback::detail::native
