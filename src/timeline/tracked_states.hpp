#pragma once

#include <memory>
#include <span>

#include "src/timeline/copied_states.hpp"
#include "src/timeline/tracked_game.hpp"

namespace rollback::detail {

// Keeps the states of a game with Config::memory: the pages that changed, and copies of the rest.
class TrackedStates final : public StateStore, public Allocated {
public:
  // `game` is the one that it will be given. It and `rest` outlive this.
  TrackedStates(Arena& arena, const Config& config, TrackedGame& game, CopiedStates& rest) noexcept;

  [[nodiscard]] bool out_of_memory() const noexcept { return !pages_; }

  [[nodiscard]] bool save(Game& game, Frame frame) override;
  [[nodiscard]] Error save_error() const noexcept override { return rest_.save_error(); }
  Frame load_at_or_before(Game& game, Frame frame) override;
  [[nodiscard]] Frame at_or_before(Frame frame) const noexcept override {
    return rest_.at_or_before(frame);
  }
  [[nodiscard]] Bytes bytes_of(Frame frame) const noexcept override;
  [[nodiscard]] Checksum checksum_of(const Game& game, Frame frame) const override;
  void release_before(Frame frame) noexcept override;
  void clear() noexcept override;
  void renumber(Frame frame) noexcept override;

private:
  [[nodiscard]] Checksum sum_of(Frame frame) const noexcept;
  void follow_rest() noexcept;

  TrackedGame& game_;
  CopiedStates& rest_;
  std::unique_ptr<PageHistory> pages_;
  std::span<std::byte> hashed_state_;  // For states that hold only the region's hash.
};

}  // namespace rollback::detail
