#pragma once

#include <array>
#include <cstddef>
#include <memory>

#include <SDL.h>

namespace common {

/// A gamepad for each of two seats. A pad keeps its seat until it is unplugged. Any other then
/// takes the first free one.
class Gamepads {
public:
  void handle(const SDL_Event& event) {
    if (event.type != SDL_CONTROLLERDEVICEADDED && event.type != SDL_CONTROLLERDEVICEREMOVED) {
      return;
    }
    for (auto& pad : pads_) {
      if (pad && SDL_GameControllerGetAttached(pad.get()) == SDL_FALSE) {
        pad.reset();
      }
    }
    for (int device = 0; device < SDL_NumJoysticks() && count() < 2; ++device) {
      if (SDL_IsGameController(device) == SDL_TRUE &&
          SDL_GameControllerFromInstanceID(SDL_JoystickGetDeviceInstanceID(device)) == nullptr) {
        pads_[pads_[0] ? 1 : 0].reset(SDL_GameControllerOpen(device));
      }
    }
  }

  [[nodiscard]] bool is_press(std::size_t seat, SDL_GameControllerButton button,
                              const SDL_ControllerButtonEvent& pressed) const {
    return pads_[seat] && pressed.button == button &&
           SDL_GameControllerFromInstanceID(pressed.which) == pads_[seat].get();
  }

  /// The left stick counts as the D-pad. Its raw position would change on almost every frame, and
  /// each change is a wrong guess and a rollback for the opponent.
  [[nodiscard]] bool holds(std::size_t seat, SDL_GameControllerButton button) const {
    SDL_GameController* pad = pads_[seat].get();
    return pad != nullptr &&
           (SDL_GameControllerGetButton(pad, button) != 0 || lean(pad, button) > 16000);
  }

  [[nodiscard]] int count() const { return (pads_[0] ? 1 : 0) + (pads_[1] ? 1 : 0); }

private:
  struct Closer {
    void operator()(SDL_GameController* pad) const { SDL_GameControllerClose(pad); }
  };

  static int lean(SDL_GameController* pad, SDL_GameControllerButton towards) {
    switch (towards) {
      case SDL_CONTROLLER_BUTTON_DPAD_LEFT:
        return -SDL_GameControllerGetAxis(pad, SDL_CONTROLLER_AXIS_LEFTX);
      case SDL_CONTROLLER_BUTTON_DPAD_RIGHT:
        return SDL_GameControllerGetAxis(pad, SDL_CONTROLLER_AXIS_LEFTX);
      case SDL_CONTROLLER_BUTTON_DPAD_UP:
        return -SDL_GameControllerGetAxis(pad, SDL_CONTROLLER_AXIS_LEFTY);
      case SDL_CONTROLLER_BUTTON_DPAD_DOWN:
        return SDL_GameControllerGetAxis(pad, SDL_CONTROLLER_AXIS_LEFTY);
      default:
        return 0;
    }
  }

  std::array<std::unique_ptr<SDL_GameController, Closer>, 2> pads_;
};

}  // namespace common
