#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include <rollback/result.hpp>

namespace retro {

/// SDL and libretro take UTF-8 on every system; a path does not.
inline std::filesystem::path path_of(const std::string& utf8) {
  return std::u8string(utf8.begin(), utf8.end());
}

inline std::string utf8_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

/// The size of a file that is not empty. `what` names it in an error, as "the game".
inline rollback::Result<std::uintmax_t> size_of_file(std::string_view what,
                                                     const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path_of(path), error);
  if (error || size == 0) {
    return rollback::Error(rollback::ErrorCode::file_not_found, "cannot read ", what, " \"", path,
                           "\": ", error ? error.message() : "it is empty");
  }
  return size;
}

inline rollback::Result<std::vector<std::byte>> read_file(std::string_view what,
                                                          const std::string& path,
                                                          std::uintmax_t max_mebibytes) {
  const auto size = size_of_file(what, path);
  if (!size) {
    return size.error();
  }
  if (*size > max_mebibytes << 20U) {
    return rollback::Error(rollback::ErrorCode::file_too_large, what, " \"", path,
                           "\" is larger than ", max_mebibytes, " MiB");
  }
  std::vector<std::byte> bytes(static_cast<std::size_t>(*size));
  if (!std::ifstream(path_of(path), std::ios::binary)
           .read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(*size))) {
    return rollback::Error(rollback::ErrorCode::system_error, "cannot read ", what, " \"", path,
                           "\"");
  }
  return bytes;
}

}  // namespace retro
