#include "media/window.hpp"

#include <stdexcept>

namespace duel {
namespace {

template <class Object>
Object* created(Object* object) {
  if (object == nullptr) {
    throw std::runtime_error(std::string("cannot open a window: ") + SDL_GetError());
  }
  return object;
}

}  // namespace

Window::Window(int scale, bool vsync) {
  SDL_SetHint(SDL_HINT_RENDER_BATCHING, "1");
  window_.reset(created(SDL_CreateWindow("duel", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                         width * scale, height * scale, SDL_WINDOW_RESIZABLE)));
  const Uint32 flags = SDL_RENDERER_TARGETTEXTURE | (vsync ? SDL_RENDERER_PRESENTVSYNC : 0);
  renderer_.reset(created(SDL_CreateRenderer(window_.get(), -1, flags)));
  picture_ = created(SDL_CreateTexture(renderer_.get(), SDL_PIXELFORMAT_RGB888,
                                       SDL_TEXTUREACCESS_TARGET, width, height));
  SDL_RenderSetLogicalSize(renderer_.get(), width, height);
  SDL_SetRenderTarget(renderer_.get(), picture_);
  fill({0, 0, width, height}, color::night);
}

void Window::set_title(const std::string& title) {
  SDL_SetWindowTitle(window_.get(), title.c_str());
}

void Window::toggle_full_screen() {
  constexpr Uint32 full = SDL_WINDOW_FULLSCREEN_DESKTOP;
  SDL_SetWindowFullscreen(window_.get(), (SDL_GetWindowFlags(window_.get()) & full) ^ full);
}

void Window::use(Color color) {
  SDL_SetRenderDrawBlendMode(renderer_.get(),
                             color.alpha == 255 ? SDL_BLENDMODE_NONE : SDL_BLENDMODE_BLEND);
  SDL_SetRenderDrawColor(renderer_.get(), color.red, color.green, color.blue, color.alpha);
}

void Window::present() {
  SDL_SetRenderTarget(renderer_.get(), nullptr);
  use({});
  SDL_RenderClear(renderer_.get());
  SDL_RenderCopy(renderer_.get(), picture_, nullptr, nullptr);
  SDL_RenderPresent(renderer_.get());
  SDL_SetRenderTarget(renderer_.get(), picture_);
}

void Window::fill_all(std::span<const Rect> rectangles, Color color) {
  rectangles_.clear();
  for (const Rect& rectangle : rectangles) {
    rectangles_.push_back({rectangle.x, rectangle.y, rectangle.w, rectangle.h});
  }
  if (!rectangles_.empty()) {
    use(color);
    SDL_RenderFillRects(renderer_.get(), rectangles_.data(), static_cast<int>(rectangles_.size()));
  }
}

}  // namespace duel
