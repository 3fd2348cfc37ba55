#pragma once

#include "media/canvas.hpp"
#include "rules/state.hpp"

namespace duel {

/// Draws a fighter whose feet are at `feet`. `second_outfit` tells two of a kind apart.
void draw_fighter(Canvas& canvas, Point feet, const Fighter& fighter, Character character,
                  bool second_outfit = false);

}  // namespace duel
