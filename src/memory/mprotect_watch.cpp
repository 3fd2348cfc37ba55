#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <mutex>

#include <sys/mman.h>

#include "src/memory/mapping.hpp"
#include "src/memory/write_watch.hpp"

namespace rollback::detail {
namespace {

// Each run of writable pages splits off two mappings. Linux gives a process 65,530 by default, and
// the game needs some for itself.
constexpr std::size_t most_open_runs = 8192;

class MprotectWatch;

// A signal handler can have no other way to its data. It must not touch a watch that it has not
// found to be the one, since another thread may be destroying that.
struct Entry {
  std::atomic<std::uintptr_t> begin;
  std::atomic<std::uintptr_t> end;
  std::atomic<MprotectWatch*> watch;
};

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables)
std::array<Entry, 64> entries{};
struct sigaction earlier_action{};
std::mutex entries_lock;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

void handle_fault(int signal, siginfo_t* fault, void* context);

bool is_ours(const struct sigaction& action) noexcept {
  return (action.sa_flags & SA_SIGINFO) != 0 && action.sa_sigaction == handle_fault;
}

bool any_entry_is_taken() noexcept {
  return std::ranges::any_of(entries, [](const Entry& entry) { return entry.watch != nullptr; });
}

class MprotectWatch final : public WriteWatch {
public:
  explicit MprotectWatch(std::span<std::byte> mapping) noexcept
      : mapping_(mapping),
        unit_(Mapping::system_page_size()),
        open_(arena_.take<std::atomic<std::uint32_t>>(((mapping.size() / unit_) + 31) / 32)) {}
  MprotectWatch(const MprotectWatch&) = delete;
  MprotectWatch& operator=(const MprotectWatch&) = delete;

  ~MprotectWatch() override {
    if (entry_ == nullptr) {
      return;
    }
    open_all();
    const std::scoped_lock lock(entries_lock);
    entry_->end = 0;
    entry_->watch = nullptr;
    // A handler that was installed after ours stays.
    struct sigaction present{};
    if (!any_entry_is_taken() && sigaction(SIGSEGV, nullptr, &present) == 0 && is_ours(present)) {
      sigaction(SIGSEGV, &earlier_action, nullptr);
    }
  }

  bool start() noexcept {
    const std::scoped_lock lock(entries_lock);
    auto* const free =
        std::ranges::find_if(entries, [](const Entry& entry) { return entry.watch == nullptr; });
    if (arena_.failed() || free == entries.end() || (!any_entry_is_taken() && !install_handler())) {
      return false;
    }
    entry_ = free;
    entry_->watch = this;
    entry_->begin = reinterpret_cast<std::uintptr_t>(mapping_.data());
    entry_->end = entry_->begin + mapping_.size();
    return true;
  }

  void collect(PageSet& written, bool arm) noexcept override {
    if (all_open_) {
      written.fill();
    }
    for (std::size_t word = 0; word < open_.size(); ++word) {
      for (std::uint32_t bits = open_[word].load(); bits != 0; bits &= bits - 1) {
        const std::size_t unit = (word * 32) + static_cast<std::size_t>(std::countr_zero(bits));
        written.insert_bytes(unit * unit_, (unit + 1) * unit_);
      }
      if (arm) {
        open_[word].store(0, std::memory_order_relaxed);
      }
    }
    if (arm) {
      open_runs_ = 0;
      all_open_ = false;
      // A failure may leave a part protected.
      if (mprotect(mapping_.data(), mapping_.size(), PROT_READ) != 0) {
        open_all();
      }
    }
  }

  // It is safe in a signal handler.
  void expect(std::size_t begin, std::size_t end) noexcept override {
    for (std::size_t unit = begin / unit_; unit * unit_ < end && !all_open_; ++unit) {
      if (is_open(unit)) {
        continue;
      }
      const bool begins_run = !is_open(unit - 1) && !is_open(unit + 1);
      if ((begins_run && ++open_runs_ > most_open_runs) ||
          mprotect(&mapping_[unit * unit_], unit_, PROT_READ | PROT_WRITE) != 0) {
        open_all();
      }
      open_[unit / 32] |= 1U << (unit % 32);
    }
  }

  // Returns false if that page was writable already, as when two threads fault on it at once.
  bool open_for_fault(std::size_t offset) noexcept {
    const bool was_open = all_open_ || is_open(offset / unit_);
    expect(offset, offset + 1);
    return !was_open;
  }

  [[nodiscard]] std::size_t fault_cost() const noexcept override { return 30; }

private:
  static bool install_handler() noexcept {
    struct sigaction action{};
    action.sa_sigaction = handle_fault;
    // A game's handler for stack overflows needs its own stack, so ours runs there too.
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    struct sigaction present{};
    if (sigaction(SIGSEGV, &action, &present) != 0) {
      return false;
    }
    earlier_action = is_ours(present) ? earlier_action : present;
    return true;
  }

  // False beyond either end.
  [[nodiscard]] bool is_open(std::size_t unit) const noexcept {
    return unit / 32 < open_.size() && ((open_[unit / 32].load() >> (unit % 32)) & 1U) != 0;
  }

  void open_all() noexcept {
    mprotect(mapping_.data(), mapping_.size(), PROT_READ | PROT_WRITE);
    all_open_ = true;
  }

  Arena arena_;
  std::span<std::byte> mapping_;
  std::size_t unit_;
  std::span<std::atomic<std::uint32_t>> open_;  // A bit for each system page that may be written.
  std::atomic<std::size_t> open_runs_ = 0;
  std::atomic<bool> all_open_ = true;
  Entry* entry_ = nullptr;
};

// Does what the kernel would have done without our handler.
void pass_on(int signal, siginfo_t* fault, void* context) {
  const struct sigaction action = earlier_action;
  const bool was_sent = fault->si_code <= 0;
  if (action.sa_handler == SIG_IGN && was_sent) {
    return;
  }
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    // A real fault comes again, with its own address, and then ends the process.
    sigaction(signal, &action, nullptr);
    if (was_sent) {
      static_cast<void>(raise(signal));
    }
    return;
  }
  const auto flags = static_cast<unsigned>(action.sa_flags);
  if ((flags & SA_RESETHAND) != 0) {
    earlier_action.sa_handler = SIG_DFL;
  }
  // NOLINTBEGIN(concurrency-mt-unsafe): on Linux, sigprocmask is for the calling thread.
  if (sigset_t only{}; (flags & SA_NODEFER) != 0 && sigaddset(&only, signal) == 0) {
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
  }
  sigprocmask(SIG_BLOCK, &action.sa_mask, nullptr);
  // NOLINTEND(concurrency-mt-unsafe)
  if ((flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, fault, context);
  } else {
    action.sa_handler(signal);
  }
}

void handle_fault(int signal, siginfo_t* fault, void* context) {
  // A jump into the region faults again and again, however writable the page is.
  constexpr int most_repeats = 1000;
  static std::atomic<std::uintptr_t> last_address;
  static std::atomic<int> repeats;

  const auto address = reinterpret_cast<std::uintptr_t>(fault->si_addr);
  for (const Entry& entry : entries) {
    if (fault->si_code == SEGV_ACCERR && address < entry.end && address >= entry.begin) {
      const int error = errno;
      const bool opened = entry.watch.load()->open_for_fault(address - entry.begin);
      errno = error;
      repeats = !opened && last_address.exchange(address) == address ? repeats + 1 : 0;
      if (repeats < most_repeats) {
        return;
      }
    }
  }
  pass_on(signal, fault, context);
}

}  // namespace

std::unique_ptr<WriteWatch> watch_with_mprotect(std::span<std::byte> mapping) noexcept {
  std::unique_ptr<MprotectWatch> watch(new (std::nothrow) MprotectWatch(mapping));
  return watch && watch->start() ? std::move(watch) : nullptr;
}

}  // namespace rollback::detail
