#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <SDL.h>

#include "media/sounds.hpp"
#include "rules/cues.hpp"

namespace duel {

/// Plays a synthesised sound for each kind of cue. With no audio device it does nothing.
class Mixer {
public:
  Mixer();
  Mixer(const Mixer&) = delete;
  Mixer& operator=(const Mixer&) = delete;
  ~Mixer();

  /// Starts `age` frames into the sound. `handle` names it for fade_out().
  void play(std::uint64_t handle, CueKind kind, int age);

  void fade_out(std::uint64_t handle);

private:
  struct Voice {
    std::uint64_t handle = 0;
    std::span<const float> rest;
    float gain = 1;
    bool fading = false;
  };

  static void SDLCALL mix(void* self, Uint8* stream, int size);

  Sounds sounds_ = synthesise_sounds();
  std::array<Voice, 16> voices_;  // Shared with SDL's audio thread.
  std::size_t next_voice_ = 0;
  SDL_AudioDeviceID device_ = 0;
};

}  // namespace duel
