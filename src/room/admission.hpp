#pragma once

// How a guest shows the host that it has the invite. docs/room-protocol.md describes the format.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "src/room/build_name.hpp"

namespace rollback::detail {

// First bytes that the envelope does not use. The host's card has two more.
inline constexpr std::byte long_knock_type{0xB1};
inline constexpr std::byte verdict_type{0xB2};
inline constexpr std::byte path_check_type{0xB3};
inline constexpr std::byte knock_type{0xB6};

struct Knock {
  friend bool operator==(const Knock&, const Knock&) = default;

  // The knock for a long invite has no build.
  [[nodiscard]] Bytes bytes() const noexcept {
    return Bytes(buffer).first(buffer.size() -
                               (buffer[0] == long_knock_type ? Room::max_build_size : 0));
  }

  std::array<std::byte, 193> buffer{};
};

struct Caller {
  PublicKey key;
  BuildName build;
};

enum class Verdict : std::uint8_t { full, locked, other_build, twin, come_in };

using SignedVerdict = std::array<std::byte, 18>;

// The guest's public key and build, sealed to the host's key, under a MAC with the invite's secret.
std::optional<Knock> make_knock(const Invite& invite, const PublicKey& host,
                                const Caller& guest) noexcept;

// Cheap, unlike opening it.
std::optional<Knock> check_knock(const Invite& invite, Bytes packet) noexcept;
std::optional<Caller> open_knock(const Knock& knock, const Identity& host) noexcept;

// It answers one knock, and only the host can make it.
SignedVerdict make_verdict(const PairKey& key, const Knock& knock, Verdict verdict) noexcept;
std::optional<Verdict> check_verdict(const PairKey& key, const Knock& knock, Bytes packet) noexcept;

}  // namespace rollback::detail
