#include "sockets/channel/contact.hpp"

#include <algorithm>
#include <utility>

#include "src/basics/frame_time.hpp"

namespace rollback::detail {
namespace {

constexpr int eager_requests = 20;
constexpr Duration eager_request_period = std::chrono::milliseconds(100);
constexpr Duration usual_request_period = std::chrono::milliseconds(500);

}  // namespace

Contact::Contact(std::uint32_t own_id, Duration now) noexcept
    : ids_{.sender = own_id},
      round_trip_(now, frame_time_of(60)),
      eager_requests_left_(eager_requests),
      request_due_(now) {}

bool Contact::take(const wire::Probe& probe, Duration now) noexcept {
  const std::uint32_t sender = probe.ids.sender;
  const bool answers_us = probe.ids.receiver == ids_.sender;
  if (probe.ids.receiver == 0) {
    reply_ = {.ids = {ids_.sender, sender}, .stamp = probe.stamp};
    if ((probe.stamp.high & wire::asks_for_all_deliveries) != 0) {
      reply_->stamp.high |= wire::has_all_deliveries;
    }
  }
  Checksum stamp = probe.stamp;
  stamp.high &= ~(wire::asks_for_all_deliveries | wire::has_all_deliveries);
  const bool is_new = answers_us && !is_peer(sender) &&
                      (!connected() || (sender == newcomer_ && stamp.high > newcomer_seen_after_));
  if (is_new) {
    ids_.receiver = sender;
    has_all_deliveries_ = (probe.stamp.high & wire::has_all_deliveries) != 0;
    newcomer_ = 0;
    eager_requests_left_ = eager_requests;
  } else if (!is_peer(sender) && sender != newcomer_) {
    newcomer_ = sender;
    newcomer_seen_after_ = requests_;
    eager_requests_left_ = eager_requests;
    request_due_ = now;
  }
  if (answers_us && is_peer(sender)) {
    round_trip_.take_pong(stamp, now);
  }
  return is_new;
}

std::optional<wire::Probe> Contact::next_reply() noexcept {
  return std::exchange(reply_, std::nullopt);
}

std::optional<wire::Probe> Contact::next_request(Duration now) noexcept {
  if (now < request_due_) {
    return std::nullopt;
  }
  eager_requests_left_ = std::max(eager_requests_left_ - 1, 0);
  request_due_ = now + (eager_requests_left_ > 0 ? eager_request_period : usual_request_period);
  Checksum stamp = round_trip_.next_ping(now);
  requests_ = stamp.high;
  stamp.high |= wire::asks_for_all_deliveries;
  return wire::Probe{.ids = {.sender = ids_.sender}, .stamp = stamp};
}

}  // namespace rollback::detail
