#include <algorithm>
#include <chrono>
#include <new>
#include <span>
#include <utility>

#include <enet/enet.h>

#include <rollback/enet_socket.hpp>

#include "src/basics/allocated.hpp"
#include "src/basics/arena.hpp"

namespace rollback {
namespace {

// An address is a serial number times this, plus the peer's slot.
constexpr std::uint64_t slot_count = ENET_PROTOCOL_MAXIMUM_PEER_ID + 1;
constexpr std::size_t largest_packet = ENET_PROTOCOL_MAXIMUM_MTU;

struct QueuedPacket {
  ENetPacket* packet = nullptr;
};

// What we know of one of the host's peer slots.
struct PeerSlot {
  ENetPacket* pop() noexcept {
    --queued;
    return queue[std::exchange(oldest, (oldest + 1) % queue.size())].packet;
  }

  void push(ENetPacket* packet) noexcept { queue[(oldest + queued++) % queue.size()] = {packet}; }

  std::span<QueuedPacket> queue;
  std::size_t oldest = 0;
  std::size_t queued = 0;
  Address address{};  // Outlasts the connection, for the packets that are still queued.
  enet_uint32 connect_id = 0;
  bool connected = false;
};

// Above this, enet_peer_send cuts a packet into fragments, and sends those reliably.
std::size_t largest_unfragmented(const ENetHost& host, const ENetPeer* peer) noexcept {
  const std::size_t mtu = peer != nullptr ? peer->mtu : host.mtu;
  const std::size_t overhead = sizeof(ENetProtocolHeader) + sizeof(ENetProtocolSendFragment) +
                               (host.checksum != nullptr ? sizeof(enet_uint32) : 0);
  return std::min(std::max(mtu, overhead) - overhead, host.maximumPacketSize);
}

std::size_t bytes_in(const ENetList& commands) noexcept {
  std::size_t bytes = 0;
  for (const ENetListNode* node = commands.sentinel.next; node != &commands.sentinel;
       node = node->next) {
    bytes += reinterpret_cast<const ENetOutgoingCommand*>(node)->fragmentLength;
  }
  return bytes;
}

// A template, because ENet's releases differ in which queues a peer has.
std::size_t bytes_queued(const auto& peer) noexcept {
  if constexpr (requires { peer.outgoingSendReliableCommands; }) {
    return bytes_in(peer.outgoingCommands) + bytes_in(peer.outgoingSendReliableCommands);
  } else if constexpr (requires { peer.outgoingCommands; }) {
    return bytes_in(peer.outgoingCommands);
  } else {
    return bytes_in(peer.outgoingReliableCommands) + bytes_in(peer.outgoingUnreliableCommands);
  }
}

}  // namespace

class EnetSocket::Impl : public detail::Allocated {
public:
  Impl(ENetHost& games_host, const EnetConfig& config) noexcept
      : host(games_host),
        channel(static_cast<enet_uint8>(config.channel)),
        keep_throttle_(config.keep_throttle) {
    const std::span<QueuedPacket> queues =
        arena_.take<QueuedPacket>(host.peerCount * config.max_queued);
    slots_ = arena_.take<PeerSlot>(host.peerCount, [&](std::size_t index) {
      return PeerSlot{queues.subspan(index * config.max_queued, config.max_queued)};
    });
  }

  ~Impl() {
    for (PeerSlot& slot : slots_) {
      drop_down_to(0, slot);
    }
  }

  [[nodiscard]] bool has_memory() const noexcept { return !arena_.failed(); }

  [[nodiscard]] bool owns(const ENetPeer* peer) const noexcept {
    return peer != nullptr && peer->host == &host;
  }

  [[nodiscard]] ENetPeer* peer_at(const Address& address) const noexcept {
    const auto index = static_cast<std::size_t>(address.id() % slot_count);
    if (index >= slots_.size() || slots_[index].address != address) {
      return nullptr;
    }
    ENetPeer& peer = host.peers[index];
    return is_known(peer) && peer.state == ENET_PEER_STATE_CONNECTED ? &peer : nullptr;
  }

  // Names the peer's connection, if that is new to us.
  PeerSlot& adopt(ENetPeer& peer) noexcept {
    PeerSlot& slot = slots_[peer.incomingPeerID];
    if (is_known(peer)) {
      return slot;
    }
    drop_down_to(0, slot);
    slot.address = Address::from_id((++serial_ * slot_count) + peer.incomingPeerID);
    slot.connect_id = peer.connectID;
    slot.connected = true;
    slots_used_ = std::max<std::size_t>(slots_used_, peer.incomingPeerID + 1U);
    if (!keep_throttle_) {
      // It never falls, and one good round trip undoes any fall so far.
      enet_peer_throttle_configure(&peer, peer.packetThrottleInterval,
                                   ENET_PEER_PACKET_THROTTLE_SCALE, 0);
    }
    return slot;
  }

  bool take(const ENetEvent& event) noexcept {
    if (!owns(event.peer)) {
      return false;
    }
    // The remote side chooses the connect id, so that alone cannot be trusted to change.
    if (event.type == ENET_EVENT_TYPE_CONNECT || event.type == ENET_EVENT_TYPE_DISCONNECT) {
      slots_[event.peer->incomingPeerID].connected = false;
    }
    if (event.type != ENET_EVENT_TYPE_RECEIVE || event.channelID != channel) {
      return false;
    }
    if (event.packet->dataLength > largest_packet) {
      ++stats.oversize;
      enet_packet_destroy(event.packet);
      return true;
    }
    PeerSlot& slot = adopt(*event.peer);
    drop_down_to(slot.queue.size() - 1, slot);
    slot.push(event.packet);
    return true;
  }

  // One packet from each peer in turn, going on where the last call stopped.
  void receive(std::size_t attempts_left, DatagramSink& sink) noexcept {
    for (std::size_t passed = 0; attempts_left > 0 && passed < slots_used_;) {
      turn_ = (turn_ + 1) % slots_used_;
      PeerSlot& slot = slots_[turn_];
      if (slot.queued == 0) {
        ++passed;
        continue;
      }
      passed = 0;
      --attempts_left;
      ++stats.received;
      const Address from = slot.address;
      ENetPacket* packet = slot.pop();
      sink.deliver(from, std::as_bytes(std::span(packet->data, packet->dataLength)));
      enet_packet_destroy(packet);
    }
  }

  ENetHost& host;
  enet_uint8 channel;
  EnetStats stats;
  bool unflushed = false;

private:
  // The connect id covers enet_peer_reset and enet_peer_disconnect_now, which give no event.
  [[nodiscard]] bool is_known(const ENetPeer& peer) const noexcept {
    const PeerSlot& slot = slots_[peer.incomingPeerID];
    return slot.connected && slot.connect_id == peer.connectID;
  }

  void drop_down_to(std::size_t count, PeerSlot& slot) noexcept {
    while (slot.queued > count) {
      enet_packet_destroy(slot.pop());
      ++stats.unread;
    }
  }

  bool keep_throttle_;
  detail::Arena arena_;
  std::span<PeerSlot> slots_;
  std::size_t slots_used_ = 0;  // One past the highest slot ever adopted.
  std::size_t turn_ = 0;
  std::uint64_t serial_ = 0;
};

Result<EnetSocket> EnetSocket::create(ENetHost* host, const EnetConfig& config) noexcept {
  // We read ENet's structs, which change between its patch releases.
  if (const ENetVersion linked = enet_linked_version(); linked != ENET_VERSION) {
    return Error(ErrorCode::system_error, "rollback::enet was built for ENet ", ENET_VERSION_MAJOR,
                 ".", ENET_VERSION_MINOR, ".", ENET_VERSION_PATCH, ", but is linked with ",
                 ENET_VERSION_GET_MAJOR(linked), ".", ENET_VERSION_GET_MINOR(linked), ".",
                 ENET_VERSION_GET_PATCH(linked));
  }
  if (host == nullptr) {
    return Error(ErrorCode::invalid_argument, "the ENet host is null");
  }
  if (config.channel < 0 || config.channel >= ENET_PROTOCOL_MAXIMUM_CHANNEL_COUNT) {
    return Error(ErrorCode::invalid_config, "EnetConfig::channel is ", config.channel,
                 ", but must be from 0 to 254");
  }
  if (config.max_queued < 1 || config.max_queued > 1024) {
    return Error(ErrorCode::invalid_config, "EnetConfig::max_queued is ", config.max_queued,
                 ", but must be from 1 to 1024");
  }
  std::unique_ptr<Impl> impl(new (std::nothrow) Impl(*host, config));
  if (impl == nullptr || !impl->has_memory()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for the queues of ", host->peerCount,
                 " ENet peers");
  }
  return EnetSocket(std::move(impl));
}

EnetSocket::EnetSocket(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
EnetSocket::EnetSocket(EnetSocket&&) noexcept = default;
EnetSocket& EnetSocket::operator=(EnetSocket&&) noexcept = default;
EnetSocket::~EnetSocket() = default;

bool EnetSocket::take(const ENetEvent& event) noexcept {
  return impl_->take(event);
}

Result<Address> EnetSocket::address_of(ENetPeer* peer) noexcept {
  if (!impl_->owns(peer)) {
    return Error(ErrorCode::invalid_argument, "the ENet peer is null, or of another host");
  }
  if (peer->state != ENET_PEER_STATE_CONNECTED) {
    return Error(ErrorCode::invalid_state,
                 "the ENet peer is not connected; wait for ENET_EVENT_TYPE_CONNECT");
  }
  if (impl_->channel >= peer->channelCount) {
    return Error(ErrorCode::invalid_config, "the ENet peer lacks channel ", int{impl_->channel},
                 ": its channel count is ", peer->channelCount,
                 "; raise that in enet_host_connect and enet_host_create");
  }
  return impl_->adopt(*peer).address;
}

ENetPeer* EnetSocket::peer_at(const Address& address) const noexcept {
  return impl_->peer_at(address);
}

EnetStats EnetSocket::stats() const noexcept {
  return impl_->stats;
}

void EnetSocket::send_to(const Address& to, Bytes datagram) noexcept {
  EnetStats& stats = impl_->stats;
  ENetPeer* peer = impl_->peer_at(to);
  if (peer == nullptr) {
    ++stats.not_connected;
    return;
  }
  if (datagram.size() > largest_unfragmented(impl_->host, peer)) {
    ++stats.oversize;
    return;
  }
  ENetPacket* packet =
      enet_packet_create(datagram.data(), datagram.size(), ENET_PACKET_FLAG_UNSEQUENCED);
  if (packet != nullptr && enet_peer_send(peer, impl_->channel, packet) == 0) {
    ++stats.sent;
    impl_->unflushed = true;
  } else {
    ++stats.send_errors;
    enet_packet_destroy(packet);
  }
}

void EnetSocket::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  impl_->receive(max_attempts, sink);
}

std::size_t EnetSocket::max_datagram_size(const Address& to) const noexcept {
  return std::min(default_max_datagram_size, largest_unfragmented(impl_->host, impl_->peer_at(to)));
}

// Not ENet's packetLoss: that divides the reliable packets lost by all packets sent, ours too.
TransportStats EnetSocket::transport_stats(const Address& to) const noexcept {
  const ENetPeer* peer = impl_->peer_at(to);
  if (peer == nullptr) {
    return {};
  }
  return {.round_trip = std::chrono::milliseconds(peer->roundTripTime),
          .queued_bytes = bytes_queued(*peer)};
}

void EnetSocket::flush() noexcept {
  if (std::exchange(impl_->unflushed, false)) {
    enet_host_flush(&impl_->host);
  }
}

}  // namespace rollback
