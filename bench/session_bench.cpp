// A frame of the cost workload, and what garbage adds to it.

#include <algorithm>
#include <deque>
#include <functional>
#include <random>

#include <benchmark/benchmark.h>

#include <rollback/envelope_socket.hpp>

#include "bench/cost_workload.hpp"
#include "bench/require.hpp"

namespace rollback::bench {
namespace {

enum class Transport { plain, envelope };
enum class Garbage { random, altered };

// Owns the envelopes of one workload.
class Envelopes {
public:
  Envelopes(Transport transport, std::size_t peers) : transport_(transport), peers_(peers) {
    for (std::size_t pair = 0; pair < peers * peers; ++pair) {
      keys_.push_back(require(PairKey::generate()));
    }
  }

  NonBlockingSocket& wrap(NonBlockingSocket& wire, const Clock& clock, std::size_t index) {
    if (transport_ == Transport::plain) {
      return wire;
    }
    EnvelopeSocket& envelope = sockets_.emplace_back(
        require(EnvelopeSocket::create({.local_id = index, .clock = &clock}, wire)));
    for (std::size_t other = 0; other < peers_; ++other) {
      if (other != index) {
        const PairKey& key = keys_[(std::min(index, other) * peers_) + std::max(index, other)];
        require(envelope.add_peer(other, key, Address::from_id(other)));
      }
    }
    return envelope;
  }

  [[nodiscard]] EnvelopeStats::Rejected rejected(std::size_t index) const {
    return sockets_.empty() ? EnvelopeStats::Rejected{} : sockets_[index].stats().rejected;
  }

private:
  Transport transport_;
  std::size_t peers_;
  std::vector<PairKey> keys_;
  std::deque<EnvelopeSocket> sockets_;
};

// Once started, it adds garbage in the name of machine 1 to every receive.
class Flood final : public NonBlockingSocket, private DatagramSink {
public:
  static constexpr std::size_t per_tick = 200;  // Leaves room in the budget for the match.

  void start(Transport transport, Garbage kind) {
    std::mt19937 random(1);
    garbage_.assign(per_tick, sample_);
    for (std::vector<std::byte>& datagram : garbage_) {
      if (kind == Garbage::random) {
        std::ranges::generate(datagram, [&] { return static_cast<std::byte>(random()); });
      } else if (transport == Transport::envelope) {
        datagram.at(7) ^= std::byte{0x40};  // A fresh counter: only authentication can refuse it.
      } else {
        datagram.pop_back();  // Only the last field gives it away.
      }
    }
  }

  void send_to(const Address& to, Bytes datagram) noexcept override { wire->send_to(to, datagram); }

  [[nodiscard]] std::size_t max_datagram_size(const Address& to) const noexcept override {
    return wire->max_datagram_size(to);
  }

  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override {
    sink_ = &sink;
    wire->receive(max_attempts, *this);
    const Address from = Address::from_id(1);
    for (const std::vector<std::byte>& datagram : garbage_) {
      sink.deliver(from, datagram);
    }
  }

  NonBlockingSocket* wire = nullptr;

private:
  void deliver(const Address& from, Bytes datagram) noexcept override {
    if (garbage_.empty()) {
      sample_.assign(datagram.begin(), datagram.end());
    }
    sink_->deliver(from, datagram);
  }

  DatagramSink* sink_ = nullptr;
  std::vector<std::byte> sample_;
  std::vector<std::vector<std::byte>> garbage_;
};

void warm_up(CostWorkload& workload) {
  workload.run(120);
  require(workload.tick(), "the sessions did not start");
}

// An iteration is a frame on one session. A whole number of checksum intervals run at a time.
void run_frames(benchmark::State& state, Transport transport, std::size_t peers, std::size_t size) {
  constexpr int ticks = 60;
  Envelopes envelopes(transport, peers);
  CostWorkload workload(peers, size, std::bind_front(&Envelopes::wrap, &envelopes));
  warm_up(workload);
  while (state.KeepRunningBatch(ticks * static_cast<benchmark::IterationCount>(peers))) {
    require(workload.run(ticks) == ticks, "the sessions stopped advancing");
  }
}

void frame(benchmark::State& state, Transport transport) {
  run_frames(state, transport, static_cast<std::size_t>(state.range(0)), 64);
}

// An iteration is one datagram, and a 200th of a frame of the match that goes on meanwhile.
void reject(benchmark::State& state, Transport transport, Garbage kind) {
  Flood flood;
  Envelopes envelopes(transport, 2);
  CostWorkload workload(
      2, 64, [&](NonBlockingSocket& wire, const Clock& clock, std::size_t index) -> auto& {
        flood.wire = index == 0 ? &wire : flood.wire;
        return envelopes.wrap(index == 0 ? flood : wire, clock, index);
      });
  warm_up(workload);
  flood.start(transport, kind);
  while (state.KeepRunningBatch(Flood::per_tick)) {
    require(workload.tick(), "the sessions stopped advancing");
  }
  const EnvelopeStats::Rejected sealed = envelopes.rejected(0);
  const std::uint64_t rejected = workload.session(0).stats().rejected.total() + sealed.forged +
                                 (kind == Garbage::random ? sealed.malformed + sealed.stale : 0);
  require(std::cmp_equal(rejected, state.iterations()), "the garbage was not rejected as meant");
}

BENCHMARK_CAPTURE(frame, plain, Transport::plain)
    ->ArgName("peers")
    ->RangeMultiplier(2)
    ->Range(2, 16);
BENCHMARK_CAPTURE(frame, envelope, Transport::envelope)
    ->ArgName("peers")
    ->RangeMultiplier(2)
    ->Range(2, 16);
BENCHMARK_CAPTURE(reject, plain_random, Transport::plain, Garbage::random);
BENCHMARK_CAPTURE(reject, plain_truncated, Transport::plain, Garbage::altered);
BENCHMARK_CAPTURE(reject, envelope_random, Transport::envelope, Garbage::random);
BENCHMARK_CAPTURE(reject, envelope_forged, Transport::envelope, Garbage::altered);

}  // namespace
}  // namespace rollback::bench
