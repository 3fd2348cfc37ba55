#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include <rollback/config.hpp>
#include <rollback/game.hpp>
#include <rollback/session.hpp>
#include <rollback/socket.hpp>
#include <rollback/stats.hpp>

#include "src/basics/allocated.hpp"
#include "src/basics/arena.hpp"
#include "src/basics/event_queue.hpp"
#include "src/protocol/desync_detector.hpp"
#include "src/protocol/errand.hpp"

namespace rollback::detail {

// A spectator acknowledges no more frames than it can hold, and a tick plays only so many.
inline constexpr Frame spectator_buffer_frames = 1024;
inline constexpr int max_spectator_steps = 128;

// As MatchParts. All but `config` and `hosts` outlive the protocol.
struct SpectatorParts {
  const Config& config;
  std::size_t players;
  std::span<const Address> hosts;
  NonBlockingSocket& socket;
  DatagramSink* strangers;
  Arena& arena;
  EventQueue& events;
  SessionStats& stats;
  bool start_live;
};

// Everything that a spectator's session needs from its hosts: one stream of final frames.
class SpectatorProtocol : public Allocated {
public:
  struct Stream {
    bool started = false;            // Some host has answered, and the first frame is known.
    std::optional<EndReason> end{};  // Nothing more will arrive. If `desynced`, play no further.
    Frame newest = no_frame;         // That some host is known to have.
    bool from_origin = false;        // The state to start from is the one that began the match.
    bool checks = false;             // Some host sends the players' checksums.
    std::optional<StateChecksum> checksum{};  // One of those, which has just arrived.
  };

  static Result<std::unique_ptr<SpectatorProtocol>> create(const SpectatorParts& parts) noexcept;

  // Says goodbye, unless it has done so.
  virtual ~SpectatorProtocol() = default;

  // Reads the socket, runs the timers and acknowledges.
  virtual Stream receive(Duration now) noexcept = 0;

  // The frames that wait to be played, and the next of them. Its inputs live until the next call.
  [[nodiscard]] virtual int buffered() const noexcept = 0;
  virtual std::span<const Input> take_frame() noexcept = 0;

  virtual void close(EndReason reason) noexcept = 0;

  // Nothing if that is not a host.
  [[nodiscard]] virtual std::optional<PeerStats> stats(const Address& host) const noexcept = 0;

  // Protocol v2 has no use for the rest.

  // To seed, save, judge, start or repair. With `start`, the game also loads the state.
  [[nodiscard]] virtual std::optional<Errand> errand() const noexcept { return std::nullopt; }
  virtual void finish_errand(const Errand::Outcome& /*outcome*/) noexcept {}
  [[nodiscard]] virtual std::optional<Progress> progress() const noexcept { return std::nullopt; }

  // Takes our own checksum on a checksum frame.
  virtual void check(const StateChecksum& /*own*/) noexcept {}
};

}  // namespace rollback::detail
