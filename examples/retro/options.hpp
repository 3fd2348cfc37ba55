#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "common/bad_link.hpp"
#include "retro/emulator.hpp"

namespace retro {

/// The command line. Paths are UTF-8.
struct Options {
  std::string core;
  std::string game;
  std::string system_folder;
  std::string state_file;
  std::string record_file;
  std::string replay_file;

  std::string relay;
  std::optional<std::string> invite;
  std::string identity_file;
  bool watch = false;
  int input_delay = 2;
  Check check = Check::memory;
  common::BadLink link;

  bool headless = false;
  bool synctest = false;
  std::optional<std::uint32_t> bot;
  rollback::Frame frames = 0;
  rollback::Frame corrupt_at = 0;
};

/// The options, or the exit code after the help or an error has been printed.
std::variant<Options, int> parse_options(int argc, char** argv);

}  // namespace retro
