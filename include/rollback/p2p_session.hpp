#pragma once

#include <initializer_list>
#include <optional>
#include <span>

#include <rollback/address.hpp>
#include <rollback/config.hpp>
#include <rollback/result.hpp>
#include <rollback/session.hpp>
#include <rollback/socket.hpp>
#include <rollback/stats.hpp>

namespace rollback {

/// Who plays one slot. A player's index in the list is their slot, the same on every machine.
class Player {
public:
  /// The same as local().
  Player() noexcept = default;

  /// Someone on this machine.
  [[nodiscard]] static Player local() noexcept { return {}; }

  /// Someone on the machine at `address`. Players who share a machine share its address.
  [[nodiscard]] static Player remote(const Address& address) noexcept { return Player(address); }

  /// A slot that starts out disconnected, until the machine at `address` joins. It needs
  /// HotJoinMode::on.
  [[nodiscard]] static Player reserved(const Address& address) noexcept {
    Player player(address);
    player.reserved_ = true;
    return player;
  }

  /// True for a slot that starts out disconnected.
  [[nodiscard]] bool is_reserved() const noexcept { return reserved_; }

  /// True for someone on this machine.
  [[nodiscard]] bool is_local() const noexcept { return local_; }

  /// A remote player's address.
  [[nodiscard]] const Address& address() const noexcept { return address_; }

private:
  explicit Player(const Address& address) noexcept : address_(address), local_(false) {}

  Address address_;
  bool local_ = true;
  bool reserved_ = false;
};

/// A match between players on one or more machines. It is movable. Destroying it leaves the match.
class P2PSession final : public Session {
public:
  /// Takes all the memory that the match will need. The handshake starts at the first tick or
  /// poll. `socket` must outlive the session, and can then serve the next match.
  static Result<P2PSession> create(const Config& config, std::span<const Player> players,
                                   NonBlockingSocket& socket);

  /// The same, for a list written in place.
  static Result<P2PSession> create(const Config& config, std::initializer_list<Player> players,
                                   NonBlockingSocket& socket) {
    return create(config, std::span(players.begin(), players.size()), socket);
  }

  /// A match on this machine alone, for 1 to 16 players.
  static Result<P2PSession> create_local(const Config& config, int player_count);

  /// Enters a match that is under way, in the local slots of `players`, which the others have
  /// reserved or dropped. Protocol v2 takes only one. Ticks return TickStatus::connecting until the
  /// game has loaded the match's state and caught up; see progress(). `coordinator` is a slot of
  /// the machine to ask; with -1, any that answers.
  static Result<P2PSession> join(const Config& config, std::span<const Player> players,
                                 NonBlockingSocket& socket, int coordinator = -1);

  /// Removes the machine of a remote player. The others agree on its last frame and play on,
  /// whatever their Config::on_disconnect; it ends as EndReason::removed. With hot-join, it may
  /// come back.
  Result<void> kick(int player) noexcept;

  /// Kicks a remote player's machine if it is in the match, and never lets it join again. Call it
  /// on every machine: a ban ends when this one leaves, and in v2 the others pause for attempts.
  /// Like kick(), it needs the match to be under way.
  Result<void> ban(int player) noexcept;

  /// Ends the match after frame `last`: usually a knock-out that is confirmed, but it may lie
  /// ahead. Keep ticking. The session resends until every machine can confirm `last`, or for
  /// Config::disconnect_timeout, and then ends as EndReason::finished. Of several calls, the
  /// earliest frame counts.
  Result<void> finish(Frame last) noexcept;

  /// The first frame after `frame` whose state the machines compare, or `frame` itself if they
  /// compare none. Finish on that instead of on the knock-out, or a desync since the previous
  /// checksum, which may have changed the winner, goes unnoticed.
  [[nodiscard]] Frame checksum_frame_after(Frame frame) const noexcept;

  /// Says goodbye to every machine at once. The next tick undoes any guesses and ends the session
  /// as EndReason::left, unless it had already reached the frame given to finish().
  void leave() noexcept;

  /// Pauses the match on every machine, about Config::max_prediction plus the input delay frames
  /// from now. Ticks then return TickStatus::waiting. The time counts against this machine's
  /// Config::pause_budget, and the pause ends by itself when that is used up. Native protocol only.
  Result<void> pause() noexcept;

  /// Ends this machine's pause, if it has one. Another machine's pause goes on.
  Result<void> resume() noexcept;

  /// What is left of this machine's Config::pause_budget.
  [[nodiscard]] Duration pause_time_left() const noexcept;

  /// Stops before `frame` until every machine has called ready(), for up to Config::load_timeout.
  /// Each game calls it with the same frame, which it has not simulated yet. A second call moves
  /// the stop, unless ready() came between. Native protocol only.
  Result<void> wait_at(Frame frame) noexcept;

  /// This machine has loaded what it needs for the frame given to wait_at().
  Result<void> ready() noexcept;

  /// Changes a local player's input delay, 0 to 30, at the next tick. Raising it repeats their last
  /// input; lowering it passes the inputs that find no frame to InputRules::merge.
  Result<void> set_input_delay(int player, int frames) noexcept;

  /// The least input delay that, if every machine uses it, keeps rollbacks to about
  /// `tolerated_rollback` frames and avoids stalls. It goes by the worst delays and runs of loss of
  /// the last two minutes. Nothing until every link has been measured, which takes about a second.
  [[nodiscard]] std::optional<int> recommended_input_delay(
      int tolerated_rollback = 3) const noexcept;

  /// The protocol of this match, once it is chosen: at the latest when the first frame is played.
  [[nodiscard]] std::optional<Protocol> protocol() const noexcept;

  /// Whether this machine's group is most of the match. Ask it before you trust a result.
  [[nodiscard]] Majority majority() const noexcept;

  /// The state of the link to the machine of a remote player.
  [[nodiscard]] Result<PeerStats> peer_stats(int player) const noexcept;

  /// Gives one of the Config::max_spectators places to the machine at `address`, at any time. It
  /// may turn up whenever it likes, and never holds a player up. It gets the match from the start
  /// or from a recent state. If it has not come after Config::connect_timeout, a later call may
  /// give its place to another.
  Result<void> add_spectator(const Address& address) noexcept;

  /// Says goodbye to a spectator and frees its place. It raises no event.
  Result<void> remove_spectator(const Address& address) noexcept;

  /// The places that are taken. After the end, poll until this is 0 to deliver the last frames.
  [[nodiscard]] int spectator_count() const noexcept;

private:
  using Session::Session;

  static Result<P2PSession> make(const Config& config, std::span<const Player> players,
                                 NonBlockingSocket& socket, std::optional<int> join_through);
};

}  // namespace rollback
