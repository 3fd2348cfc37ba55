// A libretro core with the bad habits of real ones: it boots into random memory, runs on when it
// saves, leaves a gap and noise in its state, and trusts the size of a state. Its game is a text
// file, in which a word may ask for a worse habit.

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>

#include <libretro.h>

namespace {

struct Console {
  std::uint32_t magic = 0x54455354;
  std::uint32_t noise = 0;
  std::uint32_t cycles = 0;
  std::array<std::uint32_t, 2048> memory{};
};

constexpr std::size_t gap = 64;

Console console;
std::string habits;
std::uint32_t unsaved = 0;
retro_video_refresh_t show = nullptr;
retro_audio_sample_t sound = nullptr;
retro_input_state_t is_held = nullptr;

bool has(const char* habit) {
  return habits.find(habit) != std::string::npos;
}

}  // namespace

unsigned retro_api_version() {
  return RETRO_API_VERSION;
}

void retro_get_system_info(retro_system_info* info) {
  const char* version = std::getenv("TEST_CORE_VERSION");
  *info = {"Test core", version != nullptr ? version : "1", "txt", false, false};
}

void retro_get_system_av_info(retro_system_av_info* info) {
  *info = {{2, 1, 2, 1, 0}, {119.455, 11945.5}};
}

void retro_set_environment(retro_environment_t ask) {
  std::array<retro_input_descriptor, 2> inputs{
      {{0, RETRO_DEVICE_JOYPAD, 0, RETRO_DEVICE_ID_JOYPAD_X, "Turbo A"}}};
  ask(RETRO_ENVIRONMENT_SET_INPUT_DESCRIPTORS, inputs.data());
}

void retro_set_video_refresh(retro_video_refresh_t callback) {
  show = callback;
}
void retro_set_audio_sample(retro_audio_sample_t callback) {
  sound = callback;
}
void retro_set_audio_sample_batch(retro_audio_sample_batch_t /*unused*/) {}
void retro_set_input_poll(retro_input_poll_t /*unused*/) {}
void retro_set_input_state(retro_input_state_t callback) {
  is_held = callback;
}
void retro_set_controller_port_device(unsigned /*port*/, unsigned /*device*/) {}
void retro_init() {}
void retro_deinit() {}
void retro_unload_game() {}

bool retro_load_game(const retro_game_info* game) {
  habits.assign(static_cast<const char*>(game->data), game->size);
  console = {};
  console.memory[2] = std::random_device()();
  return !has("unloadable");
}

// The first two words of memory, and the two pixels, are the pads.
void retro_run() {
  std::array<std::uint16_t, 2> pads{};
  for (unsigned port = 0; port < 2; ++port) {
    for (unsigned id = 0; id < 16; ++id) {
      pads[port] |=
          static_cast<std::uint16_t>(is_held(port, RETRO_DEVICE_JOYPAD, 0, id) != 0 ? 1U << id : 0);
    }
    console.memory[port] = pads[port];
    console.memory[2] = (console.memory[2] * 31) + pads[port] + ++console.cycles;
  }
  console.memory[3] = has("forgetful") ? ++unsaved : 0;
  show(pads.data(), 2, 1, sizeof pads);
  for (std::int16_t sample = 0; sample < 100; ++sample) {
    sound(sample, sample);
  }
}

std::size_t retro_serialize_size() {
  return has("stateless") ? 0 : sizeof console + gap;
}

bool retro_serialize(void* data, std::size_t /*size*/) {
  ++console.cycles;
  console.noise = ++unsaved;
  std::memcpy(data, &console, sizeof console);
  return !has("unsavable");
}

bool retro_unserialize(const void* data, std::size_t /*size*/) {
  if (std::memcmp(data, &console.magic, sizeof console.magic) != 0) {
    return false;
  }
  std::memcpy(&console, data, sizeof console);
  return true;
}

void* retro_get_memory_data(unsigned /*id*/) {
  return console.memory.data();
}
std::size_t retro_get_memory_size(unsigned /*id*/) {
  return sizeof console.memory;
}
