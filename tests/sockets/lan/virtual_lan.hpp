#pragma once

// A LAN in memory, which has broadcasts as SimulatedNetwork does not.

#include <deque>
#include <functional>
#include <utility>

#include <doctest/doctest.h>

#include <rollback/lan.hpp>

#include "tests/support/allocations.hpp"
#include "tests/support/manual_clock.hpp"
#include "tests/support/records.hpp"
#include "tests/support/results.hpp"

namespace rollback::test {

using namespace std::chrono_literals;

inline Address lan_address(std::size_t host, std::uint16_t port = 7000) {
  return Address::from_ipv4(
      {10, 0, static_cast<std::uint8_t>(host / 256), static_cast<std::uint8_t>(host)}, port);
}

class VirtualLan {
public:
  struct Socket final : NonBlockingSocket {
    void send_to(const Address& to, Bytes datagram) noexcept override {
      const UncountedAllocations bookkeeping;
      last_sent.assign(datagram.begin(), datagram.end());
      ++sent;
      const bool broadcast = to == Address::from_ipv4({255, 255, 255, 255}, to.port());
      for (Socket& other : lan->sockets) {
        if (!cut && (broadcast ? other.address.port() == to.port() : other.address == to)) {
          other.inbox.emplace_back(address, last_sent);
        }
      }
    }
    void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override {
      for (; max_attempts > 0 && !inbox.empty(); --max_attempts) {
        sink.deliver(inbox.front().first, inbox.front().second);
        inbox.pop_front();
      }
    }

    VirtualLan* lan = nullptr;
    Address address;
    std::deque<std::pair<Address, ByteVector>> inbox;
    ByteVector last_sent;
    int sent = 0;
    bool cut = false;
  };

  Socket& add_socket(std::uint16_t port = 7000) {
    Socket& socket = sockets.emplace_back();
    socket.lan = this;
    socket.address = lan_address(sockets.size(), port);
    return socket;
  }

  LanConfig config(Socket& socket, std::string_view game = "duel") const {
    return {.game = game, .clock = &clock, .socket = &socket};
  }

  // Frames of 20 ms, in which nothing may allocate.
  void run(Duration time, const std::function<void()>& frame) {
    for (const Duration end = clock.time + time; clock.time < end;) {
      clock.time += 20ms;
      const AllocationCounter allocations;
      frame();
      if (allocations.count() != 0) {
        FAIL("a frame allocated");
      }
    }
  }

  ManualClock clock;
  std::deque<Socket> sockets;
  Socket& ear = add_socket(LanConfig().beacon_port);  // For a browser.
};

}  // namespace rollback::test
