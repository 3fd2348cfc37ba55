#pragma once

// How large a match's messages get, and whether a socket carries them.

#include <cstddef>

#include "codec/v2/datagram.hpp"
#include "codec/v2/payload.hpp"
#include "src/protocol/match_protocol.hpp"

namespace rollback::detail {

// The smallest datagram that carries a row of this size.
constexpr std::size_t datagram_size_for_row(std::size_t players, std::size_t row_size) noexcept {
  return codec::input_overhead(players) + row_size + codec::literal_overhead(row_size);
}

// The size of a StateSnapshot message, with a checksum.
constexpr std::size_t snapshot_size(std::size_t players, std::size_t input_size,
                                    std::size_t state_size) noexcept {
  return 65 + state_size + (players * (input_size + codec::Status::wire_size));
}

// The most bytes of input that one machine has in a frame.
std::size_t widest_row(const MatchParts& parts) noexcept;

// Checks that every machine's inputs for a frame fit one datagram.
Result<void> check_row_sizes(const MatchParts& parts) noexcept;

// Checks that a snapshot can be sent, to machines that each have one slot.
Result<void> check_v2_joins(const MatchParts& parts) noexcept;

}  // namespace rollback::detail
