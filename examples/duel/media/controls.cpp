#include "media/controls.hpp"

#include <algorithm>
#include <utility>

namespace duel {
namespace {

struct Binding {
  std::uint16_t button;
  std::array<SDL_Scancode, 2> keys;  // By seat. They name places, whatever the layout.
  SDL_GameControllerButton pad;
};

constexpr std::array<Binding, 8> bindings{{
    {button::left, {SDL_SCANCODE_A, SDL_SCANCODE_LEFT}, SDL_CONTROLLER_BUTTON_DPAD_LEFT},
    {button::right, {SDL_SCANCODE_D, SDL_SCANCODE_RIGHT}, SDL_CONTROLLER_BUTTON_DPAD_RIGHT},
    {button::down, {SDL_SCANCODE_S, SDL_SCANCODE_DOWN}, SDL_CONTROLLER_BUTTON_DPAD_DOWN},
    {button::up, {SDL_SCANCODE_W, SDL_SCANCODE_UP}, SDL_CONTROLLER_BUTTON_DPAD_UP},
    {button::punch, {SDL_SCANCODE_F, SDL_SCANCODE_COMMA}, SDL_CONTROLLER_BUTTON_A},
    {button::sweep, {SDL_SCANCODE_G, SDL_SCANCODE_PERIOD}, SDL_CONTROLLER_BUTTON_X},
    {button::fireball, {SDL_SCANCODE_H, SDL_SCANCODE_SLASH}, SDL_CONTROLLER_BUTTON_B},
    {button::guard, {SDL_SCANCODE_SPACE, SDL_SCANCODE_M}, SDL_CONTROLLER_BUTTON_RIGHTSHOULDER},
}};

struct MenuBinding {
  Command command;
  SDL_Scancode key;
  SDL_GameControllerButton pad = SDL_CONTROLLER_BUTTON_INVALID;
};

constexpr std::array<MenuBinding, 17> menu_bindings{{
    {Command::up, SDL_SCANCODE_UP, SDL_CONTROLLER_BUTTON_DPAD_UP},
    {Command::down, SDL_SCANCODE_DOWN, SDL_CONTROLLER_BUTTON_DPAD_DOWN},
    {Command::down, SDL_SCANCODE_TAB},
    {Command::left, SDL_SCANCODE_LEFT, SDL_CONTROLLER_BUTTON_DPAD_LEFT},
    {Command::right, SDL_SCANCODE_RIGHT, SDL_CONTROLLER_BUTTON_DPAD_RIGHT},
    {Command::enter, SDL_SCANCODE_RETURN, SDL_CONTROLLER_BUTTON_START},
    {Command::enter, SDL_SCANCODE_KP_ENTER},
    {Command::escape, SDL_SCANCODE_ESCAPE, SDL_CONTROLLER_BUTTON_BACK},
    {Command::pad_a, SDL_NUM_SCANCODES, SDL_CONTROLLER_BUTTON_A},
    {Command::pad_b, SDL_NUM_SCANCODES, SDL_CONTROLLER_BUTTON_B},
    {Command::pause, SDL_SCANCODE_SPACE},
    {Command::step_back, SDL_SCANCODE_COMMA, SDL_CONTROLLER_BUTTON_LEFTSHOULDER},
    {Command::step_forward, SDL_SCANCODE_PERIOD, SDL_CONTROLLER_BUTTON_RIGHTSHOULDER},
    {Command::rewind, SDL_SCANCODE_HOME, SDL_CONTROLLER_BUTTON_X},
    {Command::overlay, SDL_SCANCODE_F1, SDL_CONTROLLER_BUTTON_RIGHTSTICK},
    {Command::full_screen, SDL_SCANCODE_F11},
    {Command::erase, SDL_SCANCODE_BACKSPACE},
}};

}  // namespace

void Controls::handle(const SDL_Event& event) {
  if (event.type == SDL_KEYDOWN) {
    handle_key(event.key);
  } else if (event.type == SDL_TEXTINPUT) {
    queue({Command::type, event.text.text});
  } else if (event.type == SDL_CONTROLLERBUTTONDOWN) {
    handle_button(event.cbutton);
  }
  pads_.handle(event);
}

void Controls::handle_key(const SDL_KeyboardEvent& key) {
  for (const Binding& binding : bindings) {
    for (std::size_t seat = 0; seat < 2; ++seat) {
      tapped_[seat] |= binding.keys[seat] == key.keysym.scancode ? binding.button : 0U;
    }
  }
  const bool control = (key.keysym.mod & (KMOD_CTRL | KMOD_GUI)) != 0;
  if (control && (key.keysym.sym == SDLK_c || key.keysym.sym == SDLK_v)) {
    queue({key.keysym.sym == SDLK_c ? Command::copy : Command::paste});
  }
  const auto found = std::ranges::find(menu_bindings, key.keysym.scancode, &MenuBinding::key);
  // Holding Enter or Esc must not run through several screens.
  if (found != menu_bindings.end() && (key.repeat == 0 || (found->command != Command::enter &&
                                                           found->command != Command::escape))) {
    queue({found->command});
  }
}

void Controls::handle_button(const SDL_ControllerButtonEvent& pressed) {
  for (const Binding& binding : bindings) {
    for (std::size_t seat = 0; seat < 2; ++seat) {
      if (pads_.is_press(seat, binding.pad, pressed)) {
        tapped_[seat] |= binding.button;
      }
    }
  }
  for (const MenuBinding& binding : menu_bindings) {
    if (binding.pad == pressed.button) {
      queue({binding.command});
    }
  }
}

Input Controls::input(std::size_t seat) const {
  const Uint8* keys = SDL_GetKeyboardState(nullptr);
  std::uint32_t buttons = tapped_[seat];
  for (const Binding& binding : bindings) {
    if (keys[binding.keys[seat]] != 0 || pads_.holds(seat, binding.pad)) {
      buttons |= binding.button;
    }
  }
  return Input::from_buttons(buttons);
}

Input Controls::any_input() const {
  return Input::from_buttons(std::uint32_t{input(0).buttons()} | input(1).buttons());
}

void Controls::queue(Press press) {
  if (presses_.size() < 256) {
    presses_.push_back(std::move(press));
  }
}

Press Controls::next_press() {
  if (presses_.empty()) {
    return {};
  }
  Press press = std::move(presses_.front());
  presses_.pop_front();
  return press;
}

}  // namespace duel
