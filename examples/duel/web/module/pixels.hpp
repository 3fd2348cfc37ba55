#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "media/canvas.hpp"

namespace duel {

/// A canvas in memory, laid out as a browser's ImageData is.
class Pixels final : public Canvas {
public:
  [[nodiscard]] const Color* data() const { return pixels_.data(); }

private:
  static Color blend(Color over, Color under) {
    const auto mix = [&](int top, int bottom) {
      return static_cast<std::uint8_t>(bottom + ((top - bottom) * over.alpha / 255));
    };
    return {mix(over.red, under.red), mix(over.green, under.green), mix(over.blue, under.blue)};
  }

  void fill_all(std::span<const Rect> rectangles, Color color) override {
    for (const Rect& rectangle : rectangles) {
      const int left = std::max(rectangle.x, 0);
      const int right = std::min(rectangle.x + rectangle.w, width);
      const int bottom = std::min(rectangle.y + rectangle.h, height);
      for (int y = std::max(rectangle.y, 0); y < bottom; ++y) {
        for (int at = (y * width) + left; at < (y * width) + right; ++at) {
          Color& dot = pixels_[static_cast<std::size_t>(at)];
          dot = color.alpha == 255 ? color : blend(color, dot);
        }
      }
    }
  }

  std::vector<Color> pixels_ = std::vector<Color>(std::size_t{width} * height);
};

}  // namespace duel
