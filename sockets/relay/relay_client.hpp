#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <rollback/relay_socket.hpp>

#include "sockets/receive_call.hpp"
#include "sockets/relay/relay_control.hpp"
#include "sockets/relay/relay_packets.hpp"
#include "sockets/relay/relay_search.hpp"
#include "src/basics/allocated.hpp"

namespace rollback::detail::relay {

// It asks until it is welcomed: first to enter the room, and then, every second, to stay. Once it
// knows its host, it also gets its number back after a restart, or at another relay. Only the host
// chooses another relay, and the guests look for it, so a room cannot split.
class Client : public DatagramSink, public Allocated {
public:
  Client(const RelayConfig& config, const std::optional<Ticket>& ticket,
         NonBlockingSocket& inner_socket) noexcept;
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() override;

  void add_relay(const Address& relay) noexcept { search_.add(relay); }
  void set_host(const KnownHost& host) noexcept;
  void set_rules(const Rules& rules) noexcept;
  void withdraw_rules() noexcept { has_rules_ = false; }
  [[nodiscard]] RelayView view() const noexcept;
  void leave() noexcept;

  [[nodiscard]] std::size_t max_payload() const noexcept;
  void send(const Address& to, Bytes datagram) noexcept;
  void reject() noexcept { inner.reject(relay_->address); }
  Result<void> send_status() const noexcept { return inner.send_status(relay_->address); }

  // With no `sink`, datagrams are dropped.
  void receive(std::size_t max_attempts, DatagramSink* sink) noexcept;

  NonBlockingSocket& inner;
  RelayStats stats;
  std::uint32_t number = 0;  // 0 until we are in.
  std::optional<Error> failure;

private:
  void deliver(const Address& from, Bytes bytes) noexcept override;
  bool accept(Candidate& from, const Packet& packet) noexcept;
  bool on_forward(const Packet& packet) noexcept;
  bool on_welcome(Candidate& from, const Packet& packet) noexcept;
  bool on_refusal(Candidate& from, const Packet& packet) noexcept;
  void on_refused_entry(Candidate& from, Refusal refusal) noexcept;

  [[nodiscard]] bool wants_seat_at(const Candidate& relay) const noexcept;
  [[nodiscard]] bool chooses_relay() const noexcept;
  void ask_for_seat(const Candidate& relay) noexcept;
  void run_timers() noexcept;
  void send_rules_if_due() noexcept;
  void say_goodbye() noexcept;
  void transmit(const Candidate& to, const Packet& packet) noexcept;
  [[nodiscard]] Error explain_silence() const noexcept;

  RelayConfig config_;
  const Clock& clock_;
  std::optional<Ticket> ticket_;
  std::uint64_t token_ = 0;
  Search search_;
  Candidate* relay_ = nullptr;    // The one in use, or at first the one that was named.
  std::optional<Error> refusal_;  // Kept while another relay may still say yes.

  bool seated_ = false;
  std::uint32_t seat_ = 0;
  std::uint32_t boot_ = 0;  // Of the relay, when it gave us the seat.
  // The last that led to a welcome, so that a late copy of it is not counted as a move.
  std::optional<std::uint64_t> proven_cookie_;
  KnownHost known_host_;
  HostNews host_news_{creator_number};

  Duration now_{};
  Duration ping_due_ = Duration::min();
  Duration search_due_ = Duration::min();
  Duration stale_refusals_until_ = Duration::min();  // Of pings for the seat that we lost.
  Duration unanswered_for_{};
  Duration unwelcomed_for_{};  // It grows also while datagrams reach us, but ours do not arrive.
  bool awaiting_answer_ = false;

  bool has_rules_ = false;
  Rules rules_;
  std::uint32_t rules_serial_ = 0;
  Duration rules_due_ = Duration::max();
  std::optional<int> goodbyes_left_;  // Set once we are leaving.

  ReceiveCall call_;
  PacketBuffer buffer_{};
};

}  // namespace rollback::detail::relay
