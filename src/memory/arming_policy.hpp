#pragma once

#include <cstddef>
#include <cstdint>

namespace rollback::detail {

// Decides when to arm a WriteWatch again. A page that is left writable must be compared at every
// save, whether it changed or not. Arming ends that waste, but each page that is written again
// then costs a fault. So it arms once the waste since the last time equals those faults, which is
// never more than twice the best that could be done. Costs are in comparisons of a page.
class ArmingPolicy {
public:
  struct Save {
    std::size_t unchanged = 0;  // Pages that were compared for nothing.
    std::size_t changed = 0;
    std::size_t changed_again = 0;  // Those of them that had also changed lately.
  };

  ArmingPolicy(std::size_t pages, std::size_t fault_cost) noexcept
      : pages_(pages), fault_cost_(fault_cost) {}

  [[nodiscard]] bool due() const noexcept {
    return fault_cost_ == 0 || waste_ >= price_ + (saves_to_rerun_ > 0 ? surcharge_ : 0);
  }

  void note_save(const Save& save, bool armed) noexcept {
    waste_ = armed ? 0 : waste_ + save.unchanged;
    saves_to_rerun_ -= saves_to_rerun_ > 0 ? 1 : 0;
    // Where one frame's faults cost more than comparing everything, it only tries now and then.
    const std::uint64_t faults = std::uint64_t{save.changed} * fault_cost_;
    price_ = faults > pages_ ? 32 * faults : std::uint64_t{save.changed_again} * fault_cost_;
  }

  // The frames that run again will write the pages that have just been put back, so arming is best
  // put off until after them. But not for ever: with run-ahead, every save follows a load.
  void note_load(std::size_t saves_undone, std::size_t pages_put_back) noexcept {
    saves_to_rerun_ = saves_undone;
    surcharge_ = 2 * std::uint64_t{pages_put_back} * fault_cost_;
  }

private:
  std::size_t pages_;
  std::size_t fault_cost_;
  std::uint64_t waste_ = 0;
  std::uint64_t price_ = 0;
  std::uint64_t surcharge_ = 0;
  std::size_t saves_to_rerun_ = 0;
};

}  // namespace rollback::detail
