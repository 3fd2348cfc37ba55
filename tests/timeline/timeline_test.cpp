// The timeline on its own: no session, no network.

#include "src/timeline/timeline.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include <doctest/doctest.h>

#include "src/basics/random.hpp"
#include "src/timeline/copied_states.hpp"
#include "tests/support/seeds.hpp"

namespace rollback::detail {
namespace {

using Frames = std::vector<Frame>;

std::uint64_t stirred(std::uint64_t state, std::byte input, bool disconnected) {
  return Random(state + static_cast<std::uint64_t>(input) + (disconnected ? 256 : 0)).next();
}

// A timeline of two slots, with the game that it drives. It records what it is asked to do.
class Stage : public Game, public FrameObserver {
public:
  explicit Stage(const Config& settings = {.input_size = 1, .max_state_size = 8})
      : config(settings) {}

  std::size_t save(std::span<std::byte> buffer) override {
    std::memcpy(buffer.data(), &state, std::min(buffer.size(), sizeof(state)));
    return sizeof(state);
  }
  void load(Bytes saved) override { std::memcpy(&state, saved.data(), sizeof(state)); }
  void advance(const Step& step) override {
    for (const Input& input : step.inputs) {
      state = stirred(state, input.bytes[0], input.status == InputStatus::disconnected);
    }
    last_input = step.inputs[1].bytes[0];
    last_status = step.inputs[1].status;
    if (step.resimulating || step.speculative) {
      (step.speculative ? shown_early : run_again).push_back(step.frame);
    }
  }
  void on_confirmed(const ConfirmedFrame& frame) noexcept override {
    confirmed.push_back(frame.frame);
    checksums.push_back(frame.checksum);
  }

  void add(std::size_t slot, std::initializer_list<std::uint8_t> values) {
    for (const std::uint8_t value : values) {
      const std::byte input{value};
      inputs.add(slot, &input);
    }
  }

  // Repairs, runs that many new frames, and confirms.
  void play(int frames, Frame settled) {
    REQUIRE(timeline.repair(*this, settled));
    for (int frame = 0; frame < frames; ++frame) {
      REQUIRE(timeline.advance(*this, settled));
    }
    timeline.confirm(*this, settled, *this, true);
  }

  Config config;
  Arena arena;
  SessionStats stats;
  InputHistory inputs{arena, config, 2};
  CopiedStates states{arena, config};
  Timeline timeline{config, inputs, states, stats};
  std::uint64_t state = 0;
  std::byte last_input{};  // Of slot 1, in the last frame that ran.
  InputStatus last_status{};
  Frames run_again;
  Frames shown_early;
  Frames confirmed;
  std::vector<std::optional<Checksum>> checksums;
};

TEST_CASE_FIXTURE(Stage, "a missing input repeats the last one, and a right guess costs nothing") {
  add(0, {1, 2, 3});
  add(1, {7});
  play(3, 0);
  CHECK(last_input == std::byte{7});
  CHECK(last_status == InputStatus::predicted);
  CHECK(confirmed == Frames{0});
  add(1, {7, 7});
  play(0, 2);
  CHECK(run_again.empty());
  CHECK(confirmed == Frames{0, 1, 2});
}

TEST_CASE_FIXTURE(Stage, "a wrong guess runs again from that frame, and no earlier") {
  add(0, {1, 2, 3, 4});
  play(4, no_frame);
  add(1, {0, 0, 9});
  play(0, 2);
  CHECK(run_again == Frames{2, 3});
  CHECK(last_input == std::byte{9});
  CHECK(stats.max_rollback_depth == 2);
}

TEST_CASE_FIXTURE(Stage, "a frozen slot forgets its later inputs, until it is reopened") {
  add(0, {1, 1, 1, 1});
  add(1, {5, 6, 7, 8});
  play(4, 0);
  inputs.freeze(1, 1);
  play(0, 1);
  CHECK(run_again == Frames{2, 3});
  CHECK(last_input == std::byte{6});
  CHECK(last_status == InputStatus::disconnected);
  CHECK(!inputs.can_reopen(1, 1));
  REQUIRE(inputs.can_reopen(1, 3));
  inputs.reopen(1, 3);
  play(0, 2);
  CHECK(run_again == Frames{2, 3, 3});
  CHECK(last_status == InputStatus::predicted);
}

TEST_CASE("run-ahead stops at the last frame, and leaves no trace") {
  Stage stage({.input_size = 1, .max_state_size = 8, .run_ahead = 3});
  stage.add(0, {1});
  stage.play(1, no_frame);
  const std::uint64_t present = stage.state;
  REQUIRE(stage.timeline.run_ahead(stage, 2));
  CHECK(stage.shown_early == Frames{1, 2});
  CHECK(stage.timeline.current() == 1);
  stage.play(0, no_frame);
  CHECK(stage.state == present);
  CHECK(stage.stats.rollbacks == 0);
}

TEST_CASE("a state that does not fit stops the timeline before the frame runs") {
  Stage stage({.input_size = 1, .max_state_size = 7});
  CHECK(!stage.timeline.advance(stage, no_frame));
  CHECK(stage.timeline.error().code() == ErrorCode::state_too_large);
  CHECK(stage.timeline.current() == 0);
}

TEST_CASE("however late the inputs come, the confirmed states are those of an offline run") {
  constexpr Frame length = 600;  // The history wraps around twice.
  for (std::uint64_t seed = 0; seed < test::seeds(200); ++seed) {
    INFO("seed " << seed);
    Random random(seed);
    Config config{.input_size = 1, .max_state_size = 8};
    config.max_prediction = static_cast<int>(random.below(limits::max_prediction + 1));
    config.checksum_interval = 1 + static_cast<int>(random.below(9));
    config.save_interval = 1 + static_cast<int>(random.below(limits::max_save_interval));
    config.run_ahead = static_cast<int>(random.below(3));
    Stage stage(config);

    const auto pressed = [&](std::size_t slot, Frame frame) {
      return static_cast<std::byte>(
          Random(seed + (static_cast<std::size_t>(frame) / (1 + (4 * slot)))).next());
    };
    std::vector<std::uint64_t> offline{0};
    for (Frame frame = 0; frame < length; ++frame) {
      offline.push_back(
          stirred(stirred(offline.back(), pressed(0, frame), false), pressed(1, frame), false));
    }

    while (stage.timeline.current() < length) {
      const std::size_t slot = random.below(std::size_t{2});
      const Frame through = stage.timeline.current() + 4 - static_cast<int>(random.below(40));
      while (stage.inputs.newest(slot) < through) {
        const std::byte input = pressed(slot, stage.inputs.newest(slot) + 1);
        stage.inputs.add(slot, &input);
      }
      const Frame settled = std::min(stage.inputs.newest(0), stage.inputs.newest(1));
      stage.play(stage.timeline.current() - settled <= config.max_prediction ? 1 : 0, settled);
      REQUIRE(stage.timeline.run_ahead(stage, length - 1));
    }
    stage.timeline.discard_guesses(stage);

    REQUIRE(std::ssize(stage.confirmed) >= length - config.max_prediction);
    CHECK(stage.state == offline[stage.confirmed.size()]);
    for (std::size_t index = 0; index < stage.confirmed.size(); ++index) {
      const auto frame = static_cast<Frame>(index);
      const bool compared = frame > 0 && frame % config.checksum_interval == 0;
      const Checksum expected = checksum_of(std::as_bytes(std::span(offline).subspan(index, 1)));
      REQUIRE(stage.confirmed[index] == frame);
      REQUIRE(stage.checksums[index] == (compared ? std::optional(expected) : std::nullopt));
    }
  }
}

}  // namespace
}  // namespace rollback::detail
