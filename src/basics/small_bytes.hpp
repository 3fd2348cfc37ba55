#pragma once

// Copying, comparing and XORing inputs. They are mostly a few bytes, where a call into the C
// library costs several times the work.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "src/basics/inlining.hpp"

namespace rollback::detail {

template <class Word>
Word load_word(const std::byte* from) noexcept {
  Word word = 0;
  std::memcpy(&word, from, sizeof(Word));
  return word;
}

template <class Word>
void store_word(std::byte* to, Word word) noexcept {
  std::memcpy(to, &word, sizeof(Word));
}

// Covers `size` bytes with words, calling `step(Word{}, offset)`. The last word may overlap the
// one before it.
template <class Step>
ROLLBACK_INLINE void for_each_word(std::size_t size, Step& step) noexcept {
  if (size >= 4 && size <= 8) {
    step(std::uint32_t{}, 0);
    step(std::uint32_t{}, size - 4);
  } else if (size > 8) {
    for (std::size_t offset = 0; offset + 8 < size; offset += 8) {
      step(std::uint64_t{}, offset);
    }
    step(std::uint64_t{}, size - 8);
  } else if (size >= 2) {
    step(std::uint16_t{}, 0);
    step(std::uint16_t{}, size - 2);
  } else if (size == 1) {
    step(std::uint8_t{}, 0);
  }
}

// `to` is `from`, or does not overlap it.
ROLLBACK_INLINE void copy_small(std::byte* to, const std::byte* from, std::size_t size) noexcept {
  auto step = [=]<class Word>(Word, std::size_t offset) {
    store_word(to + offset, load_word<Word>(from + offset));
  };
  for_each_word(size, step);
}

// Fills with FF or with 00.
ROLLBACK_INLINE void fill_small(std::byte* to, bool ones, std::size_t size) noexcept {
  auto step = [=]<class Word>(Word, std::size_t offset) {
    store_word(to + offset, static_cast<Word>(ones ? ~0ULL : 0));
  };
  for_each_word(size, step);
}

ROLLBACK_INLINE bool equal_small(const std::byte* left, const std::byte* right,
                                 std::size_t size) noexcept {
  std::uint64_t difference = 0;
  auto step = [&]<class Word>(Word, std::size_t offset) {
    difference |= std::uint64_t{load_word<Word>(left + offset)} ^ load_word<Word>(right + offset);
  };
  for_each_word(size, step);
  return difference == 0;
}

// `to` must overlap neither source.
ROLLBACK_INLINE void xor_small(std::byte* to, const std::byte* left, const std::byte* right,
                               std::size_t size) noexcept {
  auto step = [=]<class Word>(Word, std::size_t offset) {
    store_word(to + offset,
               static_cast<Word>(load_word<Word>(left + offset) ^ load_word<Word>(right + offset)));
  };
  for_each_word(size, step);
}

}  // namespace rollback::detail
