#pragma once

#include <array>
#include <cstddef>

#include "src/crypto/primitives.hpp"

// Ed25519, with the signing half of an identity.
namespace rollback::detail {

using Signature = std::array<std::byte, crypto_sign_BYTES>;
using VerifyingKey = std::array<std::byte, crypto_sign_PUBLICKEYBYTES>;

class SigningKey {
public:
  explicit SigningKey(const Secret& seed) noexcept {
    crypto_sign_seed_keypair(raw(public_half_), raw(secret_), raw_const(seed.bytes));
  }
  explicit SigningKey(const Identity& identity) noexcept
      : SigningKey(derive(identity, Subkey::identity_signing)) {}
  SigningKey(const SigningKey&) = delete;
  SigningKey& operator=(const SigningKey&) = delete;
  ~SigningKey() { sodium_memzero(secret_.data(), secret_.size()); }

  [[nodiscard]] Bytes public_half() const noexcept { return public_half_; }

  [[nodiscard]] Signature sign(Bytes message) const noexcept {
    Signature signature{};
    crypto_sign_detached(raw(signature), nullptr, raw_const(message), message.size(),
                         raw_const(secret_));
    return signature;
  }

private:
  VerifyingKey public_half_{};
  std::array<std::byte, crypto_sign_SECRETKEYBYTES> secret_{};
};

// `signer` is a VerifyingKey.
[[nodiscard]] inline bool verify_signature(const Signature& signature, Bytes message,
                                           Bytes signer) noexcept {
  return crypto_sign_verify_detached(raw_const(signature), raw_const(message), message.size(),
                                     raw_const(signer)) == 0;
}

[[nodiscard]] inline bool verify_signature(const Signature& signature, Bytes message,
                                           const PublicKey& signer) noexcept {
  return verify_signature(signature, message, signer.bytes().last(sizeof(VerifyingKey)));
}

}  // namespace rollback::detail
