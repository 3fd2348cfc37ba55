// Keys, handshakes, changes of address, and the end of a connection.

#include <string>

#include "tests/sockets/quic/world.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/seeds.hpp"

namespace rollback::test {
namespace {

TEST_CASE("QUIC peers connect on a bad network, whichever of them calls") {
  for (std::uint64_t seed = 0; seed < seeds(30); ++seed) {
    CAPTURE(seed);
    QuicWorld world({.delay = 40ms, .jitter = 30ms, .loss = 0.2, .duplication = 0.1}, seed);
    Host& one = world.add(ip(1));
    Host& other = world.add(ip(2));
    one.know(other, true);
    other.know(one, seed % 3 != 0);
    REQUIRE(world.talk(one, other, 60s));
    world.run(3s);
    CHECK(world.talk(one, other, 3s));
    CHECK(one.senders.back() == other.name());
    CHECK(other.socket->network_address(one.id) == one.address);
    CHECK(one.socket->stats().refused + other.socket->stats().refused == 0);
  }
}

TEST_CASE("when both call at once, one connection is left") {
  const auto idle_packets = [](bool both_call) {
    QuicWorld world;
    Host& one = world.add(ip(1));
    Host& other = world.add(ip(2));
    one.know(other, true);
    other.know(one, both_call);
    world.run(3s);
    const std::uint64_t before = world.network.stats().sent;
    world.run(30s);
    CHECK(one.socket->is_established(other.id));
    return world.network.stats().sent - before;
  };
  CHECK(idle_packets(true) < idle_packets(false) * 3 / 2);
}

TEST_CASE("QUIC runs over IPv6 and over ids, and pins a fingerprint in either spelling") {
  QuicWorld world;
  Host& one = world.add(must(Address::parse("[fe80::1%3]:7000")));
  Host& other = world.add(Address::from_id(~std::uint64_t{5}));
  std::string spelled;
  for (std::size_t index = 0; const char digit : one.socket->fingerprint()) {
    spelled += index > 0 && index % 2 == 0 ? ":" : "";
    spelled += digit >= 'a' ? static_cast<char>(digit - 'a' + 'A') : digit;
    ++index;
  }
  must(one.socket->add_peer(
      other.id, {.fingerprint = other.socket->fingerprint(), .address = other.address}));
  must(other.socket->add_peer(one.id, {.fingerprint = spelled + "\n"}));
  REQUIRE(world.talk(one, other, 1s));
  CHECK(other.socket->network_address(one.id) == one.address);
  CHECK(one.socket->network_address(other.id) == other.address);
}

TEST_CASE("a wrong QUIC key is refused, and both sides are told whose it is") {
  QuicWorld world({.delay = 20ms, .loss = 0.2});
  Host& caller = world.add(ip(1));
  Host& listener = world.add(ip(2));
  const PublicKey stranger = must(Identity::generate()).public_key();
  std::string culprit;
  std::string words;
  SUBCASE("the listener's") {
    must(caller.socket->add_peer(listener.id, {.key = stranger, .address = listener.address}));
    listener.know(caller, false);
    culprit = listener.socket->fingerprint();
    words = "it has the wrong key";
  }
  SUBCASE("the caller's") {
    caller.know(listener, true);
    must(listener.socket->add_peer(caller.id, {.key = stranger}));
    culprit = caller.socket->fingerprint();
    words = "it refused our key";
  }
  CHECK(world.run_until([&] {
    const Result<void> status = caller.socket->send_status(listener.name());
    return fails_with(status, ErrorCode::invalid_key, words) &&
           fails_with(status, ErrorCode::invalid_key, culprit) &&
           fails_with(listener.socket->send_status(caller.name()), ErrorCode::invalid_state,
                      culprit);
  }));
  world.talk(caller, listener, 5s);
  CHECK(caller.arrived.size() + listener.arrived.size() == 0);
  CHECK(caller.socket->stats().handshakes + listener.socket->stats().handshakes == 0);
  CHECK(listener.socket->stats().refused > 0);
}

TEST_CASE("one admitted peer cannot answer a call to another") {
  QuicWorld world;
  Host& caller = world.add(ip(1));
  Host& impostor = world.add(ip(2));
  caller.know(impostor, false);
  impostor.know(caller, false);
  must(caller.socket->add_peer(
      9, {.key = must(Identity::generate()).public_key(), .address = impostor.address}));
  world.run(1s);
  CHECK(fails_with(caller.socket->send_status(Address::from_id(9)), ErrorCode::invalid_key,
                   "wrong key"));
  CHECK(caller.socket->stats().handshakes == 0);
}

TEST_CASE("a QUIC caller that moves keeps its connection, also when it moves straight back") {
  QuicPair pair;
  NonBlockingSocket* first = pair.caller.plug.wire;
  pair.move(pair.caller, ip(3));
  pair.caller.socket->send_to(pair.listener.name(), ByteVector(30));
  pair.caller.plug.wire = first;
  pair.run(100ms);
  CHECK(pair.talk(pair.caller, pair.listener, 500ms));
  CHECK(pair.listener.socket->network_address(pair.caller.id) == ip(1));

  for (const Address& next : {ip(1, 7001), ip(4)}) {
    pair.run(1s);
    pair.move(pair.caller, next);
    CHECK(pair.talk(pair.caller, pair.listener, 200ms));
    CHECK(pair.listener.socket->network_address(pair.caller.id) == next);
  }
  CHECK(pair.listener.socket->stats().address_changes == 4);
  CHECK(pair.listener.socket->stats().handshakes == 1);
}

TEST_CASE("a QUIC listener that moves is called again at its new address") {
  QuicPair pair;
  pair.move(pair.listener, ip(3));
  CHECK(pair.talk(pair.caller, pair.listener, 700ms));
  CHECK(pair.caller.socket->network_address(pair.listener.id) == ip(3));
  CHECK(pair.caller.socket->stats().address_changes == 1);
  pair.run(20s);
  CHECK(pair.talk(pair.caller, pair.listener, 100ms));
  CHECK(pair.caller.socket->stats().handshakes == 2);
}

TEST_CASE("a QUIC listener that has moved is found again, there or at the address we were given") {
  QuicPair pair;
  NonBlockingSocket* first = pair.listener.plug.wire;
  pair.move(pair.listener, ip(3));
  REQUIRE(pair.talk(pair.caller, pair.listener, 700ms));
  pair.run(1s);
  SUBCASE("there") {}
  SUBCASE("at the first address") {
    pair.listener.plug.wire = first;
    pair.listener.address = ip(2);
  }
  pair.start(pair.listener);
  pair.listener.know(pair.caller, false);
  CHECK(pair.talk(pair.caller, pair.listener, 18s));
  CHECK(pair.caller.socket->network_address(pair.listener.id) == pair.listener.address);
}

TEST_CASE("a QUIC peer that restarts and calls is heard at once, whoever called before") {
  for (std::uint64_t round = 0; round < seeds(12); ++round) {  // Each has other fingerprints.
    QuicPair pair;
    Host& restarted = round % 2 == 0 ? pair.caller : pair.listener;
    Host& steady = round % 2 == 0 ? pair.listener : pair.caller;
    pair.start(restarted);
    restarted.know(steady, true);
    CHECK(pair.talk(restarted, steady, 500ms));
    pair.run(20s);
    CHECK(pair.talk(restarted, steady, 100ms));
  }
}

TEST_CASE("a silent QUIC peer times out, and is called until it is back") {
  QuicPair pair;
  pair.run(60s);
  CHECK(pair.caller.socket->send_status(pair.listener.name()));
  must(pair.network.set_conditions({.loss = 1}));
  pair.run(12s);
  CHECK(fails_with(pair.caller.socket->send_status(pair.listener.name()), ErrorCode::no_answer,
                   "timeout"));
  CHECK_FALSE(pair.listener.socket->is_established(pair.caller.id));
  pair.run(20s);
  CHECK(fails_with(pair.caller.socket->send_status(pair.listener.name()), ErrorCode::no_answer,
                   "did not answer"));
  must(pair.network.set_conditions({.delay = 20ms}));
  CHECK(pair.talk(pair.caller, pair.listener, 4s));
}

TEST_CASE("a QUIC peer is told when it is removed, or when the other socket is destroyed") {
  QuicPair pair;
  SUBCASE("removed") {
    must(pair.caller.socket->remove_peer(pair.listener.id));
  }
  SUBCASE("removed, and the first goodbye is lost") {
    pair.caller.plug.filter = [](Bytes) { return false; };
    must(pair.caller.socket->remove_peer(pair.listener.id));
    pair.caller.plug.filter = nullptr;
  }
  SUBCASE("destroyed") {
    pair.caller.socket.reset();
  }
  pair.listener.socket->send_to(pair.caller.name(), ByteVector(30));
  pair.run(200ms);
  CHECK(fails_with(pair.listener.socket->send_status(pair.caller.name()), ErrorCode::invalid_state,
                   "closed"));
  CHECK(pair.caller.arrived.empty());

  pair.start(pair.caller);
  pair.caller.know(pair.listener, true);
  CHECK(pair.talk(pair.caller, pair.listener, 500ms));
}

TEST_CASE("a wrong QUIC setting is an error that names it") {
  QuicPair pair;
  const Identity* identity = &pair.caller.identity;
  const auto refused = [&](const QuicConfig& config, ErrorCode code, std::string_view words) {
    return fails_with(QuicSocket::create(config, pair.caller.plug), code, words);
  };
  constexpr ErrorCode config = ErrorCode::invalid_config;
  CHECK(refused({}, config, "identity"));
  CHECK(refused({.identity = identity, .certificate = "x"}, config, "either"));
  CHECK(refused({.certificate = "x"}, config, "private_key"));
  CHECK(refused({.certificate = "x", .private_key = "y"}, ErrorCode::invalid_key, "PEM"));
  CHECK(refused({.identity = identity, .authorities = "x"}, ErrorCode::invalid_key, "authorities"));
  CHECK(refused({.identity = identity, .max_peers = 257}, config, "max_peers"));
  CHECK(refused({.identity = identity, .max_handshakes = 1}, config, "max_handshakes"));
  CHECK(refused({.identity = identity, .timeout = 999ms}, config, "timeout"));

  QuicSocket& socket = *pair.caller.socket;
  const PublicKey key = must(Identity::generate()).public_key();
  CHECK(fails_with(socket.add_peer(9, {.address = ip(9)}), ErrorCode::invalid_argument,
                   "exactly one"));
  CHECK(fails_with(socket.add_peer(9, {.key = key, .name = "a"}), ErrorCode::invalid_argument,
                   "exactly one"));
  CHECK(fails_with(socket.add_peer(9, {.name = "a"}), config, "authorities"));
  for (const std::string& text : {std::string(62, 'a'), std::string(66, 'a'), std::string(64, 'g'),
                                  std::string(65, 'a'), std::string(500, 'a')}) {
    CHECK(fails_with(socket.add_peer(9, {.fingerprint = text}), ErrorCode::invalid_key, "64 hex"));
  }
  CHECK(fails_with(socket.add_peer(9, {.key = identity->public_key()}), ErrorCode::invalid_key,
                   "our own"));
  CHECK(fails_with(socket.add_peer(9, {.fingerprint = pair.listener.socket->fingerprint()}),
                   ErrorCode::invalid_key, "already has"));
  CHECK(fails_with(socket.add_peer(pair.listener.id, {.key = key}), ErrorCode::invalid_argument,
                   "already added"));
  CHECK(fails_with(socket.add_peer(9, {.key = key, .address = Address()}),
                   ErrorCode::invalid_address, "empty"));
  CHECK(fails_with(socket.remove_peer(9), ErrorCode::invalid_argument, "not added"));
  CHECK(fails_with(socket.send_status(ip(2)), ErrorCode::invalid_address, "add_peer"));

  pair.start(pair.caller, {.max_peers = 1});
  pair.caller.know(pair.listener, false);
  CHECK(fails_with(pair.caller.socket->add_peer(9, {.key = key}), ErrorCode::invalid_state,
                   "max_peers"));

  SimulatedNetwork narrow = must(SimulatedNetwork::create({.max_datagram_size = 1199}));
  QuicSocket above =
      must(QuicSocket::create({.identity = identity}, *must(narrow.add_socket(ip(1)))));
  CHECK(fails_with(above.add_peer(9, {.key = key, .address = ip(2)}), config, "1200"));
}

TEST_CASE("a QUIC handshake that runs out of memory at any point is made again later") {
  for (std::size_t allowed = 0; allowed < 60; allowed += 3) {
    CAPTURE(allowed);
    QuicWorld world;
    Host& caller = world.add(ip(1));
    Host& listener = world.add(ip(2));
    caller.know(listener, true);
    listener.know(caller, false);
    {
      const FailingAllocations failing(allowed);
      world.run(500ms);
    }
    CHECK(world.talk(caller, listener, 20s));
  }
}

}  // namespace
}  // namespace rollback::test
