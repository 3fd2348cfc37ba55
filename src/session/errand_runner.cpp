#include "src/session/errand_runner.hpp"

#include <algorithm>

#include "src/basics/inlining.hpp"
#include "src/protocol/audience.hpp"

namespace rollback::detail {

ROLLBACK_RARE Result<void> ErrandRunner::run(Game& game, MatchProtocol& protocol) {
  // A game must afford as many for its deepest rollback, unless its window is very small.
  int steps_left = std::max(session_.match.max_prediction + 1, 4);
  while (const std::optional<Errand> errand = protocol.errand()) {
    if (errand->kind == Errand::Kind::advance && steps_left-- == 0) {
      break;
    }
    const Result<Errand::Outcome> outcome = run_one(game, *errand);
    if (!outcome) {
      return outcome.error();
    }
    protocol.finish_errand(*outcome);
  }
  return {};
}

Result<Errand::Outcome> ErrandRunner::run_one(Game& game, const Errand& errand) {
  Result<void> done;
  switch (errand.kind) {
    case Errand::Kind::seed: {
      const Result<Bytes> state = timeline_.confirmed_state(game);
      if (!state && state.error().code() == ErrorCode::game_failed) {
        return state.error();
      }
      return Errand::Outcome{.state = state ? *state : Bytes()};
    }
    case Errand::Kind::save: {
      const Result<Bytes> state = timeline_.confirmed_state(game);
      if (!state) {
        return state.error();
      }
      return Errand::Outcome{.state = *state, .checksum = game.checksum(*state)};
    }
    case Errand::Kind::judge:
      return Errand::Outcome{.fault = judge(game, errand)};
    case Errand::Kind::load:
    case Errand::Kind::start:
      if (errand.state && !timeline_.load(game, *errand.state, errand.frame)) {
        return errand.may_refuse
                   ? Result<Errand::Outcome>(Errand::Outcome{.fault = StateFault::invalid})
                   : failed_load(errand);
      }
      done = errand.kind == Errand::Kind::start ? start_from(game, errand) : done;
      break;
    case Errand::Kind::advance:
      // As in a seek, so that an EffectLedger, or a game that knows only that flag, stays silent.
      game.advance(
          {.frame = errand.frame, .inputs = errand.inputs, .resimulating = true, .hidden = true});
      break;
    case Errand::Kind::repair:
      done = follow_repair(game, errand);
      break;
  }
  return done ? Result<Errand::Outcome>(Errand::Outcome()) : done.error();
}

Result<void> ErrandRunner::start_from(Game& game, const Errand& errand) {
  timeline_.start_at(errand.frame, errand.first);
  session_.began_with_state = true;
  const Result<Bytes> state = errand.state ? *errand.state : timeline_.present_state(game);
  if (!state) {
    return state.error();
  }
  if (session_.recording) {
    session_.recording->begin_with(errand.frame, *state);
  }
  if (session_.audience && !roster_.joining) {
    session_.audience->begin_with({errand.frame, *state, game.checksum(*state)});
  }
  if (session_.state_observer != nullptr) {
    session_.state_observer->on_start(errand.frame, *state, roster_.joining);
  }
  if (errand.machine) {
    raise(errand, {.kind = EventKind::snapshot_loaded, .local_checksum = game.checksum(*state)});
  }
  return {};
}

Result<void> ErrandRunner::follow_repair(Game& game, const Errand& errand) {
  const Bytes state = errand.state.value_or(Bytes());
  if (session_.state_observer != nullptr) {
    const Result<Bytes> own = timeline_.confirmed_state(game);
    if (!own) {
      return own.error();
    }
    session_.state_observer->on_repair(errand.frame, *own, state);
  }
  if (errand.machine && !timeline_.replace_confirmed_state(game, state)) {
    return timeline_.lost_state() ? failed_load(errand) : timeline_.error();
  }
  if (session_.recording) {
    session_.recording->repair(errand.frame, state);
  }
  const Checksum checksum = errand.checksum.value_or(Checksum());
  if (session_.audience) {
    session_.audience->repair({errand.frame, state, checksum});
  }
  raise(errand, {.kind = EventKind::repaired, .local_checksum = checksum, .count = errand.repairs});
  return {};
}

// The others count on this machine to take the state, so the session cannot go on.
Error ErrandRunner::failed_load(const Errand& errand) noexcept {
  raise(errand, {.kind = EventKind::state_refused, .fault = StateFault::invalid});
  return timeline_.error();
}

void ErrandRunner::raise(const Errand& errand, const Event& event) noexcept {
  Event about = errand.machine ? roster_.about(*errand.machine, event) : event;
  about.frame = errand.frame;
  session_.events.push(about);
}

ROLLBACK_RARE Result<void> ErrandRunner::note_first_state(Game& game, MatchProtocol& protocol) {
  if (session_.began_with_state || session_.match.checksum_interval == 0 ||
      roster_.machine_count == 0 || protocol.kind() != Protocol::native) {
    return {};
  }
  const Result<Checksum> checksum = timeline_.present_checksum(game);
  if (!checksum) {
    return checksum.error();
  }
  protocol.send_checksum(0, *checksum);
  if (session_.recording) {
    session_.recording->keep_first_state(0, *timeline_.present_state(game), *checksum);
  }
  return {};
}

}  // namespace rollback::detail
