#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include <rollback/address.hpp>

#include "sockets/relay/relay_packets.hpp"

namespace rollback::detail::relay {

// A relay that a client may ask for a seat.
struct Candidate {
  Address address{};
  // Every relay speaks the first version, and its challenge says whether it speaks a later one.
  std::uint32_t version = first_version;
  std::uint32_t boot = 0;
  std::optional<std::uint64_t> cookie{};  // Of a challenge that no welcome has followed yet.
  Duration answered_at{};                 // When it first gave a cookie.
  Duration shunned_until = Duration::min();
};

// The relays that a client knows. A room must open at only one, so only the first to answer, which
// is the nearest, gets its cookie back.
class Search {
public:
  void add(const Address& address) noexcept {
    if (count_ < candidates_.size() && find(address) == nullptr) {
      candidates_[count_++].address = address;
    }
  }

  [[nodiscard]] std::span<Candidate> candidates() noexcept {
    return std::span(candidates_).first(count_);
  }

  [[nodiscard]] Candidate* find(const Address& address) noexcept {
    const auto found = std::ranges::find(candidates(), address, &Candidate::address);
    return found != candidates().end() ? &*found : nullptr;
  }

  // Returns whether the challenge is news, and so worth an answer at once.
  bool take_challenge(Candidate& from, const Packet& challenge, Duration now) noexcept {
    from.version = std::clamp(challenge.number, first_version, protocol_version);
    from.boot = challenge.seat;
    from.answered_at = from.cookie ? from.answered_at : now;
    const bool picks = now >= picked_until_ && now >= from.shunned_until;
    if (picks) {
      pick(&from, now);
    }
    const bool is_new = std::exchange(from.cookie, challenge.cookie) != challenge.cookie;
    return is_new || (picks && count_ > 1);
  }

  [[nodiscard]] bool is_picked(const Candidate& candidate) const noexcept {
    return picked_ == &candidate;
  }

  void shun(Candidate& refuser, Duration now, Duration until) noexcept {
    refuser.shunned_until = until;
    if (!is_picked(refuser)) {
      return;
    }
    const Candidate* next = nullptr;
    for (const Candidate& other : candidates()) {
      if (other.cookie && now >= other.shunned_until &&
          (next == nullptr || other.answered_at < next->answered_at)) {
        next = &other;
      }
    }
    pick(next, now);
  }

  // After a welcome.
  void end() noexcept {
    pick(nullptr, {});
    for (Candidate& candidate : candidates()) {
      candidate.cookie.reset();
    }
  }

private:
  void pick(const Candidate* candidate, Duration now) noexcept {
    picked_ = candidate;
    picked_until_ = candidate != nullptr ? now + time_to_welcome : Duration::min();
  }

  static constexpr Duration time_to_welcome = std::chrono::seconds(2);

  std::array<Candidate, max_relays> candidates_{};
  std::size_t count_ = 0;
  const Candidate* picked_ = nullptr;
  Duration picked_until_ = Duration::min();
};

}  // namespace rollback::detail::relay
