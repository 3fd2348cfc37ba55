#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include <rollback/types.hpp>

namespace rollback {

struct StateDescription;

/// Where a player's input for a frame came from.
enum class InputStatus {
  confirmed,     ///< It is what the player pressed.
  predicted,     ///< It is a guess. A right guess is not run again, so treat it as `confirmed`.
  disconnected,  ///< The player is gone, and this repeats their last input. All peers agree on it.
};

/// One player's input for one frame.
struct Input {
  Bytes bytes;                                  ///< Config::input_size bytes, with any alignment.
  InputStatus status = InputStatus::confirmed;  ///< Where they came from.
};

/// One frame to simulate. Its views live for the call to Game::advance.
struct Step {
  Frame frame = 0;                ///< The frame's number.
  std::span<const Input> inputs;  ///< One for each player, by slot.
  bool resimulating = false;      ///< This frame is being corrected, sought or caught up on.
  bool speculative = false;       ///< This frame runs ahead only to be shown, and will be undone.

  /// This frame will not be shown, because the session is catching up, seeking or correcting a
  /// guess. A game that draws or mixes sound in Game::advance may skip that. The state must not
  /// depend on it.
  bool hidden = false;
};

/// The simulation that a session drives. It is passed to each tick and never stored.
class Game {
public:
  virtual ~Game() = default;

  /// Writes the whole state to `buffer`, which has Config::max_state_size bytes, and returns its
  /// size. If it does not fit, return the size needed: the tick then fails and names it.
  ///
  /// Machines save on different frames, and a spectator may never save. So it must not change what
  /// later frames compute or later saves write: do not compact, sort or advance anything here.
  /// It may refresh a cache. A session never saves twice without an advance() or load() between.
  virtual std::size_t save(std::span<std::byte> buffer) = 0;

  /// Replaces the whole state with one that save() wrote.
  virtual void load(Bytes state) = 0;

  /// Simulates one frame. The result must depend on the state and the inputs alone.
  virtual void advance(const Step& step) = 0;

  /// Hashes a saved state for desync detection. Override it to leave out parts that may differ.
  [[nodiscard]] virtual Checksum checksum(Bytes state) const { return checksum_of(state); }

  /// Checks a state that came from another machine or a file, before load() gets it. Its bytes may
  /// be anything, up to Config::max_state_size of them.
  [[nodiscard]] virtual bool is_valid(Bytes /*state*/) const { return true; }

  /// Names the fields of a saved state, so that reports can. It is never called within a tick.
  virtual void describe(Bytes /*state*/, StateDescription& /*description*/) const {}

  /// The last two again, for the bytes of Config::memory.
  [[nodiscard]] virtual bool is_valid_memory(Bytes /*memory*/) const { return true; }
  /// See is_valid_memory().
  virtual void describe_memory(Bytes /*memory*/, StateDescription& /*description*/) const {}

  /// Override it if save() or load() can fail. It is called once after each of them, and returns
  /// why that call failed, or nothing. The text must live until the game is next called. The tick
  /// then fails with ErrorCode::game_failed and the first 120 bytes of the text. A state from
  /// another machine or a file is refused instead, if the session can do without it.
  [[nodiscard]] virtual std::string_view take_save_or_load_failure() { return {}; }
};

}  // namespace rollback
