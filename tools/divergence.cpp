#include "tools/divergence.hpp"

#include <algorithm>
#include <utility>

#include "src/basics/printable.hpp"
#include "tools/frame_rate.hpp"

namespace rollback::tool {
namespace {

constexpr std::size_t max_fields = 32;

std::string text_of(const Input& input) {
  return detail::hex_of(input.bytes) +
         (input.status == InputStatus::disconnected ? " (disconnected)" : "");
}

std::vector<Difference> compare_inputs(const ReplayFrame& first, const ReplayFrame& second) {
  std::vector<Difference> differences;
  for (std::size_t slot = 0; slot < first.inputs().size(); ++slot) {
    const Input& left = first.inputs()[slot];
    const Input& right = second.inputs()[slot];
    if (left.status != right.status || !std::ranges::equal(left.bytes, right.bytes)) {
      differences.push_back({"slot " + std::to_string(slot), text_of(left), text_of(right)});
    }
  }
  return differences;
}

// The recorded settings that a handshake requires to be equal, and that leave frames comparable.
std::vector<Difference> compare_settings(const Config& first, const Config& second) {
  std::vector<Difference> differences;
  for (const auto& [name, setting] : {std::pair("fps", &Config::fps),
                                      {"max_prediction", &Config::max_prediction},
                                      {"checksum_interval", &Config::checksum_interval}}) {
    if (first.*setting != second.*setting) {
      differences.push_back(
          {name, std::to_string(first.*setting), std::to_string(second.*setting)});
    }
  }
  if (first.fps == second.fps && exact_fps_of(first) != exact_fps_of(second)) {
    differences.push_back({"exact_fps", fps_text(first), fps_text(second)});
  }
  return differences;
}

// A frame's checksum is of the state before its inputs, so it is compared first.
void find_first_difference(const Replay& first, const Replay& second, Divergence& result) {
  for (Frame frame = result.first_shared; frame <= result.last_shared; ++frame) {
    const ReplayFrame left = *first.frame(frame);
    const ReplayFrame right = *second.frame(frame);
    if (left.checksum && right.checksum) {
      if (*left.checksum != *right.checksum) {
        result.kind = Divergence::Kind::states;
        result.frame = frame;
        return;
      }
      result.last_agreed = frame;
      ++result.checksums_agreed;
    }
    result.inputs = compare_inputs(left, right);
    if (!result.inputs.empty()) {
      result.kind = Divergence::Kind::inputs;
      result.frame = frame;
      return;
    }
  }
}

void compare_kept_states(const Incident& first, const Incident& second, Divergence& result) {
  for (const IncidentState& left : first.states) {
    const auto right =
        std::ranges::lower_bound(second.states, left.frame, {}, &IncidentState::frame);
    if (right != second.states.end() && right->frame == left.frame &&
        right->checksum != left.checksum) {
      result.state_frame = left.frame;
      result.fields = compare_states(left.state, left.description, right->state, right->description,
                                     max_fields + 1);
      result.more_fields = result.fields.size() > max_fields;
      result.fields.resize(std::min(result.fields.size(), max_fields));
      return;
    }
  }
}

}  // namespace

Result<Divergence> find_divergence(const Replay& first, const Replay& second) {
  const ReplayInfo& left = first.info();
  const ReplayInfo& right = second.info();
  // Not Replay::check_game: the machines of one match may differ in max_state_size.
  if (left.config.content_id != right.config.content_id ||
      left.config.input_size != right.config.input_size) {
    return Error(ErrorCode::wrong_game, "the files are from different games: ",
                 left.config.content_id == right.config.content_id ? "their input sizes differ"
                                                                   : "their content ids differ");
  }
  if (left.player_count != right.player_count) {
    return Error(ErrorCode::invalid_argument, "the files are from different matches: one has ",
                 left.player_count, " players and the other ", right.player_count);
  }
  Divergence result;
  result.settings = compare_settings(left.config, right.config);
  result.metadata_differs = !std::ranges::equal(left.metadata, right.metadata);
  result.first_shared = std::max(left.first_frame, right.first_frame);
  result.last_shared =
      std::min(left.first_frame + left.frame_count, right.first_frame + right.frame_count) - 1;
  find_first_difference(first, second, result);
  result.both_incidents = first.incident() != nullptr && second.incident() != nullptr;
  if (result.both_incidents) {
    compare_kept_states(*first.incident(), *second.incident(), result);
  }
  // An incident that was cut short loses its frames first, and its states still name the field.
  if (result.kind == Divergence::Kind::none && result.state_frame != no_frame) {
    result.kind = Divergence::Kind::states;
    result.frame = result.state_frame;
  }
  // The first state has no checksum among the frames.
  if (result.state_frame == 0) {
    result.kind = Divergence::Kind::states;
    result.frame = 0;
    result.last_agreed = no_frame;
    result.inputs.clear();
  }
  if (result.first_shared > result.last_shared) {
    if (result.kind == Divergence::Kind::none) {
      return Error(ErrorCode::invalid_argument, "the files have no frame in common");
    }
    result.first_shared = result.last_shared = no_frame;
  }
  return result;
}

}  // namespace rollback::tool
