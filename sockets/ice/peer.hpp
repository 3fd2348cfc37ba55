#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <rollback/ice_socket.hpp>

#include "sockets/ice/agent.hpp"
#include "sockets/ice/formats.hpp"

namespace rollback::ice {

[[nodiscard]] bool allows_loopback(const IceConfig& config) noexcept;

// One peer's way from gathering to connected or failed, with its deadlines.
struct Peer {
  // `elapsed` is the time since the last update.
  void update(const IceConfig& config, Duration elapsed) noexcept;

  std::uint64_t id = 0;
  std::unique_ptr<Agent> agent;  // Null once it has failed.
  IceStatus status{};
  std::optional<Description> local{};
  std::optional<Description> remote{};
  Duration waited{};
  bool checking = false;   // Whether the agent has the remote description.
  bool signalled = false;  // Whether next_signal has given our description.
  bool drained = false;    // Whether this receive has found nothing more to read.
};

}  // namespace rollback::ice
