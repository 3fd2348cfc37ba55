#pragma once

#include <csignal>

namespace common {

/// True once SIGINT or SIGTERM has come. It listens from the first call on.
inline bool is_asked_to_quit() {
  static volatile std::sig_atomic_t asked = 0;
  constexpr auto ask = [](int /*signal*/) { asked = 1; };
  static const bool listening =
      std::signal(SIGINT, ask) != SIG_ERR && std::signal(SIGTERM, ask) != SIG_ERR;
  return listening && asked != 0;
}

}  // namespace common
