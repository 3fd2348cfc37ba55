#include "media/hud.hpp"

#include <algorithm>

#include "rules/characters.hpp"

namespace duel {
namespace {

std::string announcement(const State& state, bool round_is_settled) {
  if (state.phase == Phase::intro) {
    return "ROUND " + std::to_string(state.round);
  }
  if (state.phase == Phase::fight) {
    return state.settings.round_frames - state.phase_frames_left < 30 ? "FIGHT!" : "";
  }
  if (!round_is_settled) {
    return "";
  }
  if (state.phase == Phase::outro) {
    return state.fighters[0].health == 0 || state.fighters[1].health == 0 ? "K.O." : "TIME";
  }
  return state.winner == nobody ? "DRAW" : "PLAYER " + std::to_string(state.winner + 1) + " WINS";
}

}  // namespace

std::string title_of(Character character) {
  std::string title(traits_of(character).name);
  for (char& letter : title) {
    letter = static_cast<char>(letter - 'a' + 'A');
  }
  return title;
}

void draw_hint(Canvas& canvas, std::string_view hint) {
  canvas.fill({0, Canvas::height - 16, Canvas::width, 16}, color::ink);
  canvas.text({Canvas::middle, Canvas::height - 12}, hint, {color::grey});
}

void Hud::draw(Canvas& canvas, const State& state, bool round_is_settled) {
  if (round_is_settled) {
    score_ = state.rounds_won;
  }
  draw_side(canvas, state, 0);
  draw_side(canvas, state, 1);
  if (state.phase == Phase::intro || state.phase == Phase::fight) {
    const std::int32_t frames =
        state.phase == Phase::fight ? state.phase_frames_left : state.settings.round_frames;
    const std::int32_t seconds = (frames + frames_per_second - 1) / frames_per_second;
    canvas.text({Canvas::middle, 11}, std::to_string(seconds),
                {seconds <= 10 ? color::red : color::white, 3});
  }
  canvas.text({Canvas::middle, 134}, announcement(state, round_is_settled), {color::gold, 5});
}

void Hud::draw_side(Canvas& canvas, const State& state, std::size_t slot) {
  constexpr int length = 272;
  constexpr int gap = 32;
  // Distances are from the middle outwards.
  const auto out = [&](int distance) {
    return Canvas::middle + (slot == 0 ? -distance : distance);
  };
  const auto bar = [&](int from, int to, int y, int height, Color color) {
    canvas.fill({std::min(out(from), out(to)), y, to - from, height}, color);
  };
  const int health = length * state.fighters[slot].health / state.settings.health;
  trails_[slot] = std::max(health, trails_[slot] - 1);
  bar(gap - 2, gap + length + 2, 12, 20, color::ink);
  bar(gap, gap + length, 14, 16, color::panel);
  bar(gap, gap + trails_[slot], 14, 16, color::red);
  bar(gap, gap + health, 14, 16, health > length / 4 ? color::green : color::gold);
  bar(gap, gap + health, 16, 2, {255, 255, 255, 110});

  const Align align = slot == 0 ? Align::left : Align::right;
  const std::string name = title_of(state.settings.characters[slot]);
  canvas.text({out(gap + length), 37}, name, {color::white, 2, align});
  canvas.text({out(gap + length - 8 - (12 * static_cast<int>(name.size()))), 44}, labels_[slot],
              {color::gold, 1, align});
  for (int round = 0; round < state.settings.rounds_to_win; ++round) {
    const Point centre{out(gap + 6 + (16 * round)), 43};
    canvas.disc(centre, 6, color::ink);
    canvas.disc(centre, 4, round < score_[slot] ? color::gold : Color{96, 86, 132});
  }
}

}  // namespace duel
