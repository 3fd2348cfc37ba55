#pragma once

// The parts of the benchmark of large states that need Linux.

#include <csignal>
#include <ctime>
#include <fstream>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rollback/tracked_memory.hpp>

namespace rollback::bench {

// The plain way to find changes, to compare with: every page is protected at every save, and marks
// itself when it faults. There can be one at a time.
class FaultingPages {
public:
  explicit FaultingPages(TrackedMemory& memory) {
    watched = &memory;
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int /*signal*/, siginfo_t* fault, void* /*context*/) {
      auto* const byte = static_cast<std::byte*>(fault->si_addr);
      std::byte* const page = byte - ((byte - watched->bytes().data()) % getpagesize());
      mprotect(page, static_cast<std::size_t>(getpagesize()), PROT_READ | PROT_WRITE);
      watched->mark({page, static_cast<std::size_t>(getpagesize())});
    };
    sigaction(SIGSEGV, &action, &earlier_);
  }
  FaultingPages(const FaultingPages&) = delete;
  FaultingPages& operator=(const FaultingPages&) = delete;
  ~FaultingPages() { sigaction(SIGSEGV, &earlier_, nullptr); }

  static void protect() { mprotect(watched->bytes().data(), watched->bytes().size(), PROT_READ); }

private:
  static inline TrackedMemory* watched = nullptr;
  struct sigaction earlier_{};
};

// With the time in the kernel, and without that of other programs.
inline Duration thread_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

inline std::size_t resident_bytes() {
  malloc_trim(0);
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<std::size_t>(getpagesize());
}

}  // namespace rollback::bench
