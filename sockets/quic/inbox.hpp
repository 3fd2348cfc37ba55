#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <rollback/types.hpp>

namespace rollback::detail::quic {

// Datagrams between ngtcp2 and the sink. The sink may send, which ngtcp2 forbids from within its
// callbacks, and one packet may hold more datagrams than a receive has attempts left.
class Inbox {
public:
  struct Datagram {
    std::uint64_t peer = 0;
    Bytes bytes;  // They live until the next push.
  };

  [[nodiscard]] bool push(std::uint64_t peer, Bytes bytes) noexcept {
    if (begin_ == end_) {
      begin_ = end_ = used_ = 0;
    }
    if (end_ == datagrams_.size() || bytes.size() > storage_.size() - used_) {
      return false;
    }
    const std::span<std::byte> copy = std::span(storage_).subspan(used_, bytes.size());
    std::ranges::copy(bytes, copy.begin());
    used_ += bytes.size();
    datagrams_[end_++] = {peer, copy};
    return true;
  }

  std::optional<Datagram> pop() noexcept {
    return begin_ != end_ ? std::optional(datagrams_[begin_++]) : std::nullopt;
  }

  // Whoever gets the id next must not get these.
  void forget(std::uint64_t peer) noexcept {
    const auto waiting = std::span(datagrams_).subspan(begin_, end_ - begin_);
    end_ -= std::ranges::remove(waiting, peer, &Datagram::peer).size();
  }

private:
  std::array<Datagram, 256> datagrams_{};
  std::array<std::byte, 16384> storage_{};
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t used_ = 0;
};

}  // namespace rollback::detail::quic
