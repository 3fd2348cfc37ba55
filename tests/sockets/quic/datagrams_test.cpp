// What an established QUIC connection carries, drops and reports.

#include <array>

#include <rollback/p2p_session.hpp>
#include <rollback/socket_check.hpp>
#include <rollback/udp_socket.hpp>

#include "tests/sockets/quic/world.hpp"
#include "tests/support/allocations.hpp"

namespace rollback::test {
namespace {

TEST_CASE("QuicSocket passes the conformance check on a lossy network") {
  QuicWorld world({.delay = 5ms, .jitter = 2ms, .loss = 0.02, .duplication = 0.02});
  Host& one = world.add(ip(1));
  Host& other = world.add(ip(2));
  SocketProbe probe(one.plug);
  QuicSocket probed =
      must(QuicSocket::create({.identity = &one.identity, .clock = &world.network.clock()}, probe));
  must(probed.add_peer(other.id, {.key = other.identity.public_key(), .address = other.address}));
  other.know(one, false);
  must(check_socket(probed, *other.socket, other.name(),
                    {.wait = [&] { world.network.advance(1ms); }, .probe = &probe}));
}

TEST_CASE("QuicSocket passes the conformance check over UDP") {
  const Address loopback = must(Address::parse("127.0.0.1:0"));
  UdpSocket first_udp = must(UdpSocket::bind(loopback));
  UdpSocket second_udp = must(UdpSocket::bind(loopback));
  const Identity first_identity = must(Identity::generate());
  const Identity second_identity = must(Identity::generate());
  QuicSocket first = must(QuicSocket::create({.identity = &first_identity}, first_udp));
  QuicSocket second = must(QuicSocket::create({.identity = &second_identity}, second_udp));
  must(first.add_peer(
      2, {.key = second_identity.public_key(), .address = second_udp.local_address()}));
  must(second.add_peer(1, {.key = first_identity.public_key()}));
  must(check_socket(first, second, Address::from_id(2)));
}

TEST_CASE("every size up to max_datagram_size crosses a 1,200-byte path, and no larger one") {
  QuicWorld world({.mtu = 1200});
  Host& one = world.add(ip(1));
  Host& other = world.add(ip(2));
  one.know(other, true);
  other.know(one, false);
  CHECK(one.socket->max_datagram_size(other.name()) == 1156);
  one.socket->send_to(other.name(), ByteVector(1));
  CHECK(one.socket->stats().not_connected == 1);
  world.run(1s);
  const std::size_t most = one.socket->max_datagram_size(other.name());
  CHECK(most == 1168);
  for (std::size_t size = 0; size <= most + 1; ++size) {
    one.socket->send_to(other.name(), ByteVector(size, std::byte{7}));
    other.socket->send_to(one.name(), ByteVector(9));  // So that acknowledgements compete for room.
    world.run(quic_frame);
  }
  REQUIRE(other.arrived.size() == most + 1);
  CHECK(other.arrived.back() == ByteVector(most, std::byte{7}));
  CHECK(one.socket->stats().oversize == 1);
}

TEST_CASE("what congestion control holds back is dropped, and never comes late") {
  QuicPair pair;
  for (int count = 0; count < 500; ++count) {
    pair.caller.socket->send_to(pair.listener.name(), ByteVector(1000));
  }
  const QuicStats stats = pair.caller.socket->stats();
  CHECK(stats.sent > 5);
  CHECK(stats.congested > 400);
  CHECK(stats.sent + stats.congested == 500);
  CHECK(pair.caller.socket->transport_stats(pair.listener.name()).queued_bytes == std::size_t{0});
  pair.run(5s);
  CHECK(pair.listener.arrived.size() == stats.sent);
  CHECK(pair.talk(pair.caller, pair.listener, 100ms));
}

// Each sends one datagram a frame.
void stream_datagrams(QuicPair& pair, std::size_t size, Duration time) {
  const ByteVector datagram(size);
  pair.run_until(
      [&] {
        pair.caller.socket->send_to(pair.listener.name(), datagram);
        pair.listener.socket->send_to(pair.caller.name(), datagram);
        return false;
      },
      time);
}

TEST_CASE("QUIC holds back no datagram of 300 bytes at 5% loss, and reports the link") {
  QuicPair pair({.delay = 50ms, .loss = 0.05});
  stream_datagrams(pair, 300, 30s);
  CHECK(pair.caller.socket->stats().congested + pair.listener.socket->stats().congested == 0);
  const TransportStats link = pair.caller.socket->transport_stats(pair.listener.name());
  CHECK(link.round_trip >= 100ms);
  CHECK(link.round_trip <= 140ms);
  CHECK(link.loss > 0.02);
  CHECK(link.loss < 0.09);
  CHECK_FALSE(pair.caller.socket->transport_stats(Address::from_id(9)).round_trip);
}

TEST_CASE("after an outage of a second, small QUIC datagrams flow again at once") {
  QuicPair pair({.delay = 50ms, .loss = 0.02});
  stream_datagrams(pair, 40, 20s);
  must(pair.network.set_conditions({.loss = 1}));
  stream_datagrams(pair, 40, 1s);
  must(pair.network.set_conditions({.delay = 50ms}));
  CHECK(pair.talk(pair.caller, pair.listener, 200ms));
}

TEST_CASE("an established QUIC connection seldom allocates, and gives everything back") {
  const AllocationCounter whole;
  {
    QuicPair pair({.delay = 50ms, .loss = 0.02});
    struct Deaf final : DatagramSink {
      void deliver(const Address& /*from*/, Bytes /*datagram*/) noexcept override {}
    } deaf;
    for (Host& host : pair.hosts) {
      host.tick = [&deaf, socket = &*host.socket] { socket->receive(256, deaf); };
    }
    const AllocationCounter minute;
    stream_datagrams(pair, 40, 60s);
    CHECK(minute.count() < 100);
    CHECK(pair.listener.socket->stats().received > 3400);
  }
  CHECK(whole.held() == 0);
}

TEST_CASE("a sink may remove the QUIC peer that it is hearing from") {
  QuicPair pair;
  struct Remover final : Collector {
    void deliver(const Address& from, Bytes datagram) noexcept override {
      CHECK(socket->remove_peer(from.id()));
      socket->poll();
      Collector::deliver(from, datagram);
    }
    QuicSocket* socket = nullptr;
  } remover;
  remover.socket = &*pair.listener.socket;
  for (int count = 0; count < 3; ++count) {
    pair.caller.socket->send_to(pair.listener.name(), ByteVector(5, std::byte{1}));
  }
  pair.network.advance(100ms);
  pair.listener.socket->receive(256, remover);
  CHECK(remover.arrived == std::vector<ByteVector>{ByteVector(5, std::byte{1})});
}

struct Summing final : Game {
  std::size_t save(std::span<std::byte> buffer) override {
    buffer[0] = sum;
    return 1;
  }
  void load(Bytes saved) override { sum = saved[0]; }
  void advance(const Step& step) override {
    for (const Input& input : step.inputs) {
      sum = static_cast<std::byte>((std::to_integer<int>(sum) * 3) +
                                   std::to_integer<int>(input.bytes[0]));
    }
  }
  std::byte sum{};
};

TEST_CASE("three machines play a match over QUIC, while two of them change address") {
  QuicWorld world({.delay = 30ms, .jitter = 5ms, .loss = 0.02});
  const std::array hosts{&world.add(ip(1)), &world.add(ip(2)), &world.add(ip(3))};
  std::array<Summing, 3> games;
  std::deque<P2PSession> sessions;
  for (std::size_t slot = 0; slot < hosts.size(); ++slot) {
    std::vector<Player> players;
    for (const Host* other : hosts) {
      players.push_back(other == hosts[slot] ? Player::local() : Player::remote(other->name()));
      if (other != hosts[slot]) {
        hosts[slot]->know(*other, true);
      }
    }
    Config config{.input_size = 1, .max_state_size = 1};
    config.clock = &world.network.clock();
    config.seed = slot;
    sessions.push_back(must(P2PSession::create(config, players, *hosts[slot]->socket)));
    hosts[slot]->tick = [&, slot] {
      const auto input = static_cast<std::byte>(sessions[slot].current_frame() / 7);
      must(sessions[slot].set_input(static_cast<int>(slot), {&input, 1}));
      must(sessions[slot].tick(games[slot]));
    };
  }
  world.run(5s);
  world.move(*hosts[0], ip(4));
  world.run(5s);
  world.move(*hosts[2], ip(5));
  world.run(10s);
  for (std::size_t slot = 0; slot < hosts.size(); ++slot) {
    CHECK(sessions[slot].current_frame() > 1000);
    const PeerStats peer = must(sessions[slot].peer_stats(static_cast<int>((slot + 1) % 3)));
    CHECK(peer.checksums_compared > 0);
    CHECK(peer.checksum_mismatches == 0);
  }
  CHECK(hosts[1]->socket->stats().address_changes >= 2);
}

}  // namespace
}  // namespace rollback::test
