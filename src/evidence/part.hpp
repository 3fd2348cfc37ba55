#pragma once

#include <cstdint>

#include <rollback/types.hpp>

#include "src/evidence/hash.hpp"

namespace rollback::evidence {

// A stretch of a match in which each state follows from the one before. All chains begin anew with
// it. So a signer answers only for what it computed itself, and a joiner needs no one's past.
struct Part {
  enum class Cause : std::uint8_t {
    opening,  // From frame 0, with the state of the terms. The other members are then zero.
    start,
    join,
    repair,
  };

  // A checkpoint at the seam ends the earlier part, so a signer has one statement for each frame.
  [[nodiscard]] bool begins_before(Frame frame) const noexcept {
    return cause == Cause::opening || first < frame;
  }
  [[nodiscard]] bool begins_like(const Part& other) const noexcept {
    return cause == other.cause && first == other.first;
  }

  friend bool operator==(const Part&, const Part&) = default;

  Cause cause = Cause::opening;
  Frame first = 0;
  Hash state{};        // Of the shared part of the state before `first`.
  Hash whole_state{};  // Of all of it, as the signer's replay has it.
};

}  // namespace rollback::evidence
