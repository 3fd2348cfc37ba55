#include "window/app.hpp"

#include <cstdio>

namespace duel {

bool App::present_and_read(rollback::Duration least_period) {
  if (!open_) {
    return false;
  }
  canvas.present();
  if (each_frame) {
    each_frame();
  }
  limiter_.wait(least_period);
  for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
    open_ = open_ && event.type != SDL_QUIT;
    controls.handle(event);
  }
  press = {};
  return open_;
}

bool App::next_frame() {
  controls.forget_taps();
  const bool open = present_and_read(std::chrono::microseconds(16667));
  take_press();
  return open;
}

// The limit matters only where vsync does not wait.
bool App::next_refresh() {
  return present_and_read(std::chrono::microseconds(4167));
}

void App::take_press() {
  press = controls.next_press();
  if (press.command == Command::full_screen) {
    canvas.toggle_full_screen();
  }
}

void print(std::string_view line) {
  // An error may quote a file, whose bytes must not steer the terminal.
  for (const char character : line) {
    std::putchar(static_cast<unsigned char>(character) < ' ' ? ' ' : character);
  }
  std::putchar('\n');
  std::fflush(stdout);
}

}  // namespace duel
