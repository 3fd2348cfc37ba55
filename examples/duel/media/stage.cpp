#include "media/stage.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "media/fighters.hpp"
#include "rules/moves.hpp"

namespace duel {
namespace {

constexpr int horizon_row = 276;

Point on_canvas(Vector position) {
  return {Canvas::middle + (position.x / pixel), floor_row - (position.y / pixel)};
}

void draw_mountain(Canvas& canvas, Point peak, Color color) {
  for (int y = peak.y; y < horizon_row; y += 3) {
    const int half = 3 + ((y - peak.y) * 3 / 2);
    canvas.fill({peak.x - half, y, 2 * half, 3}, color);
  }
}

void draw_pagoda(Canvas& canvas, int x) {
  constexpr Color wall{40, 28, 62};
  for (int level = 0; level < 4; ++level) {
    const int half = 26 - (4 * level);
    const int y = horizon_row - (26 * (level + 1));
    canvas.fill({x - half, y, 2 * half, 26}, wall);
    canvas.fill({x - half - 6, y, (2 * half) + 12, 4}, wall);
    canvas.fill({x - half - 12, y + 4, (2 * half) + 24, 3}, wall);
    canvas.fill({x - 3, y + 12, 6, 8}, {232, 160, 88});
  }
  canvas.fill({x - 1, horizon_row - 120, 2, 16}, wall);
}

void draw_projectile(Canvas& canvas, const Projectile& projectile, Color glow, int frame) {
  const Point centre = on_canvas(projectile.position);
  const int radius = projectile_radius / pixel;
  for (int tail = 3; tail > 0; --tail) {
    const int wobble = (((frame / 3) + tail) % 2 * 4) - 2;
    canvas.disc({centre.x - (projectile.direction * 8 * tail), centre.y + wobble},
                radius - (2 * tail) - 1, glow);
  }
  canvas.disc(centre, radius, glow);
  canvas.disc({centre.x + (2 * projectile.direction), centre.y}, radius - 4, color::white);
}

}  // namespace

void draw_scenery(Canvas& canvas) {
  constexpr int bands = 12;
  constexpr int band_height = horizon_row / bands;
  for (int band = 0; band < bands; ++band) {
    canvas.fill({0, band * band_height, Canvas::width, band_height},
                {static_cast<std::uint8_t>(30 + (band * 15)),
                 static_cast<std::uint8_t>(24 + (band * band * 2 / 3)),
                 static_cast<std::uint8_t>(68 + (band * 4))});
  }
  for (int star = 1; star <= 40; ++star) {
    canvas.fill({star * star * 37 % Canvas::width, star * 53 % 130, 1, 1}, color::grey);
  }
  canvas.disc({452, 216}, 36, {250, 160, 112});
  for (const Point peak : {Point{130, 162}, {290, 195}, {530, 177}}) {
    draw_mountain(canvas, peak, {100, 58, 106});
  }
  for (const Point peak : {Point{20, 207}, {220, 225}, {400, 231}, {620, 213}}) {
    draw_mountain(canvas, peak, {68, 44, 88});
  }
  draw_pagoda(canvas, 64);
  draw_pagoda(canvas, 584);
  canvas.fill({0, horizon_row, Canvas::width, Canvas::height - horizon_row}, {118, 84, 76});
  for (int plank = 0; plank < 7; ++plank) {
    canvas.fill({0, horizon_row + (plank * (plank + 6)), Canvas::width, 1}, {84, 58, 62});
  }
}

void draw_stage(Canvas& canvas, const State& state) {
  draw_scenery(canvas);
  const std::array<Character, 2>& characters = state.settings.characters;
  for (const Fighter& fighter : state.fighters) {
    const int x = on_canvas(fighter.position).x;
    canvas.stroke({x - 20, floor_row}, {x + 20, floor_row}, 3, {72, 50, 56});
  }
  // An attacker is in front.
  const std::size_t back = move_of(state.fighters[0].action) != nullptr ? 1 : 0;
  for (const std::size_t slot : {back, 1 - back}) {
    const Fighter& fighter = state.fighters[slot];
    draw_fighter(canvas, on_canvas(fighter.position), fighter, characters[slot],
                 slot == 1 && characters[0] == characters[1]);
  }
  for (std::size_t slot = 0; slot < 2; ++slot) {
    if (state.projectiles[slot].direction != 0) {
      draw_projectile(canvas, state.projectiles[slot], slot == 0 ? color::gold : color::blue,
                      state.frame);
    }
  }
}

void draw_spark(Canvas& canvas, CueKind kind, Vector position, int age) {
  struct Burst {
    Color color;
    int height;  // Above the cue's position.
    int reach;
  };
  constexpr std::array<Burst, 5> bursts{{{color::grey, 2, 16},
                                         {color::white, 0, 18},
                                         {color::gold, 52, 44},
                                         {color::blue, 50, 28},
                                         {color::red, 52, 90}}};
  const Burst& burst = bursts.at(static_cast<std::size_t>(kind));
  const Point centre = on_canvas(position);
  const double done = static_cast<double>(age) / spark_frames;
  for (int ray = 0; ray < 10; ++ray) {
    const double angle = (ray + 0.3) * std::numbers::pi / 5;
    const double reach = burst.reach * (ray % 2 == 0 ? 1 : 0.7);
    const auto along = [&](double share) {
      return Point{centre.x + static_cast<int>(std::cos(angle) * reach * share),
                   centre.y - burst.height + static_cast<int>(std::sin(angle) * reach * share)};
    };
    canvas.stroke(along(done), along(std::sqrt(done)), burst.reach > 20 && done < 0.7 ? 1 : 0,
                  age < 3 ? color::white : burst.color);
  }
}

}  // namespace duel
