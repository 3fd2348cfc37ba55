#pragma once

// One signed statement. docs/evidence.md describes the format.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <rollback/keys.hpp>

#include "src/crypto/signing.hpp"
#include "src/evidence/input_chains.hpp"
#include "src/evidence/part.hpp"

namespace rollback::evidence {

struct Checkpoint {
  // The signer's own randomness. Statements with different ones never conflict, so nobody can frame
  // a player by giving two matches the same terms.
  using Nonce = std::array<std::byte, 16>;

  static constexpr std::size_t size_for(std::size_t players) noexcept {
    return 125 + (players * sizeof(Hash));
  }
  static constexpr std::size_t part_size = 74;  // More, in any part but the opening.
  using Buffer = std::array<std::byte, 125 + (limits::max_players * sizeof(Hash)) + part_size>;

  static std::optional<Checkpoint> read(Bytes bytes, std::size_t players) noexcept;
  Bytes write(Buffer& buffer) const noexcept;

  void sign(const Hash& terms, const detail::SigningKey& key) noexcept;
  [[nodiscard]] bool is_signed_by(const Hash& terms, const PublicKey& key) const noexcept;

  // For two of one signer: whether an honest one could not have made both.
  [[nodiscard]] bool conflicts_with(const Checkpoint& other) const noexcept;

  // For two signers: one that has dropped the other is playing a match of its own.
  [[nodiscard]] bool has_parted_from(std::size_t other_signer,
                                     const InputSummary& others) const noexcept;

  std::size_t players = 0;
  std::uint32_t tag = 0;
  std::size_t signer = 0;
  Nonce nonce{};
  Frame frame = 0;
  bool closing = false;  // The match was played out, and `frame` is the one after its last.
  InputSummary inputs{};
  // The state chain at `frame`. A closing one repeats that of the last regular checkpoint.
  Hash states{};
  detail::Signature signature{};
  Part part{};
  Frame joined_at = 0;    // Where the signer's session entered the match, if it joined.
  bool repaired = false;  // The signer knows of a repair. So none hides before a replay's start.
};

}  // namespace rollback::evidence
