#include <iomanip>
#include <iostream>

#include <rollback/replay.hpp>

#include "src/basics/printable.hpp"
#include "tools/commands.hpp"
#include "tools/format.hpp"
#include "tools/frame_rate.hpp"
#include "tools/json.hpp"
#include "tools/printable.hpp"

namespace rollback::tool {
namespace {

Json json_of(const Incident& incident) {
  const auto& peer = incident.peer_stats;
  return Json::object({
      {"frame", incident.frame},
      {"player", incident.player},
      {"local_checksum", to_string(incident.local_checksum)},
      {"remote_checksum", to_string(incident.remote_checksum)},
      {"states", json_array(incident.states,
                            [](const IncidentState& state) {
                              return Json::object({{"frame", state.frame},
                                                   {"size", state.state.size()},
                                                   {"fields", state.description.fields.size()}});
                            })},
      {"rollbacks", incident.session_stats.rollbacks},
      {"max_rollback_depth", incident.session_stats.max_rollback_depth},
      {"stalled_ticks", incident.session_stats.stalled_ticks},
      {"stalls", incident.session_stats.stalls},
      {"held_ticks", incident.session_stats.held_ticks},
      {"rollback_depths", incident.session_stats.rollback_depths},
      {"rejected_datagrams", incident.session_stats.rejected.total()},
      {"round_trip_ms", peer ? Json(milliseconds(peer->round_trip)) : Json()},
      {"jitter_ms", peer ? Json(milliseconds(peer->jitter)) : Json()},
      {"loss", peer ? Json(peer->loss) : Json()},
      {"checksum_mismatches", peer ? Json(peer->checksum_mismatches) : Json()},
  });
}

Json json_of(const Replay& replay) {
  const ReplayInfo& info = replay.info();
  return Json::object({
      {"format_version", info.format_version},
      {"condition", to_string(info.condition)},
      {"problem", replay.problem().empty() ? Json() : Json(replay.problem())},
      {"file_size", info.file_size},
      {"readable_size", info.readable_size},
      {"content_id", printable(info.config.content_id)},
      {"players", info.player_count},
      {"local_players", info.local_players},
      {"input_size", info.config.input_size},
      {"fps", info.config.fps},
      {"exact_fps", exact_fps_of(info.config)},
      {"max_prediction", info.config.max_prediction},
      {"input_delay", info.config.input_delay},
      {"checksum_interval", info.config.checksum_interval},
      {"first_frame", info.first_frame},
      {"frame_count", info.frame_count},
      {"checksum_count", replay.checksums().size()},
      {"end_reason", info.end_reason ? Json(to_string(*info.end_reason)) : Json()},
      {"metadata", printable(info.metadata)},
      {"metadata_hex", detail::hex_of(info.metadata)},
      {"incident", replay.incident() != nullptr ? json_of(*replay.incident()) : Json()},
      {"start_state_size", info.start_state ? Json(info.start_state->size()) : Json()},
      {"repairs",
       json_array(replay.repairs(), [](const ReplayState& repair) { return Json(repair.frame); })},
      {"keyframe_count", replay.keyframes().size()},
  });
}

std::ostream& row(const char* label) {
  return std::cout << std::left << std::setw(12) << label;
}

void print(const Incident& incident) {
  row("desync") << "at frame " << incident.frame;
  if (incident.player >= 0) {
    std::cout << ", with slot " << incident.player;
  }
  std::cout << '\n';
  row("  here") << to_string(incident.local_checksum) << '\n';
  row("  there") << to_string(incident.remote_checksum) << '\n';
  for (const IncidentState& state : incident.states) {
    row("  state") << "frame " << state.frame << ", " << state.state.size() << " bytes, "
                   << state.description.fields.size() << " named fields\n";
  }
  const SessionStats& stats = incident.session_stats;
  row("  session") << stats.rollbacks << " rollbacks of up to " << stats.max_rollback_depth
                   << " frames, " << stats.stalled_ticks << " stalled ticks, "
                   << stats.rejected.total() << " rejected datagrams\n";
  if (const auto& peer = incident.peer_stats) {
    row("  link") << "round trip " << std::fixed << std::setprecision(0)
                  << milliseconds(peer->round_trip) << " ms, " << peer->checksum_mismatches
                  << " of " << peer->checksums_compared << " checksums differed\n";
  }
}

void print(const Replay& replay) {
  const ReplayInfo& info = replay.info();
  const Config& config = info.config;
  row("file") << (replay.incident() != nullptr ? "incident" : "replay") << ", format "
              << info.format_version << ", " << info.file_size << " bytes, "
              << to_string(info.condition) << '\n';
  if (!replay.problem().empty()) {
    row("problem") << replay.problem() << '\n';
  }
  const bool ended =
      info.condition == ReplayCondition::complete || info.condition == ReplayCondition::overflowed;
  if (const std::size_t extra = info.file_size - info.readable_size; ended && extra > 0) {
    row("ignored") << extra << (extra == 1 ? " byte" : " bytes")
                   << " after the end of the recording\n";
  }
  row("game") << (config.content_id.empty() ? "(no content id)" : printable(config.content_id))
              << '\n';
  row("players") << info.player_count << ", with " << config.input_size << "-byte inputs";
  for (const int slot : info.local_players) {
    std::cout << (slot == info.local_players.front() ? "; recorded by slot " : ", ") << slot;
  }
  std::cout << '\n';
  row("settings") << fps_text(config) << " fps, window " << config.max_prediction
                  << ", input delay " << config.input_delay << ", checksum interval "
                  << config.checksum_interval << '\n';
  const auto length = static_cast<int>(info.frame_count / exact_fps_of(config));
  row("frames") << info.frame_count << " from frame " << info.first_frame << " (" << length / 60
                << " min " << length % 60 << " s), " << replay.checksums().size() << " checksums\n";
  if (info.start_state) {
    row("begins") << "from a state of " << info.start_state->size() << " bytes\n";
  }
  for (const ReplayState& repair : replay.repairs()) {
    row("repair") << "before frame " << repair.frame << ", to a state of " << repair.state.size()
                  << " bytes\n";
  }
  if (!replay.keyframes().empty()) {
    row("keyframes") << replay.keyframes().size() << '\n';
  }
  row("ended") << (info.end_reason ? to_string(*info.end_reason) : "(not recorded)") << '\n';
  if (!info.metadata.empty()) {
    row("metadata") << printable(info.metadata) << '\n';
  }
  if (replay.incident() != nullptr) {
    print(*replay.incident());
  }
}

}  // namespace

int replay_info(const std::filesystem::path& path, Format format) {
  const Result<Replay> replay = Replay::open(path);
  if (!replay) {
    return fail(replay.error().message());
  }
  if (format == Format::json) {
    std::cout << one_line(json_of(*replay)) << '\n';
  } else {
    print(*replay);
  }
  return exit_ok;
}

}  // namespace rollback::tool
