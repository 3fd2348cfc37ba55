#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <rollback/config.hpp>
#include <rollback/replay.hpp>
#include <rollback/synctest_session.hpp>

namespace rollback {

/// What run_synctest plays.
struct SyncTestPlan {
  int player_count = 2;    ///< 1 to 16.
  Frame frames = 1200;     ///< At each check distance, up to 10 million.
  std::uint64_t seed = 1;  ///< Of the inputs, which mash, hold and rest as players do.

  /// Play this replay's inputs instead of `frames` seeded ones. It must have `player_count`
  /// players. If it begins with a state, that replaces `start_state` and `first_frame`.
  const Replay* replay = nullptr;

  /// Turns one player's random bytes into an input that the game accepts. Unset, any will do.
  std::function<void(std::span<std::byte>)> constrain_input{};

  /// Where to save a failure as a replay, replacing any file there. Empty, it is not saved.
  std::filesystem::path failure_path = "synctest-failure.rbk";

  /// See SyncTestConfig::find_pointers. It also covers fields that are described as pointers.
  bool find_pointers = true;

  /// See SyncTestConfig::twin. Turn it off if two instances cannot live at once, as when the state
  /// is in globals; the constructor must then reset them.
  bool use_twin = true;

  /// See SyncTestConfig::use_checksum.
  bool use_checksum = false;

  /// See SyncTestConfig::ignored. An entry with only a name stands for the field of that name in
  /// Game::describe, with its members and elements.
  std::vector<Field> ignored{};

  /// See SyncTestConfig::warm_up_frames. They come before `frames`, or are a replay's first.
  Frame warm_up_frames = 0;

  Bytes start_state{};    ///< See SyncTestConfig::start_state.
  Frame first_frame = 0;  ///< See SyncTestConfig::first_frame.
};

/// The outcome of run_synctest.
struct [[nodiscard]] SyncTestReport {
  std::optional<SyncFailure> failure{};  ///< How the game failed, with the shortest inputs found.
  int check_distance = 0;                ///< The smallest at which it failed.
  Frame frame_count = 0;                 ///< How many frames those inputs have.
  std::vector<std::byte> inputs{};       ///< By frame, then by player.
  std::filesystem::path replay_path{};   ///< Where they were saved, if they were.
  std::optional<Error> error{};          ///< Why the test could not run, or save its failure.
  bool has_disconnected = false;         ///< Some of those inputs are InputStatus::disconnected.

  /// True if the test ran and found nothing.
  explicit operator bool() const noexcept { return !failure && !error; }

  /// The outcome in a few lines.
  [[nodiscard]] std::string to_string() const;
};

/// The same as SyncTestReport::to_string.
[[nodiscard]] inline std::string to_string(const SyncTestReport& value) {
  return value.to_string();
}

/// Writes SyncTestReport::to_string, so that test frameworks show it.
std::ostream& operator<<(std::ostream& stream, const SyncTestReport& report);

namespace detail {
/// @cond
struct GameType {
  std::size_t size;
  std::size_t alignment;
  std::function<Game*(void* memory)> construct;
};

SyncTestReport run_synctest(const GameType& type, const Config& config, const SyncTestPlan& plan);
/// @endcond
}  // namespace detail

/// Tests a game for determinism in one line: `CHECK(rollback::run_synctest<MyGame>(config));`
///
/// It runs a SyncTestSession at each check distance from 1 to Config::max_prediction, on fresh
/// pairs of `GameClass(arguments...)`. It shrinks a failure to a few inputs and saves them.
/// If `config` lets a match go on without a player, one more run has players who disconnect.
template <class GameClass, class... Arguments>
SyncTestReport run_synctest(const Config& config, const SyncTestPlan& plan = {},
                            const Arguments&... arguments) {
  const auto construct = [&](void* memory) -> Game* {
    if constexpr (sizeof...(Arguments) == 0) {
      return ::new (memory) GameClass;  // With parentheses, forgotten members would be zeroed.
    } else {
      return ::new (memory) GameClass(arguments...);
    }
  };
  return detail::run_synctest({sizeof(GameClass), alignof(GameClass), construct}, config, plan);
}

}  // namespace rollback
