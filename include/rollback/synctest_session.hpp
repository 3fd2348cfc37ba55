#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <rollback/config.hpp>
#include <rollback/session.hpp>
#include <rollback/state_description.hpp>

namespace rollback {

/// The check that a game failed.
enum class SyncFault {
  resimulation,        ///< Running frames again gave another state.
  restore,             ///< Loading a state and saving it again gave another state.
  unwritten_bytes,     ///< Game::save left bytes of the state unwritten.
  other_instance,      ///< A second instance of the game reached another state.
  pointer,             ///< The state holds an address.
  save_changes_state,  ///< The same frames gave another state when no Game::save came between them.
};

/// Where a game turned out not to be deterministic.
struct SyncFailure {
  SyncFault fault = SyncFault::resimulation;  ///< The check that failed.
  Frame frame = 0;                            ///< The state in question is the one before it.
  std::vector<Difference> differences;        ///< For a pointer, `second` is empty.

  /// Up to 64 ranges that together hold every differing byte, whereas `differences` stops after
  /// 32. If more would be needed, near ones are joined. They suit SyncTestConfig::ignored.
  std::vector<Field> ranges{};

  /// Game::checksum leaves the differing bytes out; see SyncTestConfig::use_checksum.
  bool checksums_agree = false;

  /// A line for each difference, as in "frame 412: fighters[1].velocity.x was -384, then -383",
  /// and one with the likely cause.
  [[nodiscard]] std::string to_string() const;
};

/// The same as SyncFailure::to_string.
[[nodiscard]] inline std::string to_string(const SyncFailure& value) {
  return value.to_string();
}

/// How a SyncTestSession checks.
struct SyncTestConfig {
  /// Frames to roll back on every tick, 1 to 32. 0 means Config::max_prediction, or at least 1.
  int check_distance = 0;

  /// A second, fresh instance of the game, which must outlive the session. It plays along without
  /// rolling back, as another machine would, and so exposes addresses, uninitialised members, and
  /// unsaved state whose effect comes later than the check distance.
  Game* twin = nullptr;

  /// Fail if the state keeps holding an address near the game, the heap or the program. This is a
  /// guess, made on 64-bit systems only; turn it off if it mistakes your numbers for addresses.
  bool find_pointers = true;

  /// States count as equal if Game::checksum is, as in a match. Otherwise every byte counts.
  bool use_checksum = false;

  /// Parts of the state that are neither compared nor searched for pointers, up to 4,096. They are
  /// copied. A match still compares them, unless Game::checksum leaves them out.
  std::span<const Field> ignored{};

  /// The first frames run once, with no save, load or check.
  Frame warm_up_frames = 0;

  /// A state that the game and its twin load in the first tick, or empty. It is copied.
  Bytes start_state{};

  /// The number of the first frame. Above 0, it needs a `start_state`.
  Frame first_frame = 0;
};

/// Finds desyncs without a network: every tick simulates a frame, rolls back, simulates again and
/// compares the states. On a difference it raises EventKind::desync_detected and ends as
/// EndReason::desynced. Every player is local. It is movable.
///
/// It also guesses inputs as a match does, with Config::input_rules. Right guesses are rerun as
/// InputStatus::predicted. After a wrong one, the frames run on the guesses and are checked again.
/// With a Config::starting_player, the twin loads the game's first state, as other machines would.
class SyncTestSession final : public Session {
public:
  /// A session for 1 to 16 players, with the Config of your matches.
  static Result<SyncTestSession> create(const Config& config, int player_count,
                                        const SyncTestConfig& checks = {});

  /// Gives the player's inputs InputStatus::disconnected from the next one on, or stops doing so.
  Result<void> set_disconnected(int player, bool disconnected) noexcept;

  /// What went wrong, if anything, with fields named by `game`. It allocates.
  [[nodiscard]] std::optional<SyncFailure> failure(const Game& game) const;

private:
  using Session::Session;
};

}  // namespace rollback
