#include "src/session/spectator_core.hpp"

#include <utility>

#include "src/basics/frame_time.hpp"
#include "src/basics/game_calls.hpp"
#include "src/protocol/audience.hpp"
#include "src/session/config_check.hpp"

namespace rollback::detail {

SpectatorCore::SpectatorCore(const Config& config, std::size_t players,
                             const SpectatorConfig& playback) noexcept
    : SessionCore(config, players, SlotSet()),
      playback_(playback, frame_time_of(config)),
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
    if (const Result<void> done = run_errands(game); !done) {
      return fail(game, done.error());
    }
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
      return fail(game, played.error());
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

Error SpectatorCore::fail(Game& game, const Error& error) {
  protocol_->close(EndReason::failed);
  return SessionCore::fail(game, error);
}

Result<FinalState> SpectatorCore::final_state(Game& game) {
  const Result<Bytes>& state = save_once(game);
  return state ? Result<FinalState>(FinalState{current_, *state, game.checksum(*state)})
               : state.error();
}

const Result<Bytes>& SpectatorCore::save_once(Game& game) {
  if (!saved_) {
    saved_ = save_game(game, state_, current_);
    ++stats.saves;
  }
  return *saved_;
}

// One errand may lead to the next: a state is judged, and then loaded.
Result<void> SpectatorCore::run_errands(Game& game) {
  for (int count = 0; count < 2; ++count) {
    if (const std::optional<Errand> errand = protocol_->errand()) {
      const Result<Errand::Outcome> outcome = run(*errand, game);
      if (!outcome) {
        return outcome.error();
      }
      protocol_->finish_errand(*outcome);
    }
  }
  return {};
}

Result<Errand::Outcome> SpectatorCore::run(const Errand& errand, Game& game) {
  if (errand.kind == Errand::Kind::judge) {
    return Errand::Outcome{.fault = judge(game, errand)};
  }
  // Also before a load, so that there is a way back if that fails.
  const Result<Bytes> own = save_once(game);
  if (!own && own.error().code() == ErrorCode::game_failed) {
    return own.error();
  }
  if (!errand.state) {
    return own ? Errand::Outcome{*own, game.checksum(*own)}
               : Errand::Outcome{.fault = StateFault::too_large};
  }
  if (errand.machine) {
    saved_.reset();
    if (const Result<void> loaded = load_game(game, *errand.state, errand.frame); !loaded) {
      const Result<void> restored = own ? load_game(game, *own, current_) : loaded;
      return restored ? Result<Errand::Outcome>(Errand::Outcome{.fault = StateFault::invalid})
                      : restored.error();
    }
  }
  go_on_from(errand);
  return Errand::Outcome();
}

void SpectatorCore::go_on_from(const Errand& errand) {
  const FinalState state{errand.frame, errand.state.value_or(Bytes()),
                         errand.checksum.value_or(Checksum())};
  current_ = state.frame;
  const bool repair = errand.kind == Errand::Kind::repair;
  began_with_state = began_with_state || !repair;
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
    if (const Result<FinalState> own = final_state(game)) {
      confirmed.state = own->bytes;
      confirmed.checksum = own->checksum;
      protocol_->check({own->checksum, current_});
    } else if (!observers.empty() || own.error().code() == ErrorCode::game_failed) {
      // Without observers, a spectator can do without states that do not fit.
      return own.error();
    }
  }
  confirmed.inputs = protocol_->take_frame();
  game.advance({.frame = current_, .inputs = confirmed.inputs, .hidden = hidden});
  saved_.reset();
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
