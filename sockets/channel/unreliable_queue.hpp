#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "sockets/channel/fragments.hpp"
#include "src/basics/assert.hpp"

namespace rollback::detail {

// Both ends of one channel's sequenced and unreliable messages. Only arrivals are queued.
class UnreliableQueue {
public:
  UnreliableQueue(Arena& arena, bool in_use) noexcept
      : slots_(arena.take<FragmentBuffer>(in_use ? 16 : 0)) {}

  void clear() noexcept { begin_ = end_; }
  void restart() noexcept { next_out_ = next_in_ = 0; }

  std::uint32_t next_number() noexcept { return next_out_++; }

  // Each returns false if it pushed an unread message out.
  [[nodiscard]] bool take(const wire::Sequenced& message) noexcept {
    if (static_cast<std::int32_t>(message.number - next_in_) < 0) {
      return true;
    }
    next_in_ = message.number + 1;
    return push(message.bytes, false);
  }
  [[nodiscard]] bool take(const wire::Unreliable& message) noexcept {
    return push(message.bytes, true);
  }

  // Moves the oldest message to `buffer`, which holds at least a fragment.
  std::optional<TakenMessage> pop(std::span<std::byte> buffer) noexcept {
    if (begin_ == end_) {
      return std::nullopt;
    }
    const FragmentBuffer& message = slots_[begin_++ % slots_.size()];
    ROLLBACK_ASSERT(message.size <= buffer.size());
    return TakenMessage{
        message.opens_unordered ? Delivery::unreliable : Delivery::sequenced,
        Bytes(buffer.begin(), std::ranges::copy(message.bytes(), buffer.begin()).out)};
  }

private:
  bool push(Bytes message, bool unordered) noexcept {
    ROLLBACK_ASSERT(!slots_.empty());
    const bool full = end_ - begin_ == slots_.size();
    begin_ += full ? 1 : 0;
    slots_[end_++ % slots_.size()].assign(message, true, unordered);
    return !full;
  }

  std::span<FragmentBuffer> slots_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint32_t next_out_ = 0;
  std::uint32_t next_in_ = 0;
};

}  // namespace rollback::detail
