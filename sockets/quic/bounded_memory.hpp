#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <new>

#include <ngtcp2/ngtcp2.h>

#include "src/basics/allocated.hpp"

namespace rollback::detail::quic {

// ngtcp2's memory for one connection. It comes from the game's allocator, and has a ceiling, so
// that a peer who makes ngtcp2 hoard loses only its own connection.
class BoundedMemory {
public:
  static constexpr std::size_t ceiling = 2U << 20U;

  BoundedMemory() noexcept = default;
  BoundedMemory(const BoundedMemory&) = delete;
  BoundedMemory& operator=(const BoundedMemory&) = delete;

  [[nodiscard]] const ngtcp2_mem* get() const noexcept { return &functions_; }

private:
  struct alignas(std::max_align_t) Header {
    std::size_t size;
  };

  static void* take(std::size_t size, void* user) noexcept {
    std::size_t& used = static_cast<BoundedMemory*>(user)->used_;
    void* memory = size <= ceiling - used ? allocate(sizeof(Header) + size) : nullptr;
    if (memory == nullptr) {
      return nullptr;
    }
    used += size;
    return ::new (memory) Header{size} + 1;
  }

  static void give_back(void* block, void* user) noexcept {
    if (block != nullptr) {
      Header* header = static_cast<Header*>(block) - 1;
      static_cast<BoundedMemory*>(user)->used_ -= header->size;
      deallocate(header);
    }
  }

  static void* take_zeroed(std::size_t count, std::size_t size, void* user) noexcept {
    void* block = size == 0 || count <= ceiling / size ? take(count * size, user) : nullptr;
    return block != nullptr ? std::memset(block, 0, count * size) : nullptr;
  }

  static void* resize(void* old, std::size_t size, void* user) noexcept {
    void* block = take(size, user);
    if (block != nullptr && old != nullptr) {
      std::memcpy(block, old, std::min(size, (static_cast<Header*>(old) - 1)->size));
      give_back(old, user);
    }
    return block;
  }

  ngtcp2_mem functions_{this, take, give_back, take_zeroed, resize};
  std::size_t used_ = 0;
};

}  // namespace rollback::detail::quic
