// Tracked memory in the synctest, and with a game that fails.

#include <rollback/synctest.hpp>

#include "tests/memory/regions.hpp"

namespace rollback::test {
namespace {

// It adds the inputs up, in pages that they choose.
class Tally final : public Game {
public:
  enum class Bug { none, forgets_a_mark, counts_its_steps };

  Tally(TrackedMemory* memory, Bug bug) : memory_(memory), bug_(bug) {
    memory->bytes()[100] = static_cast<std::byte>(std::to_integer<int>(memory->bytes()[100]) + 1);
  }

  std::size_t save(std::span<std::byte> /*buffer*/) override { return 0; }
  void load(Bytes /*state*/) override {}
  void advance(const Step& step) override {
    const auto pressed = std::to_integer<std::size_t>(step.inputs[0].bytes[0]);
    std::byte& cell = memory_->bytes()[pressed % 4 * 4096];
    memory_->mark({&cell, 1});
    cell = static_cast<std::byte>(std::to_integer<std::size_t>(cell) + pressed);
    if (bug_ != Bug::none && step.frame == 20) {
      std::byte& other = memory_->bytes()[20'000];
      memory_->mark({&other, bug_ == Bug::forgets_a_mark ? 0U : 1U});
      other = static_cast<std::byte>(bug_ == Bug::forgets_a_mark ? 1 : ++steps_);
    }
  }
  void describe_memory(Bytes /*memory*/, StateDescription& description) const override {
    description.add<std::uint8_t>("steps", 20'000);
  }

private:
  TrackedMemory* memory_;
  Bug bug_;
  int steps_ = 0;
};

TEST_CASE("the synctest covers a region, and finds a write that was not marked") {
  for (const Tracking tracking : {Tracking::marks, Tracking::automatic}) {
    for (const bool portable : {true, false}) {
      INFO(to_string(tracking) << ", portable: " << portable);
      const auto run = [&](Tally::Bug bug) {
        TrackedMemory memory = must(
            TrackedMemory::create({.size = 24'000, .tracking = tracking, .portable = portable}));
        return run_synctest<Tally>({.input_size = 1, .max_prediction = 2, .memory = &memory},
                                   {.frames = 40, .failure_path = {}}, &memory, bug);
      };
      CHECK(run(Tally::Bug::none));
      CHECK(run(Tally::Bug::counts_its_steps).to_string().starts_with("frame 21: steps was"));
      const SyncTestReport unmarked = run(Tally::Bug::forgets_a_mark);
      CHECK(unmarked.to_string().ends_with(
          tracking == Tracking::marks
              ? "frame 20 changed byte 20000 of Config::memory without TrackedMemory::mark"
              : "found no fault."));
    }
  }
}

TEST_CASE("the synctest leaves a region as it found it") {
  TrackedMemory memory = must(TrackedMemory::create({.size = 24'000}));
  memory.bytes()[4096] = std::byte{7};
  const ByteVector before(memory.bytes().begin(), memory.bytes().end());
  CHECK(run_synctest<Tally>({.input_size = 1, .max_prediction = 1, .memory = &memory},
                            {.frames = 10, .failure_path = {}}, &memory, Tally::Bug::none));
  CHECK(std::ranges::equal(memory.bytes(), before));
}

TEST_CASE("a state has room for the hash of a region that does not travel") {
  TrackedMemory memory = must(TrackedMemory::create({.size = 1}));
  CHECK(!P2PSession::create_local({.input_size = 1,
                                   .max_state_size = limits::max_state_size - 15,
                                   .max_prediction = 1,
                                   .memory = &memory},
                                  1));
}

TEST_CASE("the handshake names a difference between two regions") {
  const auto mismatch_with = [](const std::optional<TrackedMemoryConfig>& other) {
    TrackedMemory ours = must(TrackedMemory::create({.size = 8192}));
    TrackedMemory theirs = must(TrackedMemory::create(other.value_or(TrackedMemoryConfig{1})));
    Match match;
    match[0].config.memory = &ours;
    match[1].config.memory = other ? &theirs : nullptr;
    REQUIRE(match.run_until([&] { return all_have(match, EventKind::incompatible_session); }));
    return match[0].first(EventKind::incompatible_session).to_string();
  };
  CHECK(mismatch_with({{.size = 4096}}).ends_with("memory_size is 8192 here and 4096 there."));
  CHECK(mismatch_with({}).ends_with("memory_size is 8192 here and 0 there."));
  CHECK(mismatch_with({{.size = 8192, .portable = false}})
            .ends_with("memory_portable is 1 here and 0 there."));
}

TEST_CASE("a region serves one session at a time") {
  TrackedMemory memory = must(TrackedMemory::create({.size = 8192}));
  const Config config{.input_size = 1, .memory = &memory};
  const auto check_taken = [&] {
    CHECK(fails_with(P2PSession::create_local(config, 1), ErrorCode::invalid_config,
                     "another session uses this Config::memory"));
    CHECK(fails_with(SyncTestSession::create(config, 1), ErrorCode::invalid_config,
                     "another session uses this Config::memory"));
  };
  {
    const P2PSession first = must(P2PSession::create_local(config, 1));
    check_taken();
  }
  const SyncTestSession next = must(SyncTestSession::create(config, 1));
  check_taken();
}

TEST_CASE("save and load get an aligned buffer behind a region of any size") {
  struct Aligned final : Game {
    std::size_t save(std::span<std::byte> buffer) override {
      load(buffer);
      buffer[0] = std::byte{1};
      return 1;
    }
    void load(Bytes state) override {
      ++calls;
      CHECK(reinterpret_cast<std::uintptr_t>(state.data()) % alignof(std::max_align_t) == 0);
    }
    void advance(const Step& /*step*/) override {}
    int calls = 0;
  } game;
  TrackedMemory memory = must(TrackedMemory::create({.size = 4099}));
  SyncTestSession session = must(SyncTestSession::create(
      {.input_size = 1, .max_state_size = 1, .max_prediction = 1, .memory = &memory}, 1));
  for (int tick = 0; tick < 3; ++tick) {
    must(session.tick(game));
  }
  CHECK(game.calls > 3);
}

TEST_CASE("a load that fails ends a tracked match with its reason") {
  class Failing final : public HashGame {
    void load(Bytes /*saved*/) override { failure = "no disk"; }
  };
  TrackedMemory memory = must(TrackedMemory::create({.size = 10'000}));
  Match match(one_sided(wifi_link));
  match[0].config.memory = &memory;
  match[0].mode = Machine::Mode::polling;
  match.run(500ms);
  Failing game;
  Result<TickStatus> status = TickStatus::waiting;
  REQUIRE(match.run_until([&] { return !(status = match[0].session->tick(game)); }));
  CHECK(status.error().code() == ErrorCode::game_failed);
  CHECK(status.error().message().ends_with("no disk"));
}

}  // namespace
}  // namespace rollback::test
