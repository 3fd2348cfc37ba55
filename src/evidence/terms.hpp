#pragma once

// What every signature of a match is bound to. docs/evidence.md describes the format.

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include <rollback/evidence.hpp>

#include "src/evidence/hash.hpp"
#include "src/evidence/part.hpp"

namespace rollback::evidence {

// The kinds of the replay's notes: "EVTM" and "EVCP".
inline constexpr std::uint32_t terms_note = 0x4D545645;
inline constexpr std::uint32_t checkpoint_note = 0x50435645;

inline constexpr std::uint8_t format_version = 1;
// Of whatever is signed after a start, a join or a repair. A reader that knows only the first
// version passes over such checkpoints, and refuses such terms.
inline constexpr std::uint8_t later_format_version = 2;

// Those that a replay's header lacks.
struct Terms {
  using Note = std::array<std::byte, 49>;

  static std::optional<Terms> read(Bytes note) noexcept;
  [[nodiscard]] Note note() const noexcept;

  [[nodiscard]] Hash digest(const Config& config, std::span<const PublicKey> keys,
                            Bytes metadata) const noexcept;

  // Tells this match's checkpoints from the last one's, before any signature is checked.
  [[nodiscard]] std::uint32_t tag() const noexcept;

  std::uint64_t match_id = 0;
  std::uint64_t match_seed = 0;
  std::optional<Hash> first_state{};  // Nothing for a machine that began with a given state.
};

// What signatures are bound to. That of the later parts has no first state, which a joiner lacks.
class Digests {
public:
  Digests() = default;
  Digests(const Terms& terms, const Config& config, std::span<const PublicKey> keys,
          Bytes metadata) noexcept
      : opening_(terms.digest(config, keys, metadata)),
        later_(Terms{terms.match_id, terms.match_seed}.digest(config, keys, metadata)) {}

  [[nodiscard]] const Hash& of(const Part& part) const noexcept {
    return part.cause == Part::Cause::opening ? opening_ : later_;
  }

private:
  Hash opening_{};
  Hash later_{};
};

// The frames between checkpoints: about a second, and a whole number of checksum intervals.
Result<Frame> checkpoint_interval(const Config& config) noexcept;

// The lowest slot with the same key.
std::size_t signer_of(std::size_t slot, std::span<const PublicKey> keys) noexcept;

Hash hash_state(Bytes state, const SharedPart& shared_part);

Part part_from(Part::Cause cause, Frame first, Bytes state, const SharedPart& shared_part);

// Each checkpoint so covers the states of all before it, and to leave one out hides nothing.
Hash chain_state(const Hash& earlier, const Hash& state) noexcept;

}  // namespace rollback::evidence
