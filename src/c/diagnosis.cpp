#include <rollback/synctest.hpp>

#include "src/c/handles.hpp"
#include "src/diagnosis/state_comparer.hpp"
using namespace rollback;
using namespace rollback::c;
struct rollback_report : detail::Allocated {  // NOLINT(readability-identifier-naming): C names it.
  SyncTestReport outcome;  // A comparison has only the differences of its failure.
  bool is_comparison;
  std::string text;
  std::u8string replay_path;
};

namespace {

// A game that the plan's callbacks make, in the memory that follows this object.
class alignas(64) PlannedGame final : public CallbackGame {
public:
  // `failure` gets the first reason why a game could not be made.
  PlannedGame(const rollback_synctest_plan& plan, void* memory, std::optional<Error>& failure)
      : plan_(plan) {
    made_.struct_size = sizeof made_;
    is_made_ = !failure && plan.create_game(plan.user, memory, &made_) != 0;
    if (is_made_ && read(&made_, "the game that create_game made") == ok) {
      return;
    }
    if (!failure) {
      failure = is_made_ ? Error(ErrorCode::invalid_argument, rollback_last_error())
                         : Error(ErrorCode::game_failed, "create_game returned 0");
    }
    // The harness cannot be told, so it gets a game that stops it at the first save or load.
    rollback_game failing{};
    failing.struct_size = sizeof failing;
    failing.save = [](void*, void*, uint32_t) -> uint32_t { return 0; };
    failing.load = [](void*, const void*, uint32_t) {};
    failing.advance = [](void*, const rollback_step*) {};
    failing.get_failure = [](void*) { return "there is no game"; };
    read(&failing, "game");
  }
  PlannedGame(const PlannedGame&) = delete;
  PlannedGame& operator=(const PlannedGame&) = delete;
  ~PlannedGame() override {
    if (is_made_ && plan_.destroy_game != nullptr) {
      plan_.destroy_game(plan_.user, made_.user);
    }
  }

private:
  const rollback_synctest_plan& plan_;
  rollback_game made_{};
  bool is_made_ = false;
};

rollback_synctest_plan default_synctest_plan() {
  const SyncTestPlan defaults;
  rollback_synctest_plan plain{};
  plain.player_count = static_cast<uint32_t>(defaults.player_count);
  plain.seed = defaults.seed;
  plain.frames = defaults.frames;
  plain.find_pointers = defaults.find_pointers;
  plain.use_twin = defaults.use_twin;
  plain.use_checksum = defaults.use_checksum;
  plain.failure_path = "synctest-failure.rbk";
  return plain;
}

// `plan` then points to `plain` and `replay`.
rollback_result read_plan(const rollback_synctest_plan& plain, SyncTestPlan& plan,
                          std::optional<Replay>& replay) {
  ROLLBACK_C_NEED(plain.create_game);
  if (plain.game_size > limits::max_memory_size) {
    return fail_argument("game_size is ", plain.game_size, ", and the limit is ",
                         limits::max_memory_size);
  }
  plan = {.player_count = clamp_count(plain.player_count),
          .frames = plain.frames,
          .seed = plain.seed,
          .replay = plain.replay != nullptr ? &replay.emplace(plain.replay->replay) : nullptr,
          .failure_path = {},
          .find_pointers = plain.find_pointers != 0,
          .use_twin = plain.use_twin != 0,
          .use_checksum = plain.use_checksum != 0,
          .warm_up_frames = plain.warm_up_frames,
          .first_frame = plain.first_frame};
  if (plain.constrain_input != nullptr) {
    plan.constrain_input = [&plain](std::span<std::byte> input) {
      plain.constrain_input(plain.user, input.data(), narrow(input.size()));
    };
  }
  if (plain.failure_path != nullptr) {
    ROLLBACK_C_TRY(read_path(plain.failure_path, plan.failure_path));
  }
  ROLLBACK_C_TRY(read_ignored(plain.ignored, plain.ignored_count, plan.ignored));
  ROLLBACK_C_TRY(report(detail::StateComparer::check_count(plain.ignored_name_count)));
  for (uint32_t index = 0; index < plain.ignored_name_count; ++index) {
    ROLLBACK_C_NEED(plain.ignored_names);
    ROLLBACK_C_NEED(plain.ignored_names[index]);
    plan.ignored.push_back({.name = plain.ignored_names[index]});
  }
  return read_bytes(plain.start_state, plain.start_state_size, plan.start_state, "start_state");
}

rollback_result give_report(SyncTestReport outcome, bool is_comparison, std::string text,
                            rollback_report** report) {
  std::u8string path = outcome.replay_path.u8string();
  return give_handle(report, std::move(outcome), is_comparison, std::move(text), std::move(path));
}

const SyncFailure& failure_in(const rollback_report& report) noexcept {
  static const SyncFailure none{.frame = no_frame, .differences = {}};
  return report.outcome.failure ? *report.outcome.failure : none;
}

}  // namespace

void ROLLBACK_CALL rollback_report_destroy(rollback_report* report) {
  delete report;
}

rollback_result ROLLBACK_CALL rollback_synctest_plan_init(rollback_synctest_plan* plan,
                                                          uint32_t struct_size) {
  return guard([&] { return init_struct(default_synctest_plan(), plan, struct_size); });
}

rollback_result ROLLBACK_CALL rollback_synctest_run(const rollback_config* config,
                                                    const rollback_synctest_plan* plan,
                                                    rollback_report** report) {
  return create(report, [&] {
    SessionState state;
    Config settings;
    ROLLBACK_C_TRY(read_config(config, settings, state));
    rollback_synctest_plan plain = default_synctest_plan();
    ROLLBACK_C_TRY(read_struct(plan, plain, "plan"));
    SyncTestPlan played;
    std::optional<Replay> replay;
    ROLLBACK_C_TRY(read_plan(plain, played, replay));
    std::optional<Error> unmade;
    const auto construct = [&](void* memory) -> Game* {
      return ::new (memory)
          PlannedGame(plain, static_cast<std::byte*>(memory) + sizeof(PlannedGame), unmade);
    };
    SyncTestReport outcome = detail::run_synctest(
        {sizeof(PlannedGame) + plain.game_size, alignof(PlannedGame), construct}, settings, played);
    if (unmade || (outcome.error && !outcome.failure)) {
      return fail(unmade ? *unmade : *outcome.error);
    }
    std::string text = outcome.to_string();
    return give_report(std::move(outcome), false, std::move(text), report);
  });
}

rollback_result ROLLBACK_CALL rollback_synctest_get_report(const rollback_session* session,
                                                           const rollback_game* game,
                                                           rollback_report** report) {
  return create(report, [&] {
    return with<SyncTestSession>(session, [&](const SyncTestSession& test) {
      CallbackGame callbacks;
      ROLLBACK_C_TRY(callbacks.read(game, "game"));
      const std::optional<SyncFailure> failure = test.failure(callbacks);
      return failure ? give_report({.failure = failure}, false, failure->to_string(), report)
                     : nothing;
    });
  });
}

rollback_result ROLLBACK_CALL rollback_states_compare(
    const void* first, uint32_t first_size, const rollback_description* first_description,
    const void* second, uint32_t second_size, const rollback_description* second_description,
    uint32_t max_count, rollback_report** report) {
  return create(report, [&] {
    Bytes left;
    Bytes right;
    ROLLBACK_C_TRY(read_bytes(first, first_size, left, "first"));
    ROLLBACK_C_TRY(read_bytes(second, second_size, right, "second"));
    if (max_count == 0) {  // The report would say that the states are equal.
      return fail_argument("max_count is 0, and must be at least 1");
    }
    const StateDescription unnamed;
    const SyncFailure found{
        .frame = no_frame,
        .differences = compare_states(
            left, first_description != nullptr ? *first_description->contents : unnamed, right,
            second_description != nullptr ? *second_description->contents : unnamed, max_count)};
    if (found.differences.empty()) {
      return give_report({}, true, "The states are equal.", report);
    }
    std::string text;
    for (const Difference& difference : found.differences) {
      text += (text.empty() ? "" : "\n") + difference.name + ": " + difference.first + " and " +
              difference.second;
    }
    return give_report({.failure = found}, true, std::move(text), report);
  });
}

rollback_result ROLLBACK_CALL rollback_report_get_info(const rollback_report* report,
                                                       rollback_report_info* info) {
  ROLLBACK_C_NEED(report);
  const SyncTestReport& outcome = report->outcome;
  const SyncFailure& failure = failure_in(*report);
  const bool has_fault = outcome.failure && !report->is_comparison;
  return write_struct(
      {.struct_size = 0,
       .failed = outcome.failure.has_value(),
       .fault = has_fault ? static_cast<int32_t>(failure.fault) : ROLLBACK_SYNC_NONE,
       .frame = failure.frame,
       .checksums_agree = failure.checksums_agree,
       .check_distance = outcome.check_distance,
       .frame_count = outcome.frame_count,
       .has_disconnected = outcome.has_disconnected,
       .inputs_size = narrow(outcome.inputs.size()),
       .padding = 0,
       .inputs = outcome.inputs.data(),
       .replay_path = reinterpret_cast<const char*>(report->replay_path.c_str()),
       .error = outcome.error ? outcome.error->message().data() : "",
       .text = report->text.c_str()},
      info, "info");
}

rollback_result ROLLBACK_CALL rollback_report_get_difference(const rollback_report* report,
                                                             uint32_t index,
                                                             rollback_difference* difference) {
  ROLLBACK_C_NEED(report);
  return give_item(failure_in(*report).differences, index, difference, "difference",
                   [](const Difference& found) {
                     return rollback_difference{.struct_size = 0,
                                                .padding = 0,
                                                .name = found.name.c_str(),
                                                .first = found.first.c_str(),
                                                .second = found.second.c_str()};
                   });
}

rollback_result ROLLBACK_CALL rollback_report_get_range(const rollback_report* report,
                                                        uint32_t index, rollback_range* range) {
  ROLLBACK_C_NEED(report);
  ROLLBACK_C_NEED(range);
  const std::vector<Field>& ranges = failure_in(*report).ranges;
  if (index >= ranges.size()) {
    return nothing;
  }
  *range = {narrow(ranges[index].offset), narrow(ranges[index].size * ranges[index].count)};
  return ok;
}
