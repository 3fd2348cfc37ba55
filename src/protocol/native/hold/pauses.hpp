#pragma once

#include <cstddef>
#include <optional>

#include "src/protocol/native/group.hpp"

namespace rollback::detail::native {

// A machine pauses the match with a note, and resumes it with its Status. Each machine counts the
// time for itself. They need not agree on that, since a pause changes no frame.
class Pauses {
public:
  Pauses(const Config& config, Group& group) noexcept;

  Result<void> pause() noexcept;
  void resume() noexcept;
  [[nodiscard]] Duration time_left() const noexcept;

  [[nodiscard]] Duration used(std::size_t machine) const noexcept { return used_[machine]; }
  void restore(std::size_t machine, Duration used) noexcept { used_[machine] = used; }

  // For a `pause` on that machine's row.
  void apply(std::size_t machine, Frame frame) noexcept;

  // `present` are the members that have not said Bye. `elapsed` is the time since the last review.
  void review(SlotSet present, Duration elapsed) noexcept;

  [[nodiscard]] bool active() const noexcept { return wanted_ || !pausers_.empty(); }

  // The frame that the match must stop before, or Streams::never.
  [[nodiscard]] Frame stop_frame() const noexcept;

private:
  [[nodiscard]] bool has_time(std::size_t machine) const noexcept;
  void announce() noexcept;
  void end(std::size_t machine) noexcept;

  Group& group_;
  Duration budget_;
  Frame notice_;  // No machine gets this many frames past a row that it does not have.
  bool wanted_ = false;
  std::optional<Frame> announced_;
  SlotSet pausers_;
  ByMachine<Frame> rows_{};
  ByMachine<Duration> used_{};
};

}  // namespace rollback::detail::native
