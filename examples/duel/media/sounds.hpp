#pragma once

#include <array>
#include <vector>

namespace duel {

inline constexpr int sample_rate = 48000;

/// Mono samples, by CueKind.
using Sounds = std::array<std::vector<float>, 5>;

Sounds synthesise_sounds();

}  // namespace duel
