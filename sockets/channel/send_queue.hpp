#pragma once

#include <cstddef>
#include <cstdint>

#include "sockets/channel/congestion.hpp"
#include "sockets/channel/fragments.hpp"

namespace rollback::detail {

// The sending end of one reliable stream. It keeps a message until all of it is acknowledged.
class SendQueue {
public:
  struct Outgoing {
    std::uint32_t number;
    const FragmentBuffer* fragment;
    bool repeated;
  };

  SendQueue(Arena& arena, std::size_t max_message_size) noexcept
      : slots_(arena, max_message_size) {}

  // Queues `head` and `body` as one message, or returns false if there is no room. `head` is
  // smaller than a fragment.
  [[nodiscard]] bool push(Bytes head, Bytes body, bool unordered) noexcept;

  void clear() noexcept;

  // For a new receiver: numbers the queued messages from 0, and sends them from their start.
  void restart() noexcept;

  void take(const wire::Ack& ack, Congestion& congestion, Duration now) noexcept;
  void find_losses(Congestion& congestion, Duration now) noexcept;

  [[nodiscard]] bool has_fragment_to_send() const noexcept {
    return lost_from_ < std::min(unsent_, limit_) ||
           unsent_ < std::min({end_, limit_, missing_ + wire::max_fragments_ahead});
  }
  [[nodiscard]] std::size_t next_size() const noexcept { return slots_[lost_from_].fragment.size; }
  Outgoing send_next(Congestion& congestion, Duration now) noexcept;

  [[nodiscard]] bool empty() const noexcept { return begin_ == end_; }
  [[nodiscard]] std::size_t queued_bytes() const noexcept { return queued_bytes_; }

private:
  enum class State : std::uint8_t { in_flight, lost, arrived };
  struct Slot {
    Congestion::Departure sent;
    State state;
    bool repeated;
    FragmentBuffer fragment;
  };

  [[nodiscard]] bool is_in_order() const noexcept;
  void seek_lost(std::uint64_t from) noexcept;

  FragmentRing<Slot> slots_;
  std::uint64_t origin_ = 0;     // The index that has number 0 on the wire.
  std::uint64_t begin_ = 0;      // The start of the oldest message.
  std::uint64_t missing_ = 0;    // The first that is not acknowledged.
  std::uint64_t lost_from_ = 0;  // The first that awaits a repeat, or else `unsent_`.
  std::uint64_t unsent_ = 0;
  std::uint64_t end_ = 0;
  std::uint64_t limit_ = 0;  // The receiver has room below this.
  bool limit_is_known_ = false;
  std::size_t queued_bytes_ = 0;
};

}  // namespace rollback::detail
