#include "src/c/handles.hpp"
using namespace rollback;
using namespace rollback::c;
namespace {

template <class Plain, class Body>
rollback_result with_incident(const rollback_replay* replay, const Plain* target,
                              std::string_view name, const Body& body) noexcept {
  ROLLBACK_C_NEED(replay);
  ROLLBACK_C_TRY(check_struct(target, name));
  const Incident* incident = replay->replay.incident();
  return incident != nullptr ? body(*incident) : nothing;
}

}  // namespace

rollback_result ROLLBACK_CALL rollback_replay_get_incident(const rollback_replay* replay,
                                                           rollback_incident* incident) {
  return with_incident(replay, incident, "incident", [&](const Incident& found) {
    return write_struct({.struct_size = 0,
                         .frame = found.frame,
                         .player = found.player,
                         .state_count = narrow(found.states.size()),
                         .local_checksum = to_c(found.local_checksum),
                         .remote_checksum = to_c(found.remote_checksum)},
                        incident, "incident");
  });
}

rollback_result ROLLBACK_CALL rollback_replay_get_incident_state(const rollback_replay* replay,
                                                                 uint32_t index,
                                                                 rollback_incident_state* state) {
  return with_incident(replay, state, "state", [&](const Incident& found) {
    return give_item(found.states, index, state, "state", [&](const IncidentState& kept) {
      return rollback_incident_state{.struct_size = 0,
                                     .frame = kept.frame,
                                     .state_size = narrow(kept.state.size()),
                                     .padding = 0,
                                     .checksum = to_c(kept.checksum),
                                     .state = kept.state.data(),
                                     .description = &replay->descriptions[index]};
    });
  });
}

rollback_result ROLLBACK_CALL rollback_replay_get_incident_session_stats(
    const rollback_replay* replay, rollback_session_stats* stats) {
  return with_incident(replay, stats, "stats", [&](const Incident& found) {
    return give_stats(found.session_stats, stats);
  });
}

rollback_result ROLLBACK_CALL rollback_replay_get_incident_peer_stats(const rollback_replay* replay,
                                                                      rollback_peer_stats* stats) {
  return with_incident(replay, stats, "stats", [&](const Incident& found) {
    return found.peer_stats ? give_peer_stats(*found.peer_stats, stats) : nothing;
  });
}
