#include "src/diagnosis/synctest_core.hpp"

#include <algorithm>
#include <cstring>

#include "src/basics/checks.hpp"
#include "src/basics/frame_time.hpp"
#include "src/basics/game_calls.hpp"
#include "src/diagnosis/field_values.hpp"
#include "src/diagnosis/stack_filler.hpp"

namespace rollback::detail {

Result<void> check_synctest_start(const Config& config, const SyncTestConfig& checks) noexcept {
  return first_error({
      check_range("the synctest's warm_up_frames", checks.warm_up_frames, 0, 1'000'000),
      check_range("the size of the synctest's start_state", checks.start_state.size(), 0,
                  config.max_state_size),
      check_range("the synctest's first_frame", checks.first_frame, 0, limits::max_starting_frame),
      checks.first_frame > 0 && checks.start_state.empty()
          ? Error(ErrorCode::invalid_config, "a synctest with a first_frame needs a start_state")
          : Result<void>(),
  });
}

SyncTestCore::SyncTestCore(const Config& config, std::size_t players,
                           const SyncTestConfig& checks) noexcept
    : SessionCore(config, players, SlotSet::first(players)),
      checks_(checks),
      comparer_(arena, checks),
      twin_takes_first_state_(config.starting_player >= 0),
      local_inputs_(arena, config, match.local_slots),
      rules_(config.input_rules),
      rows_(arena, players * config.input_size, history),
      guesses_(arena.take<std::byte>(rows_.row_size())),
      first_runs_(arena, static_cast<std::size_t>(checks.check_distance) + 1,
                  config.max_state_size),
      second_run_{.buffer = arena.take<std::byte>(config.max_state_size)},
      unsaved_run_{.buffer = arena.take<std::byte>(config.max_state_size)},
      current_(checks.first_frame) {
  checks_.ignored = {};
  // Until the first check, that buffer has no other use.
  if (!arena.failed()) {
    std::ranges::copy(checks.start_state, unsaved_run_.buffer.begin());
    checks_.start_state = unsaved_run_.buffer.first(checks.start_state.size());
  }
  match.may_begin_with_state = !checks.start_state.empty();
  // The first guesses start from a neutral input before the first frame.
  rows_.restart(current_ - 1);
  for (int frame = -1; frame < config.input_delay && !arena.failed(); ++frame) {
    sample_inputs();
  }
}

void SyncTestCore::sample_inputs() noexcept {
  std::byte* row = rows_.append();
  for (const std::size_t slot : match.local_slots) {
    std::copy_n(local_inputs_.take(slot), match.input_size, row + (slot * match.input_size));
  }
  disconnected_at_[static_cast<std::size_t>(rows_.newest()) % history] = disconnected_;
}

Duration SyncTestCore::frame_period() const noexcept {
  return frame_time_at(match.rate);
}

Result<void> SyncTestCore::set_disconnected(int player, bool disconnected) noexcept {
  auto checked = check_range("player", player, 0, match.players - 1, ErrorCode::invalid_argument);
  if (checked) {
    const SlotSet slot = SlotSet::only(static_cast<std::size_t>(player));
    disconnected_ = disconnected ? disconnected_ | slot : disconnected_ - slot;
  }
  return checked;
}

Result<TickStatus> SyncTestCore::tick(Game& game) {
  if (end_reason) {
    return TickStatus::ended;
  }
  const bool started = current_ > checks_.first_frame || load_start_state(game);
  if (started && current_ - checks_.first_frame < checks_.warm_up_frames) {
    warm_up(game);
    return TickStatus::advanced;
  }
  if (started && run_next_frame(game) && check_rollback(game) && check_saves(game) &&
      check_pointers(game) && check_twin()) {
    return TickStatus::advanced;
  }
  return error_ ? Result<TickStatus>(*error_) : TickStatus::ended;
}

Result<Bytes> SyncTestCore::present_state(Game& game) {
  if (error_) {
    return *error_;
  }
  return first_runs_.size() > 0 ? first_runs_.newest().bytes() : SessionCore::present_state(game);
}

bool SyncTestCore::load_start_state(Game& game) {
  const Bytes state = checks_.start_state;
  if (state.empty()) {
    return true;
  }
  if (!game.is_valid(state)) {
    return stop(refused_start_state());
  }
  if (recording) {
    recording->begin_with(current_, state);
  }
  return load(game, state, current_) &&
         (checks_.twin == nullptr || load(*checks_.twin, state, current_));
}

void SyncTestCore::warm_up(Game& game) {
  sample_inputs();
  simulate(game, current_, inputs_of(current_), Run::first);
  if (checks_.twin != nullptr) {
    simulate(*checks_.twin, current_, inputs_of(current_), Run::twin);
  }
  ++stats.frames_advanced;
  const Frame frame = current_++;
  observers.notify({.frame = frame, .inputs = inputs_of(frame), .state = {}});
}

bool SyncTestCore::run_next_frame(Game& game) {
  sample_inputs();

  if (first_runs_.size() == 0 && !save(game, first_runs_.push(), current_, Run::first)) {
    return false;
  }
  simulate(game, current_, inputs_of(current_), Run::first);
  ++stats.frames_advanced;
  report(game, current_++);
  if (first_runs_.size() > static_cast<std::size_t>(checks_.check_distance)) {
    first_runs_.drop_oldest();
  }
  return save(game, first_runs_.push(), current_, Run::first);
}

void SyncTestCore::report(const Game& game, Frame frame) {
  ConfirmedFrame confirmed{.frame = frame, .inputs = inputs_of(frame), .state = {}};
  if (frame > 0 && match.checksum_interval > 0 && frame % match.checksum_interval == 0) {
    confirmed.state = first_runs_.newest().bytes();
    confirmed.checksum = game.checksum(confirmed.state);
  }
  observers.notify(confirmed);
}

bool SyncTestCore::check_rollback(Game& game) {
  // The players take turns to be the local one, whose real inputs meet the others' guesses.
  SlotSet remote = match.local_slots;
  if (match.players > 1) {
    remote.erase(static_cast<std::size_t>(current_) % match.players);
  }
  // A check comes before the guesses too, since they can hide a fault: they put an unsaved copy of
  // the previous input back to just what it was.
  SlotSet guessed_right = remote;
  if (!rerun_and_compare(game, guessed_right)) {
    return false;
  }
  if ((remote - guessed_right).empty()) {
    return true;
  }
  SlotSet nobody;
  return run_on_guesses(game, remote) && rerun_and_compare(game, nobody);
}

// Runs the real inputs. A match keeps the state of a right guess, so the slots in `predicted` have
// that status until their guess would be wrong, and are then taken out.
bool SyncTestCore::rerun_and_compare(Game& game, SlotSet& predicted) {
  if (!roll_back(game) || !save_and_compare(game, first_runs_.oldest(), SyncFault::restore)) {
    return false;
  }
  for (const SavedState* state = &first_runs_.oldest(); state != &first_runs_.newest();
       state = state->newer) {
    const std::span<Input> inputs = inputs_of(state->frame);
    for (const std::size_t slot : SlotSet(predicted)) {
      if (!std::ranges::equal(guess(state->frame, slot), inputs[slot].bytes)) {
        predicted.erase(slot);
      } else if (inputs[slot].status == InputStatus::confirmed) {
        inputs[slot].status = InputStatus::predicted;
      }
    }
    simulate(game, state->frame, inputs, Run::again);
    ++stats.frames_resimulated;
    if (!save_and_compare(game, *state->newer, SyncFault::resimulation)) {
      return false;
    }
  }
  return true;
}

// A match saves only the frames that it may have to undo, which differ from machine to machine.
bool SyncTestCore::check_saves(Game& game) {
  if (!rerun_without_saves(game, unsaved_run_)) {
    return false;
  }
  if (same(game, first_runs_.newest(), unsaved_run_)) {
    return true;
  }
  // A clock or an unsaved member would do this too. Only the saves do it every time.
  SlotSet nobody;
  if (rerun_and_compare(game, nobody) && rerun_without_saves(game, second_run_)) {
    convict(same(game, unsaved_run_, second_run_) ? SyncFault::save_changes_state
                                                  : SyncFault::resimulation,
            first_runs_.newest(), unsaved_run_);
  }
  return false;
}

bool SyncTestCore::rerun_without_saves(Game& game, SavedState& result) {
  if (!roll_back(game)) {
    return false;
  }
  for (Frame frame = first_runs_.oldest().frame; frame < current_; ++frame) {
    simulate(game, frame, inputs_of(frame), Run::again);
    ++stats.frames_resimulated;
  }
  return save(game, result, current_, Run::again);
}

bool SyncTestCore::run_on_guesses(Game& game, SlotSet remote) {
  if (!roll_back(game)) {
    return false;
  }
  for (Frame frame = first_runs_.oldest().frame; frame < current_; ++frame) {
    const std::span<Input> inputs = inputs_of(frame);
    for (const std::size_t slot : remote) {
      if (inputs[slot].status == InputStatus::confirmed) {
        inputs[slot] = {guess(frame, slot), InputStatus::predicted};
      }
    }
    simulate(game, frame, inputs, Run::again);
    ++stats.frames_resimulated;
  }
  return true;
}

bool SyncTestCore::roll_back(Game& game) {
  const int depth = static_cast<int>(first_runs_.size()) - 1;
  ++stats.rollbacks;
  ++stats.rollback_depths[static_cast<std::size_t>(depth)];
  stats.max_rollback_depth = depth;
  return load(game, first_runs_.oldest().bytes(), first_runs_.oldest().frame);
}

bool SyncTestCore::load(Game& game, Bytes state, Frame frame) {
  const Result<void> loaded = load_game(game, state, frame);
  return loaded || stop(loaded.error());
}

bool SyncTestCore::stop(const Error& error) noexcept {
  error_ = error;
  end_reason = EndReason::failed;
  return false;
}

bool SyncTestCore::same(const Game& game, const SavedState& first, SavedState& second) const {
  return comparer_.same(game, first.bytes(), second.buffer.first(second.size));
}

// What a match would guess if none of the slot's inputs had come since the oldest state.
Bytes SyncTestCore::guess(Frame frame, std::size_t slot) noexcept {
  const Frame newest = first_runs_.oldest().frame - 1;
  const std::size_t offset = slot * match.input_size;
  const std::span<std::byte> input = guesses_.subspan(offset, match.input_size);
  std::copy_n(rows_.row(newest) + offset, input.size(), input.begin());
  if (rules_ != nullptr) {
    rules_->predict(static_cast<int>(slot), frame - newest, input);
  }
  return input;
}

bool SyncTestCore::check_pointers(const Game& game) {
  const SavedState& state = first_runs_.newest();
  const auto offset =
      checks_.find_pointers ? pointers_.find(state.bytes(), game, comparer_) : std::nullopt;
  if (!offset) {
    return true;
  }
  second_run_.frame = no_frame;  // Its filler is lost.
  if (!comparer_.counts(game, state.bytes(), *offset, second_run_.buffer)) {
    pointers_.pass_over();
    return true;
  }
  pointer_offset_ = *offset;
  convict(SyncFault::pointer, state, state);
  return false;
}

bool SyncTestCore::check_twin() {
  if (checks_.twin == nullptr) {
    return true;
  }
  if (current_ - checks_.first_frame == checks_.warm_up_frames + 1) {
    const SavedState& first = first_runs_.oldest();
    if ((twin_takes_first_state_ && !load(*checks_.twin, first.bytes(), first.frame)) ||
        !save_and_compare(*checks_.twin, first, SyncFault::other_instance)) {
      return false;
    }
  }
  simulate(*checks_.twin, current_ - 1, inputs_of(current_ - 1), Run::twin);
  return save_and_compare(*checks_.twin, first_runs_.newest(), SyncFault::other_instance);
}

bool SyncTestCore::save(Game& game, SavedState& state, Frame frame, Run run) {
  // Beyond what its last save wrote, a buffer still holds the filler.
  const std::size_t dirty = state.frame == no_frame ? state.buffer.size() : state.size;
  std::memset(state.buffer.data(), static_cast<int>(run), dirty);
  fill_stack(static_cast<unsigned char>(run));
  state.frame = frame;
  // Not through save_game, whose own variables would hide the filled stack from the game.
  state.size = game.save(state.buffer);
  ++stats.saves;
  const std::string_view reason = game.take_save_or_load_failure();
  return (reason.empty() && state.size <= state.buffer.size()) ||
         stop(save_failure(reason, state.size, state.buffer.size(), frame));
}

bool SyncTestCore::save_and_compare(Game& game, const SavedState& expected, SyncFault fault) {
  if (!save(game, second_run_, expected.frame, Run::again)) {
    return false;
  }
  if (same(game, expected, second_run_)) {
    return true;
  }
  const Bytes first = expected.bytes();
  const Bytes second = second_run_.bytes();
  // The stack has the same fillers, but a state saved straight after loading cannot have read it.
  const bool only_filler = fault == SyncFault::restore &&
                           std::ranges::equal(first, second, [](std::byte left, std::byte right) {
                             return left == right || (left == static_cast<std::byte>(Run::first) &&
                                                      right == static_cast<std::byte>(Run::again));
                           });
  convict(only_filler ? SyncFault::unwritten_bytes : fault, expected, second_run_);
  return false;
}

void SyncTestCore::simulate(Game& game, Frame frame, std::span<const Input> inputs, Run run) {
  const Step step{.frame = frame, .inputs = inputs, .resimulating = run == Run::again};
  fill_stack(static_cast<unsigned char>(run));
  game.advance(step);
}

std::span<Input> SyncTestCore::inputs_of(Frame frame) noexcept {
  const SlotSet absent = disconnected_at_[static_cast<std::size_t>(frame) % history];
  for (const std::size_t slot : match.local_slots) {
    inputs_[slot] = {Bytes(rows_.row(frame) + (slot * match.input_size), match.input_size),
                     absent.contains(slot) ? InputStatus::disconnected : InputStatus::confirmed};
  }
  return std::span(inputs_).first(match.players);
}

void SyncTestCore::convict(SyncFault fault, const SavedState& state,
                           const SavedState& other) noexcept {
  fault_ = fault;
  failed_state_ = &state;
  other_state_ = &other;
  events.push({.kind = EventKind::desync_detected,
               .frame = state.frame,
               .local_checksum = checksum_of(state.bytes()),
               .remote_checksum = checksum_of(other.bytes()),
               .count = 1});
  end_reason = EndReason::desynced;
}

std::optional<SyncFailure> SyncTestCore::failure(const Game& game) const {
  if (failed_state_ == nullptr) {
    return std::nullopt;
  }
  const Bytes state = failed_state_->bytes();
  if (fault_ != SyncFault::pointer) {
    return failure_between(game, fault_, failed_state_->frame, state, other_state_->bytes());
  }
  StateDescription description;
  game.describe(state, description);
  const std::string name = name_at(pointer_offset_, 8, state, description);
  return SyncFailure{.fault = fault_,
                     .frame = failed_state_->frame,
                     .differences = {{name,
                                      value_text(state.subspan(pointer_offset_, 8),
                                                 FieldKind::pointer, std::endian::native),
                                      {}}},
                     .ranges = {{name, pointer_offset_, 8}}};
}

}  // namespace rollback::detail
