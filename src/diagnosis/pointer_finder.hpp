#pragma once

#include <cstddef>
#include <optional>

#include <rollback/game.hpp>

#include "src/diagnosis/state_comparer.hpp"

namespace rollback::detail {

// Guesses that a word of the state is an address, because it stays close to one that we know.
// A number can look like that by chance, but hardly for several frames in a row.
class PointerFinder {
public:
  // Call it with each frame's state. Returns the offset of the address.
  std::optional<std::size_t> find(Bytes state, const Game& game,
                                  const StateComparer& comparer) noexcept;

  // The address that was found is harmless. The search goes on behind it, and then starts over.
  void pass_over() noexcept {
    search_from_ = suspect_.offset + 4;
    suspect_ = {};
  }

private:
  struct Suspect {
    std::size_t offset = 0;
    int frames = 0;
  };

  Suspect suspect_;
  std::size_t search_from_ = 0;
};

}  // namespace rollback::detail
