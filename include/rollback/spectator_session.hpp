#pragma once

#include <initializer_list>
#include <span>

#include <rollback/address.hpp>
#include <rollback/config.hpp>
#include <rollback/result.hpp>
#include <rollback/session.hpp>
#include <rollback/socket.hpp>
#include <rollback/stats.hpp>

namespace rollback {

/// How a spectator plays what it receives.
struct SpectatorConfig {
  /// Frames held back against jitter and loss, 0 to 256. Session::frame_period steers towards it.
  int buffer_frames = 6;

  /// The most frames that one tick simulates while catching up, 1 to 128. With 1 it never does.
  int max_steps = 8;

  /// Starts from a recent state, even if a host still has the match from its start. A host that has
  /// only protocol v2 cannot give one.
  bool start_live = false;
};

/// Watches a match on confirmed inputs alone: it never predicts or rolls back. It loads a state
/// only to start late or to follow a repair, and saves one to check the players' checksums. A tick
/// simulates several frames while it is behind. It is movable. Destroying it says goodbye.
class SpectatorSession final : public Session {
public:
  /// `config` has the shared settings of the match. `hosts` are 1 to 4 players or spectators that
  /// have added this machine; any one of them is enough. `socket` must outlive the session.
  static Result<SpectatorSession> create(const Config& config, int player_count,
                                         std::span<const Address> hosts, NonBlockingSocket& socket,
                                         const SpectatorConfig& playback = {});

  /// The same, for a list written in place.
  static Result<SpectatorSession> create(const Config& config, int player_count,
                                         std::initializer_list<Address> hosts,
                                         NonBlockingSocket& socket,
                                         const SpectatorConfig& playback = {}) {
    return create(config, player_count, std::span(hosts.begin(), hosts.size()), socket, playback);
  }

  /// Frames that have arrived and have yet to be played.
  [[nodiscard]] int buffered_frames() const noexcept;

  /// The state of the link to one of the hosts.
  [[nodiscard]] Result<PeerStats> host_stats(const Address& host) const noexcept;

  /// Passes the frames that this machine plays on to another; see P2PSession::add_spectator.
  Result<void> add_spectator(const Address& address) noexcept;

  /// See P2PSession::remove_spectator.
  Result<void> remove_spectator(const Address& address) noexcept;

  /// See P2PSession::spectator_count.
  [[nodiscard]] int spectator_count() const noexcept;

private:
  using Session::Session;
};

}  // namespace rollback
