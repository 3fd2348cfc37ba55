#pragma once

#include <cstddef>
#include <optional>

#include "src/protocol/fallback.hpp"
#include "src/protocol/native/greeter.hpp"
#include "src/protocol/native/join/newcomer.hpp"
#include "src/protocol/poll_budget.hpp"

namespace rollback::detail::native {

// The way of every datagram: it finds the sender, decodes, checks the connection id, and hands the
// message to the part that it concerns.
class Inbox final : private DatagramSink {
public:
  struct Parts {
    Group& group;
    Greeter& greeter;
    Departures& departures;
    Reporter& reporter;
    Admissions& admissions;
    Newcomer& newcomer;
    Courier& courier;
    Fallback* fallback;  // Null unless the match may be played in protocol v2.
  };

  Inbox(const MatchParts& match, const Parts& parts) noexcept
      : budget_(match.socket, match.strangers, match.stats), parts_(parts), group_(parts.group) {}

  void drain() noexcept { budget_.drain(*this); }

private:
  using Verdict = std::optional<RejectReason>;

  // A datagram of another machine's, and whether it came from that machine's own address.
  struct Arrival {
    std::size_t machine;
    Bytes datagram;
    bool direct;
  };

  void deliver(const Address& from, Bytes datagram) noexcept override;
  Verdict take_data(const Arrival& arrival) noexcept;
  Verdict take_other(const Arrival& outer) noexcept;
  Verdict take_control(const Arrival& arrival, const wire::Control& message) noexcept;
  Verdict take_bound(std::size_t machine, const wire::Body& body) noexcept;
  Verdict take_while_waiting(std::size_t machine, const wire::Body& body) noexcept;
  Verdict take_v2(const Arrival& arrival) noexcept;
  std::optional<Arrival> unwrap(std::size_t machine, const wire::Via& via,
                                Verdict& verdict) noexcept;
  Verdict refuse_unopened(const Arrival& arrival, std::uint32_t conn_id, bool is_bye) noexcept;
  Verdict refuse_junk(const Arrival& arrival, RejectReason reason) noexcept;
  void fall_back() noexcept;

  PollBudget budget_;
  Parts parts_;
  Group& group_;
  bool fell_back_ = false;
  wire::SentData sent_;
};

}  // namespace rollback::detail::native
