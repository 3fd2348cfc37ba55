// Tracked memory in a signed record.

#include "tests/evidence/signed_match.hpp"
#include "tests/memory/regions.hpp"

namespace rollback::test {
namespace {

TEST_CASE("a signed record covers a region, whether or not that travels") {
  for (const std::size_t size : {std::size_t{10'000}, limits::max_state_size}) {
    if (size > 10'000 && !runs_long_tests()) {
      continue;
    }
    for (const bool tampers : {false, true}) {
      INFO(size << " bytes, tampers: " << tampers);
      std::deque<TrackedMemory> regions;
      const auto fresh = [&] {
        return &regions.emplace_back(must(TrackedMemory::create({.size = size})));
      };
      SignedSetup setup;
      setup.config.max_prediction = 4;
      setup.memory_for_each = fresh;
      SignedMatch match(setup);
      match.run(40);
      regions[1].bytes()[9000] = std::byte{tampers};
      match.finish_at(150);

      TallyGame game;
      Config config = match.setup.config;
      config.memory = fresh();
      const Replay replay = must(Replay::parse(match.file_of(0)));
      const evidence::Verdict verdict = must(
          evidence::verify_replay(replay, {.keys = match.keys, .game = &game, .config = config}));
      CHECK(verdict.finished);
      CHECK(verdict.findings.empty() == !tampers);
      CHECK(std::ranges::any_of(verdict.findings, [](const evidence::Finding& finding) {
              return finding.kind == evidence::FindingKind::wrong_state && finding.player == 1;
            }) == tampers);
    }
  }
}

// It counts its frames in the region too.
struct CountingGame final : Game {
  explicit CountingGame(TrackedMemory& region) : memory(region) {}

  std::size_t save(std::span<std::byte> buffer) override { return tally.save(buffer); }
  void load(Bytes state) override { tally.load(state); }
  void advance(const Step& step) override {
    tally.advance(step);
    memory.bytes()[0] = static_cast<std::byte>(step.frame + 1);
  }

  TrackedMemory& memory;
  TallyGame tally;
};

TEST_CASE("a region that does not travel is left in the state that everybody vouched for") {
  std::deque<TrackedMemory> regions;
  const auto fresh = [&] {
    return &regions.emplace_back(must(TrackedMemory::create({.size = 5000, .portable = false})));
  };
  SignedSetup setup;
  setup.memory_for_each = fresh;
  SignedMatch match(setup);
  match.run(120);
  match[1].witness.reset();
  match.finish_at(240);

  Config config = match.setup.config;
  config.memory = fresh();
  CountingGame game(*config.memory);
  const Replay replay = must(Replay::parse(match.file_of(0)));
  const evidence::Verdict verdict =
      must(evidence::verify_replay(replay, {.keys = match.keys, .game = &game, .config = config}));
  REQUIRE(verdict.vouched_frames < verdict.signed_frames[0]);
  TallyGame expected;
  for (Frame frame = 0; frame < verdict.vouched_frames; ++frame) {
    expected.advance({.frame = frame, .inputs = replay.frame(frame)->inputs()});
  }
  CHECK(game.tally.words == expected.words);
  CHECK(std::to_integer<Frame>(game.memory.bytes()[0]) == verdict.vouched_frames);
}

}  // namespace
}  // namespace rollback::test
