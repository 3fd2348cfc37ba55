#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <rollback/direct_paths.hpp>

#include "src/room/paths.hpp"

namespace rollback::detail {

// Keeps a path of RoomConfig::direct_paths open for each member.
class Signalling {
public:
  Signalling(DirectPaths& socket, Paths& paths, const Address& own) noexcept
      : socket_(&socket), paths_(&paths), own_(own) {}
  Signalling(const Signalling&) = delete;
  Signalling& operator=(const Signalling&) = delete;
  ~Signalling();

  // `restarts` is that of the member's link. A member that restarts needs a new path.
  std::string_view next_signal(const Address& member, std::uint64_t restarts) noexcept;
  void take_signal(const Address& member, std::uint64_t restarts, Bytes signal) noexcept;
  void forget(const Address& member) noexcept;

private:
  struct Path {
    Address member;
    std::uint64_t restarts = 0;
    bool is_open = false;  // If the socket refused, the member stays on the relay.
  };

  bool open(const Address& member, std::uint64_t restarts) noexcept;
  void close(Path& path) noexcept;

  DirectPaths* socket_;
  Paths* paths_;
  Address own_;
  std::array<Path, max_room_members> known_{};
};

}  // namespace rollback::detail
