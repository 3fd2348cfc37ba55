#pragma once

#include <string>

#include <rollback/session.hpp>

namespace common {

/// Such as "Catching up: 40%".
inline std::string progress_text(const rollback::Progress& progress) {
  std::string what = "Seeking";
  if (progress.activity == rollback::Activity::receiving_state) {
    what = "Receiving the match";
  } else if (progress.activity == rollback::Activity::catching_up) {
    what = "Catching up";
  }
  return what + ": " + std::to_string(100 * progress.done / progress.total) + '%';
}

}  // namespace common
