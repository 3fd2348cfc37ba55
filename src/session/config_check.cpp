#include "src/session/config_check.hpp"

#include <limits>

#include "src/basics/frame_time.hpp"

namespace rollback::detail {
namespace {

constexpr int max_repairs = 1000;

Result<void> check_timeout(std::string_view field, Duration timeout) noexcept {
  if (timeout <= Duration::zero()) {
    return Error(ErrorCode::invalid_config, field,
                 " must be above zero; use Duration::max() for no limit");
  }
  return {};
}

}  // namespace

Result<void> check_config(const Config& config) noexcept {
  return first_error({
      check_range("Config::input_size", config.input_size, 1, limits::max_input_size),
      // A state holds at least a region's hash.
      check_range("Config::max_state_size", config.max_state_size, config.memory != nullptr ? 0 : 1,
                  limits::max_state_size - (config.memory != nullptr ? sizeof(Checksum) : 0)),
      check_range("Config::fps", config.fps, 1, limits::max_fps),
      config.exact_fps == 0 || rounds_to(config.exact_fps, config.fps)
          ? Result<void>()
          : Error(ErrorCode::invalid_config,
                  "Config::exact_fps must be 0, or round to Config::fps, which is ", config.fps),
      check_range("Config::max_prediction", config.max_prediction, 0, limits::max_prediction),
      check_range("Config::input_delay", config.input_delay, 0, limits::max_input_delay),
      check_range("Config::checksum_interval", config.checksum_interval, 0,
                  std::numeric_limits<Frame>::max()),
      check_timeout("Config::connect_timeout", config.connect_timeout),
      check_timeout("Config::disconnect_timeout", config.disconnect_timeout),
      check_timeout("Config::stall_timeout", config.stall_timeout),
      check_range("Config::on_disconnect", static_cast<int>(config.on_disconnect), 0,
                  static_cast<int>(OnDisconnect::continue_without)),
      check_timeout("Config::interrupt_timeout", config.interrupt_timeout),
      check_timeout("Config::load_timeout", config.load_timeout),
      check_range("the length of Config::content_id", config.content_id.size(), 0,
                  limits::max_content_id_size),
      config.neutral_input.empty()
          ? Result<void>()
          : check_range("the size of Config::neutral_input", config.neutral_input.size(),
                        config.input_size, config.input_size),
      check_range("Config::hot_join", static_cast<int>(config.hot_join), 0,
                  static_cast<int>(HotJoinMode::announce_only)),
      check_range("Config::protocol", static_cast<int>(config.protocol), 0,
                  static_cast<int>(Protocol::native)),
      check_range("Config::run_ahead", config.run_ahead, 0, limits::max_run_ahead),
      check_range("Config::save_interval", config.save_interval, 1, limits::max_save_interval),
      check_range("Config::on_desync", static_cast<int>(config.on_desync), 0,
                  static_cast<int>(OnDesync::repair)),
      check_range("Config::max_repairs", config.max_repairs, 1, max_repairs),
      config.on_desync == OnDesync::repair && config.checksum_interval == 0
          ? Error(ErrorCode::invalid_config, "OnDesync::repair needs a Config::checksum_interval")
          : Result<void>(),
      check_range("Config::pause_budget, in seconds,",
                  std::chrono::floor<std::chrono::seconds>(config.pause_budget).count(), 0,
                  24 * 3600),
      check_range("Config::starting_frame", config.starting_frame, 0, limits::max_starting_frame),
  });
}

Error out_of_memory(const Config& config) noexcept {
  return Error(ErrorCode::out_of_memory,
               "not enough memory for a session with a max_state_size of ", config.max_state_size,
               " and a max_prediction of ", config.max_prediction);
}

}  // namespace rollback::detail
