#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include <rollback/room.hpp>

namespace rollback::detail {

// RoomConfig::build. It is printable ASCII, so one from the network is safe in any message.
class BuildName {
public:
  static std::optional<BuildName> from(std::string_view text) noexcept {
    if (text.size() > Room::max_build_size ||
        !std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; })) {
      return std::nullopt;
    }
    BuildName name;
    std::ranges::copy(text, name.letters_.begin());
    return name;
  }

  // Reads what bytes() gives.
  static std::optional<BuildName> read(Bytes padded) noexcept {
    const std::string_view text(reinterpret_cast<const char*>(padded.data()), padded.size());
    return from(text.substr(0, text.find_last_not_of('\0') + 1));
  }

  [[nodiscard]] Bytes bytes() const noexcept { return std::as_bytes(std::span(letters_)); }

  [[nodiscard]] std::string_view text() const noexcept {
    return {letters_.begin(), std::ranges::find(letters_, '\0')};
  }

  friend bool operator==(const BuildName&, const BuildName&) = default;

private:
  std::array<char, Room::max_build_size> letters_{};
};

}  // namespace rollback::detail
