#pragma once

#include <filesystem>
#include <optional>
#include <utility>

#include <rollback/replay_writer.hpp>

namespace common {

/// The replay and the incident file of a match. One with an empty path is left out.
class MatchFiles {
public:
  MatchFiles(rollback::Session& session, std::filesystem::path replay,
             std::filesystem::path incident)
      : session_(session), replay_(std::move(replay)), incident_(std::move(incident)) {}

  /// Call it before the first tick.
  rollback::Result<void> open(rollback::RecordingConfig config) {
    if (replay_.empty()) {
      config.buffer_size = 0;
      return incident_.empty() ? rollback::Result<void>() : session_.start_recording(config);
    }
    auto writer = rollback::ReplayWriter::create(replay_);
    if (!writer) {
      return writer.error();
    }
    writer_ = std::move(*writer);
    return session_.start_recording(config);
  }

  /// Call it between ticks.
  rollback::Result<void> write() {
    return writer_ ? writer_->write(session_) : rollback::Result<void>();
  }

  rollback::Result<void> close(const rollback::Game& game, bool desynced) {
    const auto closed = writer_ ? writer_->close(session_) : rollback::Result<void>();
    if (desynced && !incident_.empty()) {
      if (auto written = write_incident(incident_, session_, game); !written) {
        return written;
      }
    }
    return closed;
  }

private:
  rollback::Session& session_;
  std::filesystem::path replay_;
  std::filesystem::path incident_;
  std::optional<rollback::ReplayWriter> writer_;
};

}  // namespace common
