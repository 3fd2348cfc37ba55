#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <libretro.h>

#include <rollback/result.hpp>
#include <rollback/types.hpp>

namespace retro {

/// For each of two players, a bit for each RETRO_DEVICE_ID_JOYPAD_*.
using Pads = std::array<std::uint16_t, 2>;

/// The newest picture that a core drew. Its rows have no padding.
struct Picture {
  retro_pixel_format format = RETRO_PIXEL_FORMAT_0RGB1555;
  int width = 0;
  int height = 0;
  std::vector<std::byte> pixels;

  [[nodiscard]] int pitch() const {
    return width * (format == RETRO_PIXEL_FORMAT_XRGB8888 ? 4 : 2);
  }
};

/// A libretro core with a game in it. Cores keep everything in globals, so a process has only one.
class Core {
public:
  /// Paths are UTF-8. `system_folder` is where the core looks for firmware.
  static rollback::Result<std::unique_ptr<Core>> open(const std::string& library,
                                                      const std::string& game,
                                                      const std::string& system_folder);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core();

  /// Runs one frame. One that is not `shown` leaves `picture` and `sound` alone.
  void run(Pads pads, bool shown);

  [[nodiscard]] std::size_t state_size() const;
  [[nodiscard]] bool save(std::span<std::byte> state);
  [[nodiscard]] bool load(rollback::Bytes state);

  /// The console's main memory. It is empty if the core does not show it.
  [[nodiscard]] std::span<std::byte> memory() const;

  std::string name;  ///< With its version.
  rollback::Checksum game_hash;
  retro_system_av_info av{};
  Picture picture;
  std::vector<std::int16_t> sound;  ///< Left, right, and so on. Clear it once it is played.

private:
  struct Plugin;
  Core();

  std::unique_ptr<Plugin> plugin_;
};

}  // namespace retro
