#include <algorithm>

#include <rollback/keys.hpp>

#include "src/crypto/fingerprint.hpp"
#include "src/crypto/key_text.hpp"
#include "src/crypto/primitives.hpp"
#include "src/crypto/signing.hpp"

namespace rollback {
namespace {

using detail::KeyKind;
using detail::Secret;
using detail::Subkey;

Result<Secret> generate_secret() noexcept {
  if (const Result<void> started = detail::start_sodium(); !started) {
    return started.error();
  }
  return detail::random_secret();
}

Result<Secret> parse_secret(KeyKind kind, std::string_view text) noexcept {
  Secret secret;
  if (const Result<void> read = detail::read_key_text(kind, text, secret.bytes); !read) {
    return read.error();
  }
  return secret;
}

detail::CurvePoint exchange_half(const PublicKey& key) noexcept {
  detail::CurvePoint point{};
  std::copy_n(key.bytes().begin(), point.size(), point.begin());
  return point;
}

Secret subkey_of(const Secret& master, Subkey subkey) noexcept {
  Secret derived;
  crypto_kdf_derive_from_key(detail::raw(derived.bytes), derived.bytes.size(),
                             static_cast<std::uint64_t>(subkey), "rbkeys01",
                             detail::raw_const(master.bytes));
  return derived;
}

}  // namespace

Secret detail::derive(const PairKey& key, Subkey subkey) noexcept {
  return subkey_of(key.secret_, subkey);
}

Secret detail::derive(const Identity& identity, Subkey subkey) noexcept {
  return subkey_of(identity.secret_, subkey);
}

Result<PairKey> PairKey::generate() noexcept {
  const Result<Secret> secret = generate_secret();
  return secret ? Result<PairKey>(PairKey(*secret)) : secret.error();
}

Result<PairKey> PairKey::from_bytes(Bytes bytes) noexcept {
  if (const Result<void> usable = check_key_bytes(KeyKind::pair_key, bytes, size); !usable) {
    return usable.error();
  }
  Secret secret;
  std::ranges::copy(bytes, secret.bytes.begin());
  return PairKey(secret);
}

Result<PairKey> PairKey::parse(std::string_view text) noexcept {
  const Result<Secret> secret = parse_secret(KeyKind::pair_key, text);
  return secret ? Result<PairKey>(PairKey(*secret)) : secret.error();
}

std::string PairKey::export_secret() const {
  return write_key_text(KeyKind::pair_key, secret_.bytes);
}

Result<PublicKey> PublicKey::from_bytes(Bytes bytes) noexcept {
  if (const Result<void> usable = check_key_bytes(KeyKind::public_key, bytes, size); !usable) {
    return usable.error();
  }
  PublicKey key;
  std::ranges::copy(bytes, key.bytes_.begin());
  return key;
}

Result<PublicKey> PublicKey::parse(std::string_view text) noexcept {
  PublicKey key;
  const Result<void> read = read_key_text(KeyKind::public_key, text, key.bytes_);
  return read ? Result<PublicKey>(key) : read.error();
}

bool PublicKey::has_fingerprint_of(const PublicKey& other) const noexcept {
  return detail::FingerprintAccess::of(*this) == detail::FingerprintAccess::of(other);
}

std::string PublicKey::to_string() const {
  return write_key_text(KeyKind::public_key, bytes_);
}

Identity::Identity(const Secret& secret) noexcept : secret_(secret) {
  const detail::CurvePoint exchange =
      detail::x25519_public(derive(*this, Subkey::identity_exchange));
  std::ranges::copy(exchange, public_key_.bytes_.begin());
  std::ranges::copy(detail::SigningKey(*this).public_half(),
                    public_key_.bytes_.begin() + exchange.size());
}

Result<Identity> Identity::generate() noexcept {
  const Result<Secret> secret = generate_secret();
  return secret ? Result<Identity>(Identity(*secret)) : secret.error();
}

Result<Identity> Identity::parse(std::string_view text) noexcept {
  const Result<Secret> secret = parse_secret(KeyKind::identity, text);
  return secret ? Result<Identity>(Identity(*secret)) : secret.error();
}

std::string Identity::export_secret() const {
  return write_key_text(KeyKind::identity, secret_.bytes);
}

Result<PairKey> Identity::pair_key(const PublicKey& peer) const noexcept {
  if (!peer.whole_) {
    return Error(ErrorCode::invalid_key,
                 "bad public key: it is only a fingerprint; take the key from Room::members()");
  }
  if (exchange_half(peer) == exchange_half(public_key_)) {
    return Error(ErrorCode::invalid_key,
                 "bad public key: it is our own; each player needs a separate identity");
  }
  Secret shared;
  if (!x25519(shared, derive(*this, Subkey::identity_exchange), exchange_half(peer))) {
    return Error(ErrorCode::invalid_key,
                 "bad public key: it has low order, so anyone could compute the pair key");
  }
  // Hashing in both whole public keys ties each signing key to the exchange; sorting them gives
  // both sides the same result.
  const auto& [first, second] = std::minmax(public_key_.bytes_, peer.bytes_);
  Secret key;
  keyed_blake2b(key.bytes, shared, {detail::bytes_of("rollback pair key 1"), first, second});
  return PairKey(key);
}

}  // namespace rollback
