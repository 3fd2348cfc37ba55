#include "src/protocol/v2/link/input_sender.hpp"

#include <algorithm>

#include "src/basics/assert.hpp"

namespace rollback::detail {
namespace {

constexpr int max_parts = 8;

}  // namespace

void InputSender::send(Outbox& outbox, Statuses statuses, Frame ack) noexcept {
  // A receiver with no rows would take a later part for the start of the stream.
  const int parts = acknowledged_ < first_frame_ ? 1 : max_parts;
  Frame start = acknowledged_ + 1;
  int part = 0;
  do {
    // However long the backlog, rows that have never been sent get the last part.
    if (++part == max_parts && newest_sent_ < rows_->newest()) {
      start = newest_sent_ + 1;
    }
    start = send_part(outbox, statuses, start, ack);
  } while (part < parts && start <= rows_->newest());
}

Frame InputSender::send_part(Outbox& outbox, Statuses statuses, Frame start, Frame ack) noexcept {
  ROLLBACK_ASSERT(start >= first_frame_ && start <= rows_->newest() + 1);
  const LinkContext& context = outbox.context();
  const std::size_t count =
      std::min(static_cast<std::size_t>(rows_->newest() + 1 - start), codec::max_rows_sent);
  // The reference of a stream's first row is all zeros.
  rows_->xor_rows(start, count, start == first_frame_ ? context.zeros : rows_->row(start - 1),
                  context.delta);
  const std::size_t overhead = codec::input_overhead(0) + statuses.bytes().size();
  const codec::Payload payload =
      codec::encode_rows(context.delta, count, rows_->row_size(),
                         context.datagram.subspan(overhead), outbox.payload_room(statuses));
  outbox.send(codec::Input{statuses, start, ack, payload.bytes});
  const Frame next = start + static_cast<Frame>(payload.rows);
  newest_sent_ = std::max(newest_sent_, next - 1);
  return next;
}

}  // namespace rollback::detail
