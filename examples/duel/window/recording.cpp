#include "window/recording.hpp"

#include <array>
#include <ctime>
#include <memory>
#include <utility>

#include "window/app.hpp"

namespace duel {

std::filesystem::path path_of(std::string_view utf8) {
  return std::u8string(utf8.begin(), utf8.end());
}

std::string utf8_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

std::filesystem::path data_folder() {
  const std::unique_ptr<char, decltype(&SDL_free)> data(SDL_GetPrefPath("rollback", "duel"),
                                                        SDL_free);
  return path_of(data ? data.get() : "");
}

std::filesystem::path replay_folder(const Options& options) {
  return options.replay_folder.empty() ? data_folder() / "replays" : path_of(options.replay_folder);
}

rollback::Result<void> Recording::start(const std::filesystem::path& folder, const Terms& terms) {
  // The metadata is all that the viewer needs to set the match up again.
  if (auto started = session_.start_recording(
          {.metadata = terms.bytes(), .keyframe_interval = 10 * frames_per_second});
      !started) {
    return started;
  }
  std::error_code reported_below;
  std::filesystem::create_directories(folder, reported_below);
  std::array<char, 32> date{};
  const std::time_t now = std::time(nullptr);
  std::strftime(date.data(), date.size(), "%Y-%m-%d_%H-%M-%S_", std::localtime(&now));
  // Two windows on one machine start their match in the same second.
  for (int number = 1;; ++number) {
    path_ = folder / (date.data() + std::to_string(number) + ".rbk");
    auto writer = rollback::ReplayWriter::create(path_);
    if (writer) {
      writer_ = std::move(*writer);
      return {};
    }
    if (writer.error().code() != rollback::ErrorCode::file_exists) {
      session_.stop_recording();
      return writer.error();
    }
  }
}

void Recording::write() {
  if (writer_) {
    // A full disk is no reason to stop a match. close() tries again, and reports it.
    static_cast<void>(writer_->write(session_));
  }
}

rollback::Result<void> Recording::close(const rollback::Game& game, bool desynced) {
  if (!writer_) {
    return {};
  }
  const rollback::Result<void> closed = std::exchange(writer_, std::nullopt)->close(session_);
  if (!closed) {
    return closed;
  }
  print("replay: " + utf8_of(path_));
  return desynced ? write_incident(path_.replace_extension(".incident.rbk"), session_, game)
                  : closed;
}

}  // namespace duel
