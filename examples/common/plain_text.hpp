#pragma once

#include <algorithm>
#include <string>

namespace common {

/// For a message that repeats an argument, which must not steer the terminal. The SDK's own errors
/// need no such care.
inline std::string plain_text(std::string text) {
  std::ranges::replace_if(text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return text;
}

}  // namespace common
