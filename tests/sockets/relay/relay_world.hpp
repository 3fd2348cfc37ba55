#pragma once

// A relay and its clients on a simulated network.

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include <rollback/relay_server.hpp>
#include <rollback/relay_socket.hpp>
#include <rollback/simulator.hpp>

#include "tests/sockets/inbox.hpp"
#include "tests/support/results.hpp"

namespace rollback::test {

using namespace std::chrono_literals;

inline Address endpoint(std::string_view text) {
  return must(Address::parse(text));
}

// A client's way out, whose public address changes when `outside` does.
struct Nat final : NonBlockingSocket {
  void send_to(const Address& to, Bytes datagram) noexcept override {
    if (!muted) {
      outside->send_to(to, datagram);
    }
  }
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override {
    outside->receive(max_attempts, sink);
  }

  NonBlockingSocket* outside = nullptr;
  bool muted = false;
};

struct RelayClient {
  RelaySocket* operator->() { return &*socket; }

  [[nodiscard]] bool is_in() const {
    const Result<RoomState> status = socket->status();
    return status && *status == RoomState::entered;
  }

  Nat nat;
  std::optional<RelaySocket> socket;
  Inbox inbox;
  bool paused = false;
};

class RelayWorld {
public:
  static constexpr std::uint64_t room = 77;

  explicit RelayWorld(const RelayServerConfig& limits = {.max_rooms = 64, .max_members = 256},
                      const SimulatorConfig& config = {})
      : network(must(SimulatedNetwork::create(config))),
        limits_(limits),
        server_socket_(&add_socket(relay)) {
    limits_.clock = limits_.unix_clock = &network.clock();
    restart();
  }

  void restart() { server.emplace(must(RelayServer::create(limits_, *server_socket_))); }

  NonBlockingSocket& server_socket() { return *server_socket_; }

  void add_relay(const Address& at) {
    others[at] = must(RelayServer::create(limits_, add_socket(at)));
  }

  // With no address given, it is at an IP of its own.
  NonBlockingSocket& add_socket(const Address& at = {}) {
    return *must(network.add_socket(at == Address() ? Address::from_id(++last_id_) : at));
  }

  // It has sent nothing yet.
  RelayClient& add(bool create, std::uint64_t room_id = room, const Address& at = {}) {
    RelayClient& client = clients.emplace_back();
    client.nat.outside = &add_socket(at);
    client.socket.emplace(must(RelaySocket::create({.relay = relay,
                                                    .room = room_id,
                                                    .create = create,
                                                    .clock = &network.clock(),
                                                    .ticket = ticket},
                                                   client.nat)));
    return client;
  }

  // These return once the client is in, or has failed.
  RelayClient& create(std::uint64_t room_id = room, const Address& at = {}) {
    return settle(add(true, room_id, at));
  }
  RelayClient& join(std::uint64_t room_id = room, const Address& at = {}) {
    return settle(add(false, room_id, at));
  }

  RelayClient& settle(RelayClient& client) {
    while (client->status() && !client.is_in()) {
      run(10ms);
    }
    return client;
  }

  void run(Duration time, Duration step = 10ms) {
    for (Duration passed{}; passed < time; passed += step) {
      network.advance(step);
      if (server) {
        server->poll();
      }
      for (auto& [address, other] : others) {
        if (other) {
          other->poll();
        }
      }
      for (RelayClient& client : clients) {
        if (client.socket && !client.paused) {
          client->receive(1024, client.inbox);
        }
      }
    }
  }

  const Address relay = endpoint("192.0.2.1:7500");
  std::string ticket;  // For the clients that are added next.
  SimulatedNetwork network;
  std::optional<RelayServer> server;
  std::unordered_map<Address, std::optional<RelayServer>> others;
  std::deque<RelayClient> clients;

private:
  RelayServerConfig limits_;
  NonBlockingSocket* server_socket_;
  std::uint64_t last_id_ = 1000;
};

}  // namespace rollback::test
