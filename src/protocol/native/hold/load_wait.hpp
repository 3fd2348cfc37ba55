#pragma once

#include <optional>

#include "src/protocol/native/group.hpp"

namespace rollback::detail::native {

// Holds the match before a frame that every game names by itself, until each has loaded.
class LoadWait {
public:
  LoadWait(const Config& config, Group& group) noexcept
      : group_(group), load_timeout_(config.load_timeout) {}

  Result<void> wait_at(Frame frame) noexcept;
  Result<void> ready() noexcept;

  // As for Pauses. Returns whether anything is still to come.
  bool review(SlotSet present, Duration elapsed) noexcept;

  [[nodiscard]] Frame stop_frame() const noexcept { return frame_.value_or(Streams::never); }

private:
  bool excuse_ourselves(SlotSet present) noexcept;

  Group& group_;
  Duration load_timeout_;
  std::optional<Frame> frame_;
  Duration waited_{};
};

}  // namespace rollback::detail::native
