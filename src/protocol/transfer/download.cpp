#include "src/protocol/transfer/download.hpp"

#include <algorithm>
#include <utility>

namespace rollback::detail {
namespace {

using codec::native::Fetch;
using codec::native::Piece;
using codec::native::Run;

constexpr std::size_t most_requests = 64;
constexpr std::size_t most_cells_asked = 1024;
constexpr std::size_t largest_budget = 0xFFFF;
constexpr std::size_t cells_in_full_piece = 4;
constexpr std::size_t piece_cost = Piece::overhead + 28;  // With IPv4 and UDP.

}  // namespace

Download::Download(Arena& arena, Shelf& shelf, const Zstd* zstd, Duration frame_time) noexcept
    : shelf_(shelf),
      frame_time_(frame_time),
      expand_(arena, zstd, &Zstd::expand),
      expanded_(arena.take<std::byte>(zstd != nullptr ? Piece::most_cells * Image::cell_size : 0)),
      missing_(arena, Image(shelf.capacity()).cells),
      unasked_(arena, Image(shelf.capacity()).cells),
      requests_(arena.take<Request>(most_requests)),
      rate_(frame_time, {}, Duration()) {}

void Download::begin(const Label& label, const FetchRate::Path& path, Duration now) noexcept {
  label_ = label;
  shelf_.open(label.size);
  missing_.clear();
  unasked_.clear();
  std::ranges::fill(requests_, Request());
  rate_ = FetchRate(frame_time_, path, now);
  cell_cost_ = Image::cell_size + (static_cast<double>(piece_cost) / cells_in_full_piece);
  first_serial_ = next_serial_;
  done_ = 0;
  ask_at_ = progressed_at_ = now;

  const Image& image = shelf_.image();
  const std::size_t lower_levels = image.leaves > 0 ? image.first_state_cell : image.cells;
  want(0, image.branches > 0 ? image.first_leaf_cell : lower_levels);
}

void Download::want(std::size_t first, std::size_t end) noexcept {
  for (std::size_t cell = first; cell < end; ++cell) {
    missing_.insert(cell);
    unasked_.insert(cell);
  }
}

std::optional<Fetch> Download::next_fetch(Duration now) noexcept {
  if (!shelf_.hash_some()) {
    progressed_at_ = now;
    return std::nullopt;
  }
  const auto allowance = static_cast<double>(rate_.allowance(give_up_overdue(now), now));
  std::size_t cells = std::min(static_cast<std::size_t>(allowance / cell_cost_), most_cells_asked);
  cells -= rate_.narrow() ? 0 : cells % cells_in_full_piece;
  Request& request = requests_[next_serial_ % requests_.size()];
  if (now < ask_at_ || cells == 0 || unasked_.size() == 0 || request.cells_left > 0) {
    return std::nullopt;
  }
  request = {.fetch = {.serial = next_serial_++,
                       .frame = label_.frame,
                       .tag = static_cast<std::uint32_t>(label_.checksum.low),
                       .takes_zstd = expand_.available()}};
  request.cells = request.cells_left = pick_cells(request.fetch, cells);
  request.bytes = static_cast<std::size_t>(static_cast<double>(request.cells) * cell_cost_);
  // What follows a stretch that compressed well must not come as a flood.
  request.fetch.budget = static_cast<std::uint16_t>(
      std::min(std::max(2 * request.bytes, static_cast<std::size_t>(allowance)), largest_budget));
  request.stamp = rate_.spend(request.bytes, now);
  ask_at_ = now + rate_.spacing();
  return request.fetch;
}

std::size_t Download::pick_cells(Fetch& fetch, std::size_t most) noexcept {
  std::size_t picked = 0;
  while (picked < most && unasked_.size() > 0 && fetch.runs.count < fetch.runs.items.size()) {
    Run& run = fetch.runs.items[fetch.runs.count++];
    run.first = static_cast<std::uint32_t>(unasked_.lowest());
    for (; picked < most && unasked_.contains(run.first + run.count); ++picked, ++run.count) {
      unasked_.erase(run.first + run.count);
    }
  }
  return picked;
}

std::size_t Download::give_up_overdue(Duration now) noexcept {
  const Duration timeout = rate_.timeout();
  std::size_t in_flight = 0;
  for (Request& request : requests_) {
    if (request.cells_left == 0) {
      continue;
    }
    if (now - request.stamp.at < timeout) {
      in_flight += request.bytes * request.cells_left / request.cells;
      continue;
    }
    finish(request, now);
  }
  return in_flight;
}

// Also for one that seems answered, since a Piece may have come twice.
void Download::finish(Request& request, Duration now) noexcept {
  for (const Run& run : std::span(request.fetch.runs.items).first(request.fetch.runs.count)) {
    for (std::size_t cell = run.first; cell < run.first + run.count; ++cell) {
      if (missing_.contains(cell)) {
        unasked_.insert(cell);
      }
    }
  }
  const auto lost = static_cast<double>(std::exchange(request.cells_left, 0));
  rate_.note_outcome(request.stamp, lost / static_cast<double>(request.cells), now);
}

std::optional<RejectReason> Download::take(const Piece& piece, Duration now) noexcept {
  if (piece.serial - first_serial_ >= next_serial_ - first_serial_ || complete()) {
    return std::nullopt;
  }
  const Image& image = shelf_.image();
  if (piece.count == 0 || piece.count > Piece::most_cells || piece.first >= image.cells ||
      piece.count > image.cells - piece.first) {
    return RejectReason::bad_value;
  }
  const std::size_t size = image.size_of(piece.first, piece.count);
  const Bytes cells = piece.zstd && expand_.available()
                          ? expand_.run(piece.cells, expanded_.first(size))
                          : piece.cells;
  if (cells.size() != size || (piece.zstd && !expand_.available())) {
    return RejectReason::bad_length;
  }
  for (std::size_t index = 0; index < piece.count; ++index) {
    if (const std::size_t cell = piece.first + index; missing_.contains(cell)) {
      take_cell(cell, cells.subspan(index * Image::cell_size, image.size_of(cell, 1)));
      progressed_at_ = now;
    }
  }
  note_piece(piece, now);
  return std::nullopt;
}

void Download::take_cell(std::size_t cell, Bytes bytes) noexcept {
  missing_.erase(cell);
  unasked_.erase(cell);
  if (cell < shelf_.image().first_state_cell) {
    compare_hashes(cell, bytes);
  } else {
    shelf_.write(cell, bytes);
    done_ += bytes.size();
  }
}

void Download::compare_hashes(std::size_t cell, Bytes theirs) noexcept {
  const Image& image = shelf_.image();
  const bool branches = cell < image.first_leaf_cell;
  const std::size_t first =
      (branches ? cell : cell - image.first_leaf_cell) * Image::hashes_in_cell;
  const std::size_t end =
      std::min(first + Image::hashes_in_cell, branches ? image.branches : image.leaves);
  const std::size_t covered = Image::cells_in_block * (branches ? Image::hashes_in_cell : 1);
  const Bytes ours = shelf_.cells(cell, 1);
  for (std::size_t hash = first; hash < end; ++hash) {
    const std::size_t offset = (hash - first) * Image::hash_size;
    const std::size_t state_cell = image.first_state_cell + (hash * covered);
    if (std::ranges::equal(ours.subspan(offset, Image::hash_size),
                           theirs.subspan(offset, Image::hash_size))) {
      done_ += image.size_of(state_cell, covered);
    } else if (branches) {
      want(image.first_leaf_cell + hash, image.first_leaf_cell + hash + 1);
    } else {
      want(state_cell, std::min(state_cell + covered, image.cells));
    }
  }
}

void Download::note_piece(const Piece& piece, Duration now) noexcept {
  const std::size_t cost = piece.cells.size() + piece_cost;
  // Quick to rise, so that little is asked for beyond the budget.
  const double cell_cost = static_cast<double>(cost) / piece.count;
  cell_cost_ += (cell_cost - cell_cost_) / (cell_cost > cell_cost_ ? 2 : 4);

  Request& request = requests_[piece.serial % requests_.size()];
  if (request.fetch.serial == piece.serial) {
    if (!std::exchange(request.answered, true)) {
      rate_.note_answer(request.stamp, now);
    }
    if (request.cells_left > 0) {
      request.cells_left -= std::min<std::size_t>(request.cells_left, piece.count);
      if (request.cells_left == 0) {
        finish(request, now);
      }
    }
  }
  rate_.note_delivered(cost);
}

}  // namespace rollback::detail
