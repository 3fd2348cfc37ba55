#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "src/basics/arena.hpp"
#include "src/basics/region.hpp"

namespace rollback::detail {

// Some of a region's pages.
class PageSet {
public:
  PageSet(Arena& arena, std::size_t pages) noexcept
      : words_(arena.take<std::uint64_t>((pages + 63) / 64)), pages_(pages) {}

  [[nodiscard]] std::span<std::uint64_t> words() const noexcept { return words_; }

  void clear() noexcept { std::ranges::fill(words_, 0); }
  void fill() noexcept { insert_bytes(0, pages_ * page_size); }
  void insert(std::size_t page) noexcept { words_[page / 64] |= std::uint64_t{1} << (page % 64); }

  // Those that hold any of these bytes of the region.
  void insert_bytes(std::size_t begin, std::size_t end) noexcept {
    for (std::size_t page = begin / page_size; page < std::min(pages_in(end), pages_); ++page) {
      insert(page);
    }
  }

  template <class Visit>
  void for_each(const Visit& visit) const noexcept {
    for (std::size_t word = 0; word < words_.size(); ++word) {
      for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) {
        visit((word * 64) + static_cast<std::size_t>(std::countr_zero(bits)));
      }
    }
  }

private:
  std::span<std::uint64_t> words_;
  std::size_t pages_;
};

}  // namespace rollback::detail
