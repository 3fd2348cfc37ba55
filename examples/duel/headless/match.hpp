#pragma once

#include <optional>

#include <rollback/address.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>

#include "headless/options.hpp"
#include "online/opponent_tab.hpp"

namespace duel {

/// Plays one match against `opponent` in real time, and reports on standard output.
/// True if it was played to its end with no desync. Ctrl-C leaves it politely.
rollback::Result<bool> play_match(const Options& options, rollback::NonBlockingSocket& socket,
                                  const rollback::Address& opponent,
                                  std::optional<OpponentTab> tab = std::nullopt);

/// The same for a spectator of the player at `host`.
rollback::Result<bool> watch_match(const Options& options, rollback::NonBlockingSocket& socket,
                                   const rollback::Address& host);

}  // namespace duel
