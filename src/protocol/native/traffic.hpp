#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "src/protocol/desync_detector.hpp"
#include "src/protocol/native/connections.hpp"
#include "src/protocol/native/streams.hpp"
#include "src/protocol/send_rate.hpp"
#include "src/protocol/timing.hpp"

namespace rollback::detail::native {

// The Data between this machine and each member: our rows, their acknowledgement, and the timing
// and checksums that ride on them.
class Traffic {
public:
  // It sets `stirred` when checksums differ.
  Traffic(const MatchParts& parts, Surroundings& surroundings, const Layout& layout,
          Streams& streams, Connections& connections, bool& stirred) noexcept;

  // For a new life at either end. The member needs our rows from `first` on.
  void restart(std::size_t member, Frame first) noexcept;

  // Takes Data whose connection id is right, or changes nothing and says why.
  std::optional<RejectReason> take(std::size_t member, const wire::Data& data) noexcept;

  // Once a tick at `frame`, as often as SendRate says.
  void send_tick(std::size_t member, Frame frame) noexcept;

  // Between ticks: only if no tick seems to be coming, or the member waits for an answer.
  void send_if_overdue(std::size_t member) noexcept;

  // Before a Bye: all that is still owed.
  void send_last(std::size_t member) noexcept;

  // It leaves with the next Data.
  void add_checksum(std::size_t member, const StateChecksum& report) noexcept;

  // Of the state before frame 0. It goes with the first checksums.
  void add_origin(std::size_t member, const Checksum& checksum) noexcept {
    flows_[member].desync.add_own_origin(checksum);
  }

  // The newest frame for which the member's checksum differed from ours.
  [[nodiscard]] Frame newest_mismatch(std::size_t member) const noexcept {
    return flows_[member].desync.newest_mismatch();
  }

  // At the end of a match. Repeats our newest checksum up to frame `last`, and returns whether the
  // member's has yet to arrive.
  bool repeat_checksum(std::size_t member, Frame last) noexcept;

  // The least time between two messages of another kind: 0, unless they would only join a queue.
  [[nodiscard]] Duration spacing(std::size_t member) const noexcept;

  // Whether the member has all of our rows, or has taken more since the last call.
  bool has_taken_rows(std::size_t member) noexcept;

  [[nodiscard]] bool has_answered(std::size_t member) const noexcept {
    return flows_[member].answered;
  }
  [[nodiscard]] const Timing& timing(std::size_t member) const noexcept {
    return flows_[member].timing;
  }
  [[nodiscard]] PeerStats stats(std::size_t member) const noexcept;

private:
  struct Flow {
    Flow(const Surroundings& surroundings, Frame first, Frame checksum_interval) noexcept;

    Frame acknowledged;
    Frame last_acknowledged = no_frame;  // As has_taken_rows() found it.
    bool answered = false;               // Data has come from it.
    bool owes_ack = false;
    bool owes_extras = false;  // One of the next three is due.
    std::optional<std::uint8_t> pong;
    std::optional<StateChecksum> repeated_checksum;
    Frame unsent_checksum = no_frame;  // The oldest.
    Duration sent_at;
    Duration ping_due_at = Duration::min();
    SendRate rate;
    Timing timing;
    std::array<Checksum, 32> pings{};  // By their numbers, of which only a byte is sent.
    DesyncDetector desync;
  };

  std::optional<RejectReason> check_extras(const Flow& flow,
                                           const wire::Extras& extras) const noexcept;
  void take_extras(std::size_t member, const wire::Extras& extras) noexcept;
  void make_extras(std::size_t member, wire::Extras& extras) noexcept;
  void send_rows(std::size_t member) noexcept;

  Surroundings& surroundings_;
  std::size_t self_;
  Streams& streams_;
  Connections& connections_;
  bool& stirred_;
  int window_;
  Frame checksum_interval_;
  std::span<Flow> flows_;
  wire::Data outgoing_;  // Kept, since it is large and mostly empty.
};

}  // namespace rollback::detail::native
