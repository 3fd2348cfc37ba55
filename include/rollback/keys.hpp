#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <rollback/result.hpp>
#include <rollback/types.hpp>

namespace rollback {

class Identity;
class PairKey;

namespace detail {
/// 32 secret bytes. Every copy wipes itself when it is destroyed.
struct Secret {
  /// @cond
  Secret() noexcept = default;
  Secret(const Secret&) noexcept = default;
  Secret& operator=(const Secret&) noexcept = default;
  ~Secret();
  std::array<std::byte, 32> bytes{};
  /// @endcond
};

/// @cond
// The library's other parts get a subkey for each use, and never a key's own secret.
enum class Subkey : std::uint64_t;
struct FingerprintAccess;
Secret derive(const PairKey& key, Subkey subkey) noexcept;
Secret derive(const Identity& identity, Subkey subkey) noexcept;
/// @endcond
}  // namespace detail

/// The secret that two peers share, and nobody else. It is wiped on destruction.
class PairKey {
public:
  /// Bytes in a key.
  static constexpr std::size_t size = 32;

  /// A new key from the operating system's randomness.
  static Result<PairKey> generate() noexcept;

  /// A key from 32 uniformly random bytes, from a matchmaker, say. Never pass a password.
  static Result<PairKey> from_bytes(Bytes bytes) noexcept;

  /// Reads "rbpair1-...", ignoring case, and the spaces, line breaks, quotes and invisible
  /// characters that chat and mail add.
  static Result<PairKey> parse(std::string_view text) noexcept;

  /// The form that parse() reads. Keep it out of logs; the string is not wiped.
  [[nodiscard]] std::string export_secret() const;

private:
  friend class Identity;
  friend detail::Secret detail::derive(const PairKey& key, detail::Subkey subkey) noexcept;
  explicit PairKey(const detail::Secret& secret) noexcept : secret_(secret) {}
  detail::Secret secret_;
};

/// The half of an Identity that anyone may see: an X25519 key and an Ed25519 key.
class PublicKey {
public:
  /// Bytes in a public key.
  static constexpr std::size_t size = 64;

  /// Reads what bytes() gives.
  static Result<PublicKey> from_bytes(Bytes bytes) noexcept;

  /// Reads "rbpublic1-...", as tolerantly as PairKey::parse.
  static Result<PublicKey> parse(std::string_view text) noexcept;

  /// The X25519 key, then the Ed25519 key. The bytes live as long as this object.
  [[nodiscard]] Bytes bytes() const noexcept { return bytes_; }

  /// The form that parse() reads.
  [[nodiscard]] std::string to_string() const;

  /// True if both halves are equal. Invite::host may be only a fingerprint of both.
  friend bool operator==(const PublicKey& left, const PublicKey& right) noexcept {
    return left.whole_ == right.whole_ ? left.bytes_ == right.bytes_
                                       : left.has_fingerprint_of(right);
  }

private:
  friend class Identity;
  friend struct detail::FingerprintAccess;
  PublicKey() noexcept = default;
  [[nodiscard]] bool has_fingerprint_of(const PublicKey& other) const noexcept;
  std::array<std::byte, size> bytes_{};
  bool whole_ = true;
};

/// The same as PublicKey::to_string.
[[nodiscard]] inline std::string to_string(const PublicKey& key) {
  return key.to_string();
}

/// One player's long-lived secret. It is wiped on destruction.
class Identity {
public:
  /// A new identity from the operating system's randomness.
  static Result<Identity> generate() noexcept;

  /// Reads "rbsecret1-...", as tolerantly as PairKey::parse.
  static Result<Identity> parse(std::string_view text) noexcept;

  /// The form that parse() reads. Keep it out of logs; the string is not wiped.
  [[nodiscard]] std::string export_secret() const;

  /// What to give to other players.
  [[nodiscard]] const PublicKey& public_key() const noexcept { return public_key_; }

  /// The key shared with the owner of `peer`, who gets the same one from our public key.
  /// It refuses our own public key, and a low-order one.
  Result<PairKey> pair_key(const PublicKey& peer) const noexcept;

private:
  friend detail::Secret detail::derive(const Identity& identity, detail::Subkey subkey) noexcept;
  explicit Identity(const detail::Secret& secret) noexcept;
  detail::Secret secret_;
  PublicKey public_key_;
};

}  // namespace rollback
