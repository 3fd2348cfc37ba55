#include "media/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "media/font.hpp"

namespace duel {
void Canvas::fill(const Rect& rectangle, Color color) {
  if (rectangle.w > 0 && rectangle.h > 0) {
    fill_all({&rectangle, 1}, color);
  }
}

// Slides a disc along the line, and fills each row from the leftmost to the rightmost it reached.
void Canvas::stroke(Point from, Point to, int radius, Color color) {
  const int top = std::min(from.y, to.y) - radius;
  const int rows = std::abs(to.y - from.y) + (2 * radius) + 1;
  const int steps = std::max(std::abs(to.y - from.y), 1);
  batch_.assign(static_cast<std::size_t>(rows), {});
  for (int down = -radius; down <= radius; ++down) {
    const int half = static_cast<int>(std::sqrt((radius * (radius + 1)) - (down * down)));
    for (int step = 0; step <= steps; ++step) {
      const int x = from.x + ((to.x - from.x) * step / steps);
      const int y = from.y + ((to.y - from.y) * step / steps) + down;
      Rect& row = batch_[static_cast<std::size_t>(y - top)];
      const int left = row.w == 0 ? x - half : std::min(row.x, x - half);
      const int right = row.w == 0 ? x + half + 1 : std::max(row.x + row.w, x + half + 1);
      row = {left, y, right - left, 1};
    }
  }
  fill_all(batch_, color);
}

void Canvas::text(Point at, std::string_view line, const TextStyle& style) {
  const int size = style.size;
  const int advance = (font::width + 1) * size;
  const int length = (static_cast<int>(line.size()) * advance) - size;
  int x = at.x - (length * static_cast<int>(style.align) / 2);
  batch_.clear();
  for (const char character : line) {
    for (int row = 0; row < font::height; ++row) {
      Rect dot{x, at.y + (row * size), size, size};
      for (const char mark : font::row(character, row)) {
        if (mark == '#') {
          batch_.push_back(dot);
        }
        dot.x += size;
      }
    }
    x += advance;
  }
  const auto shift = [&](int distance) {
    for (Rect& dot : batch_) {
      dot.x += distance;
      dot.y += distance;
    }
  };
  if (size > 1) {
    shift(size / 2);
    fill_all(batch_, color::ink);
    shift(-size / 2);
  }
  fill_all(batch_, style.color);
}

void Canvas::paragraph(Point at, std::size_t columns, std::string_view words,
                       const TextStyle& style) {
  for (; !words.empty() && at.y < height; at.y += 12 * style.size) {
    std::size_t end = std::min(words.find('\n'), words.size());
    if (end > columns) {
      end = std::min(words.rfind(' ', columns), columns);
    }
    text(at, words.substr(0, end), style);
    const bool at_gap = end < words.size() && (words[end] == ' ' || words[end] == '\n');
    words.remove_prefix(end + (at_gap ? 1 : 0));
  }
}

}  // namespace duel
