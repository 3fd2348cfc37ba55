#pragma once

#include <optional>

#include <rollback/room.hpp>

#include "online/opponent_tab.hpp"
#include "window/app.hpp"
#include "window/ticket.hpp"

namespace duel {

/// Plays the match that the room has announced, or watches it if we have no slot. True to stay in
/// the room afterwards. A guest keeps `ticket` on disk while it plays.
rollback::Result<bool> run_online_match(App& app, rollback::Room& room,
                                        const rollback::MatchStart& start, const Ticket& ticket,
                                        const std::optional<OpponentTab>& tab);

}  // namespace duel
