#pragma once

#include <iomanip>
#include <sstream>
#include <string>

#include <rollback/config.hpp>

namespace rollback::tool {

inline double exact_fps_of(const Config& config) {
  return config.exact_fps > 0 ? config.exact_fps : config.fps;
}

// "60" or "59.7275".
inline std::string fps_text(const Config& config) {
  std::ostringstream text;
  text << std::setprecision(10) << exact_fps_of(config);
  return text.str();
}

}  // namespace rollback::tool
