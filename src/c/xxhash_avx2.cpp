// xxHash again, compiled for AVX2; see xxhash_dispatch.cpp.

#define XXH_INLINE_ALL
#include <xxhash.h>

void hash_with_avx2(const void* bytes, size_t size, uint64_t& low, uint64_t& high) noexcept {
  const XXH128_hash_t hash = XXH3_128bits(bytes, size);
  low = hash.low64;
  high = hash.high64;
}
