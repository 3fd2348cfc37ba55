#pragma once

#include <span>
#include <string>
#include <string_view>

#include <rollback/result.hpp>

#include "common/bad_link.hpp"

namespace duel {

/// Where a room is, as the player gave it. A host has no invite, and a guest may have no relay.
struct Destination {
  std::string relay;
  std::string invite;
};

/// The command line. Its text is UTF-8.
struct Options {
  std::string mode;  ///< Empty for the menu.
  Destination hosting;
  Destination joining;
  std::string room_name;
  std::string replay_file;
  std::string replay_folder;
  bool record = true;
  bool vsync = true;
  bool quick = false;
  bool help = false;
  common::BadLink link;
  int scale = 2;
};

inline constexpr std::string_view usage = R"(Usage: duel [MODE] [OPTION...]

With no mode it shows a menu. A mode asks for whatever it was not given.
  bot | versus          Play on this machine
  lan                   Host, play in or watch a room on the LAN, with no server
  host                  Open a room at a relay, and copy and print its invite
  join [INVITE]         Play in a room
  rejoin                Get back into the match that you had joined, after a crash
  watch [INVITE]        Spectate in a room
  replay [FILE]         Watch a replay

  --relay HOST[:PORT]   Where `rollback relay` listens; the port is 7500 unless given.
                        A guest needs it only to use another address than the invite's
  --name TEXT           What the LAN sees your room as, instead of your user name
  --quick               Matches of at most 15 seconds; online, the host decides
  --round-trip MS       Simulate lag, 0 to 1000; each side that is given it adds half
  --bandwidth KBIT/S    Simulate a narrow uplink with a queue of 1 s; 0 means no limit
  --spike MS            Simulate wifi that holds what is sent this long every 3 s, 0 to 1000
  --replays FOLDER      Where matches are recorded, instead of the user's data folder
  --no-record           Record nothing
  --no-vsync            Show each picture at once, even if it tears
  --scale N             The window is N times 640 by 360, 1 to 8; 2 unless given
)";

rollback::Result<Options> parse_options(std::span<char* const> arguments);

}  // namespace duel
