#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <rollback/session.hpp>

#include "src/basics/slot_set.hpp"
#include "src/protocol/errand.hpp"
#include "src/protocol/peer_port.hpp"
#include "src/protocol/transfer/download.hpp"

namespace rollback::detail {

// Brings a state onto a shelf from one of the machines that offer it, and has the game judge it.
// If that machine goes, falls silent or gives an unusable state, it goes on from another.
class Borrower {
public:
  struct Offer {
    Label label{};
    const PeerPort* port = nullptr;  // Null if that source offers nothing. It gets the events.
    Duration round_trip{};           // 0 if it is unknown.
    FetchRate::Haste haste = FetchRate::Haste::brisk;
  };
  using Offers = std::array<Offer, limits::max_players>;  // By source.

  enum class Phase : std::uint8_t {
    idle,  // Nothing is on offer.
    seeding,
    fetching,
    judging,
    arrived,  // The shelf has one of the states on offer.
    refused,  // All that is on offer has been refused.
  };

  Borrower(Arena& arena, Shelf& shelf, const Zstd* zstd, Duration frame_time,
           SessionStats& stats) noexcept;

  // Once a poll, while a state is wanted. Any offer will do, but `preferred` is tried first. Send
  // the Fetch that it returns to source().
  std::optional<codec::native::Fetch> pursue(const Offers& offers, std::size_t preferred,
                                             Duration now) noexcept;

  // When no state is wanted any more. Do so before anything else is put on the shelf.
  void stop() noexcept { phase_ = Phase::idle; }

  // Raises `state_refused`, once, and never takes that offer again.
  void refuse(std::size_t source, const Offer& offer, StateFault fault) noexcept;

  [[nodiscard]] const std::optional<Label>& last_refused(std::size_t source) const noexcept {
    return refused_[source];
  }

  std::optional<RejectReason> take(std::size_t source, const codec::native::Piece& piece,
                                   Duration now) noexcept;

  // To seed, or to judge.
  [[nodiscard]] std::optional<Errand> errand() const noexcept;
  void finish_errand(const Errand::Outcome& outcome) noexcept;

  // The state that has arrived is of no use after all.
  void refuse_chosen(StateFault fault) noexcept;

  [[nodiscard]] Phase phase() const noexcept { return phase_; }
  [[nodiscard]] std::size_t source() const noexcept { return source_; }

  // So little is left to ask for that asking twice costs less than waiting for a loss to show.
  [[nodiscard]] bool nearly_done() const noexcept {
    return download_.cells_missing() <= 2 * Image::cells_in_block;
  }

  // When a part of a state last arrived, from any source.
  [[nodiscard]] Duration progressed_at() const noexcept { return progressed_at_; }
  [[nodiscard]] std::optional<Progress> progress() const noexcept;

private:
  [[nodiscard]] SlotSet usable(const Offers& offers) noexcept;
  void choose(std::size_t source, const Offer& offer, Duration now) noexcept;

  Shelf& shelf_;
  SessionStats& stats_;
  Download download_;
  Phase phase_ = Phase::idle;
  std::size_t source_ = 0;
  Offer chosen_;
  Duration progressed_at_ = Duration::min();
  std::array<std::optional<Label>, limits::max_players> refused_{};
};

}  // namespace rollback::detail
