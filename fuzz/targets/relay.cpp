// A relay and four RelaySockets, on a network that loses, repeats, edits and misdirects.

#include <array>
#include <optional>
#include <string>
#include <utility>

#include <rollback/relay_server.hpp>
#include <rollback/relay_socket.hpp>

#include "fuzz/support/choices.hpp"
#include "fuzz/support/properties.hpp"
#include "fuzz/targets.hpp"
#include "sockets/relay/relay_control.hpp"
#include "sockets/relay/relay_packets.hpp"
#include "sockets/relay/relay_tickets.hpp"
#include "tests/support/fixed_randomness.hpp"
#include "tests/support/manual_clock.hpp"

namespace rollback::fuzz {
namespace {

namespace wire = detail::relay;

// Holds one datagram to be received, and keeps those that are sent.
struct RelayEnd final : NonBlockingSocket {
  struct Datagram {
    Address peer;
    ByteVector bytes;
  };

  void send_to(const Address& to, Bytes datagram) noexcept override {
    const test::UncountedAllocations uncounted;
    require(wire::read_packet(datagram).has_value(), "everything sent is well formed");
    sent.push_back({to, ByteVector(datagram.begin(), datagram.end())});
  }

  void receive(std::size_t /*max_attempts*/, DatagramSink& sink) noexcept override {
    if (const Datagram* datagram = std::exchange(arriving, nullptr)) {
      sink.deliver(datagram->peer, datagram->bytes);
    }
  }

  const Datagram* arriving = nullptr;
  std::vector<Datagram> sent;
};

class RelayScript final : DatagramSink {
public:
  explicit RelayScript(Bytes input) : choices_(input) {
    restart();
    for (std::size_t index = 0; index < clients_.size(); ++index) {
      clients_[index].place = index;
      enter(clients_[index], index / 2, index % 2 == 0);
    }
  }

  bool run() {
    while (!choices_.empty()) {
      act(clients_[choices_.below(clients_.size())]);
    }
    for (Client& client : clients_) {
      client.socket.reset();
    }
    clock_.time += std::chrono::seconds(limits.member_timeout);
    server_->poll();
    require(server_->stats().rooms + server_->stats().members == 0, "silence empties the relay");
    return delivered_;
  }

private:
  using Datagram = RelayEnd::Datagram;

  struct Client {
    RelayEnd end;
    std::optional<RelaySocket> socket;
    std::size_t place = 0;
    bool leaving = false;  // It says goodbye even after an error.
  };

  // What the relay has told an address by a welcome.
  struct Pass {
    Address address;
    std::uint64_t token;
  };

  static constexpr RelayServerConfig limits{.max_rooms = 2,
                                            .max_members = 4,
                                            .room_size = 3,
                                            .rooms_per_ip = 1,
                                            .members_per_ip = 2,
                                            .packet_rate = 10,
                                            .member_timeout = 5,
                                            .room_timeout = 20};

  static constexpr std::string_view ticket_key = "a key for the fuzzer, and no other";

  // Places 0 and 1 share an IPv4 address, and 4 to 6 an IPv6 /64.
  static Address address_at(std::size_t place) noexcept {
    const auto low = static_cast<std::uint8_t>(place);
    if (place >= 4) {
      return Address::from_ipv6({0x20, 1, 0x0D, 0xB8, 0, 0, 0, 0, low}, 1);
    }
    return place >= 2 ? Address::from_id(place) : Address::from_ipv4({192, 0, 2, 1}, low);
  }
  static Address relay_address() noexcept { return Address::from_id(100); }

  void act(Client& client) {
    switch (choices_.below(15)) {
      case 0:
      case 1:
        exchange(client);
        break;
      case 2: {
        const Address to = Address::from_id(choices_.below(5));
        const Bytes payload = choices_.bytes(choices_.below(12));
        without_allocating([&] { client.socket->send_to(to, payload); });
        exchange(client);
        break;
      }
      case 3:
        clock_.time += std::chrono::milliseconds(choices_.among({200, 1000, 4000, 11000}));
        server_->poll();
        break;
      case 4:
        client.place = choices_.below(7);
        break;
      case 5: {
        const std::size_t room = choices_.below(3);
        enter(client, room, choices_.flag());
        break;
      }
      case 6:
        to_server({address_at(client.place), forged()});
        break;
      case 7:
        to_client(client, {relay_address(), forged()});
        break;
      case 8:
        client.end.sent.clear();
        break;
      case 10:
        set_rules(client);
        break;
      case 11:
        client.leaving = true;
        without_allocating([&] { detail::RelayControl::leave(*client.socket); });
        break;
      case 12:
        choose_ticket();
        break;
      case 13:
        needs_tickets_ = choices_.flag();
        restart();
        break;
      case 14:
        set_host(client);
        break;
      default:
        restart();
    }
  }

  // Guests send them too, as only a dishonest one would.
  void set_rules(Client& client) {
    wire::Rules rules{.locked = choices_.flag(), .host_timeout = choices_.among({0U, 3U, ~0U})};
    for (std::size_t index = choices_.below(3); index > 0; --index) {
      rules.guests[index] = static_cast<std::uint32_t>(choices_.below(6));
    }
    without_allocating([&] { detail::RelayControl::set_rules(*client.socket, rules); });
    exchange(client);
  }

  // From then on it claims its number back after a restart.
  void set_host(Client& client) {
    const auto number = static_cast<std::uint32_t>(1 + choices_.below(3));
    detail::RelayControl::set_host(*client.socket,
                                   {number, choices_.among({0U, 3U}), choices_.flag()});
  }

  void choose_ticket() {
    const std::uint64_t expires = choices_.below(100);
    ticket_ = must(RelayServer::issue_ticket(ticket_key, choices_.below(2), expires));
    const wire::Ticket issued = must(wire::parse_ticket(ticket_));
    issued_.emplace_back(issued.begin(), issued.end());
    if (choices_.flag()) {
      const std::size_t at = choices_.below(ticket_.size());
      ticket_[at] = static_cast<char>(choices_.number<std::uint8_t>());
    }
    if (!wire::parse_ticket(ticket_)) {
      ticket_.clear();
    }
  }

  void restart() {
    RelayServerConfig config = limits;
    config.clock = config.unix_clock = &clock_;
    config.ticket_key = needs_tickets_ ? ticket_key : std::string_view();
    server_.emplace(must(RelayServer::create(config, server_end_)));
    passes_.clear();
    cookies_.clear();
  }

  void enter(Client& client, std::uint64_t room, bool create) {
    client.leaving = false;
    client.socket.emplace(must(RelaySocket::create({.relay = relay_address(),
                                                    .room = room,
                                                    .create = create,
                                                    .clock = &clock_,
                                                    .ticket = ticket_},
                                                   client.end)));
  }

  // Any bytes, or an earlier packet with some changed.
  ByteVector forged() {
    if (history_.empty() || choices_.flag()) {
      const Bytes bytes = choices_.bytes(choices_.below(40));
      return {bytes.begin(), bytes.end()};
    }
    ByteVector packet = history_[history_.size() - 1 - (choices_.below(256) % history_.size())];
    for (std::size_t edits = choices_.below(3); edits > 0; --edits) {
      const std::size_t at = choices_.below(packet.size());
      packet[at] = std::byte{choices_.number<std::uint8_t>()};
    }
    packet.resize(choices_.among<std::size_t>({packet.size(), 15, 16, 24, 32, 1200, 1201, 80}));
    return packet;
  }

  // Two round trips, which is what it takes to enter.
  void exchange(Client& client) {
    without_allocating([&] { client.socket->poll(); });
    for (int trip = 0; trip < 2; ++trip) {
      for (const Datagram& datagram : std::exchange(client.end.sent, {})) {
        require(datagram.peer == relay_address(), "a client sends only to its relay");
        history_.push_back(datagram.bytes);
        to_server({address_at(client.place), datagram.bytes});
      }
    }
  }

  void to_server(const Datagram& request) {
    server_end_.arriving = &request;
    const std::uint64_t admitted = server_->stats().members_admitted;
    without_allocating([&] { server_->poll(); });
    const RelayServerStats stats = server_->stats();
    require(stats.rooms <= limits.max_rooms && stats.rooms <= stats.members &&
                stats.members <= limits.max_members,
            "the relay keeps to its caps");
    if (needs_tickets_ && stats.members_admitted > admitted) {
      const Bytes shown = wire::read_packet(request.bytes)->payload;
      require(std::ranges::any_of(issued_, [&](Bytes issued) { return same_bytes(issued, shown); }),
              "only a ticket that was issued admits");
    }
    require(server_end_.sent.size() <= 1, "one packet causes one at most");
    for (const Datagram& answer : std::exchange(server_end_.sent, {})) {
      audit(request, answer);
      if (answer.bytes.size() <= 256) {
        history_.push_back(answer.bytes);
      }
      for (Client& client : clients_) {
        if (address_at(client.place) == answer.peer) {
          to_client(client, {relay_address(), answer.bytes});
        }
      }
    }
  }

  void audit(const Datagram& request, const Datagram& answer) {
    require(answer.bytes.size() <= request.bytes.size(), "the relay never amplifies");
    const std::optional<wire::Packet> asked = wire::read_packet(request.bytes);
    require(asked.has_value(), "a malformed packet gets no answer");
    const wire::Packet told = *wire::read_packet(answer.bytes);
    const auto holds = [](const std::vector<Pass>& list, const Address& at, std::uint64_t token) {
      return std::ranges::any_of(
          list, [&](const Pass& pass) { return pass.address == at && pass.token == token; });
    };
    if (told.type == wire::Type::forward) {
      require(holds(passes_, request.peer, asked->token) && holds(passes_, answer.peer, told.token),
              "both ends of a forwarded datagram were welcomed at those addresses");
      require(same_bytes(told.payload, asked->payload), "a datagram is forwarded unchanged");
      require(share_a_room(asked->token, told.token), "a datagram stays in its room");
      return;
    }
    require(answer.peer == request.peer, "an answer goes to whoever asked");
    if (told.type == wire::Type::challenge) {
      cookies_.push_back({answer.peer, told.cookie});
    } else if (told.type == wire::Type::welcome) {
      require(
          holds(passes_, answer.peer, told.token) || holds(cookies_, answer.peer, asked->cookie),
          "an address is welcomed only once it has returned its cookie");
      passes_.push_back({answer.peer, told.token});
      if (asked->type != wire::Type::ping) {
        entries_.push_back({told.token, asked->room});
      }
    }
  }

  [[nodiscard]] bool share_a_room(std::uint64_t one, std::uint64_t other) const {
    return std::ranges::any_of(entries_, [&](const std::array<std::uint64_t, 2>& entry) {
      return entry[0] == one && std::ranges::count(entries_, std::array{other, entry[1]}) > 0;
    });
  }

  void to_client(Client& client, const Datagram& datagram) {
    const Address number = client.socket->local_address();
    const bool failed = !client.socket->status();
    const std::size_t sent = client.end.sent.size();
    client.end.arriving = &datagram;
    receiver_ = &*client.socket;
    without_allocating([&] { client.socket->receive(1, *this); });
    require(number == Address() || client.socket->local_address() == number,
            "a member keeps its number");
    require(!failed || !client.socket->status(), "an error is final");
    require(client.end.sent.size() <= sent + (failed && !client.leaving ? 0 : 2),
            "a receive sends one request and its rules at most");
  }

  void deliver(const Address& from, Bytes datagram) noexcept override {
    require(must(receiver_->status()) == RoomState::entered && from.id() != 0 &&
                from != receiver_->local_address() && datagram.size() <= wire::max_payload_size,
            "only a member gets datagrams, and from another");
    delivered_ = true;
  }

  Choices choices_;
  test::ManualClock clock_;
  RelayEnd server_end_;
  std::optional<RelayServer> server_;
  std::array<Client, 4> clients_;
  std::vector<ByteVector> history_;
  std::vector<Pass> passes_;
  std::vector<Pass> cookies_;                          // With the cookie as the token.
  std::vector<std::array<std::uint64_t, 2>> entries_;  // A token, and a room that it entered.
  const RelaySocket* receiver_ = nullptr;
  std::string ticket_;  // For whoever enters next.
  std::vector<ByteVector> issued_;
  bool needs_tickets_ = false;
  bool delivered_ = false;
};

}  // namespace

bool fuzz_relay(Bytes input) {
  test::restart_randomness();
  return RelayScript(input).run();
}

}  // namespace rollback::fuzz
