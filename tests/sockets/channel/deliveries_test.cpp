// Unordered and unreliable messages, alone and mixed with the other two kinds.

#include <set>

#include "tests/sockets/channel/lobby.hpp"
#include "tests/support/seeds.hpp"

namespace rollback::test {
namespace {

namespace side = codec::channel;

// Makes `member` look like the first release, which echoes a stamp untouched.
void answer_as_first_release(Member& member, const Address& to) {
  member.uplink.filter = [&member, to](const side::Packet& packet, Bytes) {
    const auto* probe = std::get_if<side::Probe>(&packet);
    if (probe != nullptr) {
      side::Probe plain = *probe;
      plain.stamp.high &=
          ~(probe->ids.receiver == 0 ? side::asks_for_all_deliveries : side::has_all_deliveries);
      ByteVector bytes(100);
      member.uplink.wire->send_to(to, side::encode(plain, bytes));
    }
    return probe == nullptr;
  };
}

TEST_CASE("mixed ordered and unordered messages arrive once, and only unordered ones overtake") {
  std::size_t overtakings = 0;
  for (std::uint64_t seed = 0; seed < seeds(30); ++seed) {
    CAPTURE(seed);
    detail::Random random(seed);
    Lobby lobby({.delay = 30ms, .jitter = 20ms, .loss = 0.15, .duplication = 0.1},
                {.channels = {5000}}, 2, seed);
    std::vector<Arrival> waiting;
    for (std::uint64_t serial = 0; serial < 150;) {
      const Delivery delivery =
          random.below(3) == 0 ? Delivery::reliable : Delivery::reliable_unordered;
      const auto size = static_cast<std::size_t>(8 + random.below(serial % 4 == 0 ? 4993 : 30));
      const ByteVector message = noise(size, serial);
      if (lobby.send(0, message, delivery)) {
        waiting.push_back({0, delivery, message, {}});
        ++serial;
      } else {
        lobby[1].reads = random.below(3) != 0;
        lobby.run(tick_time);
      }
    }
    lobby[1].reads = true;
    REQUIRE(lobby.run_until([&] { return lobby.link().queued_bytes == 0; }));
    lobby.run(500ms);
    for (const Arrival& arrival : lobby[1].arrivals) {
      const auto sent = std::ranges::find(waiting, arrival.bytes, &Arrival::bytes);
      REQUIRE((sent != waiting.end()));
      REQUIRE(sent->delivery == arrival.delivery);
      REQUIRE((sent == waiting.begin() || arrival.delivery == Delivery::reliable_unordered));
      overtakings += sent != waiting.begin() ? 1U : 0U;
      waiting.erase(sent);
    }
    CHECK(waiting.empty());
    CHECK(lobby[1].uplink.rejections == 0);
  }
  CHECK(overtakings > 100);
}

TEST_CASE("a lost message holds up the ordered ones behind it, but no unordered one") {
  Lobby lobby({.delay = 20ms});
  lobby.run(500ms);
  lobby[0].uplink.filter = [](const side::Packet& packet, Bytes) {
    const auto* fragment = std::get_if<side::Fragment>(&packet);
    return fragment == nullptr || fragment->number != 0;
  };
  must(lobby.send(0, noise(10, 0)));
  must(lobby.send(0, noise(10, 1)));
  must(lobby.send(0, noise(2500, 2), Delivery::reliable_unordered));
  must(lobby.send(0, {}, Delivery::reliable_unordered));
  lobby.run(1s);
  const std::vector<Arrival>& arrivals = lobby[1].arrivals;
  REQUIRE(arrivals.size() == 2);
  CHECK(arrivals[0].bytes == noise(2500, 2));
  CHECK(arrivals[1].bytes.empty());

  lobby[0].uplink.filter = nullptr;
  lobby.run(5s);
  REQUIRE(arrivals.size() == 4);
  CHECK(arrivals[2].bytes == noise(10, 0));
  CHECK(arrivals[3].bytes == noise(10, 1));
  CHECK(lobby.link().queued_bytes == 0);
}

TEST_CASE("unreliable messages are sent once, and arrive even when they are late") {
  Lobby lobby({.delay = 40ms, .jitter = 30ms, .loss = 0.1});
  CHECK(lobby.send(0, {}, Delivery::unreliable).error().code() == ErrorCode::invalid_state);
  lobby.run(1s);
  for (int number = 0; number < 250; ++number) {
    must(lobby.send(0, ByteVector(1024, static_cast<std::byte>(number)), Delivery::unreliable));
    lobby.run(tick_time);
  }
  lobby.run(1s);
  std::vector<std::byte> order;
  for (const Arrival& arrival : lobby[1].arrivals) {
    REQUIRE(arrival.delivery == Delivery::unreliable);
    REQUIRE(arrival.bytes == ByteVector(1024, arrival.bytes[0]));
    order.push_back(arrival.bytes[0]);
  }
  CHECK(order.size() > 205);
  CHECK(order.size() < 245);
  CHECK(std::set(order.begin(), order.end()).size() == order.size());
  CHECK_FALSE(std::ranges::is_sorted(order));

  CHECK(lobby.send(0, ByteVector(1025), Delivery::unreliable).error().code() ==
        ErrorCode::invalid_argument);
}

TEST_CASE("a peer of the first release gets only the packets that it knows") {
  Lobby lobby({.delay = 20ms});
  answer_as_first_release(lobby[1], lobby[0].address);
  lobby[0].uplink.filter = [](const side::Packet& packet, Bytes) {
    const auto* fragment = std::get_if<side::Fragment>(&packet);
    CHECK_FALSE(std::holds_alternative<side::Unreliable>(packet));
    CHECK_FALSE((fragment != nullptr && fragment->opens_unordered));
    return true;
  };
  must(lobby.send(0, noise(2000, 0), Delivery::reliable_unordered));  // Before anything is known.
  lobby.run(1s);
  must(lobby.send(0, noise(20, 1), Delivery::unreliable));
  lobby.run(1s);
  const std::vector<Arrival>& arrivals = lobby[1].arrivals;
  REQUIRE(arrivals.size() == 2);
  CHECK(arrivals[0].delivery == Delivery::reliable);
  CHECK(arrivals[0].bytes == noise(2000, 0));
  CHECK(arrivals[1].delivery == Delivery::sequenced);
  CHECK(lobby.link().round_trip >= 40ms);

  lobby[0].uplink.filter = lobby[1].uplink.filter = nullptr;
  lobby.restart(lobby[1]);
  lobby.run(2s);
  must(lobby.send(0, noise(20, 2), Delivery::unreliable));
  lobby.run(1s);
  CHECK(arrivals.back().delivery == Delivery::unreliable);
}

TEST_CASE("an unordered message that is too large, or inside another, is never handed out") {
  Lobby lobby({}, {.channels = {1500, 3000}});
  side::Ids ids;
  lobby[0].uplink.filter = [&](const side::Packet& packet, Bytes) {
    if (const auto* probe = std::get_if<side::Probe>(&packet); probe && probe->ids.receiver != 0) {
      ids = probe->ids;
    }
    return true;
  };
  lobby.run(500ms);
  const ByteVector full(side::fragment_size);
  for (const side::Fragment& fragment : std::initializer_list<side::Fragment>{
           {ids, 0, 1, false, full, true},  // Beyond a gap, and too large.
           {ids, 0, 2, true, full, false},
           {ids, 1, 0, false, full, false},
           {ids, 1, 1, true, full, true},
           {ids, side::control_stream, 0, true, full, true}}) {
    ByteVector bytes(1200);
    lobby[0].uplink.wire->send_to(lobby[1].address, side::encode(fragment, bytes));
    lobby.run(tick_time);
  }
  lobby.run(100ms);
  CHECK(lobby[1].arrivals.empty());
  CHECK(lobby[1].uplink.rejections == 2);
}

TEST_CASE("both ways to send only the newest value end on the last one, and never go back") {
  for (std::uint64_t seed = 0; seed < seeds(10); ++seed) {
    Lobby lobby({.delay = 50ms, .jitter = 30ms, .loss = 0.3}, {}, 2, seed);
    REQUIRE(lobby.run_until([&] { return lobby.link().connected; }));
    int sent_large = -1;
    for (int tick = 0; tick < 1200; ++tick) {
      const int value = std::min(tick, 100);
      if (value == tick || tick % 15 == 0) {
        must(lobby.send(0, ByteVector(1, static_cast<std::byte>(value)), Delivery::sequenced));
      }
      if (value != sent_large && lobby.link().queued_bytes == 0) {
        must(lobby.send(1, ByteVector(3000, static_cast<std::byte>(value))));
        sent_large = value;
      }
      lobby.run(tick_time);
    }
    std::array<std::vector<std::byte>, 2> seen;
    for (const Arrival& arrival : lobby[1].arrivals) {
      seen[static_cast<std::size_t>(arrival.channel)].push_back(arrival.bytes[0]);
    }
    for (const std::vector<std::byte>& values : seen) {
      REQUIRE(std::ranges::is_sorted(values));
      REQUIRE((!values.empty() && values.back() == std::byte{100}));
    }
    CHECK(seen[1].size() < 20);
  }
}

}  // namespace
}  // namespace rollback::test
