// A heap with a free list for each class of sizes, and merging of free neighbours. It holds only
// offsets, so its own bytes do not depend on the region's address. Zeros are an empty heap.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include <rollback/tracked_heap.hpp>

#include "src/basics/region.hpp"

namespace rollback::detail {
namespace {

using Offset = std::uint32_t;  // From the start of the region. No block is at 0.

constexpr Offset granule = 16;
constexpr Offset size_classes = 128;

// The words at the start of the heap.
constexpr Offset top_word = 0;  // The size of all blocks. Beyond them, nothing is in use.
constexpr Offset last_size_word = 4;
constexpr Offset used_word = 8;
constexpr Offset mask_words = 16;  // A bit for each class whose list has a block.
constexpr Offset list_words = mask_words + (size_classes / 8);

// The words at the start of a block. The two links are there only while it is free.
constexpr Offset size_before_word = 0;
constexpr Offset size_word = 4;
constexpr Offset block_header = 8;
constexpr Offset next_word = 8;
constexpr Offset previous_word = 12;
constexpr Offset free_bit = 1;

constexpr Offset heap_header = list_words + (4 * size_classes) + granule - block_header;

// Four classes for each power of two.
Offset class_of(Offset size) noexcept {
  const auto shift = static_cast<Offset>(std::bit_width(size)) - 3;
  return (4 * shift) + ((size >> shift) & 3U);
}

class Heap {
public:
  explicit Heap(const HeapPlace& place) noexcept
      : region_(*place.region),
        bytes_(region_.bytes()),
        marks_(region_.tracking() == Tracking::marks),
        start_(static_cast<Offset>(place.offset)),
        first_(start_ + heap_header) {}

  [[nodiscard]] bool exists() const noexcept { return first_ <= bytes_.size(); }
  [[nodiscard]] Offset used() const noexcept { return read(start_ + used_word); }

  void* allocate(std::size_t size, std::size_t alignment) noexcept {
    if (size > bytes_.size() || alignment > page_size) {
      return nullptr;
    }
    const auto padding = static_cast<Offset>(alignment > granule ? alignment : 0);
    Offset block = take(block_size_for(size) + padding);
    if (block == 0) {
      return nullptr;
    }
    if (const Offset gap = padding == 0 ? 0 : (0 - block - block_header) & (padding - 1); gap > 0) {
      release(std::exchange(block, split(block, gap)));
    }
    trim(block, block_size_for(size));
    return &bytes_[block + block_header];
  }

  void* reallocate(void* memory, std::size_t size) noexcept {
    const Offset block = live_block_at(memory);
    if (block == 0) {
      return nullptr;
    }
    const std::size_t room = size_of(block) - block_header;
    if (size > 0 && size <= room) {
      trim(block, block_size_for(size));
      return memory;
    }
    void* const moved = size > 0 ? allocate(size, granule) : nullptr;
    if (moved != nullptr) {
      mark({static_cast<std::byte*>(moved), room});
      std::memcpy(moved, memory, room);
    }
    if (moved != nullptr || size == 0) {
      release(block);
    }
    return moved;
  }

private:
  static Offset block_size_for(std::size_t size) noexcept {
    return (static_cast<Offset>(size) + block_header + granule - 1) / granule * granule;
  }

  [[nodiscard]] Offset read(Offset offset) const noexcept {
    Offset value = 0;
    std::memcpy(&value, &bytes_[offset], sizeof(value));
    return value;
  }
  void write(Offset offset, Offset value) noexcept {
    mark(bytes_.subspan(offset, sizeof(value)));
    std::memcpy(&bytes_[offset], &value, sizeof(value));
  }
  void mark(Bytes about_to_change) noexcept {
    if (marks_) {
      region_.mark(about_to_change);
    }
  }

  [[nodiscard]] Offset top() const noexcept { return first_ + read(start_ + top_word); }
  [[nodiscard]] Offset size_of(Offset block) const noexcept {
    return read(block + size_word) & ~free_bit;
  }
  [[nodiscard]] bool is_free(Offset block) const noexcept {
    return (read(block + size_word) & free_bit) != 0;
  }
  [[nodiscard]] Offset list_of(Offset size_class) const noexcept {
    return start_ + list_words + (4 * size_class);
  }
  [[nodiscard]] Offset mask_of(Offset size_class) const noexcept {
    return start_ + mask_words + (size_class / 32 * 4);
  }

  // Or 0. It cannot tell a stale address from a live one once those bytes are in use again.
  [[nodiscard]] Offset live_block_at(const void* memory) const noexcept {
    const std::uintptr_t offset =
        reinterpret_cast<std::uintptr_t>(memory) - reinterpret_cast<std::uintptr_t>(bytes_.data());
    if (offset <= first_ || offset >= top() || offset % granule != 0) {
      return 0;
    }
    const Offset block = static_cast<Offset>(offset) - block_header;
    return is_free(block) ? 0 : block;
  }

  // Also tells whatever follows the block.
  void set_size(Offset block, Offset size, bool free = false) noexcept {
    write(block + size_word, size | (free ? free_bit : 0));
    write(block + size == top() ? start_ + last_size_word : block + size + size_before_word, size);
  }

  // A block of at least that size, or 0.
  Offset take(Offset size) noexcept {
    Offset block = find_free(size);
    if (block != 0) {
      unlink(block);
      set_size(block, size_of(block));
    } else if (size <= bytes_.size() - top()) {
      block = top();
      write(block + size_before_word, read(start_ + last_size_word));
      write(start_ + top_word, block + size - first_);
      set_size(block, size);
    } else {
      return 0;
    }
    write(start_ + used_word, used() + size_of(block));
    return block;
  }

  // Only the first block of its own class is tried. Any of a higher class is large enough.
  [[nodiscard]] Offset find_free(Offset size) const noexcept {
    const Offset own = class_of(size);
    if (const Offset block = read(list_of(own)); block != 0 && size_of(block) >= size) {
      return block;
    }
    for (Offset next = own + 1; next < size_classes; next = (next | 31U) + 1) {
      if (const Offset mask = read(mask_of(next)) >> (next % 32); mask != 0) {
        return read(list_of(next + static_cast<Offset>(std::countr_zero(mask))));
      }
    }
    return 0;
  }

  // Makes two blocks in use of one, and returns the second.
  Offset split(Offset block, Offset size) noexcept {
    set_size(block + size, size_of(block) - size);
    set_size(block, size);
    return block + size;
  }

  void trim(Offset block, Offset size) noexcept {
    if (size_of(block) > size) {
      release(split(block, size));
    }
  }

  void release(Offset block) noexcept {
    Offset size = size_of(block);
    write(start_ + used_word, used() - size);
    write(block + size_word, size | free_bit);  // A second free sees this, even after a merge.
    if (const Offset before = block - read(block + size_before_word);
        before != block && is_free(before)) {
      unlink(before);
      size += block - before;
      block = before;
    }
    if (block + size == top()) {
      write(start_ + top_word, block - first_);
      write(start_ + last_size_word, read(block + size_before_word));
      return;
    }
    if (is_free(block + size)) {
      unlink(block + size);
      size += size_of(block + size);
    }
    set_size(block, size, true);
    link(block);
  }

  void link(Offset block) noexcept {
    const Offset size_class = class_of(size_of(block));
    const Offset next = read(list_of(size_class));
    write(block + next_word, next);
    write(block + previous_word, 0);
    if (next != 0) {
      write(next + previous_word, block);
    }
    write(list_of(size_class), block);
    write(mask_of(size_class), read(mask_of(size_class)) | (1U << (size_class % 32)));
  }

  void unlink(Offset block) noexcept {
    const Offset size_class = class_of(size_of(block));
    const Offset next = read(block + next_word);
    const Offset previous = read(block + previous_word);
    write(previous != 0 ? previous + next_word : list_of(size_class), next);
    if (next != 0) {
      write(next + previous_word, previous);
    } else if (previous == 0) {
      write(mask_of(size_class), read(mask_of(size_class)) & ~(1U << (size_class % 32)));
    }
  }

  Region& region_;
  std::span<std::byte> bytes_;
  bool marks_;
  Offset start_;
  Offset first_;  // The first block.
};

}  // namespace

HeapPlace place_heap(TrackedMemory& memory, std::size_t offset) noexcept {
  return {&Region::of(memory),
          (std::min(offset, memory.bytes().size()) + granule - 1) / granule * granule};
}

void* HeapPlace::allocate(std::size_t size, std::size_t alignment) const noexcept {
  Heap heap(*this);
  return heap.exists() ? heap.allocate(size, alignment) : nullptr;
}

void* HeapPlace::reallocate(void* block, std::size_t size) const noexcept {
  if (block == nullptr) {
    return size > 0 ? allocate(size, granule) : nullptr;
  }
  Heap heap(*this);
  return heap.exists() ? heap.reallocate(block, size) : nullptr;
}

std::size_t HeapPlace::used() const noexcept {
  const Heap heap(*this);
  return heap.exists() ? heap.used() : 0;
}

}  // namespace rollback::detail
