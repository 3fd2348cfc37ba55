#pragma once

// What the menu offers. Each returns when the player leaves it, or with an error to show.

#include <string>

#include <rollback/result.hpp>

#include "online/terms.hpp"
#include "window/app.hpp"

namespace duel {

enum class Role { host, guest, spectator };

rollback::Result<void> play_locally(App& app, bool against_bot);

/// Plays on from `state` against the bot, as often as the player likes.
rollback::Result<void> take_over(App& app, Terms terms, const State& state, int own_slot);

/// Uses the relay and the invite in App::options.
rollback::Result<void> play_online(App& app, Role role);

/// Goes back to the match that this game was in when it crashed.
rollback::Result<void> rejoin(App& app);

rollback::Result<void> watch_replay(App& app, const std::string& file);

}  // namespace duel
