#include <algorithm>
#include <chrono>
#include <new>
#include <optional>
#include <utility>
#include <variant>

#include <rollback/relay_server.hpp>

#include "sockets/relay/keyed_hash.hpp"
#include "sockets/relay/relay_packets.hpp"
#include "sockets/relay/relay_rates.hpp"
#include "sockets/relay/relay_rooms.hpp"
#include "sockets/relay/relay_tickets.hpp"
#include "src/basics/allocated.hpp"
#include "src/basics/checks.hpp"

namespace rollback {

class RelayServer::Impl final : public DatagramSink, public detail::Allocated {
  using Member = detail::relay::Member;
  using Packet = detail::relay::Packet;
  using Refusal = detail::relay::Refusal;
  using Type = detail::relay::Type;

  static constexpr Duration second = std::chrono::seconds(1);
  static constexpr Duration cookie_period = 10 * second;

public:
  Impl(const RelayServerConfig& config, NonBlockingSocket& socket) noexcept
      : socket_(socket),
        clock_(config.clock != nullptr ? *config.clock : steady_clock()),
        unix_clock_(config.unix_clock),
        rates_(config.packet_rate, config.byte_rate),
        rooms_(arena_, config) {
    if (!config.ticket_key.empty()) {
      ticket_key_.emplace(config.ticket_key);
    }
  }

  void drain() noexcept { draining_ = true; }

  [[nodiscard]] bool has_memory() const noexcept { return !arena_.failed(); }

  [[nodiscard]] RelayServerStats stats() const noexcept {
    RelayServerStats stats = stats_;
    stats.rooms = rooms_.room_count();
    stats.members = rooms_.member_count();
    stats.members_removed = rooms_.put_out_count();
    return stats;
  }

  void poll(std::size_t max_attempts) noexcept {
    now_ = clock_.now();
    socket_.receive(max_attempts, *this);
    socket_.flush();
    if (now_ >= next_expiry_) {
      stats_.members_expired += rooms_.expire(now_);
      next_expiry_ = now_ + (second / 2);
    }
  }

  void deliver(const Address& from, Bytes bytes) noexcept override {
    const Packet packet = detail::relay::read_packet(bytes).value_or(Packet{});
    request_size_ = bytes.size();
    switch (packet.type) {
      case Type::send:
        on_send(from, packet);
        break;
      case Type::ping:
        on_ping(from, packet);
        break;
      case Type::create:
      case Type::join:
        on_request(from, packet);
        break;
      case Type::leave:
        on_leave(packet);
        break;
      case Type::rules:
        on_rules(from, packet);
        break;
      default:
        ++stats_.malformed;
        socket_.reject(from);
    }
  }

private:
  // Null unless the packet is a member's, from that member's proven address.
  Member* proven_sender(const Address& from, const Packet& packet) noexcept {
    Member* sender = rooms_.at_seat(packet.seat, packet.token);
    if (sender == nullptr || sender->address != from) {
      ++stats_.unproven;
      if (sender != nullptr) {
        challenge(from, packet);
      }
      return nullptr;
    }
    sender->last_heard = now_;
    return sender;
  }

  void on_send(const Address& from, const Packet& packet) noexcept {
    Member* sender = proven_sender(from, packet);
    if (sender == nullptr) {
      return;
    }
    Member* recipient = rooms_.numbered(*sender->room, packet.number);
    if (recipient == nullptr || recipient == sender ||
        (sender->is_waiting() && packet.number != detail::relay::creator_number)) {
      ++stats_.no_recipient;
    } else if (!rates_.may_forward(*sender, *recipient, request_size_, now_)) {
      ++stats_.over_rate;
    } else {
      sender->room->last_used = now_;
      ++stats_.forwarded;
      stats_.forwarded_bytes += request_size_;
      emit(recipient->address, {.type = Type::forward,
                                .seat = recipient->seat,
                                .number = sender->number,
                                .token = recipient->token,
                                .payload = packet.payload});
    }
  }

  void on_rules(const Address& from, const Packet& packet) noexcept {
    Member* sender = proven_sender(from, packet);
    if (sender == nullptr) {
      return;
    }
    const std::optional<detail::relay::Rules> rules = detail::relay::read_rules(packet.payload);
    if (!rules || sender->number != detail::relay::creator_number) {
      ++stats_.malformed;
    } else if (!rates_.may_send(*sender, request_size_, now_)) {
      ++stats_.over_rate;
    } else {
      // Late rules must not undo newer ones.
      if (packet.number > sender->room->rules_serial) {
        sender->room->rules_serial = packet.number;
        rooms_.follow(*sender->room, *rules);
      }
      emit(from, {.type = Type::rules_taken, .number = packet.number, .token = packet.token});
    }
  }

  void on_ping(const Address& from, const Packet& packet) noexcept {
    Member* member = rooms_.at_seat(packet.seat, packet.token);
    if (member == nullptr) {
      refuse(from, packet, Refusal::room_gone);
    } else if (member->address != from && !has_cookie(from, packet)) {
      challenge(from, packet);
    } else {
      welcome(*member, from, packet);
    }
  }

  // Nothing is stored, and nothing is told about any room, until the address has answered.
  void on_request(const Address& from, const Packet& packet) noexcept {
    if (!detail::relay::is_known_version(packet.number)) {
      refuse(from, packet, Refusal::other_version);
    } else if (!has_cookie(from, packet)) {
      challenge(from, packet);
    } else if (Member* known = rooms_.in_room(packet.room, packet.token)) {
      welcome(*known, from, packet);  // The first welcome was lost.
    } else {
      const std::variant<Member*, Refusal> outcome = admit(from, packet);
      if (Member* const* admitted = std::get_if<Member*>(&outcome)) {
        ++stats_.members_admitted;
        stats_.rooms_created += packet.type == Type::create ? 1U : 0U;
        welcome(**admitted, from, packet);
      } else {
        refuse(from, packet, *std::get_if<Refusal>(&outcome));
      }
    }
  }

  std::variant<Member*, Refusal> admit(const Address& from, const Packet& request) noexcept {
    if (draining_ && request.type == Type::create) {
      return Refusal::relay_full;
    }
    if (!ticket_key_) {
      return rooms_.admit(request, from, std::nullopt, now_);
    }
    const std::variant<std::uint64_t, Refusal> holder = ticket_holder(request.payload);
    if (const std::uint64_t* player = std::get_if<std::uint64_t>(&holder)) {
      return rooms_.admit(request, from, *player, now_);
    }
    ++stats_.bad_tickets;
    return *std::get_if<Refusal>(&holder);
  }

  [[nodiscard]] std::variant<std::uint64_t, Refusal> ticket_holder(Bytes shown) const noexcept {
    detail::relay::Ticket ticket{};
    if (shown.size() != ticket.size()) {
      return Refusal::no_ticket;
    }
    std::ranges::copy(shown, ticket.begin());
    const Duration since_1970 = unix_clock_ != nullptr
                                    ? unix_clock_->now()
                                    : Duration(std::chrono::system_clock::now().time_since_epoch());
    return ticket_key_->holder(ticket, static_cast<std::uint64_t>(since_1970 / second));
  }

  // By room rather than seat, so that it works for a member whose welcome is still on its way.
  void on_leave(const Packet& packet) noexcept {
    if (Member* member = rooms_.in_room(packet.room, packet.token)) {
      rooms_.remove(*member);
    } else {
      ++stats_.unproven;
    }
  }

  // `from` is proven.
  void welcome(Member& member, const Address& from, const Packet& request) noexcept {
    if (member.address != from) {
      if (!rooms_.move(member, from)) {
        refuse(from, request, Refusal::address_full);
        return;
      }
      ++stats_.members_moved;
    }
    member.last_heard = now_;
    emit(from, {.type = Type::welcome,
                .seat = member.seat,
                .number = member.number,
                .token = member.token});
  }

  void refuse(const Address& from, const Packet& request, Refusal why) noexcept {
    ++stats_.refusals;
    emit(
        from,
        {.type = Type::refusal, .number = static_cast<std::uint32_t>(why), .token = request.token});
  }

  void challenge(const Address& from, const Packet& request) noexcept {
    if (emit(from, {.type = Type::challenge,
                    .number = detail::relay::protocol_version,
                    .token = request.token,
                    .cookie = cookie(from, request, 0)})) {
      ++stats_.challenges;
    }
  }

  [[nodiscard]] std::uint64_t cookie(const Address& from, const Packet& request,
                                     std::uint64_t periods_ago) const noexcept {
    const auto period = static_cast<std::uint64_t>(now_ / cookie_period);
    return cookies_(from, request.token, period - periods_ago);
  }

  [[nodiscard]] bool has_cookie(const Address& from, const Packet& request) const noexcept {
    return request.cookie == cookie(from, request, 0) || request.cookie == cookie(from, request, 1);
  }

  // The only way out: one packet for each that came in, and no larger, so nothing is amplified.
  bool emit(const Address& to, const Packet& packet) noexcept {
    if (detail::relay::size_of(packet) > std::exchange(request_size_, 0)) {
      return false;
    }
    socket_.send_to(to, detail::relay::write_packet(packet, buffer_));
    return true;
  }

  NonBlockingSocket& socket_;
  const Clock& clock_;
  const Clock* unix_clock_;
  detail::relay::Rates rates_;
  std::optional<detail::relay::TicketKey> ticket_key_;
  bool draining_ = false;
  detail::Arena arena_;
  detail::relay::Rooms rooms_;
  detail::relay::KeyedHash cookies_;
  RelayServerStats stats_;
  Duration now_{};
  Duration next_expiry_ = Duration::min();
  std::size_t request_size_ = 0;
  detail::relay::PacketBuffer buffer_{};
};

Result<RelayServer> RelayServer::create(const RelayServerConfig& config,
                                        NonBlockingSocket& socket) noexcept {
  using detail::check_range;
  if (const Result<void> checked = detail::first_error({
          check_range("RelayServerConfig::max_rooms", config.max_rooms, 1, 65536),
          check_range("RelayServerConfig::max_members", config.max_members, 2, 262144),
          check_range("RelayServerConfig::room_size", config.room_size, 2,
                      detail::relay::largest_room),
          check_range("RelayServerConfig::rooms_per_ip", config.rooms_per_ip, 1, 65536),
          check_range("RelayServerConfig::members_per_ip", config.members_per_ip, 1, 262144),
          check_range("RelayServerConfig::packet_rate", config.packet_rate, 1, 1'000'000),
          check_range("RelayServerConfig::byte_rate", config.byte_rate, 1200, 1'000'000'000),
          check_range("RelayServerConfig::member_timeout", config.member_timeout, 3, 86400),
          check_range("RelayServerConfig::room_timeout", config.room_timeout, 1, 86400),
          config.ticket_key.empty() ? Result<void>()
                                    : detail::relay::TicketKey::check_secret(config.ticket_key),
          detail::start_sodium(),
      });
      !checked) {
    return checked.error();
  }
  std::unique_ptr<Impl> impl(new (std::nothrow) Impl(config, socket));
  if (impl == nullptr || !impl->has_memory()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for a relay with ", config.max_rooms,
                 " rooms and ", config.max_members, " members");
  }
  return RelayServer(std::move(impl));
}

Result<std::string> RelayServer::issue_ticket(std::string_view ticket_key, std::uint64_t player,
                                              std::uint64_t expires) {
  if (const Result<void> checked = detail::first_error(
          {detail::relay::TicketKey::check_secret(ticket_key), detail::start_sodium()});
      !checked) {
    return checked.error();
  }
  return detail::relay::ticket_text(detail::relay::TicketKey(ticket_key).issue(player, expires));
}

RelayServer::RelayServer(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
RelayServer::RelayServer(RelayServer&&) noexcept = default;
RelayServer& RelayServer::operator=(RelayServer&&) noexcept = default;
RelayServer::~RelayServer() = default;

void RelayServer::poll(std::size_t max_attempts) noexcept {
  impl_->poll(max_attempts);
}

void RelayServer::drain() noexcept {
  impl_->drain();
}

RelayServerStats RelayServer::stats() const noexcept {
  return impl_->stats();
}

}  // namespace rollback
