#include "src/session/p2p_core.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "src/basics/assert.hpp"
#include "src/basics/frame_time.hpp"
#include "src/basics/inlining.hpp"
#include "src/protocol/audience.hpp"
#include "src/session/config_check.hpp"

namespace rollback::detail {

P2PCore::P2PCore(const Config& config, const Roster& roster) noexcept
    : SessionCore(config, roster.players, roster.local_slots),
      now_(clock->now()),
      roster_(roster),
      inputs_(arena, config, match.players),
      states_(arena, config),
      timeline_(config, inputs_, choose_store(config), stats),
      errands_(*this, roster_, timeline_),
      sampler_(arena, config, match.local_slots),
      pacer_(frame_time_of(config)),
      stall_(config, roster_, inputs_, events, stats),
      ending_(config.disconnect_timeout),
      losses_(roster_, ending_, events) {
  match.may_begin_with_state = roster.joining || config.starting_player >= 0;
}

StateStore& P2PCore::choose_store(const Config& config) noexcept {
  track(StateLayout::of(config));
  if (tracked) {
    match.max_state_size += tracked->layout().prefix_size();
    tracked_states_.reset(new (std::nothrow) TrackedStates(arena, config, *tracked, states_));
  }
  return tracked_states_ ? static_cast<StateStore&>(*tracked_states_) : states_;
}

Result<void> P2PCore::connect(const Config& config, NonBlockingSocket& socket) {
  if (!tracked) {
    return open_links(config, socket);
  }
  if (Result<void> taken = region_claim.take(tracked->layout().region->claim); !taken) {
    return taken;
  }
  if (!tracked_states_ || tracked_states_->out_of_memory()) {
    return Error(ErrorCode::out_of_memory, "not enough address space for ",
                 CopiedStates::states_needed(config) + 2, " times Config::memory");
  }
  if (!tracked->layout().travels && (config.hot_join == HotJoinMode::on || match.max_repairs > 0 ||
                                     config.starting_player >= 0)) {
    return Error(
        ErrorCode::invalid_config,
        "hot-join, repair and a starting state need a Config::memory that is portable, and "
        "at most 64 MiB together with max_state_size");
  }
  return open_links(tracked->layout().widen(config).value_or(config), socket);
}

Result<void> P2PCore::open_links(const Config& config, NonBlockingSocket& socket) noexcept {
  joined_in_v2_ = roster_.joining && config.protocol == Protocol::v2;
  if (!joined_in_v2_) {
    std::array<Address, limits::max_players> others{};
    std::ranges::transform(roster_.others(), others.begin(), &Roster::Machine::address);
    if (Result<void> opened = open_to_spectators(config, others, socket); !opened) {
      return opened;
    }
  }
  if (audience) {
    observers.set_audience(*audience);
  }
  const Region* region = tracked ? tracked->layout().region : nullptr;
  auto created = MatchProtocol::create(
      {config, roster_, socket, audience.get(), arena, inputs_, events, stats,
       region != nullptr ? region->bytes().size() : 0, region != nullptr && region->portable()});
  if (!created) {
    return created.error();
  }
  first_protocol_ = std::move(*created);
  protocol_ = first_protocol_.get();
  if (protocol_ == nullptr || arena.failed()) {
    return out_of_memory(config);
  }
  protocol_->end_after(ending_.last_frame());
  return {};
}

ROLLBACK_INLINE_CALLS Result<TickStatus> P2PCore::tick(Game& game) {
  receive();
  if (!prepared_) {
    if (const Result<void> prepared = prepare(game); !prepared) {
      return fail(game, prepared.error());
    }
  }
  if (phase_ == MatchPhase::playing || phase_ == MatchPhase::halting) {
    return play(game);
  }
  sampler_.forget();
  protocol_->resend();
  return phase_ == MatchPhase::ended ? TickStatus::ended : TickStatus::connecting;
}

void P2PCore::poll() noexcept {
  receive();
  protocol_->resend();
}

void P2PCore::receive() noexcept {
  now_ = clock->now();
  protocol_->receive(now_);
  if (!protocol_->decisions().empty() || ending_.halting()) {
    follow_decisions();
  }
  losses_.raise_due(timeline_.confirmed(), now_);
}

ROLLBACK_RARE Result<void> P2PCore::prepare(Game& game) {
  if (phase_ == MatchPhase::connecting) {
    if (Result<void> done = errands_.run(game, *protocol_); !done) {
      return done;
    }
    follow_decisions();
  }
  prepared_ = phase_ != MatchPhase::connecting;
  return phase_ == MatchPhase::playing ? errands_.note_first_state(game, *protocol_)
                                       : Result<void>();
}

bool P2PCore::pace() noexcept {
  if (pacer_.update_due(now_)) {
    pacer_.update(protocol_->leads(), now_);
    const auto rate = haste_.check(stats.frames_advanced + stats.held_ticks, now_, match.fps);
    if (rate && !protocol_->playing().empty()) {
      events.push({.kind = EventKind::ticking_too_fast, .count = *rate});
    }
  }
  // A stall already holds us.
  return pacer_.should_hold(timeline_.current(), now_) && stats.waiting_for < 0;
}

Result<TickStatus> P2PCore::play(Game& game) {
  const bool halting = phase_ == MatchPhase::halting;
  // During a halt, a tick that plays nothing is taken to mean that nothing is left to play.
  const bool skipped = pace() && !halting;

  // The input leaves before the game runs, which may take most of the frame.
  const Frame newest = skipped || halting ? sampler_.skip() : sampler_.sample(inputs_);
  const auto [settled, pause] = protocol_->send(newest);

  // Once nothing more will arrive, a guess could never be confirmed.
  const int window = halting ? 0 : match.max_prediction;
  const Frame last = ending_.last_frame();
  const Frame frame = timeline_.current();
  const Frame confirmed_before = timeline_.confirmed();
  const bool advancing = frame <= last && frame < pause && frame - settled <= window && !skipped;
  if (!timeline_.repair(game, settled) || (advancing && !timeline_.advance(game, settled))) {
    return fail(game, timeline_.error());
  }
  timeline_.confirm(game, settled, *this, !observers.empty());
  if (!advancing || protocol_->busy()) {
    if (const Result<void> done = errands_.run(game, *protocol_); !done) {
      return fail(game, done.error());
    }
  }

  if (!advancing) {
    wait(skipped);
    // The game gets to see every confirmed frame, and to call finish(), before the end.
    if (timeline_.confirmed() == confirmed_before && ready_to_end()) {
      if (!timeline_.discard_guesses(game)) {
        return fail(game, timeline_.error());
      }
      end(ending_.reason(timeline_.confirmed()));
      return TickStatus::ended;
    }
  } else if (stats.waiting_for >= 0) {
    stall_.end(protocol_->playing());
  }
  if (!timeline_.run_ahead(game, std::min(last, pause - 1))) {
    return fail(game, timeline_.error());
  }
  return advancing ? TickStatus::advanced : TickStatus::waiting;
}

void P2PCore::on_confirmed(const ConfirmedFrame& confirmed) noexcept {
  if (confirmed.checksum) {
    protocol_->send_checksum(confirmed.frame, *confirmed.checksum);
  }
  observers.notify(confirmed);
}

Result<FinalState> P2PCore::final_state(Game& game) {
  const Result<Timeline::FinalState> state = timeline_.final_state(game);
  return state ? Result<FinalState>(
                     FinalState{state->frame, state->bytes, game.checksum(state->bytes)})
               : state.error();
}

ROLLBACK_RARE void P2PCore::wait(bool skipped) noexcept {
  if (protocol_->held()) {
    // What is pressed in a pause menu is not for the frame after it.
    sampler_.forget();
    stall_.end(protocol_->playing());
  } else if (skipped) {
    ++stats.held_ticks;
  } else if (phase_ == MatchPhase::playing && timeline_.confirmed() < ending_.last_frame()) {
    const bool in_play = !timeline_.untouched() && timeline_.current() <= ending_.last_frame();
    if (const auto blame = protocol_->blame(); blame && stall_.wait_for(*blame, in_play, now_)) {
      protocol_->drop_stalled(blame->machine);
      follow_decisions();
    }
  }
}

ROLLBACK_RARE bool P2PCore::ready_to_end() noexcept {
  if (ending_.explaining(now_)) {
    return false;
  }
  if (ending_.out_of_time(now_)) {
    return true;
  }
  if (timeline_.confirmed() < ending_.last_frame()) {
    // Only a machine that is still there can raise the settled frame.
    return phase_ == MatchPhase::halting && protocol_->playing().empty();
  }
  ending_.linger(now_);
  return protocol_->deliver_last(ending_.frame_to_compare(now_)) ||
         ending_.reason(timeline_.confirmed()) == EndReason::incompatible;
}

ROLLBACK_RARE void P2PCore::follow_decisions() noexcept {
  while (const std::optional<Decision> decision = protocol_->decisions().pop()) {
    if (decision->kind == Decision::Kind::start) {
      move_to(MatchPhase::playing);
    } else if (decision->kind == Decision::Kind::loss) {
      losses_.add(*decision, now_);
    } else if (decision->kind == Decision::Kind::handover) {
      protocol_ = decision->successor;
      protocol_->end_after(ending_.last_frame());
    } else {
      ending_.halt(decision->reason, decision->frame, timeline_.confirmed(), now_);
      protocol_->end_after(ending_.last_frame());
      if (phase_ == MatchPhase::connecting || phase_ == MatchPhase::playing) {
        move_to(phase_ == MatchPhase::playing ? MatchPhase::halting : MatchPhase::aborting);
      }
    }
  }
  // Before the first frame there is nothing for a tick to correct or undo, so a poll can end it
  // too.
  const bool unplayed =
      phase_ == MatchPhase::aborting ||
      (phase_ == MatchPhase::halting && call != Call::tick && timeline_.untouched());
  if (unplayed && !ending_.explaining(now_)) {
    end(ending_.reason(no_frame));
  }
}

void P2PCore::move_to(MatchPhase phase) noexcept {
  ROLLBACK_ASSERT(may_move(phase_, phase));
  phase_ = phase;
}

ROLLBACK_RARE void P2PCore::end(EndReason reason) noexcept {
  move_to(MatchPhase::ended);
  end_reason = reason;
  stats.waiting_for = -1;
  losses_.raise_due(timeline_.confirmed(), Duration::max());
  protocol_->close(reason);
}

ROLLBACK_RARE Error P2PCore::fail(Game& game, const Error& error) {
  timeline_.discard_guesses(game);
  if (phase_ == MatchPhase::connecting) {
    move_to(MatchPhase::aborting);
  }
  end(EndReason::failed);
  return error;
}

Result<void> P2PCore::finish(Frame last) noexcept {
  if (auto checked = check_range("the last frame", last, 0, Ending::last_possible_frame - 1,
                                 ErrorCode::invalid_argument);
      !checked) {
    return checked;
  }
  if (end_reason) {
    return last <= timeline_.confirmed() ? Result<void>()
                                         : Error(ErrorCode::invalid_state, "the session ended (",
                                                 to_string(*end_reason), ") before frame ", last);
  }
  ending_.finish(last, timeline_.confirmed());
  protocol_->end_after(ending_.last_frame());
  return {};
}

void P2PCore::leave() noexcept {
  now_ = clock->now();
  protocol_->leave(now_);
  follow_decisions();
  coming_end = ending_.reason(timeline_.confirmed());
}

Result<void> P2PCore::hold(MatchProtocol::Hold request, Frame frame) noexcept {
  if (end_reason) {
    return Error(ErrorCode::invalid_state, "the session has ended (", to_string(*end_reason), ")");
  }
  return protocol_->hold(request, frame);
}

Result<void> P2PCore::remove(int player, Removal how) noexcept {
  const std::optional<std::size_t> machine = roster_.machine_of(player);
  if (!machine) {
    return not_remote(player);
  }
  const bool member = protocol_->members().contains(*machine);
  if (member || how == Removal::kick) {
    if (phase_ != MatchPhase::playing) {
      return Error(ErrorCode::invalid_state,
                   "a player can be kicked only while the match is under way");
    }
    if (!member) {
      return Error(ErrorCode::invalid_state, "player ", player, " is not in the match");
    }
    protocol_->kick(*machine);
  }
  if (how == Removal::ban) {
    protocol_->ban(*machine);
  }
  return {};
}

std::optional<PeerStats> P2PCore::link_stats(int player) const noexcept {
  const std::optional<std::size_t> machine = roster_.machine_of(player);
  if (!machine) {
    return std::nullopt;
  }
  PeerStats link = protocol_->stats(*machine);
  link.stalled_ticks = stall_.stalled_ticks(*machine);
  return link;
}

Error not_remote(int player) noexcept {
  return Error(ErrorCode::invalid_argument, "player ", player, " is not a remote player");
}

}  // namespace rollback::detail
