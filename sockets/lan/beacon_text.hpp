#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

#include <rollback/result.hpp>

#include "src/basics/characters.hpp"

// The texts of a beacon, which are safe to draw or print as they are.
namespace rollback::detail::lan {

inline bool is_plain(const Character& character) noexcept {
  return character.code != Character::malformed && !character.is_control() &&
         !character.sets_direction() && !character.within(0x2028, 0x2029);
}

inline bool is_plain_text(std::string_view text) noexcept {
  while (!text.empty()) {
    const Character character = first_character(text);
    if (!is_plain(character)) {
      return false;
    }
    text.remove_prefix(character.size);
  }
  return true;
}

inline Result<void> check_text(std::string_view field, std::string_view text, std::size_t limit,
                               ErrorCode code) noexcept {
  if (text.size() > limit) {
    return Error(code, field, " has ", text.size(), " bytes; a LAN beacon takes up to ", limit);
  }
  if (!is_plain_text(text)) {
    return Error(code, field, " must be UTF-8 with no control characters");
  }
  return {};
}

// A copy that ends in NUL. It is cut between characters, and "?" stands for one that is not plain.
template <std::size_t Capacity>
class PlainText {
public:
  PlainText() noexcept = default;

  explicit PlainText(std::string_view text) noexcept {
    while (!text.empty()) {
      const Character character = first_character(text);
      const std::string_view kept = is_plain(character) ? text.substr(0, character.size) : "?";
      if (size_ + kept.size() > Capacity) {
        return;
      }
      std::ranges::copy(kept, letters_.data() + size_);
      size_ += kept.size();
      text.remove_prefix(character.size);
    }
  }

  [[nodiscard]] std::string_view view() const noexcept { return {letters_.data(), size_}; }

private:
  std::array<char, Capacity + 1> letters_{};
  std::size_t size_ = 0;
};

}  // namespace rollback::detail::lan
