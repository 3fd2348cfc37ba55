#include "src/evidence/input_chains.hpp"

#include <algorithm>

#include "src/basics/assert.hpp"

namespace rollback::evidence {

std::optional<std::size_t> InputSummary::first_difference(const InputSummary& other,
                                                          std::uint32_t slots) const noexcept {
  for (std::size_t slot = 0; slot < chains.size(); ++slot) {
    if ((slots >> slot) % 2 == 1 &&
        (chains[slot] != other.chains[slot] || has_lost(slot) != other.has_lost(slot))) {
      return slot;
    }
  }
  return std::nullopt;
}

InputChains::InputChains(detail::Arena& arena, std::size_t players, std::size_t input_size,
                         Frame interval) noexcept
    : players_(players),
      cell_size_(1 + input_size),
      interval_(interval),
      capacity_(interval * ((kept_frames / interval) + 2)),
      cells_(arena.take<std::byte>(players * static_cast<std::size_t>(capacity_) * cell_size_)),
      summaries_(arena.take<InputSummary>(kept_intervals)) {}

void InputChains::restart(Frame first) noexcept {
  first_ = end_ = first;
  lost_at_ = {};
  summary_at(first) = {};
}

void InputChains::add(std::span<const Input> inputs) noexcept {
  ROLLBACK_ASSERT(inputs.size() == players_);
  for (std::size_t slot = 0; slot < players_; ++slot) {
    const bool absent = inputs[slot].status == InputStatus::disconnected;
    const std::span<std::byte> cell = cells_from(slot, end_);
    cell[0] = absent ? std::byte{1} : std::byte{0};
    std::ranges::copy(inputs[slot].bytes, cell.begin() + 1);
    if (absent && !lost_at_[slot]) {
      lost_at_[slot] = end_;
    }
  }
  if (++end_ % interval_ == 0) {
    summary_at(end_) = extend(start_of(end_ - 1), end_);
  }
}

std::optional<InputSummary> InputChains::before(Frame frame) const noexcept {
  const Frame start = start_of(frame);
  if (frame < first_ || frame > end_ ||
      static_cast<std::size_t>((end_ / interval_) - (start / interval_)) >= kept_intervals ||
      (frame != start && end_ - start > capacity_)) {
    return std::nullopt;
  }
  return frame == start ? summary_at(start) : extend(start, frame);
}

Frame InputChains::start_of(Frame frame) const noexcept {
  return std::max(frame - (frame % interval_), first_);
}

InputSummary InputChains::extend(Frame start, Frame frame) const noexcept {
  ROLLBACK_ASSERT(start < frame && start == start_of(frame - 1));
  ROLLBACK_ASSERT(frame <= end_ && end_ - start <= capacity_);
  InputSummary summary = summary_at(start);
  for (std::size_t slot = 0; slot < players_; ++slot) {
    const Bytes cells =
        cells_from(slot, start).first(static_cast<std::size_t>(frame - start) * cell_size_);
    summary.chains[slot] = Hasher("rollback chain 1").add(summary.chains[slot]).add(cells).finish();
    summary.lost |= lost_at_[slot].value_or(frame) < frame ? 1U << slot : 0U;
  }
  return summary;
}

InputSummary& InputChains::summary_at(Frame start) const noexcept {
  return summaries_[static_cast<std::size_t>(start / interval_) % kept_intervals];
}

std::span<std::byte> InputChains::cells_from(std::size_t slot, Frame frame) const noexcept {
  const auto frames = static_cast<std::size_t>(capacity_);
  return cells_.subspan(((slot * frames) + (static_cast<std::size_t>(frame) % frames)) *
                        cell_size_);
}

}  // namespace rollback::evidence
