#pragma once

#include <cstdint>
#include <random>

#include "retro/core.hpp"

namespace retro {

/// Taps Start for three seconds, to get past a title screen. After that it holds buttons at random,
/// but never Start or Select, which would pause.
class Bot {
public:
  explicit Bot(std::uint32_t seed) : dice_(seed) {}

  Pads take_pads() {
    constexpr unsigned start = 1U << RETRO_DEVICE_ID_JOYPAD_START;
    constexpr unsigned playing = 0xFFFU & ~start & ~(1U << RETRO_DEVICE_ID_JOYPAD_SELECT);
    for (std::uint16_t& pad : held_) {
      if (ticks_ < 180) {
        pad = static_cast<std::uint16_t>(ticks_ % 12 < 6 ? start : 0);
      } else if (dice_() % 8 == 0) {
        pad = static_cast<std::uint16_t>(dice_() & playing);
      }
    }
    ++ticks_;
    return held_;
  }

private:
  std::mt19937 dice_;
  Pads held_{};
  std::uint64_t ticks_ = 0;
};

}  // namespace retro
