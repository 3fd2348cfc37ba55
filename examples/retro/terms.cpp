#include "retro/terms.hpp"

#include <array>
#include <cmath>
#include <sstream>

#include "common/plain_text.hpp"
#include "retro/files.hpp"

namespace retro {
namespace {

using rollback::Error;
using rollback::ErrorCode;

constexpr std::string_view version = "retro 1";

std::string one_line(const std::string& text) {
  return common::plain_text(text.substr(0, 100));
}

}  // namespace

rollback::Result<Terms> Terms::of(const Core& core, const Emulator& emulator,
                                  const std::string& game_path) {
  const std::size_t size = emulator.state_size();
  if (size == Emulator::header_size || size > rollback::limits::max_state_size) {
    return Error(ErrorCode::invalid_config, core.name,
                 " cannot be rolled back: it has no savestates, or they are above 64 MiB");
  }
  const retro_system_timing& timing = core.av.timing;
  const bool is_playable = timing.fps >= 1 && timing.fps <= rollback::limits::max_fps &&
                           timing.sample_rate >= 0 && timing.sample_rate <= 4e6;
  if (!is_playable) {
    return Error(ErrorCode::invalid_config, core.name, " has an impossible frame or sample rate");
  }
  return Terms{one_line(core.name), to_string(core.game_hash),
               one_line(utf8_of(path_of(game_path).filename())), size, timing.fps};
}

std::string Terms::announcement(Check check) const {
  std::ostringstream text;
  text << version << '\n'
       << core << '\n'
       << game_hash << '\n'
       << game_name << '\n'
       << state_size << '\n'
       << static_cast<int>(check);
  return text.str();
}

rollback::Result<Check> Terms::accept(rollback::Bytes bytes, std::string_view whose) const {
  std::istringstream text(std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  std::array<std::string, 6> lines;
  for (std::string& line : lines) {
    std::getline(text, line);
    line = one_line(line);
  }
  const auto& [their_version, their_core, hash, name, size, check] = lines;
  if (their_version != version || (check != "0" && check != "1" && check != "2")) {
    return Error(ErrorCode::wrong_game, whose, " is not of this version of retro");
  }
  if (their_core != core) {
    return Error(ErrorCode::wrong_game, whose, " has another core: ", their_core, ". Yours is ",
                 core);
  }
  if (hash != game_hash) {
    return Error(ErrorCode::wrong_game, whose,
                 " has another game, or another release of it: ", name, " (", hash.substr(0, 8),
                 "). Yours is ", game_name, " (", game_hash.substr(0, 8), ")");
  }
  if (size != std::to_string(state_size)) {
    return Error(ErrorCode::wrong_game, whose, " has another build of ", core, ": its states have ",
                 size, " bytes, and yours ", state_size);
  }
  return static_cast<Check>(check[0] - '0');
}

rollback::Config Terms::config(Check check) const {
  rollback::Config config;
  config.input_size = Emulator::input_size;
  config.max_state_size = state_size;
  config.fps = static_cast<int>(std::lround(fps));
  config.exact_fps = fps;
  config.content_id = core + ' ' + game_hash;
  config.checksum_interval = check == Check::off ? 0 : 60;
  config.starting_player = 0;  // Two consoles that have just been switched on differ already.
  return config;
}

}  // namespace retro
