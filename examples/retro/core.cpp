#include "retro/core.hpp"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <map>
#include <random>
#include <string_view>

#include <SDL.h>

#include "retro/files.hpp"

namespace retro {

using rollback::Error;
using rollback::ErrorCode;
using rollback::Result;

// The library, and what it calls back. Its callbacks have no argument to find us by.
struct Core::Plugin {
  static inline Core* core = nullptr;
  static Plugin& self() { return *core->plugin_; }

  // Looks a function up, and remembers one that is missing.
  template <class Function>
  Function* find(const char* symbol) {
    void* address = SDL_LoadFunction(library, symbol);
    missing = address == nullptr && missing == nullptr ? symbol : missing;
    return reinterpret_cast<Function*>(address);
  }
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name that is declared.
#define RETRO_FUNCTION(function) \
  decltype(&retro_##function) function = find<decltype(retro_##function)>("retro_" #function)

  explicit Plugin(void* opened) : library(opened) {}

  void* library;
  const char* missing = nullptr;
  RETRO_FUNCTION(api_version);
  RETRO_FUNCTION(get_system_info);
  RETRO_FUNCTION(get_system_av_info);
  RETRO_FUNCTION(set_environment);
  RETRO_FUNCTION(set_video_refresh);
  RETRO_FUNCTION(set_audio_sample);
  RETRO_FUNCTION(set_audio_sample_batch);
  RETRO_FUNCTION(set_input_poll);
  RETRO_FUNCTION(set_input_state);
  RETRO_FUNCTION(set_controller_port_device);
  RETRO_FUNCTION(init);
  RETRO_FUNCTION(deinit);
  RETRO_FUNCTION(load_game);
  RETRO_FUNCTION(unload_game);
  RETRO_FUNCTION(run);
  RETRO_FUNCTION(serialize_size);
  RETRO_FUNCTION(serialize);
  RETRO_FUNCTION(unserialize);
  RETRO_FUNCTION(get_memory_data);
  RETRO_FUNCTION(get_memory_size);
#undef RETRO_FUNCTION
  // NOLINTEND(bugprone-macro-parentheses)

  std::string game_path;
  std::vector<std::byte> game;
  std::string system_folder;
  std::string save_folder;
  std::map<std::string, std::string, std::less<>> options;
  std::array<char, 200> complaint{};
  bool wants_gpu = false;
  bool started = false;
  bool has_game = false;
  Pads pads{};
  unsigned turbo_buttons = 0;
  bool shown = false;

  template <class Value>
  static bool answer(void* data, Value value) {
    if (data != nullptr) {
      *static_cast<Value*>(data) = value;
    }
    return true;
  }

  // Every machine must have the same options, so each keeps its default: "Title; default|other".
  bool take_defaults(const retro_variable* variable) {
    for (; variable != nullptr && variable->key != nullptr; ++variable) {
      const std::string_view text = variable->value != nullptr ? variable->value : "";
      if (const std::size_t title_end = text.find("; "); title_end != std::string_view::npos) {
        const std::string_view values = text.substr(title_end + 2);
        options.emplace(variable->key, values.substr(0, values.find('|')));
      }
    }
    return true;
  }

  // Cores keep the rhythm of a turbo button outside their state, so a rollback would change it.
  bool find_turbo_buttons(const retro_input_descriptor* input) {
    for (; input != nullptr && input->description != nullptr; ++input) {
      if (input->device == RETRO_DEVICE_JOYPAD && input->id < 16 &&
          std::string_view(input->description).starts_with("Turbo")) {
        turbo_buttons |= 1U << input->id;
      }
    }
    return true;
  }

  bool give_option(retro_variable& variable) const {
    const auto found = options.find(variable.key != nullptr ? variable.key : "");
    variable.value = found != options.end() ? found->second.c_str() : nullptr;
    return variable.value != nullptr;
  }

  static bool on_request(unsigned request, void* data) {
    switch (request) {
      case RETRO_ENVIRONMENT_GET_CAN_DUPE:
        return answer(data, true);
      case RETRO_ENVIRONMENT_GET_VARIABLE_UPDATE:
        return answer(data, false);
      case RETRO_ENVIRONMENT_GET_SYSTEM_DIRECTORY:
        return answer(data, self().system_folder.c_str());
      case RETRO_ENVIRONMENT_GET_SAVE_DIRECTORY:
        return answer(data, self().save_folder.c_str());
      case RETRO_ENVIRONMENT_GET_LOG_INTERFACE:
        return answer(data, retro_log_callback{on_log});
      case RETRO_ENVIRONMENT_GET_AUDIO_VIDEO_ENABLE:
        // Sound stays on, since a sound chip that rests ends up in another state.
        return answer(data, self().shown ? 3 : 2);
      case RETRO_ENVIRONMENT_SET_VARIABLES:
        return self().take_defaults(static_cast<const retro_variable*>(data));
      case RETRO_ENVIRONMENT_GET_VARIABLE:
        return self().give_option(*static_cast<retro_variable*>(data));
      case RETRO_ENVIRONMENT_SET_INPUT_DESCRIPTORS:
        return self().find_turbo_buttons(static_cast<const retro_input_descriptor*>(data));
      case RETRO_ENVIRONMENT_SET_PIXEL_FORMAT:
        core->picture.format = *static_cast<const retro_pixel_format*>(data);
        return core->picture.format <= RETRO_PIXEL_FORMAT_RGB565;
      case RETRO_ENVIRONMENT_SET_GEOMETRY:
        core->av.geometry.aspect_ratio =
            static_cast<const retro_game_geometry*>(data)->aspect_ratio;
        return true;
      case RETRO_ENVIRONMENT_SET_HW_RENDER:
        self().wants_gpu = true;
        return false;
      default:
        return false;
    }
  }

  // NOLINTNEXTLINE(modernize-avoid-variadic-functions): libretro's own signature.
  [[gnu::format(printf, 2, 3)]] static void on_log(retro_log_level level, const char* format, ...) {
    if (level == RETRO_LOG_ERROR) {
      std::va_list values;  // NOLINT(cppcoreguidelines-init-variables)
      va_start(values, format);
      std::vsnprintf(self().complaint.data(), self().complaint.size(), format, values);
      va_end(values);
    }
  }

  static void on_picture(const void* data, unsigned width, unsigned height, std::size_t pitch) {
    if (!self().shown || data == nullptr || width > 4096 || height > 4096) {
      return;
    }
    Picture& picture = core->picture;
    picture.width = static_cast<int>(width);
    picture.height = static_cast<int>(height);
    const auto row = static_cast<std::size_t>(picture.pitch());
    picture.pixels.resize(row * height);
    for (std::size_t line = 0; line < height; ++line) {
      std::copy_n(static_cast<const std::byte*>(data) + (line * pitch), row,
                  picture.pixels.data() + (line * row));
    }
  }

  static std::size_t on_sound(const std::int16_t* samples, std::size_t pairs) {
    std::vector<std::int16_t>& sound = core->sound;
    if (self().shown && 2 * pairs <= sound.capacity() - sound.size()) {
      sound.insert(sound.end(), samples, samples + (2 * pairs));
    }
    return pairs;
  }

  static std::int16_t on_button(unsigned port, unsigned device, unsigned /*index*/, unsigned id) {
    if (port >= self().pads.size() || (device & RETRO_DEVICE_MASK) != RETRO_DEVICE_JOYPAD) {
      return 0;
    }
    const unsigned pad = self().pads[port] & ~self().turbo_buttons;
    if (id == RETRO_DEVICE_ID_JOYPAD_MASK) {
      return static_cast<std::int16_t>(pad);
    }
    return static_cast<std::int16_t>(id < 16 ? (pad >> id) & 1U : 0);
  }

  // A battery save that only one machine has would be a desync, so the core gets an empty folder.
  Result<void> make_save_folder() {
    std::error_code error;
    const std::filesystem::path folder = std::filesystem::temp_directory_path(error) /
                                         ("retro-" + std::to_string(std::random_device()()));
    if (error || !std::filesystem::create_directory(folder, error)) {
      return Error(ErrorCode::system_error, "cannot make a temporary folder for the core");
    }
    save_folder = utf8_of(folder);
    return {};
  }

  Result<void> start() {
    retro_system_info info{};
    get_system_info(&info);
    const auto text = [](const char* given) { return std::string(given != nullptr ? given : ""); };
    core->name = text(info.library_name) + ' ' + text(info.library_version);
    core->name.erase(core->name.find_last_not_of(' ') + 1);
    set_environment(on_request);
    set_video_refresh(on_picture);
    set_audio_sample_batch(on_sound);
    set_audio_sample(
        [](std::int16_t left, std::int16_t right) { on_sound(std::array{left, right}.data(), 1); });
    set_input_poll([] {});
    set_input_state(on_button);
    init();
    started = true;
    const retro_game_info content{game_path.c_str(), game.data(), game.size(), nullptr};
    has_game = load_game(&content);
    if (!has_game) {
      const std::string_view said = complaint.data();
      return Error(ErrorCode::wrong_game, core->name, " cannot load \"", game_path, "\". ",
                   wants_gpu ? "It needs OpenGL or Vulkan, which retro does not offer"
                             : "It takes files of these kinds: " + text(info.valid_extensions),
                   said.empty() ? "" : ". It said: ", said.substr(0, said.find('\n')));
    }
    set_controller_port_device(0, RETRO_DEVICE_JOYPAD);
    set_controller_port_device(1, RETRO_DEVICE_JOYPAD);
    get_system_av_info(&core->av);
    return {};
  }
};

Core::Core() = default;

Result<std::unique_ptr<Core>> Core::open(const std::string& library, const std::string& game,
                                         const std::string& system_folder) {
  if (Plugin::core != nullptr) {
    return Error(ErrorCode::invalid_state, "a core is already open");
  }
  if (const auto size = size_of_file("the core", library); !size) {
    return size.error();
  }
  auto bytes = read_file("the game", game, 1024);
  if (!bytes) {
    return bytes.error();
  }
  // A bare name would be looked for among the system's libraries.
  void* opened = SDL_LoadObject(utf8_of(std::filesystem::absolute(path_of(library))).c_str());
  if (opened == nullptr) {
    return Error(ErrorCode::invalid_argument, "\"", library,
                 "\" is not a libretro core for this machine: ", SDL_GetError());
  }
  std::unique_ptr<Core> core(new Core);
  core->plugin_ = std::make_unique<Plugin>(opened);
  Plugin::core = core.get();
  Plugin& plugin = *core->plugin_;
  if (plugin.missing != nullptr || plugin.api_version() != RETRO_API_VERSION) {
    return Error(ErrorCode::invalid_argument, "\"", library, "\" is not a libretro core: it lacks ",
                 plugin.missing != nullptr ? plugin.missing : "version 1 of the API");
  }
  core->game_hash = rollback::checksum_of(*bytes);
  plugin.game = std::move(*bytes);
  plugin.game_path =
      utf8_of(std::filesystem::absolute(path_of(game)));  // Some cores need a folder.
  plugin.system_folder = system_folder;
  Result<void> started = plugin.make_save_folder();
  if (started = started ? plugin.start() : started; !started) {
    return started.error();
  }
  // So that a frame allocates nothing.
  const retro_game_geometry& geometry = core->av.geometry;
  core->picture.pixels.reserve(std::size_t{4} * std::min(geometry.max_width, 4096U) *
                               std::min(geometry.max_height, 4096U));
  core->sound.reserve(1U << 18U);
  return core;
}

Core::~Core() {
  if (plugin_->has_game) {
    plugin_->unload_game();
  }
  if (plugin_->started) {
    plugin_->deinit();
  }
  SDL_UnloadObject(plugin_->library);
  if (std::error_code ignored; !plugin_->save_folder.empty()) {
    std::filesystem::remove_all(path_of(plugin_->save_folder), ignored);
  }
  Plugin::core = nullptr;
}

void Core::run(Pads pads, bool shown) {
  plugin_->pads = pads;
  plugin_->shown = shown;
  plugin_->run();
}

std::size_t Core::state_size() const {
  return plugin_->serialize_size();
}

bool Core::save(std::span<std::byte> state) {
  std::ranges::fill(state, std::byte{0});  // Some cores leave gaps.
  return plugin_->serialize(state.data(), state.size());
}

bool Core::load(rollback::Bytes state) {
  plugin_->shown = false;
  return plugin_->unserialize(state.data(), state.size());
}

std::span<std::byte> Core::memory() const {
  auto* data = static_cast<std::byte*>(plugin_->get_memory_data(RETRO_MEMORY_SYSTEM_RAM));
  return {data, data != nullptr ? plugin_->get_memory_size(RETRO_MEMORY_SYSTEM_RAM) : 0};
}

}  // namespace retro
