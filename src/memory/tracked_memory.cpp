#include <array>
#include <new>

#include <rollback/tracked_memory.hpp>

#include "src/basics/checks.hpp"
#include "src/memory/page_versions.hpp"
#include "src/memory/portable_watches.hpp"

namespace rollback {
namespace detail {
namespace {

// What Windows needs. It is asked of every system, so that a game's address works on all.
constexpr std::uintptr_t address_unit = 64 << 10;

class WatchedRegion final : public Region {
public:
  explicit WatchedRegion(const TrackedMemoryConfig& config) noexcept
      : mapping_(
            config.size, config.address,
            config.tracking == Tracking::automatic || config.tracking == Tracking::write_watch),
        bytes_(mapping_.bytes().first(mapping_.bytes().empty() ? 0 : config.size)),
        portable_(config.portable),
        taken_marks_(arena_, pages_in(config.size)) {}

  [[nodiscard]] bool out_of_memory() const noexcept { return arena_.failed() || bytes_.empty(); }

  // Returns whether the system has that means.
  bool watch(Tracking tracking) noexcept {
    tracking_ = tracking;
    if (tracking == Tracking::marks) {
      watch_.reset(new (std::nothrow) MarkWatch(arena_, pages_in(bytes_.size())));
    } else if (tracking == Tracking::comparing) {
      watch_.reset(new (std::nothrow) ComparingWatch());
    }
#if defined(__linux__)
    if (tracking == Tracking::userfaultfd) {
      watch_ = watch_with_userfaultfd(mapping_.bytes());
    } else if (tracking == Tracking::mprotect) {
      watch_ = watch_with_mprotect(mapping_.bytes());
    }
#elif defined(_WIN32)
    if (tracking == Tracking::write_watch) {
      watch_ = watch_with_windows(mapping_.bytes());
    }
#endif
    return watch_ != nullptr;
  }

  [[nodiscard]] std::span<std::byte> bytes() const noexcept override { return bytes_; }
  [[nodiscard]] bool portable() const noexcept override { return portable_; }
  [[nodiscard]] Tracking tracking() const noexcept override { return tracking_; }

  void mark(Bytes about_to_change) noexcept override {
    const auto base = reinterpret_cast<std::uintptr_t>(bytes_.data());
    const auto start = reinterpret_cast<std::uintptr_t>(about_to_change.data());
    const std::uintptr_t begin = std::max(start, base);
    const std::uintptr_t end = std::min(start + about_to_change.size(), base + bytes_.size());
    if (begin < end) {
      watch_->expect(begin - base, end - base);
    }
  }

  std::span<const std::uint64_t> take_marks() noexcept override {
    taken_marks_.clear();
    watch_->collect(taken_marks_, true);
    return taken_marks_.words();
  }

  std::unique_ptr<PageHistory> start_history(std::size_t states,
                                             std::size_t spare_bytes) noexcept override {
    std::unique_ptr<PageVersions> history(new (std::nothrow)
                                              PageVersions(bytes_, *watch_, states, spare_bytes));
    return history && !history->out_of_memory() ? std::move(history) : nullptr;
  }

private:
  Arena arena_;
  Mapping mapping_;
  std::span<std::byte> bytes_;
  bool portable_;
  PageSet taken_marks_;
  Tracking tracking_ = Tracking::automatic;
  std::unique_ptr<WriteWatch> watch_;
};

bool start_watching(WatchedRegion& region, Tracking tracking) noexcept {
  constexpr std::array best_first{Tracking::userfaultfd, Tracking::write_watch, Tracking::mprotect,
                                  Tracking::comparing};
  return tracking != Tracking::automatic
             ? region.watch(tracking)
             : std::ranges::any_of(best_first, [&](Tracking means) { return region.watch(means); });
}

}  // namespace
}  // namespace detail

std::string_view to_string(Tracking value) noexcept {
  constexpr std::array<std::string_view, 6> names{"automatic", "userfaultfd", "write_watch",
                                                  "mprotect",  "comparing",   "marks"};
  const auto index = static_cast<std::size_t>(value);
  return index < names.size() ? names[index] : "unknown";
}

Result<TrackedMemory> TrackedMemory::create(const TrackedMemoryConfig& config) {
  if (const Result<void> checked = detail::first_error({
          detail::check_range("TrackedMemoryConfig::size", config.size, 1, limits::max_memory_size),
          detail::check_range("TrackedMemoryConfig::tracking", static_cast<int>(config.tracking), 0,
                              static_cast<int>(Tracking::marks)),
      });
      !checked) {
    return checked.error();
  }
  if (config.address % detail::address_unit != 0) {
    return Error(ErrorCode::invalid_config,
                 "TrackedMemoryConfig::address must be a multiple of 64 KiB");
  }
  std::unique_ptr<detail::WatchedRegion> region(new (std::nothrow) detail::WatchedRegion(config));
  if (region && region->bytes().empty() && config.address != 0) {
    return Error(ErrorCode::address_in_use, "the system has no ", config.size,
                 " free bytes at TrackedMemoryConfig::address");
  }
  const bool watching =
      region && !region->out_of_memory() && detail::start_watching(*region, config.tracking);
  if (!region || region->out_of_memory()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for a TrackedMemory of ", config.size,
                 " bytes");
  }
  if (!watching) {
    return Error(ErrorCode::system_error,
                 "this system cannot give Tracking::", to_string(config.tracking),
                 "; Tracking::automatic takes the best that it has");
  }
  return TrackedMemory(region.release());
}

TrackedMemory::TrackedMemory(detail::Region* region) noexcept
    : region_(region), bytes_(region->bytes()) {}

void TrackedMemory::RegionDeleter::operator()(detail::Region* region) const noexcept {
  delete region;
}

void TrackedMemory::mark(Bytes about_to_change) noexcept {
  region_->mark(about_to_change);
}

Tracking TrackedMemory::tracking() const noexcept {
  return region_->tracking();
}

}  // namespace rollback
