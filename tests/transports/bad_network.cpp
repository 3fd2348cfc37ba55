// Runs a command in a network namespace of its own, in which every IP packet is delayed and some
// are lost. That is below every transport, so its own resending and congestion control show.
// Programs there bind 192.0.2.1, and reach each other at 192.0.2.2. It needs no netem.

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>

#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rollback/simulator.hpp>

namespace {

int check(int result, const char* step) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category(), step);
  }
  return result;
}

// A network device that sends each packet back, as if from the machine that it was meant for.
class Mirror final : public rollback::NonBlockingSocket {
public:
  Mirror() : device_(check(open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC), "/dev/net/tun")) {
    ifreq request{};
    std::ranges::copy(std::string_view("mirror"), request.ifr_name);
    request.ifr_flags = IFF_TUN | IFF_NO_PI;
    check(ioctl(device_, TUNSETIFF, &request), "making a TUN device");

    const int control = check(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "socket");
    const auto set_address = [&](unsigned long which, std::uint32_t ip) {
      sockaddr_in address{};
      address.sin_family = AF_INET;
      address.sin_addr.s_addr = htonl(ip);
      std::memcpy(&request.ifr_addr, &address, sizeof(address));
      check(ioctl(control, which, &request), "setting an address");
    };
    set_address(SIOCSIFADDR, 0xC0000201);
    set_address(SIOCSIFDSTADDR, 0xC0000202);
    request.ifr_flags = IFF_UP;
    check(ioctl(control, SIOCSIFFLAGS, &request), "starting the device");
    close(control);
  }

  void wait() const {
    pollfd readable{.fd = device_, .events = POLLIN, .revents = 0};
    poll(&readable, 1, 1);
  }

  void send_to(const rollback::Address& /*to*/, rollback::Bytes packet) noexcept override {
    [[maybe_unused]] const auto written = write(device_, packet.data(), packet.size());
  }

  void receive(std::size_t max_attempts, rollback::DatagramSink& sink) noexcept override {
    std::array<std::byte, 1500> packet{};
    for (ssize_t size = 0;
         max_attempts-- > 0 && (size = read(device_, packet.data(), packet.size())) > 0;) {
      if ((packet[0] >> 4) == std::byte{4}) {
        // The checksums are sums, so swapping the two IPv4 addresses leaves them right.
        std::swap_ranges(&packet[12], &packet[16], &packet[16]);
        sink.deliver(rollback::Address::from_id(1),
                     std::span(packet).first(static_cast<std::size_t>(size)));
      }
    }
  }

private:
  int device_;
};

struct Echo final : rollback::DatagramSink {
  explicit Echo(rollback::NonBlockingSocket& through) : socket(through) {}
  void deliver(const rollback::Address& from, rollback::Bytes packet) noexcept override {
    socket.send_to(from, packet);
  }
  rollback::NonBlockingSocket& socket;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) {
    throw std::runtime_error("usage: bad_network ROUND_TRIP_MS LOSS_PERCENT COMMAND...");
  }
  const rollback::Duration round_trip = std::chrono::milliseconds(std::stoi(argv[1]));
  check(unshare(CLONE_NEWNET), "making a network namespace, which needs root or `unshare -r`");
  Mirror mirror;
  auto network = rollback::ImpairedSocket::create(
      {.conditions = {.delay = round_trip / 2, .loss = std::stod(argv[2]) / 100}}, mirror);
  if (!network) {
    throw std::runtime_error(std::string(network.error().message()));
  }
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, argv[3], nullptr, nullptr, argv + 3, environ);
      error != 0) {
    throw std::system_error(error, std::generic_category(), argv[3]);
  }
  Echo echo(*network);
  int status = 0;
  while (check(waitpid(child, &status, WNOHANG), "waitpid") == 0) {
    mirror.wait();
    network->receive(256, echo);
  }
  const rollback::SimulatorStats stats = network->stats();
  std::fputs(("The network lost " + std::to_string(stats.lost) + " of " +
              std::to_string(stats.sent) + " packets.\n")
                 .c_str(),
             stderr);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "bad_network: %s\n", failure.what());
  return 2;
}
