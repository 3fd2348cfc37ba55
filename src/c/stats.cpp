#include "src/c/handles.hpp"

namespace rollback::c {

rollback_result give_stats(const SessionStats& totals, rollback_session_stats* stats) noexcept {
  rollback_session_stats plain{.struct_size = 0,
                               .max_rollback_depth = totals.max_rollback_depth,
                               .waiting_for = totals.waiting_for,
                               .predicted_frames = totals.predicted_frames,
                               .frames_advanced = totals.frames_advanced,
                               .rollbacks = totals.rollbacks,
                               .frames_resimulated = totals.frames_resimulated,
                               .saves = totals.saves,
                               .stalled_ticks = totals.stalled_ticks,
                               .stalls = totals.stalls,
                               .held_ticks = totals.held_ticks,
                               .saturated_polls = totals.saturated_polls,
                               .max_datagrams_in_poll = totals.max_datagrams_in_poll,
                               .max_events_queued = totals.max_events_queued,
                               .events_dropped = totals.events_dropped,
                               .rejected = {},
                               .rollback_depths = {}};
  static_assert(sizeof plain.rejected == sizeof totals.rejected);
  static_assert(sizeof plain.rollback_depths == sizeof totals.rollback_depths);
  for (std::size_t reason = 0; reason < std::size(plain.rejected); ++reason) {
    plain.rejected[reason] = totals.rejected[static_cast<RejectReason>(reason)];
  }
  std::ranges::copy(totals.rollback_depths, plain.rollback_depths);
  return write_struct(plain, stats, "stats");
}

rollback_result give_peer_stats(const Result<PeerStats>& found,
                                rollback_peer_stats* stats) noexcept {
  ROLLBACK_C_TRY(report(found));
  const PeerStats& link = *found;
  return write_struct({.struct_size = 0,
                       .connected = link.connected,
                       .redundant = link.redundant,
                       .newest_input = link.newest_input,
                       .unacknowledged_inputs = link.unacknowledged_inputs,
                       .max_unacknowledged_inputs = link.max_unacknowledged_inputs,
                       .round_trip_ns = link.round_trip.count(),
                       .jitter_ns = link.jitter.count(),
                       .lead = link.lead,
                       .loss = link.loss,
                       .send_rate = link.send_rate,
                       .receive_rate = link.receive_rate,
                       .datagrams_sent = link.datagrams_sent,
                       .datagrams_received = link.datagrams_received,
                       .bytes_sent = link.bytes_sent,
                       .bytes_received = link.bytes_received,
                       .large_datagrams = link.large_datagrams,
                       .fragmenting_datagrams = link.fragmenting_datagrams,
                       .checksums_compared = link.checksums_compared,
                       .checksum_mismatches = link.checksum_mismatches,
                       .stalled_ticks = link.stalled_ticks,
                       .detoured = link.detoured,
                       .relayed_inputs = link.relayed_inputs},
                      stats, "stats");
}

}  // namespace rollback::c
