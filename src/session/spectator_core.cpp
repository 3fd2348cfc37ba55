#include "src/session/spectator_core.hpp"

#include <utility>

#include "src/basics/frame_time.hpp"
#include "src/protocol/audience.hpp"
#include "src/session/config_check.hpp"

namespace rollback::detail {

SpectatorCore::SpectatorCore(const Config& config, std::size_t players,
                             const SpectatorConfig& playback) noexcept
    : SessionCore(config, players, SlotSet()),
      playback_(playback, frame_time_of(config.fps)),
      start_live_(playback.start_live),
      state_(arena.take<std::byte>(config.checksum_interval > 0 || config.protocol != Protocol::v2
                                       ? config.max_state_size
                                       : 0)) {
  match.may_begin_with_state = config.protocol != Protocol::v2;
}

Result<void> SpectatorCore::connect(const Config& config, std::span<const Address> hosts,
                                    NonBlockingSocket& socket) noexcept {
  if (Result<void> opened = open_to_spectators(config, hosts, socket); !opened) {
    return opened;
  }
  auto created = SpectatorProtocol::create(
      {config, match.players, hosts, socket, audience.get(), arena, events, stats, start_live_});
  if (!created) {
    return created.error();
  }
  protocol_ = std::move(*created);
  return protocol_ && !arena.failed() ? Result<void>() : out_of_memory(config);
}

Result<void> SpectatorCore::set_input(int /*player*/, Bytes /*input*/) noexcept {
  return Error(ErrorCode::invalid_argument, "a spectator has no local player");
}

void SpectatorCore::poll() noexcept {
  stream_ = protocol_->receive(clock->now());
  if (audience && stream_.checksum) {
    audience->pass_on(stream_.checksum->frame, stream_.checksum->checksum);
  }
  if (!end_reason && (protocol_->buffered() == 0 || stream_.end == EndReason::desynced)) {
    end_reason = stream_.end;
  }
}

Result<TickStatus> SpectatorCore::tick(Game& game) {
  poll();
  if (!end_reason) {
    run_errands(game);
  }
  if (end_reason || !stream_.started) {
    return end_reason ? TickStatus::ended : TickStatus::connecting;
  }
  const int steps = playback_.steps(protocol_->buffered(), !stream_.end);
  const bool stalling = steps == 0 && stats.frames_advanced > 0;
  stats.stalled_ticks += stalling ? 1U : 0U;
  stats.stalls += stalling && !stalling_ ? 1U : 0U;
  stalling_ = stalling;
  for (int step = 0; step < steps; ++step) {
    if (const Result<void> played = play_frame(game, step + 1 < steps); !played) {
      protocol_->close(EndReason::failed);
      end_reason = EndReason::failed;
      return played.error();
    }
  }
  playback_.note_backlog(steps, stream_.end ? 0 : std::int64_t{stream_.newest} - confirmed_frame());
  return steps > 0 ? TickStatus::advanced : TickStatus::waiting;
}

std::optional<Progress> SpectatorCore::progress() const noexcept {
  if (end_reason) {
    return std::nullopt;
  }
  const std::optional<Progress> transfer = protocol_->progress();
  return transfer ? transfer : playback_.progress();
}

std::optional<FinalState> SpectatorCore::final_state(Game& game) {
  const std::size_t size = save_once(game);
  if (size > state_.size()) {
    return std::nullopt;
  }
  return FinalState{current_, state_.first(size), game.checksum(state_.first(size))};
}

std::size_t SpectatorCore::save_once(Game& game) {
  if (!saved_size_) {
    saved_size_ = game.save(state_);
    ++stats.saves;
  }
  return *saved_size_;
}

// One errand may lead to the next: a state is judged, and then loaded.
void SpectatorCore::run_errands(Game& game) {
  for (int count = 0; count < 2; ++count) {
    if (const std::optional<Errand> errand = protocol_->errand()) {
      protocol_->finish_errand(run(*errand, game));
    }
  }
}

Errand::Outcome SpectatorCore::run(const Errand& errand, Game& game) {
  if (errand.kind == Errand::Kind::judge) {
    return {.fault = judge(game, errand)};
  }
  if (errand.state) {
    go_on_from(errand, game);
    return {};
  }
  const std::optional<FinalState> own = final_state(game);
  return own ? Errand::Outcome{own->bytes, own->checksum}
             : Errand::Outcome{.fault = StateFault::too_large};
}

void SpectatorCore::go_on_from(const Errand& errand, Game& game) {
  const FinalState state{errand.frame, errand.state.value_or(Bytes()),
                         errand.checksum.value_or(Checksum())};
  if (errand.machine) {
    game.load(state.bytes);
    saved_size_.reset();
  }
  current_ = state.frame;
  const bool repair = errand.kind == Errand::Kind::repair;
  if (recording) {
    repair ? recording->repair(state.frame, state.bytes)
           : recording->begin_with(state.frame, state.bytes);
  }
  if (audience && repair) {
    audience->repair(state);
  } else if (audience && (stream_.from_origin || state.frame == 0)) {
    audience->begin_with(state);
  }
}

Result<void> SpectatorCore::play_frame(Game& game, bool hidden) {
  ConfirmedFrame confirmed{.frame = current_, .inputs = {}, .state = {}};
  if (current_ > 0 && match.checksum_interval > 0 && current_ % match.checksum_interval == 0 &&
      (!observers.empty() || stream_.checks || (audience && audience->keeps_states()))) {
    if (const std::optional<FinalState> own = final_state(game)) {
      confirmed.state = own->bytes;
      confirmed.checksum = own->checksum;
      protocol_->check({own->checksum, current_});
    } else if (!observers.empty()) {
      // Without observers, a spectator can do without states.
      return Error(ErrorCode::state_too_large, "Game::save needs ", save_once(game),
                   " bytes at frame ", current_, ", and Config::max_state_size is ", state_.size());
    }
  }
  confirmed.inputs = protocol_->take_frame();
  game.advance({.frame = current_, .inputs = confirmed.inputs, .hidden = hidden});
  saved_size_.reset();
  ++current_;
  ++stats.frames_advanced;
  // Not as an observer, since it can do without states.
  if (audience) {
    audience->on_confirmed(confirmed);
  }
  observers.notify(confirmed);
  return {};
}

}  // namespace rollback::detail
