// The other end of aioquic_test.py: a QuicSocket on loopback that returns each datagram.
// Arguments: CERTIFICATE PRIVATE_KEY AUTHORITIES PEER_FINGERPRINT PEER_NAME PEER_ADDRESS, each of
// which may be empty. It prints its port and fingerprint, and then each change of its peer's state.

#include <chrono>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include <rollback/quic_socket.hpp>
#include <rollback/udp_socket.hpp>

#include "tests/support/results.hpp"

namespace rollback::test {
namespace {

struct Echo final : DatagramSink {
  explicit Echo(QuicSocket& quic) noexcept : socket(quic) {}
  void deliver(const Address& from, Bytes datagram) noexcept override {
    socket.send_to(from, datagram);
  }
  QuicSocket& socket;
};

void print(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

void serve(const std::vector<std::string_view>& words) {
  using namespace std::chrono_literals;
  const Identity identity = must(Identity::generate());
  UdpSocket udp = must(UdpSocket::bind(must(Address::parse("127.0.0.1:0"))));
  QuicSocket socket =
      must(QuicSocket::create({.identity = words.at(0).empty() ? &identity : nullptr,
                               .certificate = words.at(0),
                               .private_key = words.at(1),
                               .authorities = words.at(2)},
                              udp));
  QuicPeer peer{.fingerprint = words.at(3), .name = words.at(4)};
  if (!words.at(5).empty()) {
    peer.address = must(Address::parse(words[5]));
  }
  must(socket.add_peer(1, peer));
  print(std::to_string(udp.local_address().port()) + " " + std::string(socket.fingerprint()));

  const Address to = Address::from_id(1);
  Echo echo(socket);
  std::string last;
  for (const Duration end = steady_clock().now() + 60s; steady_clock().now() < end; udp.wait(5ms)) {
    socket.receive(2, echo);
    socket.flush();
    const Result<void> status = socket.send_status(to);
    const std::string state = status ? "connected at " + socket.network_address(1)->to_string() +
                                           " for " + std::to_string(socket.max_datagram_size(to)) +
                                           " bytes"
                                     : std::string(to_string(status.error().code())) + ": " +
                                           std::string(status.error().message());
    if (state != last) {
      print(last = state);
    }
  }
}

}  // namespace
}  // namespace rollback::test

int main(int count, char** arguments) {
  try {
    rollback::test::serve({arguments + 1, arguments + count});
    return 0;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
