#pragma once

#include <memory>
#include <string>

#include <SDL.h>

#include "common/gamepads.hpp"
#include "retro/core.hpp"
#include "retro/sound_pacer.hpp"

namespace retro {

/// The picture, the sound, the keyboard and the gamepads.
class Window {
public:
  /// It does without sound if there is no device, and says so.
  static rollback::Result<std::unique_ptr<Window>> open(const Core& core);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  /// False once the player wants to quit.
  [[nodiscard]] bool read_events();

  /// What each seat holds, and what it pressed and let go again since the last call.
  [[nodiscard]] Pads take_pads();

  /// Queues the core's sound. For `slowness`, see SoundPacer::pace.
  void play(double slowness);

  void draw();
  void set_title(const std::string& text);

  [[nodiscard]] const SoundPacer& pacer() const { return pacer_; }

private:
  explicit Window(const Core& core) : core_(core), pacer_(core.av.timing.sample_rate) {}
  [[nodiscard]] double aspect_ratio() const;
  void note_tap(const SDL_Event& event);

  const Core& core_;
  SoundPacer pacer_;
  common::Gamepads gamepads_;
  Pads tapped_{};
  SDL_Window* window_ = nullptr;
  SDL_Renderer* renderer_ = nullptr;
  SDL_Texture* texture_ = nullptr;
  SDL_Point texture_size_{};
  SDL_AudioDeviceID speaker_ = 0;
};

}  // namespace retro
