// How a spectator comes by the state that it starts from, and by those of repairs.

#include <algorithm>
#include <utility>

#include "src/protocol/native/watch/spectator.hpp"

namespace rollback::detail::watch {
namespace {

// From the first host's answer. Another may have the beginning, or be needed to vouch.
constexpr Duration wait_for_other_hosts = std::chrono::seconds(1);
constexpr Duration wait_for_a_voucher = std::chrono::seconds(3);

}  // namespace

NativeSpectator::Choices NativeSpectator::survey() noexcept {
  Choices choices;
  for (std::size_t host = 0; host < sources_.size(); ++host) {
    const Link& link = hosts()[host].link;
    const Notice* notice = notice_of(host);
    if (!link.running()) {
      choices.host_to_come = choices.host_to_come || !hosts()[host].lost;
      continue;
    }
    answered_at_ = answered_at_.value_or(now());
    if (notice == nullptr) {
      const bool plain = sources_[host].channel.plain(link) || sources_[host].streams_unasked;
      choices.zero = choices.zero || plain;
      choices.offer_to_come = choices.offer_to_come || !plain;
      choices.host_to_come = choices.host_to_come || !plain;
      continue;
    }
    choices.zero = choices.zero || notice->from_zero;
    if (notice->offer && notice->offer->frame > StreamMerger::last_frame && !is_refused(host)) {
      borrower_.refuse(host, offer_of(host, *notice->offer), StateFault::invalid);
    }
    if (is_refused(host)) {
      choices.refused = true;
    } else if (notice->offer && notice->offer->frame < earliest_from(host)) {
      choices.offer_to_come = true;
    } else if (notice->offer) {
      choices.offers[host] = offer_of(host, *notice->offer);
      choices.any_offer = true;
      choices.origin = choices.origin || notice->offers_origin;
    } else if (notice->numbering.ack == 0 || !notice->from_zero) {
      choices.offer_to_come = true;
      choices.host_to_come = choices.host_to_come || notice->numbering.ack == 0;
    }
  }
  choices.host_to_come =
      choices.host_to_come && now() - answered_at_.value_or(now()) < wait_for_other_hosts;
  return choices;
}

// For good. Hosts that have parted may yet be repaired, and then agree on a later state.
bool NativeSpectator::is_refused(std::size_t host) const noexcept {
  const std::optional<Label>& refused = borrower_.last_refused(host);
  return refused && (!hosts_repair_ || refused->frame != sources_[host].disputed ||
                     now() - answered_at_.value_or(now()) >= load_timeout_);
}

// Nobody can vouch for a state from before their own time. Taking such a state on trust would let a
// liar avoid the voucher.
Frame NativeSpectator::earliest_from(std::size_t host) const noexcept {
  std::optional<Frame> vouchable;
  for (std::size_t other = 0; other < sources_.size() && needs_voucher_; ++other) {
    const Notice* notice = notice_of(other);
    if (other != host && notice != nullptr && notice->oldest != no_frame) {
      vouchable = std::min(notice->oldest, vouchable.value_or(notice->oldest));
    }
  }
  return std::max(vouchable.value_or(0), sources_[host].disputed + 1);
}

void NativeSpectator::choose_start() noexcept {
  Choices choices = survey();
  const bool all_known = !choices.offer_to_come && !choices.host_to_come;
  const bool overdue = now() - answered_at_.value_or(now()) >= context().disconnect_timeout;
  if (choices.zero && (!live_ || (!choices.any_offer && (all_known || overdue)))) {
    start_at(0);
    return;
  }
  if (choices.refused && !choices.any_offer && !choices.zero && all_known) {
    close(EndReason::incompatible);
  }
  for (std::size_t host = 0; host < sources_.size() && choices.origin && !live_; ++host) {
    if (!sources_[host].channel.theirs().offers_origin) {
      choices.offers[host] = {};
    }
  }
  const bool usable = borrow(choices.offers);
  const std::size_t source = borrower_.source();
  if (choices.offers[source].port != nullptr) {
    doubted_ = choices.offers[source].label.frame;
    from_origin_ = sources_[source].channel.theirs().offers_origin;
  }
  if (usable && !choices.host_to_come) {
    lent_by_ = source;
    stage_ = Stage::starting;
  }
}

void NativeSpectator::start_at(Frame first) noexcept {
  merger().begin_at(first);
  next_repair_ = first;
  settle();
}

// No repair up to the one at hand is needed any more.
void NativeSpectator::settle() noexcept {
  settled_ = std::exchange(next_repair_, std::nullopt).value_or(settled_);
  stage_ = Stage::playing;
  borrower_.stop();
  phase_ = Borrower::Phase::idle;
  fetched_for_ = {};
}

void NativeSpectator::follow_repairs() noexcept {
  if (stage_ == Stage::repairing) {
    return;
  }
  const Frame next = merger().played() + 1;
  Borrower::Offers offers{};
  bool offered = false;
  next_repair_.reset();
  for (std::size_t host = 0; host < sources_.size(); ++host) {
    const Notice* notice = notice_of(host);
    if (notice == nullptr || !notice->repair || notice->repair->frame <= settled_) {
      continue;
    }
    const Label& label = *notice->repair;
    if (label.frame < next) {
      // Another host has streamed past it.
      settled_ = label.frame;
      continue;
    }
    next_repair_ = std::min(label.frame, next_repair_.value_or(label.frame));
    if (const auto& refused = borrower_.last_refused(host);
        label.frame != next || (refused && refused->frame == next) || !is_believed(host)) {
      continue;
    }
    // A download that cannot end well would only hold us up.
    if (verdict_on(label, host) == Verdict::unvouched) {
      distrust(host, offer_of(host, label), StateFault::unvouched);
    } else {
      offers[host] = offer_of(host, label);
      offered = true;
    }
  }
  if (next_repair_ != next) {
    stage_ = Stage::playing;
    borrower_.stop();
  } else if (!offered) {
    settle();
  } else if (stage_ == Stage::playing) {
    stage_ = Stage::comparing;
  } else if (stage_ == Stage::agreeing) {
    agree(offers);
  } else if (stage_ == Stage::borrowing && borrow(offers)) {
    lent_by_ = borrower_.source();
    stage_ = Stage::repairing;
  }
}

// Otherwise a host could stop us again and again, with repairs that it makes up.
bool NativeSpectator::is_believed(std::size_t host) const noexcept {
  for (std::size_t other = 0; other < sources_.size() && sources_[host].misled_us; ++other) {
    if (notice_of(other) != nullptr && !sources_[other].misled_us) {
      return false;
    }
  }
  return true;
}

void NativeSpectator::compare(const Errand::Outcome& own) noexcept {
  stage_ = own.fault == StateFault::none ? Stage::agreeing : Stage::borrowing;
  phase_since_ = now();
  if (stage_ == Stage::agreeing) {
    // What is the same in the right state is then not fetched.
    shelf_.put(merger().played() + 1, own.state, own.checksum);
  }
}

// A repair that changes nothing is still recorded and passed on, so another host gets time to deny
// it. One that says nothing may only have a longer delay.
void NativeSpectator::agree(const Borrower::Offers& offers) noexcept {
  const Label ours = shelf_.label().value_or(Label());
  for (std::size_t host = 0; host < sources_.size(); ++host) {
    if (offers[host].port != nullptr && offers[host].label.names_same_state(ours)) {
      if (verdict_on(ours, host) == Verdict::vouched ||
          now() - phase_since_ >= wait_for_a_voucher) {
        lent_by_.reset();
        stage_ = Stage::repairing;
      }
      return;
    }
  }
  stage_ = Stage::borrowing;
}

Borrower::Offer NativeSpectator::offer_of(std::size_t host, const Label& label) const noexcept {
  const Link& link = hosts()[host].link;
  return {label, &link.outbox(), link.timing().round_trip().mean()};
}

// Returns whether the shelf has a state that may be used.
bool NativeSpectator::borrow(const Borrower::Offers& offers) noexcept {
  using Phase = Borrower::Phase;
  // A host that keeps changing its offer must not keep us from the others.
  const bool fetching = borrower_.phase() == Phase::fetching;
  const std::size_t preferred = fetching ? (borrower_.source() + 1) % sources_.size() : 0;
  if (const std::optional<Fetch> fetch = borrower_.pursue(offers, preferred, now())) {
    send_native(hosts()[borrower_.source()].link, *fetch);
  }
  fetched_for_ += fetching ? now() - borrowed_at_ : Duration();
  borrowed_at_ = now();
  if (std::exchange(phase_, borrower_.phase()) != borrower_.phase()) {
    phase_since_ = now();
  }

  StateFault fault = StateFault::none;
  if (phase_ == Phase::fetching) {
    const Duration idle = now() - std::max(phase_since_, borrower_.progressed_at());
    fault = idle >= context().stall_timeout || fetched_for_ >= load_timeout_ ? StateFault::corrupt
                                                                             : fault;
  } else if (const std::optional<Label>& label = shelf_.label();
             phase_ == Phase::arrived && label) {
    const Verdict verdict = verdict_on(*label, borrower_.source());
    if (verdict == Verdict::vouched) {
      return true;
    }
    fault = verdict == Verdict::unvouched || now() - phase_since_ >= wait_for_a_voucher
                ? StateFault::unvouched
                : fault;
  }
  if (fault != StateFault::none) {
    if (const std::size_t source = borrower_.source(); offers[source].port != nullptr) {
      distrust(source, offers[source], fault);
    }
    borrower_.stop();
    phase_ = Phase::idle;
    fetched_for_ = {};
  }
  return false;
}

void NativeSpectator::distrust(std::size_t host, const Borrower::Offer& offer,
                               StateFault fault) noexcept {
  borrower_.refuse(host, offer, fault);
  sources_[host].misled_us = started();
  if (!started() && fault == StateFault::unvouched) {
    sources_[host].disputed = offer.label.frame;
  }
}

// One other host is enough. With none, there is only the lender's word. That is so too for a repair
// from before the others' time, as it is for the inputs around it.
NativeSpectator::Verdict NativeSpectator::verdict_on(const Label& label,
                                                     std::size_t lender) const noexcept {
  std::optional<Verdict> verdict;
  for (std::size_t host = 0; host < sources_.size() && (needs_voucher_ || started()); ++host) {
    const Notice* notice = notice_of(host);
    if (host == lender || notice == nullptr || notice->oldest == no_frame ||
        (started() && notice->oldest >= label.frame)) {
      continue;
    }
    const Verdict word = word_of(host, label);
    if (word == Verdict::vouched) {
      return word;
    }
    verdict = verdict == Verdict::pending ? verdict : word;
  }
  return verdict.value_or(Verdict::vouched);
}

NativeSpectator::Verdict NativeSpectator::word_of(std::size_t host,
                                                  const Label& label) const noexcept {
  const Notice& notice = sources_[host].channel.theirs();
  const std::optional<Label>& own = started() ? notice.repair : notice.offer;
  std::optional<Checksum> checksum;
  if (own && own->frame == label.frame) {
    checksum = own->checksum;
  } else if (!started() && notice.voucher && notice.voucher->frame == label.frame) {
    checksum = notice.voucher->checksum;
  }
  if (checksum) {
    return *checksum == label.checksum ? Verdict::vouched : Verdict::unvouched;
  }
  const bool passed = hosts()[host].link.receiver().newest() >= label.frame;
  return notice.oldest > label.frame || passed ? Verdict::unvouched : Verdict::pending;
}

std::optional<Errand> NativeSpectator::errand() const noexcept {
  if (stage_ == Stage::comparing) {
    return Errand{.kind = Errand::Kind::save};
  }
  const std::optional<Label>& label = shelf_.label();
  if (label && (stage_ == Stage::starting || stage_ == Stage::repairing)) {
    return Errand{.kind = started() ? Errand::Kind::repair : Errand::Kind::start,
                  .machine = lent_by_,
                  .frame = label->frame,
                  .state = shelf_.state(),
                  .checksum = label->checksum};
  }
  return borrower_.errand();
}

void NativeSpectator::finish_errand(const Errand::Outcome& outcome) noexcept {
  const Label label = shelf_.label().value_or(Label());
  Event event{.peer = lent_by_ ? hosts()[*lent_by_].link.outbox().peer() : Address(),
              .frame = label.frame,
              .local_checksum = label.checksum};
  if (stage_ == Stage::comparing) {
    compare(outcome);
  } else if (outcome.fault != StateFault::none &&
             (stage_ == Stage::starting || stage_ == Stage::repairing)) {
    borrower_.refuse_chosen(outcome.fault);
    phase_ = Borrower::Phase::idle;
    stage_ = started() ? Stage::borrowing : Stage::choosing;
  } else if (stage_ == Stage::starting) {
    event.kind = EventKind::snapshot_loaded;
    context().events->push(event);
    start_at(label.frame);
  } else if (stage_ == Stage::repairing) {
    event.kind = EventKind::repaired;
    event.count = ++repairs_;
    context().events->push(event);
    settle();
  } else {
    borrower_.finish_errand(outcome);
  }
  steer();
}

std::optional<Progress> NativeSpectator::progress() const noexcept {
  return borrower_.progress();
}

}  // namespace rollback::detail::watch
