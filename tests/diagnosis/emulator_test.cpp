// The synctest on games that behave as emulator cores do.

#include <array>
#include <cstring>
#include <filesystem>

#include <rollback/synctest.hpp>

#include "tests/support/match.hpp"

namespace rollback::test {
namespace {

struct Quirks {
  bool noisy_byte = false;  // It differs between instances, and nothing reads it.
  bool noisy_ram = false;   // The same for every third byte of the first 300, and one far behind.
  bool cold_boots_differ = false;
  bool holds_address = false;
  bool leaves_ram_unwritten = false;
  bool own_checksum = false;  // Of the frame and the sum alone.
  bool real_bug = false;      // The sum depends on a member that is not saved.
  bool disconnect_bug = false;
  Frame boot_frames = 0;  // Before them, it cannot save.
  bool fails_loads = false;
};

class Console final : public Game {
public:
  struct State {
    std::int64_t frame = 0;
    std::uint64_t sum = 0;
    std::array<const void*, 8 / sizeof(void*)> address{};  // So that no system needs padding.
    std::array<std::uint8_t, 1000> ram{};

    ROLLBACK_FIELDS(frame, sum, ram)
  };

  explicit Console(const Quirks& quirks) : quirks_(quirks) {
    static std::uint8_t instances = 0;
    const std::uint8_t noise = ++instances;
    state_.ram[999] = quirks.noisy_byte || quirks.noisy_ram ? noise : std::uint8_t{0};
    for (std::size_t index = 0; index < 300 && quirks.noisy_ram; index += 3) {
      state_.ram[index] = noise;
    }
    state_.sum = quirks.cold_boots_differ ? noise : 0U;
    state_.address[0] = quirks.holds_address ? this : nullptr;
  }

  std::size_t save(std::span<std::byte> buffer) override {
    if (state_.frame < quirks_.boot_frames) {
      failure_ = "still booting";
    }
    std::memcpy(buffer.data(), &state_,
                quirks_.leaves_ram_unwritten ? offsetof(State, ram) : sizeof state_);
    return sizeof state_;
  }

  void load(Bytes saved) override {
    if (quirks_.fails_loads) {
      failure_ = "bad state";
    }
    std::memcpy(&state_, saved.data(), sizeof state_);
  }

  std::string_view take_save_or_load_failure() override { return std::exchange(failure_, {}); }

  void advance(const Step& step) override {
    state_.sum += state_.frame++ == step.frame ? 0 : ++unsaved_;
    for (const Input& input : step.inputs) {
      const bool gone = input.status == InputStatus::disconnected;
      state_.sum += std::to_integer<std::uint64_t>(input.bytes[0]);
      state_.sum += quirks_.real_bug || (gone && quirks_.disconnect_bug) ? ++unsaved_ : 0;
    }
  }

  [[nodiscard]] Checksum checksum(Bytes saved) const override {
    return checksum_of(quirks_.own_checksum ? saved.first(offsetof(State, address)) : saved);
  }

  void describe(Bytes /*saved*/, StateDescription& description) const override {
    description.add<State>("", 0);
  }

private:
  Quirks quirks_;
  State state_;
  std::uint64_t unsaved_ = 0;
  std::string_view failure_;
};

constexpr std::size_t ram_offset = offsetof(Console::State, ram);

Config console_config() {
  return {.input_size = 1, .max_state_size = sizeof(Console::State), .max_prediction = 2};
}

SyncTestReport test_console(const Quirks& quirks, SyncTestPlan plan = {},
                            const Config& config = console_config()) {
  plan.frames = 40;
  plan.failure_path.clear();
  return run_synctest<Console>(config, plan, quirks);
}

SyncFailure failure_of(const SyncTestReport& report) {
  INFO(report);
  REQUIRE(report.failure);
  return report.failure.value_or(SyncFailure());
}

Error error_of(const SyncTestReport& report) {
  CHECK_FALSE(report.failure);
  return report.error.value_or(Error(ErrorCode::system_error, "there is no error"));
}

TEST_CASE("with use_checksum, the synctest passes what a match would, and nothing else") {
  for (Quirks quirks : {Quirks{.noisy_byte = true}, Quirks{.holds_address = true},
                        Quirks{.leaves_ram_unwritten = true}}) {
    CHECK_FALSE(failure_of(test_console(quirks, {.use_checksum = true})).checksums_agree);
    quirks.own_checksum = true;
    const SyncFailure strict = failure_of(test_console(quirks));
    CHECK(strict.checksums_agree);
    CHECK(strict.to_string().find("use_checksum") != std::string::npos);
    CHECK(test_console(quirks, {.use_checksum = true}));
    quirks.real_bug = true;
    CHECK(failure_of(test_console(quirks, {.use_checksum = true})).differences.at(0).name == "sum");
  }
}

TEST_CASE("the synctest ignores ranges, by position or by name") {
  CHECK(test_console({.noisy_byte = true}, {.ignored = {{"noise", ram_offset + 999, 1}}}));
  CHECK(test_console({.leaves_ram_unwritten = true}, {.ignored = {{"ram"}}}));
  CHECK(test_console({.holds_address = true}, {.ignored = {{"address", 16, sizeof(void*)}}}));
  CHECK(failure_of(test_console({.noisy_byte = true}, {.ignored = {{"", ram_offset, 999}}}))
            .differences.at(0)
            .name == "ram[999]");
  CHECK(failure_of(test_console({.noisy_ram = true, .real_bug = true}, {.ignored = {{"ram"}}}))
            .differences.size() == 1);
  CHECK(error_of(test_console({}, {.ignored = {{"ra"}}})).message().find("no such field") !=
        std::string_view::npos);
  CHECK(error_of(test_console({}, {.ignored = {{"far", 5000, 1}}})).code() ==
        ErrorCode::invalid_config);
}

TEST_CASE("a failure's ranges hold every difference, however many there are") {
  const SyncFailure failure = failure_of(test_console({.noisy_ram = true}));
  CHECK(failure.differences.size() == 32);
  REQUIRE(failure.ranges.size() == 2);
  CHECK((failure.ranges[0].offset == ram_offset && failure.ranges[0].size == 298));
  CHECK(failure.to_string().find("byte " + std::to_string(ram_offset + 999)) != std::string::npos);
  CHECK(test_console({.noisy_ram = true}, {.ignored = failure.ranges}));
}

TEST_CASE("the synctest can warm a game up") {
  CHECK(error_of(test_console({.boot_frames = 50})).message() ==
        "Game::save failed at frame 0: still booting");
  CHECK(error_of(test_console({.boot_frames = 50}, {.warm_up_frames = 49})).code() ==
        ErrorCode::game_failed);
  CHECK(test_console({.boot_frames = 50}, {.ignored = {{"ram"}}, .warm_up_frames = 50}));
  CHECK(failure_of(test_console({.real_bug = true, .boot_frames = 50}, {.warm_up_frames = 50}))
            .frame == 51);
}

TEST_CASE("the synctest can start from a state, and from the replay of such a failure") {
  const Quirks cold{.cold_boots_differ = true};
  CHECK(failure_of(test_console(cold)).fault == SyncFault::other_instance);
  Config one_starts = console_config();
  one_starts.starting_player = 0;
  CHECK(test_console(cold, {}, one_starts));

  const Console::State start{.frame = 700, .sum = 9};
  SyncTestPlan plan{
      .frames = 40,
      .failure_path = std::filesystem::temp_directory_path() / "rollback-start-state.rbk",
      .start_state = std::as_bytes(std::span(&start, 1)),
      .first_frame = 700};
  CHECK(test_console(cold, plan));
  const Quirks buggy{.cold_boots_differ = true, .real_bug = true};
  CHECK(failure_of(run_synctest<Console>(console_config(), plan, buggy)).frame == 701);
  const Replay replay = must(Replay::open(plan.failure_path));
  std::filesystem::remove(plan.failure_path);
  CHECK(failure_of(test_console(buggy, {.replay = &replay})).frame == 701);
  CHECK(test_console(cold, {.replay = &replay}));
  CHECK(error_of(test_console({}, {.first_frame = 5})).code() == ErrorCode::invalid_config);
}

TEST_CASE("the synctest has players disconnect if a match could go on without them") {
  CHECK(test_console({.disconnect_bug = true}));
  Config config = console_config();
  config.on_disconnect = OnDisconnect::continue_without;
  CHECK(test_console({}, {}, config));
  const SyncTestReport report = test_console({.disconnect_bug = true}, {}, config);
  CHECK(failure_of(report).fault == SyncFault::resimulation);
  CHECK(report.has_disconnected);
}

TEST_CASE("a load that fails stops the synctest with its reason") {
  CHECK(error_of(test_console({.fails_loads = true})).message() ==
        "Game::load failed for the state of frame 0: bad state");
}

}  // namespace
}  // namespace rollback::test
