#pragma once

#include <optional>
#include <string>

#include "online/character_select.hpp"

namespace duel {

/// The opponent's browser tab, for one match. A page says goodbye even when it is only reloaded,
/// and its room outlives it, so it is worth waiting for.
class OpponentTab {
public:
  /// Nothing if the opponent is a native game, or we are not one of two players.
  static std::optional<OpponentTab> find(CharacterSelect& select,
                                         const rollback::MatchStart& start) {
    if (start.players.size() != 2 || start.local_player < 0) {
      return std::nullopt;
    }
    const rollback::Address address = start.players[start.local_player == 0 ? 1 : 0].address();
    if (!select.pages().is_hidden(address).has_value()) {
      return std::nullopt;
    }
    return OpponentTab(select, address);
  }

  /// Call it every frame. It gives a sentence when the tab has been hidden or shown.
  std::optional<std::string> news() {
    select_->read_messages();
    if (select_->pages().is_hidden(address_).value_or(hidden_) == hidden_) {
      return std::nullopt;
    }
    hidden_ = !hidden_;
    return hidden_ ? "Your opponent is in another tab." : "Your opponent is back.";
  }

private:
  OpponentTab(CharacterSelect& select, const rollback::Address& address)
      : select_(&select), address_(address) {}

  CharacterSelect* select_;
  rollback::Address address_;
  bool hidden_ = false;
};

}  // namespace duel
