#pragma once

#include <optional>

#include <rollback/keys.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>

#include "headless/options.hpp"

namespace duel {

/// Meets the other player through a relay, and plays Options::matches matches on the same sockets.
/// True if all were played to their end.
rollback::Result<bool> play_in_room(const Options& options,
                                    const std::optional<rollback::Identity>& identity,
                                    rollback::NonBlockingSocket& socket);

}  // namespace duel
