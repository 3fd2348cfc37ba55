#include <array>
#include <cstdint>

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/memory/write_watch.hpp"

namespace rollback::detail {
namespace {

// The interface of Linux 6.7, which older headers lack. See ioctl_pagemap_scan(2).
struct ScanRequest {
  std::uint64_t size = sizeof(ScanRequest);
  std::uint64_t flags = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t walk_end = 0;
  std::uint64_t runs = 0;
  std::uint64_t most_runs = 0;
  std::uint64_t most_pages = 0;
  std::uint64_t inverted_categories = 0;
  std::uint64_t required_categories = 0;
  std::uint64_t optional_categories = 0;
  std::uint64_t reported_categories = 0;
};

struct PageRun {
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t categories;
};

constexpr auto scan_command = _IOWR('f', 16, ScanRequest);
constexpr std::uint64_t written_category = 1U << 1U;
constexpr std::uint64_t protect_what_is_found = 1U << 0U;
constexpr std::uint64_t fail_unless_tracked = 1U << 1U;
constexpr std::uint64_t protects_unpopulated_pages = 1U << 13U;
constexpr std::uint64_t resolves_faults_itself = 1U << 15U;

// Without this, only a privileged process may have a userfaultfd.
constexpr int user_mode_only = 1;

class UserfaultfdWatch final : public WriteWatch {
public:
  explicit UserfaultfdWatch(std::span<std::byte> mapping) noexcept
      : start_(reinterpret_cast<std::uintptr_t>(mapping.data())),
        size_(mapping.size()),
        faults_(
            static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | user_mode_only))),
        pagemap_(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)) {}
  UserfaultfdWatch(const UserfaultfdWatch&) = delete;
  UserfaultfdWatch& operator=(const UserfaultfdWatch&) = delete;

  ~UserfaultfdWatch() override {
    for (const int descriptor : {faults_, pagemap_}) {
      if (descriptor >= 0) {
        close(descriptor);
      }
    }
  }

  bool start() noexcept {
    uffdio_api api{.api = UFFD_API,
                   .features = protects_unpopulated_pages | resolves_faults_itself,
                   .ioctls = 0};
    uffdio_register registration{
        .range = {.start = start_, .len = size_}, .mode = UFFDIO_REGISTER_MODE_WP, .ioctls = 0};
    ScanRequest request = request_from(start_, false);
    return faults_ >= 0 && pagemap_ >= 0 && ioctl(faults_, UFFDIO_API, &api) == 0 &&
           ioctl(faults_, UFFDIO_REGISTER, &registration) == 0 &&
           ioctl(pagemap_, scan_command, &request) >= 0;
  }

  void collect(PageSet& written, bool arm) noexcept override {
    // The child of a fork is not watched, and its scan would read and arm the parent's pages.
    if (getpid() != process_) {
      written.fill();
      return;
    }
    for (std::uint64_t next = start_; next < start_ + size_;) {
      ScanRequest request = request_from(next, arm);
      const int found = ioctl(pagemap_, scan_command, &request);
      if (found < 0 || request.walk_end <= next) {
        written.fill();
        return;
      }
      for (const PageRun& run : std::span(runs_).first(static_cast<std::size_t>(found))) {
        written.insert_bytes(static_cast<std::size_t>(run.start - start_),
                             static_cast<std::size_t>(run.end - start_));
      }
      next = request.walk_end;
    }
  }

  [[nodiscard]] std::size_t fault_cost() const noexcept override { return 6; }

private:
  ScanRequest request_from(std::uint64_t first, bool arm) noexcept {
    return {.flags = fail_unless_tracked | (arm ? protect_what_is_found : 0),
            .start = first,
            .end = start_ + size_,
            .runs = reinterpret_cast<std::uintptr_t>(runs_.data()),
            .most_runs = runs_.size(),
            .required_categories = written_category,
            .reported_categories = written_category};
  }

  std::uint64_t start_;
  std::uint64_t size_;
  int faults_;
  int pagemap_;
  pid_t process_ = getpid();
  std::array<PageRun, 512> runs_{};
};

}  // namespace

std::unique_ptr<WriteWatch> watch_with_userfaultfd(std::span<std::byte> mapping) noexcept {
  std::unique_ptr<UserfaultfdWatch> watch(new (std::nothrow) UserfaultfdWatch(mapping));
  return watch && watch->start() ? std::move(watch) : nullptr;
}

}  // namespace rollback::detail
