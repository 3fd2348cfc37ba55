#ifdef _WIN32

#include <windows.h>

#include "src/memory/write_watch.hpp"

namespace rollback::detail {
namespace {

class WindowsWatch final : public WriteWatch {
public:
  explicit WindowsWatch(std::span<std::byte> mapping) noexcept
      : mapping_(mapping), found_(arena_.take<void*>(pages_in(mapping.size()))) {}

  bool start() noexcept {
    return !arena_.failed() && ResetWriteWatch(mapping_.data(), mapping_.size()) == 0;
  }

  void collect(PageSet& written, bool arm) noexcept override {
    ULONG_PTR count = found_.size();
    ULONG unit = 0;
    if (GetWriteWatch(arm ? WRITE_WATCH_FLAG_RESET : 0, mapping_.data(), mapping_.size(),
                      found_.data(), &count, &unit) != 0) {
      written.fill();
      return;
    }
    for (void* page : found_.first(count)) {
      const auto offset = static_cast<std::size_t>(static_cast<std::byte*>(page) - mapping_.data());
      written.insert_bytes(offset, offset + unit);
    }
  }

  [[nodiscard]] std::size_t fault_cost() const noexcept override { return 6; }

private:
  Arena arena_;
  std::span<std::byte> mapping_;
  std::span<void*> found_;
};

}  // namespace

std::unique_ptr<WriteWatch> watch_with_windows(std::span<std::byte> mapping) noexcept {
  std::unique_ptr<WindowsWatch> watch(new (std::nothrow) WindowsWatch(mapping));
  return watch && watch->start() ? std::move(watch) : nullptr;
}

}  // namespace rollback::detail

#endif
