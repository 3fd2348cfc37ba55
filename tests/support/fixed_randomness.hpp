#pragma once

#include <cstdint>

#include <sodium.h>

#include "src/basics/random.hpp"

namespace rollback::test {

// Makes libsodium's randomness the same in every execution, so that a failure can be repeated.
// It lasts for the process: link it into nothing but tests and the fuzzer.
inline void restart_randomness(std::uint64_t seed = 1) noexcept {
  static detail::Random random(0);
  static randombytes_implementation fixed{
      .implementation_name = [] { return "fixed"; },
      .random = [] { return static_cast<std::uint32_t>(random.next()); },
      .stir = nullptr,
      .uniform = nullptr,
      .buf =
          [](void* buffer, std::size_t size) {
            for (std::size_t index = 0; index < size; ++index) {
              static_cast<unsigned char*>(buffer)[index] =
                  static_cast<unsigned char>(random.next());
            }
          },
      .close = nullptr};
  randombytes_set_implementation(&fixed);
  // The first initialisation draws bytes of its own.
  if (sodium_init() >= 0) {
    random = detail::Random(seed);
  }
}

}  // namespace rollback::test
