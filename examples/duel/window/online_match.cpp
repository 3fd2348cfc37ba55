// One match in a Room: a P2PSession for a player, or a SpectatorSession for anyone else.

#include "window/online_match.hpp"

#include <algorithm>
#include <string>

#include <rollback/spectator_session.hpp>

#include "media/hud.hpp"
#include "online/rejoin_wait.hpp"
#include "window/match.hpp"
#include "window/menus.hpp"
#include "window/pause_menu.hpp"
#include "window/tap_keeper.hpp"

namespace duel {
namespace {

using rollback::Address;
using rollback::Result;
using rollback::Room;

// Nobody waits for a native host, since its room ends with it.
bool waits_for_rejoin(const Terms& terms, const rollback::MatchStart& start,
                      const std::optional<OpponentTab>& tab) {
  return terms.allows_breaks && (start.local_player == 0 || tab);
}

class PlayerMode final : public Mode {
public:
  PlayerMode(App& app, Room& room, rollback::P2PSession& session, const rollback::MatchStart& start,
             const Terms& terms, const std::optional<OpponentTab>& tab)
      : app_(app),
        room_(room),
        session_(session),
        start_(start),
        opponent_("Player " + std::to_string(2 - start.local_player)),
        menu_(app, session, static_cast<std::size_t>(start.local_player)),
        wait_(session, waits_for_rejoin(terms, start, tab) ? 60 * frames_per_second : 0,
              tab ? seconds_for_reload * frames_per_second : 0),
        tab_(tab),
        allows_breaks_(terms.allows_breaks),
        delay_(terms.input_delay) {}

  Result<void> take_press() override {
    // A pause would keep out an opponent who is on the way back.
    if (app_.press.command != Command::enter || session_.end_reason() || wait_.seconds_left()) {
      return {};
    }
    if (!allows_breaks_ || session_.protocol() == rollback::Protocol::v2) {
      notices.add("This match cannot be paused, because the host has an older duel.");
    } else if (const Result<void> toggled = menu_.toggle(); !toggled) {
      notices.add(explain(toggled.error()));
    }
    return {};
  }

  void note(const rollback::Event& event) override {
    menu_.note(event);
    wait_.note(event);
    if (wait_.seconds_left()) {
      notices.hold("Waiting for " + opponent_ + " to rejoin...");
    }
  }

  Result<void> before_tick(const State& state) override {
    if (wait_.update(state)) {
      notices.add(opponent_ + " did not come back.");
    }
    if (session_.end_reason()) {
      // Ticks deliver the spectators' last frames. After that, nothing else keeps the room alive.
      if (session_.spectator_count() == 0) {
        room_.poll();
      }
      // Whoever comes from now on waits for the next match.
      return room_.is_host() ? room_.end_match() : Result<void>();
    }
    if (const std::optional<std::string> news = tab_ ? tab_->news() : std::nullopt) {
      notices.add(*news);
    }
    if (const Result<void> tuned = tune_delay(state); !tuned) {
      return tuned;
    }
    const Input input = app_.controls.any_input();
    return session_.set_input(start_.local_player, rollback::bytes_of(input));
  }

  // Playing on to a checksum shows that both machines saw the same knock-out.
  Result<void> finish(rollback::Frame last) override {
    return session_.finish(session_.checksum_frame_after(last));
  }

  bool moves_on(int frames_since_end) override {
    wants_rematch_ = wants_rematch_ || app_.press.command == Command::enter;
    return wants_rematch_ &&
           (session_.spectator_count() == 0 || frames_since_end > 5 * frames_per_second);
  }

  [[nodiscard]] LinkFigures figures() const override {
    const Result<rollback::PeerStats> peer = session_.peer_stats(1 - start_.local_player);
    return {.peer = peer ? std::optional(*peer) : std::nullopt,
            .delay = delay_,
            .spectators = std::max(static_cast<int>(room_.members().size()) - 2, 0)};
  }

  void draw() override {
    draw_hint(app_.canvas,
              session_.end_reason() ? "Enter: rematch   Esc: leave the room" : solo_keys);
    menu_.draw();
    if (const std::optional<int> seconds = wait_.seconds_left()) {
      draw_hint(app_.canvas,
                "The match ends in " + std::to_string(*seconds) + " s   Esc: leave the room");
    }
  }

private:
  // Follows the link: once it has been measured, and then between rounds, where nobody feels it.
  Result<void> tune_delay(const State& state) {
    const std::optional<int> advice = session_.recommended_input_delay();
    if (!advice || (tuned_ && state.phase == Phase::fight)) {
      return {};
    }
    tuned_ = true;
    delay_ = std::max(*advice, Terms().input_delay);
    return session_.set_input_delay(start_.local_player, delay_);
  }

  App& app_;
  Room& room_;
  rollback::P2PSession& session_;
  rollback::MatchStart start_;
  std::string opponent_;
  PauseMenu menu_;
  RejoinWait wait_;
  std::optional<OpponentTab> tab_;
  bool allows_breaks_;
  int delay_;
  bool tuned_ = false;
  bool wants_rematch_ = false;
};

class SpectatorMode final : public Mode {
public:
  SpectatorMode(App& app, Room& room, rollback::SpectatorSession& session, const Address& host)
      : app_(app), room_(room), session_(session), host_(host) {}

  Result<void> before_tick(const State& /*state*/) override {
    if (session_.end_reason()) {
      room_.poll();
    }
    return {};
  }

  bool moves_on(int frames_since_end) override { return frames_since_end > 2 * frames_per_second; }

  [[nodiscard]] LinkFigures figures() const override {
    const Result<rollback::PeerStats> peer = session_.host_stats(host_);
    return {.peer = peer ? std::optional(*peer) : std::nullopt,
            .delay = session_.buffered_frames(),
            .spectators = std::max(static_cast<int>(room_.members().size()) - 2, 1)};
  }

  void draw() override {
    draw_hint(app_.canvas, session_.buffered_frames() > frames_per_second / 2
                               ? "Catching up with the players...   Esc: leave the room"
                               : "You are watching   F1: overlay   Esc: leave the room");
  }

private:
  App& app_;
  Room& room_;
  rollback::SpectatorSession& session_;
  Address host_;
};

}  // namespace

Result<bool> run_online_match(App& app, Room& room, const rollback::MatchStart& start,
                              const Ticket& ticket, const std::optional<OpponentTab>& tab) {
  // The announcement comes from another machine, so check it.
  const std::optional<Terms> terms = Terms::read(start.settings);
  if (!terms || start.players.size() != 2 ||
      (start.players[0].is_local() && start.players[1].is_local())) {
    return rollback::Error(rollback::ErrorCode::wrong_game,
                           "the host is playing another game, or another version of duel");
  }
  MatchSetup setup{.terms = *terms, .overlay = true};
  rollback::Config config = terms->config();

  if (start.local_player < 0) {
    const Address host = start.players[0].address();
    auto session = rollback::SpectatorSession::create(config, 2, {host}, room, {.max_steps = 16});
    if (!session) {
      return session.error();
    }
    SpectatorMode mode(app, room, *session, host);
    return run_match(app, *session, mode, setup);
  }

  const TapKeeper tap_keeper;
  config.input_rules = &tap_keeper;
  if (waits_for_rejoin(*terms, start, tab)) {
    config.on_disconnect = rollback::OnDisconnect::continue_without;
  }
  setup.rejoining = start.under_way;
  if (setup.rejoining && !terms->allows_breaks) {
    return no_way_back();
  }
  auto session = room.play(config);
  if (!session) {
    return session.error();
  }
  setup.labels[static_cast<std::size_t>(start.local_player)] = "You";
  PlayerMode mode(app, room, *session, start, *terms, tab);
  const bool may_return = terms->allows_breaks && start.local_player == 1;
  if (may_return && !ticket.save()) {
    mode.notices.add("The file for rejoining after a crash cannot be written.");
  }
  const Result<bool> stays = run_match(app, *session, mode, setup);
  // If it was our network that failed, the host is waiting.
  if (may_return && session->end_reason() != rollback::EndReason::timed_out) {
    Ticket::discard();
  }
  return stays;
}

}  // namespace duel
