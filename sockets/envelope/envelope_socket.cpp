#include <algorithm>
#include <new>
#include <utility>

#include <rollback/envelope_socket.hpp>

#include "sockets/envelope/endpoint.hpp"
#include "sockets/envelope/packets.hpp"
#include "sockets/envelope/peer.hpp"
#include "sockets/receive_call.hpp"
#include "src/basics/allocated.hpp"
#include "src/basics/arena.hpp"

namespace rollback {
namespace {

using detail::EnvelopePeer;
using detail::PacketType;
using Rejected = EnvelopeStats::Rejected;

static_assert(EnvelopeSocket::overhead == detail::sealed_overhead);

constexpr std::size_t max_udp_payload = 65507;
constexpr std::size_t poll_attempts = 256;
// Enough for the largest match to start in one call.
constexpr int max_unproven_answers = limits::max_players;

Result<void> check(const EnvelopeConfig& config) noexcept {
  struct Range {
    std::string_view field;
    std::uint64_t value, low, high;
  };
  for (const Range& range : {
           Range{"max_peers", config.max_peers, 1, EnvelopePeer::max_slots},
           Range{"max_datagram_size", config.max_datagram_size, 1,
                 max_udp_payload - EnvelopeSocket::overhead},
           Range{"rekey_after", config.rekey_after, 256, 1U << 31U},
       }) {
    if (range.value < range.low || range.value > range.high) {
      return Error(ErrorCode::invalid_config, "EnvelopeConfig::", range.field, " is ", range.value,
                   ", but must be from ", range.low, " to ", range.high);
    }
  }
  return {};
}

}  // namespace

// Routes each datagram to its EnvelopePeer.
class EnvelopeSocket::Impl final : public DatagramSink, public detail::Allocated {
public:
  Impl(const EnvelopeConfig& config, NonBlockingSocket& inner) noexcept
      : endpoint{inner, config},
        clock_(config.clock != nullptr ? *config.clock : steady_clock()),
        names_(arena_.take<Address>(config.max_peers)),
        hold_buffers_(arena_.take<std::byte>(config.max_peers * config.max_datagram_size)),
        peers_(arena_.take<std::optional<EnvelopePeer>>(config.max_peers)) {
    endpoint.seal_buffer = arena_.take<std::byte>(config.max_datagram_size + overhead);
    endpoint.open_buffer = arena_.take<std::byte>(config.max_datagram_size);
  }

  [[nodiscard]] bool has_memory() const noexcept { return !arena_.failed(); }

  [[nodiscard]] EnvelopePeer* find(const Address& name) const noexcept {
    return at(slot_named(name));
  }

  Result<void> add(std::uint64_t id, const PairKey& key,
                   const std::optional<Address>& address) noexcept {
    std::size_t free_slot = slots_used_;
    for (std::size_t slot = slots_used_; slot-- > 0;) {
      if (!peers_[slot]) {
        free_slot = slot;
      } else if (peers_[slot]->uses(key)) {
        return Error(ErrorCode::invalid_key, "peer ", id, " has the same key as peer ",
                     names_[slot].id(), ", so each could speak as the other; use one key a pair");
      }
    }
    if (free_slot == names_.size()) {
      return Error(ErrorCode::invalid_state, "no room for peer ", id,
                   ": EnvelopeConfig::max_peers is ", names_.size());
    }
    const std::size_t size = endpoint.config.max_datagram_size;
    peers_[free_slot].emplace(endpoint, free_slot, id, key, address,
                              hold_buffers_.subspan(free_slot * size, size));
    names_[free_slot] = Address::from_id(id);
    slots_used_ = std::max(slots_used_, free_slot + 1);
    return {};
  }

  // `name` is that of a peer.
  void remove(const Address& name) noexcept {
    const std::size_t slot = slot_named(name);
    peers_[slot].reset();
    names_[slot] = {};
  }

  // With no `sink`, opened datagrams are dropped.
  void receive(std::size_t max_attempts, DatagramSink* sink) noexcept {
    if (!call_.begin(max_attempts, sink)) {
      return;
    }
    const std::uint64_t sent_before = endpoint.stats.packets_sent;
    endpoint.now = clock_.now();
    endpoint.unproven_answers_left = max_unproven_answers;
    endpoint.inner.receive(max_attempts, *this);
    // After reading, so that our own pause is not taken for the peer's silence.
    for (std::size_t slot = 0; slot < slots_used_; ++slot) {
      if (peers_[slot]) {
        peers_[slot]->run_timers();
      }
    }
    if (endpoint.stats.packets_sent != sent_before) {
      endpoint.inner.flush();
    }
    call_.end();
  }

  void deliver(const Address& from, Bytes packet) noexcept override {
    ++endpoint.stats.packets_received;
    if (!call_.take_attempt()) {
      ++endpoint.stats.rejected.over_budget;
      return;
    }
    const std::optional<detail::Header> header = detail::read_header(packet);
    if (!header) {
      endpoint.refuse(from, &Rejected::malformed);
      return;
    }
    if (header->type == PacketType::initiation) {
      route_initiation(from, packet);
      return;
    }
    const std::size_t slot = EnvelopePeer::slot_of(header->index);
    EnvelopePeer* peer = at(slot);
    if (peer == nullptr) {
      ++endpoint.stats.rejected.stale;
    } else if (header->type == PacketType::response) {
      peer->on_response(from, packet);
    } else if (header->type == PacketType::challenge) {
      peer->on_challenge(from, packet);
    } else if (packet.size() - overhead > endpoint.config.max_datagram_size) {
      ++endpoint.stats.rejected.oversize;
    } else if (const std::optional<Bytes> datagram = peer->on_sealed(from, *header, packet)) {
      hand_on(names_[slot], *datagram);
    }
  }

  detail::Endpoint endpoint;

private:
  [[nodiscard]] std::size_t slot_named(const Address& name) const noexcept {
    const std::span<const Address> names = names_.first(slots_used_);
    return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  }

  [[nodiscard]] EnvelopePeer* at(std::size_t slot) const noexcept {
    return slot < slots_used_ && peers_[slot] ? &*peers_[slot] : nullptr;
  }

  void route_initiation(const Address& from, Bytes packet) noexcept {
    const detail::Initiation initiation = detail::read_initiation(packet);
    if (initiation.receiver_id != endpoint.config.local_id) {
      endpoint.refuse(from, &Rejected::wrong_receiver);
    } else if (EnvelopePeer* peer = find(Address::from_id(initiation.sender_id))) {
      peer->on_initiation(from, initiation, packet);
    } else {
      // A stream stays open: a guest may knock before the host has added it.
      ++endpoint.stats.rejected.unknown_peer;
    }
  }

  // Takes a copy of the name, because the sink may remove the peer.
  void hand_on(const Address name, Bytes datagram) noexcept {
    if (call_.sink() == nullptr) {
      ++endpoint.stats.dropped.unread;
      return;
    }
    ++endpoint.stats.delivered;
    call_.sink()->deliver(name, datagram);
  }

  const Clock& clock_;
  detail::Arena arena_;
  std::span<Address> names_;  // By slot, apart from the peers so that a search stays in cache.
  std::span<std::byte> hold_buffers_;
  std::span<std::optional<EnvelopePeer>> peers_;
  std::size_t slots_used_ = 0;  // One past the highest slot ever filled.

  detail::ReceiveCall call_;
};

Result<EnvelopeSocket> EnvelopeSocket::create(const EnvelopeConfig& config,
                                              NonBlockingSocket& inner) noexcept {
  if (const Result<void> valid = check(config); !valid) {
    return valid.error();
  }
  if (const Result<void> started = detail::start_sodium(); !started) {
    return started.error();
  }
  std::unique_ptr<Impl> impl(new (std::nothrow) Impl(config, inner));
  if (impl == nullptr || !impl->has_memory()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for an envelope with max_peers ",
                 config.max_peers, " and max_datagram_size ", config.max_datagram_size);
  }
  return EnvelopeSocket(std::move(impl));
}

EnvelopeSocket::EnvelopeSocket(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
EnvelopeSocket::EnvelopeSocket(EnvelopeSocket&&) noexcept = default;
EnvelopeSocket& EnvelopeSocket::operator=(EnvelopeSocket&&) noexcept = default;
EnvelopeSocket::~EnvelopeSocket() = default;

Result<void> EnvelopeSocket::add_peer(std::uint64_t id, const PairKey& key,
                                      const std::optional<Address>& address) noexcept {
  if (id == impl_->endpoint.config.local_id) {
    return Error(ErrorCode::invalid_argument, "peer ", id,
                 " has our own EnvelopeConfig::local_id; each peer needs a different id");
  }
  if (impl_->find(Address::from_id(id)) != nullptr) {
    return Error(ErrorCode::invalid_argument, "peer ", id, " was already added");
  }
  if (address && address->kind() == Address::Kind::none) {
    return Error(ErrorCode::invalid_address, "the address of peer ", id,
                 " is empty; leave it out if it is not known");
  }
  return impl_->add(id, key, address);
}

Result<void> EnvelopeSocket::remove_peer(std::uint64_t id) noexcept {
  const Address name = Address::from_id(id);
  if (impl_->find(name) == nullptr) {
    return Error(ErrorCode::invalid_argument, "peer ", id, " was not added");
  }
  impl_->remove(name);
  return {};
}

void EnvelopeSocket::poll() noexcept {
  impl_->receive(poll_attempts, nullptr);
}

bool EnvelopeSocket::is_established(std::uint64_t id) const noexcept {
  const EnvelopePeer* peer = impl_->find(Address::from_id(id));
  return peer != nullptr && peer->is_established();
}

std::optional<Address> EnvelopeSocket::network_address(std::uint64_t id) const noexcept {
  const EnvelopePeer* peer = impl_->find(Address::from_id(id));
  return peer != nullptr ? peer->address() : std::nullopt;
}

EnvelopeStats EnvelopeSocket::stats() const noexcept {
  return impl_->endpoint.stats;
}

bool EnvelopeSocket::is_own_address(const Address& address) const noexcept {
  return address == Address::from_id(impl_->endpoint.config.local_id);
}

void EnvelopeSocket::send_to(const Address& to, Bytes datagram) noexcept {
  detail::Endpoint& endpoint = impl_->endpoint;
  EnvelopePeer* peer = impl_->find(to);
  if (peer == nullptr) {
    ++endpoint.stats.dropped.unknown_peer;
  } else if (datagram.size() > endpoint.config.max_datagram_size) {
    ++endpoint.stats.dropped.oversize;
  } else {
    peer->send(datagram);
  }
}

void EnvelopeSocket::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  impl_->receive(max_attempts, &sink);
}

std::size_t EnvelopeSocket::max_datagram_size(const Address& to) const noexcept {
  const detail::Endpoint& endpoint = impl_->endpoint;
  const EnvelopePeer* peer = impl_->find(to);
  const Address address = peer != nullptr ? peer->address().value_or(Address()) : Address();
  const std::size_t sealed = std::max(endpoint.inner.max_datagram_size(address), overhead);
  return std::min(sealed - overhead, endpoint.config.max_datagram_size);
}

void EnvelopeSocket::flush() noexcept {
  impl_->endpoint.inner.flush();
}

void EnvelopeSocket::reject(const Address& from) noexcept {
  const EnvelopePeer* peer = impl_->find(from);
  if (peer != nullptr && peer->address()) {
    impl_->endpoint.inner.reject(*peer->address());
  }
}

TransportStats EnvelopeSocket::transport_stats(const Address& to) const noexcept {
  const EnvelopePeer* peer = impl_->find(to);
  return peer != nullptr && peer->address()
             ? impl_->endpoint.inner.transport_stats(*peer->address())
             : TransportStats{};
}

Result<void> EnvelopeSocket::send_status(const Address& to) const noexcept {
  const EnvelopePeer* peer = impl_->find(to);
  return peer != nullptr && peer->address() ? impl_->endpoint.inner.send_status(*peer->address())
                                            : Result<void>();
}

}  // namespace rollback
