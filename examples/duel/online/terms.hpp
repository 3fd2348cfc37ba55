#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include <rollback/config.hpp>

#include "rules/buggy_game.hpp"
#include "rules/characters.hpp"

namespace duel {

/// Two players, and up to six who watch.
inline constexpr std::size_t room_size = 8;

/// The room lets in only the same build. Change it whenever the rules or these terms change.
inline constexpr std::string_view build = "duel 2";

/// A guest sends the host its character here, as one byte.
inline constexpr int pick_channel = 0;

/// How long a web page that has said goodbye has to come back.
inline constexpr int seconds_for_reload = 10;

/// What the players settle before a match. The host sends it to everyone, and a replay keeps it.
struct Terms {
  std::array<Character, 2> characters{};
  bool quick = false;
  int input_delay = 2;

  /// The players may pause and rejoin. Both settings are shared, and the first release of duel has
  /// neither, so this is not set in a match that it hosts.
  bool allows_breaks = false;

  /// The bytes come from another machine or a file, so they may be anything.
  static std::optional<Terms> read(rollback::Bytes bytes) {
    const auto at = [&](std::size_t index) { return std::to_integer<std::uint8_t>(bytes[index]); };
    const bool breaks = bytes.size() == 5 && at(4) == 1;
    if ((bytes.size() != 4 && !breaks) || at(0) >= roster.size() || at(1) >= roster.size() ||
        at(3) > rollback::limits::max_input_delay) {
      return std::nullopt;
    }
    return Terms{
        {static_cast<Character>(at(0)), static_cast<Character>(at(1))}, at(2) != 0, at(3), breaks};
  }

  /// What a replay keeps, and what every release of duel reads.
  [[nodiscard]] std::array<std::byte, 4> bytes() const {
    return {static_cast<std::byte>(characters[0]), static_cast<std::byte>(characters[1]),
            static_cast<std::byte>(quick), static_cast<std::byte>(input_delay)};
  }

  /// What the host sends.
  [[nodiscard]] std::vector<std::byte> announcement() const {
    const auto [first, second, length, delay] = bytes();
    return allows_breaks ? std::vector{first, second, length, delay, std::byte{1}}
                         : std::vector{first, second, length, delay};
  }

  [[nodiscard]] Settings settings() const {
    Settings settings = quick ? quick_match : Settings{};
    settings.characters = characters;
    return settings;
  }

  [[nodiscard]] rollback::Config config() const {
    rollback::Config config = BuggyGame::config();
    config.fps = frames_per_second;
    config.input_delay = input_delay;
    config.content_id = quick ? "duel, quick match" : "duel";
    if (allows_breaks) {
      config.hot_join = rollback::HotJoinMode::on;
      config.pause_budget = std::chrono::minutes(1);
    }
    return config;
  }
};

}  // namespace duel
