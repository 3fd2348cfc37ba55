#pragma once

#include "headless/options.hpp"
#include "transports/transport.hpp"

namespace duel {

/// Plays or watches one match with no relay. True if it ran to its end with no desync.
rollback::Result<bool> meet_directly(const Options& options, transports::Transport& transport);

}  // namespace duel
