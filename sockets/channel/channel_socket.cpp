#include <algorithm>
#include <new>
#include <utility>

#include <rollback/channel_socket.hpp>

#include "codec/cursor.hpp"
#include "sockets/channel/channel_peer.hpp"
#include "sockets/channel/control_stream.hpp"
#include "sockets/receive_call.hpp"
#include "src/basics/allocated.hpp"
#include "src/basics/checks.hpp"
#include "src/basics/delay_advice.hpp"
#include "src/basics/seed.hpp"

namespace rollback {
namespace {

using detail::ChannelPeer;
namespace wire = codec::channel;

static_assert(ChannelSocket::overhead == wire::match_header_size);
static_assert(ChannelSocket::max_sequenced_size == wire::fragment_size);

constexpr std::size_t largest_channel_message = 16U << 20U;
constexpr std::size_t largest_match_datagram = 4096;
constexpr Duration longest_silence_in_play = std::chrono::seconds(1);

Result<void> check_channel_config(const ChannelConfig& config) noexcept {
  using detail::check_range;
  for (const std::size_t size : config.channels) {
    if (Result<void> checked =
            check_range("a size in ChannelConfig::channels", size, 1, largest_channel_message);
        !checked) {
      return checked;
    }
  }
  return detail::first_error({
      check_range("the number of ChannelConfig::channels", config.channels.size(), 0,
                  wire::max_channels),
      check_range("ChannelConfig::max_state_size", config.max_state_size, 0,
                  largest_channel_message),
      check_range("ChannelConfig::max_peers", config.max_peers, 1, 256),
      check_range("ChannelConfig::max_rate", config.max_rate, 8192, SIZE_MAX),
  });
}

wire::Capacities capacities_of(const ChannelConfig& config) noexcept {
  wire::Capacities capacities{};
  std::ranges::transform(config.channels, capacities.begin(),
                         [](std::size_t size) { return static_cast<std::uint32_t>(size); });
  if (config.max_state_size > 0) {
    capacities[wire::bulk_stream] =
        static_cast<std::uint32_t>(config.max_state_size + detail::bulk_headroom);
  }
  capacities[wire::control_stream] = detail::ControlStream::max_message_size;
  return capacities;
}

Error not_a_peer() noexcept {
  return Error(ErrorCode::invalid_address, "that address is not a peer; call add_peer first");
}

}  // namespace

// Routes each packet to the session or to its ChannelPeer.
class ChannelSocket::Impl final : public DatagramSink,
                                  public detail::ControlStream,
                                  public detail::Allocated {
public:
  Impl(const ChannelConfig& config, NonBlockingSocket& inner)
      : clock(config.clock != nullptr ? *config.clock : steady_clock()),
        context{&inner, capacities_of(config), config.max_rate},
        channel_count(config.channels.size()),
        random_(detail::seed_from(config.seed, clock.now())) {
    const std::span<const std::uint32_t> channels(context.capacities.data(), wire::max_channels);
    context.packet_buffer = arena.take<std::byte>(largest_match_datagram + overhead);
    message_buffer_ = arena.take<std::byte>(
        std::max<std::size_t>(std::ranges::max(channels), max_sequenced_size));
    bulk_buffer_ = arena.take<std::byte>(context.capacities[wire::bulk_stream]);
    control_buffer_ = arena.take<std::byte>(context.capacities[wire::control_stream]);
    places_ = arena.take<ChannelPeer>(config.max_peers,
                                      [&](std::size_t) { return ChannelPeer(arena, context); });
  }

  [[nodiscard]] ChannelPeer* find(const Address& address) const noexcept {
    const auto found = std::ranges::find_if(peers, [&](const ChannelPeer& peer) {
      return peer.is_open() && peer.address() == address;
    });
    return found != peers.end() ? &*found : nullptr;
  }

  Result<void> add(const Address& address) noexcept {
    const auto place = std::ranges::min_element(places_, {}, [](const ChannelPeer& peer) {
      return std::pair(peer.is_open(), peer.has_unread_messages());
    });
    if (place->is_open()) {
      return Error(ErrorCode::invalid_state,
                   "no room for another peer: ChannelConfig::max_peers is ", places_.size());
    }
    context.now = clock.now();
    place->open(address, static_cast<std::uint32_t>(random_.below(UINT32_MAX)) + 1);
    peers = places_.first(
        std::max(peers.size(), static_cast<std::size_t>(place - places_.begin()) + 1));
    return {};
  }

  // Every queue gets its turn, however busy another is.
  std::optional<ChannelMessage> next_message() noexcept {
    const std::size_t queues = peers.size() * channel_count * 2;
    for (std::size_t tried = 0; tried < queues; ++tried) {
      next_queue_ = (next_queue_ + 1) % queues;
      ChannelPeer& peer = peers[next_queue_ / 2 / channel_count];
      const std::size_t channel = next_queue_ / 2 % channel_count;
      const auto message = next_queue_ % 2 == 0 ? peer.pop_reliable(channel, message_buffer_)
                                                : peer.pop_unreliable(channel, message_buffer_);
      if (message) {
        return ChannelMessage{peer.address(), static_cast<int>(channel), message->delivery,
                              message->bytes};
      }
    }
    return std::nullopt;
  }

  // With no `sink`, a session's datagrams are dropped, and snapshots wait.
  void receive(std::size_t max_attempts, DatagramSink* sink) noexcept {
    if (!call_.begin(max_attempts, sink)) {
      return;
    }
    context.now = clock.now();
    hand_over_bulk();
    context.inner->receive(call_.attempts_left(), *this);
    hand_over_bulk();
    call_.end();
    // Our packets normally wait for the flush, behind the session's. Not every caller flushes.
    if (awaits_flush_) {
      flush();
    }
    awaits_flush_ = true;
  }

  void flush() noexcept {
    if (!call_.under_way()) {
      awaits_flush_ = false;
      context.now = clock.now();
      for (ChannelPeer& peer : peers) {
        if (peer.is_open()) {
          peer.pump();
        }
      }
    }
    context.inner->flush();
  }

  void deliver(const Address& from, Bytes bytes) noexcept override {
    if (!call_.take_attempt()) {
      ++context.stats.over_budget;
      return;
    }
    const std::optional<wire::Packet> packet = wire::decode(bytes);
    if (!packet) {
      ++context.stats.malformed;
      context.inner->reject(from);
    } else if (const auto* datagram = std::get_if<wire::MatchDatagram>(&*packet)) {
      hand_on(from, *datagram, &DatagramSink::deliver);
    } else if (ChannelPeer* peer = find(from)) {
      peer->take(*packet);
    } else {
      ++context.stats.unknown_peer;
    }
  }

  void send_datagram(const Address& to, Bytes datagram) noexcept {
    if (datagram.size() > largest_match_datagram) {
      ++context.stats.oversize;
      return;
    }
    context.in_play_until = context.now + longest_silence_in_play;
    context.send(to, wire::MatchDatagram{context.match, datagram});
  }

  Result<void> send(const Address& to, Bytes message, Delivery delivery) noexcept override {
    ChannelPeer* peer = find(to);
    return peer != nullptr ? peer->send(wire::control_stream, delivery, message) : not_a_peer();
  }

  [[nodiscard]] bool is_acknowledged(const Address& to) const noexcept override {
    const ChannelPeer* peer = find(to);
    return peer != nullptr && peer->is_acknowledged(wire::control_stream);
  }

  std::optional<Bytes> next_from(const Address& from) noexcept override {
    ChannelPeer* peer = find(from);
    if (peer == nullptr) {
      return std::nullopt;
    }
    auto message = peer->pop_reliable(wire::control_stream, control_buffer_);
    if (!message) {
      message = peer->pop_unreliable(wire::control_stream, control_buffer_);
    }
    return message ? std::optional(message->bytes) : std::nullopt;
  }

  [[nodiscard]] std::size_t bulk_capacity() const noexcept override {
    const std::size_t capacity = context.capacities[wire::bulk_stream];
    return capacity > 0 ? capacity - sizeof(context.match) : 0;
  }

  const Clock& clock;
  detail::Arena arena;
  detail::ChannelContext context;
  std::size_t channel_count;
  std::span<ChannelPeer> peers;  // The places that have ever been used.

private:
  void hand_over_bulk() noexcept {
    for (ChannelPeer& peer : peers) {
      if (call_.sink() == nullptr || call_.attempts_left() == 0 || !peer.is_open()) {
        continue;
      }
      const auto message = peer.pop_reliable(wire::bulk_stream, bulk_buffer_);
      if (message && call_.take_attempt()) {
        codec::ReadCursor in(message->bytes);
        hand_on(peer.address(), {in.number<std::uint32_t>(), in.rest()},
                &DatagramSink::deliver_bulk);
      }
    }
  }

  // Takes a copy of the address, because the sink may remove the peer.
  void hand_on(const Address from, const wire::MatchDatagram& datagram,
               decltype(&DatagramSink::deliver) method) noexcept {
    if (datagram.match != context.match) {
      ++context.stats.other_match;
    } else if (call_.sink() == nullptr) {
      ++context.stats.unread;
    } else {
      (call_.sink()->*method)(from, datagram.bytes);
    }
  }

  detail::Random random_;
  std::span<ChannelPeer> places_;
  std::span<std::byte> message_buffer_;
  std::span<std::byte> bulk_buffer_;
  std::span<std::byte> control_buffer_;
  std::size_t next_queue_ = 0;

  detail::ReceiveCall call_;
  bool awaits_flush_ = false;
};

Result<ChannelSocket> ChannelSocket::create(const ChannelConfig& config, NonBlockingSocket& inner) {
  if (const Result<void> valid = check_channel_config(config); !valid) {
    return valid.error();
  }
  std::unique_ptr<Impl> impl(new (std::nothrow) Impl(config, inner));
  if (impl == nullptr || impl->arena.failed()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for the channels of ",
                 config.max_peers, " peers; lower ChannelConfig::max_peers or the sizes");
  }
  return ChannelSocket(std::move(impl));
}

ChannelSocket::ChannelSocket(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
ChannelSocket::ChannelSocket(ChannelSocket&&) noexcept = default;
ChannelSocket& ChannelSocket::operator=(ChannelSocket&&) noexcept = default;
ChannelSocket::~ChannelSocket() = default;

Result<void> ChannelSocket::add_peer(const Address& peer) noexcept {
  if (peer.kind() == Address::Kind::none || impl_->find(peer) != nullptr) {
    return Error(ErrorCode::invalid_address, "the peer's address is empty, or was already added");
  }
  if (const std::size_t carried = impl_->context.inner->max_datagram_size(peer);
      carried < wire::max_side_packet_size) {
    return Error(ErrorCode::invalid_config, "the side channel needs datagrams of ",
                 wire::max_side_packet_size, " bytes; the inner socket carries ", carried);
  }
  return impl_->add(peer);
}

Result<void> ChannelSocket::remove_peer(const Address& peer) noexcept {
  ChannelPeer* found = impl_->find(peer);
  if (found == nullptr) {
    return not_a_peer();
  }
  found->close();
  return {};
}

Result<void> ChannelSocket::send(const Address& to, int channel, Bytes message,
                                 Delivery delivery) noexcept {
  ChannelPeer* peer = impl_->find(to);
  if (peer == nullptr) {
    return not_a_peer();
  }
  if (max_message_size(channel) == 0) {
    return Error(ErrorCode::invalid_argument, "there is no channel ", channel,
                 ": ChannelConfig::channels has ", impl_->channel_count, ", counted from 0");
  }
  const auto stream = static_cast<std::size_t>(channel);
  if (delivery < Delivery::reliable || delivery > Delivery::unreliable) {
    return Error(ErrorCode::invalid_argument, "the delivery is ", static_cast<int>(delivery),
                 ", which is no value of Delivery");
  }
  const bool reliable = detail::is_reliable(delivery);
  const std::size_t limit = reliable ? max_message_size(channel) : max_sequenced_size;
  if (message.size() > limit) {
    return Error(ErrorCode::invalid_argument, "the message has ", message.size(), " bytes, but a ",
                 reliable ? "reliable" : "sequenced or unreliable", " one on channel ", channel,
                 " holds ", limit);
  }
  return peer->send(stream, delivery, message);
}

std::size_t ChannelSocket::max_message_size(int channel) const noexcept {
  const auto stream = static_cast<std::size_t>(channel);
  return stream < impl_->channel_count ? impl_->context.capacities[stream] : 0;
}

std::optional<ChannelMessage> ChannelSocket::next_message() noexcept {
  return impl_->next_message();
}

void ChannelSocket::set_match(std::uint32_t number) noexcept {
  impl_->context.match = number;
}

std::uint32_t ChannelSocket::match() const noexcept {
  return impl_->context.match;
}

void ChannelSocket::poll() noexcept {
  constexpr std::size_t attempts = 256;
  impl_->receive(attempts, nullptr);
  impl_->flush();
}

std::optional<int> ChannelSocket::recommended_input_delay(const Config& config,
                                                          std::span<const Address> players,
                                                          int tolerated_rollback) const noexcept {
  const auto plays = [&](const ChannelPeer& peer) {
    return peer.is_open() && std::ranges::count(players, peer.address()) > 0;
  };
  const auto links = std::ranges::count_if(impl_->peers, plays);
  // The protocol is not chosen yet, and too much delay does less harm than stalls.
  const bool may_be_v2_mesh = links > 1 && config.protocol != Protocol::native;
  detail::DelayAdvice advice(std::clamp(config.fps, 1, limits::max_fps), may_be_v2_mesh ? 2 : 1);
  for (const ChannelPeer& peer : impl_->peers) {
    if (plays(peer)) {
      advice.add(peer.round_trip());
    }
  }
  return links > 0 ? advice.delay(config.max_prediction, tolerated_rollback) : std::nullopt;
}

Result<ChannelPeerStats> ChannelSocket::peer_stats(const Address& peer) const noexcept {
  const ChannelPeer* found = impl_->find(peer);
  return found != nullptr ? found->stats() : not_a_peer();
}

ChannelStats ChannelSocket::stats() const noexcept {
  return impl_->context.stats;
}

bool ChannelSocket::is_own_address(const Address& address) const noexcept {
  return impl_->context.inner->is_own_address(address);
}

void ChannelSocket::send_to(const Address& to, Bytes datagram) noexcept {
  // Bulk data comes this way through a wrapper that does not forward send_bulk.
  if (impl_->bulk_capacity() > 0 && datagram.size() > max_datagram_size(to)) {
    send_bulk(to, datagram);
  } else {
    impl_->send_datagram(to, datagram);
  }
}

void ChannelSocket::send_bulk(const Address& to, Bytes bulk) noexcept {
  if (bulk.size() > max_datagram_size(to) && bulk.size() <= max_bulk_size(to)) {
    impl_->find(to)->send_bulk(bulk);
  } else {
    impl_->send_datagram(to, bulk);
  }
}

void ChannelSocket::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  impl_->receive(max_attempts, &sink);
}

std::size_t ChannelSocket::max_datagram_size(const Address& to) const noexcept {
  const std::size_t carried = std::max(impl_->context.inner->max_datagram_size(to), overhead);
  return std::min(carried - overhead, largest_match_datagram);
}

void ChannelSocket::flush() noexcept {
  impl_->flush();
}

void ChannelSocket::reject(const Address& from) noexcept {
  impl_->context.inner->reject(from);
}

TransportStats ChannelSocket::transport_stats(const Address& to) const noexcept {
  return impl_->context.inner->transport_stats(to);
}

Result<void> ChannelSocket::send_status(const Address& to) const noexcept {
  return impl_->context.inner->send_status(to);
}

std::size_t ChannelSocket::max_bulk_size(const Address& to) const noexcept {
  return impl_->find(to) != nullptr ? impl_->bulk_capacity() : 0;
}

detail::ControlStream& detail::control_of(const ChannelSocket& socket) noexcept {
  return *socket.impl_;
}

}  // namespace rollback
