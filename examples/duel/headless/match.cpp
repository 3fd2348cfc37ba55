#include "headless/match.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include <rollback/p2p_session.hpp>
#include <rollback/spectator_session.hpp>

#include "common/match_files.hpp"
#include "common/progress_text.hpp"
#include "common/quit_signal.hpp"
#include "headless/audited_game.hpp"
#include "online/rejoin_wait.hpp"
#include "rules/bot.hpp"
#include "transports/transport.hpp"

namespace duel {
namespace {

using namespace std::chrono_literals;
using Time = std::chrono::steady_clock;

// Polling while we wait keeps the ping honest, and the simulated delay accurate.
void wait_until(Time::time_point deadline, rollback::Session& session) {
  while (Time::now() < deadline) {
    std::this_thread::sleep_until(std::min<Time::time_point>(deadline, Time::now() + 2ms));
    session.poll();
  }
}

// After a long hitch, it does not race through all the missed ticks.
Time::time_point tick_after(Time::time_point tick, const rollback::Session& session) {
  return std::max<Time::time_point>(tick + session.frame_period(), Time::now() - 100ms);
}

void print_final_state(const State& state) {
  std::cout << "final state: " << to_string(portable_checksum(state)) << '\n';
}

rollback::Result<void> seat_spectator(const Options& options, rollback::P2PSession& session) {
  return options.spectator_key.empty()
             ? rollback::Result<void>()
             : session.add_spectator(rollback::Address::from_id(spectator_id));
}

// A spectator may still lack the last frames.
void see_spectator_out(const Options& options, rollback::P2PSession& session) {
  if (options.spectator_key.empty()) {
    return;
  }
  const Time::time_point deadline = Time::now() + 5s;
  while (session.spectator_count() > 0 && Time::now() < deadline && !common::is_asked_to_quit()) {
    wait_until(Time::now() + 2ms, session);
  }
  // If our goodbye was lost, the session repeats it when it next hears from the spectator.
  wait_until(Time::now() + 1s, session);
}

// Prints what a player would see on the screen.
class Reporter {
public:
  Reporter(rollback::P2PSession& session, int opponent_slot, std::optional<OpponentTab> tab)
      : session_(session), opponent_slot_(opponent_slot), tab_(tab) {}

  // The figures go with the connection, so the newest are kept for the end.
  void note(const rollback::TransportStats& stats) {
    if (stats.queued_bytes || stats.round_trip) {
      transport_ = stats;
    }
  }

  void after_tick(const State& state, RejoinWait& wait) {
    if (const auto peer = session_.peer_stats(opponent_slot_); peer && peer->connected) {
      ping_ = std::chrono::round<std::chrono::milliseconds>(peer->round_trip);
    }
    while (const auto event = session_.next_event()) {
      desynced_ = desynced_ || event->kind == rollback::EventKind::desync_detected;
      had_join_ = had_join_ || event->kind == rollback::EventKind::player_joined ||
                  event->kind == rollback::EventKind::snapshot_loaded;
      std::cout << event->to_string() << '\n';
      wait.note(*event);
    }
    if (const std::optional<std::string> news = tab_ ? tab_->news() : std::nullopt) {
      std::cout << *news << '\n';
    }
    const std::optional<int> seconds = wait.seconds_left();
    if (const bool waited = std::exchange(waiting_, seconds.has_value()); seconds && !waited) {
      std::cout << "Waiting " << *seconds << " s for Player " << opponent_slot_ + 1
                << " to rejoin.\n";
    }
    if (const std::optional<rollback::Progress> progress = session_.progress()) {
      show(*progress);
    } else if (state.frame >= next_progress_frame_ && !waiting_) {
      next_progress_frame_ = ((state.frame / frames_per_second) + 1) * frames_per_second;
      std::cout << "frame " << state.frame << ": round " << state.round << ", score "
                << state.rounds_won[0] << '-' << state.rounds_won[1] << ", health "
                << state.fighters[0].health << '-' << state.fighters[1].health << ", ping "
                << ping_.count() << " ms, " << session_.stats().rollbacks << " rollbacks\n";
    }
    std::cout.flush();
  }

  [[nodiscard]] bool desynced() const { return desynced_; }

  // The final checksum is printed only for a match that this side has confirmed to its end.
  [[nodiscard]] bool conclude(const AuditedGame& game) const {
    const rollback::EndReason reason = *session_.end_reason();
    const rollback::SessionStats stats = session_.stats();
    const State& state = game.state;
    const bool decided = game.is_decided(session_.confirmed_frame());
    if (decided) {
      std::cout << (state.winner == nobody ? std::string("A draw")
                                           : "Player " + std::to_string(state.winner + 1) + " wins")
                << ", " << state.rounds_won[0] << '-' << state.rounds_won[1] << ", on frame "
                << state.end_frame << ".\n";
    }
    std::cout << "ended: " << to_string(reason) << '\n'
              << "rollbacks: " << stats.rollbacks << " (" << stats.frames_resimulated
              << " frames run again, at most " << stats.max_rollback_depth << " at once)\n"
              << "ping: " << ping_.count() << " ms\n";
    if (const std::string figures = transports::describe(transport_); !figures.empty()) {
      std::cout << "transport: " << figures << '\n';
    }
    if (decided) {
      print_final_state(state);
      // One who rejoined has not seen every frame, so then the last state has to do.
      const auto checksum = had_join_ ? portable_checksum(state) : game.match_checksum();
      std::cout << "final checksum: " << to_string(checksum) << '\n';
    }
    std::cout.flush();  // A rematch may be long in coming.
    return decided && reason == rollback::EndReason::finished && !desynced_;
  }

private:
  void show(const rollback::Progress& progress) {
    if (std::string text = common::progress_text(progress); text != progress_) {
      progress_ = std::move(text);
      std::cout << progress_ << '\n';
    }
  }

  rollback::P2PSession& session_;
  int opponent_slot_;
  std::optional<OpponentTab> tab_;
  std::string progress_;
  std::int32_t next_progress_frame_ = frames_per_second;
  std::chrono::milliseconds ping_{};
  rollback::TransportStats transport_;
  bool desynced_ = false;
  bool had_join_ = false;
  bool waiting_ = false;
};

rollback::Result<rollback::P2PSession> enter_match(const Options& options,
                                                   rollback::NonBlockingSocket& socket,
                                                   const rollback::Address& opponent) {
  std::array players{rollback::Player::remote(opponent), rollback::Player::remote(opponent)};
  players.at(static_cast<std::size_t>(options.slot)) = rollback::Player::local();
  rollback::Config config = options.terms.config();
  config.fps *= options.speed;
  config.max_spectators = options.spectator_key.empty() ? 0 : 1;
  if (options.terms.allows_breaks && options.rejoin_wait > 0) {
    config.on_disconnect = rollback::OnDisconnect::continue_without;
  }
  if (!options.rejoins) {
    return rollback::P2PSession::create(config, players, socket);
  }
  if (!options.terms.allows_breaks) {
    return no_way_back();
  }
  std::cout << "Rejoining the match...\n";
  return rollback::P2PSession::join(config, players, socket);
}

}  // namespace

rollback::Result<bool> play_match(const Options& options, rollback::NonBlockingSocket& socket,
                                  const rollback::Address& opponent,
                                  std::optional<OpponentTab> tab) {
  const auto slot = static_cast<std::size_t>(options.slot);
  AuditedGame game(options.terms.settings(), options.bug, static_cast<std::uint32_t>(1 + slot));
  Bot bot(slot, options.seed);

  auto session = enter_match(options, socket, opponent);
  if (!session) {
    return session.error();
  }
  if (const auto seated = seat_spectator(options, *session); !seated) {
    return seated.error();
  }
  common::MatchFiles files(*session, options.record_file, options.incident_file);
  const auto terms = options.terms.bytes();
  if (const auto opened = files.open({.metadata = terms}); !opened) {
    return opened.error();
  }

  Reporter reporter(*session, 1 - options.slot, tab);
  const int patience = options.terms.allows_breaks ? options.rejoin_wait * frames_per_second : 0;
  RejoinWait wait(*session, patience, tab ? patience : 0);

  for (Time::time_point next_tick = Time::now();; wait_until(next_tick, *session)) {
    if (common::is_asked_to_quit()) {
      session->leave();
    }
    if (wait.update(game.state)) {
      std::cout << "Player " << 2 - options.slot << " did not come back.\n";
    }
    const Input input = bot.play(game.state);
    if (const auto set = session->set_input(options.slot, rollback::bytes_of(input)); !set) {
      return set.error();
    }
    const auto status = session->tick(game);
    if (!status) {
      return status.error();
    }
    reporter.note(socket.transport_stats(opponent));
    reporter.after_tick(game.state, wait);
    if (*status == rollback::TickStatus::ended) {
      const bool finished = reporter.conclude(game);
      see_spectator_out(options, *session);
      const auto closed = files.close(game, reporter.desynced());
      return closed ? rollback::Result<bool>(finished) : closed.error();
    }
    // A full disk is no reason to stop a match. close() tries again, and reports it.
    static_cast<void>(files.write());
    // A knock-out on a guessed frame may yet be rolled back, so wait until it is confirmed.
    if (game.is_decided(session->confirmed_frame())) {
      // Playing on to a checksum shows that both machines saw the same one.
      const rollback::Frame last = session->checksum_frame_after(game.state.end_frame);
      if (const auto finish = session->finish(last); !finish) {
        return finish.error();
      }
    }
    next_tick = tick_after(next_tick, *session);
  }
}

rollback::Result<bool> watch_match(const Options& options, rollback::NonBlockingSocket& socket,
                                   const rollback::Address& host) {
  rollback::Config config = options.terms.config();
  config.fps *= options.speed;
  auto session = rollback::SpectatorSession::create(config, 2, {host}, socket);
  if (!session) {
    return session.error();
  }
  AuditedGame game(options.terms.settings());
  for (Time::time_point next_tick = Time::now(); !session->end_reason();
       next_tick = tick_after(next_tick, *session)) {
    wait_until(next_tick, *session);
    if (common::is_asked_to_quit()) {
      return false;
    }
    if (const auto status = session->tick(game); !status) {
      return status.error();
    }
    while (const auto event = session->next_event()) {
      std::cout << event->to_string() << '\n' << std::flush;
    }
  }
  const bool decided = game.is_decided(session->confirmed_frame());
  std::cout << "ended: " << to_string(*session->end_reason()) << '\n';
  if (decided) {
    print_final_state(game.state);
  }
  return decided && session->end_reason() == rollback::EndReason::finished;
}

}  // namespace duel
