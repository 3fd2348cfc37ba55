#pragma once

#include <cstddef>
#include <optional>

#include "src/protocol/native/group.hpp"
#include "src/protocol/transfer/borrower.hpp"
#include "src/protocol/transfer/lender.hpp"

namespace rollback::detail::native {

// The one shelf of a player's machine, and the transfers to and from it. Joins, starts and repairs
// take turns with it.
class Courier {
public:
  using Offers = ByMachine<std::optional<Label>>;

  Courier(const MatchParts& parts, Group& group) noexcept;

  [[nodiscard]] const Shelf& shelf() const noexcept { return shelf_; }
  [[nodiscard]] const Borrower& borrower() const noexcept { return borrower_; }

  // With the Outcome of Errand::Kind::save.
  Label shelve(Frame frame, const Errand::Outcome& outcome) noexcept;

  // See Borrower.
  Borrower::Phase pursue(const Offers& offers, std::size_t preferred) noexcept;
  void stop() noexcept { borrower_.stop(); }
  void refuse(std::size_t machine, const Label& label, StateFault fault) noexcept;
  void refuse_arrived(StateFault fault) noexcept { borrower_.refuse_chosen(fault); }
  void finish_errand(const Errand::Outcome& outcome) noexcept { borrower_.finish_errand(outcome); }

  void take(std::size_t machine, const wire::Fetch& fetch) noexcept;
  std::optional<RejectReason> take(std::size_t machine, const wire::Piece& piece) noexcept;

  [[nodiscard]] bool congested() const noexcept;

  // After the inputs have left.
  [[nodiscard]] bool lending() const noexcept { return lender_.busy(); }
  void lend() noexcept;

private:
  [[nodiscard]] Borrower::Offer offer_of(std::size_t machine, const Label& label) const noexcept;

  Group& group_;
  Shelf shelf_;
  Lender lender_;
  Borrower borrower_;
};

}  // namespace rollback::detail::native
