#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "src/crypto/primitives.hpp"

namespace rollback::detail {

// Finding another key for these 152 bits is harder than breaking the key's own curves, at 128.
using Fingerprint = std::array<std::byte, 19>;

struct FingerprintAccess {
  static Fingerprint of(const PublicKey& key) noexcept {
    Fingerprint fingerprint{};
    const Digest digest = sha256({bytes_of("rollback fingerprint 1"), key.bytes()});
    const Bytes source = key.whole_ ? Bytes(digest) : key.bytes().last(fingerprint.size());
    std::copy_n(source.begin(), fingerprint.size(), fingerprint.begin());
    return fingerprint;
  }

  // Its X25519 half is zero, so nobody can make a pair key with it.
  static PublicKey key(Bytes fingerprint) noexcept {
    PublicKey key;
    std::ranges::copy(fingerprint, std::span(key.bytes_).last(sizeof(Fingerprint)).begin());
    key.whole_ = false;
    return key;
  }
};

}  // namespace rollback::detail
