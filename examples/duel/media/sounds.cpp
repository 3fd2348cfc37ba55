#include "media/sounds.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <random>

namespace duel {
namespace {

// A tone that glides between two pitches, mixed with noise, and dies away.
std::vector<float> synthesise(double seconds, double from_hertz, double to_hertz, double noise,
                              double volume) {
  std::vector<float> samples(static_cast<std::size_t>(seconds * sample_rate));
  std::minstd_rand random(static_cast<unsigned>(samples.size()));
  std::uniform_real_distribution<double> hiss(-1, 1);
  double phase = 0;
  double rumble = 0;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    const double done = static_cast<double>(index) / static_cast<double>(samples.size());
    phase += 2 * std::numbers::pi * std::lerp(from_hertz, to_hertz, done) / sample_rate;
    rumble = std::lerp(rumble, 2 * hiss(random), 0.25);
    const double loudness = volume * std::min(done * 100, 1.0) * (1 - done) * (1 - done);
    samples[index] = static_cast<float>(loudness * std::lerp(std::sin(phase), rumble, noise));
  }
  return samples;
}

}  // namespace

Sounds synthesise_sounds() {
  return {synthesise(0.12, 220, 520, 0.1, 0.15),  // jump
          synthesise(0.35, 700, 180, 0.5, 0.3),   // projectile
          synthesise(0.16, 190, 50, 0.45, 0.6),   // hit
          synthesise(0.07, 1100, 800, 0.3, 0.3),  // block
          synthesise(0.9, 150, 30, 0.3, 0.6)};    // knock_out
}

}  // namespace duel
