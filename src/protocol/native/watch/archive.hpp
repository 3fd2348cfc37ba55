#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "src/protocol/audience.hpp"
#include "src/protocol/native/watch/side_channel.hpp"
#include "src/protocol/transfer/shelf.hpp"

namespace rollback::detail::watch {

// What a host keeps of the match besides its inputs: recent states, the state that it began from,
// the states of repairs, and the players' checksums.
class Archive {
public:
  // How much it keeps. Times are in frames.
  struct Plan {
    Plan(const Config& config, Frame delay) noexcept;

    bool at_checksums;
    Frame step;      // States are those before multiples of this, if `at_checksums`.
    Frame spacing;   // From one state to the next.
    Frame patience;  // The age at which a state may be replaced while it is being fetched.
    std::size_t recent_shelves;
    std::size_t repair_shelves;
    std::size_t origin_shelves;
  };

  // `frames` is the length of the host's log.
  Archive(Arena& arena, const Config& config, const Plan& plan, Frame frames) noexcept;

  [[nodiscard]] const Plan& plan() const noexcept { return plan_; }
  [[nodiscard]] std::span<Shelf> shelves() const noexcept { return shelves_; }

  [[nodiscard]] bool is_due(Frame frame) const noexcept { return frame >= due_; }

  // Does nothing if every shelf is needed. `lent` are the frames of the states on offer.
  void keep(const FinalState& state, Frame released, std::span<const Frame> lent) noexcept;
  void keep_origin(const FinalState& state) noexcept;
  void keep_repair(const FinalState& state) noexcept;
  void keep_checksum(const Proof& proof) noexcept;

  // The newest recent state whose frame is at most `last`.
  [[nodiscard]] std::optional<Label> recent_through(Frame last) const noexcept;
  [[nodiscard]] std::optional<Label> origin() const noexcept;
  [[nodiscard]] std::optional<Label> repair_after(Frame frame) const noexcept;

  // The frame of the newest repair that is no longer kept. Nobody can watch across it.
  [[nodiscard]] Frame lost_repair() const noexcept { return lost_repair_; }

  // The checksum of the last checksum frame up to `last`.
  [[nodiscard]] std::optional<Proof> checksum_through(Frame last) const noexcept;

private:
  [[nodiscard]] std::span<Shelf> recent() const noexcept {
    return shelves_.first(plan_.recent_shelves);
  }
  [[nodiscard]] std::span<Shelf> repairs() const noexcept {
    return shelves_.subspan(plan_.recent_shelves, plan_.repair_shelves);
  }
  [[nodiscard]] Proof& place_of(Frame frame) const noexcept;

  Plan plan_;
  std::span<Shelf> shelves_;  // The recent states, the repairs, and the origin.
  Frame due_ = 0;
  Frame lost_repair_ = no_frame;
  Frame checksum_step_;
  std::span<Proof> checksums_;
};

}  // namespace rollback::detail::watch
