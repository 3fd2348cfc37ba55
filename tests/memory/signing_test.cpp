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

}  // namespace
}  // namespace rollback::test
