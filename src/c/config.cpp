#include "src/c/handles.hpp"

namespace rollback::c {

rollback_config default_config() noexcept {
  const Config defaults;
  return {.struct_size = 0,
          .input_size = 0,
          .max_state_size = 0,
          .fps = defaults.fps,
          .max_prediction = defaults.max_prediction,
          .input_delay = defaults.input_delay,
          .checksum_interval = defaults.checksum_interval,
          .run_ahead = defaults.run_ahead,
          .save_interval = defaults.save_interval,
          .on_disconnect = static_cast<std::int32_t>(defaults.on_disconnect),
          .hot_join = static_cast<std::int32_t>(defaults.hot_join),
          .max_spectators = defaults.max_spectators,
          .connect_timeout_ns = defaults.connect_timeout.count(),
          .disconnect_timeout_ns = defaults.disconnect_timeout.count(),
          .stall_timeout_ns = defaults.stall_timeout.count(),
          .interrupt_timeout_ns = defaults.interrupt_timeout.count(),
          .load_timeout_ns = defaults.load_timeout.count(),
          .spectator_history_ns = defaults.spectator_history.count(),
          .broadcast_delay_ns = defaults.broadcast_delay.count(),
          .seed = 0,
          .clock = nullptr,
          .content_id = nullptr,
          .neutral_input = nullptr,
          .user = nullptr,
          .predict = nullptr,
          .merge = nullptr,
          .protocol = static_cast<std::int32_t>(defaults.protocol),
          .on_desync = static_cast<std::int32_t>(defaults.on_desync),
          .max_repairs = defaults.max_repairs,
          .starting_player = defaults.starting_player,
          .starting_frame = defaults.starting_frame,
          .padding = 0,
          .pause_budget_ns = defaults.pause_budget.count(),
          .zstd = nullptr,
          .memory = nullptr,
          .exact_fps = defaults.exact_fps};
}

rollback_result read_config(const rollback_config* source, Config& config, SessionState& state) {
  rollback_config plain = default_config();
  ROLLBACK_C_TRY(read_struct(source, plain, "config"));
  state.clock = share(plain.clock);
  state.rules.config = plain;

  config.input_size = plain.input_size;
  config.max_state_size = plain.max_state_size;
  config.fps = plain.fps;
  config.exact_fps = plain.exact_fps;
  config.max_prediction = plain.max_prediction;
  config.input_delay = plain.input_delay;
  config.checksum_interval = plain.checksum_interval;
  config.run_ahead = plain.run_ahead;
  config.save_interval = plain.save_interval;
  config.max_spectators = plain.max_spectators;
  config.connect_timeout = Duration(plain.connect_timeout_ns);
  config.disconnect_timeout = Duration(plain.disconnect_timeout_ns);
  config.stall_timeout = Duration(plain.stall_timeout_ns);
  config.interrupt_timeout = Duration(plain.interrupt_timeout_ns);
  config.load_timeout = Duration(plain.load_timeout_ns);
  config.spectator_history = Duration(plain.spectator_history_ns);
  config.broadcast_delay = Duration(plain.broadcast_delay_ns);
  config.on_disconnect = static_cast<OnDisconnect>(plain.on_disconnect);
  config.hot_join = static_cast<HotJoinMode>(plain.hot_join);
  config.protocol = static_cast<Protocol>(plain.protocol);
  config.on_desync = static_cast<OnDesync>(plain.on_desync);
  config.max_repairs = plain.max_repairs;
  config.starting_player = plain.starting_player;
  config.starting_frame = plain.starting_frame;
  config.pause_budget = Duration(plain.pause_budget_ns);
  config.zstd = reinterpret_cast<const Zstd*>(plain.zstd);
  state.memory = plain.memory != nullptr ? plain.memory->memory : nullptr;
  config.memory = state.memory.get();
  config.seed = seed_of(plain.seed);
  config.clock = state.clock.get();
  if (plain.content_id != nullptr) {
    config.content_id = plain.content_id;
  }
  // An input_size that is out of range is refused later, and must not be read by.
  if (plain.neutral_input != nullptr && plain.input_size <= limits::max_input_size) {
    const auto* bytes = static_cast<const std::byte*>(plain.neutral_input);
    config.neutral_input.assign(bytes, bytes + plain.input_size);
  }
  if (plain.predict != nullptr || plain.merge != nullptr) {
    config.input_rules = &state.rules;
  }
  return ok;
}

}  // namespace rollback::c

using namespace rollback;
using namespace rollback::c;

rollback_result ROLLBACK_CALL rollback_config_init(rollback_config* config, uint32_t struct_size) {
  return init_struct(default_config(), config, struct_size);
}
