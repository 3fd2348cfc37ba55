// The transfer itself, by way of a match that starts from a state.

#include <rollback/zstd.hpp>

#include "tests/states/states.hpp"

namespace rollback::test {
namespace {

// Machine 0 has `ours`, and the others begin with `theirs`.
Match transfer(std::size_t machines, const LinkConditions& link, const ByteVector& ours,
               const ByteVector& theirs, std::uint64_t seed = 1) {
  MatchSetup setup = native_setup(machines, link, seed);
  setup.config.starting_player = 0;
  Match match(setup);
  give_memory(match, theirs);
  give_memory(match[0], ours);
  save_rarely(match);
  return match;
}

// Returns the bytes that machine 0 sent to machine 1.
std::uint64_t complete_transfer(Match& match, Duration limit = 30s) {
  const ByteVector ours = match[0].game.memory;
  REQUIRE(match.run_until([&] { return match[1].count(EventKind::snapshot_loaded) == 1; }, limit));
  // Frame 0 may have run, and writes one byte.
  std::size_t different = 0;
  for (std::size_t index = 0; index < ours.size(); ++index) {
    different += ours[index] != match[1].game.memory[index] ? 1U : 0U;
  }
  CHECK(different <= 1);
  CHECK(match.allocations == 0);
  return match[0].peer(1).bytes_sent;
}

TEST_CASE("states of any size arrive whole, through loss, duplicates and reordering") {
  constexpr std::size_t header = sizeof(HashGame::State);
  std::uint64_t seed = 0;
  for (const std::size_t size :
       {16U, 255U, 256U, 257U, 8192U, 8193U, 131'072U, 131'073U, 2'097'152U, 2'097'153U}) {
    INFO("size " << size);
    const ByteVector ours = noise(size - header, ++seed);
    ByteVector theirs = size < 200'000 ? noise(size - header, 99) : ours;
    for (std::size_t index = theirs.size(); index > 0;
         index -= std::min<std::size_t>(index, 300'000)) {
      theirs[index - 1] ^= std::byte{1};
    }
    Match match = transfer(2, lossy_link, ours, theirs, seed);
    complete_transfer(match);
  }
}

TEST_CASE("only the blocks that differ are sent, up to the largest state" *
          doctest::skip(!runs_long_tests())) {
  const ByteVector ours = noise(limits::max_state_size - sizeof(HashGame::State), 1);
  ByteVector theirs = ours;
  theirs[40'000'000] ^= std::byte{1};
  theirs.back() ^= std::byte{1};
  Match match = transfer(2, megabyte_link, ours, theirs);
  for (const auto& machine : match.machines()) {
    machine->config.max_prediction = 0;
    machine->config.save_interval = 1;
    machine->config.hot_join = HotJoinMode::off;
  }
  CHECK(complete_transfer(match, 3s) < 25'000);
}

TEST_CASE("a transfer reports its progress, and needs no large datagram") {
  Match match = transfer(2, megabyte_link, noise(400'000, 1), noise(400'000, 2));
  match[0].tap.datagram_size = match[1].tap.datagram_size = 342;
  std::vector<std::uint64_t> done;
  match[1].after_tick = [&](Machine& machine) {
    if (const auto progress = machine.session->progress()) {
      CHECK(progress->activity == Activity::receiving_state);
      CHECK(progress->total == 400'016);
      done.push_back(progress->done);
    }
  };
  complete_transfer(match);
  CHECK(std::ranges::is_sorted(done));
  CHECK(done.front() == 0);
  CHECK(done.back() > 350'000);
  CHECK(!match[1].session->progress());
  CHECK(match[0].tap.largest_sent <= 342);
}

TEST_CASE("a transfer fills a fast link and a narrow one") {
  for (const std::uint64_t bandwidth : {100'000U, 1'000'000U, 8'000'000U}) {
    INFO(bandwidth << " bit/s");
    const auto size = static_cast<std::size_t>(bandwidth);  // Eight seconds' worth.
    Match match = transfer(2, {.delay = 50ms, .jitter = 5ms, .loss = 0.02, .bandwidth = bandwidth},
                           noise(size, 1), noise(size, 2));
    CHECK(complete_transfer(match, 16s) < size * 5 / 4);
    CHECK(match.network.stats().queue_drops == 0);
  }
}

#ifdef ROLLBACK_HAS_ZSTD
TEST_CASE("a state is compressed only if both machines have zstd") {
  // A stretch that does not compress lies between two that do.
  ByteVector ours = noise(600'000, 1);
  for (std::size_t index = 0; index < ours.size(); ++index) {
    ours[index] = index / 100'000 == 2 || index % 64 == 0 ? ours[index] : std::byte{7};
  }
  for (const unsigned have : {0U, 1U, 2U, 3U}) {
    INFO("mask " << have);
    Match match = transfer(2, megabyte_link, ours, ByteVector(ours.size()));
    match[0].config.zstd = (have & 1U) != 0 ? zstd() : nullptr;
    match[1].config.zstd = (have & 2U) != 0 ? zstd() : nullptr;
    const std::uint64_t sent = complete_transfer(match);
    CHECK((have == 3 ? sent < 160'000 : sent > 600'000));
  }
}

TEST_CASE("a Piece that expands to more than its cells is discarded") {
  Match match =
      transfer(2, {.delay = 20ms}, ByteVector(100'000, std::byte{1}), ByteVector(100'000));
  match[0].config.zstd = match[1].config.zstd = zstd();
  int lies = 0;
  rewrite(match, 0, [&](std::size_t, wire::Piece& piece) {
    if (piece.zstd && piece.count > 1 && lies < 3) {
      piece.count = 1;
      ++lies;
    }
    return true;
  });
  complete_transfer(match);
  CHECK(match[1].session->stats().rejected[RejectReason::bad_length] == 3);
}
#endif

TEST_CASE("Fetches and Pieces that lie outside a state are harmless") {
  Match match = transfer(2, {.delay = 20ms}, noise(100'000, 1), noise(100'000, 2));
  detail::Random random(1);
  const auto sometimes = [&](auto& field) {
    using Field = std::remove_reference_t<decltype(field)>;
    if (random.chance(0.02)) {
      field = static_cast<Field>(~std::uint64_t{0} - random.below(2));
    }
  };
  rewrite(match, 1, [&](std::size_t, wire::Fetch& fetch) {
    sometimes(fetch.runs.items[0].first);
    sometimes(fetch.runs.items[0].count);
    sometimes(fetch.budget);
    return true;
  });
  rewrite(match, 0, [&](std::size_t, wire::Piece& piece) {
    sometimes(piece.first);
    sometimes(piece.count);
    sometimes(piece.serial);
    sometimes(piece.zstd);
    return true;
  });
  complete_transfer(match);
  CHECK(match[1].session->stats().rejected[RejectReason::bad_value] > 0);
}

}  // namespace
}  // namespace rollback::test
