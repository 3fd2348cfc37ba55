#include "src/protocol/transfer/shelf.hpp"

#include <algorithm>

#include "codec/endian.hpp"
#include "src/basics/assert.hpp"

namespace rollback::detail {
namespace {

constexpr std::size_t blocks_hashed_at_once = 1024;  // 4 MiB.

void store_hash(std::span<std::byte> level, std::size_t index, Bytes hashed) noexcept {
  codec::store_le(&level[index * Image::hash_size], checksum_of(hashed).low);
}

}  // namespace

Shelf::Shelf(Arena& arena, std::size_t capacity) noexcept
    : capacity_(capacity), memory_(arena.take<std::byte>(Image(capacity).tree_size() + capacity)) {}

void Shelf::put(Frame frame, Bytes state, const Checksum& checksum) noexcept {
  ROLLBACK_ASSERT(state.size() <= capacity_);
  seed(state);
  label_ = {frame, static_cast<std::uint32_t>(state.size()), checksum};
}

void Shelf::seed(Bytes state) noexcept {
  start_over(std::min(state.size(), capacity_));
  std::ranges::copy(state.first(size()), memory_.last(capacity_).begin());
  label_.reset();
  blank_ = false;
}

void Shelf::open(std::size_t size) noexcept {
  ROLLBACK_ASSERT(size <= capacity_);
  if (written_ || size != image_.state_size) {
    start_over(size);
  }
  label_.reset();
  blank_ = false;
}

void Shelf::write(std::size_t cell, Bytes bytes) noexcept {
  ROLLBACK_ASSERT(!label_ && cell >= image_.first_state_cell && cell < image_.cells &&
                  bytes.size() == image_.size_of(cell, 1));
  std::ranges::copy(bytes, from(cell).begin());
  written_ = true;
}

void Shelf::seal(const Label& label) noexcept {
  ROLLBACK_ASSERT(label.size == size());
  open(size());
  label_ = label;
}

// The end of a level must be the same on every machine, since it is hashed and compared too.
void Shelf::start_over(std::size_t size) noexcept {
  image_ = Image(size);
  std::ranges::fill(from(0).first(image_.tree_size()), std::byte());
  hashed_ = 0;
  written_ = false;
}

bool Shelf::hash_some() noexcept {
  if (hashed()) {
    return true;
  }
  for (const std::size_t end = std::min(hashed_ + blocks_hashed_at_once, image_.leaves);
       hashed_ < end; ++hashed_) {
    store_hash(
        from(image_.first_leaf_cell), hashed_,
        cells(image_.first_state_cell + (hashed_ * Image::cells_in_block), Image::cells_in_block));
  }
  for (std::size_t branch = 0; hashed() && branch < image_.branches; ++branch) {
    store_hash(from(0), branch, cells(image_.first_leaf_cell + branch, 1));
  }
  return hashed();
}

}  // namespace rollback::detail
