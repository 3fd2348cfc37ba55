#include "src/protocol/v2/spectate/feed.hpp"

#include <algorithm>

#include "src/basics/assert.hpp"

namespace rollback::detail {
namespace {

// Half of Fortress Rollback's buffer. The other half is for its own hitches.
constexpr Frame paced_window = 30;
// A spectator that has loaded for minutes must not wait long for the stream to resume.
constexpr Duration longest_back_off = std::chrono::seconds(1);
constexpr Duration longest_pause = std::chrono::milliseconds(150);
constexpr std::size_t frugal_room = 80;
// Bounds the work on one datagram, when rows are wide and compress well.
constexpr std::size_t max_bytes_encoded = 8192;

Frame sure_rows(std::size_t room, std::size_t row_size) noexcept {
  return static_cast<Frame>(codec::sure_rows(room, row_size));
}

}  // namespace

void Feed::acknowledge(Frame frame, const LinkContext& context) noexcept {
  if (frame <= acknowledged() || frame > newest_sent_ || overtaken()) {
    return;
  }
  drained_at_ =
      std::max(drained_at_, context.now) + ((frame - acknowledged()) * context.frame_time);
  progress_at_ = context.now;
  sent_ = std::max(sent_, frame);
  acknowledged_.advance_to(frame, *log_);
}

bool Feed::may_send(const Link& link) const noexcept {
  const Duration now = link.outbox().context().now;
  // Spectators give way further than players do.
  const Duration gap = std::max(2 * link.rate().gap(now), link.timing().queue().delay());
  return now - std::min(gap, longest_pause) >= sent_at_;
}

int Feed::send(Link& link, Frame released, int max_datagrams) noexcept {
  ROLLBACK_ASSERT(!overtaken() && released <= log_->newest());
  ROLLBACK_ASSERT(acknowledged() <= std::min(sent_, newest_sent_));
  Outbox& outbox = link.outbox();
  if (acknowledged() == newest_sent_) {
    progress_at_ = outbox.context().now;
  }
  rewind_if_overdue(link);
  const Duration now = outbox.context().now;
  const Duration since_sent = now - std::max(sent_at_, now - std::chrono::minutes(1));
  const Frame limit = std::min(window_end(released, outbox.context()),
                               sent_ + window_.rows_in(since_sent, link.timing().queue()));
  if (sent_ >= limit) {
    return 0;
  }
  sent_at_ = now;
  if (limit < released) {
    window_.note_full();
  }

  StatusCursor cursor = acknowledged_;
  const std::size_t room = outbox.payload_room(cursor.table(log_->players(), limit).list());
  const Frame fitting = rows_with_repeats(link, room, limit < released);
  // A receiver with no rows would take a later start for the start of the stream.
  const bool started = acknowledged() >= first_;
  Frame next = started ? std::clamp(limit - fitting + 1, acknowledged() + 1, sent_ + 1) : first_;
  int count = 0;
  for (; count < (started ? max_datagrams : 1) && next <= limit; ++count) {
    cursor.advance_to(next, *log_);
    next = send_part(outbox, cursor, limit) + 1;
  }
  newest_sent_ = std::max(newest_sent_, next - 1);
  // Until the first acknowledgement, what did not fit has to wait for a rewind.
  sent_ = started ? std::max(sent_, next - 1) : limit;
  return count;
}

void Feed::send_all_again() noexcept {
  sent_ = acknowledged();
  window_.open_fully();
  sent_at_ = Duration::min();
}

// New rows take unacknowledged ones along, so that a loss needs no repair. But while catching up,
// or on a path that has had a queue, that would only add to the load.
Frame Feed::rows_with_repeats(const Link& link, std::size_t room, bool catching_up) const noexcept {
  if (!flow_control_) {
    return std::min(sure_rows(room, log_->row_size()), kept_references_ + 1);
  }
  const bool frugal = window_.frugal(link.outbox().context().now);
  const Frame fitting = sure_rows(frugal ? std::min(room, frugal_room) : room, log_->row_size());
  return catching_up ? 0 : std::min(fitting, window_.live_rows(link.timing().queue()));
}

Frame Feed::window_end(Frame released, const LinkContext& context) const noexcept {
  if (flow_control_) {
    return std::min(released, acknowledged() + window_.rows());
  }
  const Duration unplayed = std::max(drained_at_, context.now) - context.now;
  const Frame last = std::min(
      released, acknowledged() + paced_window - static_cast<Frame>(unplayed / context.frame_time));
  // It has one status a slot, so it must have played an absence before it hears of the return.
  for (Frame frame = std::max(newest_sent_, first_); frame < last; ++frame) {
    if (!(log_->absent(frame) - log_->absent(frame + 1)).empty() &&
        (frame > acknowledged() || !drained(context.now))) {
      return frame;
    }
  }
  return last;
}

void Feed::rewind_if_overdue(const Link& link) noexcept {
  const LinkContext& context = link.outbox().context();
  const RoundTrip& round_trip = link.timing().round_trip();
  // The wait grows while a spectator takes nothing, as when its buffer is full.
  const Duration patience = round_trip.mean() + (2 * round_trip.jitter()) +
                            (3 * context.frame_time) + link.timing().queue().delay() +
                            std::min(stuck_for(context.now) / 8, longest_back_off);
  if (acknowledged() >= awaited_) {
    if (context.now - awaited_since_ >= round_trip.mean() / 2) {
      window_.note_round(context.now - awaited_since_, link.timing().queue(), context.now);
    }
    awaited_ = sent_;
    awaited_since_ = context.now;
  } else if (context.now - awaited_since_ >= patience) {
    window_.note_timeout(link.timing().queue());
    sent_ = acknowledged();
    awaited_ = sent_;
    awaited_since_ = context.now;
  }
}

Frame Feed::send_part(Outbox& outbox, const StatusCursor& first, Frame limit) const noexcept {
  const Frame start = first.frame();
  const std::size_t row_size = log_->row_size();
  const auto most =
      static_cast<Frame>(std::min(max_bytes_encoded / row_size, codec::max_rows_sent));
  std::byte* const delta = outbox.context().delta;
  Frame count = 0;
  for (std::byte* next = delta;
       count < most && start + count <= limit && log_->absent(start + count) == log_->absent(start);
       ++count, next += row_size) {
    const std::byte* row = log_->row(start + count).data();
    if (start == first_) {
      copy_small(next, row, row_size);
    } else {
      xor_small(next, row, log_->row(start - 1).data(), row_size);
    }
  }

  const codec::Payload payload =
      codec::encode_rows(delta, static_cast<std::size_t>(count), row_size, outbox.context().payload,
                         outbox.payload_room(first.table(log_->players(), start).list()));
  const Frame last = start + static_cast<Frame>(payload.rows) - 1;
  ROLLBACK_ASSERT(start > acknowledged() && start <= last && last <= limit);
  outbox.send(
      codec::Input{first.table(log_->players(), last).list(), start, no_frame, payload.bytes});
  return last;
}

}  // namespace rollback::detail
