#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "src/protocol/native/courier.hpp"
#include "src/protocol/native/join/backlog.hpp"

namespace rollback::detail::native {

// Keeps a state, and the inputs since, for as long as some joiner uses them. Every member keeps the
// same one, so a joiner can check one's state against another's, and go on from any of them.
class Keeper {
public:
  Keeper(Group& group, Courier& courier, Backlog& backlog) noexcept
      : group_(group), courier_(courier), backlog_(backlog) {}

  // For a `keep` on that row.
  void apply(Frame frame) noexcept;

  // The shelf is needed for something else.
  void drop() noexcept;

  [[nodiscard]] bool active() const noexcept { return wanted_ || group_.kept; }
  [[nodiscard]] bool wants_state() const noexcept {
    return wanted_ && group_.inputs.confirmed() == group_.barrier;
  }
  void take_state(const Errand::Outcome& outcome) noexcept;

  // Whether the inputs from the state before `kept` through `frame` will all be here.
  [[nodiscard]] bool reaches(Frame kept, Frame frame) const noexcept;

  // `welcome` says that this machine would let a joiner in now.
  void take(std::size_t machine, const wire::Join& join, bool welcome) noexcept;

  // In every poll while it is active.
  void review() noexcept;

  // After the inputs have left.
  void send_recaps() noexcept;

private:
  Group& group_;
  Courier& courier_;
  Backlog& backlog_;
  bool wanted_ = false;  // The state is not on the shelf yet.
  Frame announced_ = no_frame;
  Duration next_keep_at_ = Duration::min();
  ByMachine<Duration> used_at_{};  // This machine's entry is for when the state was kept.
  SlotSet users_;
  SlotSet askers_;
  ByMachine<std::uint32_t> asked_from_{};
};

}  // namespace rollback::detail::native
