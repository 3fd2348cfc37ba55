#include "script_session.hpp"

#include <vector>

#include "records.hpp"
#include "script_class.hpp"
#include "script_room.hpp"

namespace rollback::godot {
namespace {

template <class Kind>
constexpr std::string_view needs = "This needs a session that has started.";
template <>
constexpr std::string_view needs<P2PSession> = "This needs a local or online match that we play.";
template <>
constexpr std::string_view needs<ReplaySession> = "This needs a replay.";

Value stats_of(const Session& session) {
  return record_of(session.stats());
}

Value progress_of(const Session& session) {
  const std::optional<Progress> progress = session.progress();
  return progress ? record_of(*progress) : Value::dictionary({});
}

}  // namespace

ScriptSession::~ScriptSession() {
  static_cast<void>(close());
}

// A script that lets go of us cannot know that it held the last reference. False within a tick.
bool ScriptSession::close() {
  if (in_game_) {
    return false;
  }
  if (writer_) {
    static_cast<void>(writer_->close(*session_));  // An unclosed replay still plays.
  }
  if (link_) {
    link_->release(*session_);
  }
  writer_.reset();
  effects_ = {};
  session_ = nullptr;
  kinds_ = {};
  link_.reset();
  return true;
}

template <class Kind>
Result<void> ScriptSession::begin(const Value& simulation, const Config& config,
                                  Result<Kind> created) {
  if (session_ != nullptr) {
    return Error(ErrorCode::invalid_state, "This session has already begun.");
  }
  Result<EffectLedger> ledger = EffectLedger::create();
  if (!created || !ledger) {
    return created ? ledger.error() : created.error();
  }
  game_.emplace(simulation, &ledger_.emplace(std::move(*ledger)));
  session_ = &std::get<std::optional<Kind>>(kinds_).emplace(std::move(*created));
  input_size_ = config.input_size;
  max_state_size_ = config.max_state_size;
  return {};
}

template <class Kind, class Action>
auto ScriptSession::change(const Action& action) -> decltype(action(std::declval<Kind&>())) {
  Kind* session = nullptr;
  if constexpr (std::is_same_v<Kind, Session>) {
    session = session_;
  } else if (auto& kind = std::get<std::optional<Kind>>(kinds_)) {
    session = &*kind;
  }
  if (session == nullptr) {
    return Error(ErrorCode::invalid_state, needs<Kind>);
  }
  if (in_game_) {
    return Error(ErrorCode::invalid_state,
                 "This cannot be called during a tick. Call it from the `ticked` signal.");
  }
  return action(*session);
}

// Calls a method whose parameters are integers.
template <class Kind, auto Method, class... Values>
Result<void> ScriptSession::forward(const Values&... numbers) {
  return change<Kind>([&](Kind& session) -> Result<void> {
    if constexpr (std::is_void_v<decltype((session.*Method)(numbers.small_integer()...))>) {
      (session.*Method)(numbers.small_integer()...);
      return {};
    } else {
      return (session.*Method)(numbers.small_integer()...);
    }
  });
}

template <auto Read>
Value ScriptSession::read() {
  return session_ != nullptr ? Value(std::invoke(Read, *session_)) : Value();
}

Result<void> ScriptSession::begin_local(const Value& simulation, const Value& settings) {
  const Config config = config_from(settings);
  return begin(simulation, config,
               P2PSession::create_local(config, settings["player_count"].small_integer()));
}

Result<void> ScriptSession::begin_synctest(const Value& simulation, const Value& settings) {
  const Config config = config_from(settings);
  return begin(simulation, config,
               SyncTestSession::create(config, settings["player_count"].small_integer(),
                                       {.find_pointers = false}));
}

Result<void> ScriptSession::begin_online(const Value& simulation, const Value& settings,
                                         const Value& room) {
  const ScriptRoom* script_room = ScriptClass<ScriptRoom>::find(room);
  std::shared_ptr<RoomLink> link = script_room != nullptr ? script_room->link() : nullptr;
  if (!link || !link->match) {
    return Error(ErrorCode::invalid_state, "The room has no match that is waiting to begin.");
  }
  const Config config = config_from(settings);
  const Result<void> begun = link->match->local_player < 0
                                 ? begin(simulation, config, link->room->spectate(config))
                                 : begin(simulation, config, link->room->play(config));
  if (begun) {
    link_ = std::move(link);
    link_->match.reset();
    link_->reader = session_;
  }
  return begun;
}

Result<Value> ScriptSession::open_replay(const Value& bytes) {
  Result<Replay> replay = Replay::parse(bytes.bytes());
  if (!replay) {
    return replay.error();
  }
  const ReplayInfo& info = replay_.emplace(std::move(*replay)).info();
  return Value::dictionary({{"player_count", info.player_count},
                            {"metadata", info.metadata},
                            {"first_frame", info.first_frame},
                            {"frame_count", info.frame_count},
                            {"problem", replay_->problem()}});
}

Result<void> ScriptSession::begin_replay(const Value& simulation, const Value& settings) {
  if (!replay_) {
    return Error(ErrorCode::invalid_state, "No replay is open.");
  }
  const Config config = config_from(settings);
  return begin(simulation, config,
               ReplaySession::create(config, replay_->info().player_count, *replay_,
                                     {.seek_slice = settings["seek_slice"].small_integer()}));
}

Result<void> ScriptSession::record(const Value& path, const Value& metadata) {
  return change<Session>([&](Session& session) -> Result<void> {
    // Without a file, the recording still serves an incident.
    RecordingConfig recording{.metadata = metadata.bytes()};
    if (path.characters().empty()) {
      recording.buffer_size = 0;
      return session.start_recording(recording);
    }
    if (Result<void> started = session.start_recording(recording); !started) {
      return started;
    }
    Result<ReplayWriter> writer = ReplayWriter::create(path_from(path), IfExists::replace);
    if (!writer) {
      return writer.error();
    }
    writer_.emplace(std::move(*writer));
    return {};
  });
}

Result<void> ScriptSession::set_input(const Value& player, const Value& input) {
  return change<Session>([&](Session& session) -> Result<void> {
    if (input.type() != GDEXTENSION_VARIANT_TYPE_INT) {
      return session.set_input(player.small_integer(), input.bytes());
    }
    const auto bits = static_cast<std::uint64_t>(input.integer());
    if (input_size_ > sizeof bits) {
      return Error(ErrorCode::invalid_argument, "An input of ", input_size_,
                   " bytes does not fit an int. Use set_input_bytes.");
    }
    if (input_size_ < sizeof bits && bits >> (8 * input_size_) != 0) {
      return Error(ErrorCode::invalid_argument, "The input ", input.integer(),
                   " is negative, or too large for an input_size of ", input_size_, ".");
    }
    return session.set_input(player.small_integer(),
                             std::as_bytes(std::span(&bits, 1)).first(input_size_));
  });
}

// True if a new frame was simulated.
Result<Value> ScriptSession::tick() {
  return change<Session>([&](Session& session) -> Result<Value> {
    in_game_ = true;
    const Result<TickStatus> status = session.tick(*game_);
    in_game_ = false;
    effects_ = ledger_->settle(session);
    if (!status) {
      return status.error();
    }
    return Value(*status == TickStatus::advanced);
  });
}

Result<void> ScriptSession::poll() {
  return change<Session>([&](Session& session) {
    if (link_ && link_->reader == &session) {
      session.poll();
      release_room_when_done();
    }
    return Result<void>();
  });
}

// What there is to tell after a tick. It is false most of the time, which allocates nothing.
Result<Value> ScriptSession::take_news() {
  return change<Session>([&](Session& session) -> Result<Value> {
    const Result<void> written = write_replay();
    std::optional<Event> event = session.next_event();
    const std::optional<EndReason> end = session.end_reason();
    if (!event && effects_.empty() && written && !end) {
      return Value(false);
    }
    const Value events = Value::array();
    for (; event; event = session.next_event()) {
      events.append(record_of(*event));
    }
    const Value effects = Value::array();
    for (const Effect& effect : std::exchange(effects_, {})) {
      effects.append(record_of(effect));
    }
    return Value::dictionary({{"events", events},
                              {"effects", effects},
                              {"end_reason", end ? to_string(*end) : ""},
                              {"recording_error", written ? "" : written.error().message()}});
  });
}

// A full disk ends the recording, and not the match.
Result<void> ScriptSession::write_replay() {
  if (!writer_) {
    return {};
  }
  const bool ended = session_->end_reason().has_value();
  const Result<void> written = ended ? writer_->close(*session_) : writer_->write(*session_);
  if (ended || !written) {
    writer_.reset();
  }
  return written;
}

// After the end, spectators may still need their last frames.
void ScriptSession::release_room_when_done() {
  const auto& match = std::get<std::optional<P2PSession>>(kinds_);
  if (link_ && session_->end_reason() && (!match || match->spectator_count() == 0)) {
    link_->release(*session_);
  }
}

Result<Value> ScriptSession::checksum() {
  return change<Session>([&](Session& /*session*/) -> Result<Value> {
    std::vector<std::byte> state(max_state_size_);
    in_game_ = true;
    const std::size_t size = game_->save(state);
    in_game_ = false;
    if (const std::string_view failure = game_->take_save_or_load_failure(); !failure.empty()) {
      return Error(ErrorCode::game_failed, failure);
    }
    if (size > state.size()) {
      return Error(ErrorCode::state_too_large, "The state takes ", size,
                   " bytes, and max_state_size is ", state.size(), ".");
    }
    return Value(to_string(checksum_of(Bytes(state).first(size))));
  });
}

Result<Value> ScriptSession::synctest_failure() {
  return change<SyncTestSession>([&](SyncTestSession& session) -> Result<Value> {
    const std::optional<SyncFailure> failure = session.failure(*game_);
    return Value(failure ? report_of(*failure) : "");
  });
}

Result<void> ScriptSession::save_incident(const Value& path) {
  return change<Session>([&](Session& session) {
    return write_incident(path_from(path), session, *game_, IfExists::replace);
  });
}

Result<Value> ScriptSession::peer_stats(const Value& player) {
  return change<P2PSession>([&](P2PSession& match) -> Result<Value> {
    const Result<PeerStats> found = match.peer_stats(player.small_integer());
    return found ? Result<Value>(record_of(*found)) : found.error();
  });
}

Result<Value> ScriptSession::recommended_input_delay() {
  return change<P2PSession>([](P2PSession& match) -> Result<Value> {
    return Value(match.recommended_input_delay().value_or(-1));
  });
}

Result<Value> ScriptSession::checksum_frame_after(const Value& frame) {
  return change<P2PSession>([&](P2PSession& match) -> Result<Value> {
    return Value(match.checksum_frame_after(frame.small_integer()));
  });
}

Result<void> ScriptSession::set_speed(const Value& speed) {
  return change<ReplaySession>(
      [&](ReplaySession& replay) { return replay.set_speed(speed.real()); });
}

void ScriptSession::register_class() {
  using Self = ScriptSession;
  ScriptClass<Self>("RollbackNativeSession")
      .method<&Self::begin_local>("begin_local")
      .method<&Self::begin_synctest>("begin_synctest")
      .method<&Self::begin_online>("begin_online")
      .method<&Self::open_replay>("open_replay")
      .method<&Self::begin_replay>("begin_replay")
      .method<&Self::record>("record")
      .method<&Self::close>("close")
      .method<&Self::set_input>("set_input")
      .method<&Self::tick>("tick")
      .method<&Self::poll>("poll")
      .method<&Self::take_news>("take_news")
      .method<&Self::checksum>("checksum")
      .method<&Self::synctest_failure>("synctest_failure")
      .method<&Self::save_incident>("save_incident")
      .method<&Self::read<&Session::current_frame>>("current_frame")
      .method<&Self::read<&Session::confirmed_frame>>("confirmed_frame")
      .method<&Self::read<stats_of>>("stats")
      .method<&Self::read<progress_of>>("progress")
      .method<&Self::peer_stats>("peer_stats")
      .method<&Self::recommended_input_delay>("recommended_input_delay")
      .method<&Self::checksum_frame_after>("checksum_frame_after")
      .method<&Self::forward<P2PSession, &P2PSession::finish, Value>>("finish")
      .method<&Self::forward<P2PSession, &P2PSession::kick, Value>>("kick")
      .method<&Self::forward<P2PSession, &P2PSession::pause>>("pause")
      .method<&Self::forward<P2PSession, &P2PSession::resume>>("resume")
      .method<&Self::forward<P2PSession, &P2PSession::set_input_delay, Value, Value>>(
          "set_input_delay")
      .method<&Self::forward<ReplaySession, &ReplaySession::seek, Value>>("seek")
      .method<&Self::forward<ReplaySession, &ReplaySession::step, Value>>("step")
      .method<&Self::forward<ReplaySession, &ReplaySession::set_paused, Value>>("set_paused")
      .method<&Self::set_speed>("set_speed");
}

}  // namespace rollback::godot
