#include "sockets/channel/send_queue.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "src/basics/assert.hpp"

namespace rollback::detail {

bool SendQueue::push(Bytes head, Bytes body, bool unordered) noexcept {
  ROLLBACK_ASSERT(head.size() < wire::fragment_size);
  const std::size_t size = head.size() + body.size();
  if (end_ - begin_ + fragments_in(size) > slots_.capacity()) {
    return false;
  }
  queued_bytes_ += size;
  for (bool last = false; !last; head = {}) {
    const Bytes part = body.first(std::min(body.size(), wire::fragment_size - head.size()));
    body = body.subspan(part.size());
    last = body.empty();
    FragmentBuffer& fragment = slots_[end_++].fragment;
    fragment.assign(head, last, std::exchange(unordered, false));
    std::ranges::copy(part, fragment.storage.begin() + fragment.size);
    fragment.size = static_cast<std::uint16_t>(head.size() + part.size());
  }
  return true;
}

void SendQueue::clear() noexcept {
  begin_ = end_;
  queued_bytes_ = 0;
  restart();
}

void SendQueue::restart() noexcept {
  origin_ = missing_ = lost_from_ = unsent_ = begin_;
  limit_ = begin_ + slots_.capacity();
  limit_is_known_ = false;
}

void SendQueue::take(const wire::Ack& ack, Congestion& congestion, Duration now) noexcept {
  const std::uint32_t gain = ack.missing - static_cast<std::uint32_t>(missing_ - origin_);
  // It was overtaken, or claims what was never sent.
  if (gain > unsent_ - missing_) {
    return;
  }
  const Slot* newest = nullptr;
  const auto mark_arrived = [&](Slot& slot) {
    const State before = std::exchange(slot.state, State::arrived);
    if (before == State::in_flight) {
      congestion.on_arrived(slot.fragment.size, slot.sent.time, now);
    }
    if (before != State::arrived && (newest == nullptr || slot.sent.time >= newest->sent.time)) {
      newest = &slot;
    }
  };
  const std::uint64_t missing = missing_ + gain;
  for (; missing_ < missing; ++missing_) {
    mark_arrived(slots_[missing_]);
    for (const bool whole = slots_[missing_].fragment.last; whole && begin_ <= missing_; ++begin_) {
      queued_bytes_ -= slots_[begin_].fragment.size;
    }
  }
  for (std::size_t bit = 1; bit < ack.arrived.size() * 8 && missing + bit < unsent_; ++bit) {
    if (((ack.arrived[bit / 8] >> (bit % 8)) & std::byte{1}) != std::byte{0}) {
      mark_arrived(slots_[missing + bit]);
    }
  }
  // Nobody can tell which copy of a repeated fragment arrived (Karn's rule).
  if (newest != nullptr && !newest->repeated) {
    congestion.on_timed(newest->fragment.size, newest->sent, now);
  }
  limit_ = std::max(limit_is_known_ ? limit_ : 0, missing + ack.room);
  limit_is_known_ = true;
  seek_lost(missing_);
  ROLLBACK_ASSERT(is_in_order());
  ROLLBACK_ASSERT(!empty() || queued_bytes_ == 0);
}

void SendQueue::find_losses(Congestion& congestion, Duration now) noexcept {
  for (std::uint64_t index = missing_; index < unsent_; ++index) {
    Slot& slot = slots_[index];
    if (slot.state == State::in_flight && congestion.is_lost(slot.sent.time, now)) {
      slot.state = State::lost;
      congestion.on_lost(slot.fragment.size, slot.sent.time, now);
      lost_from_ = std::min(lost_from_, index);
    }
  }
}

SendQueue::Outgoing SendQueue::send_next(Congestion& congestion, Duration now) noexcept {
  ROLLBACK_ASSERT(is_in_order());
  ROLLBACK_ASSERT(has_fragment_to_send());
  const std::uint64_t index = lost_from_;
  Slot& slot = slots_[index];
  slot.sent = congestion.on_sent(slot.fragment.size, now);
  ROLLBACK_ASSERT(index == unsent_ || slot.state == State::lost);
  slot.state = State::in_flight;
  slot.repeated = index < unsent_;
  unsent_ = std::max(unsent_, index + 1);
  seek_lost(index + 1);
  return {static_cast<std::uint32_t>(index - origin_), &slot.fragment, slot.repeated};
}

bool SendQueue::is_in_order() const noexcept {
  return std::ranges::is_sorted(
      std::array{origin_, begin_, missing_, lost_from_, unsent_, end_, begin_ + slots_.capacity()});
}

void SendQueue::seek_lost(std::uint64_t from) noexcept {
  for (lost_from_ = from; lost_from_ < unsent_ && slots_[lost_from_].state != State::lost;) {
    ++lost_from_;
  }
}

}  // namespace rollback::detail
