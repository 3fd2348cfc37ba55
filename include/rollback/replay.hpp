#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <rollback/config.hpp>
#include <rollback/event.hpp>
#include <rollback/game.hpp>
#include <rollback/result.hpp>
#include <rollback/state_description.hpp>
#include <rollback/stats.hpp>
#include <rollback/types.hpp>

namespace rollback {

namespace detail {
struct ReplayContents;
}

namespace limits {
inline constexpr std::size_t max_replay_size = 1ULL << 30U;  ///< Bytes in a replay or incident.
}  // namespace limits

/// Whether a replay is whole. In every case, the frames that it has can be read and played.
enum class ReplayCondition {
  complete,    ///< The recording was closed and is whole. Bytes after its end are ignored.
  unclosed,    ///< It stops between chunks: the game crashed, or is still recording.
  truncated,   ///< It stops within the chunk at ReplayInfo::readable_size.
  damaged,     ///< The bytes from ReplayInfo::readable_size on fail their check.
  overflowed,  ///< The recording was cut short because its buffer or the file was full.
};

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(ReplayCondition value) noexcept;

/// What a replay says about itself. Its text and metadata are whatever bytes the file held.
struct ReplayInfo {
  int format_version = 0;  ///< Of the file.

  /// The recorded input_size, max_state_size, fps, exact_fps, max_prediction, input_delay,
  /// checksum_interval and content_id. The other settings are defaults.
  Config config{};

  int player_count = 0;                ///< Slots in the match.
  std::vector<int> local_players{};    ///< The slots of the machine that recorded it, ascending.
  Bytes metadata{};                    ///< RecordingConfig::metadata.
  Frame first_frame = 0;               ///< Above 0 if it begins in mid-match.
  Frame frame_count = 0;               ///< Readable frames, from `first_frame` on.
  std::optional<Bytes> start_state{};  ///< The state before `first_frame`, if the file holds it.

  ReplayCondition condition = ReplayCondition::complete;  ///< Whether it is whole.
  std::optional<EndReason> end_reason{};  ///< Why the session ended, if that was recorded.
  std::size_t file_size = 0;              ///< In bytes.
  std::size_t readable_size = 0;          ///< The offset at which the last good chunk ends.
};

/// One recorded frame.
struct ReplayFrame {
  std::array<Input, limits::max_players> storage{};  ///< Read these through inputs().
  std::size_t player_count = 0;                      ///< The slots in use.
  std::optional<Checksum> checksum{};                ///< Of the state before this frame.

  /// By slot. None is InputStatus::predicted. The list lives only as long as this ReplayFrame, so
  /// keep that in a variable before looping over it.
  [[nodiscard]] std::span<const Input> inputs() const noexcept {
    return std::span(storage).first(player_count);
  }
};

/// The checksum of the state before a frame.
struct FrameChecksum {
  Frame frame = 0;      ///< The frame's number.
  Checksum checksum{};  ///< As the recording machine computed it.
};

/// What Session::add_note was given.
struct ReplayNote {
  std::uint32_t kind = 0;  ///< What it is, in the game's own numbering.
  Bytes bytes{};           ///< Whatever the file held.
};

/// A repair or a keyframe.
struct ReplayState {
  Frame frame = 0;  ///< This is the state before that frame.
  Bytes state{};    ///< Whatever the file held, with any alignment. The game has not checked it.
};

/// A state that the recording machine had.
struct IncidentState {
  Frame frame = 0;                 ///< This is the state before that frame.
  Checksum checksum{};             ///< As Game::checksum gave it.
  Bytes state{};                   ///< As Game::save wrote it.
  StateDescription description{};  ///< As Game::describe gave it.
};

/// What one machine knew about a desync.
struct Incident {
  Frame frame = no_frame;               ///< The first frame whose checksums differed.
  int player = -1;                      ///< The lowest slot of the machine that disagreed, or -1.
  Checksum local_checksum{};            ///< The recording machine's.
  Checksum remote_checksum{};           ///< The other one.
  std::vector<IncidentState> states{};  ///< At `frame` and the checksum frames near it, ascending.
  SessionStats session_stats{};         ///< When the file was written.
  std::optional<PeerStats> peer_stats{};  ///< Of the link to `player`, at the same time.
};

/// A replay or incident file, in memory. Copies are cheap and share the contents, which never
/// change. Every view that it gives lives as long as any copy, except ReplayFrame::inputs().
class Replay {
public:
  /// Reads a file, up to its last whole chunk. It fails only if not even the header can be used.
  static Result<Replay> open(const std::filesystem::path& path);

  /// The same, for bytes in memory, which it copies.
  static Result<Replay> parse(Bytes bytes);

  /// The terms of the match, and the extent and condition of the recording.
  [[nodiscard]] const ReplayInfo& info() const noexcept;

  /// A sentence that says what is missing and why. Empty if the replay is complete.
  [[nodiscard]] std::string problem() const;

  /// A frame's inputs, or nothing if the replay does not have that frame. It does not allocate.
  [[nodiscard]] std::optional<ReplayFrame> frame(Frame number) const noexcept;

  /// Every recorded checksum, in order of frame.
  [[nodiscard]] std::span<const FrameChecksum> checksums() const noexcept;

  /// Every note, in the order in which they were added.
  [[nodiscard]] std::span<const ReplayNote> notes() const noexcept;

  /// Each state that the match went on from after a desync, in order of frame.
  [[nodiscard]] std::span<const ReplayState> repairs() const noexcept;

  /// The states that seeks can start from, in order of frame; see
  /// RecordingConfig::keyframe_interval.
  [[nodiscard]] std::span<const ReplayState> keyframes() const noexcept;

  /// The desync that an incident file records, or null for a plain replay.
  [[nodiscard]] const Incident* incident() const noexcept;

  /// Fails with ErrorCode::wrong_game unless it has `player_count` players, and the content id and
  /// input size of `config`. If neither has a content id, max_state_size must be equal too.
  Result<void> check_game(const Config& config, int player_count) const;

private:
  explicit Replay(std::shared_ptr<const detail::ReplayContents> contents) noexcept
      : contents_(std::move(contents)) {}

  std::shared_ptr<const detail::ReplayContents> contents_;
};

}  // namespace rollback
