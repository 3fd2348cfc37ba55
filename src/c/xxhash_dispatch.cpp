// For the self-contained library. The core calls these two where the shared xxHash has them, and
// the static xxHash lacks them.

#include <xxhash.h>

void hash_with_avx2(const void* bytes, size_t size, uint64_t& low, uint64_t& high) noexcept;

// NOLINTBEGIN(readability-identifier-naming): xxHash names them.
extern "C" XXH128_hash_t XXH3_128bits_dispatch(const void* bytes, size_t size) {
  if (!__builtin_cpu_supports("avx2")) {
    return XXH3_128bits(bytes, size);
  }
  XXH128_hash_t hash{};
  hash_with_avx2(bytes, size, hash.low64, hash.high64);
  return hash;
}

extern "C" XXH64_hash_t XXH3_64bits_withSeed_dispatch(const void* bytes, size_t size,
                                                      XXH64_hash_t seed) {
  return XXH3_64bits_withSeed(bytes, size, seed);
}
// NOLINTEND(readability-identifier-naming)
