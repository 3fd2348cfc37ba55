#pragma once

#include <cstddef>
#include <memory_resource>

#include <rollback/tracked_memory.hpp>

namespace rollback {

namespace detail {
/// @cond
// It has no virtual function, so that a game without RTTI can link with one that has it.
struct HeapPlace {
  Region* region;
  std::size_t offset;

  [[nodiscard]] void* allocate(std::size_t size, std::size_t alignment) const noexcept;
  [[nodiscard]] void* reallocate(void* block, std::size_t size) const noexcept;
  [[nodiscard]] std::size_t used() const noexcept;
};
HeapPlace place_heap(TrackedMemory& memory, std::size_t offset) noexcept;
/// @endcond
}  // namespace detail

/// A heap inside a TrackedMemory, so that a game with pointers and containers needs no serialiser.
/// All that it knows is in the region, and is rolled back with it. The same calls give the same
/// offsets on every machine. With Tracking::marks, the game still marks what it writes in a block.
class TrackedHeap final : public std::pmr::memory_resource {
public:
  /// Takes the region from `offset` to its end, which is still zeros or already holds a heap. The
  /// bytes before are the game's, as for its root objects. The region must outlive the heap.
  explicit TrackedHeap(TrackedMemory& memory, std::size_t offset = 0) noexcept
      : place_(detail::place_heap(memory, offset)) {}

  /// As `realloc`: a null `block` allocates, and a `size` of 0 frees. Blocks are aligned to 16
  /// bytes. If there is no room, it returns null and `block` stays. Shrinking never fails.
  /// For a freed block it does nothing and returns null, but only until those bytes are used again.
  [[nodiscard]] void* reallocate(void* block, std::size_t size) noexcept {
    return place_.reallocate(block, size);
  }

  /// Bytes in blocks, with 8 to 23 more for each.
  [[nodiscard]] std::size_t used() const noexcept { return place_.used(); }

private:
  // A full heap throws std::bad_alloc, as the standard asks. Alignments go up to 4,096.
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    void* block = place_.allocate(size, alignment);
    return block != nullptr ? block : std::pmr::null_memory_resource()->allocate(size, alignment);
  }
  void do_deallocate(void* block, std::size_t /*size*/, std::size_t /*alignment*/) override {
    static_cast<void>(place_.reallocate(block, 0));
  }
  [[nodiscard]] bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override {
    return this == &other;
  }

  detail::HeapPlace place_;
};

}  // namespace rollback
