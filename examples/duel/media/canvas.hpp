#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace duel {

struct Point {
  int x = 0;
  int y = 0;
};

struct Rect {
  int x = 0;
  int y = 0;
  int w = 0;
  int h = 0;
};

struct Color {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
  std::uint8_t alpha = 255;
};

namespace color {
inline constexpr Color ink{16, 12, 28};
inline constexpr Color shade{16, 12, 28, 205};
inline constexpr Color night{28, 22, 48};
inline constexpr Color panel{50, 42, 80};
inline constexpr Color grey{172, 164, 196};
inline constexpr Color white{248, 244, 236};
inline constexpr Color gold{255, 204, 72};
inline constexpr Color red{240, 84, 72};
inline constexpr Color green{112, 220, 132};
inline constexpr Color blue{116, 200, 255};
}  // namespace color

enum class Align { left, centre, right };

struct TextStyle {
  Color color = color::white;
  int size = 1;  ///< A character is 6 times this wide, and a line 12 times this high.
  Align align = Align::centre;
};

/// Draws shapes and text on 640 by 360 pixels, which are a window's or a web page's.
class Canvas {
public:
  static constexpr int width = 640;
  static constexpr int height = 360;
  static constexpr int middle = width / 2;

  virtual ~Canvas() = default;

  void fill(const Rect& rectangle, Color color);
  void disc(Point centre, int radius, Color color) { stroke(centre, centre, radius, color); }

  /// A line with round ends.
  void stroke(Point from, Point to, int radius, Color color);

  /// One line, whose top is at `at`.
  void text(Point at, std::string_view line, const TextStyle& style = {});

  /// Breaks `words` into lines of at most `columns` characters.
  void paragraph(Point at, std::size_t columns, std::string_view words,
                 const TextStyle& style = {});

private:
  /// They may reach outside the picture.
  virtual void fill_all(std::span<const Rect> rectangles, Color color) = 0;

  std::vector<Rect> batch_;
};

}  // namespace duel
