// `rollback relay` as a process of its own, on loopback.

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <deque>
#include <string>
#include <thread>
#include <vector>

#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <rollback/relay_socket.hpp>
#include <rollback/udp_socket.hpp>

#include "bench/require.hpp"
#include "tests/sockets/relay/relay_process.hpp"

#ifdef __linux__
#include "bench/bare_forwarder.hpp"
#endif

namespace rollback::bench {
namespace {

// About the size of a sealed Input.
constexpr std::array<std::byte, 100> relayed_datagram{};

UdpSocket bind_loopback() {
  return require(UdpSocket::bind(Address::from_ipv4({127, 0, 0, 1}, 0)));
}

struct RelayUser final : DatagramSink {
  RelayUser(const Address& relay, std::uint64_t room, bool create)
      : socket(require(RelaySocket::create({.relay = relay, .room = room, .create = create}, udp))),
        peer(Address::from_id(create ? 2 : 1)) {
    while (require(socket.status()) == RoomState::connecting) {
      socket.poll();
      std::this_thread::yield();
    }
  }

  void deliver(const Address& /*from*/, Bytes /*datagram*/) noexcept override { ++received; }

  UdpSocket udp = bind_loopback();
  RelaySocket socket;
  Address peer;
  std::uint64_t received = 0;
};

test::RelayProcess start_relay() {
  return {ROLLBACK_TOOL,
          {"--listen", "127.0.0.1:0", "--rooms-per-ip", "4096", "--members-per-ip", "8192"}};
}

double in_seconds(Duration time) {
  return std::chrono::duration<double>(time).count();
}

// Two-player rooms, in which each player sends 60 datagrams a second at a phase of its own. The
// relay's CPU time is counted for its whole life, so it includes the start and the joins.
void relay_rooms(benchmark::State& state) {
  constexpr int ticks = 600;
  constexpr Duration tick_time(16'666'667);
  const auto rooms = static_cast<std::uint64_t>(state.range(0));
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 10240));
  setrlimit(RLIMIT_NOFILE, &files);

  for ([[maybe_unused]] const auto iteration : state) {
    test::RelayProcess relay = start_relay();
    std::deque<RelayUser> users;
    for (std::uint64_t user = 0; user < 2 * rooms; ++user) {
      users.emplace_back(require(relay.address()), user / 2, user % 2 == 0);
    }
    const Duration start = steady_clock().now();
    Duration due = start;
    for (int tick = 0; tick < ticks; ++tick) {
      for (RelayUser& user : users) {
        due += tick_time / static_cast<Duration::rep>(users.size());
        std::this_thread::sleep_for(due - steady_clock().now());
        user.socket.receive(256, user);
        user.socket.send_to(user.peer, relayed_datagram);
      }
    }
    const Duration elapsed = steady_clock().now() - start;
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    double received = 0;
    for (RelayUser& user : users) {
      user.socket.receive(256, user);
      require(require(user.socket.status()) == RoomState::entered && user.received > 0,
              "a player heard nothing");
      received += static_cast<double>(user.received);
    }
    const test::RelayProcess::Ending ending = relay.stop();
    require(ending.status == 0, "the relay did not stop cleanly");
    const double cpu = in_seconds(ending.cpu_time);
    state.counters["hz"] = ticks / in_seconds(elapsed);
    state.counters["lost"] = (ticks * static_cast<double>(users.size())) - received;
    state.counters["core_share"] = cpu / in_seconds(elapsed);
    state.counters["us_a_datagram"] = 1e6 * cpu / received;
    state.counters["rooms_a_core"] = received / cpu / 120;
  }
}

// One datagram at a time, a millisecond apart so that the relay has gone to sleep, by turns
// through the relay and straight to the other socket.
void relay_latency(benchmark::State& state) {
  test::RelayProcess relay = start_relay();
  RelayUser from(require(relay.address()), 1, true);
  RelayUser to(require(relay.address()), 1, false);
  UdpSocket direct = bind_loopback();
  const auto microseconds_for = [&](NonBlockingSocket& sender, const Address& address,
                                    NonBlockingSocket& receiver) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const Duration start = steady_clock().now();
    sender.send_to(address, relayed_datagram);
    for (to.received = 0; receiver.receive(1, to), to.received == 0;) {
      require(steady_clock().now() - start < std::chrono::seconds(5), "a datagram was lost");
      std::this_thread::yield();  // The relay may have woken on this core.
    }
    return 1e6 * in_seconds(steady_clock().now() - start);
  };
  std::vector<double> relayed;
  std::vector<double> straight;
  for ([[maybe_unused]] const auto iteration : state) {
    from.socket.poll();
    relayed.push_back(microseconds_for(from.socket, from.peer, to.socket));
    straight.push_back(microseconds_for(from.udp, direct.local_address(), direct));
  }
  std::ranges::sort(relayed);
  std::ranges::sort(straight);
  const std::size_t median = relayed.size() / 2;
  state.counters["direct_us"] = straight[median];
  state.counters["added_us"] = relayed[median] - straight[median];
  state.counters["relayed_p99_us"] = relayed[relayed.size() * 99 / 100];
}

#ifdef __linux__
double cpu_seconds_of(pid_t process) {
  clockid_t clock{};
  timespec time{};
  require(clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &time) == 0,
          "cannot read a process's CPU time");
  return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
}

// The same 256 players send datagrams of one size through the relay and through a bare loop, by
// turns, so that both meet the same load on the machine. The argument is how many arrive together.
void relay_against_bare_loop(benchmark::State& state) {
  const auto together = static_cast<std::size_t>(state.range(0));
  const BareForwarder bare;
  const test::RelayProcess relay = start_relay();
  std::deque<RelayUser> users;
  for (std::uint64_t user = 0; user < 256; ++user) {
    users.emplace_back(require(relay.address()), user / 2, user % 2 == 0);
  }
  const auto send = [&](std::size_t from, bool relayed) {
    if (relayed) {
      users[from].socket.send_to(users[from].peer, relayed_datagram);
      return;
    }
    const std::uint16_t port = users[from ^ 1U].udp.local_address().port();
    const std::array<std::byte, RelaySocket::overhead + relayed_datagram.size()> datagram{
        static_cast<std::byte>(port >> 8U), static_cast<std::byte>(port)};
    users[from].udp.send_to(bare.address(), datagram);
  };
  const auto await = [](RelayUser& user) {
    const Duration start = steady_clock().now();
    for (user.received = 0; user.udp.receive(1, user), user.received == 0;) {
      require(steady_clock().now() - start < std::chrono::seconds(5), "a datagram was lost");
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  };
  const auto round = [&](bool relayed) {
    for (std::size_t first = 0; first < users.size(); first += together) {
      for (std::size_t user = first; user < first + together; ++user) {
        send(user, relayed);
      }
      for (std::size_t user = first; user < first + together; ++user) {
        await(users[user ^ 1U]);
      }
    }
  };
  double relay_cpu = -cpu_seconds_of(relay.pid());
  double bare_cpu = -cpu_seconds_of(bare.pid());
  for ([[maybe_unused]] const auto iteration : state) {
    round(true);
    round(false);
  }
  relay_cpu += cpu_seconds_of(relay.pid());
  bare_cpu += cpu_seconds_of(bare.pid());
  const double datagrams =
      static_cast<double>(state.iterations()) * static_cast<double>(users.size());
  state.counters["relay_us"] = 1e6 * relay_cpu / datagrams;
  state.counters["bare_us"] = 1e6 * bare_cpu / datagrams;
  state.counters["ratio"] = relay_cpu / bare_cpu;
}

BENCHMARK(relay_against_bare_loop)
    ->Name("relay/against_bare_loop")
    ->Arg(1)
    ->Arg(128)
    ->Iterations(100);
#endif

BENCHMARK(relay_rooms)->Name("relay/rooms")->Arg(500)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(relay_latency)->Name("relay/latency")->Iterations(2000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace rollback::bench
