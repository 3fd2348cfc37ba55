#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>

#include <SDL.h>

#include "common/gamepads.hpp"
#include "rules/input.hpp"

namespace duel {

/// What a key or a button means outside the fight.
enum class Command {
  none,
  up,
  down,
  left,
  right,
  enter,   ///< Enter or Start, which no fighter uses.
  escape,  ///< Esc or Back, likewise.
  pad_a,
  pad_b,
  pause,
  step_back,
  step_forward,
  rewind,
  overlay,
  full_screen,
  erase,
  copy,
  paste,
  type,
};

struct Press {
  Command command = Command::none;
  std::string text{};  ///< For Command::type.

  [[nodiscard]] bool accepts() const {
    return command == Command::enter || command == Command::pad_a;
  }
  [[nodiscard]] bool goes_back() const {
    return command == Command::escape || command == Command::pad_b;
  }
};

/// Two seats, each with half of the keyboard and a gamepad that may come and go.
class Controls {
public:
  /// Call it once a tick has taken the inputs.
  void forget_taps() { tapped_ = {}; }

  void handle(const SDL_Event& event);

  /// What a seat holds, and what it pressed and let go again since forget_taps().
  [[nodiscard]] Input input(std::size_t seat) const;

  /// Both seats together, for someone who plays alone.
  [[nodiscard]] Input any_input() const;

  /// Takes the oldest press for a menu, or Command::none.
  Press next_press();

  [[nodiscard]] int pad_count() const { return pads_.count(); }

private:
  void handle_key(const SDL_KeyboardEvent& key);
  void handle_button(const SDL_ControllerButtonEvent& pressed);
  void queue(Press press);

  common::Gamepads pads_;
  std::array<std::uint32_t, 2> tapped_{};
  std::deque<Press> presses_;
};

}  // namespace duel
