#pragma once

#include <optional>

#include "src/basics/allocated.hpp"
#include "src/room/room_guest.hpp"
#include "src/room/room_host.hpp"

namespace rollback::detail {

// A room, and this machine's part in it. As a sink, it gets the packets of admission.
class RoomCore final : public RoomLinks, private DatagramSink, public Allocated {
public:
  using RoomLinks::RoomLinks;
  RoomCore(const RoomCore&) = delete;
  RoomCore& operator=(const RoomCore&) = delete;
  ~RoomCore() override;

  Result<void> open(const RoomConfig& config, bool hosts, NonBlockingSocket& inner);

  // After each read of the sockets.
  void run() noexcept;

  // Between matches. Until then a failed member's match may go on, on direct paths.
  void leave_if_failed() noexcept;

  // Once it is open, it has exactly one of these.
  std::optional<RoomHost> host;
  std::optional<RoomGuest> guest;

  bool admits_spectators = false;  // To the match that was taken last.

private:
  void deliver(const Address& from, Bytes packet) noexcept override;
  void tend() noexcept;

  // Otherwise the others would go on counting us for as long as the game polls.
  void leave() noexcept;

  bool has_left_ = false;
};

}  // namespace rollback::detail
