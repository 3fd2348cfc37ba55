// Checks a file's chunks and their order, and indexes them.

#include "src/replay/replay_contents.hpp"

#include <algorithm>

#include "codec/replay/records.hpp"
#include "src/basics/assert.hpp"
#include "src/basics/field_bounds.hpp"
#include "src/basics/frame_time.hpp"
#include "src/session/config_check.hpp"

namespace rollback::detail {
namespace {

using codec::Chunk;
using codec::ChunkType;

Error cut_in_header(std::string_view name, std::uintmax_t size) noexcept {
  return Error(ErrorCode::damaged_replay, name, " is truncated: it ends at byte ", size,
               ", within its header");
}

Error damaged_header(std::string_view name) noexcept {
  return Error(ErrorCode::damaged_replay, name, " is damaged in its header");
}

std::uint32_t version_of(Bytes file) noexcept {
  return codec::load_le<std::uint32_t>(file.data() + codec::replay_magic.size());
}

// The first chunk's check is seeded with the version, so `header` is whole only if it is of ours.
Error other_version(std::string_view name, std::uint32_t version, const Chunk& header) noexcept {
  if (header.status == Chunk::Status::whole) {
    return Error(ErrorCode::damaged_replay, name,
                 " is damaged in its header: it claims format version ", version,
                 ", but was written as version ", codec::replay_version);
  }
  return version < codec::replay_version
             ? damaged_header(name)
             : Error(ErrorCode::newer_replay, name,
                     " is from a newer release: its format is version ", version,
                     ", and this one reads up to ", codec::replay_version);
}

bool take_header(const Chunk& chunk, ReplayInfo& info) {
  const std::optional<codec::ReplayHeader> header = codec::read_header(chunk.payload);
  if (chunk.type != ChunkType::header || !header) {
    return false;
  }
  info.format_version = codec::replay_version;
  info.config = {.input_size = header->input_size,
                 .max_state_size = header->max_state_size,
                 .fps = header->fps,
                 .max_prediction = header->max_prediction,
                 .input_delay = header->input_delay,
                 .checksum_interval = header->checksum_interval,
                 .content_id = std::string(header->content_id)};
  // The first release plays a file whatever follows the metadata, so nothing there is damage.
  if (const double exact_fps = static_cast<double>(header->exact_rate) / rate_unit;
      rounds_to(exact_fps, header->fps)) {
    info.config.exact_fps = exact_fps;
  }
  info.player_count = static_cast<int>(header->players);
  for (int slot = 0; slot < info.player_count; ++slot) {
    if (((header->local_slots >> slot) & 1U) != 0) {
      info.local_players.push_back(slot);
    }
  }
  info.metadata = header->metadata;
  return static_cast<bool>(check_config(info.config));
}

// Takes the chunks after the header. One that is refused leaves no trace.
class Indexer {
public:
  enum class Verdict { taken, malformed, unknown };

  explicit Indexer(ReplayContents& contents) noexcept : contents_(contents), info_(contents.info) {}

  Verdict take(const Chunk& chunk) {
    switch (chunk.type) {
      case ChunkType::header:
        return Verdict::malformed;
      case ChunkType::start:
        return verdict(take_start(codec::read_start(chunk.payload)));
      case ChunkType::initial:
        return verdict(take_initial(chunk.payload));
      case ChunkType::repair:
        return verdict(take_repair(chunk.payload));
      case ChunkType::keyframe:
        take_keyframe(chunk.payload);
        return Verdict::taken;
      case ChunkType::frames:
        return verdict(take_frames(chunk.payload));
      case ChunkType::incident:
        return verdict(take_incident(chunk.payload));
      case ChunkType::state:
        return verdict(take_state(chunk.payload));
      case ChunkType::note:
        return verdict(take_note(chunk.payload));
      case ChunkType::end:
        return verdict(take_end(chunk.payload));
    }
    return codec::is_optional(chunk.type) ? Verdict::taken : Verdict::unknown;
  }

  [[nodiscard]] bool ended() const noexcept { return info_.condition != ReplayCondition::unclosed; }

private:
  static Verdict verdict(bool sound) noexcept {
    return sound ? Verdict::taken : Verdict::malformed;
  }

  bool take_start(const std::optional<codec::ReplayStart>& start) noexcept {
    if (!start || started_ || ended() ||
        start->state.value_or(Bytes()).size() > info_.config.max_state_size) {
      return false;
    }
    started_ = true;
    info_.first_frame = start->frame;
    info_.start_state = start->state;
    contents_.keyframes.shorten_to(0);
    return true;
  }

  bool take_initial(Bytes payload) noexcept {
    const std::optional<ReplayState> initial = codec::read_replay_state(payload);
    return initial && initial->frame == 0 && take_start(codec::ReplayStart{0, initial->state});
  }

  bool take_repair(Bytes payload) noexcept {
    const std::optional<ReplayState> repair = codec::read_replay_state(payload);
    if (!repair || ended() || repair->frame != contents_.end_frame() ||
        repair->state.size() > info_.config.max_state_size) {
      return false;
    }
    started_ = true;
    contents_.repairs.push_back(*repair);
    return true;
  }

  // A replay plays without its keyframes, so a bad one costs it no frame.
  void take_keyframe(Bytes payload) noexcept {
    const std::optional<ReplayState> keyframe = codec::read_replay_state(payload);
    const std::span earlier = contents_.keyframes.items();
    if (keyframe &&
        keyframe->frame > (earlier.empty() ? info_.first_frame : earlier.back().frame)) {
      contents_.keyframes.push_back(*keyframe);
    }
  }

  bool take_frames(Bytes payload) {
    const std::size_t checksums_before = contents_.checksums.items().size();
    codec::FramesDecoder run(contents_.shape(), payload);
    while (run.next()) {
      if (run.row().checksum) {
        contents_.checksums.push_back({run.run_begin(), *run.row().checksum});
      }
    }
    if (!run.valid() || run.first_frame() != contents_.end_frame() || ended()) {
      contents_.checksums.shorten_to(checksums_before);
      return false;
    }
    started_ = true;
    contents_.chunks.push_back({run.first_frame(), payload});
    info_.frame_count = run.run_end() - info_.first_frame;
    return true;
  }

  bool take_incident(Bytes payload) noexcept {
    if (contents_.incident) {
      return false;
    }
    contents_.incident = codec::read_incident(payload, contents_.shape().players);
    return contents_.incident.has_value();
  }

  bool take_state(Bytes payload) {
    std::optional<IncidentState> state = codec::read_state(payload);
    if (!state || !contents_.incident || state->state.size() > info_.config.max_state_size) {
      return false;
    }
    std::vector<IncidentState>& states = contents_.incident->states;
    const auto in_state = [&](const Field& field) { return fits(field, state->state); };
    if ((!states.empty() && state->frame <= states.back().frame) ||
        !std::ranges::all_of(state->description.fields, in_state)) {
      return false;
    }
    states.push_back(std::move(*state));
    return true;
  }

  bool take_note(Bytes payload) {
    const std::optional<ReplayNote> note = codec::read_note(payload);
    if (note) {
      contents_.notes.push_back(*note);
    }
    return note.has_value();
  }

  bool take_end(Bytes payload) noexcept {
    const std::optional<codec::ReplayEnd> end = codec::read_end(payload);
    if (!end || ended()) {
      return false;
    }
    info_.condition = end->overflowed ? ReplayCondition::overflowed : ReplayCondition::complete;
    info_.end_reason = end->reason;
    return true;
  }

  ReplayContents& contents_;
  ReplayInfo& info_;
  bool started_ = false;
};

}  // namespace

Result<void> check_opening(Bytes opening, std::uintmax_t file_size,
                           std::string_view name) noexcept {
  if (opening.empty()) {
    return Error(ErrorCode::not_a_replay, name, " is empty");
  }
  if (!codec::replay_magic.starts_with(
          codec::bytes_text(opening).substr(0, codec::replay_magic.size()))) {
    return Error(ErrorCode::not_a_replay, name,
                 " is not a replay: it does not begin with a replay's signature");
  }
  if (opening.size() < codec::replay_preamble_size) {
    return cut_in_header(name, opening.size());
  }
  if (file_size > limits::max_replay_size) {
    return Error(ErrorCode::file_too_large, name, " is too large: it has ", file_size,
                 " bytes, and the limit is ", limits::max_replay_size);
  }
  return {};
}

Result<void> index_replay(Bytes file, std::string_view name, ReplayContents& contents) {
  ROLLBACK_ASSERT(file.size() >= codec::replay_preamble_size);
  ReplayInfo& info = contents.info;
  codec::ChunkChain chain;
  const Chunk header = chain.read(file.subspan(codec::replay_preamble_size));
  if (version_of(file) != codec::replay_version) {
    return other_version(name, version_of(file), header);
  }
  if (header.status == Chunk::Status::truncated) {
    return cut_in_header(name, file.size());
  }
  if (header.status == Chunk::Status::damaged || !take_header(header, info)) {
    return damaged_header(name);
  }
  info.file_size = file.size();
  info.readable_size = codec::replay_preamble_size + codec::chunk_overhead + header.payload.size();
  info.condition = ReplayCondition::unclosed;

  Indexer indexer(contents);
  while (info.readable_size < file.size()) {
    const Chunk chunk = chain.read(file.subspan(info.readable_size));
    const Indexer::Verdict verdict =
        chunk.status == Chunk::Status::whole ? indexer.take(chunk) : Indexer::Verdict::malformed;
    if (verdict == Indexer::Verdict::unknown) {
      return Error(ErrorCode::newer_replay, name, " is from a newer release: the chunk at byte ",
                   info.readable_size, " is of a kind that this one cannot read or skip");
    }
    if (verdict == Indexer::Verdict::malformed) {
      // No frame can follow the end, so nothing after it changes what it said.
      if (!indexer.ended()) {
        info.condition = chunk.status == Chunk::Status::truncated ? ReplayCondition::truncated
                                                                  : ReplayCondition::damaged;
      }
      break;
    }
    info.readable_size += codec::chunk_overhead + chunk.payload.size();
  }
  // A keyframe comes before the frame with its checksum, which a file may have lost.
  const std::span keyframes = contents.keyframes.items();
  contents.keyframes.shorten_to(static_cast<std::size_t>(
      std::ranges::lower_bound(keyframes, contents.end_frame(), {}, &ReplayState::frame) -
      keyframes.begin()));
  return {};
}

}  // namespace rollback::detail
