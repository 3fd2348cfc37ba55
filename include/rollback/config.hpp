#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <rollback/clock.hpp>
#include <rollback/input_rules.hpp>
#include <rollback/types.hpp>

namespace rollback {

class TrackedMemory;
struct Zstd;

/// What this machine does when it loses another.
enum class OnDisconnect {
  halt,              ///< End the match.
  continue_without,  ///< Play on; the lost players' inputs become InputStatus::disconnected.
};

/// Whether players may enter a match that is under way.
enum class HotJoinMode {
  off,            ///< They may not.
  on,             ///< They may take a reserved slot, or take theirs back after being dropped.
  announce_only,  ///< They may not, but this machine meets peers that have hot-join turned on.
};

/// How the players' machines talk to each other.
enum class Protocol {
  automatic,  ///< The native protocol if every machine that starts the match has it, or else v2.
  v2,         ///< The protocol of Fortress Rollback.
  native,     ///< Ours: smoother in meshes, smaller, and it survives any number of failures.
};

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(Protocol value) noexcept;

/// What the machines do when their states differ.
enum class OnDesync {
  report,  ///< They raise EventKind::desync_detected, and play on apart.
  repair,  ///< They raise it, return to the state that most of them have, and play on together.
};

/// The settings of a session. Those marked "shared" must be equal on all machines, and the
/// handshake checks that. A timeout of `Duration::max()` never expires.
struct Config {
  /// Bytes in one player's input, 1 to 256. Required; shared.
  std::size_t input_size = 0;

  /// The most bytes that Game::save writes, 1 byte to 64 MiB. Required, but it may be 0 with
  /// `memory`.
  std::size_t max_state_size = 0;

  /// Frames a second, 1 to 1,000. Shared.
  int fps = 60;

  /// Frames that may run on a guess, 0 to 32; 0 is lockstep. Shared.
  int max_prediction = 8;

  /// Frames between a local input and its effect, 0 to 30. The first frames get neutral input.
  int input_delay = 2;

  /// Frames between state checksums; 0 turns desync detection off. Shared.
  int checksum_interval = 60;

  /// How long to wait for every machine to answer.
  Duration connect_timeout = std::chrono::seconds(20);

  /// How much silence loses a machine. Also the longest that an ending waits for the others.
  Duration disconnect_timeout = std::chrono::seconds(5);

  /// How long a machine that is alive may hold the match up, once it has loaded. Up to one
  /// `disconnect_timeout` of silence does not count.
  Duration stall_timeout = std::chrono::seconds(15);

  /// What to do when a machine leaves, times out or stalls.
  OnDisconnect on_disconnect = OnDisconnect::halt;

  /// The source of time, which must outlive the session. Null means the steady clock.
  const Clock* clock = nullptr;

  /// Seeds connection ids and tokens, for reproducible tests. Unset, the system provides it.
  std::optional<std::uint64_t> seed{};

  /// How much silence raises EventKind::interrupted.
  Duration interrupt_timeout = std::chrono::milliseconds(500);

  /// How long a connected machine may load, that is, only poll. It applies until the machine has
  /// sent inputs beyond frame 30, which is as far as its first tick can reach. This machine's
  /// spectators get as long.
  Duration load_timeout = std::chrono::minutes(3);

  /// Names the game's build and data, in up to 256 bytes, so that different ones never start a
  /// match. Shared. Leave it empty to meet other implementations of protocol v2.
  std::string content_id{};

  /// The input of a player who presses nothing, if that is not all zeros: input_size bytes.
  /// Shared, although protocol v2 cannot check it.
  std::vector<std::byte> neutral_input{};

  /// The game's own prediction and merging, which must outlive the session. Null: the defaults.
  const InputRules* input_rules = nullptr;

  /// Frames to simulate beyond the present after each tick, 0 to 8, only to be shown. Each hides a
  /// frame of input delay, and costs one more step a tick.
  int run_ahead = 0;

  /// Sparse saving: frames between saves, 1 to 32. A rollback then starts up to `save_interval` - 1
  /// frames earlier. For games whose saves cost more than their steps.
  int save_interval = 1;

  /// Lets players join and reconnect. It needs a window of at least 1. Reconnecting also needs
  /// OnDisconnect::continue_without. In protocol v2, a state that does not fit in one datagram
  /// needs a ChannelSocket. Shared, as off or not.
  HotJoinMode hot_join = HotJoinMode::off;

  /// Places for spectators of this machine, 0 to 32.
  int max_spectators = 0;

  /// How much of the match is kept for spectators, 1 second to 24 hours and up to 1 GiB. One that
  /// comes later starts from a recent state, which protocol v2 cannot do. Nothing is kept if there
  /// are no places.
  Duration spectator_history = std::chrono::minutes(30);

  /// How long this machine keeps each frame from its spectators, up to an hour, so that they cannot
  /// coach a player.
  Duration broadcast_delay{};

  /// With Protocol::native, a machine that has only v2 ends the session as EndReason::incompatible.
  /// With `automatic`, a match that has a reserved slot and no content id is played in v2, since
  /// any implementation may come.
  Protocol protocol = Protocol::automatic;

  /// With `repair`, a tie goes to the lowest slot, so a player can impose a state: never use it for
  /// ranked play. It needs the native protocol and checksums. Shared.
  OnDesync on_desync = OnDesync::report;

  /// Repairs in one match, 1 to 1,000. The next desync ends it as EndReason::desynced. Shared.
  int max_repairs = 3;

  /// How long each machine may keep the match paused in all, up to 24 hours; see
  /// P2PSession::pause. Shared.
  Duration pause_budget{};

  /// The match begins from the state that this player's game has at its first tick, and the other
  /// machines load that. With -1, each game begins as it is. It needs the native protocol. Shared.
  int starting_player = -1;

  /// The number of the first frame. Only the machine of `starting_player` reads it.
  Frame starting_frame = 0;

  /// Set it to rollback::zstd() to compress the states that go to machines which have set it too.
  const Zstd* zstd = nullptr;

  /// Frames a second, if that is no whole number: 59.7275, say. It counts to six decimals, and
  /// `fps` must be the nearest whole number. With 0, the rate is `fps`. Shared, although protocol
  /// v2 and spectators check only `fps`.
  double exact_fps = 0;

  /// A region that the session rolls back and hashes by itself, so that Game::save and Game::load
  /// cover only the rest of the state. It must outlive the session, and serves one at a time.
  TrackedMemory* memory = nullptr;
};

}  // namespace rollback
