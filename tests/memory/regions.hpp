#pragma once

// Matches whose games also write all over a TrackedMemory.

#include <deque>

#include <rollback/tracked_heap.hpp>

#include "tests/states/states.hpp"

namespace rollback::test {

// Every means that this system has.
inline std::vector<Tracking> trackings() {
  std::vector<Tracking> found;
  for (const Tracking tracking : {Tracking::userfaultfd, Tracking::write_watch, Tracking::mprotect,
                                  Tracking::comparing, Tracking::marks}) {
    if (TrackedMemory::create({.size = 1, .tracking = tracking})) {
      found.push_back(tracking);
    }
  }
  return found;
}

// Some frames write nothing and some nearly everything. A write may cross pages, or restore zeros.
inline void scribble(std::span<std::byte> bytes, std::uint64_t seed, TrackedMemory* memory) {
  detail::Random random(seed);
  const auto write = [&](std::size_t offset, std::size_t size, std::uint64_t value) {
    const std::span<std::byte> place = bytes.subspan(offset, std::min(size, bytes.size() - offset));
    if (memory != nullptr && memory->tracking() == Tracking::marks) {
      memory->mark(place);
    }
    std::ranges::fill(place, static_cast<std::byte>(value % 3));
  };
  const auto below = [&](std::size_t bound) {
    return static_cast<std::size_t>(random.below(bound));
  };
  for (std::size_t count = below(5); count > 0; --count) {
    const std::size_t offset =
        below(count == 1 ? std::min<std::size_t>(bytes.size(), 9000) : bytes.size());
    const std::size_t size = 1 + below(count == 4 ? 10'000 : 16);
    write(offset, size, random.next());
  }
  if (random.chance(0.02) && bytes.size() < 1'000'000) {
    write(0, bytes.size(), random.next());
  }
}

inline void let_scribble(HashGame& game, TrackedMemory& memory) {
  game.takes_any_state = true;
  game.after_step = [&memory](std::uint64_t hash) { scribble(memory.bytes(), hash, &memory); };
}

// The region after those frames, without the library.
inline ByteVector scribbled(std::size_t size, const std::vector<std::uint64_t>& hashes) {
  ByteVector bytes(size);
  for (const std::uint64_t hash : hashes) {
    scribble(bytes, hash, nullptr);
  }
  return bytes;
}

// Protocol v2 does not compare regions, so only one machine needs one.
inline MatchSetup one_sided(const LinkConditions& link = MatchSetup().link) {
  MatchSetup setup{.link = link};
  setup.config.protocol = Protocol::v2;
  return setup;
}

// The machines take turns through the system's means. The regions outlive the sessions.
struct TrackedMatch {
  TrackedMatch(const MatchSetup& setup, TrackedMemoryConfig config) : match(setup) {
    const std::vector<Tracking> means = trackings();
    for (const auto& machine : match.machines()) {
      config.tracking =
          means[(static_cast<std::size_t>(setup.seed) + regions.size()) % means.size()];
      machine->config.memory = &regions.emplace_back(must(TrackedMemory::create(config)));
      let_scribble(machine->game, regions.back());
    }
  }

  void finish_at(Frame last) {
    for (const auto& machine : match.machines()) {
      must(machine->session->finish(last));
    }
    REQUIRE(match.run_until_ended());
  }

  std::deque<TrackedMemory> regions;
  Match match;
};

}  // namespace rollback::test
