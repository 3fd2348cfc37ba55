#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "src/protocol/native/courier.hpp"
#include "src/protocol/native/suspicion.hpp"

namespace rollback::detail::native {

// The start of a match from one founder's state. That one votes for its state. Each of the others
// borrows it, loads it and votes for it too. The match starts when all the votes are the same.
class Opening {
public:
  Opening(const MatchParts& parts, Group& group, Courier& courier,
          const Suspicion& suspicion) noexcept;

  // While the founders connect. Returns whether the match may start, as far as states go.
  bool review(Duration elapsed) noexcept;

  [[nodiscard]] std::optional<Errand> errand() const noexcept;
  void finish_errand(const Errand::Outcome& outcome) noexcept;

private:
  enum class Phase : std::uint8_t { borrowing, starting, shelving, loaded };

  [[nodiscard]] std::optional<wire::Vote> vote_of(std::size_t member) const noexcept {
    return group_.agreement.report(member).vote;
  }
  void borrow(SlotSet present) noexcept;
  SlotSet still_loading(const Label& state, SlotSet present) noexcept;
  void give_up_on(SlotSet machines, EndReason reason) noexcept;

  Group& group_;
  Courier& courier_;
  const Suspicion& suspicion_;
  std::size_t source_;
  Frame frame_;  // The source's own setting, until the others learn it.
  Duration load_timeout_;
  Phase phase_;
  std::optional<Label> state_;
  Duration waited_{};
};

}  // namespace rollback::detail::native
