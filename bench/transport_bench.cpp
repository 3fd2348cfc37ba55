// The figures of docs/transports.md, for one transport. `scripts/transports compare` runs it.

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <sys/wait.h>
#include <unistd.h>

#include <rollback/p2p_session.hpp>
#include <rollback/plain_game.hpp>

#include "src/basics/random.hpp"
#include "transports/transport.hpp"

namespace {

using namespace std::chrono_literals;
using rollback::Address;
using transports::Transport;
using Time = std::chrono::steady_clock;

void insist(bool condition, const char* failure) {
  if (!condition) {
    throw std::runtime_error(failure);
  }
}

template <class Value>
auto value_of(rollback::Result<Value> result) {
  insist(static_cast<bool>(result), result ? "" : result.error().message().data());
  return *std::move(result);
}

// Side 0 waits, and side 1 calls it.
struct Sides {
  [[nodiscard]] std::unique_ptr<Transport> open(std::size_t side, const std::string& bind,
                                                const std::optional<Address>& peer) const {
    auto transport = value_of(Transport::open({name, bind, side, identities.at(side)}));
    value_of(transport->add_peer(1 - side, identities.at(1 - side).public_key(), peer));
    return transport;
  }

  std::string name;
  std::array<rollback::Identity, 2> identities{value_of(rollback::Identity::generate()),
                                               value_of(rollback::Identity::generate())};
};

struct Arrival final : rollback::DatagramSink {
  void deliver(const Address& /*from*/, rollback::Bytes datagram) noexcept override {
    mark = datagram.front();
  }
  std::byte mark{};
};

// From send_to until the other socket delivers, on loopback.
void measure_latency(const Sides& sides) {
  const auto receiver = sides.open(0, "127.0.0.1:0", std::nullopt);
  const auto sender = sides.open(1, "127.0.0.1:0", receiver->local_address());
  Arrival arrival;
  std::vector<Time::duration> times;
  for (int count = 1; times.size() < 1000; ++count) {
    insist(count < 2000, "too few datagrams arrive");
    std::this_thread::sleep_for(2ms);
    sender->socket().receive(256, arrival);
    const std::array<std::byte, 20> datagram{static_cast<std::byte>(count)};
    const Time::time_point start = Time::now();
    sender->socket().send_to(Address::from_id(0), datagram);
    sender->socket().flush();
    for (; Time::now() < start + 5ms; std::this_thread::yield()) {
      receiver->socket().receive(256, arrival);
      if (arrival.mark == datagram[0]) {
        times.push_back(Time::now() - start);
        break;
      }
    }
    receiver->socket().flush();
  }
  std::ranges::sort(times);
  std::cout << sides.name << ": a datagram takes " << times[500] / 1us << " us (median)\n";
}

struct Mixer final : rollback::PlainGame<std::uint64_t, std::uint16_t> {
  void update(std::span<const std::uint16_t> inputs, const rollback::Step& /*step*/) override {
    state = rollback::detail::Random(state + inputs[0] + (inputs[1] * 65536ULL)).next();
  }
};

// IP bytes that both sides have sent, lost ones included.
double bytes_on_the_wire() {
  std::ifstream table("/proc/self/net/dev");
  for (std::string word; table >> word && word != "mirror:";) {
  }
  std::array<double, 9> columns{};
  for (double& column : columns) {
    table >> column;
  }
  insist(!table.fail(), "run the match in bad_network");
  return columns.back();
}

// Totals so far.
struct Reading {
  explicit Reading(const rollback::Session& session) : stats(session.stats()) {}

  rollback::SessionStats stats;
  double bytes = bytes_on_the_wire();
  std::clock_t cpu = std::clock();  // Of all threads.
};

void play(const Sides& sides, int side, Transport& transport, int frames) {
  constexpr int warm_up = 120;
  const rollback::Player other = rollback::Player::remote(Address::from_id(side == 0 ? 1 : 0));
  std::array players{other, other};
  players.at(static_cast<std::size_t>(side)) = rollback::Player::local();
  auto session =
      value_of(rollback::P2PSession::create(Mixer::config(), players, transport.socket()));
  value_of(session.finish(warm_up + frames + 1));
  Mixer game;
  std::vector<Reading> readings;
  for (Time::time_point tick = Time::now(); !session.end_reason(); tick += session.frame_period()) {
    std::this_thread::sleep_until(tick);
    const int frame = session.current_frame();
    const auto input = static_cast<std::uint16_t>(
        rollback::detail::Random(static_cast<unsigned>((frame / 10 * 2) + side)).next());
    value_of(session.set_input(side, rollback::bytes_of(input)));
    value_of(session.tick(game));
    if (frame == (readings.empty() ? warm_up : warm_up + frames)) {
      readings.emplace_back(session);
    }
  }
  insist(session.end_reason() == rollback::EndReason::finished, "the match did not finish");
  const Reading& first = readings.at(0);
  const Reading& last = readings.at(1);
  std::cout << sides.name << ", side " << side << ": " << std::fixed << std::setprecision(0)
            << (last.bytes - first.bytes) / 2 / frames << " bytes and "
            << 1e6 * static_cast<double>(last.cpu - first.cpu) / CLOCKS_PER_SEC / frames
            << " us of CPU a frame; " << last.stats.stalls - first.stats.stalls << " stalls of "
            << last.stats.stalled_ticks - first.stats.stalled_ticks << " ticks in all\n";
}

// Each side is a process, so that it has its own threads and CPU time.
bool measure_match(const Sides& sides, int seconds) {
  const pid_t guest = fork();
  insist(guest >= 0, "fork failed");
  if (guest == 0) {
    play(sides, 1, *sides.open(1, "0", Address::from_ipv4({192, 0, 2, 2}, 7000)), 60 * seconds);
    return true;
  }
  play(sides, 0, *sides.open(0, "7000", std::nullopt), 60 * seconds);
  int status = 0;
  return waitpid(guest, &status, 0) == guest && status == 0;
}

}  // namespace

int main(int argc, char** argv) try {
  insist(argc == 2 || argc == 3, "give a transport, and for a match its length in seconds");
  const Sides sides{argv[1]};
  if (argc == 3) {
    return measure_match(sides, std::stoi(argv[2])) ? 0 : 1;
  }
  measure_latency(sides);
  return 0;
} catch (const std::exception& failure) {
  std::cerr << "transport_bench: " << failure.what() << '\n';
  return 2;
}
