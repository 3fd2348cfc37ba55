// Players and spectators in the native protocol, of which one lies while states move: starts from a
// state, joins, repairs, pauses and late spectators.

#include "fuzz/support/choices.hpp"
#include "fuzz/support/scripted_match.hpp"
#include "fuzz/targets.hpp"

namespace rollback::fuzz {

bool fuzz_native_states(Bytes input) {
  Choices script(input);
  const std::size_t players = 2 + script.below(2);
  const std::size_t spectators = script.below(3);
  return play_scripted_match({.players = players,
                              .spectators = spectators,
                              .protocol = Protocol::native,
                              .moves_states = true},
                             script.rest());
}

}  // namespace rollback::fuzz
