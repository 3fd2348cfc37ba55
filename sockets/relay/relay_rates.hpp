#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include <rollback/types.hpp>

#include "sockets/relay/relay_rooms.hpp"

namespace rollback::detail::relay {

// Decides what is too much. A packet costs the time that it takes at the tighter of two rates, and
// a budget is the time at which all earlier packets are paid for.
class Rates {
public:
  Rates(std::uint32_t packet_rate, std::uint32_t byte_rate) noexcept
      : packet_rate_(packet_rate), byte_rate_(byte_rate) {}

  // Whether a member may send this packet. If so, it is charged.
  [[nodiscard]] bool may_send(Member& sender, std::size_t size, Duration now) const noexcept {
    const Duration least = sender.is_waiting() ? waiting().cost(size) : Duration();
    return spend(sender.sent_until, std::max(cost(size), least), burst, now);
  }

  // A game reads only so many datagrams a frame, so what a member gets is capped too. Above that
  // cap each sender still has an equal share, which no other sender can use up.
  [[nodiscard]] bool may_forward(Member& sender, Member& recipient, std::size_t size,
                                 Duration now) const noexcept {
    if (!may_send(sender, size, now)) {
      return false;
    }
    const Duration price = cost(size);
    if (spend(recipient.received_until, price, burst, now)) {
      return true;
    }
    const Duration::rep senders = sender.room->size - 1;
    if (!spend(recipient.share_until[sender.lane], price * senders, share_burst, now)) {
      return false;
    }
    recipient.received_until = std::min(recipient.received_until + price, now + (2 * burst));
    return true;
  }

private:
  static constexpr Duration second = std::chrono::seconds(1);
  // How far ahead of its rate a budget may be.
  static constexpr Duration burst = second / 4;
  static constexpr Duration share_burst = second / 10;

  // Enough to knock and to shake hands.
  static Rates waiting() noexcept { return {60, 16'000}; }

  static bool spend(Duration& paid_until, Duration price, Duration credit, Duration now) noexcept {
    if (paid_until >= now + credit) {
      return false;
    }
    paid_until = std::max(paid_until, now) + price;
    return true;
  }

  [[nodiscard]] Duration cost(std::size_t size) const noexcept {
    return std::max<Duration>(second / packet_rate_,
                              second * static_cast<Duration::rep>(size) / byte_rate_);
  }

  std::uint32_t packet_rate_;
  std::uint32_t byte_rate_;
};

}  // namespace rollback::detail::relay
