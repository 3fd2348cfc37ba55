#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "codec/v2/messages.hpp"
#include "src/protocol/send_rate.hpp"
#include "src/protocol/timing.hpp"
#include "src/protocol/v2/link/handshake.hpp"
#include "src/protocol/v2/link/input_receiver.hpp"
#include "src/protocol/v2/link/input_sender.hpp"
#include "src/protocol/v2/link/outbox.hpp"

namespace rollback::detail {

struct LinkSetup {
  Address peer;
  int player;  // For events.
  codec::Settings settings;
  const RowRing* outgoing;
  std::size_t incoming_row_size;
};

// The connection to one remote machine: handshake, input streams, liveness and timing.
// It only notices that the peer is lost; its owner decides what that means, and closes it.
class Link {
public:
  enum class State { synchronizing, incompatible, running, closed };

  Link(Arena& arena, LinkContext& context, const LinkSetup& setup) noexcept;

  [[nodiscard]] State state() const noexcept { return state_; }
  [[nodiscard]] bool running() const noexcept { return state_ == State::running; }
  [[nodiscard]] bool takes_input() const noexcept { return takes_input_; }
  [[nodiscard]] Duration last_heard() const noexcept { return last_received_at_; }
  [[nodiscard]] bool interrupted() const noexcept { return interrupted_; }
  [[nodiscard]] std::optional<EndReason> loss() const noexcept { return loss_; }
  [[nodiscard]] std::uint32_t peer_conn_id() const noexcept { return peer_conn_id_; }
  [[nodiscard]] PeerStats stats() const noexcept;

  Outbox& outbox() noexcept { return outbox_; }

  [[nodiscard]] const Timing& timing() const noexcept { return timing_; }
  [[nodiscard]] const SendRate& rate() const noexcept { return rate_; }
  [[nodiscard]] const Outbox& outbox() const noexcept { return outbox_; }
  [[nodiscard]] const InputSender& sender() const noexcept { return sender_; }
  [[nodiscard]] const InputReceiver& receiver() const noexcept { return receiver_; }

  // Instead of a handshake of its own from the start.
  void take_over(const BegunHandshake& begun) noexcept;

  // Every request then has this token, which must be as hard to guess as a random one.
  void fix_token(std::uint32_t token) noexcept { handshake_.fix_token(token); }

  // Filters by connection id and state. A message that passes is a sign of life.
  std::optional<RejectReason> admit(const codec::Message& message, std::size_t size) noexcept {
    if (!running() || message.conn_id != peer_conn_id_) {
      if (const std::optional<RejectReason> reason = filter(message)) {
        return reason;
      }
    }
    last_received_at_ = outbox_.context().now;
    outbox_.count_received(size);
    if (interrupted_) {
      set_interrupted(false);
    }
    return std::nullopt;
  }

  // Takes an admitted Input with valid statuses. receiver() then has its new rows.
  NewRows take_input(const codec::Input& input, Frame room_through) noexcept;

  // Takes any other admitted message that concerns the link alone, and refuses the rest.
  std::optional<RejectReason> take_control(const codec::Message& message) noexcept;

  // Once a poll. Returns whether a report went out, which is a cue for other periodic work.
  bool run_timers() noexcept {
    const Duration now = outbox_.context().now;
    answers_left_ = max_answers_a_poll;
    return (now >= next_report_at_ || now - last_received_at_ >= silence_limit_) &&
           run_due_timers();
  }

  // Sends the unacknowledged rows, the statuses and our acknowledgement.
  void send_inputs(Statuses statuses) noexcept;

  // The same, once a tick at `frame`, as often as SendRate says.
  void send_tick(Statuses statuses, Frame frame, int window) noexcept;

  // The same between ticks: only if no tick seems to be coming.
  void send_inputs_if_overdue(Statuses statuses) noexcept;

  // No inputs flow, either way, until they are resumed with new streams; ours begins at `first`.
  // Meanwhile the link raises no events about its liveness, and tries to connect for ever.
  void suspend_inputs() noexcept;
  void resume_inputs(Frame first) noexcept;

  // Call it on each poll in which the peer cannot be expected to acknowledge inputs.
  void excuse_acknowledgements() noexcept { watched_ack_at_ = outbox_.context().now; }

  // Forgets the peer and handshakes again under a new connection id, with inputs suspended.
  void rebuild() noexcept;

  // Ends the link for a difference that the handshake could not see.
  void refuse(const Mismatch& mismatch) noexcept;

  // Stops for good and says goodbye, and why. It repeats that while the peer keeps talking.
  void close(EndReason reason) noexcept;
  void close(codec::Goodbye goodbye) noexcept;

private:
  // Keeps a flood of requests from becoming a flood of replies.
  static constexpr int max_answers_a_poll = 8;

  std::optional<RejectReason> filter(const codec::Message& message) noexcept;
  void send_rows(Statuses statuses) noexcept;
  void answer(const codec::SyncRequest& request) noexcept;
  std::optional<RejectReason> take_reply(std::uint32_t conn_id,
                                         const codec::SyncReply& reply) noexcept;
  void begin_running(std::uint32_t peer_conn_id) noexcept;
  bool run_due_timers() noexcept;
  void check_silence() noexcept;
  void check_acknowledgements() noexcept;
  void set_interrupted(bool interrupted) noexcept;
  void lose(EndReason reason) noexcept;

  State state_ = State::synchronizing;
  std::optional<EndReason> loss_{};
  std::uint32_t peer_conn_id_ = 0;  // 0 until a reply binds it.
  int answers_left_ = max_answers_a_poll;
  bool interrupted_ = false;
  bool suspended_ = false;
  bool takes_input_ = false;  // Running, and not suspended.
  bool owes_ack_ = false;

  Duration last_received_at_;
  Duration silence_limit_{};  // The next threshold that silence would cross.
  Duration next_report_at_ = Duration::min();
  Duration last_input_at_;
  SendRate rate_;
  Duration last_goodbye_at_{};
  codec::Goodbye goodbye_{};
  Frame watched_ack_ = no_frame;
  Duration watched_ack_at_{};

  Outbox outbox_;
  InputSender sender_;
  InputReceiver receiver_;
  Timing timing_;
  Handshake handshake_;
};

}  // namespace rollback::detail
