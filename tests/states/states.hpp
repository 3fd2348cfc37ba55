#pragma once

// Matches with large states, on the link that the figures in docs/performance.md are for.

#include <rollback/replay_session.hpp>

#include "tests/native/native_match.hpp"

namespace rollback::test {

inline constexpr LinkConditions megabyte_link{.delay = 50ms, .loss = 0.02, .bandwidth = 8'000'000};

// For the tests that print the figures. Emulators skip them, since they copy many megabytes.
inline std::uint64_t figure_seeds() {
  if (std::getenv("ROLLBACK_FIGURES") != nullptr) {
    return 20;
  }
  return runs_long_tests() ? 1 : 0;
}

inline ByteVector noise(std::size_t size, std::uint64_t seed) {
  ByteVector bytes(size);
  detail::Random random(seed);
  for (std::size_t start = 0; start < size; start += 8) {
    const std::uint64_t word = random.next();
    std::memcpy(&bytes[start], &word, std::min(sizeof(word), size - start));
  }
  return bytes;
}

// Before the machine's session is made.
inline void give_memory(Machine& machine, const ByteVector& memory) {
  machine.game.memory = memory;
  machine.game.takes_any_state = true;
  machine.config.max_state_size = sizeof(HashGame::State) + memory.size();
}

inline void give_memory(Match& match, const ByteVector& memory) {
  for (const auto& machine : match.machines()) {
    give_memory(*machine, memory);
  }
}

// The test then spends its time on the transfer, and not on copying states.
inline void save_rarely(Match& match) {
  match.script = [](int, Frame, std::span<std::byte>) {};
  for (const auto& machine : match.machines()) {
    machine->config.save_interval = limits::max_save_interval;
  }
}

inline bool all_have(Match& match, EventKind kind, int count = 1) {
  return std::ranges::all_of(match.machines(), [&](const auto& machine) {
    return !machine->session || machine->count(kind) >= count;
  });
}

// For rewrite(): only `victim` finds a note on one row near frame 100.
inline auto note_for(std::size_t victim, wire::Note::Kind kind) {
  return [=, noted = no_frame](std::size_t to, wire::Data& data) mutable {
    const Frame last = data.rows.first + data.rows.count - 1;
    if (to == victim && data.rows.count > 0 && last >= 100 &&
        (noted == no_frame || noted == last)) {
      noted = last;
      data.rows.note = {.kind = kind};
    }
    return true;
  };
}

// The machines play at full speed, and compare checksums that are all equal.
inline void check_in_sync(Match& match, const Machines& group) {
  match.run(1s);
  const auto totals = [&] {
    std::pair<std::uint64_t, int> sums;
    for (const std::size_t machine : group) {
      sums.first += machine == group[0]
                        ? 0
                        : match[machine].peer(static_cast<int>(group[0])).checksums_compared;
      sums.second += match[machine].count(EventKind::desync_detected);
    }
    return sums;
  };
  const auto [compared, desyncs] = totals();
  check_full_speed(match, group);
  CHECK(totals().first >= compared + (2 * (group.size() - 1)));
  CHECK(totals().second == desyncs);
  CHECK(match.allocations == 0);
}

// The whole recording so far. It is added to `file`.
inline void drain_recording(Machine& machine, ByteVector& file) {
  ByteVector part(4096);
  while (const std::size_t size = machine.session->drain_recording(part)) {
    file.insert(file.end(), part.begin(), part.begin() + static_cast<std::ptrdiff_t>(size));
  }
}

}  // namespace rollback::test
