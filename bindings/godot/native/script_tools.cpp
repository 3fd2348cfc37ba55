#include "script_tools.hpp"

#include <algorithm>

#include <rollback/keys.hpp>
#include <rollback/synctest.hpp>

#include "records.hpp"
#include "scene_game.hpp"
#include "script_class.hpp"
#include "value_reader.hpp"
#include "value_writer.hpp"

namespace rollback::godot {
namespace {

// Raise it here and in internal/native.gd whenever a script comes to need something else of us.
constexpr int interface_version = 1;

// A copy of the game's scene, which lives for one run of the synctest.
class SceneCopy final : public SceneGame {
public:
  explicit SceneCopy(const Value& make) : SceneGame(make.call(Name("call"))) {}
  SceneCopy(const SceneCopy&) = delete;
  SceneCopy& operator=(const SceneCopy&) = delete;
  ~SceneCopy() override { simulation().call(Name("free_game")); }
};

// The report, which is empty if the game passed.
Result<Value> synctest(ScriptTools& /*tools*/, const Value& make, const Value& settings) {
  const SyncTestPlan plan{.player_count = settings["player_count"].small_integer(),
                          .frames = settings["frames"].small_integer(),
                          .failure_path = path_from(settings["failure_path"]),
                          .find_pointers = false};
  const SyncTestReport report = run_synctest<SceneCopy>(config_from(settings), plan, make);
  if (report.error) {
    return *report.error;
  }
  return Value(report.failure ? report_of(*report.failure) : "");
}

Result<Value> compare_incidents(ScriptTools& /*tools*/, const Value& one, const Value& other) {
  const Result<Replay> first = Replay::parse(one.bytes());
  const Result<Replay> second = Replay::parse(other.bytes());
  if (!first || !second) {
    return first ? second.error() : first.error();
  }
  if (first->incident() == nullptr || second->incident() == nullptr) {
    return Error(ErrorCode::invalid_argument, "One of the files is a replay, not an incident.");
  }
  const std::vector<IncidentState>& others = second->incident()->states;
  for (const IncidentState& ours : first->incident()->states) {
    const auto theirs = std::ranges::find(others, ours.frame, &IncidentState::frame);
    if (theirs == others.end() || theirs->checksum == ours.checksum) {
      continue;
    }
    std::string text;
    for (const Difference& difference :
         compare_states(ours.state, ours.description, theirs->state, theirs->description)) {
      text += "frame " + std::to_string(ours.frame) + ": " + difference.name + " is " +
              difference.first + " in the first, and " + difference.second + " in the second\n";
    }
    return Value(text);
  }
  return Error(ErrorCode::invalid_argument, "The incidents share no frame on which they differ.");
}

Result<Value> generate_identity(ScriptTools& /*tools*/) {
  const Result<Identity> identity = Identity::generate();
  return identity ? Result<Value>(identity->export_secret()) : identity.error();
}

Result<Value> encode_value(ScriptTools& /*tools*/, const Value& value) {
  return encode(value);
}

// In an Array, since the value itself may be null.
Result<Value> decode_value(ScriptTools& /*tools*/, const Value& bytes) {
  const Result<Value> value = decode(bytes.bytes());
  if (!value) {
    return value.error();
  }
  Value box = Value::array();
  box.append(*value);
  return box;
}

int version(ScriptTools& /*tools*/) {
  return interface_version;
}

}  // namespace

void ScriptTools::register_class() {
  ScriptClass<ScriptTools>("RollbackNativeTools")
      .method<version>("interface_version")
      .method<synctest>("run_synctest")
      .method<compare_incidents>("compare_incidents")
      .method<generate_identity>("generate_identity")
      .method<encode_value>("encode")
      .method<decode_value>("decode");
}

}  // namespace rollback::godot
