#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <rollback/channel_socket.hpp>

#include "sockets/channel/contact.hpp"
#include "sockets/channel/receive_queue.hpp"
#include "sockets/channel/send_queue.hpp"
#include "sockets/channel/unreliable_queue.hpp"

namespace rollback::detail {

// A snapshot is a state and up to this much more, with its match number in front.
inline constexpr std::size_t bulk_headroom = 8192;

// What the peers of one ChannelSocket share.
struct ChannelContext {
  void send(const Address& to, const wire::Packet& packet) const noexcept {
    inner->send_to(to, wire::encode(packet, packet_buffer));
  }

  NonBlockingSocket* inner;
  wire::Capacities capacities;
  std::size_t max_rate;
  std::span<std::byte> packet_buffer{};
  std::uint32_t match = 0;
  Duration now{};
  Duration in_play_until = Duration::min();  // Each datagram of a session extends it.
  ChannelStats stats{};
};

// The side channel to one peer. Its memory is reused for whoever is added next.
class ChannelPeer {
public:
  ChannelPeer(Arena& arena, ChannelContext& context) noexcept;

  void open(const Address& address, std::uint32_t own_id) noexcept;
  void close() noexcept { open_ = false; }  // What has arrived can still be popped.
  [[nodiscard]] bool is_open() const noexcept { return open_; }
  [[nodiscard]] bool has_unread_messages() const noexcept;
  [[nodiscard]] bool is_acknowledged(std::size_t stream) const noexcept {
    return streams_[stream].out.empty();
  }
  [[nodiscard]] const Address& address() const noexcept { return address_; }

  // The stream exists, and the message is within its limit.
  Result<void> send(std::size_t stream, Delivery delivery, Bytes message) noexcept;
  void send_bulk(Bytes datagram) noexcept;

  void take(const wire::Packet& packet) noexcept;

  // Sends the probes, acknowledgements and fragments that are due.
  void pump() noexcept;

  std::optional<TakenMessage> pop_reliable(std::size_t stream,
                                           std::span<std::byte> buffer) noexcept {
    return streams_[stream].in.pop(buffer);
  }
  std::optional<TakenMessage> pop_unreliable(std::size_t stream,
                                             std::span<std::byte> buffer) noexcept {
    return streams_[stream].unreliable.pop(buffer);
  }

  [[nodiscard]] Result<ChannelPeerStats> stats() const noexcept;
  [[nodiscard]] const RoundTrip& round_trip() const noexcept { return contact_.round_trip(); }

private:
  struct Stream {
    SendQueue out;
    ReceiveQueue in;
    UnreliableQueue unreliable;
  };

  Result<void> send_reliable(std::size_t stream, Delivery delivery, Bytes message) noexcept;
  Result<void> send_unreliable(std::size_t stream, Delivery delivery, Bytes message) noexcept;
  template <class Message>
  void take_unreliable(const Message& message) noexcept;
  void take_probe(const wire::Probe& probe) noexcept;
  Stream* admit(const wire::Ids& ids, std::size_t stream) noexcept;
  void refuse() noexcept;
  void send_probe(std::optional<wire::Probe> probe) const noexcept;
  void send_fragments() noexcept;
  [[nodiscard]] bool agrees() const noexcept { return their_capacities_ == context_->capacities; }
  [[nodiscard]] Result<void> check_agreement() const noexcept;

  ChannelContext* context_;
  std::span<Stream> streams_;
  Address address_;
  bool open_ = false;
  Contact contact_{0, {}};
  Congestion congestion_;
  wire::Capacities their_capacities_{};
  std::optional<Checksum> last_bulk_;  // Of the last one queued, with its match number.
  std::size_t next_stream_ = 0;
  Duration heard_at_{};
  ChannelPeerStats stats_;
};

}  // namespace rollback::detail
