#pragma once

// What the menu offers. Each returns when the player leaves it, or with an error to show.

#include <string>

#include <rollback/lan.hpp>
#include <rollback/result.hpp>

#include "online/terms.hpp"
#include "window/app.hpp"

namespace duel {

enum class Role { host, guest, spectator };

rollback::Result<void> play_locally(App& app, bool against_bot);

/// Plays on from `state` against the bot, as often as the player likes.
rollback::Result<void> take_over(App& app, Terms terms, const State& state, int own_slot);

rollback::Result<void> play_online(App& app, Role role, const Destination& where);

/// Lists the LAN's rooms, and hosts or enters one.
rollback::Result<void> play_on_lan(App& app);

/// Hosts a room with no server, and announces it until the player leaves.
rollback::Result<void> host_on_lan(App& app, const std::string& name, rollback::LanAccess access);

/// Goes back to the match that this game was in when it crashed.
rollback::Result<void> rejoin(App& app);

rollback::Result<void> watch_replay(App& app, const std::string& file);

}  // namespace duel
