#pragma once

// The game that README.md describes.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <rollback/plain_game.hpp>

namespace engines {

inline constexpr std::size_t player_count = 3;

struct State {
  std::int32_t frame = 0;
  std::int32_t mix = 1;
  std::array<std::int32_t, player_count> position{};
};

class Game final : public rollback::PlainGame<State, std::int32_t> {
public:
  static rollback::Config settings() {
    rollback::Config settings = config();
    settings.content_id = "engines-1";
    return settings;
  }

  void update(std::span<const std::int32_t> inputs, const rollback::Step& /*step*/) override {
    for (std::size_t slot = 0; slot < player_count; ++slot) {
      std::int32_t& position = state.position[slot];
      position = (position + (inputs[slot] & 255) + (state.mix & 7)) % 10007;
      state.mix = ((state.mix * 31) + position) % 1000003;
    }
    ++state.frame;
  }
};

constexpr std::int32_t input_for(rollback::Frame frame, int slot) {
  return ((frame / 5 * 37) + (slot * 101)) % 256;
}

}  // namespace engines
