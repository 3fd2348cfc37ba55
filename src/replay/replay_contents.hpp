#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include <rollback/replay.hpp>

#include "codec/replay/frames.hpp"
#include "src/basics/arena.hpp"
#include "src/basics/growing_list.hpp"

namespace rollback::detail {

// A file's bytes, and an index into them. Inputs are never expanded.
struct ReplayContents {
  struct FramesChunk {
    Frame first_frame;
    Bytes payload;
  };

  [[nodiscard]] codec::RowShape shape() const noexcept {
    return {static_cast<std::size_t>(info.player_count), info.config.input_size};
  }
  [[nodiscard]] Frame end_frame() const noexcept { return info.first_frame + info.frame_count; }
  [[nodiscard]] bool lacks_memory() const noexcept {
    return arena.failed() || chunks.failed() || checksums.failed() || notes.failed() ||
           repairs.failed() || keyframes.failed();
  }

  Arena arena;  // Holds the file.
  ReplayInfo info;
  GrowingList<FramesChunk> chunks;
  GrowingList<FrameChecksum> checksums;
  GrowingList<ReplayNote> notes;
  GrowingList<ReplayState> repairs;
  GrowingList<ReplayState> keyframes;
  std::optional<Incident> incident;
};

// In both, `name` is the subject of error messages.

// Refuses a file for its size, or for its `opening`: its preamble, or as much of that as it has.
Result<void> check_opening(Bytes opening, std::uintmax_t file_size, std::string_view name) noexcept;

// Fills `contents` from a file that passed check_opening().
Result<void> index_replay(Bytes file, std::string_view name, ReplayContents& contents);

}  // namespace rollback::detail
