#include "retro/window.hpp"

#include <cmath>
#include <iostream>
#include <utility>

namespace retro {
namespace {

struct Binding {
  std::array<SDL_Scancode, 2> keys;  // By seat. They name places, whatever the layout.
  SDL_GameControllerButton button;
};

// By RETRO_DEVICE_ID_JOYPAD_*. A RetroPad has B at the bottom, where SDL has A.
constexpr std::array<Binding, 12> bindings{{
    {{SDL_SCANCODE_F, SDL_SCANCODE_COMMA}, SDL_CONTROLLER_BUTTON_A},
    {{SDL_SCANCODE_R, SDL_SCANCODE_K}, SDL_CONTROLLER_BUTTON_X},
    {{SDL_SCANCODE_TAB, SDL_SCANCODE_RSHIFT}, SDL_CONTROLLER_BUTTON_BACK},
    {{SDL_SCANCODE_SPACE, SDL_SCANCODE_RETURN}, SDL_CONTROLLER_BUTTON_START},
    {{SDL_SCANCODE_W, SDL_SCANCODE_UP}, SDL_CONTROLLER_BUTTON_DPAD_UP},
    {{SDL_SCANCODE_S, SDL_SCANCODE_DOWN}, SDL_CONTROLLER_BUTTON_DPAD_DOWN},
    {{SDL_SCANCODE_A, SDL_SCANCODE_LEFT}, SDL_CONTROLLER_BUTTON_DPAD_LEFT},
    {{SDL_SCANCODE_D, SDL_SCANCODE_RIGHT}, SDL_CONTROLLER_BUTTON_DPAD_RIGHT},
    {{SDL_SCANCODE_G, SDL_SCANCODE_PERIOD}, SDL_CONTROLLER_BUTTON_B},
    {{SDL_SCANCODE_T, SDL_SCANCODE_L}, SDL_CONTROLLER_BUTTON_Y},
    {{SDL_SCANCODE_Q, SDL_SCANCODE_I}, SDL_CONTROLLER_BUTTON_LEFTSHOULDER},
    {{SDL_SCANCODE_E, SDL_SCANCODE_O}, SDL_CONTROLLER_BUTTON_RIGHTSHOULDER},
}};

// By retro_pixel_format.
constexpr std::array<Uint32, 3> pixel_formats{SDL_PIXELFORMAT_RGB555, SDL_PIXELFORMAT_RGB888,
                                              SDL_PIXELFORMAT_RGB565};

}  // namespace

rollback::Result<std::unique_ptr<Window>> Window::open(const Core& core) {
  std::unique_ptr<Window> opened(new Window(core));
  if (SDL_Init(SDL_INIT_VIDEO | SDL_INIT_GAMECONTROLLER) == 0) {
    opened->window_ =
        SDL_CreateWindow("retro", SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED,
                         static_cast<int>(672 * opened->aspect_ratio()), 672, SDL_WINDOW_RESIZABLE);
  }
  if (opened->window_ != nullptr) {
    opened->renderer_ = SDL_CreateRenderer(opened->window_, -1, SDL_RENDERER_PRESENTVSYNC);
  }
  if (opened->renderer_ == nullptr) {
    return rollback::Error(rollback::ErrorCode::system_error, "cannot open a window (",
                           SDL_GetError(), "); --headless needs none");
  }
  SDL_AudioSpec wanted{};
  wanted.freq = static_cast<int>(std::lround(core.av.timing.sample_rate));
  wanted.format = AUDIO_S16SYS;
  wanted.channels = 2;
  wanted.samples = 512;
  if (SDL_InitSubSystem(SDL_INIT_AUDIO) == 0) {
    opened->speaker_ = SDL_OpenAudioDevice(nullptr, 0, &wanted, nullptr, 0);
  }
  if (opened->speaker_ == 0) {
    std::cout << "There is no sound: " << SDL_GetError() << '\n';
  }
  SDL_PauseAudioDevice(opened->speaker_, 0);
  return opened;
}

Window::~Window() {
  gamepads_ = {};
  SDL_CloseAudioDevice(speaker_);
  SDL_DestroyRenderer(renderer_);
  SDL_DestroyWindow(window_);
  SDL_Quit();
}

double Window::aspect_ratio() const {
  const retro_game_geometry& geometry = core_.av.geometry;
  const double ratio = geometry.aspect_ratio > 0
                           ? static_cast<double>(geometry.aspect_ratio)
                           : geometry.base_width / std::max<double>(geometry.base_height, 1);
  return std::clamp(ratio, 0.25, 4.0);
}

bool Window::read_events() {
  bool stays = true;
  for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
    gamepads_.handle(event);
    note_tap(event);
    const bool is_press = event.type == SDL_KEYDOWN && event.key.repeat == 0;
    const SDL_Scancode key = is_press ? event.key.keysym.scancode : SDL_SCANCODE_UNKNOWN;
    stays = stays && event.type != SDL_QUIT && key != SDL_SCANCODE_ESCAPE;
    if (key == SDL_SCANCODE_F11) {
      constexpr Uint32 full = SDL_WINDOW_FULLSCREEN_DESKTOP;
      SDL_SetWindowFullscreen(window_, ~SDL_GetWindowFlags(window_) & full);
    }
  }
  return stays;
}

void Window::note_tap(const SDL_Event& event) {
  for (std::size_t seat = 0; seat < tapped_.size(); ++seat) {
    for (std::size_t id = 0; id < bindings.size(); ++id) {
      if ((event.type == SDL_KEYDOWN && event.key.keysym.scancode == bindings[id].keys[seat]) ||
          (event.type == SDL_CONTROLLERBUTTONDOWN &&
           gamepads_.is_press(seat, bindings[id].button, event.cbutton))) {
        tapped_[seat] |= static_cast<std::uint16_t>(1U << id);
      }
    }
  }
}

Pads Window::take_pads() {
  const Uint8* keys = SDL_GetKeyboardState(nullptr);
  Pads pads = std::exchange(tapped_, {});
  for (std::size_t seat = 0; seat < pads.size(); ++seat) {
    for (std::size_t id = 0; id < bindings.size(); ++id) {
      if (keys[bindings[id].keys[seat]] != 0 || gamepads_.holds(seat, bindings[id].button)) {
        pads[seat] |= static_cast<std::uint16_t>(1U << id);
      }
    }
  }
  return pads;
}

void Window::play(double slowness) {
  if (speaker_ != 0) {
    const auto sound = pacer_.pace(core_.sound, SDL_GetQueuedAudioSize(speaker_) / 4, slowness);
    SDL_QueueAudio(speaker_, sound.data(), static_cast<Uint32>(sound.size_bytes()));
  }
}

void Window::draw() {
  const Picture& picture = core_.picture;
  SDL_RenderClear(renderer_);
  if (!picture.pixels.empty() && picture.format <= RETRO_PIXEL_FORMAT_RGB565) {
    if (texture_size_.x != picture.width || texture_size_.y != picture.height) {
      SDL_DestroyTexture(texture_);
      texture_size_ = {picture.width, picture.height};
      texture_ = SDL_CreateTexture(renderer_, pixel_formats[picture.format],
                                   SDL_TEXTUREACCESS_STREAMING, picture.width, picture.height);
    }
    SDL_RenderSetLogicalSize(renderer_, static_cast<int>(picture.height * aspect_ratio()),
                             picture.height);
    SDL_UpdateTexture(texture_, nullptr, picture.pixels.data(), picture.pitch());
    SDL_RenderCopy(renderer_, texture_, nullptr, nullptr);
  }
  SDL_RenderPresent(renderer_);
}

void Window::set_title(const std::string& text) {
  SDL_SetWindowTitle(window_, ("retro: " + text).c_str());
}

}  // namespace retro
