#pragma once

#include <algorithm>
#include <cstddef>

namespace rollback::detail {

// How a state is laid out for a transfer: a tree of hashes and then its bytes, in cells.
//
// A leaf is the hash of a block of the state, and a branch is the hash of a cell of leaves. A level
// is left out if the one below it is about as quick to fetch.
struct Image {
  static constexpr std::size_t cell_size = 256;
  static constexpr std::size_t block_size = 4096;
  static constexpr std::size_t hash_size = 8;
  static constexpr std::size_t hashes_in_cell = cell_size / hash_size;
  static constexpr std::size_t cells_in_block = block_size / cell_size;

  static constexpr std::size_t parts(std::size_t total, std::size_t part) noexcept {
    return (total + part - 1) / part;
  }

  explicit constexpr Image(std::size_t size) noexcept
      : state_size(size),
        leaves(size > 2 * block_size ? parts(size, block_size) : 0),
        branches(leaves > 16 * hashes_in_cell ? parts(leaves, hashes_in_cell) : 0),
        first_leaf_cell(parts(branches, hashes_in_cell)),
        first_state_cell(first_leaf_cell + parts(leaves, hashes_in_cell)),
        cells(first_state_cell + parts(size, cell_size)) {}

  [[nodiscard]] constexpr std::size_t tree_size() const noexcept {
    return first_state_cell * cell_size;
  }

  // The bytes in those cells. Only the last cell of all may be short.
  [[nodiscard]] constexpr std::size_t size_of(std::size_t first, std::size_t count) const noexcept {
    return std::min(count * cell_size, tree_size() + state_size - (first * cell_size));
  }

  std::size_t state_size;
  std::size_t leaves;
  std::size_t branches;
  std::size_t first_leaf_cell;
  std::size_t first_state_cell;
  std::size_t cells;
};

}  // namespace rollback::detail
