#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>

#include "common/bad_link.hpp"
#include "online/terms.hpp"

namespace duel {

/// Without a relay, a player's id on the socket is their slot, and this is the spectator's.
inline constexpr std::uint64_t spectator_id = 2;

/// The command line.
struct Options {
  int slot = 0;
  std::string bind = "0";  ///< A port, or an address with one.
  std::string peer;        ///< Empty for a host, which waits.
  std::string transport = "udp";
  std::filesystem::path key_file;
  std::filesystem::path identity_file;
  std::string peer_key;       ///< With `identity_file`, instead of `key_file`.
  std::string spectator_key;  ///< Of the machine that may watch us.
  bool watches = false;       ///< `peer` is the player in `slot`.
  common::BadLink link;
  Terms terms;
  int speed = 1;
  std::uint64_t seed = 1;
  Bug bug = Bug::none;
  std::filesystem::path record_file;
  std::filesystem::path incident_file;
  int rejoin_wait = 0;   ///< Seconds of game time that an opponent has to come back.
  bool rejoins = false;  ///< The match is under way.

  // Instead of `peer` and `key_file`:
  std::string relay;
  std::string invite;  ///< Empty for a host.
  Character character = Character::monk;
  int matches = 1;

  // Instead of an online match:
  bool synctest = false;
  std::filesystem::path replay_file;
};

/// The options or, once help or an error has been printed, the exit code.
std::variant<Options, int> parse_options(int argc, char** argv);

}  // namespace duel
