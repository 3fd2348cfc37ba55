#include "records.hpp"

#include <algorithm>

namespace rollback::godot {
namespace {

// For inputs whose bits are buttons, so that a tap during a stall is not lost.
class KeepTaps final : public InputRules {
public:
  void merge(int /*player*/, Bytes earlier, std::span<std::byte> later) const noexcept override {
    std::ranges::transform(earlier, later, later.begin(), std::bit_or());
  }
};

std::size_t size_from(const Value& number) {
  return static_cast<std::size_t>(std::max(number.small_integer(), 0));
}

std::string_view name_of(EffectAction action) {
  switch (action) {
    case EffectAction::start:
      return "start";
    case EffectAction::cancel:
      return "cancel";
    case EffectAction::update:
      return "update";
    case EffectAction::resume:
      return "resume";
  }
  return {};
}

}  // namespace

Config config_from(const Value& settings) {
  static const KeepTaps keep_taps;
  Config config;
  config.input_size = size_from(settings["input_size"]);
  config.max_state_size = size_from(settings["max_state_size"]);
  config.fps = settings["fps"].small_integer();
  config.max_prediction = settings["max_prediction"].small_integer();
  config.input_delay = settings["input_delay"].small_integer();
  config.checksum_interval = settings["checksum_interval"].small_integer();
  config.content_id = settings["content_id"].text();
  config.input_rules = settings["keep_taps"].is_true() ? &keep_taps : nullptr;
  config.disconnect_timeout = settings["disconnect_timeout"].seconds();
  config.pause_budget = settings["pause_budget"].seconds();
  config.broadcast_delay = settings["broadcast_delay"].seconds();
  if (settings["continue_without_lost_players"].is_true()) {
    config.on_disconnect = OnDisconnect::continue_without;
  }
  if (settings["allow_rejoin"].is_true()) {
    config.hot_join = HotJoinMode::on;
  }
  if (settings["repair_desyncs"].is_true()) {
    config.on_desync = OnDesync::repair;
  }
  return config;
}

std::filesystem::path path_from(const Value& text) {
  const std::string utf8 = text.text();
  return std::u8string(utf8.begin(), utf8.end());
}

Value record_of(const Event& event) {
  return Value::dictionary({{"kind", to_string(event.kind)},
                            {"player", event.player},
                            {"frame", event.frame},
                            {"reason", to_string(event.reason)},
                            {"count", event.count},
                            {"text", event.to_string()},
                            {"log_text", event.to_log_string()}});
}

Value record_of(const Effect& effect) {
  std::array<std::int32_t, 4> numbers = effect.cue.payload;
  Value payload;
  engine.wrap[GDEXTENSION_VARIANT_TYPE_VECTOR4I](&payload, numbers.data());
  return Value::dictionary({{"action", name_of(effect.action)},
                            {"handle", effect.handle},
                            {"kind", effect.cue.kind},
                            {"source", effect.cue.source},
                            {"payload", payload},
                            {"age", effect.age}});
}

Value record_of(const Progress& progress) {
  return Value::dictionary({{"activity", to_string(progress.activity)},
                            {"done", progress.done},
                            {"total", progress.total}});
}

Value record_of(const SessionStats& stats) {
  return Value::dictionary({{"frames_advanced", stats.frames_advanced},
                            {"rollbacks", stats.rollbacks},
                            {"frames_resimulated", stats.frames_resimulated},
                            {"max_rollback_depth", stats.max_rollback_depth},
                            {"predicted_frames", stats.predicted_frames},
                            {"stalled_ticks", stats.stalled_ticks},
                            {"waiting_for", stats.waiting_for}});
}

Value record_of(const PeerStats& stats) {
  return Value::dictionary({{"connected", stats.connected},
                            {"round_trip", stats.round_trip},
                            {"jitter", stats.jitter},
                            {"loss", stats.loss},
                            {"lead", stats.lead},
                            {"checksums_compared", stats.checksums_compared},
                            {"checksum_mismatches", stats.checksum_mismatches}});
}

std::string report_of(const SyncFailure& failure) {
  std::string text;
  for (const Difference& difference : failure.differences) {
    text += "frame " + std::to_string(failure.frame) + ": " + difference.name + " was " +
            difference.first + ", then " + difference.second + "\n";
  }
  switch (failure.fault) {
    case SyncFault::restore:
      return text +
             "Loading changed this. Look for a setter that changes another property, or for "
             "two properties that stand for one value, such as rotation and transform.";
    case SyncFault::save_changes_state:
      return text + "Saving changed the game. Look for a getter that changes something.";
    default:
      return text +
             "The same inputs gave another state. Look for a variable that no RollbackState "
             "lists, or for randi(), Time, Input, an instance id or physics in "
             "_rollback_process.";
  }
}

}  // namespace rollback::godot
