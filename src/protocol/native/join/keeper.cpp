#include "src/protocol/native/join/keeper.hpp"

#include "src/protocol/join_times.hpp"

namespace rollback::detail::native {
namespace {

// Each one costs every member a copy of its state.
constexpr Duration time_between_keeps = std::chrono::seconds(2);

// In answer to one Join.
constexpr Frame most_frames_recapped = 128;
constexpr int most_recaps = 32;

}  // namespace

void Keeper::apply(Frame frame) noexcept {
  if (frame == group_.ledger.repair) {
    return;
  }
  group_.ledger.keep = frame;
  drop();
  wanted_ = backlog_.capacity() > 0;
  group_.barrier = wanted_ ? frame : group_.barrier;
}

void Keeper::drop() noexcept {
  wanted_ = false;
  group_.kept.reset();
  users_ = askers_ = SlotSet();
}

void Keeper::take_state(const Errand::Outcome& outcome) noexcept {
  const Frame frame = std::exchange(group_.barrier, Streams::never) + 1;
  wanted_ = false;
  group_.kept = courier_.shelve(frame, outcome);
  backlog_.restart(frame);
  users_ = SlotSet::only(group_.layout.self);
  used_at_[group_.layout.self] = group_.now();
  next_keep_at_ = group_.now() + time_between_keeps + (2 * group_.surroundings.frame_time);
}

bool Keeper::reaches(Frame kept, Frame frame) const noexcept {
  return group_.kept && group_.kept->frame == kept && frame - kept < backlog_.capacity();
}

void Keeper::take(std::size_t machine, const wire::Join& join, bool welcome) noexcept {
  const bool uses = group_.kept && group_.kept->frame == join.kept;
  users_.set(machine, uses);
  used_at_[machine] = group_.now();
  if (uses && join.wants_recap) {
    askers_.insert(machine);
    asked_from_[machine] = join.inputs;
  }
  // A new state would set another joiner back.
  const bool in_use =
      !(users_ - group_.agreement.members() - SlotSet::only(group_.layout.self)).empty();
  if (join.wish == wire::Join::Wish::state && welcome && !in_use && !wanted_ &&
      announced_ <= group_.settled && group_.now() >= next_keep_at_) {
    announced_ = group_.streams.announce({.kind = wire::Note::Kind::keep}).value_or(announced_);
  }
}

void Keeper::review() noexcept {
  if (!group_.kept) {
    return;
  }
  for (const std::size_t user : users_) {
    users_.set(user, group_.now() - used_at_[user] < time_to_join);
  }
  if (users_.empty() || group_.settled - backlog_.first() >= backlog_.capacity()) {
    drop();
    return;
  }
  while (backlog_.end() <= group_.settled) {
    backlog_.append(group_.inputs);
  }
}

void Keeper::send_recaps() noexcept {
  review();
  for (const std::size_t machine : std::exchange(askers_, SlotSet()) & group_.connections.open()) {
    std::uint32_t next = asked_from_[machine];
    const Frame end = backlog_.frame_of(std::min(next, backlog_.inputs())) + most_frames_recapped;
    // An empty one tells the joiner that it has them all.
    for (int sent = 0; sent < most_recaps; ++sent) {
      const wire::Recap recap = backlog_.pack(next, end, group_.connections.room(machine));
      if (recap.count == 0 && sent > 0) {
        break;
      }
      group_.connections.send(machine, recap);
      next += recap.count;
    }
  }
}

}  // namespace rollback::detail::native
