#pragma once

#include <cstddef>
#include <span>

#include <rollback/types.hpp>

#include "src/basics/arena.hpp"

namespace rollback {

// What the core knows of zstd. Each direction works in memory that the session has taken.
struct Zstd {
  struct Direction {
    std::size_t (*memory_size)() noexcept;
    void* (*start)(std::span<std::byte> memory) noexcept;

    // Returns the size of the result, or 0 if `from` is unusable or the result does not fit.
    std::size_t (*run)(void* context, Bytes from, std::span<std::byte> to) noexcept;
  };

  Direction compress;
  Direction expand;
};

namespace detail {

// One direction of zstd, if the game has given it.
class ZstdStep {
public:
  ZstdStep(Arena& arena, const Zstd* zstd, Zstd::Direction Zstd::* direction) noexcept {
    if (zstd != nullptr) {
      direction_ = &(zstd->*direction);
      const std::span<std::byte> memory = arena.take<std::byte>(direction_->memory_size());
      context_ = arena.failed() ? nullptr : direction_->start(memory);
    }
  }

  [[nodiscard]] bool available() const noexcept { return context_ != nullptr; }

  // Empty if it fails.
  [[nodiscard]] Bytes run(Bytes from, std::span<std::byte> to) const noexcept {
    return to.first(available() ? direction_->run(context_, from, to) : 0);
  }

private:
  const Zstd::Direction* direction_ = nullptr;
  void* context_ = nullptr;
};

}  // namespace detail
}  // namespace rollback
