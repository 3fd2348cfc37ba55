#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <SDL.h>

#include "media/canvas.hpp"

namespace duel {

/// A window that shows the whole canvas, however large it is.
class Window final : public Canvas {
public:
  /// Throws std::runtime_error if there can be no window.
  Window(int scale, bool vsync);

  void set_title(const std::string& title);
  void toggle_full_screen();

  /// Shows what has been drawn.
  void present();

private:
  void use(Color color);
  void fill_all(std::span<const Rect> rectangles, Color color) override;

  std::unique_ptr<SDL_Window, decltype(&SDL_DestroyWindow)> window_{nullptr, SDL_DestroyWindow};
  std::unique_ptr<SDL_Renderer, decltype(&SDL_DestroyRenderer)> renderer_{nullptr,
                                                                          SDL_DestroyRenderer};
  SDL_Texture* picture_ = nullptr;  // The renderer owns it.
  std::vector<SDL_Rect> rectangles_;
};

}  // namespace duel
