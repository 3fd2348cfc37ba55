#pragma once

// Records what a session would tell its recorder, at frames and with states that a test chooses.

#include <vector>

#include <rollback/replay_writer.hpp>

#include "src/basics/random.hpp"
#include "src/session/session_core.hpp"
#include "tests/replay/recordings.hpp"
#include "tests/support/allocations.hpp"

namespace rollback::test {

// Its state is one number, padded with zeros. The number never has its top bit set.
class NumberGame final : public Game {
public:
  explicit NumberGame(std::size_t state_size = 8) : size_(state_size) {}

  std::size_t save(std::span<std::byte> buffer) override {
    if (std::exchange(just_saved_, true)) {
      FAIL("a state was saved twice in a row");
    }
    write(buffer.first(size_));
    return size_;
  }

  [[nodiscard]] bool is_valid(Bytes state) const override {
    return state.size() == size_ && number_in(state) >> 63U == 0;
  }

  void load(Bytes state) override {
    if (!is_valid(state)) {
      FAIL("an invalid state was loaded");
    }
    number = number_in(state);
    just_saved_ = false;
    if (number == unloadable) {
      failure_ = "not that one";
    }
  }

  std::string_view take_save_or_load_failure() override { return std::exchange(failure_, {}); }

  void advance(const Step& step) override {
    number = detail::Random(number + std::to_integer<unsigned>(step.inputs[0].bytes[0])).next() / 2;
    just_saved_ = false;
    ++steps;
    hidden_steps += step.hidden ? 1 : 0;
  }

  void describe(Bytes /*state*/, StateDescription& description) const override {
    description.byte_order = std::endian::little;
    description.add<std::uint64_t>("number", 0);
  }

  std::optional<std::uint64_t> unloadable;

  void write(std::span<std::byte> state) const {
    std::ranges::fill(state, std::byte{0});
    codec::store_le(state.data(), number);
  }

  static std::uint64_t number_in(Bytes state) {
    return codec::load_le<std::uint64_t>(state.data());
  }

  std::uint64_t number = 0;
  int steps = 0;
  int hidden_steps = 0;

private:
  std::size_t size_;
  bool just_saved_ = false;
  std::string_view failure_;
};

class FedRecording {
public:
  static Config config(std::size_t state_size = 8) {
    return {.input_size = 1, .max_state_size = state_size, .content_id = "number game"};
  }

  explicit FedRecording(const RecordingConfig& recording = {}, std::size_t state_size = 8)
      : game(state_size),
        session(must(P2PSession::create_local(config(state_size), 1))),
        state_(state_size) {
    core().match.may_begin_with_state = true;
    core().match.max_repairs = 3;
    must(session.start_recording(recording));
  }

  void begin_with(Frame first, std::uint64_t number) {
    frame_ = first_ = first;
    game.number = number;
    core().recording->begin_with(frame_, state());
  }

  void keep_first_state() { core().recording->keep_first_state(0, state(), checksum_of(state())); }

  void repair(std::uint64_t number) {
    game.number = number;
    core().recording->repair(frame_, state());
  }

  void dispute(Frame frame) {
    core().events.push({.kind = EventKind::desync_detected, .player = 0, .frame = frame});
  }

  void play_to(Frame end) {
    for (; frame_ < end; ++frame_) {
      const auto pressed = static_cast<std::byte>(frame_ / 7);
      const Input input{.bytes = {&pressed, 1}};
      ConfirmedFrame confirmed{.frame = frame_, .inputs = {&input, 1}, .state = {}};
      if (frame_ > 0 && frame_ % 60 == 0) {
        confirmed.state = state();
        confirmed.checksum = checksum_of(confirmed.state);
      }
      core().observers.notify(confirmed);
      {
        const UncountedAllocations bookkeeping;
        numbers_.push_back(game.number);
      }
      game.advance({.frame = frame_, .inputs = confirmed.inputs});
    }
  }

  // In the state before `frame`.
  [[nodiscard]] std::uint64_t number_at(Frame frame) const {
    return frame == frame_ ? game.number : numbers_.at(static_cast<std::size_t>(frame - first_));
  }

  Replay close() {
    session.stop_recording();
    drain(session, file);
    return must(Replay::parse(file));
  }

  NumberGame game;
  P2PSession session;
  ByteVector file;

private:
  [[nodiscard]] detail::SessionCore& core() const { return detail::SessionCore::of(session); }

  Bytes state() {
    game.write(state_);
    return state_;
  }

  ByteVector state_;
  Frame first_ = 0;
  Frame frame_ = 0;
  std::vector<std::uint64_t> numbers_;
};

}  // namespace rollback::test
