#pragma once

#include <cstddef>

#include <rollback/config.hpp>
#include <rollback/replay.hpp>
#include <rollback/result.hpp>
#include <rollback/session.hpp>

namespace rollback {

/// The settings of a ReplaySession.
struct PlaybackConfig {
  /// The most bytes for the states that seeks start from. They are spread evenly, at least 30
  /// frames apart, and each takes Config::max_state_size. The first is kept in any case.
  std::size_t keyframe_memory = 64ULL << 20U;

  /// The most frames that one tick of a seek simulates. Set it, so that a long seek does not freeze
  /// the game; Session::progress then says how far it is. With 0, every seek takes one tick.
  int seek_slice = 0;
};

/// Plays a replay through the same loop as a match. At the first tick the game must be as it was
/// when the match began. set_input() is accepted and ignored.
///
/// current_frame() is the position, and moves both ways. confirmed_frame() is the furthest frame
/// that was ever played, so it never falls. Observers get each frame once, in order, when it is
/// first played or sought past, and nothing when it is played again. A frame that a seek leaps over
/// with a keyframe of the file comes without a state or a checksum.
///
/// A state that differs from its recorded checksum raises EventKind::desync_detected, with the
/// recorded value as the remote one, and play goes on. A repair is loaded, and raises
/// EventKind::repaired, each time that play reaches it. After the last frame the session ends as
/// EndReason::finished, or as EndReason::desynced if no repair followed a desync or the game
/// refused one. A seek back revives it.
class ReplaySession final : public Session {
public:
  /// Takes all the memory that playing will need, and shares the contents of `replay`. `config` is
  /// the game's own: it gives max_state_size, and the other terms are the replay's. It refuses
  /// what Replay::check_game does. A game whose `player_count` varies checks
  /// ReplayInfo::player_count itself, and passes that.
  static Result<ReplaySession> create(const Config& config, int player_count, const Replay& replay,
                                      const PlaybackConfig& playback = {});

  /// Makes the next ticks do nothing but move to the state before `frame`, which is from the first
  /// frame to one past the last. They start from the nearest keyframe, or from the position, and
  /// run the frames on the way with Step::resimulating set. That takes one tick, unless
  /// PlaybackConfig::seek_slice is set. progress() is empty again once the seek has arrived.
  Result<void> seek(Frame frame) noexcept;

  /// Pauses, and moves by `frames`, either way, as far as the replay goes and as seek() does.
  /// Frames stepped forward run as played ones do. A paused session does not end.
  void step(int frames = 1) noexcept;

  /// While paused, ticks return TickStatus::waiting unless they seek or step.
  void set_paused(bool paused) noexcept;

  /// Whether it is paused.
  [[nodiscard]] bool paused() const noexcept;

  /// Frames a tick, from 1/64 to 64. frame_period() stays the same: slow play waits on some ticks,
  /// and fast play simulates several frames in one.
  Result<void> set_speed(double speed) noexcept;

  /// Frames a tick; 1 at first.
  [[nodiscard]] double speed() const noexcept;

private:
  using Session::Session;
};

}  // namespace rollback
