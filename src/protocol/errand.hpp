#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <rollback/event.hpp>
#include <rollback/game.hpp>

namespace rollback::detail {

// What a protocol needs done with the game, which only a tick can do. Its views live until the
// session has given the Outcome.
struct Errand {
  enum class Kind : std::uint8_t {
    seed,     // Give any state of the game's, if it fits. A transfer then skips what is the same.
    save,     // Give the state before the first frame that is not confirmed, and its checksum.
    judge,    // Say what is wrong with `state`.
    load,     // The game takes `state`, and the session has yet to start.
    advance,  // Run `frame` on `inputs`, unseen. The session has yet to start.
    start,    // Load `state`, if given. Take the game's state for `frame`, and play from `first`.
    repair,   // The confirmed frames lead to `state`. Load it, if it is from another `machine`.
  };

  struct Outcome {
    Bytes state{};
    Checksum checksum{};
    StateFault fault = StateFault::none;
  };

  Kind kind = Kind::save;
  std::optional<std::size_t> machine{};  // Where the state came from: its number in the Roster.
  Frame frame = no_frame;
  Frame first = no_frame;
  std::optional<Bytes> state{};
  std::optional<Checksum> checksum{};  // That `state` must have.
  std::span<const Input> inputs{};
  std::uint64_t repairs = 0;  // In this match, with this one.

  // If `state` does not load, the Outcome has a fault and no more is done. A spectator always may.
  bool may_refuse = false;
};

// For Errand::Kind::judge. The game's checksum may rely on what is_valid has checked.
inline StateFault judge(const Game& game, const Errand& errand) {
  const Bytes state = errand.state.value_or(Bytes());
  if (!game.is_valid(state)) {
    return StateFault::invalid;
  }
  return !errand.checksum || *errand.checksum == game.checksum(state) ? StateFault::none
                                                                      : StateFault::corrupt;
}

}  // namespace rollback::detail
