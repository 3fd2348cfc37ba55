#include <algorithm>
#include <array>
#include <limits>
#include <new>
#include <optional>
#include <utility>

#include <rollback/relay_socket.hpp>

#include "codec/endian.hpp"
#include "sockets/receive_call.hpp"
#include "sockets/relay/relay_control.hpp"
#include "sockets/relay/relay_packets.hpp"
#include "sockets/relay/relay_tickets.hpp"
#include "src/basics/allocated.hpp"
#include "src/crypto/primitives.hpp"

namespace rollback {
namespace {

static_assert(RelaySocket::overhead == detail::relay::header_size);

// The messages leave out the room's id: it lets a reader in, and errors end up in logs.
Error error_for(detail::relay::Refusal refusal, std::uint32_t version) noexcept {
  using detail::relay::Refusal;
  switch (refusal) {
    case Refusal::no_such_room:
      return Error(ErrorCode::no_such_room,
                   "the relay has no such room: it was never created there, or its creator left");
    case Refusal::room_exists:
      return Error(ErrorCode::room_exists, "the relay already has a room with that id");
    case Refusal::room_full:
      return Error(ErrorCode::room_full, "the room is full");
    case Refusal::relay_full:
      return Error(ErrorCode::relay_full,
                   "the relay is full, or about to stop; try again later, or use another");
    case Refusal::address_full:
      return Error(ErrorCode::relay_full,
                   "the relay allows no more rooms or members from this IP address");
    case Refusal::room_gone:
      return Error(ErrorCode::room_gone,
                   "the relay no longer has us in the room: it restarted, the room was idle, the "
                   "host removed us, or we were silent for too long");
    case Refusal::room_locked:
      return Error(ErrorCode::room_full, "the host has locked the room");
    case Refusal::no_ticket:
      return Error(ErrorCode::invalid_key, "the relay admits only holders of a ticket");
    case Refusal::false_ticket:
      return Error(ErrorCode::invalid_key, "the ticket was not issued with this relay's key");
    case Refusal::untimely_ticket:
      return Error(ErrorCode::invalid_key,
                   "the ticket has expired, or expires more than a day from now; get a new one");
    case Refusal::other_version:
      break;
  }
  return Error(ErrorCode::other_version, "the relay does not speak version ", version,
               " of the relay protocol; update the game or the relay");
}

std::uint64_t random_relay_token() noexcept {
  std::array<std::byte, sizeof(std::uint64_t)> bytes{};
  detail::fill_random(bytes);
  return codec::load_le<std::uint64_t>(bytes.data());
}

}  // namespace

// It asks until it is welcomed: first to enter the room, and then, every second, to stay.
class RelaySocket::Impl final : public DatagramSink, public detail::Allocated {
  using Packet = detail::relay::Packet;
  using Type = detail::relay::Type;

  static constexpr Duration keepalive_interval = std::chrono::seconds(1);
  static constexpr Duration retry_interval = std::chrono::milliseconds(200);
  static constexpr Duration longest_counted_pause = std::chrono::seconds(1);

public:
  Impl(const RelayConfig& config, const std::optional<detail::relay::Ticket>& ticket,
       NonBlockingSocket& inner_socket) noexcept
      : inner(inner_socket),
        config_(config),
        clock_(config.clock != nullptr ? *config.clock : steady_clock()),
        ticket_(ticket) {}

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() override {
    if (goodbyes_left_.value_or(1) > 0) {
      say_goodbye();
    }
  }

  // The first goodbye waits, so that it does not overtake our last datagrams.
  void leave() noexcept {
    if (!goodbyes_left_) {
      goodbyes_left_ = 3;
      next_request_ = now_ + retry_interval;
      failure = failure.value_or(Error(ErrorCode::room_gone, "we have left the room"));
    }
  }

  void set_rules(const detail::relay::Rules& rules) noexcept {
    if (rules_serial_ == 0 || rules != rules_) {
      rules_ = rules;
      ++rules_serial_;
      rules_due_ = Duration::min();
      send_rules_if_due();
    }
  }

  [[nodiscard]] std::size_t max_payload() const noexcept {
    return std::clamp(inner.max_datagram_size(config_.relay), overhead,
                      detail::relay::max_packet_size) -
           overhead;
  }

  void send(const Address& to, Bytes datagram) noexcept {
    if (to.id() == 0 || to.id() > std::numeric_limits<std::uint32_t>::max()) {
      ++stats.bad_addresses;
    } else if (datagram.size() > max_payload()) {
      ++stats.oversize;
    } else if (number == 0 || failure) {
      ++stats.not_in_room;
    } else {
      ++stats.sent;
      transmit({.type = Type::send,
                .seat = seat_,
                .number = static_cast<std::uint32_t>(to.id()),
                .token = token_,
                .payload = datagram});
    }
  }

  void reject() noexcept { inner.reject(config_.relay); }

  Result<void> send_status() const noexcept { return inner.send_status(config_.relay); }

  [[nodiscard]] TransportStats transport_stats() const noexcept {
    return inner.transport_stats(config_.relay);
  }

  // With no `sink`, datagrams are dropped.
  void receive(std::size_t max_attempts, DatagramSink* sink) noexcept {
    if (!call_.begin(max_attempts, sink)) {
      return;
    }
    const Duration before = std::exchange(now_, clock_.now());
    if (awaiting_answer_) {
      unanswered_for_ += std::min(now_ - before, longest_counted_pause);
    }
    inner.receive(max_attempts, *this);
    if (!failure) {
      run_timers();
    } else if (goodbyes_left_.value_or(0) > 0 && now_ >= next_request_) {
      --*goodbyes_left_;
      next_request_ = now_ + retry_interval;
      say_goodbye();
    }
    call_.end();
  }

  void deliver(const Address& from, Bytes bytes) noexcept override {
    const std::optional<Packet> packet = detail::relay::read_packet(bytes);
    const bool within_budget = call_.take_attempt();
    // Only someone on the path knows the token, so nobody else can speak as the relay.
    if (!within_budget || failure || from != config_.relay || !packet || packet->token != token_ ||
        !accept(*packet)) {
      ++stats.rejected;
    }
  }

  NonBlockingSocket& inner;
  RelayStats stats;
  std::uint32_t number = 0;  // 0 until we are in.
  std::optional<Error> failure;

private:
  bool accept(const Packet& packet) noexcept {
    switch (packet.type) {
      case Type::forward:
        return on_forward(packet);
      case Type::welcome:
        return on_welcome(packet);
      case Type::challenge:
        on_challenge(packet);
        return true;
      case Type::refusal:
        return on_refusal(static_cast<detail::relay::Refusal>(packet.number));
      case Type::rules_taken:
        rules_due_ = packet.number == rules_serial_ ? Duration::max() : rules_due_;
        return rules_serial_ != 0;
      default:
        return false;
    }
  }

  bool on_forward(const Packet& packet) noexcept {
    if (number == 0 || packet.number == 0 || packet.number == number) {
      return false;
    }
    unanswered_for_ = {};
    if (call_.sink() == nullptr) {
      ++stats.unread;
    } else {
      ++stats.received;
      call_.sink()->deliver(Address::from_id(packet.number), packet.payload);
    }
    return true;
  }

  bool on_welcome(const Packet& packet) noexcept {
    if (number == 0) {
      if (packet.number == 0 ||
          config_.create != (packet.number == detail::relay::creator_number)) {
        return false;
      }
      number = packet.number;
      seat_ = packet.seat;
      proven_cookie_ = cookie_;
    } else if (packet.number != number || packet.seat != seat_) {
      return false;
    } else if (cookie_ && cookie_ != proven_cookie_) {
      ++stats.address_changes;
      proven_cookie_ = cookie_;
    }
    cookie_.reset();
    awaiting_answer_ = false;
    unanswered_for_ = {};
    next_request_ = now_ + keepalive_interval;
    return true;
  }

  // After our address changes, each datagram that we sent brings the same challenge. Only a new
  // cookie is answered at once, and at most one in each receive.
  void on_challenge(const Packet& packet) noexcept {
    version_ =
        std::clamp(packet.number, detail::relay::first_version, detail::relay::protocol_version);
    if (std::exchange(cookie_, packet.cookie) != packet.cookie) {
      next_request_ = now_;
    }
  }

  bool on_refusal(detail::relay::Refusal refusal) noexcept {
    using detail::relay::Refusal;
    const bool move_refused = refusal == Refusal::address_full && cookie_.has_value();
    // Any other is the late answer to an earlier copy of the request that got us in.
    if (number != 0 && refusal != Refusal::room_gone && !move_refused) {
      return false;
    }
    failure = error_for(refusal, version_);
    return true;
  }

  [[nodiscard]] Error explain_silence() const noexcept {
    if (const Result<void> sending = send_status(); !sending) {
      return Error(ErrorCode::no_answer, "cannot send to the relay: ", sending.error().message());
    }
    return Error(ErrorCode::no_answer,
                 number == 0 ? "no answer from the relay for " : "the relay was silent for ",
                 config_.timeout / std::chrono::milliseconds(1),
                 " ms; check its address, that it is running, and that UDP can reach it");
  }

  void run_timers() noexcept {
    if (unanswered_for_ >= config_.timeout) {
      failure = explain_silence();
      return;
    }
    if (now_ < next_request_) {
      send_rules_if_due();
      return;
    }
    Packet request{
        .type = Type::ping, .seat = seat_, .token = token_, .cookie = cookie_.value_or(0)};
    if (number == 0) {
      request.type = config_.create ? Type::create : Type::join;
      request.number = version_;
      request.payload = ticket_ ? Bytes(*ticket_) : Bytes();  // Version 1 leaves it out.
      request.room = config_.room;
    }
    transmit(request);
    inner.flush();
    awaiting_answer_ = true;
    next_request_ = now_ + retry_interval;
  }

  void send_rules_if_due() noexcept {
    if (now_ < rules_due_ || number == 0 || failure || version_ == detail::relay::first_version) {
      return;
    }
    rules_due_ = now_ + retry_interval;
    detail::relay::RulesBuffer payload{};
    transmit({.type = Type::rules,
              .seat = seat_,
              .number = rules_serial_,
              .token = token_,
              .payload = detail::relay::write_rules(rules_, payload)});
    inner.flush();
  }

  void say_goodbye() noexcept {
    if (number != 0 || cookie_) {
      transmit({.type = Type::leave, .token = token_, .room = config_.room});
      inner.flush();
    }
  }

  void transmit(const Packet& packet) noexcept {
    inner.send_to(config_.relay, detail::relay::write_packet(packet, buffer_));
  }

  RelayConfig config_;
  const Clock& clock_;
  std::optional<detail::relay::Ticket> ticket_;
  // Every relay speaks the first version, and its challenge says whether it speaks a later one.
  std::uint32_t version_ = detail::relay::first_version;
  std::uint64_t token_ = random_relay_token();
  std::uint32_t seat_ = 0;
  std::optional<std::uint64_t> cookie_;  // Of a challenge that no welcome has followed yet.
  // The last that led to a welcome, so that a late copy of it is not counted as a move.
  std::optional<std::uint64_t> proven_cookie_;

  Duration now_{};
  Duration next_request_ = Duration::min();
  Duration unanswered_for_{};
  bool awaiting_answer_ = false;

  detail::relay::Rules rules_;
  std::uint32_t rules_serial_ = 0;
  Duration rules_due_ = Duration::max();
  std::optional<int> goodbyes_left_;  // Set once we are leaving.

  detail::ReceiveCall call_;
  detail::relay::PacketBuffer buffer_{};
};

Result<RelaySocket> RelaySocket::create(const RelayConfig& config,
                                        NonBlockingSocket& inner) noexcept {
  if (config.relay.kind() == Address::Kind::none) {
    return Error(ErrorCode::invalid_config, "RelayConfig::relay is not set");
  }
  if (config.relay.kind() != Address::Kind::id && config.relay.port() == 0) {
    return Error(ErrorCode::invalid_config, "RelayConfig::relay needs a port from 1 to 65535");
  }
  if (config.timeout <= Duration::zero() || config.timeout > std::chrono::hours(24)) {
    return Error(ErrorCode::invalid_config,
                 "RelayConfig::timeout must be above 0, and at most 24 hours");
  }
  if (const Result<void> started = detail::start_sodium(); !started) {
    return started.error();
  }
  std::optional<detail::relay::Ticket> ticket;
  if (!config.ticket.empty()) {
    const Result<detail::relay::Ticket> parsed = detail::relay::parse_ticket(config.ticket);
    if (!parsed) {
      return parsed.error();
    }
    ticket = *parsed;
  }
  std::unique_ptr<Impl> impl(new (std::nothrow) Impl(config, ticket, inner));
  if (impl == nullptr) {
    return Error(ErrorCode::out_of_memory, "there is no memory for a relay socket");
  }
  return RelaySocket(std::move(impl));
}

void detail::RelayControl::set_rules(RelaySocket& socket, const relay::Rules& rules) noexcept {
  socket.impl_->set_rules(rules);
}

void detail::RelayControl::leave(RelaySocket& socket) noexcept {
  socket.impl_->leave();
}

Address RelaySocket::creator() noexcept {
  return Address::from_id(detail::relay::creator_number);
}

RelaySocket::RelaySocket(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
RelaySocket::RelaySocket(RelaySocket&&) noexcept = default;
RelaySocket& RelaySocket::operator=(RelaySocket&&) noexcept = default;
RelaySocket::~RelaySocket() = default;

Result<RoomState> RelaySocket::status() const noexcept {
  if (impl_->failure) {
    return *impl_->failure;
  }
  return impl_->number != 0 ? RoomState::entered : RoomState::connecting;
}

Address RelaySocket::local_address() const noexcept {
  return impl_->number != 0 ? Address::from_id(impl_->number) : Address();
}

void RelaySocket::poll() noexcept {
  constexpr std::size_t attempts = 256;
  impl_->receive(attempts, nullptr);
}

RelayStats RelaySocket::stats() const noexcept {
  return impl_->stats;
}

bool RelaySocket::is_own_address(const Address& address) const noexcept {
  return impl_->number != 0 && address == local_address();
}

void RelaySocket::send_to(const Address& to, Bytes datagram) noexcept {
  impl_->send(to, datagram);
}

void RelaySocket::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  impl_->receive(max_attempts, &sink);
}

std::size_t RelaySocket::max_datagram_size(const Address& /*to*/) const noexcept {
  return impl_->max_payload();
}

void RelaySocket::flush() noexcept {
  impl_->inner.flush();
}

void RelaySocket::reject(const Address& /*from*/) noexcept {
  impl_->reject();
}

TransportStats RelaySocket::transport_stats(const Address& /*to*/) const noexcept {
  return impl_->transport_stats();
}

Result<void> RelaySocket::send_status(const Address& /*to*/) const noexcept {
  return impl_->send_status();
}

}  // namespace rollback
