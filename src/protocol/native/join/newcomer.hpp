#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "src/protocol/native/join/admissions.hpp"
#include "src/protocol/native/join/catch_up.hpp"

namespace rollback::detail::native {

// This machine's way into a match that is under way. It connects to every member, catches up with
// the help of one, and asks that one to admit it. If that fails, it starts again as a new session,
// and asks another.
class Newcomer {
public:
  Newcomer(const MatchParts& parts, Group& group, Courier& courier, Backlog& backlog) noexcept;

  void align(int frames) noexcept { alignment_ = static_cast<std::uint16_t>(frames); }

  void review() noexcept;

  std::optional<RejectReason> take(std::size_t machine, const wire::Status& status) noexcept;
  std::optional<RejectReason> take(std::size_t machine, const wire::Recap& recap) noexcept;
  std::optional<RejectReason> take(std::size_t machine, const wire::Welcome& welcome) noexcept;
  void take(std::size_t machine, const wire::Bye& bye) noexcept;

  // The last one is to start. Instead of finishing that one, enter.
  std::optional<Errand> errand() noexcept;
  void finish_errand(const Errand::Outcome& outcome) noexcept { catch_up_.finish_errand(outcome); }
  [[nodiscard]] bool may_enter() const noexcept {
    return welcome_ && catch_up_.frame() == welcome_->first;
  }
  void enter(Admissions& admissions) noexcept;

  [[nodiscard]] std::optional<Progress> progress() const noexcept { return catch_up_.progress(); }

private:
  // From a machine's newest Status.
  struct Word {
    std::uint32_t number = 0;
    SlotSet members;  // Of its match; empty until that has started.
    bool holding = false;
  };

  [[nodiscard]] bool fits(const wire::Welcome& welcome) const noexcept;
  [[nodiscard]] SlotSet match_of(std::size_t sponsor) const noexcept;
  void count_time() noexcept;
  void give_up() noexcept;
  void choose_sponsor() noexcept;
  void send_joins() noexcept;
  void forget(std::size_t machine) noexcept;
  void start_again() noexcept;

  Group& group_;
  Courier& courier_;
  CatchUp catch_up_;
  Duration transfer_time_;
  Duration load_timeout_;
  Duration pause_budgets_;  // Of all other machines.
  Duration progress_left_;  // Honest members keep their states no longer than this in all.
  std::uint16_t alignment_ = 0;
  SlotSet eligible_;  // To be the sponsor.
  SlotSet tried_;
  SlotSet accepted_;  // Those that have bound their end too.
  ByMachine<Word> words_{};
  Courier::Offers kept_{};
  std::optional<std::size_t> sponsor_;
  std::optional<wire::Welcome> welcome_;

  std::optional<Duration> reviewed_at_;
  Duration idle_{};               // All the time in which nothing got on.
  Duration idle_with_sponsor_{};  // The same, since it was chosen.
  Duration held_{};  // All the time in which a sponsor has said that its match stands still.
  Duration join_at_ = Duration::min();
  wire::Join::Wish wish_ = wire::Join::Wish::nothing;  // As last sent.
};

}  // namespace rollback::detail::native
