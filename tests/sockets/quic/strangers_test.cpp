// What someone without a key can make a QuicSocket do or hold.

#include <algorithm>

#include "sockets/quic/bounded_memory.hpp"
#include "src/basics/random.hpp"
#include "tests/sockets/quic/world.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/seeds.hpp"

namespace rollback::test {
namespace {

// Keeps a copy of each packet that `host` sends, and lets the first `passing` through.
void record(Host& host, std::vector<ByteVector>& packets, std::size_t passing = SIZE_MAX) {
  host.plug.filter = [&packets, passing](Bytes packet) {
    packets.emplace_back(packet.begin(), packet.end());
    return packets.size() <= passing;
  };
}

// Now and then it stays whole. Half of the damage is to the header.
ByteVector damaged(ByteVector packet, detail::Random& random) {
  if (random.below(4) == 0) {
    packet.resize(static_cast<std::size_t>(random.below(1500)));
  }
  for (std::uint64_t flips = random.below(4); flips > 0 && !packet.empty(); --flips) {
    const std::size_t reach = std::min(packet.size(), random.below(2) == 0 ? 30 : packet.size());
    packet[static_cast<std::size_t>(random.below(reach))] = static_cast<std::byte>(random.next());
  }
  return packet;
}

TEST_CASE("a call from a forged address gets one smaller answer, and leaves nothing behind") {
  std::vector<ByteVector> calls;
  QuicWorld world(LinkConditions{});
  Host& caller = world.add(ip(1));
  Host& listener = world.add(ip(2));
  record(caller, calls, 1);
  caller.know(listener, true);
  world.run(100ms);
  REQUIRE(calls.size() >= 2);  // The first, and the one with the token of its address.
  caller.socket.reset();
  ByteVector other_version = calls[0];
  other_version[4] = std::byte{0x77};

  NonBlockingSocket& victim = *must(world.network.add_socket(ip(3)));
  for (const ByteVector& call : {calls[0], calls[1], other_version}) {
    const AllocationCounter allocations;
    for (int count = 0; count < 100; ++count) {
      victim.send_to(listener.address, call);
    }
    world.run(2s);
    CHECK(allocations.held() == 0);
    Collector answers;
    victim.receive(1000, answers);
    CHECK(answers.arrived.size() == 100);
    CHECK(answers.arrived.at(0).size() < 200);
  }
  CHECK(listener.socket->stats().challenges == 101);
}

TEST_CASE("callers that never finish hold only their share of the handshakes, and not for long") {
  std::deque<std::vector<ByteVector>> packets;
  QuicWorld world;
  Host& listener = world.add(ip(1), {.max_handshakes = 4});
  const auto stall_from = [&](std::uint8_t host) {
    for (std::uint16_t port = 1; port <= 5; ++port) {
      Host& stranger = world.add(ip(host, port));
      record(stranger, packets.emplace_back(), 2);
      stranger.know(listener, true);
    }
    world.run(200ms);
  };
  const auto add_friend = [&](std::uint8_t address) -> Host& {
    Host& host = world.add(ip(address));
    host.know(listener, true);
    listener.know(host, false);
    return host;
  };
  stall_from(2);
  CHECK(listener.socket->stats().busy == 3);
  Host& early = add_friend(10);
  CHECK(world.talk(early, listener, 300ms));

  stall_from(3);
  stall_from(4);
  CHECK(listener.socket->stats().busy == 3 + 3 + 5);
  Host& late = add_friend(11);
  CHECK_FALSE(world.talk(late, listener, 1s));
  CHECK(world.talk(early, listener, 100ms));
  CHECK(world.talk(late, listener, 8s));
}

TEST_CASE("copied, damaged and random packets deliver nothing, and harm no QUIC connection") {
  for (std::uint64_t seed = 0; seed < seeds(6); ++seed) {
    CAPTURE(seed);
    detail::Random random(seed);
    const auto below = [&](std::size_t bound) {
      return static_cast<std::size_t>(random.below(bound));
    };
    std::vector<ByteVector> seen;
    QuicWorld world({}, seed);
    Host& caller = world.add(ip(1));
    Host& listener = world.add(ip(2));
    record(caller, seen);
    record(listener, seen);
    caller.know(listener, true);
    listener.know(caller, false);
    REQUIRE(world.talk(caller, listener, 1s));
    world.run(1s);
    caller.arrived.clear();
    listener.arrived.clear();
    const std::vector<ByteVector> originals = seen;
    NonBlockingSocket* stranger = must(world.network.add_socket(ip(3)));
    for (int count = 0; count < 4000; ++count) {
      const ByteVector packet = damaged(originals[below(originals.size())], random);
      const bool to_caller = below(2) == 0;
      NonBlockingSocket* honest = to_caller ? listener.plug.wire : caller.plug.wire;
      (below(2) == 0 ? stranger : honest)
          ->send_to(to_caller ? caller.address : listener.address, packet);
      if (count % 8 == 0) {
        world.run(quic_frame);
      }
    }
    CHECK(caller.arrived.size() + listener.arrived.size() == 0);
    CHECK(world.talk(caller, listener, 100ms));
    CHECK(listener.socket->stats().handshakes == 1);
    CHECK(listener.socket->stats().stray > 100);
    CHECK(caller.socket->stats().address_changes + listener.socket->stats().address_changes == 0);
  }
}

TEST_CASE("ngtcp2's memory for one connection has a ceiling") {
  const detail::quic::BoundedMemory memory;
  const ngtcp2_mem& heap = *memory.get();
  constexpr std::size_t half = detail::quic::BoundedMemory::ceiling / 2;
  auto* first = static_cast<char*>(heap.calloc(1, 1, heap.user_data));
  *first = 'x';
  first = static_cast<char*>(heap.realloc(first, half, heap.user_data));
  CHECK(*first == 'x');
  CHECK(heap.malloc(half + 1, heap.user_data) == nullptr);
  CHECK(heap.calloc((SIZE_MAX / 2) + 2, 2, heap.user_data) == nullptr);
  heap.free(first, heap.user_data);
  void* second = heap.malloc(half + 1, heap.user_data);
  CHECK(second != nullptr);
  heap.free(second, heap.user_data);
}

TEST_CASE("no QUIC packet shows what its datagram holds") {
  std::vector<ByteVector> packets;
  QuicPair pair;
  record(pair.caller, packets);
  const ByteVector secret(16, std::byte{0x5A});
  pair.caller.socket->send_to(pair.listener.name(), secret);
  pair.run(100ms);
  REQUIRE(pair.listener.arrived == std::vector<ByteVector>{secret});
  for (const ByteVector& packet : packets) {
    CHECK(std::ranges::search(packet, secret).empty());
  }
}

}  // namespace
}  // namespace rollback::test
