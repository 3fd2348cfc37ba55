#pragma once

#include <optional>
#include <string>

#include <rollback/keys.hpp>

namespace duel {

/// All that a restarted game needs to get back into its match. The identity gives it the same
/// address in the room, from any port or network. It is a file in the user's data folder, which
/// exists only while a guest plays, and after a crash.
struct Ticket {
  std::string relay;
  std::string invite;
  rollback::Identity identity;

  /// Nothing if there is none, or if its match must be long over.
  static std::optional<Ticket> load();
  static void discard();

  /// False if the file cannot be written.
  [[nodiscard]] bool save() const;
};

}  // namespace duel
