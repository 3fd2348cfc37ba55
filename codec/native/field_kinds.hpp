#pragma once

// The kinds of field that only native messages have.

#include <array>
#include <cstddef>
#include <cstdint>

#include <rollback/types.hpp>

namespace rollback::codec::native {

// A field of bytes: all that remain, or a 16-bit count and that many.
struct ToTheEnd {};
struct Counted {
  std::size_t most;
};

// A byte of count, and that many records. There is room for one for each machine.
template <class T>
struct ShortList {
  std::uint8_t count = 0;
  std::array<T, limits::max_players> items{};

  friend bool operator==(const ShortList&, const ShortList&) = default;
};

}  // namespace rollback::codec::native
