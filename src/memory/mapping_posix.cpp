#include <limits>

#include <sys/mman.h>
#include <unistd.h>

#include "src/memory/mapping.hpp"

namespace rollback::detail {

Mapping::Mapping(std::uint64_t size, std::uintptr_t address, bool /*watched*/) noexcept {
  if (size > std::numeric_limits<std::size_t>::max() / 2) {
    return;
  }
  const std::size_t unit = system_page_size();
  const std::size_t rounded = (static_cast<std::size_t>(size) + unit - 1) / unit * unit;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the game has chosen the place.
  void* const wanted = reinterpret_cast<void*>(address);
  void* const start = mmap(wanted, rounded, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {
    return;
  }
  if (wanted != nullptr && start != wanted) {
    munmap(start, rounded);
    return;
  }
  bytes_ = {static_cast<std::byte*>(start), rounded};
#ifdef MADV_NOHUGEPAGE
  // Or one write would count as, and take the memory of, 512 pages.
  madvise(start, rounded, MADV_NOHUGEPAGE);
#endif
}

Mapping::~Mapping() {
  if (!bytes_.empty()) {
    munmap(bytes_.data(), bytes_.size());
  }
}

std::size_t Mapping::system_page_size() noexcept {
  return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace rollback::detail
