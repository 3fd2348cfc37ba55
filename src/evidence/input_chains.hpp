#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <rollback/game.hpp>

#include "src/basics/arena.hpp"
#include "src/evidence/hash.hpp"

namespace rollback::evidence {

// Sums up the inputs and statuses of all frames before some frame.
struct InputSummary {
  // The lowest slot among the bits of `slots` whose chains differ.
  [[nodiscard]] std::optional<std::size_t> first_difference(
      const InputSummary& other, std::uint32_t slots = ~0U) const noexcept;

  [[nodiscard]] bool has_lost(std::size_t slot) const noexcept { return (lost >> slot) % 2 == 1; }

  friend bool operator==(const InputSummary&, const InputSummary&) = default;

  std::uint32_t lost = 0;  // A bit for each slot that was ever disconnected in this part.
  std::array<Hash, limits::max_players> chains{};
};

// Hashes each slot's inputs once an interval, and keeps enough to sum up any recent frame.
class InputChains {
public:
  static constexpr Frame kept_frames = 1024;
  static constexpr std::size_t kept_intervals = 64;

  InputChains(detail::Arena& arena, std::size_t players, std::size_t input_size,
              Frame interval) noexcept;

  // Forgets everything. The next frame to be added is `first`.
  void restart(Frame first) noexcept;
  void add(std::span<const Input> inputs) noexcept;

  // The next frame to be added.
  [[nodiscard]] Frame end() const noexcept { return end_; }
  [[nodiscard]] bool has_lost(std::size_t slot) const noexcept {
    return lost_at_[slot].has_value();
  }

  // Nothing if `frame` lies ahead, or too far back.
  [[nodiscard]] std::optional<InputSummary> before(Frame frame) const noexcept;

private:
  // The last regular frame at or before `frame`, or else the first.
  [[nodiscard]] Frame start_of(Frame frame) const noexcept;
  // `frame` is within the interval that follows `start`, or at its end.
  [[nodiscard]] InputSummary extend(Frame start, Frame frame) const noexcept;
  [[nodiscard]] InputSummary& summary_at(Frame start) const noexcept;
  [[nodiscard]] std::span<std::byte> cells_from(std::size_t slot, Frame frame) const noexcept;

  std::size_t players_;
  std::size_t cell_size_;  // A status and an input.
  Frame interval_;
  Frame capacity_;  // Frames; a whole number of intervals, so that none of those wraps.
  std::span<std::byte> cells_;
  std::span<InputSummary> summaries_;
  std::array<std::optional<Frame>, limits::max_players> lost_at_{};
  Frame first_ = 0;
  Frame end_ = 0;
};

}  // namespace rollback::evidence
