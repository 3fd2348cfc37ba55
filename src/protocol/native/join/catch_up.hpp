#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "src/protocol/native/courier.hpp"
#include "src/protocol/native/join/backlog.hpp"

namespace rollback::detail::native {

// Brings a joiner's game level with the match, which goes on meanwhile. It borrows a state that the
// members have kept, and then plays its sponsor's inputs since.
class CatchUp {
public:
  CatchUp(const Config& config, Group& group, Courier& courier, Backlog& backlog) noexcept
      : group_(group),
        courier_(courier),
        backlog_(backlog),
        compares_states_(config.checksum_interval > 0) {}

  // The members of the sponsor's match, with the sponsor, and what each has kept.
  void review(std::size_t sponsor, SlotSet members, const Courier::Offers& kept) noexcept;

  // A state that was taken on a lone sponsor's word is not good for a larger match.
  [[nodiscard]] bool will_do_for(SlotSet members) const noexcept {
    return vouched_ || !compares_states_ || members.size() < 2;
  }

  // Another sponsor may have had other inputs. What has arrived of the state stays.
  void restart() noexcept;

  // For the next Join.
  [[nodiscard]] wire::Join::Wish wish() const noexcept;
  [[nodiscard]] Frame kept_frame() const noexcept { return in_use_; }
  bool ask_for_recap() noexcept;
  [[nodiscard]] std::uint32_t inputs() const noexcept { return backlog_.inputs(); }

  std::optional<RejectReason> take(const wire::Recap& recap) noexcept;

  // It plays no frame from `end` on.
  std::optional<Errand> errand(Frame end) noexcept;
  void finish_errand(const Errand::Outcome& outcome) noexcept;

  // The frame that the game's state is before, once it has loaded one.
  [[nodiscard]] std::optional<Frame> frame() const noexcept { return frame_; }
  std::span<const Input> last_row() noexcept { return backlog_.row(frame_.value_or(0) - 1); }

  [[nodiscard]] int states_tried() const noexcept { return states_tried_; }
  [[nodiscard]] Duration progressed_at() const noexcept;
  [[nodiscard]] std::optional<Progress> progress() const noexcept;

private:
  Courier::Offers vouched(std::size_t sponsor, const Label& sponsors, SlotSet members,
                          const Courier::Offers& kept) noexcept;

  Group& group_;
  Courier& courier_;
  Backlog& backlog_;
  bool compares_states_;
  Frame in_use_ = no_frame;
  Frame last_tried_ = no_frame;
  int states_tried_ = 0;
  bool arrived_ = false;
  bool vouched_ = false;
  std::optional<Frame> frame_;
  Frame sponsors_end_ = no_frame;
  bool level_ = false;  // We have had all of the sponsor's inputs, and played them.
  Duration ask_at_ = Duration::min();
  Duration gained_at_ = Duration::min();
};

}  // namespace rollback::detail::native
