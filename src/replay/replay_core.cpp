#include "src/replay/replay_core.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "src/basics/checks.hpp"
#include "src/basics/game_calls.hpp"

namespace rollback::detail {
namespace {

// A frame that only goes to observers costs far less than one that is simulated.
constexpr std::int64_t leapt_frames_per_step = 256;

SlotSet recorded_slots(const ReplayInfo& info) noexcept {
  SlotSet slots;
  for (const int slot : info.local_players) {
    slots.insert(static_cast<std::size_t>(slot));
  }
  return slots;
}

}  // namespace

ReplayCore::ReplayCore(const Config& terms, const Replay& replay,
                       const PlaybackConfig& playback) noexcept
    : SessionCore(terms, static_cast<std::size_t>(replay.info().player_count),
                  recorded_slots(replay.info())),
      replay_(replay),
      first_(replay.info().first_frame),
      end_(first_ + replay.info().frame_count),
      current_(first_),
      furthest_(first_),
      slice_(playback.seek_slice > 0 ? playback.seek_slice : std::numeric_limits<Frame>::max()),
      keyframes_(arena, first_, end_ - first_, terms.max_state_size, playback.keyframe_memory),
      checked_{.buffer = arena.take<std::byte>(terms.max_state_size)},
      recorded_(replay_, checked_.buffer) {
  match.may_begin_with_state = replay.info().start_state.has_value();
  match.max_repairs = static_cast<int>(replay.repairs().size());
}

Result<TickStatus> ReplayCore::tick(Game& game) {
  if (end_reason) {
    return TickStatus::ended;
  }
  const Frame before = current_;
  const bool seeking = seek_.has_value();
  const bool first_tick = keyframes_.vacancy(first_) != nullptr;
  const bool played = (!first_tick || (load_start_state(game) && keep_keyframe(game))) &&
                      (seeking ? continue_seek(game) : play(game));
  if (!played && error_) {
    return fail(game, *error_);
  }
  if (current_ != before) {
    return TickStatus::advanced;
  }
  // A viewer who paused on the last frame has not finished watching.
  if (current_ < end_ || seeking || paused) {
    return TickStatus::waiting;
  }
  end_reason = desynced_ ? EndReason::desynced : EndReason::finished;
  return TickStatus::ended;
}

std::optional<Progress> ReplayCore::progress() const noexcept {
  if (!seek_ || end_reason) {
    return std::nullopt;
  }
  return Progress{.activity = Activity::seeking,
                  .done = static_cast<std::uint64_t>(seek_->begun ? current_ - seek_->origin : 0),
                  .total = static_cast<std::uint64_t>(std::max(seek_->target - seek_->origin, 1))};
}

Result<void> ReplayCore::seek(Frame frame) noexcept {
  if (end_reason == EndReason::failed) {
    return Error(ErrorCode::invalid_state, "the session has failed, and cannot seek");
  }
  if (auto checked =
          check_range("the frame to seek", frame, first_, end_, ErrorCode::invalid_argument);
      !checked) {
    return checked;
  }
  aim(frame, false);
  return {};
}

void ReplayCore::step(int frames) noexcept {
  paused = true;
  if (end_reason != EndReason::failed) {
    const std::int64_t wanted = std::int64_t{seek_ ? seek_->target : current_} + frames;
    aim(static_cast<Frame>(std::clamp<std::int64_t>(wanted, first_, end_)),
        frames > 0 && (!seek_ || seek_->stepping));
  }
}

void ReplayCore::aim(Frame target, bool stepping) noexcept {
  seek_ =
      Seek{.target = target, .stepping = stepping, .origin = origin_for(target, stepping).frame};
  if (target < end_) {
    end_reason.reset();
  }
}

ReplayCore::Origin ReplayCore::origin_for(Frame target, bool stepping) const noexcept {
  Origin origin{.frame = current_};
  if (stepping && target >= current_) {
    return origin;
  }
  if (const SavedState* saved = keyframes_.at_or_before(target);
      saved != nullptr && (target < current_ || saved->frame > current_)) {
    origin = {.frame = saved->frame, .saved = saved};
  }
  // A recording of this session needs the state of every checksum frame.
  if (const ReplayState* recorded =
          recorded_.keyframe_for(recording ? std::min(target, furthest_) : target);
      recorded != nullptr && recorded->frame > origin.frame) {
    origin = {.frame = recorded->frame, .recorded = recorded};
  }
  return origin;
}

bool ReplayCore::load_start_state(Game& game) {
  if (const std::optional<Bytes>& state = replay_.info().start_state) {
    const RecordedStates::Checked checked = recorded_.check(game, *state);
    if (checked.fault != StateFault::none) {
      return succeeded(
          Error(ErrorCode::wrong_game,
                "Game::is_valid refuses the state that the replay begins with, at frame ", first_));
    }
    if (!succeeded(load_game(game, checked.state, first_))) {
      return false;
    }
  }
  return follow_repair(game);
}

bool ReplayCore::play(Game& game) {
  credit_ += paused ? 0 : speed;
  const auto due = static_cast<Frame>(credit_);
  credit_ -= due;
  return run(game, due, current_ + std::min(due, end_ - current_), false);
}

// Puts the game where the frames to `target` begin.
bool ReplayCore::go_to_origin(Game& game, Frame target, bool stepping) {
  Origin origin = origin_for(target, stepping);
  bool spoilt = false;  // By a load that failed.
  while (origin.recorded != nullptr) {
    const RecordedStates::Checked checked = recorded_.check_keyframe(game, *origin.recorded);
    if (load(game, origin.frame, checked)) {
      return true;
    }
    recorded_.refuse(*origin.recorded);
    spoilt = spoilt || checked.fault == StateFault::none;
    origin = origin_for(target, stepping);
  }
  const SavedState* saved = spoilt ? keyframes_.at_or_before(target) : origin.saved;
  if (saved == nullptr) {
    return true;
  }
  current_ = saved->frame;
  present_ = saved;
  return succeeded(load_game(game, saved->bytes(), current_));
}

bool ReplayCore::continue_seek(Game& game) {
  // It is taken out, since the game or an observer may ask for the next seek meanwhile.
  Seek seek = *std::exchange(seek_, std::nullopt);
  if (!std::exchange(seek.begun, true)) {
    if (!go_to_origin(game, seek.target, seek.stepping)) {
      return false;
    }
    seek.origin = current_;
  }
  confirm_leapt_frames();
  if (!keep_keyframe(game) ||
      (furthest_ >= current_ && !run(game, slice_, seek.target, !seek.stepping))) {
    return false;
  }
  if (!seek_ && std::min(current_, furthest_) < seek.target) {
    seek_ = seek;
  }
  return true;
}

// Runs up to `count` frames towards `target`, which is the only state that will be shown.
bool ReplayCore::run(Game& game, Frame count, Frame target, bool resimulating) {
  for (; count > 0 && current_ < target; --count) {
    if (!run_frame(game, resimulating, current_ + 1 < target) || !follow_repair(game) ||
        !keep_keyframe(game)) {
      return false;
    }
  }
  return true;
}

bool ReplayCore::run_frame(Game& game, bool resimulating, bool hidden) {
  const ReplayFrame recorded = *replay_.frame(current_);
  ConfirmedFrame confirmed{.frame = current_, .inputs = recorded.inputs(), .state = {}};
  // Also after a seek, where a mismatch shows state that save or load left out.
  if (recorded.checksum) {
    if (present_ == nullptr && !save(game, checked_)) {
      return false;
    }
    confirmed.state = present_->bytes();
    confirmed.checksum = game.checksum(confirmed.state);
    compare(*confirmed.checksum, *recorded.checksum);
  }
  game.advance({.frame = current_,
                .inputs = recorded.inputs(),
                .resimulating = resimulating,
                .hidden = hidden});
  present_ = nullptr;
  if (++current_ > furthest_) {
    ++stats.frames_advanced;
    confirm(confirmed);
  } else {
    ++stats.frames_resimulated;
  }
  return true;
}

// It is loaded on arrival, so that "the state before a frame" is always the repaired one.
bool ReplayCore::follow_repair(Game& game) {
  const ReplayState* const repair = recorded_.repair_at(current_);
  if (repair == nullptr) {
    return true;
  }
  const RecordedStates::Checked checked = recorded_.check(game, repair->state);
  if (!load(game, current_, checked)) {
    desynced_ = true;
    // After a load that failed, the game has no state to play on from.
    return checked.fault != StateFault::none;
  }
  events.push({.kind = EventKind::repaired,
               .frame = current_,
               .local_checksum = game.checksum(checked.state),
               .count = recorded_.repairs_up_to(current_)});
  return true;
}

// Loads the file's state before `frame`, or says why not and returns false.
bool ReplayCore::load(Game& game, Frame frame, const RecordedStates::Checked& checked) {
  ROLLBACK_ASSERT(present_ != &checked_);
  const bool sound = checked.fault == StateFault::none;
  if (!sound || !succeeded(load_game(game, checked.state, frame))) {
    events.push({.kind = EventKind::state_refused,
                 .frame = frame,
                 .fault = sound ? StateFault::invalid : checked.fault});
    return false;
  }
  current_ = frame;
  present_ = nullptr;
  return true;
}

void ReplayCore::confirm_leapt_frames() {
  if (observers.empty()) {
    furthest_ = std::max(furthest_, current_);
  }
  for (std::int64_t left = slice_ * leapt_frames_per_step; left > 0 && furthest_ < current_;
       --left) {
    const ReplayFrame recorded = *replay_.frame(furthest_);
    confirm({.frame = furthest_, .inputs = recorded.inputs(), .state = {}});
  }
}

// A recording of this session also gets the states that do not follow from the frames.
void ReplayCore::confirm(const ConfirmedFrame& confirmed) noexcept {
  ROLLBACK_ASSERT(confirmed.frame == furthest_);
  const auto record_repair = [&](Frame frame) {
    if (const ReplayState* repair = recording ? recorded_.repair_at(frame) : nullptr;
        repair != nullptr && repair->state.size() <= match.max_state_size) {
      recording->repair(frame, repair->state);
    }
  };
  if (recording && confirmed.frame == first_) {
    if (const std::optional<Bytes>& state = replay_.info().start_state) {
      recording->begin_with(first_, *state);
    }
    record_repair(first_);
  }
  ++furthest_;
  observers.notify(confirmed);
  record_repair(furthest_);
}

void ReplayCore::compare(const Checksum& own, const Checksum& recorded) noexcept {
  if (own == recorded) {
    return;
  }
  // Before a repair, the machine that recorded may have been the one that was wrong.
  desynced_ = desynced_ || recorded_.repairs_up_to(current_) == replay_.repairs().size();
  if (current_ > last_mismatch_) {
    last_mismatch_ = current_;
    events.push({.kind = EventKind::desync_detected,
                 .frame = current_,
                 .local_checksum = own,
                 .remote_checksum = recorded,
                 .count = ++mismatches_});
  }
}

bool ReplayCore::keep_keyframe(Game& game) {
  SavedState* const keyframe = keyframes_.vacancy(current_);
  return keyframe == nullptr || save(game, *keyframe);
}

bool ReplayCore::save(Game& game, SavedState& state) {
  present_ = &state;
  state.frame = current_;
  ++stats.saves;
  const Result<Bytes> saved = save_game(game, state.buffer, current_);
  state.size = saved ? saved->size() : 0;
  return saved || succeeded(saved.error());
}

bool ReplayCore::succeeded(const Result<void>& result) noexcept {
  if (!result) {
    error_ = result.error();
  }
  return static_cast<bool>(result);
}

}  // namespace rollback::detail
