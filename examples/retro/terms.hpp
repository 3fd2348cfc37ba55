#pragma once

#include <string>

#include <rollback/config.hpp>
#include <rollback/result.hpp>

#include "retro/emulator.hpp"

namespace retro {

/// What must be the same on every machine. The host sends it, and a replay keeps it.
struct Terms {
  std::string core;  ///< Its name and version.
  std::string game_hash;
  std::string game_name;  ///< Only for messages: files get renamed.
  std::size_t state_size = 0;
  double fps = 0;

  /// Fails for a core that cannot be rolled back.
  static rollback::Result<Terms> of(const Core& core, const Emulator& emulator,
                                    const std::string& game_path);

  [[nodiscard]] std::string announcement(Check check) const;

  /// Gives the other side's Check, or says how it differs. `bytes` may be anything, and `whose` is
  /// "the host" or "the replay".
  [[nodiscard]] rollback::Result<Check> accept(rollback::Bytes bytes, std::string_view whose) const;

  [[nodiscard]] rollback::Config config(Check check) const;
};

}  // namespace retro
