#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "sockets/channel/fragments.hpp"

namespace rollback::detail {

// The receiving end of one reliable stream. It acknowledges only what it has room for.
class ReceiveQueue {
public:
  using AckBits = std::array<std::byte, wire::max_fragments_ahead / 8>;

  ReceiveQueue(Arena& arena, std::size_t max_message_size) noexcept
      : slots_(arena, max_message_size), max_message_size_(max_message_size) {}

  void clear() noexcept;

  // For a new sender: keeps the whole messages, and expects number 0 next.
  void restart() noexcept;

  // Returns false if the sender has broken the stream's size limit, or begins a message inside
  // another.
  [[nodiscard]] bool take(const wire::Fragment& fragment) noexcept;

  [[nodiscard]] bool has_message() const noexcept { return begin_ != partial_; }

  // Moves the next whole message to `buffer`, which can hold any. An unordered one may lie beyond
  // a gap, and then keeps its slots until the gap has closed.
  std::optional<TakenMessage> pop(std::span<std::byte> buffer) noexcept;

  // Now and then: a sender that ran out of room sends nothing that would make us send an Ack.
  void remind() noexcept { ack_due_ = ack_due_ || was_full_; }

  [[nodiscard]] bool ack_due() const noexcept { return ack_due_; }

  // It lacks the ids and the stream, and points into `bits`.
  wire::Ack make_ack(AckBits& bits) noexcept;

private:
  struct Slot {
    bool arrived;
    bool taken_early;  // Set on the first slot of a message.
    FragmentBuffer fragment;
  };

  [[nodiscard]] std::optional<std::uint64_t> find_whole_beyond_gap() const noexcept;
  TakenMessage copy_message(std::uint64_t first, std::span<std::byte> buffer) const noexcept;
  void release_oldest() noexcept;
  void release_taken() noexcept;
  [[nodiscard]] bool is_in_order() const noexcept;
  [[nodiscard]] std::uint64_t room() const noexcept {
    return begin_ + slots_.capacity() - missing_;
  }

  FragmentRing<Slot> slots_;
  std::size_t max_message_size_;
  std::uint64_t origin_ = 0;   // The index that has number 0 on the wire.
  std::uint64_t begin_ = 0;    // The start of the oldest unread message.
  std::uint64_t partial_ = 0;  // The start of the first message that is not whole.
  std::uint64_t missing_ = 0;  // The first that has not arrived.
  std::uint64_t end_ = 0;      // One past the furthest that has.
  bool ack_due_ = false;
  bool was_full_ = false;
  bool may_have_early_ = false;  // Saves a search while nothing arrives beyond a gap.
};

}  // namespace rollback::detail
