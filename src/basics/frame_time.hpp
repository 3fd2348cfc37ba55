#pragma once

#include <cmath>
#include <cstdint>

#include <rollback/config.hpp>
#include <rollback/types.hpp>

namespace rollback::detail {

// Machines and files give a frame rate in millionths of a frame a second.
inline constexpr std::uint32_t rate_unit = 1'000'000;

constexpr std::uint32_t whole_rate(int fps) noexcept {
  return static_cast<std::uint32_t>(fps) * rate_unit;
}

// False for NaN.
inline bool rounds_to(double exact_fps, int fps) noexcept {
  return std::abs(exact_fps - fps) <= 0.5;
}

// For a Config that has been checked.
inline std::uint32_t rate_of(const Config& config) noexcept {
  return config.exact_fps > 0
             ? static_cast<std::uint32_t>(std::llround(config.exact_fps * rate_unit))
             : whole_rate(config.fps);
}

// One frame, to the nearest nanosecond.
constexpr Duration frame_time_at(std::uint32_t rate) noexcept {
  return ((Duration(std::chrono::seconds(1)) * rate_unit) + Duration(rate / 2)) / rate;
}

constexpr Duration frame_time_of(int fps) noexcept {
  return frame_time_at(whole_rate(fps));
}

inline Duration frame_time_of(const Config& config) noexcept {
  return frame_time_at(rate_of(config));
}

}  // namespace rollback::detail
