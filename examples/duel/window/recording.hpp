#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <rollback/replay_writer.hpp>

#include "online/terms.hpp"
#include "window/options.hpp"

namespace duel {

/// The game's folder in the user's data.
std::filesystem::path data_folder();

/// Where matches are recorded.
std::filesystem::path replay_folder(const Options& options);

/// SDL's text is UTF-8 on every system; a path's is not.
std::filesystem::path path_of(std::string_view utf8);
std::string utf8_of(const std::filesystem::path& path);

/// Records any kind of session in a new file, named after the time. Until start(), it does nothing.
class Recording {
public:
  explicit Recording(rollback::Session& session) : session_(session) {}

  /// Call it before the first tick.
  rollback::Result<void> start(const std::filesystem::path& folder, const Terms& terms);

  /// Call it between ticks, since it waits for the disk.
  void write();

  /// After a desync it also writes an incident file, for `rollback replay diff`.
  rollback::Result<void> close(const rollback::Game& game, bool desynced);

private:
  rollback::Session& session_;
  std::filesystem::path path_;
  std::optional<rollback::ReplayWriter> writer_;
};

}  // namespace duel
