#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include <rollback/socket.hpp>
#include <rollback/stats.hpp>

#include "codec/v2/datagram.hpp"
#include "src/protocol/poll_budget.hpp"
#include "src/protocol/v2/link/link.hpp"

namespace rollback::detail {

// A hot-join message may be an honest leftover of the last match, and must not close a stream.
void reject_if_junk(NonBlockingSocket& socket, const Address& from, RejectReason reason) noexcept;

// The first steps of every datagram. It reads a socket within the budget of one poll, finds the
// sender's link, decodes, lets the link filter, and counts what is discarded.
class Inbox : private DatagramSink {
protected:
  // `strangers` gets the datagrams of other addresses, unless it is null.
  Inbox(NonBlockingSocket& socket, DatagramSink* strangers, SessionStats& stats,
        codec::HotJoin hot_join) noexcept
      : budget_(socket, strangers, stats), hot_join_(hot_join) {}

  // The links are numbered from 0, in this order.
  void listen_to(Link& link) noexcept;
  void drain() noexcept { budget_.drain(*this); }

  // For datagrams that someone else has read.
  DatagramSink& sink() noexcept { return *this; }

  // These get what link `from` has admitted: each Input while its inputs flow, and all the rest.
  // They return why not, if they refuse it.
  virtual std::optional<RejectReason> take_input(std::size_t from,
                                                 const codec::Input& input) noexcept = 0;
  virtual std::optional<RejectReason> take(std::size_t from,
                                           const codec::Message& message) noexcept = 0;

  // Gets what is not a message of protocol v2. Returns whether it has dealt with that.
  virtual bool take_foreign(std::size_t /*from*/, Bytes /*datagram*/) noexcept { return false; }

  void count(std::optional<RejectReason> reason) noexcept { budget_.count(reason); }

private:
  void deliver(const Address& from, Bytes datagram) noexcept override;

  PollBudget budget_;
  codec::HotJoin hot_join_;
  std::size_t link_count_ = 0;
  std::array<Link*, limits::max_players> links_{};
  codec::Message message_{};
};

}  // namespace rollback::detail
