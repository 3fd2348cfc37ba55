#include "codec/replay/records.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <type_traits>

namespace rollback::codec {
namespace {

constexpr std::size_t min_field_size = 4 + 4 + 4 + 1 + 4;

// Statistics are lists of 64-bit values, which later releases may lengthen.
template <class Stats, class Visit>
  requires std::same_as<std::remove_const_t<Stats>, SessionStats>
auto visit_values(Stats& stats, const Visit& visit) noexcept {
  return visit(stats.frames_advanced, stats.rollbacks, stats.frames_resimulated,
               stats.max_rollback_depth, stats.saves, stats.stalled_ticks, stats.saturated_polls,
               stats.max_datagrams_in_poll, stats.max_events_queued, stats.events_dropped,
               stats.stalls, stats.held_ticks);
}

template <class Stats, class Visit>
  requires std::same_as<std::remove_const_t<Stats>, PeerStats>
auto visit_values(Stats& stats, const Visit& visit) noexcept {
  return visit(stats.connected, stats.round_trip, stats.lead, stats.newest_input,
               stats.unacknowledged_inputs, stats.max_unacknowledged_inputs, stats.datagrams_sent,
               stats.datagrams_received, stats.bytes_sent, stats.bytes_received,
               stats.large_datagrams, stats.fragmenting_datagrams, stats.checksums_compared,
               stats.checksum_mismatches, stats.jitter, stats.loss, stats.send_rate,
               stats.receive_rate, stats.stalled_ticks);
}

template <class Value>
std::int64_t to_stored(Value value) noexcept {
  if constexpr (std::is_same_v<Value, Duration>) {
    return value.count();
  } else if constexpr (std::is_floating_point_v<Value>) {
    return std::bit_cast<std::int64_t>(value);
  } else {
    return static_cast<std::int64_t>(value);
  }
}

template <class Value>
void from_stored(std::int64_t stored, Value& value) noexcept {
  if constexpr (std::is_floating_point_v<Value>) {
    const auto number = std::bit_cast<Value>(stored);
    value = std::isfinite(number) ? number : 0;
  } else {
    value = static_cast<Value>(stored);
  }
}

template <class Stats>
void write_stats(PayloadWriter& out, const Stats& stats) noexcept {
  visit_values(stats, [&](const auto&... values) {
    out.number<std::uint32_t>(8 * sizeof...(values));
    (out.number<std::int64_t>(to_stored(values)), ...);
  });
}

template <class Stats>
Stats read_stats(Bytes list) noexcept {
  Stats stats;
  PayloadReader in(list);
  visit_values(stats,
               [&](auto&... values) { (from_stored(in.number<std::int64_t>(), values), ...); });
  return stats;
}

// RejectCounts can only count up one at a time, which a count from a file must not drive.
using RejectList = std::array<std::uint64_t, sizeof(RejectCounts) / 8>;

template <std::size_t Count>
void write_counts(PayloadWriter& out, const std::array<std::uint64_t, Count>& counts) noexcept {
  out.number<std::uint32_t>(8 * Count);
  for (const std::uint64_t count : counts) {
    out.number<std::uint64_t>(count);
  }
}

template <class Counts>
Counts read_counts(Bytes list) noexcept {
  Counts counts{};
  PayloadReader in(list);
  std::ranges::generate(counts, [&] { return in.number<std::uint64_t>(); });
  return counts;
}

}  // namespace

void write_record(PayloadWriter& out, const ReplayHeader& header) noexcept {
  out.number<std::uint8_t>(header.players);
  out.number<std::uint16_t>(header.local_slots);
  out.number<std::uint16_t>(header.input_size);
  out.number<std::uint32_t>(header.max_state_size);
  out.number<std::uint16_t>(header.fps);
  out.number<std::uint8_t>(header.max_prediction);
  out.number<std::uint8_t>(header.input_delay);
  out.number<std::int32_t>(header.checksum_interval);
  out.blob(text_bytes(header.content_id));
  out.blob(header.metadata);
  if (header.exact_rate != 0) {
    out.number<std::uint32_t>(header.exact_rate);
  }
}

std::optional<ReplayHeader> read_header(Bytes payload) noexcept {
  PayloadReader in(payload);
  ReplayHeader header{.players = in.number<std::uint8_t>(),
                      .local_slots = in.number<std::uint16_t>(),
                      .input_size = in.number<std::uint16_t>(),
                      .max_state_size = in.number<std::uint32_t>(),
                      .fps = in.number<std::uint16_t>(),
                      .max_prediction = in.number<std::uint8_t>(),
                      .input_delay = in.number<std::uint8_t>(),
                      .checksum_interval = in.number<std::int32_t>(),
                      .content_id = bytes_text(in.blob()),
                      .metadata = in.blob()};
  const bool valid = in.ok() && header.players > 0 && header.players <= limits::max_players &&
                     (header.local_slots >> header.players) == 0 &&
                     header.content_id.size() <= limits::max_content_id_size &&
                     header.metadata.size() <= max_metadata_size;
  const auto exact_rate = in.number<std::uint32_t>();
  header.exact_rate = in.ok() ? exact_rate : 0;
  return valid ? std::optional(header) : std::nullopt;
}

void write_record(PayloadWriter& out, const ReplayNote& note) noexcept {
  out.number<std::uint32_t>(note.kind);
  out.blob(note.bytes);
}

std::optional<ReplayNote> read_note(Bytes payload) noexcept {
  PayloadReader in(payload);
  const ReplayNote note{in.number<std::uint32_t>(), in.blob()};
  return in.ok() ? std::optional(note) : std::nullopt;
}

void write_record(PayloadWriter& out, const ReplayStart& start) noexcept {
  out.number<Frame>(start.frame);
  out.number<std::uint8_t>(start.state.has_value());
  out.blob(start.state.value_or(Bytes()));
}

std::optional<ReplayStart> read_start(Bytes payload) noexcept {
  PayloadReader in(payload);
  const auto frame = in.number<Frame>();
  const auto has_state = in.number<std::uint8_t>();
  const Bytes state = in.blob();
  if (!in.ok() || frame <= 0 || has_state > 1) {
    return std::nullopt;
  }
  return ReplayStart{frame, has_state == 1 ? std::optional(state) : std::nullopt};
}

void write_record(PayloadWriter& out, const ReplayState& state) noexcept {
  out.number<Frame>(state.frame);
  out.blob(state.state);
}

std::optional<ReplayState> read_replay_state(Bytes payload) noexcept {
  PayloadReader in(payload);
  const ReplayState state{in.number<Frame>(), in.blob()};
  return in.ok() ? std::optional(state) : std::nullopt;
}

void write_record(PayloadWriter& out, const ReplayEnd& end) noexcept {
  out.number<std::uint8_t>(end.overflowed);
  out.number<std::uint8_t>(end.reason ? static_cast<int>(*end.reason) + 1 : 0);
}

std::optional<ReplayEnd> read_end(Bytes payload) noexcept {
  PayloadReader in(payload);
  const auto overflowed = in.number<std::uint8_t>();
  const auto reason = in.number<std::uint8_t>();
  if (!in.ok() || overflowed > 1) {
    return std::nullopt;
  }
  return ReplayEnd{overflowed == 1,
                   reason > 0 ? std::optional(static_cast<EndReason>(reason - 1)) : std::nullopt};
}

void write_record(PayloadWriter& out, const Incident& incident) noexcept {
  out.number<Frame>(incident.frame);
  out.number<std::int32_t>(incident.player);
  out.checksum(incident.local_checksum);
  out.checksum(incident.remote_checksum);
  write_stats(out, incident.session_stats);
  write_counts(out, std::bit_cast<RejectList>(incident.session_stats.rejected));
  write_counts(out, incident.session_stats.rollback_depths);
  if (incident.peer_stats) {
    write_stats(out, *incident.peer_stats);
  } else {
    out.blob({});
  }
}

std::optional<Incident> read_incident(Bytes payload, std::size_t players) noexcept {
  PayloadReader in(payload);
  Incident incident{.frame = in.number<Frame>(),
                    .player = in.number<std::int32_t>(),
                    .local_checksum = in.checksum(),
                    .remote_checksum = in.checksum(),
                    .session_stats = read_stats<SessionStats>(in.blob())};
  SessionStats& stats = incident.session_stats;
  stats.rejected = std::bit_cast<RejectCounts>(read_counts<RejectList>(in.blob()));
  stats.rollback_depths = read_counts<decltype(stats.rollback_depths)>(in.blob());
  if (const Bytes list = in.blob(); !list.empty()) {
    incident.peer_stats = read_stats<PeerStats>(list);
  }
  if (!in.ok() || incident.frame < 0 || incident.player < -1 ||
      std::cmp_greater_equal(incident.player, players)) {
    return std::nullopt;
  }
  return incident;
}

void write_record(PayloadWriter& out, const IncidentState& state) noexcept {
  out.number<Frame>(state.frame);
  out.checksum(state.checksum);
  out.blob(state.state);
  out.number<std::uint8_t>(state.description.byte_order == std::endian::big);
  out.number<std::uint32_t>(state.description.fields.size());
  for (const Field& field : state.description.fields) {
    out.blob(text_bytes(field.name));
    out.number<std::uint32_t>(field.offset);
    out.number<std::uint32_t>(field.size);
    out.number<std::uint8_t>(field.kind);
    out.number<std::uint32_t>(field.count);
  }
}

std::optional<IncidentState> read_state(Bytes payload) {
  PayloadReader in(payload);
  IncidentState state{.frame = in.number<Frame>(), .checksum = in.checksum(), .state = in.blob()};
  const auto big_endian = in.number<std::uint8_t>();
  const auto count = in.number<std::uint32_t>();
  if (!in.ok() || state.frame < 0 || big_endian > 1 || count > in.remaining() / min_field_size) {
    return std::nullopt;
  }
  state.description.byte_order = big_endian == 1 ? std::endian::big : std::endian::little;
  state.description.fields.resize(count);
  for (Field& field : state.description.fields) {
    field.name = bytes_text(in.blob());
    field.offset = in.number<std::uint32_t>();
    field.size = in.number<std::uint32_t>();
    const auto kind = static_cast<FieldKind>(in.number<std::uint8_t>());
    field.kind = kind <= FieldKind::pointer ? kind : FieldKind::bytes;
    field.count = in.number<std::uint32_t>();
  }
  return in.ok() ? std::optional(std::move(state)) : std::nullopt;
}

}  // namespace rollback::codec
