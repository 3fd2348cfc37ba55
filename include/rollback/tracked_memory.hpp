#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include <rollback/result.hpp>
#include <rollback/types.hpp>

namespace rollback {

namespace detail {
class Region;
}  // namespace detail

/// How the pages that a game has written are found. It changes no result, only the speed.
enum class Tracking {
  automatic,    ///< The first of the next four that this system has.
  userfaultfd,  ///< The kernel notes the writes. It needs Linux 6.7.
  write_watch,  ///< The same on Windows.
  mprotect,     ///< A signal handler notes them, on Linux.
  comparing,    ///< Every page is compared at every save.
  marks,        ///< The game calls TrackedMemory::mark before each write. It is the fastest.
};

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(Tracking value) noexcept;

/// The settings of a TrackedMemory.
struct TrackedMemoryConfig {
  std::size_t size = 0;                     ///< 1 byte to 1 GiB. Required; shared.
  Tracking tracking = Tracking::automatic;  ///< One that this system lacks is an error.

  /// Clear it if the bytes differ between honest machines, as pointers do. The region is then only
  /// rolled back: it is left out of checksums, and is never sent or recorded. Shared.
  bool portable = true;

  /// Where the region must begin, so that pointers into it are the same on every machine: a
  /// multiple of 64 KiB. It is an error if that place is taken. With 0, the system chooses.
  std::uintptr_t address = 0;
};

/// Memory for a large state, which a session rolls back and hashes at the cost of only the pages
/// that changed; see Config::memory. It is zeroed at first, and stays at one address. It is
/// movable, and is in the target rollback::memory.
class TrackedMemory {
public:
  /// Takes the region from the system, not from the game's allocator.
  static Result<TrackedMemory> create(const TrackedMemoryConfig& config);

  /// The region. It begins on a page.
  [[nodiscard]] std::span<std::byte> bytes() noexcept { return bytes_; }

  /// With Tracking::marks, call it before every write. With Tracking::mprotect, call it before a
  /// system call writes there. Otherwise it does nothing, as for bytes outside the region.
  void mark(Bytes about_to_change) noexcept;

  /// The means in use: never Tracking::automatic.
  [[nodiscard]] Tracking tracking() const noexcept;

private:
  friend class detail::Region;

  struct RegionDeleter {
    void operator()(detail::Region* region) const noexcept;
  };

  explicit TrackedMemory(detail::Region* region) noexcept;

  std::unique_ptr<detail::Region, RegionDeleter> region_;
  std::span<std::byte> bytes_;
};

}  // namespace rollback
