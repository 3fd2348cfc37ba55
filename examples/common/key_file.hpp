#pragma once

#include <array>
#include <filesystem>
#include <fstream>
#include <string_view>

#include <rollback/result.hpp>

namespace common {

/// Reads the PairKey or Identity that `option` names, and that `rollback keygen KIND` made.
template <class Key>
rollback::Result<Key> read_key(const std::filesystem::path& path, std::string_view option,
                               std::string_view kind) {
  std::ifstream file(path, std::ios::binary);
  std::array<char, 1024> text{};
  file.read(text.data(), text.size());
  if (!file.eof()) {
    // The path is not shown, in case it is a key that was pasted by mistake.
    return rollback::Error(
        rollback::ErrorCode::invalid_key, option,
        " must name a readable file of under 1 KiB; make one with `rollback keygen ", kind,
        " > FILE`");
  }
  return Key::parse({text.data(), static_cast<std::size_t>(file.gcount())});
}

}  // namespace common
