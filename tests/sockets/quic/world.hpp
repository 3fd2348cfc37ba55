#pragma once

// Machines with a QuicSocket each, on a simulated network.

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include <doctest/doctest.h>

#include <rollback/quic_socket.hpp>
#include <rollback/simulator.hpp>

#include "tests/support/records.hpp"
#include "tests/support/results.hpp"

namespace rollback::test {

using namespace std::chrono_literals;

inline constexpr Duration quic_frame(16'666'667);

inline Address ip(std::uint8_t host, std::uint16_t port = 7000) {
  return Address::from_ipv4({10, 0, 0, host}, port);
}

// Below a QuicSocket: it can move to another address, and sees or withholds what is sent.
class Plug final : public NonBlockingSocket {
public:
  void send_to(const Address& to, Bytes packet) noexcept override {
    CHECK(packet.size() <= 1200);
    if (!filter || filter(packet)) {
      wire->send_to(to, packet);
    }
  }
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override {
    wire->receive(max_attempts, sink);
  }

  NonBlockingSocket* wire = nullptr;
  std::function<bool(Bytes)> filter;
};

struct Collector : DatagramSink {
  void deliver(const Address& from, Bytes datagram) noexcept override {
    senders.push_back(from);
    arrived.emplace_back(datagram.begin(), datagram.end());
  }

  std::vector<Address> senders;
  std::vector<ByteVector> arrived;
};

struct Host : Collector {
  [[nodiscard]] Address name() const { return Address::from_id(id); }

  void know(const Host& other, bool calls) {
    must(socket->add_peer(other.id,
                          {.key = other.identity.public_key(),
                           .address = calls ? std::optional(other.address) : std::nullopt}));
  }

  std::uint64_t id = 0;
  Address address;
  Identity identity = must(Identity::generate());
  Plug plug;
  std::optional<QuicSocket> socket;
  std::function<void()> tick;  // Instead of reading the socket.
};

class QuicWorld {
public:
  explicit QuicWorld(const LinkConditions& link = {.delay = 20ms}, std::uint64_t seed = 1)
      : network(must(SimulatedNetwork::create({.seed = seed, .conditions = link}))) {}

  Host& add(const Address& address, const QuicConfig& config = {}) {
    Host& host = hosts.emplace_back();
    host.id = hosts.size();
    move(host, address);
    start(host, config);
    return host;
  }

  void move(Host& host, const Address& address) {
    host.address = address;
    host.plug.wire = must(network.add_socket(address));
  }

  // The old socket, if any, vanishes without a word.
  void start(Host& host, QuicConfig config = {}) {
    config.identity = &host.identity;
    config.clock = &network.clock();
    host.plug.filter = [](Bytes) { return false; };
    host.socket = must(QuicSocket::create(config, host.plug));
    host.plug.filter = nullptr;
  }

  bool run_until(const std::function<bool()>& done, Duration limit = 30s) {
    for (const Duration end = now() + limit; now() < end;) {
      for (Host& host : hosts) {
        if (host.tick) {
          host.tick();
        } else if (host.socket) {
          host.socket->receive(256, host);
          host.socket->flush();
        }
      }
      network.advance(quic_frame);
      if (done()) {
        return true;
      }
    }
    return false;
  }
  void run(Duration time) {
    run_until([] { return false; }, time);
  }

  // Both send once a frame, until each has heard the other.
  bool talk(Host& one, Host& other, Duration limit) {
    one.arrived.clear();
    other.arrived.clear();
    return run_until(
        [&] {
          one.socket->send_to(other.name(), ByteVector(30));
          other.socket->send_to(one.name(), ByteVector(30));
          return !one.arrived.empty() && !other.arrived.empty();
        },
        limit);
  }

  [[nodiscard]] Duration now() const { return network.clock().now(); }

  SimulatedNetwork network;
  std::deque<Host> hosts;
};

// A caller and a listener who are connected.
struct QuicPair : QuicWorld {
  explicit QuicPair(const LinkConditions& link = {.delay = 20ms}, std::uint64_t seed = 1)
      : QuicWorld(link, seed) {
    caller.know(listener, true);
    listener.know(caller, false);
    REQUIRE(run_until([&] { return caller.socket->is_established(listener.id); }));
    run(1s);
  }

  Host& caller = add(ip(1));
  Host& listener = add(ip(2));
};

}  // namespace rollback::test
