#include <algorithm>
#include <array>
#include <iterator>
#include <memory>
#include <ostream>

#include <rollback/replay_writer.hpp>
#include <rollback/synctest.hpp>

#include "src/basics/game_calls.hpp"
#include "src/basics/random.hpp"
#include "src/diagnosis/field_values.hpp"
#include "src/diagnosis/shrink.hpp"
#include "src/diagnosis/state_comparer.hpp"
#include "src/diagnosis/synctest_core.hpp"
#include "src/session/config_check.hpp"
#include "src/session/session_core.hpp"

namespace rollback {
namespace detail {
namespace {

constexpr Frame max_frames = 10'000'000;
constexpr std::uint64_t max_script_size = 256U << 20U;
constexpr std::size_t shortest_unsaved_run = 16;  // Frames.

// How to make a game afresh. All instances share one region, so only one may be in use at a time.
struct Mould {
  Mould(const GameType& game_type, const Config& config)
      : type(game_type), layout(StateLayout::of(config, true)) {
    if (layout.region != nullptr) {
      first_memory.assign(layout.region->bytes().begin(), layout.region->bytes().end());
    }
  }
  Mould(const Mould&) = delete;
  Mould& operator=(const Mould&) = delete;
  ~Mould() { restore_memory(); }

  void restore_memory() const noexcept {
    if (layout.region != nullptr) {
      std::ranges::copy(first_memory, layout.region->bytes().begin());
    }
  }

  const GameType& type;
  StateLayout layout;
  std::vector<std::byte> first_memory;
};

// A game in memory that was full of `filler`, which a member that nobody initialises keeps.
class Instance {
public:
  Instance(const Mould& mould, std::byte filler)
      : memory_(mould.type.size + mould.type.alignment, filler), tracked_(mould.layout) {
    mould.restore_memory();
    void* start = memory_.data();
    std::size_t space = memory_.size();
    game_ = mould.type.construct(std::align(mould.type.alignment, mould.type.size, start, space));
  }
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() { game_->~Game(); }

  // For a session, and with its region for everything else.
  [[nodiscard]] Game& rest() const noexcept { return *game_; }
  [[nodiscard]] Game& game() const noexcept {
    return tracked_.layout().region != nullptr ? tracked_.around(*game_) : *game_;
  }

private:
  std::vector<std::byte> memory_;
  mutable TrackedGame tracked_;
  Game* game_;
};

SyncTestConfig checks_of(const SyncTestPlan& plan) noexcept {
  SyncTestConfig checks{.find_pointers = plan.find_pointers,
                        .use_checksum = plan.use_checksum,
                        .warm_up_frames = plan.warm_up_frames,
                        .start_state = plan.start_state,
                        .first_frame = plan.first_frame};
  if (plan.replay != nullptr) {
    const ReplayInfo& info = plan.replay->info();
    checks.start_state = info.start_state.value_or(plan.start_state);
    checks.first_frame = info.start_state ? info.first_frame : plan.first_frame;
  }
  return checks;
}

// "ship" holds "ship.x" and "ship[1]", but not "shipyard".
bool is_within(std::string_view field, std::string_view name) noexcept {
  return field.starts_with(name) &&
         (field.size() == name.size() || field[name.size()] == '.' || field[name.size()] == '[');
}

class Harness {
public:
  Harness(const GameType& type, Config config, const SyncTestPlan& plan)
      : mould_(type, config),
        config_(std::move(config)),
        state_size_(config_.max_state_size + mould_.layout.prefix_size()),
        plan_(plan),
        checks_(checks_of(plan)),
        warm_up_(static_cast<std::size_t>(plan.warm_up_frames)) {
    // A script holds the inputs as they are simulated.
    config_.input_delay = 0;
    config_.neutral_input.resize(config_.input_size);
    // The first guesses and the shrinker both give it to the game.
    if (plan_.constrain_input) {
      plan_.constrain_input(config_.neutral_input);
    }
  }

  SyncTestReport run() {
    if (!find_ignored()) {
      return std::move(report_);
    }
    Random seeds(plan_.seed);
    const int furthest = std::max(config_.max_prediction, 1);
    for (int distance = 1; distance <= furthest && report_; ++distance) {
      test(plan_.replay != nullptr
               ? InputScript::of(*plan_.replay)
               : InputScript::generate(plan_, config_.neutral_input, seeds.next()),
           distance);
    }
    const bool may_return = config_.hot_join != HotJoinMode::off;
    if (report_ && plan_.replay == nullptr && plan_.player_count > 1 &&
        (may_return || config_.on_disconnect == OnDisconnect::continue_without)) {
      InputScript script = InputScript::generate(plan_, config_.neutral_input, seeds.next());
      script.add_disconnects(warm_up_, may_return, seeds.next());
      test(std::move(script), furthest);
    }
    return std::move(report_);
  }

private:
  using State = std::vector<std::byte>;

  // Turns the plan's names into ranges, by the first state that will be checked.
  bool find_ignored() {
    StateDescription description;
    if (std::ranges::count(plan_.ignored, std::size_t{0}, &Field::size) > 0) {
      const State state = play_plainly(
          plan_.replay != nullptr ? InputScript::of(*plan_.replay)
                                  : InputScript::generate(plan_, config_.neutral_input, plan_.seed),
          warm_up_, false);
      if (report_.error) {
        return false;
      }
      Instance(mould_, std::byte{0xA5}).game().describe(state, description);
    }
    for (const Field& wanted : plan_.ignored) {
      const std::size_t before = ignored_.size();
      if (wanted.size > 0) {
        ignored_.push_back(wanted);
      } else {
        std::ranges::copy_if(
            description.fields, std::back_inserter(ignored_),
            [&](const Field& field) { return is_within(field.name, wanted.name); });
      }
      if (ignored_.size() == before) {
        report_.error = Error(ErrorCode::invalid_config, "SyncTestPlan::ignored names \"",
                              wanted.name, "\", and Game::describe has no such field");
      }
    }
    checks_.ignored = ignored_;
    if (!succeeded(StateComparer::check(ignored_, state_size_))) {
      return false;
    }
    comparer_ = StateComparer(arena_, checks_);
    return succeeded(arena_.failed() ? out_of_memory(config_) : Result<void>()) && !report_.error;
  }

  void test(InputScript script, int distance) {
    if (fails(script, distance, nullptr)) {
      shrink_and_save(script, distance);
    }
  }

  void shrink_and_save(InputScript& script, int distance) {
    shrink(script, config_.neutral_input,
           [&](InputScript& candidate) { return fails(candidate, distance, nullptr); });
    report_.check_distance = distance;
    report_.frame_count = static_cast<Frame>(script.frames());
    report_.inputs = script.bytes();
    report_.has_disconnected = script.has_disconnected();
    if (plan_.failure_path.empty() || !mould_.layout.travels) {
      return;
    }
    Result<ReplayWriter> writer = ReplayWriter::create(plan_.failure_path, IfExists::replace);
    if (succeeded(writer)) {
      fails(script, distance, &*writer);
      report_.replay_path = report_.error ? std::filesystem::path() : plan_.failure_path;
    }
  }

  // Plays the script on fresh games. A failure goes into the report, and ends the script.
  bool fails(InputScript& script, int distance, ReplayWriter* writer) {
    return fails_in_session(script, distance, writer) ||
           (!report_.error && depends_on_saves(script));
  }

  bool fails_in_session(InputScript& script, int distance, ReplayWriter* writer) {
    const Instance instance(mould_, std::byte{0xA5});
    std::optional<Instance> twin;
    if (plan_.use_twin && config_.memory == nullptr) {
      // A flag reads as set in both patterns, so zeros take turns with the second.
      twin.emplace(mould_, distance % 2 == 0 ? std::byte{0} : std::byte{0x5A});
    }
    Game& game = instance.rest();
    SyncTestConfig checks = checks_;
    checks.check_distance = distance;
    checks.twin = twin ? &twin->game() : nullptr;
    auto session = SyncTestSession::create(config_, static_cast<int>(script.players()), checks);
    if (!succeeded(session) ||
        (writer != nullptr && !succeeded(session->start_recording(recording())))) {
      return false;
    }

    std::optional<SyncFailure> failure;
    std::size_t frame = 0;
    for (; frame < script.frames() && !failure; ++frame) {
      if (!tick(*session, game, script, frame) ||
          (writer != nullptr && !succeeded(writer->write(*session)))) {
        return false;
      }
      failure = session->failure(game);
      if (!failure && frame == warm_up_ && plan_.find_pointers && !mould_.layout.holds_pointers()) {
        failure = find_described_pointers(*session, instance.game());
      }
    }
    if (writer != nullptr) {
      succeeded(writer->close(*session));
    }
    if (failure) {
      report_.failure = failure;
      script.erase(frame, script.frames());
    }
    return failure.has_value();
  }

  // The session goes without saves for the check distance, and a spectator for the whole match.
  bool depends_on_saves(InputScript& script) {
    for (std::size_t frames = warm_up_; frames < script.frames() && !report_.error;) {
      frames = std::min(warm_up_ + std::max(2 * (frames - warm_up_), shortest_unsaved_run),
                        script.frames());
      const State saving = play_plainly(script, frames, true);
      State unsaved = play_plainly(script, frames, false);
      const auto repeats = [&](const State& state, bool saves) {
        State again = play_plainly(script, frames, saves);
        return same(state, again);
      };
      // Instances may differ for other reasons, which the plan may have chosen not to look for.
      if (!same(saving, unsaved) && repeats(unsaved, false) && repeats(saving, true) &&
          !report_.error) {
        report_.failure =
            failure_between(Instance(mould_, std::byte{0xA5}).game(), SyncFault::save_changes_state,
                            checks_.first_frame + static_cast<Frame>(frames), saving, unsaved);
        script.erase(frames, script.frames());
        return true;
      }
    }
    return false;
  }

  bool same(const State& first, State& second) const {
    return report_.error || first == second ||
           comparer_.same(Instance(mould_, std::byte{0xA5}).game(), first, second);
  }

  // The state after `frames` frames, unless it leaves an error in the report.
  State play_plainly(const InputScript& script, std::size_t frames, bool saves_every_frame) {
    const Instance instance(mould_, std::byte{0xA5});
    Game& game = instance.game();
    // Through our buffer, because a file's bytes have no alignment.
    State state(checks_.start_state.begin(), checks_.start_state.end());
    if (!state.empty() &&
        !succeeded(game.is_valid(state) ? load_game(game, state, checks_.first_frame)
                                        : refused_start_state())) {
      return {};
    }
    state.assign(state_size_, std::byte{0});
    std::array<Input, limits::max_players> inputs{};
    Frame frame = checks_.first_frame;
    for (std::size_t row = 0; row < frames; ++row, ++frame) {
      if (saves_every_frame && row >= warm_up_ && !succeeded(save_game(game, state, frame))) {
        return {};
      }
      for (std::size_t slot = 0; slot < script.players(); ++slot) {
        const bool absent = script.disconnected(row).contains(slot);
        inputs[slot] = {script.input(row, slot),
                        absent ? InputStatus::disconnected : InputStatus::confirmed};
      }
      game.advance({.frame = frame, .inputs = std::span(inputs).first(script.players())});
    }
    const Result<Bytes> saved = save_game(game, state, frame);
    state.resize(succeeded(saved) ? saved->size() : 0);
    return state;
  }

  bool tick(SyncTestSession& session, Game& game, const InputScript& script, std::size_t frame) {
    for (std::size_t slot = 0; slot < script.players(); ++slot) {
      const int player = static_cast<int>(slot);
      if (!succeeded(session.set_input(player, script.input(frame, slot))) ||
          !succeeded(session.set_disconnected(player, script.disconnected(frame).contains(slot)))) {
        return false;
      }
    }
    return succeeded(session.tick(game));
  }

  // The game needs the same metadata to set itself up for the shrunk replay.
  [[nodiscard]] RecordingConfig recording() const {
    return {.metadata = plan_.replay != nullptr ? plan_.replay->info().metadata : Bytes()};
  }

  // Pointers to static data are equal in both instances, and may be far from any landmark.
  std::optional<SyncFailure> find_described_pointers(const SyncTestSession& session,
                                                     Game& game) const {
    const Bytes state = *SessionCore::of(session).present_state(game);
    StateDescription description;
    game.describe(state, description);
    SyncFailure failure{
        .fault = SyncFault::pointer, .frame = session.current_frame(), .differences = {}};
    State scratch(state.size());
    for (const Field& field : description.fields) {
      if (field.kind == FieldKind::pointer && fits(field, state) &&
          comparer_.counts(game, state, field.offset, scratch)) {
        failure.ranges.push_back(field);
        failure.differences.push_back(
            {element_name(field, 0),
             value_text(element_of(field, 0, state), field.kind, description.byte_order),
             {}});
      }
    }
    return failure.differences.empty() ? std::nullopt : std::optional(failure);
  }

  template <class T>
  bool succeeded(const Result<T>& result) {
    if (!result && !report_.error) {
      report_.error = result.error();
    }
    return static_cast<bool>(result);
  }

  Mould mould_;
  Config config_;
  std::size_t state_size_;
  const SyncTestPlan& plan_;
  SyncTestConfig checks_;
  std::size_t warm_up_;
  std::vector<Field> ignored_;
  Arena arena_;
  StateComparer comparer_{arena_, {}};
  SyncTestReport report_;
};

Result<void> check_replay(const Replay& replay, const Config& config, const SyncTestPlan& plan) {
  const ReplayInfo& info = replay.info();
  return first_error({
      replay.check_game(config, plan.player_count),
      check_range("the first frame of SyncTestPlan::replay", info.first_frame, 0,
                  info.start_state ? limits::max_starting_frame : 0),
      check_range("the length of SyncTestPlan::replay", info.frame_count,
                  std::int64_t{plan.warm_up_frames} + 1, max_frames),
  });
}

// A replay holds inputs in runs, so a small file can stand for a great many.
Result<void> check_script_size(const SyncTestPlan& plan, const Config& config) {
  const std::int64_t frames = plan.replay != nullptr
                                  ? plan.replay->info().frame_count
                                  : std::int64_t{plan.warm_up_frames} + plan.frames;
  return check_range("the size in bytes of all the synctest's inputs",
                     static_cast<std::uint64_t>(frames) *
                         static_cast<std::uint64_t>(plan.player_count) * config.input_size,
                     0, max_script_size);
}

}  // namespace

SyncTestReport run_synctest(const GameType& type, const Config& config, const SyncTestPlan& plan) {
  const Result<void> checked = first_error({
      check_config(config),
      check_range("SyncTestPlan::player_count", plan.player_count, 1, limits::max_players),
      check_range("SyncTestPlan::frames", plan.frames, 1, max_frames),
      plan.replay != nullptr ? check_replay(*plan.replay, config, plan) : Result<void>(),
      check_synctest_start(StateLayout::of(config, true).widen(config).value_or(config),
                           checks_of(plan)),
      check_script_size(plan, config),
  });
  return checked ? Harness(type, config, plan).run() : SyncTestReport{.error = checked.error()};
}

}  // namespace detail

std::string SyncTestReport::to_string() const {
  std::string text = failure ? failure->to_string() : "";
  if (failure) {
    text += "\nIt takes " + std::to_string(frame_count) +
            (frame_count == 1 ? " frame" : " frames") + " of input at check distance " +
            std::to_string(check_distance) +
            (has_disconnected ? ", with a disconnected player" : "");
    const std::u8string path = replay_path.u8string();
    text += path.empty() ? "." : ", saved in " + std::string(path.begin(), path.end());
  }
  if (error) {
    text.append(failure ? "\n" : "The synctest could not run: ").append(error->message());
  }
  return text.empty() ? "The synctest found no fault." : text;
}

std::ostream& operator<<(std::ostream& stream, const SyncTestReport& report) {
  return stream << report.to_string();
}

}  // namespace rollback
