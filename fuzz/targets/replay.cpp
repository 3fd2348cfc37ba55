// Any bytes as a replay or incident file: as they are, and with their checks repaired. What opens
// is read, played and sought in.

#include <algorithm>
#include <cstring>
#include <limits>
#include <map>

#include <rollback/replay.hpp>
#include <rollback/replay_session.hpp>

#include "codec/replay/chunks.hpp"
#include "fuzz/support/audited_game.hpp"
#include "fuzz/support/choices.hpp"
#include "fuzz/support/properties.hpp"
#include "fuzz/targets.hpp"

namespace rollback::fuzz {
namespace {

// A few bytes can stand for millions of frames.
constexpr Frame most_frames_played = 160;

// Gives each chunk a length that fits the file, and the checks that go with it.
ByteVector with_sound_checks(Bytes input) {
  ByteVector file(input.begin(), input.end());
  codec::ChunkChain chain;
  for (std::size_t at = codec::replay_preamble_size; at + codec::chunk_overhead <= file.size();) {
    const std::size_t length = std::min<std::size_t>(codec::load_le<std::uint32_t>(&file[at + 4]),
                                                     file.size() - at - codec::chunk_overhead);
    chain.seal(codec::ChunkType{codec::load_le<std::uint32_t>(&file[at])},
               std::span(file).subspan(at, codec::chunk_overhead + length));
    at += codec::chunk_overhead + length;
  }
  return file;
}

class Viewer final : public Game, public FrameObserver {
public:
  explicit Viewer(const Replay& replay)
      : replay_(replay),
        observed_end_(replay.info().first_frame),
        has_usable_keyframe_(
            std::ranges::any_of(replay.keyframes(), [&](const ReplayState& keyframe) {
              return replay.frame(keyframe.frame)->checksum == checksum_of(keyframe.state);
            })) {}

  std::size_t save(std::span<std::byte> buffer) override {
    std::memcpy(buffer.data(), &hash_, sizeof(hash_));
    return sizeof(hash_);
  }

  [[nodiscard]] bool is_valid(Bytes state) const override { return state.size() >= sizeof(hash_); }

  void load(Bytes state) override {
    require(is_valid(state), "a state that the game would refuse is never loaded");
    std::memcpy(&hash_, state.data(), sizeof(hash_));
  }

  void advance(const Step& step) override {
    const test::UncountedAllocations bookkeeping;
    const std::optional<ReplayFrame> recorded = replay_.frame(step.frame);
    require(recorded && digest_of(recorded->inputs()) == digest_of(step.inputs),
            "playback runs the recorded inputs");
    // A keyframe with the right checksum may still not follow from the frames before it.
    require(hashes_.try_emplace(step.frame, hash_).first->second == hash_ || has_usable_keyframe_,
            "a frame has one state, however it is reached");
    hash_ = mix(hash_, digest_of(step.inputs));
    ++steps;
  }

  void on_confirmed(const ConfirmedFrame& confirmed) noexcept override {
    require(confirmed.frame == observed_end_++, "the observer gets each frame once, in order");
  }

  int steps = 0;

private:
  const Replay& replay_;
  Frame observed_end_;
  bool has_usable_keyframe_;
  std::uint64_t hash_ = 0;
  std::map<Frame, std::uint64_t> hashes_;
};

void check_contents(const Replay& replay, std::size_t file_size) {
  const ReplayInfo& info = replay.info();
  require(info.file_size == file_size && info.readable_size <= file_size &&
              replay.checksums().size() * sizeof(Checksum) <= file_size,
          "nothing outgrows the file");
  require(info.player_count >= 1 && info.player_count <= limits::max_players &&
              info.first_frame >= 0 && info.frame_count >= 0 &&
              info.frame_count <= std::numeric_limits<Frame>::max() - info.first_frame,
          "a replay's terms are within the limits");
  require(replay.problem().empty() == (info.condition == ReplayCondition::complete),
          "what is missing is explained");

  const Frame end = info.first_frame + info.frame_count;
  require(!replay.frame(info.first_frame - 1) && !replay.frame(end), "a replay has two ends");
  for (const Frame frame : {info.first_frame, info.first_frame + (info.frame_count / 2), end - 1}) {
    const std::optional<ReplayFrame> row = without_allocating([&] { return replay.frame(frame); });
    require(row.has_value() == (info.frame_count > 0), "every frame between them can be read");
    for (const Input& input : row ? row->inputs() : std::span<const Input>()) {
      require(
          input.bytes.size() == info.config.input_size && input.status != InputStatus::predicted,
          "a recorded input is whole and final");
    }
  }
  for (const FrameChecksum& listed : replay.checksums()) {
    const std::optional<ReplayFrame> row = replay.frame(listed.frame);
    require(row && row->checksum == listed.checksum, "each listed checksum is that of its frame");
  }
  for (const std::span<const ReplayState> states : {replay.repairs(), replay.keyframes()}) {
    require(std::ranges::is_sorted(states, {}, &ReplayState::frame) &&
                (states.empty() ||
                 (states.front().frame >= info.first_frame && states.back().frame <= end)),
            "repairs and keyframes are in order, and within the replay");
  }
}

// Descriptions come from the file too, and steer what a desync report reads.
void compare_incident_states(const Incident& incident) {
  constexpr std::size_t max_count = 8;
  for (const IncidentState& state : incident.states) {
    const IncidentState& first = incident.states.front();
    const std::vector<Difference> differences =
        compare_states(first.state, first.description, state.state, state.description, max_count);
    require(differences.size() <= max_count && (&state != &first || differences.empty()),
            "a comparison keeps to its cap, and a state equals itself");
  }
}

bool play(const Replay& replay, Choices controls) {
  const ReplayInfo& info = replay.info();
  Config config = info.config;
  // Without a content id, a file plays only with the size that it names.
  config.max_state_size =
      config.content_id.empty() ? std::clamp<std::size_t>(config.max_state_size, 8, 64) : 64;
  const int slice = info.config.max_prediction % 2 == 0 ? 0 : 64;
  Result<ReplaySession> session = ReplaySession::create(
      config, info.player_count, replay, {.keyframe_memory = 1024, .seek_slice = slice});
  if (!session) {
    return false;
  }
  Viewer viewer(replay);
  must(session->add_observer(viewer));
  const Frame reach = std::min(info.frame_count, most_frames_played);
  while (!controls.empty()) {
    const std::size_t control = controls.below(256);
    const auto amount = static_cast<int>(control / 4);
    std::optional<Frame> target;
    if (control % 4 == 0) {
      target = info.first_frame + (reach * amount / 63);
      must(session->seek(*target));
    } else if (control % 4 == 1) {
      session->step(amount - 32);
    } else {
      session->set_paused(false);
      must(session->set_speed((amount + 1) / (control % 4 == 2 ? 1.0 : 16.0)));
    }
    const Frame confirmed = session->confirmed_frame();
    do {
      viewer.steps = 0;
      const Result<TickStatus> status = without_allocating([&] { return session->tick(viewer); });
      require(!status == (info.start_state && !viewer.is_valid(*info.start_state)),
              "a tick fails exactly if the first state is refused");
      if (!status) {
        return false;
      }
      require(slice == 0 ? !session->progress() : viewer.steps <= slice,
              "a seek takes one tick, or keeps to its slice");
    } while (session->progress());
    require(session->confirmed_frame() >= confirmed, "the confirmed frame only rises");
    require(!target || session->current_frame() == *target, "a seek arrives");
  }
  return session->confirmed_frame() >= info.first_frame;
}

bool read_and_play(Bytes file, Choices controls) {
  const Result<Replay> replay = Replay::parse(file);
  if (!replay) {
    const ErrorCode code = replay.error().code();
    require(code == ErrorCode::not_a_replay || code == ErrorCode::damaged_replay ||
                code == ErrorCode::newer_replay,
            "a bad file is refused as one");
    return false;
  }
  check_contents(*replay, file.size());
  if (replay->incident() != nullptr) {
    compare_incident_states(*replay->incident());
  }
  return play(*replay, controls);
}

}  // namespace

bool fuzz_replay(Bytes input) {
  // The last chunk's check is free to be the controls, since the repair overwrites it.
  const Choices controls(input.last(std::min<std::size_t>(input.size(), 8)));
  read_and_play(input, Choices());
  return read_and_play(with_sound_checks(input), controls);
}

}  // namespace rollback::fuzz
