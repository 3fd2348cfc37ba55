#pragma once

// The game of one session, and the record of what that session confirmed.

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <rollback/game.hpp>
#include <rollback/observer.hpp>

namespace rollback::test::faults {

struct State {
  std::int64_t frame = 0;
  std::uint64_t hash = 0;   // Of every input and absence so far, so it names a whole history.
  std::uint64_t drift = 0;  // Of every upset so far. A repair may change nothing else.
};

// What every game of a match is to expect.
struct Script {
  Frame first_frame = 0;
  std::size_t state_size = sizeof(State);
  bool size_varies = false;                  // Then a state may also be up to half smaller.
  std::vector<std::optional<int>> delays{};  // By slot; nothing once it may vary.
};

// What the player in `slot` presses while their session is at `frame`.
void press(std::size_t slot, Frame frame, std::span<std::byte> input);

// Runs the confirmed inputs a second time, offline, and compares the states as it goes.
class History final : public Game, public FrameObserver {
public:
  struct Confirmed {
    std::uint64_t hash = 0;   // After the frame.
    std::uint64_t drift = 0;  // Likewise.
    std::uint64_t drift_before = 0;
    std::uint32_t absent = 0;  // A bit for each slot.
    std::uint32_t parted = 0;  // A bit for each machine that it had no link to, in a native match.
  };

  // `script` must outlive this.
  History(std::size_t index, const Script& script, const State& state = {})
      : machine(index), script_(&script), state_(state) {}

  std::size_t save(std::span<std::byte> buffer) override;
  void load(Bytes saved) override;
  void advance(const Step& step) override;
  [[nodiscard]] Checksum checksum(Bytes saved) const override;
  [[nodiscard]] bool is_valid(Bytes saved) const override;
  void on_confirmed(const ConfirmedFrame& confirmed) noexcept override;

  // For the frames from `frame` on.
  void note_parted(Frame frame, std::uint32_t machines);

  [[nodiscard]] Frame first() const { return first_; }
  [[nodiscard]] Frame end() const { return first_ + static_cast<Frame>(confirmed_.size()); }
  [[nodiscard]] bool has(Frame frame) const { return frame >= first() && frame < end(); }
  [[nodiscard]] const Confirmed& at(Frame frame) const {
    return confirmed_[static_cast<std::size_t>(frame - first_)];
  }
  [[nodiscard]] Frame shown_frame() const { return static_cast<Frame>(state_.frame); }

  std::size_t machine;
  std::uint32_t cut_at_start = 0;         // A bit for each machine whose frame 0 may be made up.
  std::optional<Frame> disputed;          // The first frame on which a spectator's hosts differed.
  std::map<Frame, std::uint64_t> upsets;  // These frames add that much drift, in this game alone.
  bool refuses_states = false;
  bool refused = false;        // Its session has refused a state, for whatever reason.
  bool warned = false;         // It has raised desync_detected.
  std::vector<Frame> repairs;  // As its events named them.
  std::vector<std::byte> signed_replay;
  std::vector<std::byte> replay;
  std::string violation;  // The first one.

private:
  // How a frame was last simulated.
  struct Run {
    State before{.frame = no_frame};
    State after{};
  };

  Run& run_of(Frame frame) { return runs_[static_cast<std::size_t>(frame) % runs_.size()]; }
  [[nodiscard]] std::size_t size_of_state() const;
  [[nodiscard]] std::byte filler_at(std::size_t offset) const;
  void require(bool holds, const char* complaint, Frame frame);
  void check_pressed(std::size_t slot, Frame frame, Bytes input);
  [[nodiscard]] bool was_pressed(std::size_t slot, Frame frame, Bytes input) const;

  const Script* script_;
  State state_;
  std::array<Run, 128> runs_{};
  Frame first_ = 0;
  std::uint32_t made_up_ = 0;  // A bit for each slot.
  std::vector<Confirmed> confirmed_;
};

}  // namespace rollback::test::faults
