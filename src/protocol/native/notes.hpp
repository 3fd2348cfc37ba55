#pragma once

#include <algorithm>

#include "src/protocol/native/hold/holds.hpp"
#include "src/protocol/native/join/admissions.hpp"

namespace rollback::detail::native {

// Puts every decision but a departure into one order.
//
// A machine writes its decision on one of its own rows. Nobody can confirm that frame without the
// row, and if the machine fails, the row is agreed like any other. So every member applies the note
// at the same frame, or none does, with no agreement of its own.
class Notes {
public:
  Notes(Group& group, Admissions& admissions, Keeper& keeper, Holds& holds) noexcept
      : group_(group), admissions_(admissions), keeper_(keeper), holds_(holds) {}

  // Raises Group::settled, and applies the notes that it passes.
  void settle() noexcept {
    group_.settled = furthest();
    if (group_.settled >= group_.streams.next_note()) {
      apply_due();
    }
  }

private:
  [[nodiscard]] Frame furthest() const noexcept {
    return std::min(group_.streams.lowest_newest(group_.agreement.unclosed()), group_.barrier);
  }

  void apply_due() noexcept;
  void apply(const Streams::Noted& noted) noexcept;

  Group& group_;
  Admissions& admissions_;
  Keeper& keeper_;
  Holds& holds_;
};

}  // namespace rollback::detail::native
