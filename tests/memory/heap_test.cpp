// The heap inside a region.

#include <map>
#include <string>

#include "tests/memory/regions.hpp"

namespace rollback::test {
namespace {

TEST_CASE("blocks never overlap, keep their bytes, and all come back") {
  for (std::uint64_t seed = 0; seed < seeds(20); ++seed) {
    INFO("seed " << seed);
    TrackedMemory memory = must(TrackedMemory::create({.size = 200'000}));
    TrackedHeap heap(memory, 100);
    detail::Random random(seed);
    std::array<std::span<std::byte>, 200> blocks{};
    int refusals = 0;
    for (int turn = 0; turn < 3000; ++turn) {
      const auto index = static_cast<std::size_t>(random.below(blocks.size()));
      const auto filler = static_cast<std::byte>(index);
      std::span<std::byte>& block = blocks[index];
      const auto size = static_cast<std::size_t>(random.below(random.chance(0.1) ? 30'000 : 100));
      auto* moved = static_cast<std::byte*>(heap.reallocate(block.data(), size));
      const bool refused = moved == nullptr && size > 0;
      REQUIRE((!refused || size > block.size()));
      refusals += refused ? 1 : 0;
      const std::size_t kept = std::min(size, block.size());
      block = refused ? block : std::span(moved, size);
      REQUIRE(std::ranges::count(block.first(kept), filler) == static_cast<std::ptrdiff_t>(kept));
      REQUIRE(reinterpret_cast<std::uintptr_t>(block.data()) % 16 == 0);
      REQUIRE((block.empty() || &block.back() <= &memory.bytes().back()));
      std::ranges::fill(block, filler);
    }
    CHECK(refusals > 0);
    for (const std::span<std::byte> block : blocks) {
      CHECK(heap.reallocate(block.data(), 0) == nullptr);
    }
    CHECK(heap.used() == 0);
    CHECK(heap.reallocate(nullptr, 199'000) != nullptr);
    CHECK(std::ranges::equal(memory.bytes().first(100), ByteVector(100)));
  }
}

TEST_CASE("the heap aligns, and says when it is full") {
  TrackedMemory memory = must(TrackedMemory::create({.size = 100'000}));
  TrackedHeap heap(memory);
  std::vector<std::pair<void*, std::size_t>> blocks;
  for (std::size_t alignment = 1; alignment <= 4096; alignment *= 2) {
    blocks.emplace_back(heap.allocate(24, alignment), alignment);
    CHECK(reinterpret_cast<std::uintptr_t>(blocks.back().first) % alignment == 0);
  }
  CHECK(heap.used() == blocks.size() * 32);
  for (const auto& [block, alignment] : blocks) {
    heap.deallocate(block, 24, alignment);
  }
  CHECK(heap.used() == 0);
  CHECK_THROWS_AS(static_cast<void>(heap.allocate(100'000)), std::bad_alloc);
  CHECK(heap.reallocate(nullptr, ~std::size_t{0}) == nullptr);
  CHECK(TrackedHeap(memory, 99'900).reallocate(nullptr, 1) == nullptr);
  CHECK(TrackedHeap(memory, ~std::size_t{0}).used() == 0);
}

TEST_CASE("a block that has been freed cannot be freed or resized again") {
  std::array<std::size_t, 4> order{0, 1, 2, 3};  // So each merges with either neighbour, or none.
  for (bool more = true; more; more = std::ranges::next_permutation(order).found) {
    TrackedMemory memory = must(TrackedMemory::create({.size = 4096}));
    TrackedHeap heap(memory);
    const std::array blocks{heap.allocate(40), heap.allocate(40), heap.allocate(40),
                            heap.allocate(40)};
    for (const std::size_t index : order) {
      heap.deallocate(blocks.at(index), 40);
      const ByteVector before(memory.bytes().begin(), memory.bytes().end());
      CHECK(heap.reallocate(blocks.at(index), 0) == nullptr);
      CHECK(heap.reallocate(blocks.at(order[0]), 8) == nullptr);
      REQUIRE(std::ranges::equal(memory.bytes(), before));
    }
    CHECK(heap.used() == 0);
  }
}

TEST_CASE("the heap leaves alone an address where none of its blocks can begin") {
  TrackedMemory memory = must(TrackedMemory::create({.size = 4096}));
  TrackedHeap heap(memory, 64);
  auto* const block = static_cast<std::byte*>(heap.allocate(40));
  const ByteVector before(memory.bytes().begin(), memory.bytes().end());
  std::byte outside{};
  for (std::byte* address : {&outside, memory.bytes().data(), block + 1, block + 1024}) {
    CHECK(heap.reallocate(address, 0) == nullptr);
    CHECK(TrackedHeap(memory, 4096).reallocate(address, 8) == nullptr);
  }
  CHECK(std::ranges::equal(memory.bytes(), before));
}

TEST_CASE("a heap of offsets is the same on every machine, and marks its own writes") {
  TrackedMatch tracked(mesh_setup(trackings().size(), wifi_link), {.size = 1 << 20});
  for (std::size_t machine = 0; machine < tracked.regions.size(); ++machine) {
    tracked.match[machine].game.after_step = [&memory =
                                                  tracked.regions[machine]](std::uint64_t hash) {
      std::byte* const base = memory.bytes().data();
      const std::span<std::byte> root =
          memory.bytes().subspan(static_cast<std::size_t>(hash % 16 * 4), 4);
      std::uint32_t offset = 0;
      std::memcpy(&offset, root.data(), root.size());
      const auto size = static_cast<std::size_t>(1 + ((hash >> 8U) % 20'000));
      auto* block = static_cast<std::byte*>(
          TrackedHeap(memory, 64).reallocate(offset != 0 ? base + offset : nullptr, size));
      offset = static_cast<std::uint32_t>(block - base);
      memory.mark(root);
      std::memcpy(root.data(), &offset, root.size());
      memory.mark({block, 1});
      *block = static_cast<std::byte>(hash);
    };
  }
  tracked.match.run(5s);
  tracked.match.check_agreement();
  CHECK(tracked.match[0].peer(1).checksums_compared > 3);
}

TEST_CASE("standard containers in the heap are rolled back with no serialiser") {
  using Names = std::pmr::map<std::uint64_t, std::pmr::string>;
  const auto update = [](Names& names, std::uint64_t hash) {
    names[hash % 50].append(static_cast<std::size_t>(hash % 97), 'x');
    names.erase((hash >> 8U) % 100);
  };
  TrackedMemory memory = must(TrackedMemory::create({.size = 1 << 20, .portable = false}));
  TrackedHeap heap(memory, sizeof(Names));
  Names& names = *::new (memory.bytes().data()) Names(&heap);
  Match match(one_sided(wifi_link));
  match[0].config.memory = &memory;
  match[0].game.after_step = [&](std::uint64_t hash) { update(names, hash); };
  match.run(5s);
  REQUIRE(match[0].session->stats().rollbacks > 10);
  Names expected;
  for (const std::uint64_t hash : match[0].game.hashes) {
    update(expected, hash);
  }
  CHECK(names == expected);
}

}  // namespace
}  // namespace rollback::test
