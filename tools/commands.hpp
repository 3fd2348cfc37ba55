#pragma once

// The subcommands of `rollback`. Only main.cpp knows the command line. Each returns an exit status.

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "src/basics/printable.hpp"

namespace rollback::tool {

inline constexpr int exit_ok = 0;
inline constexpr int exit_bad_input = 1;
inline constexpr int exit_usage = 2;
inline constexpr int exit_files_differ = 3;
inline constexpr int exit_not_vouched = 3;

// The message may repeat a name, or be an exception's.
inline int fail(std::string_view message) {
  std::fprintf(stderr, "rollback: %s\n", detail::printable(message).c_str());
  return exit_bad_input;
}

int decode(bool native, bool hot_join);

enum class KeyKind { pair, identity, public_key };
int keygen(KeyKind kind);

enum class Format { text, json };
int replay_info(const std::filesystem::path& path, Format format);
int replay_diff(const std::filesystem::path& first_path, const std::filesystem::path& second_path,
                Format format);

struct LanOptions {
  std::string game;
  std::uint16_t port = 0;
  std::uint32_t seconds = 2;
};
int list_lan_rooms(const LanOptions& options, Format format);

struct VerifyTexts {
  std::vector<std::string> keys;
  std::vector<std::string> match_id;  // At most one, as is the next.
  std::vector<std::string> match_seed;
  bool accept_given_states = false;
};
int replay_verify(const std::filesystem::path& path, const VerifyTexts& texts, Format format);

}  // namespace rollback::tool
