#pragma once

#include <chrono>
#include <functional>
#include <string_view>

#include <rollback/frame_limiter.hpp>

#include "media/controls.hpp"
#include "media/mixer.hpp"
#include "media/window.hpp"
#include "window/options.hpp"

namespace duel {

/// The window, the devices and the pace. Each screen is a loop around next_frame().
class App {
public:
  /// Throws std::runtime_error if there can be no window.
  explicit App(const Options& given) : options(given), canvas(given.scale, given.vsync) {}

  /// Shows what was drawn, and then reads the devices, so that input is as fresh as it can be.
  /// False once the window has been closed. Menus get 60 frames a second.
  bool next_frame();

  /// The same at the display's own rate, but a press waits for take_press().
  bool next_refresh();
  void take_press();

  Options options;
  Window canvas;
  Controls controls;
  Mixer mixer;
  Press press;                       ///< This frame's, for menus.
  std::function<void()> each_frame;  ///< If set, it runs on every screen.

private:
  bool present_and_read(rollback::Duration least_period);

  rollback::FrameLimiter limiter_;
  bool open_ = true;
};

/// Prints a line on standard output, which so has a log of what the player was told.
void print(std::string_view line);

}  // namespace duel
