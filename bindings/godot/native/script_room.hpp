#pragma once

#include <memory>

#include "room_link.hpp"
#include "value.hpp"

namespace rollback::godot {

/// One room, for rollback_room.gd. A script knows a member by the id of its address.
class ScriptRoom {
public:
  static void register_class();

  /// Null until it is open.
  [[nodiscard]] const std::shared_ptr<RoomLink>& link() const { return link_; }

private:
  Result<void> host(const Value& settings);
  Result<void> join(const Value& settings, const Value& invite);
  Result<void> host_lan(const Value& settings, const Value& name, const Value& open_to_all);
  Result<void> join_lan(const Value& settings, const Value& browser, const Value& id,
                        const Value& invite);

  /// `enter` makes the Room from the new link, a RoomConfig, an Identity and the socket to use.
  template <class Enter>
  Result<void> open(const Value& settings, const Enter& enter);

  /// For the other methods, which all need an open room.
  template <auto Function, class... Values>
  auto with_link(const Values&... values)
      -> decltype(Function(std::declval<RoomLink&>(), values...));

  std::shared_ptr<RoomLink> link_;
};

}  // namespace rollback::godot
