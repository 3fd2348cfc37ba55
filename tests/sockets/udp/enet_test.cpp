#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <doctest/doctest.h>
#include <enet/enet.h>

#include <rollback/enet_socket.hpp>
#include <rollback/socket_check.hpp>

#ifdef ROLLBACK_HAS_ENVELOPE
#include <rollback/envelope_socket.hpp>
#endif

#include "tests/sockets/udp/loopback.hpp"
#include "tests/sockets/udp/machine.hpp"

namespace rollback::test {
namespace {

using namespace std::chrono_literals;

// A game with an ENet host on loopback. It uses channel 0 itself, and gives us channel 1.
struct EnetGame {
  explicit EnetGame(EnetConfig config = {.channel = 1}, std::size_t slots = 1)
      : host(open(slots), enet_host_destroy),
        socket(must(EnetSocket::create(host.get(), config))) {}

  static ENetHost* open(std::size_t slots) {
    static const int started = enet_initialize();
    REQUIRE(started == 0);
    ENetAddress local{};
    enet_address_set_host_ip(&local, "127.0.0.1");
    ENetHost* opened = enet_host_create(&local, slots, 2, 0, 0);
    REQUIRE(opened != nullptr);
    return opened;
  }

  void service() {
    for (ENetEvent event{}; enet_host_service(host.get(), &event, 0) > 0;) {
      if (socket.take(event)) {
        ++taken;
      } else if (event.type == ENET_EVENT_TYPE_RECEIVE) {
        chat.emplace_back(reinterpret_cast<const char*>(event.packet->data),
                          event.packet->dataLength);
        enet_packet_destroy(event.packet);
      } else {
        peer = event.type == ENET_EVENT_TYPE_CONNECT ? event.peer : nullptr;
      }
    }
  }

  [[nodiscard]] Address peer_address() { return must(socket.address_of(peer)); }

  void send(std::string_view text) {
    socket.send_to(peer_address(), text_bytes(text));
    socket.flush();
  }

  void send_reliably(enet_uint8 channel, std::string_view text) const {
    enet_peer_send(peer, channel,
                   enet_packet_create(text.data(), text.size(), ENET_PACKET_FLAG_RELIABLE));
  }

  Texts read(std::size_t max_attempts = 256) {
    Inbox inbox;
    socket.receive(max_attempts, inbox);
    return inbox.texts;
  }

  std::unique_ptr<ENetHost, decltype(&enet_host_destroy)> host;
  EnetSocket socket;
  ENetPeer* peer = nullptr;  // The newest.
  Texts chat;
  int taken = 0;
};

template <class Condition>
bool service_until(EnetGame& one, EnetGame& other, const Condition& condition) {
  return eventually([&] {
    one.service();
    other.service();
    return condition();
  });
}

ENetPeer* start_joining(EnetGame& guest, const EnetGame& host, std::size_t channels = 2) {
  return enet_host_connect(guest.host.get(), &host.host->address, channels, 0);
}

void join(EnetGame& guest, EnetGame& host, std::size_t channels = 2) {
  guest.peer = host.peer = nullptr;
  REQUIRE(start_joining(guest, host, channels) != nullptr);
  REQUIRE(service_until(guest, host, [&] { return guest.peer && host.peer; }));
}

TEST_CASE("ENet passes the socket check") {
  EnetGame a;
  EnetGame b;
  join(a, b);
  const auto wait = [&] {
    std::this_thread::sleep_for(1ms);
    a.service();
    b.service();
  };
  CHECK_NOTHROW(must(check_socket(a.socket, b.socket, a.peer_address(), {.wait = wait})));
}

TEST_CASE("ENet reports its round trip and what it has queued, on every channel") {
  EnetGame host;
  EnetGame guest;
  join(guest, host);
  const Address address = guest.peer_address();
  guest.socket.send_to(address, text_bytes("input"));
  guest.send_reliably(0, "chat");
  const TransportStats stats = guest.socket.transport_stats(address);
  CHECK(stats.round_trip == std::chrono::milliseconds(guest.peer->roundTripTime));
  CHECK(stats.queued_bytes == 9U);
  CHECK(!stats.loss);
  guest.socket.flush();
  CHECK(guest.socket.transport_stats(address).queued_bytes == 0U);
  enet_peer_reset(guest.peer);
  CHECK(!guest.socket.transport_stats(address).round_trip);
}

TEST_CASE("an ENet socket refuses a bad setup, and a peer that lacks its channel") {
  EnetGame host;
  EnetGame guest;
  ENetHost* enet = host.host.get();
  CHECK(fails_with(EnetSocket::create(nullptr, {}), ErrorCode::invalid_argument, "null"));
  CHECK(fails_with(EnetSocket::create(enet, {.channel = 255}), ErrorCode::invalid_config, "254"));
  CHECK(fails_with(EnetSocket::create(enet, {.max_queued = 0}), ErrorCode::invalid_config,
                   "max_queued"));
  CHECK(fails_with(host.socket.address_of(enet->peers), ErrorCode::invalid_state, "not connected"));
  join(guest, host, 1);
  CHECK(fails_with(host.socket.address_of(guest.peer), ErrorCode::invalid_argument, "another"));
  CHECK(fails_with(host.socket.address_of(host.peer), ErrorCode::invalid_config,
                   "lacks channel 1: its channel count is 1"));
}

TEST_CASE(
    "ENet datagrams are unsequenced up to the size that would fragment, and none goes above") {
  for (const bool checksum : {false, true}) {
    EnetGame host;
    EnetGame guest;
    guest.host->mtu = guest.host->peers->mtu = 600;
    guest.host->checksum = host.host->checksum = checksum ? enet_crc32 : nullptr;
    join(guest, host);
    const std::size_t most = guest.socket.max_datagram_size(guest.peer_address());
    CHECK(most == (checksum ? 568U : 572U));
    guest.send(std::string(most + 1, 'x'));
    guest.send(std::string(most, 'x'));
    CHECK(guest.socket.stats().oversize == 1);

    ENetEvent event{};
    REQUIRE(eventually([&] { return enet_host_service(host.host.get(), &event, 0) > 0; }));
    REQUIRE(event.type == ENET_EVENT_TYPE_RECEIVE);
    CHECK(event.channelID == 1);
    CHECK(event.packet->dataLength == most);
    CHECK(event.packet->flags == ENET_PACKET_FLAG_UNSEQUENCED);
    enet_packet_destroy(event.packet);
  }
}

TEST_CASE("a reused ENet slot is a new address, even under the same connect id") {
  for (const bool with_event : {true, false}) {
    EnetGame host;
    EnetGame first;
    EnetGame second;
    join(first, host);
    ENetPeer* slot = host.peer;
    const enet_uint32 connect_id = slot->connectID;
    const Address old_address = host.peer_address();
    first.send("goodbye");
    first.send("left unread");
    REQUIRE(service_until(host, first, [&] { return host.taken == 2; }));
    if (with_event) {
      enet_peer_disconnect(first.peer, 0);
      REQUIRE(service_until(host, first, [&] { return host.peer == nullptr; }));
    } else {
      enet_peer_reset(slot);
    }
    CHECK(host.socket.peer_at(old_address) == nullptr);
    CHECK(host.read(1) == Texts{"goodbye"});

    join(second, host);
    REQUIRE(host.peer == slot);
    slot->connectID = connect_id;  // As if the newcomer had chosen it.
    host.socket.send_to(old_address, text_bytes("for the first guest only"));
    CHECK(host.socket.stats().not_connected == 1);
    second.send("hello");
    REQUIRE(service_until(host, second, [&] { return host.taken == 3; }));
    const Inbox inbox = wait_for(1, host.socket);
    REQUIRE(inbox.texts == Texts{"hello"});
    CHECK(inbox.senders[0] != old_address);
    CHECK(inbox.senders[0] == host.peer_address());
    CHECK(host.socket.peer_at(inbox.senders[0]) == slot);
  }
}

TEST_CASE("a flooding ENet peer loses its own oldest packets, and no other's") {
  EnetGame host({.channel = 1, .max_queued = 3}, 2);
  EnetGame flooder;
  EnetGame quiet;
  join(flooder, host);
  join(quiet, host);
  quiet.send("quiet");
  REQUIRE(service_until(host, quiet, [&] { return host.taken == 1; }));
  for (int count = 0; count < 20; ++count) {
    flooder.send_reliably(1, std::to_string(count));
  }
  flooder.send_reliably(1, std::string(5000, 'x'));
  REQUIRE(service_until(host, flooder, [&] { return host.taken == 22; }));
  Texts firsts = host.read(2);
  std::ranges::sort(firsts);
  CHECK(firsts == Texts{"17", "quiet"});
  CHECK(host.read() == Texts{"18", "19"});
  CHECK(host.socket.stats().unread == 17);
  CHECK(host.socket.stats().oversize == 1);
}

// How many of 288 datagrams arrive while the round trip jumps, by ENet's own clock.
int arrivals_after_lag(bool keep_throttle) {
  EnetGame host({.channel = 1, .keep_throttle = keep_throttle});
  EnetGame guest({.channel = 1, .keep_throttle = keep_throttle});
  const auto exchange = [&](enet_uint32 round_trip_ms) {
    const std::size_t heard = guest.chat.size();
    host.send_reliably(0, "ping");
    host.service();
    enet_time_set(enet_time_get() + round_trip_ms);
    REQUIRE(eventually([&] {
      guest.service();
      return guest.chat.size() > heard;
    }));
  };
  join(guest, host);
  const Address to = host.peer_address();
  // ENet renews its baseline every five seconds, which can hide one jump, so there are three.
  for (int step = 0; step < 3 * 256; ++step) {
    const bool lagging = step % 256 >= 250;
    exchange(lagging ? 400 : 50);
    for (int count = 0; lagging && count < 16; ++count) {
      host.socket.send_to(to, text_bytes("input"));
      host.socket.flush();
    }
  }
  exchange(0);
  return guest.taken;
}

TEST_CASE("ENet's throttle drops no input when the round trip jumps, unless it is kept") {
  CHECK(arrivals_after_lag(false) == 288);
  CHECK(arrivals_after_lag(true) < 288);
}

#ifdef ROLLBACK_HAS_ENVELOPE
TEST_CASE("an encrypted match over ENet leaves the game its own channel and events") {
  ManualClock clock;
  EnetGame host;
  EnetGame guest;
  join(guest, host);
  const PairKey key = must(PairKey::generate());
  auto host_side = must(EnvelopeSocket::create({.local_id = 10, .clock = &clock}, host.socket));
  auto guest_side = must(EnvelopeSocket::create({.local_id = 20, .clock = &clock}, guest.socket));
  must(host_side.add_peer(20, key));
  must(guest_side.add_peer(10, key, guest.peer_address()));
  const std::vector addresses{Address::from_id(10), Address::from_id(20)};
  Machine a(clock, host_side, 1, 0, addresses);
  Machine b(clock, guest_side, 1, 1, addresses);
  must(a.session->finish(1800));
  must(b.session->finish(1800));

  Texts said;
  for (int tick = 0; tick < 3600 && !(a.session->end_reason() && b.session->end_reason()); ++tick) {
    clock.time += 16667us;
    if (tick % 100 == 0) {
      guest.send_reliably(0, said.emplace_back("chat " + std::to_string(tick)));
    }
    host.service();
    a.play_tick();
    guest.service();
    b.play_tick();
    let_loopback_deliver();
  }
  CHECK(a.session->end_reason() == EndReason::finished);
  CHECK(b.session->end_reason() == EndReason::finished);
  CHECK(a.is_right_up_to(1800));
  CHECK(b.is_right_up_to(1800));
  enet_peer_disconnect_later(guest.peer, 0);
  CHECK(service_until(host, guest, [&] { return host.peer == nullptr; }));
  CHECK(host.chat == said);
  CHECK(guest.chat.empty());
}
#endif

}  // namespace
}  // namespace rollback::test
