#pragma once

#include <cstddef>

#include "src/protocol/feed_window.hpp"
#include "src/protocol/frame_log.hpp"
#include "src/protocol/v2/link/link.hpp"
#include "src/protocol/v2/spectate/status_cursor.hpp"

namespace rollback::detail {

// Streams a log to one spectator, from frame `first`, as fast as that spectator can take it.
//
// One with flow control gets a window that grows until a queue builds. Any other acknowledges on
// arrival and overwrites what it has not played, so the feed reckons what that one still holds, and
// keeps it low.
class Feed {
public:
  Feed(const FrameLog& log, int max_prediction, const LinkContext& context,
       Frame first = 0) noexcept
      : log_(&log),
        kept_references_(2 * max_prediction),
        first_(first),
        window_(log.row_size(), context.frame_time),
        progress_at_(context.now) {}

  [[nodiscard]] Frame first() const noexcept { return first_; }
  [[nodiscard]] Frame acknowledged() const noexcept { return acknowledged_.frame(); }

  // Whether the log has lost a row that the spectator needs, or the reference row before it.
  [[nodiscard]] bool overtaken() const noexcept {
    return log_->oldest() > std::max(acknowledged(), first_);
  }

  [[nodiscard]] bool awaits_acknowledgement() const noexcept {
    return acknowledged() < newest_sent_;
  }

  // How long it has acknowledged nothing, although there was something to acknowledge.
  [[nodiscard]] Duration stuck_for(Duration now) const noexcept { return now - progress_at_; }

  // Whether a spectator without flow control has had the time to play all that it acknowledged.
  [[nodiscard]] bool drained(Duration now) const noexcept {
    return flow_control_ || now >= drained_at_;
  }

  void trust_flow_control() noexcept { flow_control_ = true; }

  // For a path that has just carried datagrams of that size.
  void start_with(std::size_t bytes) noexcept {
    window_.open_to(static_cast<Frame>(bytes / log_->row_size()));
  }

  void acknowledge(Frame frame, const LinkContext& context) noexcept;

  // False for a while after each send, as long as the link has a queue.
  [[nodiscard]] bool may_send(const Link& link) const noexcept;

  // Sends what is due of the rows through `released`. Returns how many datagrams that took.
  int send(Link& link, Frame released, int max_datagrams) noexcept;

  // For a host that is going. The next send() starts again at the oldest row that is not
  // acknowledged, whatever queue that builds.
  void send_all_again() noexcept;

private:
  [[nodiscard]] Frame window_end(Frame released, const LinkContext& context) const noexcept;
  [[nodiscard]] Frame rows_with_repeats(const Link& link, std::size_t room,
                                        bool catching_up) const noexcept;
  void rewind_if_overdue(const Link& link) noexcept;

  // Returns the last frame that it sent.
  Frame send_part(Outbox& outbox, const StatusCursor& first, Frame limit) const noexcept;

  const FrameLog* log_;
  Frame kept_references_;  // Rows before its newest that Fortress Rollback can decode against.
  bool flow_control_ = false;

  Frame first_;
  StatusCursor acknowledged_{first_};
  Frame sent_ = first_ - 1;  // Falls back after a loss.
  Frame newest_sent_ = sent_;
  Frame awaited_ = sent_;
  Duration awaited_since_{};
  Duration sent_at_ = Duration::min();
  FeedWindow window_;
  Duration progress_at_;
  Duration drained_at_ = Duration::min();
};

}  // namespace rollback::detail
