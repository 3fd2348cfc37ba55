#include <limits>
#include <new>
#include <utility>

#include <rollback/replay_session.hpp>

#include "src/replay/replay_core.hpp"
#include "src/session/config_check.hpp"

namespace rollback {
namespace {

using detail::ReplayCore;

constexpr double max_speed = 64;

ReplayCore& as_replay(detail::SessionCore& core) noexcept {
  return static_cast<ReplayCore&>(core);
}

Result<void> check_start(const ReplayInfo& info, const Config& config) noexcept {
  if (info.first_frame > 0 && !info.start_state) {
    return Error(ErrorCode::invalid_argument, "the replay cannot be played: it begins at frame ",
                 info.first_frame, ", and holds no state to begin from");
  }
  const std::size_t prefix_size = detail::StateLayout::of(config).prefix_size();
  if (info.start_state && info.start_state->size() > config.max_state_size + prefix_size) {
    return Error(ErrorCode::wrong_game, "the replay is from another game: its first state has ",
                 info.start_state->size(), " bytes, and Config::max_state_size is ",
                 config.max_state_size);
  }
  return {};
}

}  // namespace

Result<ReplaySession> ReplaySession::create(const Config& config, int player_count,
                                            const Replay& replay, const PlaybackConfig& playback) {
  if (const Result<void> checked = detail::first_error({
          detail::check_config(config),
          detail::check_range("player_count", player_count, 1, limits::max_players),
          detail::check_range("PlaybackConfig::seek_slice", playback.seek_slice, 0,
                              std::numeric_limits<int>::max()),
          replay.check_game(config, player_count),
          check_start(replay.info(), config),
      });
      !checked) {
    return checked.error();
  }
  // The size of a state is the game's word, never the file's.
  Config terms = replay.info().config;
  const detail::StateLayout layout = detail::StateLayout::of(config, true);
  terms.max_state_size = config.max_state_size + layout.prefix_size();
  terms.clock = config.clock;
  CorePointer core(new (std::nothrow) ReplayCore(terms, replay, playback));
  if (!core || core->arena.failed()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for a max_state_size of ",
                 config.max_state_size, " and a keyframe_memory of ", playback.keyframe_memory);
  }
  core->track(layout);
  return ReplaySession(std::move(core));
}

Result<void> ReplaySession::seek(Frame frame) noexcept {
  return as_replay(core()).seek(frame);
}

void ReplaySession::step(int frames) noexcept {
  as_replay(core()).step(frames);
}

void ReplaySession::set_paused(bool paused) noexcept {
  as_replay(core()).paused = paused;
}

bool ReplaySession::paused() const noexcept {
  return as_replay(core()).paused;
}

Result<void> ReplaySession::set_speed(double speed) noexcept {
  if (speed >= 1 / max_speed && speed <= max_speed) {
    as_replay(core()).speed = speed;
    return {};
  }
  return Error(ErrorCode::invalid_argument, "the speed must be from 1/64 to 64");
}

double ReplaySession::speed() const noexcept {
  return as_replay(core()).speed;
}

}  // namespace rollback
