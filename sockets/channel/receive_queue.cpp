#include "sockets/channel/receive_queue.hpp"

#include <algorithm>

#include "src/basics/assert.hpp"

namespace rollback::detail {

void ReceiveQueue::clear() noexcept {
  partial_ = begin_;
  restart();
}

void ReceiveQueue::restart() noexcept {
  for (; end_ > partial_; --end_) {
    slots_[end_ - 1].arrived = false;
  }
  origin_ = missing_ = partial_;
  ack_due_ = was_full_ = false;
}

bool ReceiveQueue::take(const wire::Fragment& fragment) noexcept {
  ROLLBACK_ASSERT(is_in_order());
  const std::uint32_t ahead = fragment.number - static_cast<std::uint32_t>(missing_ - origin_);
  if (ahead < std::min<std::uint64_t>(room(), wire::max_fragments_ahead) &&
      !slots_[missing_ + ahead].arrived) {
    Slot& slot = slots_[missing_ + ahead];
    slot.arrived = true;
    slot.taken_early = false;
    slot.fragment.assign(fragment.bytes, fragment.last, fragment.opens_unordered);
    may_have_early_ = may_have_early_ || ahead > 0;
    end_ = std::max(end_, missing_ + ahead + 1);
  }
  for (; missing_ < end_ && slots_[missing_].arrived; ++missing_) {
    Slot& slot = slots_[missing_];
    if (((missing_ - partial_) * wire::fragment_size) + slot.fragment.size > max_message_size_ ||
        (slot.fragment.opens_unordered && missing_ != partial_)) {
      slot.arrived = false;
      release_taken();
      return false;
    }
    partial_ = slot.fragment.last ? missing_ + 1 : partial_;
    was_full_ = false;
  }
  release_taken();
  ack_due_ = true;
  was_full_ = was_full_ || room() == 0;
  return true;
}

std::optional<TakenMessage> ReceiveQueue::pop(std::span<std::byte> buffer) noexcept {
  if (has_message()) {
    const TakenMessage message = copy_message(begin_, buffer);
    release_oldest();
    release_taken();
    remind();
    return message;
  }
  const std::optional<std::uint64_t> first =
      may_have_early_ ? find_whole_beyond_gap() : std::nullopt;
  if (!first) {
    may_have_early_ = false;
    return std::nullopt;
  }
  const TakenMessage message = copy_message(*first, buffer);
  slots_[*first].taken_early = true;
  return message;
}

std::optional<std::uint64_t> ReceiveQueue::find_whole_beyond_gap() const noexcept {
  std::optional<std::uint64_t> first;
  for (std::uint64_t index = missing_ + 1; index < end_; ++index) {
    const Slot& slot = slots_[index];
    if (!slot.arrived || slot.taken_early) {
      first.reset();
    } else if (slot.fragment.opens_unordered) {
      first = index;
    }
    if (first && slot.fragment.last) {
      if (((index - *first) * wire::fragment_size) + slot.fragment.size <= max_message_size_) {
        return first;
      }
      first.reset();
    }
  }
  return std::nullopt;
}

TakenMessage ReceiveQueue::copy_message(std::uint64_t first,
                                        std::span<std::byte> buffer) const noexcept {
  auto next = buffer.begin();
  bool last = false;
  for (std::uint64_t index = first; !last; ++index) {
    const Slot& slot = slots_[index];
    ROLLBACK_ASSERT(index < end_ && slot.arrived && !slot.taken_early);
    ROLLBACK_ASSERT(slot.fragment.size <= buffer.end() - next);
    next = std::ranges::copy(slot.fragment.bytes(), next).out;
    last = slot.fragment.last;
  }
  return {
      slots_[first].fragment.opens_unordered ? Delivery::reliable_unordered : Delivery::reliable,
      Bytes(buffer.begin(), next)};
}

void ReceiveQueue::release_oldest() noexcept {
  for (bool last = false; !last; ++begin_) {
    ROLLBACK_ASSERT(begin_ < partial_);
    slots_[begin_].arrived = false;
    last = slots_[begin_].fragment.last;
  }
}

void ReceiveQueue::release_taken() noexcept {
  while (has_message() && slots_[begin_].taken_early) {
    release_oldest();
  }
}

bool ReceiveQueue::is_in_order() const noexcept {
  return std::ranges::is_sorted(
      std::array{begin_, partial_, missing_, end_, begin_ + slots_.capacity()});
}

wire::Ack ReceiveQueue::make_ack(AckBits& bits) noexcept {
  ack_due_ = false;
  bits = {};
  const auto count = static_cast<std::size_t>(end_ - missing_);
  ROLLBACK_ASSERT(is_in_order() && count <= wire::max_fragments_ahead);
  for (std::size_t bit = 0; bit < count; ++bit) {
    bits[bit / 8] |= (slots_[missing_ + bit].arrived ? std::byte{1} : std::byte{0}) << (bit % 8);
  }
  return {.ids = {},
          .missing = static_cast<std::uint32_t>(missing_ - origin_),
          .room = static_cast<std::uint32_t>(room()),
          .arrived = Bytes(bits).first((count + 7) / 8)};
}

}  // namespace rollback::detail
