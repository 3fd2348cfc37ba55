// The mean tick of a match on wifi whose large state changes a little in each frame.

#include <chrono>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <rollback/p2p_session.hpp>
#include <rollback/simulator.hpp>
#include <rollback/tracked_memory.hpp>

#include "bench/faulting_pages.hpp"
#include "bench/require.hpp"
#include "src/basics/random.hpp"

namespace rollback::bench {
namespace {

using namespace std::chrono_literals;

enum class Writes { hot, random, all };
enum class Saving { copying, faulting, automatic, mprotect, comparing, marks };

constexpr std::size_t page = 4096;
constexpr int warm_up_frames = 180;

// It writes a word in 1% of its pages, or in all. Of hot pages, one in ten is new in each frame.
class PagedGame final : public Game {
public:
  PagedGame(std::size_t size, Writes writes, Saving saving) : writes_(writes) {
    if (saving == Saving::copying) {
      plain_.resize(size);
      bytes_ = plain_;
    } else {
      const Tracking tracking =
          std::array{
              Tracking::marks,    Tracking::marks,     Tracking::automatic,
              Tracking::mprotect, Tracking::comparing, Tracking::marks}[static_cast<std::size_t>(
              saving)];
      memory_ = require(TrackedMemory::create({.size = size, .tracking = tracking}));
      bytes_ = memory_->bytes();
    }
    // Pages of zeros would cost nothing to keep.
    std::ranges::fill(bytes_, std::byte{1});
    marks_ = saving == Saving::marks;
    if (saving == Saving::faulting) {
      faults_ = std::make_unique<FaultingPages>(*memory_);
    }
  }

  Config config() {
    return {
        .input_size = 1, .max_state_size = plain_.size(), .memory = memory_ ? &*memory_ : nullptr};
  }

  std::size_t save(std::span<std::byte> buffer) override {
    std::ranges::copy(plain_, buffer.begin());
    if (faults_) {
      faults_->protect();
    }
    return plain_.size();
  }

  void load(Bytes state) override { std::ranges::copy(state, plain_.begin()); }

  void advance(const Step& step) override {
    const std::size_t pages = bytes_.size() / page;
    const auto frame = static_cast<std::uint64_t>(step.frame);
    const std::uint64_t pressed = std::to_integer<std::uint64_t>(step.inputs[0].bytes[0]) +
                                  (std::to_integer<std::uint64_t>(step.inputs[1].bytes[0]) << 8U);
    for (std::size_t lane = 0; lane < (writes_ == Writes::all ? pages : (pages + 99) / 100);
         ++lane) {
      const std::uint64_t epoch = writes_ == Writes::hot ? (frame + lane) / 10 : frame;
      const std::size_t chosen =
          writes_ == Writes::all ? lane : detail::Random((epoch << 32U) + lane).below(pages);
      const std::span<std::byte> word = bytes_.subspan((chosen * page) + (frame % 512 * 8), 8);
      if (marks_) {
        memory_->mark(word);
      }
      const std::uint64_t value = (frame << 16U) + pressed;
      std::memcpy(word.data(), &value, word.size());
    }
  }

private:
  Writes writes_;
  std::vector<std::byte> plain_;
  std::optional<TrackedMemory> memory_;
  std::unique_ptr<FaultingPages> faults_;
  std::span<std::byte> bytes_;
  bool marks_ = false;
};

// The opponent writes nothing, so that only one machine's memory is in the caches.
class Opponent final : public Game {
public:
  std::size_t save(std::span<std::byte> /*buffer*/) override { return 0; }
  void load(Bytes /*state*/) override {}
  void advance(const Step& /*step*/) override {}
};

void play_large_state(benchmark::State& state, Writes writes, Saving saving, int run_ahead) {
  const std::size_t size = static_cast<std::size_t>(state.range(0)) << 20U;
  auto network = require(
      SimulatedNetwork::create({.conditions = {.delay = 50ms, .jitter = 10ms, .loss = 0.02}}));
  PagedGame game(size, writes, saving);
  Opponent opponent;
  const std::array sockets{require(network.add_socket(Address::from_id(0))),
                           require(network.add_socket(Address::from_id(1)))};
  const auto session_of = [&](std::size_t slot, Config settings) {
    std::array players{Player::remote(Address::from_id(0)), Player::remote(Address::from_id(1))};
    players[slot] = Player::local();
    settings.clock = &network.clock();
    settings.seed = slot;
    return require(P2PSession::create(settings, players, *sockets[slot]));
  };
  Config config = game.config();
  config.run_ahead = run_ahead;
  // The handshake compares the regions.
  TrackedMemory idle = require(TrackedMemory::create({.size = size, .tracking = Tracking::marks}));
  P2PSession other = session_of(
      1,
      {.input_size = 1, .max_state_size = 1, .memory = config.memory != nullptr ? &idle : nullptr});
  const std::size_t resident_before = resident_bytes();
  std::array sessions{session_of(0, config), std::move(other)};

  detail::Random random(1);
  const auto play_frame = [&] {
    for (const int slot : {0, 1}) {
      if (random.below(6) == 0) {
        const auto pressed = static_cast<std::byte>(random.next());
        require(sessions[static_cast<std::size_t>(slot)].set_input(slot, {&pressed, 1}));
      }
    }
    network.advance(8333us);
    require(sessions[1].tick(opponent));
    network.advance(8334us);
    const Duration start = thread_time();
    require(sessions[0].tick(game));
    return thread_time() - start;
  };
  for (int frame = 0; frame < warm_up_frames; ++frame) {
    play_frame();
  }
  const SessionStats before = sessions[0].stats();
  for ([[maybe_unused]] auto frame : state) {
    state.SetIterationTime(std::chrono::duration<double>(play_frame()).count());
  }
  const SessionStats after = sessions[0].stats();
  if (after.frames_advanced - before.frames_advanced <
      static_cast<std::uint64_t>(state.iterations()) * 9 / 10) {
    state.SkipWithError("the match stood still");
  }
  state.counters["saves"] = {static_cast<double>(after.saves - before.saves),
                             benchmark::Counter::kAvgIterations};
  state.counters["memory"] =
      static_cast<double>(resident_bytes() - resident_before) / static_cast<double>(size);
}

void add_case(const std::string& name, int mebibytes, Writes writes, Saving saving, int run_ahead) {
  benchmark::RegisterBenchmark(("large_state/" + name).c_str(), play_large_state, writes, saving,
                               run_ahead)
      ->Arg(mebibytes)
      ->Iterations(600)
      ->UseManualTime()
      ->Unit(benchmark::kMicrosecond);
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): BENCHMARK registers in the same way.
const bool registered = [] {
  const std::array<std::pair<Saving, std::string>, 6> savings{{{Saving::copying, "copying"},
                                                               {Saving::faulting, "faulting"},
                                                               {Saving::automatic, "automatic"},
                                                               {Saving::mprotect, "mprotect"},
                                                               {Saving::comparing, "comparing"},
                                                               {Saving::marks, "marks"}}};
  for (const int mebibytes : {1, 16, 64, 256}) {
    for (const auto& [writes, writes_name] :
         {std::pair(Writes::hot, "hot/"), {Writes::random, "random/"}, {Writes::all, "all/"}}) {
      for (const auto& [saving, saving_name] : savings) {
        // A copied state has at most 64 MiB, and the slowest cases would take minutes.
        const bool slow =
            writes == Writes::all || saving == Saving::copying || saving == Saving::comparing;
        const bool slowest = writes == Writes::all && saving == Saving::faulting;
        if ((!slow || mebibytes <= 64) && (!slowest || mebibytes <= 16)) {
          add_case(writes_name + saving_name, mebibytes, writes, saving, 0);
        }
      }
    }
  }
  for (const auto& [saving, saving_name] : savings) {
    add_case("run_ahead/" + saving_name, 16, Writes::hot, saving, 2);
  }
  return true;
}();

}  // namespace
}  // namespace rollback::bench
