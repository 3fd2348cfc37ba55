#include "src/protocol/native/hold/load_wait.hpp"

#include <algorithm>

#include "src/basics/checks.hpp"

namespace rollback::detail::native {

Result<void> LoadWait::wait_at(Frame frame) noexcept {
  if (frame == frame_) {
    return {};
  }
  // A joiner's game may call it for any frame that it catches up on.
  const bool joining = group_.stage == Stage::waiting;
  if (frame_ && group_.waits.loaded >= *frame_ && !joining) {
    return Error(ErrorCode::invalid_state, "the wait at frame ", *frame_, " is not over yet");
  }
  const Frame lowest = joining ? 0 : std::max(group_.inputs.present(), group_.waits.loaded + 1);
  if (auto checked = check_range("the frame to wait at", frame, lowest, Streams::never - 1,
                                 ErrorCode::invalid_argument);
      !checked) {
    return checked;
  }
  frame_ = group_.waits.waits_at = group_.load_frame = frame;
  group_.waits.loaded = std::min(group_.waits.loaded, frame - 1);
  waited_ = Duration();
  return {};
}

Result<void> LoadWait::ready() noexcept {
  if (group_.waits.waits_at == no_frame) {
    return Error(ErrorCode::invalid_state, "call wait_at before ready");
  }
  group_.waits.loaded = std::max(group_.waits.loaded, group_.waits.waits_at);
  return {};
}

bool LoadWait::review(SlotSet present, Duration elapsed) noexcept {
  const bool others_wait = excuse_ourselves(present);
  if (!frame_) {
    return others_wait;
  }
  const Frame frame = *frame_;
  SlotSet loading;
  for (const std::size_t member : present - group_.on_trial) {
    loading.set(member,
                group_.waits_of(member).loaded < frame && group_.streams.first(member) <= frame);
  }
  const bool reached = group_.inputs.present() == frame;
  const bool needless =
      loading.empty() || group_.stop_frame != Streams::never || (reached && group_.left_behind);
  if (frame < group_.inputs.present() || (group_.waits.loaded >= frame && needless)) {
    group_.waits.passed = std::max(group_.waits.passed, frame);
    frame_.reset();
  } else if (reached && !group_.at_repair()) {
    waited_ += elapsed;
    group_.awaited = group_.awaited | loading;
    group_.overdue = waited_ >= load_timeout_ ? group_.overdue | loading : group_.overdue;
  }
  return true;
}

// Nobody is to wait for us at a frame that our game has passed without waiting.
bool LoadWait::excuse_ourselves(SlotSet present) noexcept {
  bool others_wait = false;
  for (const std::size_t member : present) {
    const Frame frame = group_.waits_of(member).waits_at;
    if (frame < group_.inputs.present()) {
      group_.waits.loaded = std::max(group_.waits.loaded, frame);
    }
    others_wait = others_wait || frame > group_.waits.loaded;
  }
  return others_wait;
}

}  // namespace rollback::detail::native
