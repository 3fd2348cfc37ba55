#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>

#include "codec/native/datagram.hpp"
#include "src/protocol/v2/link/inbox.hpp"
#include "src/protocol/v2/link/link.hpp"

namespace rollback::detail::watch {

using codec::native::Control;
using codec::native::Fetch;
using codec::native::Label;
using codec::native::Notice;
using codec::native::Piece;
using codec::native::Proof;
using codec::native::Watch;

template <class Body>
void send_native(Link& link, const Body& body) noexcept {
  Outbox& outbox = link.outbox();
  outbox.transmit(codec::native::encode(outbox.conn_id(), body, outbox.context().datagram));
}

// Decodes a native message for a v2 link, which filters it and takes it as a sign of life.
inline std::optional<RejectReason> admit_native(Link& link, Bytes datagram,
                                                Control& message) noexcept {
  if (const auto rejection = codec::native::decode(datagram, message)) {
    reject_if_junk(*link.outbox().context().socket, link.outbox().peer(), rejection->reason);
    return rejection->reason;
  }
  return link.admit({message.conn_id, codec::KeepAlive{}}, datagram.size());
}

// What one end of a spectator's link says and hears beside protocol v2, if both ends offer to.
template <class Ours, class Theirs>
class SideChannel {
public:
  // Before the link's first request. A link that could not carry a Piece stays with v2.
  void offer(Link& link) noexcept {
    const Outbox& outbox = link.outbox();
    offered_ = outbox.context().socket->max_datagram_size(outbox.peer()) >= smallest_datagram;
    if (offered_) {
      link.fix_token(codec::native::offer_token(outbox.conn_id()));
    }
  }

  // A request may come before the link knows which connection is the peer's.
  void overhear(const codec::Message& message) noexcept {
    if (const auto* request = std::get_if<codec::SyncRequest>(&message.body)) {
      const bool offers = request->token == codec::native::offer_token(message.conn_id);
      (offers ? offering_id_ : plain_id_) = message.conn_id;
    }
  }

  // Neither holds until the peer's request has arrived.
  [[nodiscard]] bool native(const Link& link) const noexcept {
    return offered_ && link.running() && (heard() || offering_id_ == link.peer_conn_id());
  }
  [[nodiscard]] bool plain(const Link& link) const noexcept {
    return link.running() && !native(link) && (!offered_ || plain_id_ == link.peer_conn_id());
  }

  [[nodiscard]] bool offered() const noexcept { return offered_; }
  [[nodiscard]] bool heard() const noexcept { return theirs_.numbering.number > 0; }
  [[nodiscard]] bool delivered() const noexcept { return theirs_.numbering.ack == number_; }
  [[nodiscard]] const Ours& ours() const noexcept { return ours_; }
  [[nodiscard]] const Theirs& theirs() const noexcept { return theirs_; }

  void say(const Ours& message) noexcept {
    if (number_ == 0 || message != ours_) {
      ours_ = message;
      ++number_;
      due_ = true;
    }
  }

  void take(const Theirs& message) noexcept {
    if (message.numbering.number >= theirs_.numbering.number) {
      const std::uint32_t ack = std::max(theirs_.numbering.ack, message.numbering.ack);
      theirs_ = message;
      theirs_.numbering.ack = std::min(ack, number_);
    }
    due_ = due_ || message.numbering.wants_ack;
  }

  // The message to send now, if any. Until the stream runs, a loss delays it, so that is `urgent`.
  std::optional<Ours> next(const Link& link, bool urgent) noexcept {
    const Duration now = link.outbox().context().now;
    const Duration queue = link.timing().queue().delay();
    const Duration gap = (urgent ? Duration() : shortest_gap) + queue;
    const Duration patience =
        shortest_gap + gap + (urgent ? Duration() : link.timing().round_trip().mean());
    if (due_ ? now - gap < sent_at_ : (delivered() || now - patience < sent_at_)) {
      return std::nullopt;
    }
    due_ = false;
    sent_at_ = now;
    Ours message = ours_;
    message.numbering = {number_, theirs_.numbering.number, !delivered()};
    return message;
  }

private:
  static constexpr std::size_t smallest_datagram = 300;
  static constexpr Duration shortest_gap = std::chrono::milliseconds(50);

  bool offered_ = false;
  std::uint32_t offering_id_ = 0;
  std::uint32_t plain_id_ = 0;
  Ours ours_{};
  Theirs theirs_{};
  std::uint32_t number_ = 0;
  bool due_ = false;
  Duration sent_at_ = Duration::min();
};

// Whether the hosts keep states at checksum frames, so that one can vouch for another's.
constexpr bool states_have_checksums(const Config& config) noexcept {
  return config.checksum_interval > 0 && config.checksum_interval <= 5 * config.fps;
}

}  // namespace rollback::detail::watch
