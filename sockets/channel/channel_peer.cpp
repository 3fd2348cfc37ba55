#include "sockets/channel/channel_peer.hpp"

#include <array>

#include "codec/endian.hpp"

namespace rollback::detail {
namespace {

// A quarter of what the other side's session reads in a poll.
constexpr int max_fragments_a_pump = 64;

}  // namespace

ChannelPeer::ChannelPeer(Arena& arena, ChannelContext& context) noexcept
    : context_(&context), streams_(arena.take<Stream>(wire::stream_count, [&](std::size_t stream) {
        const std::size_t capacity = context.capacities[stream];
        return Stream{SendQueue(arena, capacity), ReceiveQueue(arena, capacity),
                      UnreliableQueue(arena, capacity > 0 && wire::carries_sequenced(stream))};
      })) {}

void ChannelPeer::open(const Address& address, std::uint32_t own_id) noexcept {
  address_ = address;
  open_ = true;
  contact_ = Contact(own_id, context_->now);
  their_capacities_ = context_->capacities;
  last_bulk_.reset();
  heard_at_ = context_->now;
  stats_ = {};
  for (Stream& stream : streams_) {
    stream.out.clear();
    stream.in.clear();
    stream.unreliable.clear();
  }
}

Result<void> ChannelPeer::send(std::size_t stream, Delivery delivery, Bytes message) noexcept {
  return is_reliable(delivery) ? send_reliable(stream, delivery, message)
                               : send_unreliable(stream, delivery, message);
}

Result<void> ChannelPeer::send_reliable(std::size_t stream, Delivery delivery,
                                        Bytes message) noexcept {
  SendQueue& queue = streams_[stream].out;
  if (agrees() && !queue.push({}, message, delivery == Delivery::reliable_unordered)) {
    return Error(ErrorCode::queue_full, "channel ", stream, " has no room for ", message.size(),
                 " more bytes until the peer takes some of the ", queue.queued_bytes(), " queued");
  }
  return check_agreement();
}

Result<void> ChannelPeer::send_unreliable(std::size_t stream, Delivery delivery,
                                          Bytes message) noexcept {
  if (!contact_.connected()) {
    return Error(ErrorCode::invalid_state,
                 "the peer is not connected yet, and only reliable messages wait for that");
  }
  const wire::Ids& ids = contact_.outgoing_ids();
  const auto index = static_cast<std::uint8_t>(stream);
  if (agrees() && delivery == Delivery::unreliable && contact_.has_all_deliveries()) {
    context_->send(address_, wire::Unreliable{ids, index, message});
  } else if (agrees()) {
    context_->send(address_,
                   wire::Sequenced{ids, index, streams_[stream].unreliable.next_number(), message});
  }
  return check_agreement();
}

// A session repeats a snapshot until it is acknowledged. So one that is already on its way is left
// out, and so is one that finds the queue busy.
void ChannelPeer::send_bulk(Bytes datagram) noexcept {
  Checksum digest = checksum_of(datagram);
  digest.low += context_->match;
  std::array<std::byte, sizeof(context_->match)> match{};
  codec::store_le(match.data(), context_->match);
  if (digest != last_bulk_ && streams_[wire::bulk_stream].out.push(match, datagram, false)) {
    last_bulk_ = digest;
  }
}

template <class Message>
void ChannelPeer::take_unreliable(const Message& message) noexcept {
  Stream* stream = admit(message.ids, message.stream);
  if (stream != nullptr && !stream->unreliable.take(message)) {
    ++context_->stats.overwritten;
  }
}

void ChannelPeer::take(const wire::Packet& packet) noexcept {
  if (const auto* probe = std::get_if<wire::Probe>(&packet)) {
    take_probe(*probe);
  } else if (const auto* fragment = std::get_if<wire::Fragment>(&packet)) {
    Stream* stream = admit(fragment->ids, fragment->stream);
    if (stream != nullptr && !stream->in.take(*fragment)) {
      refuse();
    }
  } else if (const auto* ack = std::get_if<wire::Ack>(&packet)) {
    if (Stream* stream = admit(ack->ids, ack->stream)) {
      stream->out.take(*ack, congestion_, context_->now);
    }
  } else if (const auto* sequenced = std::get_if<wire::Sequenced>(&packet)) {
    take_unreliable(*sequenced);
  } else if (const auto* unreliable = std::get_if<wire::Unreliable>(&packet)) {
    take_unreliable(*unreliable);
  }
}

void ChannelPeer::take_probe(const wire::Probe& probe) noexcept {
  const bool was_connected = contact_.connected();
  if (contact_.take(probe, context_->now)) {
    their_capacities_ = probe.capacities;
    congestion_ = Congestion(context_->max_rate, context_->now);
    if (was_connected) {
      ++stats_.restarts;
      // They were for a session and a room that are gone.
      streams_[wire::bulk_stream].out.clear();
      streams_[wire::control_stream].out.clear();
      last_bulk_.reset();
    }
    for (Stream& stream : streams_) {
      stream.out.restart();
      stream.in.restart();
      stream.unreliable.restart();
    }
  }
  if (contact_.is_peer(probe.ids.sender)) {
    heard_at_ = context_->now;
    stats_.match = probe.match;
  }
}

ChannelPeer::Stream* ChannelPeer::admit(const wire::Ids& ids, std::size_t stream) noexcept {
  if (!contact_.accepts(ids) || !agrees()) {
    ++context_->stats.stale;
    return nullptr;
  }
  if (context_->capacities[stream] == 0) {
    refuse();
    return nullptr;
  }
  heard_at_ = context_->now;
  return &streams_[stream];
}

void ChannelPeer::refuse() noexcept {
  ++context_->stats.malformed;
  context_->inner->reject(address_);
}

void ChannelPeer::pump() noexcept {
  const std::optional<wire::Probe> request = contact_.next_request(context_->now);
  send_probe(contact_.next_reply());
  send_probe(request);
  if (!contact_.connected() || !agrees()) {
    return;
  }
  // A match rests while its snapshot is under way, so there haste serves it best.
  const bool in_play =
      context_->now < context_->in_play_until && is_acknowledged(wire::bulk_stream);
  congestion_.update(context_->now, round_trip(),
                     in_play ? Congestion::Manner::gentle : Congestion::Manner::brisk);
  for (std::uint8_t index = 0; Stream & stream : streams_) {
    if (request) {
      stream.in.remind();
    }
    if (stream.in.ack_due()) {
      ReceiveQueue::AckBits bits;
      wire::Ack ack = stream.in.make_ack(bits);
      ack.ids = contact_.outgoing_ids();
      ack.stream = index;
      context_->send(address_, ack);
    }
    if (!stream.out.empty()) {
      stream.out.find_losses(congestion_, context_->now);
    }
    ++index;
  }
  send_fragments();
}

void ChannelPeer::send_probe(std::optional<wire::Probe> probe) const noexcept {
  if (probe) {
    probe->match = context_->match;
    probe->capacities = context_->capacities;
    context_->send(address_, *probe);
  }
}

// The streams take turns, so that a chat line does not wait for a transfer.
void ChannelPeer::send_fragments() noexcept {
  int sent = 0;
  for (std::size_t idle = 0; idle < streams_.size() && sent < max_fragments_a_pump;) {
    SendQueue& queue = streams_[next_stream_].out;
    if (!queue.has_fragment_to_send()) {
      ++idle;
    } else if (congestion_.allows(queue.next_size())) {
      const auto [number, fragment, repeated] = queue.send_next(congestion_, context_->now);
      context_->send(
          address_, wire::Fragment{contact_.outgoing_ids(), static_cast<std::uint8_t>(next_stream_),
                                   number, fragment->last, fragment->bytes(),
                                   fragment->opens_unordered && contact_.has_all_deliveries()});
      stats_.bytes_sent += fragment->size;
      stats_.bytes_resent += repeated ? fragment->size : 0U;
      idle = 0;
      ++sent;
    } else {
      return;
    }
    next_stream_ = (next_stream_ + 1) % streams_.size();
  }
}

bool ChannelPeer::has_unread_messages() const noexcept {
  return std::ranges::any_of(streams_.first(wire::max_channels),
                             [](const Stream& stream) { return stream.in.has_message(); });
}

Result<void> ChannelPeer::check_agreement() const noexcept {
  for (std::size_t stream = 0; stream < wire::stream_count; ++stream) {
    const std::size_t ours = context_->capacities[stream];
    const std::size_t theirs = their_capacities_[stream];
    if (ours != theirs && stream < wire::max_channels) {
      return Error(ErrorCode::invalid_config, "ChannelConfig::channels[", stream, "] is ", ours,
                   " here, but ", theirs, " on the peer (0: it has no such channel)");
    }
    if (ours != theirs) {
      return Error(ErrorCode::invalid_config, "ChannelConfig::max_state_size is ",
                   ours - std::min(ours, bulk_headroom), " here, but ",
                   theirs - std::min(theirs, bulk_headroom), " on the peer");
    }
  }
  return {};
}

Result<ChannelPeerStats> ChannelPeer::stats() const noexcept {
  if (!agrees()) {
    return check_agreement().error();
  }
  ChannelPeerStats stats = stats_;
  stats.connected = contact_.connected();
  stats.silence = context_->now - heard_at_;
  stats.round_trip = round_trip().mean();
  stats.jitter = round_trip().jitter();
  stats.loss = round_trip().loss();
  for (const Stream& stream : streams_) {
    stats.queued_bytes += stream.out.queued_bytes();
  }
  return stats;
}

}  // namespace rollback::detail
