#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include <rollback/session.hpp>

namespace rollback::fuzz {

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) noexcept;

// Covers the bytes, and who is disconnected. A right guess is not run again, so it counts as real.
std::uint64_t digest_of(std::span<const Input> inputs) noexcept;

// A game and an observer that hold a session to what it promises, whatever the network does.
class AuditedGame final : public Game, public FrameObserver {
public:
  struct State {
    std::uint64_t steps = 0;
    std::uint64_t hash = 0;
  };

  struct FinalInputs {
    std::uint64_t digest = 0;
    bool all_present = true;
  };

  // With `joining`, its first frame may be any. Beyond the State, a saved one is only filler.
  explicit AuditedGame(bool joining = false, std::size_t state_size = sizeof(State)) noexcept
      : joining_(joining), state_size_(state_size) {}

  // This game will compute that frame differently from the others. It has not run it yet.
  void upset(Frame frame) { upsets_.push_back(frame); }

  // Ticks `session`, which this observes, and checks what it did.
  void tick(Session& session, int max_prediction);

  [[nodiscard]] std::optional<FinalInputs> final_inputs(Frame frame) const noexcept;
  [[nodiscard]] Frame frames_confirmed() const noexcept {
    return static_cast<Frame>(final_.size());
  }
  [[nodiscard]] Frame first_frame() const noexcept { return first_frame_; }

  std::size_t save(std::span<std::byte> buffer) override;
  void load(Bytes state) override;
  void advance(const Step& step) override;
  [[nodiscard]] bool is_valid(Bytes state) const override;
  [[nodiscard]] Checksum checksum(Bytes state) const override;
  void on_confirmed(const ConfirmedFrame& confirmed) noexcept override;

private:
  // How a frame was last simulated.
  struct Run {
    Frame frame = no_frame;
    std::uint64_t digest = 0;
    std::uint64_t hash_before = 0;
  };

  Run& run_of(Frame frame) noexcept {
    return runs_[static_cast<std::size_t>(frame) % runs_.size()];
  }

  [[nodiscard]] std::uint64_t hash_after(std::uint64_t hash, Frame frame,
                                         std::uint64_t digest) const noexcept;

  bool joining_;
  std::size_t state_size_;
  std::vector<Frame> upsets_;
  mutable const std::byte* judged_ = nullptr;  // Where the newest state from another machine is.
  bool ended_ = false;
  State state_;
  // Of State::steps, from the frame. Another machine's state may hold anything.
  std::optional<std::uint64_t> offset_;
  std::array<Run, 64> runs_{};
  Frame first_frame_ = 0;
  std::vector<FinalInputs> final_;
  std::uint64_t final_hash_ = 0;
};

}  // namespace rollback::fuzz
