#include "src/protocol/native/traffic.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "src/basics/assert.hpp"
#include "src/basics/inlining.hpp"

namespace rollback::detail::native {
namespace {

constexpr int max_parts = 16;

// Two of these in a row may be lost before a path looks broken.
constexpr Duration keepalive_period = std::chrono::milliseconds(80);

}  // namespace

Traffic::Flow::Flow(const Surroundings& surroundings, Frame first, Frame checksum_interval) noexcept
    : acknowledged(first - 1),
      sent_at(surroundings.now),
      rate(surroundings.frame_time, {.numerator = 2, .denominator = 5}),
      timing(surroundings.now, surroundings.frame_time),
      desync(checksum_interval) {}

Traffic::Traffic(const MatchParts& parts, Surroundings& surroundings, const Layout& layout,
                 Streams& streams, Connections& connections, bool& stirred) noexcept
    : surroundings_(surroundings),
      self_(layout.self),
      streams_(streams),
      connections_(connections),
      stirred_(stirred),
      window_(parts.config.max_prediction),
      checksum_interval_(parts.config.checksum_interval),
      flows_(parts.arena.take<Flow>(layout.machines, [&](std::size_t /*machine*/) {
        return Flow(surroundings, 0, parts.config.checksum_interval);
      })) {}

void Traffic::restart(std::size_t member, Frame first) noexcept {
  flows_[member] = Flow(surroundings_, first, checksum_interval_);
}

std::optional<RejectReason> Traffic::take(std::size_t member, const wire::Data& data) noexcept {
  Flow& flow = flows_[member];
  std::size_t changes_end = 0;
  if (const auto rejection = streams_.check(member, data.rows, changes_end)) {
    return rejection;
  }
  const Frame ack = data.rows.first + data.ack;
  if (ack > streams_.newest(self_)) {
    return RejectReason::bad_frame;
  }
  if (data.extras) {
    if (const auto rejection = check_extras(flow, *data.extras)) {
      return rejection;
    }
    take_extras(member, *data.extras);
  }
  streams_.take(member, data.rows, changes_end);
  flow.acknowledged = std::max(flow.acknowledged, ack);
  flow.answered = true;
  // Answering Data that has no rows would never stop.
  flow.owes_ack |= data.rows.count > 0;
  return std::nullopt;
}

std::optional<RejectReason> Traffic::check_extras(const Flow& flow,
                                                  const wire::Extras& extras) const noexcept {
  for (const auto& report : std::span(extras.reports).first(extras.report_count)) {
    const bool is_origin = report.frame == 0 && checksum_interval_ > 0;
    if (const auto rejection = flow.desync.check_peers(report.frame, streams_.newest(self_));
        rejection && !is_origin) {
      return rejection;
    }
  }
  return std::nullopt;
}

ROLLBACK_APART void Traffic::take_extras(std::size_t member, const wire::Extras& extras) noexcept {
  Flow& flow = flows_[member];
  if (extras.ping) {
    flow.timing.take_advantage(extras.ping->advantage);
    flow.pong = extras.ping->number;
    flow.owes_extras = true;
  }
  if (extras.pong) {
    const Checksum& ping = flow.pings[*extras.pong % flow.pings.size()];
    if (static_cast<std::uint8_t>(ping.high) == *extras.pong) {
      flow.timing.take_pong(ping, surroundings_.now);
      flow.rate.note_path(flow.timing.queue(), surroundings_.now);
    }
  }
  for (const auto& report : std::span(extras.reports).first(extras.report_count)) {
    if (report.frame == 0) {
      flow.desync.add_peers_origin(report.checksum);
    } else {
      flow.desync.add_peers({report.checksum, report.frame}, connections_[member].port);
      stirred_ = stirred_ || flow.desync.newest_mismatch() == report.frame;
    }
  }
}

void Traffic::send_tick(std::size_t member, Frame frame) noexcept {
  Flow& flow = flows_[member];
  const Duration now = surroundings_.now;
  if (const Frame newest = streams_.newest(member); newest >= streams_.first(member)) {
    flow.timing.sample(frame, newest, now);
    if (frame - newest >= window_ - 1) {
      flow.rate.note_near_stall(now);
    }
  }
  const bool due = now - flow.sent_at >= flow.rate.gap(now) || flow.pong;
  for (int copies = (due ? 1 : 0) + (flow.rate.doubled(now) ? 1 : 0); copies > 0; --copies) {
    send_rows(member);
  }
  const Frame acknowledged = flow.answered ? flow.acknowledged : no_frame;
  flow.rate.note_lateness(flow.timing.sample_trip(streams_.newest(self_), acknowledged, now));
}

void Traffic::send_if_overdue(std::size_t member) noexcept {
  const Flow& flow = flows_[member];
  const Duration now = surroundings_.now;
  const Duration idle = now - flow.sent_at;
  const bool outstanding =
      flow.owes_ack || flow.owes_extras || flow.acknowledged < streams_.newest(self_);
  // However long a frame is, the member must not take us for silent.
  if (flow.pong || flow.ping_due_at == Duration::min() || idle >= Timing::report_period ||
      idle >= std::max({2 * surroundings_.frame_time, flow.rate.gap(now),
                        outstanding ? Duration() : keepalive_period})) {
    send_rows(member);
  }
}

void Traffic::send_last(std::size_t member) noexcept {
  Flow& flow = flows_[member];
  const std::optional<StateChecksum> dispute = flow.desync.dispute();
  for (int copies = dispute ? DesyncDetector::dispute_repeats : 1; copies > 0; --copies) {
    flow.repeated_checksum = dispute ? dispute : flow.repeated_checksum;
    flow.owes_extras = true;
    send_rows(member);
  }
}

ROLLBACK_INLINE_CALLS void Traffic::send_rows(std::size_t member) noexcept {
  Flow& flow = flows_[member];
  const Frame newest = streams_.newest(self_);
  // It could not have made the rows that let us get here without having these.
  flow.acknowledged = std::max(flow.acknowledged, newest - (2 * Streams::longest_lead));
  int& most = connections_[member].port.stats().max_unacknowledged_inputs;
  most = std::max(most, newest - flow.acknowledged);
  flow.owes_ack = false;
  flow.sent_at = surroundings_.now;

  wire::Data& data = outgoing_;
  if (flow.owes_extras || surroundings_.now >= flow.ping_due_at) {
    make_extras(member, data.extras.emplace());
  }
  Frame first = flow.acknowledged + 1;
  int part = 0;
  do {
    const std::size_t overhead = data.extras ? wire::full_overhead : wire::bare_overhead;
    // One row always goes, even if the path has since shrunk below it, or the stream would jam.
    data.rows = streams_.pack(self_, first, connections_.room(member) - overhead, !data.extras);
    data.ack = std::min(streams_.newest(member) - first, wire::Data::highest_ack);
    connections_.send(member, data);
    data.extras.reset();
    first += data.rows.count;
  } while (first <= newest && ++part < max_parts);
}

ROLLBACK_APART void Traffic::make_extras(std::size_t member, wire::Extras& extras) noexcept {
  Flow& flow = flows_[member];
  const Duration now = surroundings_.now;
  if (now >= flow.ping_due_at) {
    // Keeps the rhythm, but does not catch up after a pause.
    flow.ping_due_at =
        std::max(flow.ping_due_at, now - (Timing::report_period / 2)) + Timing::report_period;
    const Timing::Report report = flow.timing.next_report(now);
    flow.pings[static_cast<std::size_t>(report.ping.high % flow.pings.size())] = report.ping;
    constexpr int most = std::numeric_limits<std::int8_t>::max();
    extras.ping = {static_cast<std::uint8_t>(report.ping.high),
                   static_cast<std::int8_t>(std::clamp<int>(report.advantage, -most, most))};
    connections_[member].port.refresh();
    if (!flow.repeated_checksum) {
      flow.repeated_checksum = flow.desync.dispute_to_repeat();
    }
  }
  extras.pong = std::exchange(flow.pong, std::nullopt);

  const auto add = [&](const StateChecksum& report) {
    extras.reports[extras.report_count++] = {report.frame, report.checksum};
  };
  const std::optional<Checksum> origin = flow.desync.origin_to_send();
  if (origin && (flow.repeated_checksum || flow.unsent_checksum != no_frame)) {
    add({*origin, 0});
  }
  if (const auto repeated = std::exchange(flow.repeated_checksum, std::nullopt)) {
    add(*repeated);
  }
  while (flow.unsent_checksum != no_frame && extras.report_count < extras.reports.size()) {
    const auto report = flow.desync.own_through(flow.unsent_checksum);
    if (report) {
      add(*report);
    }
    const bool has_next = report && checksum_interval_ <= streams_.newest(self_) - report->frame;
    flow.unsent_checksum = has_next ? report->frame + checksum_interval_ : no_frame;
  }
  flow.owes_extras = flow.unsent_checksum != no_frame;
}

void Traffic::add_checksum(std::size_t member, const StateChecksum& report) noexcept {
  Flow& flow = flows_[member];
  flow.desync.add_own(report, connections_[member].port);
  stirred_ = stirred_ || flow.desync.newest_mismatch() == report.frame;
  flow.unsent_checksum = flow.unsent_checksum == no_frame ? report.frame : flow.unsent_checksum;
  flow.owes_extras = true;
}

bool Traffic::repeat_checksum(std::size_t member, Frame last) noexcept {
  Flow& flow = flows_[member];
  flow.repeated_checksum = flow.desync.own_through(last);
  flow.owes_extras |= flow.repeated_checksum.has_value();
  return flow.desync.awaits_peer(last);
}

Duration Traffic::spacing(std::size_t member) const noexcept {
  return std::min(3 * flows_[member].rate.gap(surroundings_.now),
                  surroundings_.disconnect_timeout / 4);
}

bool Traffic::has_taken_rows(std::size_t member) noexcept {
  Flow& flow = flows_[member];
  return std::exchange(flow.last_acknowledged, flow.acknowledged) != flow.acknowledged ||
         flow.acknowledged >= streams_.newest(self_);
}

PeerStats Traffic::stats(std::size_t member) const noexcept {
  const Flow& flow = flows_[member];
  PeerStats stats = connections_[member].port.stats();
  flow.timing.describe(stats);
  stats.redundant = flow.rate.doubled(surroundings_.now);
  stats.newest_input = streams_.newest(member);
  stats.unacknowledged_inputs = streams_.newest(self_) - flow.acknowledged;
  return stats;
}

}  // namespace rollback::detail::native
