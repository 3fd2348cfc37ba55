#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "src/protocol/transfer/compression.hpp"
#include "src/protocol/transfer/shelf.hpp"

namespace rollback::detail {

// Answers Fetches from the states on some shelves. The borrowers set the pace. It only bounds its
// own work, shares that out evenly, and gives way to the match.
class Lender {
public:
  struct Parcel {
    std::size_t borrower;
    codec::native::Piece piece;  // It lives until the next call.
  };

  // The borrowers are numbered from 0. `shelves` outlive it.
  Lender(Arena& arena, std::span<Shelf> shelves, std::size_t borrowers, const Zstd* zstd) noexcept;

  // `room` is the most bytes of a datagram to that borrower. A Fetch for a state that is not on a
  // shelf gets no answer.
  void take(std::size_t borrower, const codec::native::Fetch& fetch, std::size_t room) noexcept;

  // Drops what that borrower has asked for.
  void forget(std::size_t borrower) noexcept;

  [[nodiscard]] bool busy() const noexcept { return waiting_ > 0; }

  // Once a tick or poll, after the inputs have left. Then send what next() gives, until it gives
  // nothing. `congested` says that inputs are queueing on some link.
  void begin_turn(Duration now, bool congested) noexcept;
  std::optional<Parcel> next() noexcept;

private:
  struct Queue {
    std::array<codec::native::Fetch, 4> fetches{};  // The oldest is first, and shrinks as it goes.
    std::size_t size = 0;
    std::size_t room = 0;
    std::size_t cells_to_try = 0;  // So many seem to compress into one Piece.
  };

  std::optional<codec::native::Piece> answer(Queue& queue) noexcept;
  codec::native::Piece cut(Queue& queue, const Shelf& shelf, std::size_t most) noexcept;
  Shelf* shelf_for(const codec::native::Fetch& fetch) const noexcept;
  void drop_oldest(Queue& queue) noexcept;

  std::span<Shelf> shelves_;
  std::span<Queue> queues_;
  ZstdStep compress_;
  std::span<std::byte> compressed_;
  std::size_t waiting_ = 0;  // Fetches.
  std::size_t turn_ = 0;
  Duration paid_until_ = Duration::min();  // Each Piece moves it on by its price.
  Duration price_{};
  Duration now_{};
  std::size_t cells_left_to_compress_ = 0;  // In this turn.
  bool may_hash_ = false;
};

}  // namespace rollback::detail
