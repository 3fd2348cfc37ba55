#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <rollback/channel_socket.hpp>

#include "codec/channel_packets.hpp"
#include "src/basics/arena.hpp"
#include "src/basics/assert.hpp"

namespace rollback::detail {

namespace wire = codec::channel;

constexpr bool is_reliable(Delivery delivery) noexcept {
  return delivery == Delivery::reliable || delivery == Delivery::reliable_unordered;
}

// A message that has left its queue.
struct TakenMessage {
  Delivery delivery;
  Bytes bytes;
};

// Up to one packet's worth of a message.
struct FragmentBuffer {
  void assign(Bytes from, bool ends_message, bool starts_unordered) noexcept {
    ROLLBACK_ASSERT(from.size() <= storage.size());
    std::ranges::copy(from, storage.begin());
    size = static_cast<std::uint16_t>(from.size());
    last = ends_message;
    opens_unordered = starts_unordered;
  }
  [[nodiscard]] Bytes bytes() const noexcept { return Bytes(storage).first(size); }

  std::uint16_t size;
  bool last;
  bool opens_unordered;
  std::array<std::byte, wire::fragment_size> storage;
};

constexpr std::size_t fragments_in(std::size_t message_size) noexcept {
  return std::max<std::size_t>(1, (message_size + wire::fragment_size - 1) / wire::fragment_size);
}

// The slots of one stream, by an index that only grows. Both ends have the same number.
template <class Slot>
class FragmentRing {
public:
  FragmentRing(Arena& arena, std::size_t max_message_size) noexcept
      : slots_(arena.take<Slot>(max_message_size == 0 ? 0 : fragments_in(max_message_size) + 32)) {}

  [[nodiscard]] std::size_t capacity() const noexcept { return slots_.size(); }
  Slot& operator[](std::uint64_t index) const noexcept {
    ROLLBACK_ASSERT(!slots_.empty());
    return slots_[static_cast<std::size_t>(index % slots_.size())];
  }

private:
  std::span<Slot> slots_;
};

}  // namespace rollback::detail
