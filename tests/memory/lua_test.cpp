// A game in Lua, whose whole interpreter lives in the heap.

#include <lua.hpp>

#include <rollback/synctest.hpp>

#include "tests/memory/regions.hpp"

namespace rollback::test {
namespace {

// It makes garbage, closures, strings and a coroutine's stack, and returns a digest of its world.
constexpr const char* lua_game = R"(
  local shots, log, score = {}, {}, 0
  local spawner = coroutine.wrap(function(seed)
    while true do
      for wave = 1, 3 do
        local life = 5 + seed % 40
        seed = coroutine.yield({name = ("shot %d"):format(seed % 1000), step = function(shot)
          life = life - 1
          return life > 0
        end})
      end
    end
  end)
  math.randomseed(7)
  function advance(seed)
    shots[#shots + 1] = spawner(seed)
    for index = #shots, 1, -1 do
      if not shots[index]:step() then
        log[#log % 30 + 1] = table.remove(shots, index).name:rep(math.random(20))
      end
    end
    if not pcall(error, {}) then score = score + #shots end
    if #log == 30 then score, log = score + #table.concat(log), {} end
    return score * 1000 + #log
  end
)";

void* allocate_in_heap(void* heap, void* block, std::size_t /*old_size*/, std::size_t size) {
  return static_cast<TrackedHeap*>(heap)->reallocate(block, size);
}

lua_State* with_game(lua_State* lua) {
  REQUIRE(lua != nullptr);
  luaL_openlibs(lua);
  REQUIRE(luaL_dostring(lua, lua_game) == LUA_OK);
  return lua;
}

std::uint64_t advance_lua(lua_State* lua, std::uint64_t seed) {
  lua_getglobal(lua, "advance");
  lua_pushinteger(lua, static_cast<lua_Integer>(seed >> 1U));
  REQUIRE(lua_pcall(lua, 1, 1, 0) == LUA_OK);
  const auto digest = static_cast<std::uint64_t>(lua_tointeger(lua, -1));
  lua_pop(lua, 1);
  return digest;
}

TEST_CASE("a Lua game rolls back with its whole interpreter in the heap") {
  for (const Tracking tracking : trackings()) {
    if (tracking == Tracking::marks) {
      continue;  // Lua does not mark its writes.
    }
    INFO(to_string(tracking));
    std::deque<TrackedMemory> regions;
    std::deque<TrackedHeap> heaps;
    Match match({.link = wifi_link});
    for (const auto& machine : match.machines()) {
      machine->config.memory = &regions.emplace_back(must(
          TrackedMemory::create({.size = 512 << 10, .tracking = tracking, .portable = false})));
      lua_State* lua =
          with_game(lua_newstate(allocate_in_heap, &heaps.emplace_back(regions.back())));
      // The digest goes into what Game::save writes, so the machines compare it.
      machine->game.after_step = [lua, &game = machine->game](std::uint64_t hash) {
        game.state.hash += advance_lua(lua, hash);
      };
    }
    match.run(20s);
    CHECK(match[0].session->stats().rollbacks > 100);
    CHECK(match[0].peer(1).checksums_compared > 15);
    CHECK(match[0].count(EventKind::desync_detected) == 0);

    lua_State* plain = with_game(luaL_newstate());
    HashGame offline;
    offline.after_step = [&](std::uint64_t hash) {
      offline.state.hash += advance_lua(plain, hash);
    };
    for (Frame frame = 0; frame < match[0].frames_observed; ++frame) {
      const std::array<Input, 2> inputs{{{match[0].input(frame, 0)}, {match[0].input(frame, 1)}}};
      offline.advance({.frame = frame, .inputs = inputs});
    }
    CHECK(offline.hashes.back() == match[0].game.hashes.at(offline.hashes.size() - 1));
    lua_close(plain);
  }
}

// With `cheats`, it keeps a number outside the heap.
class LuaGame final : public Game {
public:
  LuaGame(TrackedMemory* memory, bool cheats)
      : heap_(*memory), lua_(with_game(lua_newstate(allocate_in_heap, &heap_))), cheats_(cheats) {}

  std::size_t save(std::span<std::byte> buffer) override {
    std::memcpy(buffer.data(), &digest_, sizeof digest_);
    return sizeof digest_;
  }
  void load(Bytes state) override { std::memcpy(&digest_, state.data(), sizeof digest_); }
  void advance(const Step& step) override {
    steps_ += cheats_ ? 2 : 0;
    digest_ += advance_lua(lua_, checksum_of(step.inputs[0].bytes).low + steps_);
  }

private:
  TrackedHeap heap_;
  lua_State* lua_;
  bool cheats_;
  std::uint64_t digest_ = 0;
  std::uint64_t steps_ = 0;
};

// Lua leaves addresses of the C stack in its heap, so only the digests can be compared.
TEST_CASE("the synctest passes a Lua game, unless it keeps a number outside the heap") {
  for (const bool cheats : {false, true}) {
    TrackedMemory memory = must(TrackedMemory::create({.size = 256 << 10, .portable = false}));
    const SyncTestReport report = run_synctest<LuaGame>(
        {.input_size = 1, .max_state_size = 8, .max_prediction = 2, .memory = &memory},
        {.frames = 150, .failure_path = {}, .use_checksum = true}, &memory, cheats);
    INFO(report.to_string());
    CHECK(static_cast<bool>(report) == !cheats);
  }
}

}  // namespace
}  // namespace rollback::test
