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
  // So long after its start, the rooms of an earlier run come back with the tickets that they have.
  static constexpr Duration time_of_grace = 60 * second;

public:
  Impl(const RelayServerConfig& config, NonBlockingSocket& socket) noexcept
      : socket_(socket),
        clock_(config.clock != nullptr ? *config.clock : steady_clock()),
        unix_clock_(config.unix_clock),
        started_at_(clock_.now()),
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
      case Type::rejoin:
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
    const std::uint32_t host = sender->room->host.number;
    const std::uint32_t to = packet.number == detail::relay::creator_number ? host : packet.number;
    Member* recipient = rooms_.numbered(*sender->room, to);
    if (recipient == nullptr || recipient == sender || (sender->is_waiting() && to != host)) {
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
    detail::relay::OpenRoom& room = *sender->room;
    const bool inherits = sender->number != room.host.number;
    if (!rates_.may_send(*sender, request_size_, now_)) {
      ++stats_.over_rate;
    } else if (!rules || packet.number == 0 || (inherits && !rooms_.is_heir(*sender, now_))) {
      ++stats_.malformed;
    } else {
      // Late rules must not undo newer ones.
      if (inherits || packet.number > room.rules_serial) {
        room.host = {sender->number};
        room.rules_serial = packet.number;
        rooms_.follow(room, *rules);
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
    } else if (packet.type == Type::rejoin && !packet.claim.may_open &&
               !rooms_.is_hosted(packet.room, now_)) {
      refuse(from, packet, Refusal::no_such_room);
    } else if (Member* known = rooms_.in_room(packet.room, packet.token)) {
      welcome(*known, from, packet);  // The first welcome was lost.
    } else {
      const std::variant<Member*, Refusal> outcome = admit(from, packet);
      if (Member* const* admitted = std::get_if<Member*>(&outcome)) {
        ++stats_.members_admitted;
        stats_.rooms_created += (*admitted)->room->size == 1 ? 1U : 0U;
        welcome(**admitted, from, packet);
      } else {
        refuse(from, packet, *std::get_if<Refusal>(&outcome));
      }
    }
  }

  std::variant<Member*, Refusal> admit(const Address& from, const Packet& request) noexcept {
    if (draining_ && (request.type == Type::create ||
                      (request.type == Type::rejoin && !rooms_.exists(request.room)))) {
      return Refusal::relay_full;
    }
    if (!ticket_key_) {
      return rooms_.admit(request, from, std::nullopt, now_);
    }
    const std::variant<std::uint64_t, Refusal> holder = ticket_holder(request);
    if (const std::uint64_t* player = std::get_if<std::uint64_t>(&holder)) {
      return rooms_.admit(request, from, *player, now_);
    }
    ++stats_.bad_tickets;
    return *std::get_if<Refusal>(&holder);
  }

  [[nodiscard]] std::variant<std::uint64_t, Refusal> ticket_holder(
      const Packet& request) const noexcept {
    const Bytes shown = request.payload;
    detail::relay::Ticket ticket{};
    if (shown.size() != ticket.size()) {
      return Refusal::no_ticket;
    }
    std::ranges::copy(shown, ticket.begin());
    const Duration since_1970 = unix_clock_ != nullptr
                                    ? unix_clock_->now()
                                    : Duration(std::chrono::system_clock::now().time_since_epoch());
    return ticket_key_->holder(ticket, static_cast<std::uint64_t>(since_1970 / second),
                               request.type == Type::rejoin && now_ - started_at_ < time_of_grace);
  }

  // By room rather than seat, so that it works for a member whose welcome is still on its way.
  void on_leave(const Packet& packet) noexcept {
    if (Member* member = rooms_.in_room(packet.room, packet.token)) {
      detail::relay::HostNews& host = member->room->host;
      host.has_left = host.has_left || member->number == host.number;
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
                .token = member.token,
                .host = member.hears_host_news ? std::optional(member.room->host) : std::nullopt});
  }

  void refuse(const Address& from, const Packet& request, Refusal why) noexcept {
    ++stats_.refusals;
    emit(from, {.type = Type::refusal,
                .seat = boot_,
                .number = static_cast<std::uint32_t>(why),
                .token = request.token});
  }

  void challenge(const Address& from, const Packet& request) noexcept {
    if (emit(from, {.type = Type::challenge,
                    .seat = boot_,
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
  Duration started_at_;
  // By it a client tells a restart from its own removal. Version 1 sends 0.
  std::uint32_t boot_ = 1 + randombytes_uniform((1U << 24U) - 1);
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
