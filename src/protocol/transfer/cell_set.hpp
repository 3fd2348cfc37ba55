#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "src/basics/arena.hpp"

namespace rollback::detail {

// Some of the cells of an image.
class CellSet {
public:
  CellSet(Arena& arena, std::size_t cells) noexcept
      : words_(arena.take<std::uint64_t>((cells + 63) / 64)) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool contains(std::size_t cell) const noexcept {
    return cell / 64 < words_.size() && (words_[cell / 64] & bit(cell)) != 0;
  }

  // Of a set that is not empty.
  std::size_t lowest() noexcept {
    while (words_[first_word_] == 0) {
      ++first_word_;
    }
    return (first_word_ * 64) + static_cast<std::size_t>(std::countr_zero(words_[first_word_]));
  }

  void insert(std::size_t cell) noexcept {
    size_ += contains(cell) ? 0U : 1U;
    words_[cell / 64] |= bit(cell);
    first_word_ = std::min(first_word_, cell / 64);
  }
  void erase(std::size_t cell) noexcept {
    size_ -= contains(cell) ? 1U : 0U;
    words_[cell / 64] &= ~bit(cell);
  }
  void clear() noexcept {
    std::ranges::fill(words_, 0);
    size_ = 0;
  }

private:
  static std::uint64_t bit(std::size_t cell) noexcept { return std::uint64_t{1} << (cell % 64); }

  std::span<std::uint64_t> words_;
  std::size_t size_ = 0;
  std::size_t first_word_ = 0;  // Those before it are 0.
};

}  // namespace rollback::detail
