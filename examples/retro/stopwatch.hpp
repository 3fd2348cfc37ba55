#pragma once

#include <chrono>
#include <ctime>

#include <rollback/types.hpp>

namespace retro {

/// Adds the time until its destruction to a total. Where the system can tell, that is this thread's
/// CPU time, which leaves out whatever else the machine does.
class Stopwatch {
public:
  explicit Stopwatch(rollback::Duration& total) : total_(total) { total_ -= now(); }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { total_ += now(); }

private:
  static rollback::Duration now() {
#ifdef CLOCK_THREAD_CPUTIME_ID
    std::timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
#else
    return std::chrono::steady_clock::now().time_since_epoch();
#endif
  }

  rollback::Duration& total_;
};

}  // namespace retro
