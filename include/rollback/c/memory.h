#ifndef ROLLBACK_C_MEMORY_H
#define ROLLBACK_C_MEMORY_H

/// @file
/// Memory for a large state, and a heap inside it. The conventions are in rollback.h.

#include <rollback/c/basics.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// How the pages that a game has written are found. It changes no result, only the speed.
enum {
  ROLLBACK_TRACKING_AUTOMATIC = 0,    ///< The first of the next four that this system has.
  ROLLBACK_TRACKING_USERFAULTFD = 1,  ///< The kernel notes the writes. It needs Linux 6.7.
  ROLLBACK_TRACKING_WRITE_WATCH = 2,  ///< The same on Windows.
  ROLLBACK_TRACKING_MPROTECT = 3,     ///< A signal handler notes them, on Linux.
  ROLLBACK_TRACKING_COMPARING = 4,    ///< Every page is compared at every save.
  ROLLBACK_TRACKING_MARKS = 5         ///< The game calls rollback_memory_mark() before each write.
};

/// The settings of a region. Start it with zeros.
typedef struct rollback_memory_config {
  uint32_t struct_size;  ///< The size of this struct.
  uint32_t size;         ///< 1 byte to 1 GiB. Required; shared.
  int32_t tracking;      ///< ROLLBACK_TRACKING_...

  /// Set it if the bytes differ between honest machines, as pointers do. The region is then only
  /// rolled back: it is left out of checksums, and is never sent or recorded. Shared.
  int32_t not_portable;
  uint64_t address;      ///< Where it must begin, a multiple of 64 KiB. With 0, anywhere.
  uint32_t heap_offset;  ///< The heap begins here. The bytes before are the game's.
  uint32_t padding;      ///< Leave it 0.
} rollback_memory_config;

/// A region that a session rolls back and hashes by the page; see rollback_config::memory.
typedef struct rollback_memory rollback_memory;

/// Makes a region of zeros, which stays at one address.
rollback_result ROLLBACK_CALL rollback_memory_create(const rollback_memory_config* config,
                                                     rollback_memory** memory);

/// Null is ignored.
void ROLLBACK_CALL rollback_memory_destroy(rollback_memory* memory);

/// What a region is like.
typedef struct rollback_memory_info {
  uint32_t struct_size;  ///< The size of this struct.
  uint32_t size;         ///< Bytes in the region.
  int32_t tracking;      ///< The means in use: never ROLLBACK_TRACKING_AUTOMATIC.
  uint32_t padding;      ///< Not used.
  void* bytes;           ///< The region. It begins on a page.
} rollback_memory_info;

/// Fills `info`.
rollback_result ROLLBACK_CALL rollback_memory_get_info(const rollback_memory* memory,
                                                       rollback_memory_info* info);

/// With ROLLBACK_TRACKING_MARKS, call it before every write. With ROLLBACK_TRACKING_MPROTECT, call
/// it before a system call writes there. Bytes outside the region are ignored.
rollback_result ROLLBACK_CALL rollback_memory_mark(rollback_memory* memory, const void* bytes,
                                                   uint32_t size);

/// `realloc` in the region's heap, which is rolled back with it. A null `block` allocates, and a
/// `size` of 0 frees. Blocks are aligned to 16 bytes. If there is no room, or `memory` is null, it
/// returns null and `block` stays. Shrinking never fails.
void* ROLLBACK_CALL rollback_memory_reallocate(rollback_memory* memory, void* block, uint64_t size);

/// Gives the bytes in the heap's blocks, with 8 to 23 more for each.
rollback_result ROLLBACK_CALL rollback_memory_get_heap_used(const rollback_memory* memory,
                                                            uint32_t* size);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
