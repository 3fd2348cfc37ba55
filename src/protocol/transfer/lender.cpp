#include "src/protocol/transfer/lender.hpp"

#include <algorithm>
#include <utility>

namespace rollback::detail {
namespace {

using codec::native::Fetch;
using codec::native::Piece;

constexpr std::size_t largest_piece = 1200 - Piece::overhead - 1;  // Below `large_datagram`.

// About 4 MB/s, in bursts that a socket's buffer holds.
constexpr Duration time_for_a_piece = std::chrono::microseconds(250);
constexpr int longest_burst = 64;
constexpr Duration time_for_a_piece_in_a_queue = std::chrono::milliseconds(100);

constexpr std::size_t cells_compressed_in_a_turn = 1024;  // 256 KiB.

}  // namespace

Lender::Lender(Arena& arena, std::span<Shelf> shelves, std::size_t borrowers,
               const Zstd* zstd) noexcept
    : shelves_(shelves),
      queues_(arena.take<Queue>(borrowers)),
      compress_(arena, zstd, &Zstd::compress),
      compressed_(arena.take<std::byte>(largest_piece)) {}

void Lender::take(std::size_t borrower, const Fetch& fetch, std::size_t room) noexcept {
  Queue& queue = queues_[borrower];
  if (queue.size == queue.fetches.size()) {
    drop_oldest(queue);
  }
  queue.fetches[queue.size++] = fetch;
  queue.room = std::min(room - Piece::overhead, largest_piece);
  ++waiting_;
}

void Lender::forget(std::size_t borrower) noexcept {
  waiting_ -= std::exchange(queues_[borrower].size, 0);
}

void Lender::begin_turn(Duration now, bool congested) noexcept {
  now_ = now;
  price_ = congested ? time_for_a_piece_in_a_queue : time_for_a_piece;
  paid_until_ = std::max(paid_until_, now - ((congested ? 1 : longest_burst) * price_));
  cells_left_to_compress_ = cells_compressed_in_a_turn;
  may_hash_ = true;
}

std::optional<Lender::Parcel> Lender::next() noexcept {
  for (std::size_t tried = 0; tried < queues_.size() && busy() && paid_until_ + price_ <= now_ &&
                              cells_left_to_compress_ > 0;
       ++tried) {
    turn_ = (turn_ + 1) % queues_.size();
    if (const std::optional<Piece> piece = answer(queues_[turn_])) {
      paid_until_ += price_;
      return Parcel{turn_, *piece};
    }
  }
  return std::nullopt;
}

std::optional<Piece> Lender::answer(Queue& queue) noexcept {
  while (queue.size > 0) {
    Fetch& fetch = queue.fetches[0];
    codec::native::Run& run = fetch.runs.items[0];
    Shelf* shelf = shelf_for(fetch);
    if (shelf == nullptr || fetch.runs.count == 0 || fetch.budget == 0 || run.count == 0 ||
        run.first >= shelf->image().cells || queue.room < Image::cell_size) {
      drop_oldest(queue);
      continue;
    }
    if (run.first < shelf->image().first_state_cell && !shelf->hashed() &&
        !(std::exchange(may_hash_, false) && shelf->hash_some())) {
      break;
    }
    const Piece piece =
        cut(queue, *shelf, std::min<std::size_t>(run.count, shelf->image().cells - run.first));
    fetch.budget = static_cast<std::uint16_t>(
        fetch.budget - std::min<std::size_t>(fetch.budget, piece.cells.size()));
    run = {run.first + piece.count, static_cast<std::uint16_t>(run.count - piece.count)};
    if (run.count == 0) {
      std::shift_left(fetch.runs.items.begin(), fetch.runs.items.end(), 1);
      --fetch.runs.count;
    }
    if (fetch.runs.count == 0) {
      drop_oldest(queue);
    }
    return piece;
  }
  return std::nullopt;
}

// Takes up to `most` cells from the start of the oldest Fetch.
Piece Lender::cut(Queue& queue, const Shelf& shelf, std::size_t most) noexcept {
  const Fetch& fetch = queue.fetches[0];
  const std::uint32_t first = fetch.runs.items[0].first;
  const auto piece_of = [&](std::size_t count, bool zstd, Bytes cells) {
    return Piece{fetch.serial, first, static_cast<std::uint8_t>(count), zstd, cells};
  };
  const std::size_t plain = std::min(most, queue.room / Image::cell_size);
  std::size_t& guess = queue.cells_to_try;
  while (fetch.takes_zstd && compress_.available()) {
    const std::size_t count = std::clamp(guess, plain, most);
    const Bytes cells = shelf.cells(first, count);
    const Bytes packed = compress_.run(cells, compressed_.first(queue.room));
    cells_left_to_compress_ -= std::min(cells_left_to_compress_, count);
    if (!packed.empty() && packed.size() < cells.size()) {
      // Aims a little short, since a miss costs a second attempt.
      guess = std::min<std::size_t>(count * queue.room * 7 / 8 / packed.size(), Piece::most_cells);
      return piece_of(count, true, packed);
    }
    guess = count / 2;
    if (count == plain) {
      break;
    }
  }
  return piece_of(plain, false, shelf.cells(first, plain));
}

Shelf* Lender::shelf_for(const Fetch& fetch) const noexcept {
  const auto found = std::ranges::find_if(shelves_, [&](const Shelf& shelf) {
    const std::optional<Label>& label = shelf.label();
    return label && fetch.is_for(*label);
  });
  return found == shelves_.end() ? nullptr : &*found;
}

void Lender::drop_oldest(Queue& queue) noexcept {
  std::shift_left(queue.fetches.begin(), queue.fetches.end(), 1);
  --queue.size;
  --waiting_;
}

}  // namespace rollback::detail
