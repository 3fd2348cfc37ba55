#include "fuzz/support/scripted_match.hpp"

#include <deque>
#include <optional>
#include <tuple>

#include <rollback/p2p_session.hpp>
#include <rollback/replay.hpp>
#include <rollback/spectator_session.hpp>
#include <rollback/zstd.hpp>

#include "codec/v2/datagram.hpp"
#include "fuzz/support/audited_game.hpp"
#include "fuzz/support/network.hpp"
#include "tests/support/manual_clock.hpp"

namespace rollback::fuzz {
namespace {

using namespace std::chrono_literals;

// These keep one execution to milliseconds.
constexpr int max_calls = 700;
constexpr int max_floods = 2;

constexpr Duration frame_time = 16'667us;

struct Machine {
  Machine(Network& network, std::size_t own_index) : index(own_index), port(network, own_index) {}

  Session* session() noexcept {
    return player ? static_cast<Session*>(&*player) : spectator ? &*spectator : nullptr;
  }

  std::size_t index;
  Network::Port port;
  AuditedGame game;
  std::optional<P2PSession> player;
  std::optional<SpectatorSession> spectator;
  bool asleep = false;
};

// Applies to every message of a kind that the liar sends to its victims from now on.
struct StandingLie {
  std::size_t victims = 0;  // A bit for each machine.
  Bytes edits;
};

class ScriptedMatch {
public:
  ScriptedMatch(const Cast& cast, Bytes script)
      : cast_(cast), size_(cast.players + cast.spectators), script_(script), network_(size_) {
    choose_settings();
    network_.tamper = [this](std::size_t from, std::size_t to, std::size_t kind, ByteVector& sent) {
      if (from == liar_ && ((lies_[kind].victims >> to) & 1U) != 0) {
        sent = lie_to(to, kind, sent, lies_[kind].edits);
      }
    };
    for (std::size_t index = 0; index < size_; ++index) {
      machines_.emplace_back(network_, index);
    }
    for (Machine& machine : machines_) {
      if (!is_reserved(machine.index) && (machine.index < cast.players || !late_spectators_)) {
        start(machine, false);
      }
    }
  }

  bool play() {
    if (cast_.moves_states) {
      set_the_scene();
    } else {
      run(script_.among<std::size_t>({8, 0, 2, 20}), frame_time);
    }
    while (!script_.empty() && calls_ < max_calls) {
      act();
    }
    run(3, frame_time);
    for (Machine& machine : machines_) {
      stop(machine);
    }
    const Machine& witness = cast_.spectators > 0 ? machines_.back() : machines_.front();
    return lied_ && witness.game.frames_confirmed() > 0;
  }

private:
  void choose_settings() {
    const std::size_t options = script_.below(256);
    const auto option = [&](unsigned bit) { return ((options >> bit) & 1U) != 0; };
    config_ = {.input_size = script_.among<std::size_t>({4, 1, 9, 40}),
               .max_state_size = sizeof(AuditedGame::State) + 8,
               .max_prediction = script_.among({8, 2, 1, 0}),
               .input_delay = script_.among({2, 0, 5}),
               .checksum_interval = script_.among({5, 1, 0}),
               .connect_timeout = 8s,
               .disconnect_timeout = 1s,
               .stall_timeout = 2s,
               .on_disconnect = option(0) ? OnDisconnect::continue_without : OnDisconnect::halt,
               .clock = &clock_,
               .load_timeout = 3s,
               .run_ahead = option(3) ? 2 : 0,
               .save_interval = option(4) ? 3 : 1,
               .spectator_history = 1s,
               .protocol = cast_.protocol};
    const bool is_native = cast_.protocol != Protocol::v2;
    // Without one, a reserved slot would keep the match in v2.
    config_.content_id = is_native ? "fuzz" : "";
    config_.hot_join =
        (option(1) || is_native) && config_.max_prediction > 0 ? HotJoinMode::on : HotJoinMode::off;
    reserves_ = option(2) && config_.hot_join == HotJoinMode::on;
    const std::size_t small_datagram =
        is_native ? codec::native::largest_control + codec::native::Via::overhead : 300;
    network_.datagram_size = option(5) ? small_datagram : network_.datagram_size;
    network_.protocols = cast_.protocol == Protocol::automatic ? 2 : 1;
    records_ = option(6);
    two_hosts_ = option(7) && !is_reserved(1);
    liar_ = script_.below(size_);
    if (cast_.moves_states) {
      choose_states();
    }
  }

  void choose_states() {
    const std::size_t options = script_.below(256);
    const auto option = [&](unsigned bit) { return ((options >> bit) & 1U) != 0; };
    // The first is large enough to be sent with a tree of hashes.
    state_size_ = script_.among<std::size_t>({9000, 700, sizeof(AuditedGame::State)});
    config_.max_state_size = state_size_ + 8;
    config_.on_desync =
        config_.checksum_interval > 0 && !option(0) ? OnDesync::repair : OnDesync::report;
    config_.max_repairs = 2;
    config_.pause_budget = 500ms;
    config_.starting_player = option(1) ? 0 : -1;
    config_.starting_frame = option(2) ? limits::max_starting_frame : 0;
    late_spectators_ = option(3);
    live_spectators_ = option(4);
#ifdef ROLLBACK_HAS_ZSTD
    config_.zstd = option(5) ? zstd() : nullptr;
#endif
  }

  // A transfer is over in a few ticks, unless one kind of message is lost. The liar can then answer
  // in the place of those messages.
  void set_the_scene() {
    namespace native = codec::native;
    const auto lost = script_.among<std::size_t>(
        {all_kinds, native_kind<native::Piece>, native_kind<native::Fetch>,
         native_kind<native::Recap>, native_kind<native::Welcome>, native_kind<native::Notice>});
    network_.lose_everywhere(lost);
    // A host has its first recent state after a second.
    run(late_spectators_ ? 72 : script_.among<std::size_t>({16, 0, 4}), frame_time);
    for (Machine& machine : machines_) {
      if (machine.session() == nullptr) {
        restart(machine);
      }
    }
    use_states(machines_[script_.below(cast_.players)]);
    run(script_.below(32), frame_time);
  }

  void use_states(Machine& machine) {
    const std::size_t what = script_.below(6);
    const auto amount = static_cast<Frame>(script_.below(16));
    if (!machine.player) {
      return;
    }
    P2PSession& session = *machine.player;
    const Frame frame = session.current_frame() + amount;
    if (what == 1) {
      machine.game.upset(frame + config_.run_ahead);
    }
    network_.begin_call(machine.index);
    std::ignore = without_allocating([&] {
      switch (what) {
        case 2:
          return session.pause();
        case 3:
          return session.resume();
        case 4:
          return session.wait_at(frame);
        case 5:
          return session.ready();
        default:
          return Result<void>();
      }
    });
  }

  // The native protocol's handshake has two messages of v2.
  [[nodiscard]] std::size_t choose_kind(Choices& choices) const noexcept {
    if (cast_.protocol == Protocol::v2) {
      return choices.below(message_kinds);
    }
    const std::size_t kind = message_kinds + choices.below(all_kinds - message_kinds + 2);
    if (kind < all_kinds) {
      return kind;
    }
    return kind == all_kinds ? codec::tag_of<codec::SyncRequest>()
                             : codec::tag_of<codec::SyncReply>();
  }

  [[nodiscard]] bool is_reserved(std::size_t machine) const noexcept {
    return reserves_ && machine == cast_.players - 1;
  }

  // The spectator that a machine serves.
  [[nodiscard]] std::optional<Address> guest_of(std::size_t machine) const noexcept {
    const std::size_t guest = std::max(machine + 1, cast_.players);
    const bool hosts = machine == 0 || (machine == 1 && two_hosts_) || machine >= cast_.players;
    return hosts && guest < size_ ? std::optional(Address::from_id(guest)) : std::nullopt;
  }

  [[nodiscard]] std::vector<Player> players_of(const Machine& machine, bool joining) const {
    std::vector<Player> players;
    for (std::size_t slot = 0; slot < cast_.players; ++slot) {
      const Address address = Address::from_id(slot);
      players.push_back(slot == machine.index           ? Player::local()
                        : is_reserved(slot) && !joining ? Player::reserved(address)
                                                        : Player::remote(address));
    }
    return players;
  }

  void start(Machine& machine, bool joining) {
    const std::optional<Address> guest =
        joining && !cast_.moves_states ? std::nullopt : guest_of(machine.index);
    Config config = config_;
    config.seed = machine.index + (static_cast<std::uint64_t>(calls_) * max_machines);
    config.max_spectators = guest ? 1 : 0;
    machine.game = AuditedGame(joining || cast_.moves_states, state_size_);
    if (machine.index < cast_.players) {
      const std::vector<Player> players = players_of(machine, joining);
      machine.player = must(joining ? P2PSession::join(config, players, machine.port)
                                    : P2PSession::create(config, players, machine.port));
    } else {
      const bool first = machine.index == cast_.players;
      const std::array hosts{Address::from_id(first ? 0 : machine.index - 1), Address::from_id(1)};
      machine.spectator = must(SpectatorSession::create(
          config, static_cast<int>(cast_.players),
          std::span(hosts).first(first && two_hosts_ ? 2 : 1), machine.port,
          {.buffer_frames = 0, .start_live = live_spectators_}));
    }
    if (guest) {
      must(machine.player ? machine.player->add_spectator(*guest)
                          : machine.spectator->add_spectator(*guest));
    }
    must(machine.session()->add_observer(machine.game));
    if (records_) {
      must(machine.session()->start_recording({.buffer_size = 1 << 15, .history_size = 1 << 12}));
    }
  }

  // Its goodbyes are sent, unless its paths have been cut.
  void stop(Machine& machine) {
    if (machine.session() == nullptr) {
      return;
    }
    check_agreement(machine);
    if (records_) {
      check_recording(*machine.session(), machine.game);
    }
    network_.begin_call(machine.index);
    machine.player.reset();
    machine.spectator.reset();
  }

  void act() {
    const std::size_t action = script_.below(cast_.moves_states ? 14 : 12);
    Machine& machine = machines_[script_.below(size_)];
    switch (action) {
      case 0:
        return run(1 + script_.below(16), frame_time);
      case 1:
        return run(1 + script_.below(16), 300ms);
      case 2:
        return run_alone(machine);
      case 3:
        return disturb_path(machine);
      case 4:
        return call_api(machine);
      case 5:
        return restart(machine);
      case 6:
        return tell_standing_lie();
      case 7:
        return send_raw(machine);
      case 12:
        return use_states(machine);
      case 13:
        return network_.lose_everywhere(all_kinds);
      default:
        return tell_lie(machine, action == 11);
    }
  }

  void run(std::size_t rounds, Duration period) {
    for (std::size_t round = 0; round < rounds && calls_ < max_calls; ++round) {
      clock_.time += period;
      for (Machine& machine : machines_) {
        if (!machine.asleep) {
          call(machine, true);
        }
      }
    }
  }

  void run_alone(Machine& machine) {
    const std::size_t how = script_.below(4);
    if (how == 3) {
      machine.asleep = !machine.asleep;
    } else {
      clock_.time += how == 2 ? script_.among<Duration>({1ms, 120ms, 900ms, 5s}) : 0ms;
      call(machine, how == 0);
    }
  }

  void call(Machine& machine, bool ticking) {
    ++calls_;
    Session* session = machine.session();
    if (session == nullptr) {
      return;
    }
    network_.begin_call(machine.index);
    if (!ticking) {
      const Frame confirmed = session->confirmed_frame();
      without_allocating([&] { session->poll(); });
      require(session->confirmed_frame() == confirmed, "only a tick confirms frames");
    } else {
      if (machine.player) {
        press(machine);
      }
      machine.game.tick(*session, machine.player ? config_.max_prediction : 0);
    }
    const std::optional<Progress> progress = session->progress();
    require(!progress || (progress->total > 0 && progress->done <= progress->total),
            "progress is a share of a whole");
    while (const std::optional<Event> event = session->next_event()) {
      require(!event->to_string().empty(), "every event can be printed");
    }
  }

  // A new input every third frame, so that guesses are both right and wrong.
  void press(Machine& machine) const {
    std::array<std::byte, 40> input{};
    const auto turn = static_cast<std::uint64_t>(machine.player->current_frame() / 3);
    input.fill(static_cast<std::byte>(mix(turn * max_machines, machine.index)));
    must(machine.player->set_input(static_cast<int>(machine.index),
                                   Bytes(input).first(config_.input_size)));
  }

  void disturb_path(const Machine& from) {
    const std::size_t receivers = script_.below(256);
    const std::size_t how = script_.below(6);
    const std::size_t kind = choose_kind(script_);
    for (std::size_t to = 0; to < size_; ++to) {
      Path& path = network_.path(from.index, to);
      if (((receivers >> to) & 1U) == 0) {
        continue;
      }
      if (how < 3) {
        path.mode = static_cast<Path::Mode>(how);
      } else if (how == 3) {
        std::reverse(path.in_flight.begin(), path.in_flight.end());
      } else if (how == 4) {
        path.lost_kinds ^= std::uint64_t{1} << kind;
      } else if (!path.newest[kind].empty()) {
        path.in_flight.push_back(path.newest[kind]);
      }
    }
  }

  // The match's state decides whether these succeed, so their results are not checked.
  void call_api(Machine& machine) {
    const std::size_t what = script_.below(6);
    const auto amount = static_cast<int>(script_.below(31));
    if (!machine.player) {
      return;
    }
    P2PSession& session = *machine.player;
    const Address guest = guest_of(machine.index).value_or(Address());
    network_.begin_call(machine.index);
    std::ignore = without_allocating([&] {
      switch (what) {
        case 0:
          return session.kick(amount % static_cast<int>(cast_.players));
        case 1:
          return session.finish(session.confirmed_frame() + amount);
        case 2:
          return session.set_input_delay(static_cast<int>(machine.index), amount);
        case 3:
          return session.remove_spectator(guest);
        case 4:
          return session.add_spectator(guest);
        default:
          session.leave();
          return Result<void>();
      }
    });
  }

  // Stops a machine that runs, and starts one that does not: a player can only join.
  void restart(Machine& machine) {
    const bool is_player = machine.index < cast_.players;
    if (machine.session() != nullptr) {
      stop(machine);
    } else if (!is_player || config_.hot_join == HotJoinMode::on) {
      calls_ += 10;
      start(machine, is_player);
    }
  }

  ByteVector lie_to(std::size_t victim, std::size_t kind, Bytes model, Bytes edits) {
    lied_ = true;
    Choices choices(edits);
    if (kind != native_kind<codec::native::Via> || !choices.flag()) {
      return forge_as(liar_, victim, kind, model, choices);
    }
    // A relay sees the connection ids of both ends, so it can wrap a lie in the name of either.
    const std::size_t from = choices.below(size_);
    const std::size_t to = choices.below(size_);
    const std::size_t inner_kind = choose_kind(choices);
    const ByteVector inner =
        forge_as(from, to, inner_kind, network_.model(from, to, inner_kind), choices);
    NativeScene scene = scene_of(liar_, victim);
    scene.via = {static_cast<std::uint8_t>(from), static_cast<std::uint8_t>(to), 0, inner};
    return forge_native(kind, {}, scene, Choices());
  }

  ByteVector forge_as(std::size_t from, std::size_t to, std::size_t kind, Bytes model,
                      Choices edits) {
    const NativeScene scene = scene_of(from, to);
    return kind < message_kinds ? forge(kind, model, scene.match, edits)
                                : forge_native(kind, model, scene, edits);
  }

  NativeScene scene_of(std::size_t from, std::size_t victim) {
    const Session* session = machines_[victim].session();
    const Path& back = network_.path(victim, from);
    return {.match = {.players = cast_.players,
                      .input_size = config_.input_size,
                      .state_size = state_size_,
                      .present = session != nullptr ? session->current_frame() : 0,
                      .conn_id = network_.path(from, victim).conn_id,
                      .sync_request = back.newest[codec::tag_of<codec::SyncRequest>()],
                      .floor_request = back.newest[codec::tag_of<codec::FloorRequest>()],
                      .drop_prepare = back.newest[codec::tag_of<codec::DropPrepare>()]},
            .victim_id = back.conn_id,
            .hello = back.newest[native_kind<codec::native::Hello>],
            .fetch = back.newest[native_kind<codec::native::Fetch>],
            .join = back.newest[native_kind<codec::native::Join>],
            .offer = back.newest[from < cast_.players ? native_kind<codec::native::Status>
                                                      : native_kind<codec::native::Notice>],
            .via = {.from = static_cast<std::uint8_t>((victim + 1) % size_),
                    .to = static_cast<std::uint8_t>(victim)}};
  }

  // Ahead of the honest traffic, or the truth would always win.
  void tell_lie(const Machine& victim, bool flood) {
    const std::size_t kind = choose_kind(script_);
    const Bytes edits = script_.bytes(script_.below(24));
    const ByteVector lie =
        lie_to(victim.index, kind, network_.model(liar_, victim.index, kind), edits);
    std::deque<ByteVector>& queue = network_.path(liar_, victim.index).in_flight;
    queue.insert(queue.begin(), flood && floods_++ < max_floods ? 270 : 1, lie);
  }

  void tell_standing_lie() {
    StandingLie& lie = lies_[choose_kind(script_)];
    lie.victims = script_.below(256);
    lie.edits = script_.bytes(script_.below(24));
  }

  // A real datagram with one byte changed, and perhaps cut short.
  void send_raw(const Machine& victim) {
    const Bytes model = network_.model(liar_, victim.index, choose_kind(script_));
    ByteVector datagram(model.begin(), model.end());
    datagram.resize(std::max<std::size_t>(1, datagram.size()));
    const std::size_t position = script_.below(std::min<std::size_t>(datagram.size(), 256));
    datagram[position] = std::byte{script_.number<std::uint8_t>()};
    datagram.resize(script_.flag() ? position : datagram.size());
    network_.path(liar_, victim.index).in_flight.push_front(datagram);
    lied_ = true;
  }

  // Nobody but a player can change what players confirm, or what the first spectator gets from
  // them. A machine that was dropped may differ about the frames after its last.
  void check_agreement(const Machine& one) const {
    const auto trusted = [&](const Machine& machine) {
      return !lied_ || liar_ >= std::max(machine.index, cast_.players);
    };
    for (const Machine& other : machines_) {
      for (Frame count = 0; trusted(one) && trusted(other) && count < one.game.frames_confirmed();
           ++count) {
        const auto ours = one.game.final_inputs(one.game.first_frame() + count);
        const auto theirs = other.game.final_inputs(one.game.first_frame() + count);
        require(
            !theirs || !ours->all_present || !theirs->all_present || ours->digest == theirs->digest,
            "machines that no player has lied to confirm the same inputs");
      }
    }
  }

  static void check_recording(Session& session, const AuditedGame& game) {
    session.stop_recording();
    ByteVector file(1 << 16);
    file.resize(session.drain_recording(file));
    const Replay replay = must(Replay::parse(file));
    const ReplayInfo& info = replay.info();
    require(info.condition == ReplayCondition::overflowed ||
                (info.condition == ReplayCondition::complete &&
                 info.frame_count == game.frames_confirmed()),
            "a recording is whole");
    for (Frame frame = info.first_frame; frame < info.first_frame + info.frame_count; ++frame) {
      const std::optional<AuditedGame::FinalInputs> played = game.final_inputs(frame);
      require(played && played->digest == digest_of(replay.frame(frame)->inputs()),
              "a recording holds the confirmed inputs");
    }
  }

  Cast cast_;
  std::size_t size_;
  Choices script_;
  test::ManualClock clock_;
  Config config_;
  bool reserves_ = false;
  bool records_ = false;
  bool two_hosts_ = false;
  bool late_spectators_ = false;
  bool live_spectators_ = false;
  std::size_t state_size_ = sizeof(AuditedGame::State);

  std::size_t liar_ = 0;
  bool lied_ = false;
  std::array<StandingLie, all_kinds> lies_{};
  int calls_ = 0;
  int floods_ = 0;

  Network network_;
  std::deque<Machine> machines_;
};

}  // namespace

bool play_scripted_match(const Cast& cast, Bytes script) {
  return ScriptedMatch(cast, script).play();
}

}  // namespace rollback::fuzz
