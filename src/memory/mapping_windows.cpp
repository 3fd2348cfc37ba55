#ifdef _WIN32

#include <limits>

#include <windows.h>

#include "src/memory/mapping.hpp"

namespace rollback::detail {

Mapping::Mapping(std::uint64_t size, std::uintptr_t address, bool watched) noexcept {
  if (size > std::numeric_limits<std::size_t>::max() / 2) {
    return;
  }
  const std::size_t unit = system_page_size();
  const std::size_t rounded = (static_cast<std::size_t>(size) + unit - 1) / unit * unit;
  const DWORD kind = MEM_RESERVE | MEM_COMMIT | (watched ? MEM_WRITE_WATCH : 0);
  if (void* start = VirtualAlloc(reinterpret_cast<void*>(address), rounded, kind, PAGE_READWRITE)) {
    bytes_ = {static_cast<std::byte*>(start), rounded};
  }
}

Mapping::~Mapping() {
  if (!bytes_.empty()) {
    VirtualFree(bytes_.data(), 0, MEM_RELEASE);
  }
}

std::size_t Mapping::system_page_size() noexcept {
  SYSTEM_INFO system{};
  GetSystemInfo(&system);
  return system.dwPageSize;
}

}  // namespace rollback::detail

#endif
