#include "src/c/handles.hpp"

using namespace rollback;
using namespace rollback::c;

namespace {

template <class Body>
rollback_result with_audience(const rollback_session* session, const rollback_address* address,
                              const Body& body) noexcept {
  Address spectator;
  ROLLBACK_C_TRY(read_address(address, spectator, "address"));
  return with_state(session, [&](SessionState& state) {
    if (auto* match = std::get_if<P2PSession>(&state.object)) {
      return report(body(*match, spectator));
    }
    if (auto* show = std::get_if<SpectatorSession>(&state.object)) {
      return report(body(*show, spectator));
    }
    return fail_argument("session is not a P2P or spectator session");
  });
}

CallbackObserver* find_observer(SessionState& state, rollback_observer_fn callback,
                                const void* user) noexcept {
  for (CallbackObserver& observer : state.observers) {
    if (observer.callback == callback && observer.user == user) {
      return &observer;
    }
  }
  return nullptr;
}

rollback_event plain_event_of(const Event& event) noexcept {
  rollback_event plain{.struct_size = 0,
                       .kind = static_cast<int32_t>(event.kind),
                       .peer = to_c(event.peer),
                       .player = event.player,
                       .frame = event.frame,
                       .reason = static_cast<int32_t>(event.reason),
                       .mismatch_field = static_cast<int32_t>(event.mismatch.field),
                       .mismatch_local = event.mismatch.local,
                       .mismatch_remote = event.mismatch.remote,
                       .local_checksum = to_c(event.local_checksum),
                       .remote_checksum = to_c(event.remote_checksum),
                       .count = event.count,
                       .has_remote_content_id = event.remote_content_id.has_value(),
                       .remote_content_id_size = 0,
                       .remote_content_id = {},
                       .fault = static_cast<int32_t>(event.fault),
                       .padding = 0};
  if (event.remote_content_id) {
    plain.remote_content_id_size = narrow(event.remote_content_id->size);
    std::ranges::copy(event.remote_content_id->view(), plain.remote_content_id);
  }
  return plain;
}

rollback_result read_content_id(const rollback_event& plain,
                                std::optional<ContentId>& content_id) noexcept {
  if (plain.has_remote_content_id == 0) {
    return ok;
  }
  if (plain.remote_content_id_size > limits::max_content_id_size) {
    return fail_argument("the event's remote_content_id_size is ", plain.remote_content_id_size,
                         ", and the limit is ", limits::max_content_id_size);
  }
  ContentId id{.size = plain.remote_content_id_size};
  std::copy_n(plain.remote_content_id, id.size, id.bytes.begin());
  content_id = id;
  return ok;
}

rollback_result write_event(const rollback_event* event, std::string (Event::*as_text)() const,
                            char* text, uint32_t capacity) noexcept {
  rollback_event plain{};
  ROLLBACK_C_TRY(read_struct(event, plain, "event"));
  if (plain.player >= ROLLBACK_MAX_PLAYERS) {
    return fail_argument("the event's player is ", plain.player, ", which is no slot");
  }
  Event value{.kind = static_cast<EventKind>(plain.kind),
              .player = plain.player,
              .frame = plain.frame,
              .reason = static_cast<EndReason>(plain.reason),
              .mismatch = {static_cast<MismatchField>(plain.mismatch_field), plain.mismatch_local,
                           plain.mismatch_remote},
              .local_checksum = {plain.local_checksum.low, plain.local_checksum.high},
              .remote_checksum = {plain.remote_checksum.low, plain.remote_checksum.high},
              .count = plain.count,
              .fault = static_cast<StateFault>(plain.fault)};
  ROLLBACK_C_TRY(read_address(&plain.peer, value.peer, "the event's peer"));
  ROLLBACK_C_TRY(read_content_id(plain, value.remote_content_id));
  return guard([&] { return write_text((value.*as_text)(), text, capacity); });
}

}  // namespace

void ROLLBACK_CALL rollback_session_destroy(rollback_session* session) {
  delete session;
}

rollback_result ROLLBACK_CALL rollback_session_set_input(rollback_session* session, int32_t player,
                                                         const void* input, uint32_t size) {
  ROLLBACK_C_NEED(session);
  Bytes bytes;
  ROLLBACK_C_TRY(read_bytes(input, size, bytes, "input"));
  return report(session->state->base->set_input(player, bytes));
}

rollback_result ROLLBACK_CALL rollback_session_tick(rollback_session* session,
                                                    const rollback_game* game, int32_t* status) {
  return with_state(session, [&](SessionState& state) {
    CallbackGame callbacks;
    ROLLBACK_C_TRY(callbacks.read(game, "game"));
    ROLLBACK_C_NEED(status);
    const std::shared_ptr<void> witness = state.witness.lock();
    const Result<TickStatus> ticked = state.base->tick(callbacks);
    ROLLBACK_C_TRY(report(ticked));
    *status = static_cast<int32_t>(*ticked);
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_session_poll(rollback_session* session) {
  return with_state(session, [](SessionState& state) {
    state.base->poll();
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_session_next_event(rollback_session* session,
                                                          rollback_event* event) {
  ROLLBACK_C_NEED(session);
  ROLLBACK_C_TRY(check_struct(event, "event"));  // Before an event is taken, and lost.
  const std::optional<Event> next = session->state->base->next_event();
  if (!next) {
    return nothing;
  }
  return write_struct(plain_event_of(*next), event, "event");
}

rollback_result ROLLBACK_CALL rollback_event_to_text(const rollback_event* event, char* text,
                                                     uint32_t capacity) {
  return write_event(event, &Event::to_string, text, capacity);
}

rollback_result ROLLBACK_CALL rollback_event_to_log_text(const rollback_event* event, char* text,
                                                         uint32_t capacity) {
  return write_event(event, &Event::to_log_string, text, capacity);
}

rollback_result ROLLBACK_CALL rollback_session_ticks_due(rollback_session* session, int32_t* ticks,
                                                         double* fraction) {
  ROLLBACK_C_NEED(session);
  ROLLBACK_C_NEED(ticks);
  *ticks = session->state->base->ticks_due();
  if (fraction != nullptr) {
    *fraction = session->state->base->frame_fraction();
  }
  return ROLLBACK_OK;
}

rollback_result ROLLBACK_CALL rollback_session_get_info(const rollback_session* session,
                                                        rollback_session_info* info) {
  ROLLBACK_C_NEED(session);
  const SessionState& state = *session->state;
  rollback_session_info plain{};
  plain.current_frame = state.base->current_frame();
  plain.confirmed_frame = state.base->confirmed_frame();
  plain.end_reason = to_c(state.base->end_reason());
  plain.frame_period_ns = state.base->frame_period().count();
  if (const auto* match = std::get_if<P2PSession>(&state.object)) {
    plain.spectator_count = match->spectator_count();
  } else if (const auto* show = std::get_if<SpectatorSession>(&state.object)) {
    plain.spectator_count = show->spectator_count();
    plain.buffered_frames = show->buffered_frames();
  } else if (const auto* playback = std::get_if<ReplaySession>(&state.object)) {
    plain.speed = playback->speed();
    plain.paused = playback->paused();
  }
  return write_struct(plain, info, "info");
}

rollback_result ROLLBACK_CALL rollback_session_get_progress(const rollback_session* session,
                                                            rollback_progress* progress) {
  ROLLBACK_C_NEED(session);
  ROLLBACK_C_TRY(check_struct(progress, "progress"));
  const std::optional<Progress> work = session->state->base->progress();
  if (!work) {
    return nothing;
  }
  return write_struct({.struct_size = 0,
                       .activity = static_cast<int32_t>(work->activity),
                       .done = work->done,
                       .total = work->total},
                      progress, "progress");
}

rollback_result ROLLBACK_CALL rollback_session_get_stats(const rollback_session* session,
                                                         rollback_session_stats* stats) {
  ROLLBACK_C_NEED(session);
  return give_stats(session->state->base->stats(), stats);
}

rollback_result ROLLBACK_CALL rollback_session_add_observer(rollback_session* session,
                                                            rollback_observer_fn observer,
                                                            void* user) {
  ROLLBACK_C_NEED(session);
  ROLLBACK_C_NEED(observer);
  SessionState& state = *session->state;
  if (find_observer(state, observer, user) != nullptr) {
    return fail_argument("that observer has already been added");
  }
  CallbackObserver* place = find_observer(state, nullptr, nullptr);
  if (place == nullptr) {
    return fail(Error(ErrorCode::invalid_state, "a session takes at most ", limits::max_observers,
                      " observers"));
  }
  ROLLBACK_C_TRY(report(state.base->add_observer(*place)));
  place->callback = observer;
  place->user = user;
  return ok;
}

rollback_result ROLLBACK_CALL rollback_session_remove_observer(rollback_session* session,
                                                               rollback_observer_fn observer,
                                                               void* user) {
  ROLLBACK_C_NEED(session);
  ROLLBACK_C_NEED(observer);
  CallbackObserver* place = find_observer(*session->state, observer, user);
  if (place == nullptr) {
    return fail_argument("that observer was not added with that user");
  }
  session->state->base->remove_observer(*place);
  *place = {};
  return ok;
}

rollback_result ROLLBACK_CALL rollback_session_add_spectator(rollback_session* session,
                                                             const rollback_address* address) {
  return with_audience(session, address, [](auto& host, const Address& spectator) {
    return host.add_spectator(spectator);
  });
}

rollback_result ROLLBACK_CALL rollback_session_remove_spectator(rollback_session* session,
                                                                const rollback_address* address) {
  return with_audience(session, address, [](auto& host, const Address& spectator) {
    return host.remove_spectator(spectator);
  });
}
