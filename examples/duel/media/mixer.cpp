#include "media/mixer.hpp"

#include <algorithm>
#include <cstring>

namespace duel {

Mixer::Mixer() {
  SDL_AudioSpec wanted{};
  wanted.freq = sample_rate;
  wanted.format = AUDIO_F32SYS;
  wanted.channels = 1;
  wanted.samples = 512;
  wanted.callback = mix;
  wanted.userdata = this;
  if (SDL_InitSubSystem(SDL_INIT_AUDIO) == 0) {
    device_ = SDL_OpenAudioDevice(nullptr, 0, &wanted, nullptr, 0);
  }
  // This and the other calls do nothing for device 0.
  SDL_PauseAudioDevice(device_, 0);
}

Mixer::~Mixer() {
  SDL_CloseAudioDevice(device_);
}

void Mixer::play(std::uint64_t handle, CueKind kind, int age) {
  const std::span<const float> sound = sounds_.at(static_cast<std::size_t>(kind));
  const std::size_t skipped = static_cast<std::size_t>(age) * (sample_rate / frames_per_second);
  SDL_LockAudioDevice(device_);
  voices_[next_voice_++ % voices_.size()] = {handle,
                                             sound.subspan(std::min(skipped, sound.size()))};
  SDL_UnlockAudioDevice(device_);
}

void Mixer::fade_out(std::uint64_t handle) {
  SDL_LockAudioDevice(device_);
  for (Voice& voice : voices_) {
    voice.fading = voice.fading || voice.handle == handle;
  }
  SDL_UnlockAudioDevice(device_);
}

void SDLCALL Mixer::mix(void* self, Uint8* stream, int size) {
  for (std::size_t at = 0; at < static_cast<std::size_t>(size); at += sizeof(float)) {
    float sum = 0;
    for (Voice& voice : static_cast<Mixer*>(self)->voices_) {
      if (!voice.rest.empty()) {
        sum += voice.gain * voice.rest.front();
        voice.rest = voice.rest.subspan(1);
        voice.gain = voice.fading ? std::max(voice.gain - 0.002F, 0.0F) : 1;
      }
    }
    sum = std::clamp(sum, -1.0F, 1.0F);
    std::memcpy(stream + at, &sum, sizeof(sum));
  }
}

}  // namespace duel
