#include <filesystem>

#ifdef _WIN32
#include <windows.h>
#endif

#include "src/c/handles.hpp"

using namespace rollback;
using namespace rollback::c;

rollback_result rollback::c::read_path(const char* path, std::filesystem::path& native) {
  ROLLBACK_C_NEED(path);
#ifdef _WIN32
  // std::filesystem would take the ANSI code page, or throw on bad UTF-8.
  const int size = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, nullptr, 0);
  if (size <= 0) {
    return fail_argument("path is not UTF-8");
  }
  std::wstring wide(static_cast<std::size_t>(size), L'\0');
  MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide.data(), size);
  wide.pop_back();
  native = wide;
#else
  native = path;
#endif
  return ok;
}

namespace {

IfExists if_exists(int32_t replace) noexcept {
  return replace != 0 ? IfExists::replace : IfExists::fail;
}

rollback_result give_replay(const Result<Replay>& read, rollback_replay** replay) {
  ROLLBACK_C_TRY(report(read));
  std::array<char, ROLLBACK_TEXT_SIZE> problem{};
  ROLLBACK_C_TRY(write_text(read->problem(), problem.data(), narrow(problem.size())));
  std::vector<rollback_description> descriptions;
  if (const Incident* incident = read->incident()) {
    for (const IncidentState& kept : incident->states) {
      descriptions.push_back({&kept.description, nullptr});
    }
  }
  return give_handle(replay, *read, problem, std::move(descriptions));
}

rollback_result give_state(std::span<const ReplayState> states, uint32_t index,
                           rollback_replay_state* state) noexcept {
  return give_item(states, index, state, "state", [](const ReplayState& found) {
    return rollback_replay_state{.struct_size = 0,
                                 .frame = found.frame,
                                 .state_size = narrow(found.state.size()),
                                 .padding = 0,
                                 .state = found.state.data()};
  });
}

rollback_result check_file(const SessionState& state) noexcept {
  return state.file
             ? ok
             : fail(Error(ErrorCode::invalid_state, "call rollback_recording_open_file first"));
}

rollback_recording_config default_recording_config() noexcept {
  const RecordingConfig defaults;
  return {.struct_size = 0,
          .buffer_size = narrow(defaults.buffer_size),
          .history_size = narrow(defaults.history_size),
          .state_memory = narrow(defaults.state_memory),
          .metadata_size = 0,
          .padding = 0,
          .metadata = nullptr,
          .keyframe_interval = defaults.keyframe_interval,
          .more_padding = 0};
}

rollback_playback_config default_playback_config() noexcept {
  const PlaybackConfig defaults;
  return {.struct_size = 0,
          .keyframe_memory = narrow(defaults.keyframe_memory),
          .seek_slice = defaults.seek_slice,
          .padding = 0};
}

}  // namespace

rollback_result rollback::c::read_recording_config(const rollback_recording_config* source,
                                                   RecordingConfig& config) noexcept {
  rollback_recording_config plain = default_recording_config();
  ROLLBACK_C_TRY(read_optional_struct(source, plain, "the recording's config"));
  config = {.buffer_size = plain.buffer_size,
            .history_size = plain.history_size,
            .state_memory = plain.state_memory,
            .keyframe_interval = plain.keyframe_interval};
  return read_bytes(plain.metadata, plain.metadata_size, config.metadata, "metadata");
}

rollback_result ROLLBACK_CALL rollback_recording_config_init(rollback_recording_config* config,
                                                             uint32_t struct_size) {
  return init_struct(default_recording_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL rollback_recording_start(rollback_session* session,
                                                       const rollback_recording_config* config) {
  ROLLBACK_C_NEED(session);
  RecordingConfig settings;
  ROLLBACK_C_TRY(read_recording_config(config, settings));
  return report(session->state->base->start_recording(settings));
}

rollback_result ROLLBACK_CALL rollback_recording_add_note(rollback_session* session, uint32_t kind,
                                                          const void* bytes, uint32_t size) {
  ROLLBACK_C_NEED(session);
  Bytes note;
  ROLLBACK_C_TRY(read_bytes(bytes, size, note, "bytes"));
  return report(session->state->base->add_note(kind, note));
}

rollback_result ROLLBACK_CALL rollback_recording_drain(rollback_session* session, void* buffer,
                                                       uint32_t capacity, uint32_t* size) {
  ROLLBACK_C_NEED(session);
  ROLLBACK_C_NEED(buffer);
  ROLLBACK_C_NEED(size);
  *size =
      narrow(session->state->base->drain_recording({static_cast<std::byte*>(buffer), capacity}));
  return ok;
}

rollback_result ROLLBACK_CALL rollback_recording_stop(rollback_session* session) {
  ROLLBACK_C_NEED(session);
  session->state->base->stop_recording();
  return ok;
}

rollback_result ROLLBACK_CALL rollback_recording_open_file(rollback_session* session,
                                                           const char* path, int32_t replace) {
  return with_state(session, [&](SessionState& state) {
    if (state.file) {
      return fail(Error(ErrorCode::invalid_state, "the session already has a replay file"));
    }
    std::filesystem::path native;
    ROLLBACK_C_TRY(read_path(path, native));
    Result<ReplayWriter> writer = ReplayWriter::create(native, if_exists(replace));
    ROLLBACK_C_TRY(report(writer));
    state.file.emplace(std::move(*writer));
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_recording_write_file(rollback_session* session) {
  return with_state(session, [](SessionState& state) {
    ROLLBACK_C_TRY(check_file(state));
    return report(state.file->write(*state.base));
  });
}

rollback_result ROLLBACK_CALL rollback_recording_close_file(rollback_session* session) {
  return with_state(session, [](SessionState& state) {
    ROLLBACK_C_TRY(check_file(state));
    return report(state.file->close(*state.base));
  });
}

rollback_result ROLLBACK_CALL rollback_recording_write_incident(const rollback_session* session,
                                                                const rollback_game* game,
                                                                const char* path, int32_t replace) {
  return with_state(session, [&](const SessionState& state) {
    CallbackGame callbacks;
    ROLLBACK_C_TRY(callbacks.read(game, "game"));
    std::filesystem::path native;
    ROLLBACK_C_TRY(read_path(path, native));
    return report(write_incident(native, *state.base, callbacks, if_exists(replace)));
  });
}

rollback_result ROLLBACK_CALL rollback_replay_open(const char* path, rollback_replay** replay) {
  return create(replay, [&] {
    std::filesystem::path native;
    ROLLBACK_C_TRY(read_path(path, native));
    return give_replay(Replay::open(native), replay);
  });
}

rollback_result ROLLBACK_CALL rollback_replay_parse(const void* bytes, uint32_t size,
                                                    rollback_replay** replay) {
  return create(replay, [&] {
    Bytes contents;
    ROLLBACK_C_TRY(read_bytes(bytes, size, contents, "bytes"));
    return give_replay(Replay::parse(contents), replay);
  });
}

void ROLLBACK_CALL rollback_replay_destroy(rollback_replay* replay) {
  delete replay;
}

rollback_result ROLLBACK_CALL rollback_replay_get_info(const rollback_replay* replay,
                                                       rollback_replay_info* info) {
  ROLLBACK_C_NEED(replay);
  const ReplayInfo& recorded = replay->replay.info();
  const Incident* incident = replay->replay.incident();
  uint32_t local_players = 0;
  for (const int slot : recorded.local_players) {
    local_players |= 1U << slot;
  }
  return write_struct({.struct_size = 0,
                       .player_count = static_cast<uint32_t>(recorded.player_count),
                       .local_players = local_players,
                       .input_size = narrow(recorded.config.input_size),
                       .max_state_size = narrow(recorded.config.max_state_size),
                       .fps = recorded.config.fps,
                       .first_frame = recorded.first_frame,
                       .frame_count = recorded.frame_count,
                       .condition = static_cast<int32_t>(recorded.condition),
                       .end_reason = to_c(recorded.end_reason),
                       .incident_frame = incident != nullptr ? incident->frame : no_frame,
                       .metadata_size = narrow(recorded.metadata.size()),
                       .metadata = recorded.metadata.data(),
                       .content_id = recorded.config.content_id.c_str(),
                       .problem = replay->problem.data(),
                       .reserved = nullptr,
                       .exact_fps = recorded.config.exact_fps,
                       .format_version = recorded.format_version,
                       .max_prediction = recorded.config.max_prediction,
                       .input_delay = recorded.config.input_delay,
                       .checksum_interval = recorded.config.checksum_interval,
                       .file_size = narrow(recorded.file_size),
                       .readable_size = narrow(recorded.readable_size)},
                      info, "info");
}

rollback_result ROLLBACK_CALL rollback_replay_get_input(const rollback_replay* replay,
                                                        int32_t frame, int32_t player, void* input,
                                                        uint32_t size, int32_t* status) {
  ROLLBACK_C_NEED(replay);
  ROLLBACK_C_NEED(input);
  const std::optional<ReplayFrame> recorded = replay->replay.frame(frame);
  if (!recorded || player < 0 || std::cmp_greater_equal(player, recorded->player_count)) {
    return fail_argument("the replay has no input for frame ", frame, " and player ", player);
  }
  const Input& found = recorded->inputs()[static_cast<std::size_t>(player)];
  if (size != found.bytes.size()) {
    return fail_argument("size is ", size, ", and the replay's inputs have ", found.bytes.size(),
                         " bytes");
  }
  std::memcpy(input, found.bytes.data(), size);
  if (status != nullptr) {
    *status = static_cast<int32_t>(found.status);
  }
  return ok;
}

rollback_result ROLLBACK_CALL rollback_replay_get_repair(const rollback_replay* replay,
                                                         uint32_t index,
                                                         rollback_replay_state* state) {
  ROLLBACK_C_NEED(replay);
  return give_state(replay->replay.repairs(), index, state);
}

rollback_result ROLLBACK_CALL rollback_replay_get_keyframe(const rollback_replay* replay,
                                                           uint32_t index,
                                                           rollback_replay_state* state) {
  ROLLBACK_C_NEED(replay);
  return give_state(replay->replay.keyframes(), index, state);
}

rollback_result ROLLBACK_CALL rollback_replay_get_start_state(const rollback_replay* replay,
                                                              rollback_replay_state* state) {
  ROLLBACK_C_NEED(replay);
  const ReplayInfo& recorded = replay->replay.info();
  const ReplayState start{recorded.first_frame, recorded.start_state.value_or(Bytes())};
  return give_state({&start, recorded.start_state ? 1U : 0U}, 0, state);
}

rollback_result ROLLBACK_CALL rollback_replay_get_checksum(const rollback_replay* replay,
                                                           uint32_t index, int32_t* frame,
                                                           rollback_checksum* checksum) {
  ROLLBACK_C_NEED(replay);
  ROLLBACK_C_NEED(frame);
  ROLLBACK_C_NEED(checksum);
  const std::span<const FrameChecksum> recorded = replay->replay.checksums();
  if (index >= recorded.size()) {
    return nothing;
  }
  *frame = recorded[index].frame;
  *checksum = to_c(recorded[index].checksum);
  return ok;
}

rollback_result ROLLBACK_CALL rollback_replay_get_note(const rollback_replay* replay,
                                                       uint32_t index, rollback_replay_note* note) {
  ROLLBACK_C_NEED(replay);
  return give_item(replay->replay.notes(), index, note, "note", [](const ReplayNote& found) {
    return rollback_replay_note{.struct_size = 0,
                                .kind = found.kind,
                                .size = narrow(found.bytes.size()),
                                .padding = 0,
                                .bytes = found.bytes.data()};
  });
}

rollback_result ROLLBACK_CALL rollback_replay_check_game(const rollback_replay* replay,
                                                         const rollback_config* config,
                                                         uint32_t player_count) {
  ROLLBACK_C_NEED(replay);
  return guard([&] {
    SessionState state;
    Config settings;
    ROLLBACK_C_TRY(read_config(config, settings, state));
    return report(replay->replay.check_game(settings, clamp_count(player_count)));
  });
}

rollback_result ROLLBACK_CALL rollback_playback_config_init(rollback_playback_config* config,
                                                            uint32_t struct_size) {
  return init_struct(default_playback_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL rollback_playback_create(const rollback_config* config,
                                                       uint32_t player_count,
                                                       const rollback_replay* replay,
                                                       const rollback_playback_config* options,
                                                       rollback_session** session) {
  return create(session, [&] {
    ROLLBACK_C_NEED(replay);
    rollback_playback_config plain = default_playback_config();
    ROLLBACK_C_TRY(read_optional_struct(options, plain, "options"));
    const auto state = try_make_shared<SessionState>();
    ROLLBACK_C_NEED_MEMORY(state);
    Config settings;
    ROLLBACK_C_TRY(read_config(config, settings, *state));
    return adopt(ReplaySession::create(
                     settings, clamp_count(player_count), replay->replay,
                     {.keyframe_memory = plain.keyframe_memory, .seek_slice = plain.seek_slice}),
                 state, session);
  });
}

rollback_result ROLLBACK_CALL rollback_playback_seek(rollback_session* session, int32_t frame) {
  return with<ReplaySession>(session,
                             [&](ReplaySession& playback) { return report(playback.seek(frame)); });
}

rollback_result ROLLBACK_CALL rollback_playback_step(rollback_session* session, int32_t frames) {
  return with<ReplaySession>(session, [&](ReplaySession& playback) {
    playback.step(frames);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_playback_set_paused(rollback_session* session,
                                                           int32_t paused) {
  return with<ReplaySession>(session, [&](ReplaySession& playback) {
    playback.set_paused(paused != 0);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_playback_set_speed(rollback_session* session, double speed) {
  return with<ReplaySession>(
      session, [&](ReplaySession& playback) { return report(playback.set_speed(speed)); });
}
